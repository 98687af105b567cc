// JSON through RapidJSON's event parser, with Python's NaN and Infinity, and with the comments and trailing
// commas that DeepSpeed's reader, hjson, takes.
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>

#include "base/syntax/builder.h"
#include "base/syntax/parsers.h"
#include "base/text.h"
#include "base/utf8.h"

namespace rankcast::syntax {
namespace {

/// The names of its events are RapidJSON's. It hides those of the base class, which is how the library calls
/// them.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
class JsonReader : public rapidjson::BaseReaderHandler<> {
 public:
  JsonReader(std::string_view text, const Place& origin)
      : builder_(origin), text_(text), stream_(text.data(), text.size()) {}

  Node read() {
    constexpr unsigned kFlags = rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag |
                                rapidjson::kParseNanAndInfFlag | rapidjson::kParseNumbersAsStringsFlag;
    require_utf8(text_, builder_.place(0));
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream_, *this);
    if (result.IsError()) refuse(result.Code());
    // The library takes a NUL byte for the end of the text.
    if (stream_.Tell() < text_.size()) refuse(rapidjson::kParseErrorDocumentRootNotSingular);
    return builder_.take();
  }

  bool Null() { return add(Node::Kind::Null); }
  bool Bool(bool value) { return add(Node::Kind::Plain, value ? "true" : "false"); }
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
    return add(Node::Kind::Plain, {text, size});
  }
  bool String(const char* text, unsigned size, bool /*copy*/) { return add(Node::Kind::Text, {text, size}); }
  bool StartObject() { return add(Node::Kind::Map); }
  bool StartArray() { return add(Node::Kind::List); }
  bool EndObject(unsigned count) { return EndArray(count); }
  bool EndArray(unsigned /*count*/) {
    builder_.close();
    return true;
  }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    builder_.key({text, size}, line());
    return true;
  }

 private:
  /// The lines that the parser has left behind.
  int line() {
    line_ += static_cast<int>(std::ranges::count(text_.substr(counted_, stream_.Tell() - counted_), '\n'));
    counted_ = stream_.Tell();
    return line_;
  }

  bool add(Node::Kind kind, std::string_view scalar = {}) {
    builder_.add(kind, scalar, line());
    return true;
  }

  [[noreturn]] void refuse(rapidjson::ParseErrorCode code) {
    const std::string_view rest = text_.substr(stream_.Tell());
    std::string reason = lower(rapidjson::GetParseError_En(code));
    reason.pop_back();  // its full stop
    reason += " at " + excerpt(rest.substr(0, rest.find('\n')));
    if (rest.empty()) {
      reason = "the text ends early; close every bracket and brace";
    } else if (code == rapidjson::kParseErrorDocumentRootNotSingular) {
      reason = "more text follows the document; keep one document a file";
    } else if (rest.starts_with('\n')) {
      reason = "a value or a string is not closed on its line; complete it, or add the quote";
    }
    fail(builder_.place(line()), "this is not valid JSON: {}", reason);
  }

  Builder builder_;
  std::string_view text_;
  rapidjson::MemoryStream stream_;
  std::size_t counted_ = 0;  // bytes whose line breaks are in `line_`
  int line_ = 0;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace

Node parse_json(std::string_view text, const Place& origin) {
  if (trim(text).empty()) fail(origin, "the text is empty; write a JSON document");
  // Without the blank lines at its end, so that a text that ends early is refused at its last real line.
  return JsonReader(text.substr(0, text.find_last_not_of(" \t\n") + 1), origin).read();
}

}  // namespace rankcast::syntax
