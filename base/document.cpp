// Chooses a text's syntax, and keeps the embedded documents once they are parsed.
#include "base/document.h"

#include <map>
#include <mutex>

#include "base/embedded.h"
#include "base/file.h"
#include "base/syntax/parsers.h"
#include "base/text.h"

namespace rankcast {
namespace {

Syntax syntax_of(const std::filesystem::path& path) {
  const std::string extension = lower(path.extension().string());
  if (extension == ".toml") return Syntax::Toml;
  return extension == ".json" ? Syntax::Json : Syntax::Detect;
}

/// Text that is neither JSON nor YAML gets the complaint of the one that it resembles.
Node parse_json_or_yaml(std::string_view text, const Place& origin) {
  const std::string_view start = trim(text);
  const bool commented = start.starts_with("//") || start.starts_with("/*");
  if (!commented && !start.starts_with('{') && !start.starts_with('['))
    return syntax::parse_yaml(text, origin);
  try {
    return syntax::parse_json(text, origin);
  } catch (const syntax::GrammarError& json_error) {
    if (commented) throw;
    try {
      return syntax::parse_yaml(text, origin);
    } catch (const InputError&) {
      const std::size_t first = start.find_first_not_of("{[ \t\n");
      if (first != std::string_view::npos && start[first] != '"') throw;
      throw syntax::GrammarError(json_error);
    }
  }
}

}  // namespace

Node parse_document(std::string_view text, const Place& origin, Syntax syntax) {
  if (trim(text).starts_with("```"))
    fail(origin, "the text stands in a Markdown fence; remove the lines of ```");
  switch (syntax) {
    case Syntax::Yaml:
      return syntax::parse_yaml(text, origin);
    case Syntax::Json:
      return syntax::parse_json(text, origin);
    case Syntax::Toml:
      return syntax::parse_toml(text, origin);
    case Syntax::Detect:
      break;
  }
  return parse_json_or_yaml(text, origin);
}

Node load_document(const std::filesystem::path& path) {
  return parse_document(read_text(path), Place::in(display_name(path)), syntax_of(path));
}

const Node* embedded_document(std::string_view path) {
  static std::mutex mutex;
  static std::map<std::string, Node, std::less<>> parsed;
  const std::scoped_lock lock(mutex);
  if (const auto found = parsed.find(path); found != parsed.end()) return &found->second;
  const auto text = embedded_text(path);
  if (!text) return nullptr;
  return &parsed.emplace(path, parse_document(*text, Place::in(std::string(path)), syntax_of(path)))
              .first->second;
}

}  // namespace rankcast
