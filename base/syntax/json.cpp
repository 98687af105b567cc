// JSON through nlohmann's event parser, with line numbers, comments, and Python's NaN and Infinity.
#include <array>
#include <iterator>
#include <nlohmann/json.hpp>

#include "base/syntax/builder.h"
#include "base/syntax/parsers.h"
#include "base/text.h"

namespace rankcast::syntax {
namespace {

using Json = nlohmann::json;
using Kind = Node::Kind;

// Opens a string that stands for a bare word. As JSON it is written \u0000.
constexpr char kBareMark = '\0';
// Commas anywhere in a text. Fewer cannot come near the limit on values.
constexpr std::int64_t kWorthCounting = 1'500'000;

/// The length of the string or comment that opens `text`, or else 1.
std::size_t skipped_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (!text.starts_with('"')) return 1;
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

/// Commas outside strings and comments: a document holds more values than that.
std::int64_t count_commas(std::string_view text) {
  std::int64_t commas = 0;
  while (!text.empty()) {
    const char c = text.front();
    commas += c == ',' ? 1 : 0;
    text.remove_prefix(c == '"' || c == '/' ? skipped_length(text) : 1);
  }
  return commas;
}

/// The parser has no hook for words that are not JSON, so they pass through it as marked strings.
std::string mark_bare_words(std::string_view text) {
  static constexpr std::array<std::string_view, 3> kWords{"NaN", "Infinity", "-Infinity"};
  std::string marked;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const auto* word = std::ranges::find_if(
        kWords, [&](std::string_view w) { return rest.front() == w.front() && rest.starts_with(w); });
    if (word == kWords.end()) {
      at += skipped_length(rest);
      continue;
    }
    marked.append(text.substr(copied, at - copied)).append(R"("\u0000)").append(*word).append("\"");
    copied = at += word->size();
  }
  return marked.append(text.substr(copied));
}

/// An iterator that tells how far the parser has read, which its events do not.
struct Cursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return *at; }
  Cursor& operator++() {
    *last_read = at++;
    // The library would spell out each of a run of blank lines in its message, at eight bytes a line.
    if (**last_read == '\n' || **last_read == '\t') {
      while (at != end && (*at == '\n' || *at == '\t' || *at == ' ')) ++at;
    }
    return *this;
  }
  bool operator==(const Cursor&) const = default;

  const char* at;
  const char* end;
  const char** last_read;
};

/// The library's explanation, without its error code and position.
std::string explain(const Json::exception& error, const std::string& token) {
  std::string_view text = error.what();
  const std::size_t dash = text.find(" - ");
  text.remove_prefix(dash == std::string_view::npos ? text.find(' ') + 1 : dash + 3);
  if (text.starts_with("unexpected end of input"))
    return "the text ends early; close every bracket and brace";
  if (text.starts_with("unexpected '}'; expected string") ||
      text.starts_with("unexpected ']'; expected '['")) {
    return "a comma stands before a closing bracket; remove it";
  }
  if (text.find("U+000A") < text.find("; last read"))
    return "a string is not closed on its line; add the quote";
  if (text.ends_with("expected '}'") || text.ends_with("expected ']'"))
    return "a comma or a closing bracket is missing";
  if (text.ends_with("expected end of input"))
    return "more text follows the document; keep one document a file";
  const std::size_t quoted = text.find("; last read");
  if (quoted == std::string_view::npos) return excerpt(text);
  const std::string_view tail =
      std::string_view(token).substr(token.size() - std::min<std::size_t>(token.size(), 30));
  return fmt::format("{} at {}", text.substr(0, quoted), excerpt(tail.substr(tail.rfind('>') + 1)));
}

class Reader {
 public:
  Reader(std::string_view text, const Place& origin)
      : builder_(origin), counted_(text.data()), last_read_(counted_), end_(counted_ + text.size()) {}

  Node read() {
    Json::sax_parse(Cursor{counted_, end_, &last_read_}, Cursor{end_, end_, &last_read_}, this,
                    Json::input_format_t::json,
                    /*strict=*/true, /*ignore_comments=*/true);
    return builder_.take();
  }

  bool null() { return add(Kind::Null); }
  bool boolean(bool value) { return add(Kind::Plain, value ? "true" : "false"); }
  bool number_integer(Json::number_integer_t value) { return add(Kind::Plain, std::to_string(value)); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(Kind::Plain, std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) { return add(Kind::Plain, text); }
  bool string(std::string_view text) {
    return text.starts_with(kBareMark) ? add(Kind::Plain, text.substr(1)) : add(Kind::Text, text);
  }
  static bool binary(const Json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return add(Kind::Map); }
  bool start_array(std::size_t /*size*/) { return add(Kind::List); }
  bool end_object() { return end_array(); }
  bool end_array() {
    builder_.close();
    return true;
  }
  bool key(std::string_view name) {
    builder_.key(name, line());
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& token, const Json::exception& error) {
    throw GrammarError(builder_.place(line()), "this is not valid JSON: " + explain(error, token));
  }

 private:
  /// Leaves out the last character read, which after a number is already the one that follows it.
  int line() {
    line_ += static_cast<int>(std::count(counted_, last_read_, '\n'));
    counted_ = last_read_;
    return line_;
  }

  bool add(Kind kind, std::string_view scalar = {}) {
    builder_.add(kind, scalar, line());
    return true;
  }

  Builder builder_;
  const char* counted_;
  const char* last_read_;
  const char* end_;
  int line_ = 0;
};

}  // namespace

Node parse_json(std::string_view text, const Place& origin) {
  if (trim(text).empty()) throw GrammarError(origin, "the text is empty; write a JSON document");
  if (std::ranges::count(text, ',') > kWorthCounting) Builder(origin).check_room(count_commas(text));
  if (text.find("NaN") == std::string_view::npos && text.find("Infinity") == std::string_view::npos) {
    return Reader(text, origin).read();
  }
  return Reader(mark_bare_words(text), origin).read();
}

}  // namespace rankcast::syntax
