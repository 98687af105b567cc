// Quote removal, parameters, arithmetic and field splitting. No command is ever run.
#include "job/launch/shell/expansion.h"

#include "base/text.h"
#include "job/launch/shell/evaluate.h"
#include "job/launch/shell/lexer.h"

namespace rankcast::shell {
namespace {

constexpr std::size_t kMostLetters = std::size_t{1} << 23;
constexpr std::string_view kUnknownOutput = "$(...)";

Text joined(const std::vector<Text>& parts) {
  Text text;
  for (const Text& part : parts) {
    if (&part != parts.data()) text.push_back({' ', line_of(part)});
    append(text, part);
  }
  return text;
}

std::size_t name_length(TextView text) {
  if (text.empty()) return 0;
  if (std::string_view("@*#?!$").find(text.front().c) != std::string_view::npos) return 1;
  return std::ranges::find_if_not(text, is_name_letter, &Letter::c) - text.begin();
}

/// The length of the substitution at the front of `text`, or 0.
std::size_t substitution_length(TextView text, const Origins& origins) {
  if (text.front().c == '`' || has_at(text, 0, "$(") || has_at(text, 0, "${"))
    return skip_piece(text, 0, origins);
  if (text.front().c != '$' || text.size() == 1) return 0;
  const std::size_t name = is_digit(text[1].c) ? 1 : name_length(text.subspan(1));
  return name == 0 ? 0 : name + 1;
}

TextView inner(TextView text, std::size_t front, std::size_t back) {
  return text.subspan(front, text.size() - front - back);
}

}  // namespace

class Expander::Fields {
 public:
  explicit Fields(bool splits) : splits_(splits) {}

  void add(TextView text) {
    if (!std::exchange(open_, true)) done_.emplace_back();
    append(done_.back(), text);
  }

  void add_values(const std::vector<Text>& values, bool quoted) {
    if (!splits_) return add(joined(values));
    for (const Text& value : values) {
      if (&value != values.data()) open_ = false;
      quoted ? add(value) : add_split(value);
    }
  }

  std::vector<Text> take() { return std::move(done_); }

 private:
  void add_split(TextView text) {
    for (const Letter& letter : text) {
      if (is_blank(letter.c)) {
        open_ = false;
      } else {
        add({&letter, 1});
      }
    }
  }

  bool splits_;
  bool open_ = false;
  std::vector<Text> done_;
};

void Expander::spend(std::size_t letters, int line) {
  spent_ += letters + 1;
  if (spent_ > kMostLetters) {
    fail(origins_.place(line),
         "the script expands to more than the limit of {} characters; give the launch command alone",
         format_count(kMostLetters));
  }
}

std::vector<Text> Expander::fields(TextView word, int depth) {
  Fields out(/*splits=*/true);
  expand(word, Quoting::None, out, depth);
  return out.take();
}

Text Expander::value(TextView word, int depth) {
  Fields out(/*splits=*/false);
  expand(word, Quoting::None, out, depth);
  return joined(out.take());
}

Text Expander::body(TextView text) {
  Fields out(/*splits=*/false);
  expand(text, Quoting::Body, out, 0);
  return joined(out.take());
}

std::optional<std::int64_t> Expander::calculate(TextView expression, int depth) {
  return arithmetic(plain(value(expression, depth)), [&](const std::string& name) {
    const auto values = lookup(name, {}, depth);
    return values ? parse_integer(trim(plain(joined(*values)))) : std::nullopt;
  });
}

void Expander::expand(TextView word, Quoting quoting, Fields& out, int depth) {
  origins_.check_depth(depth, line_of(word));
  spend(word.size(), line_of(word));
  const bool quoted = quoting != Quoting::None;
  const std::string_view escapable = quoting == Quoting::Double ? "$`\\\"" : "$`\\";
  while (!word.empty()) {
    const char c = word.front().c;
    std::size_t length = substitution_length(word, origins_);
    if (length > 0) {
      out.add_values(substitute(word.first(length), depth + 1), quoted);
    } else if (has_at(word, 0, "\\\n")) {
      length = 2;
    } else if (c == '\\' && word.size() > 1 &&
               (!quoted || escapable.find(word[1].c) != std::string_view::npos)) {
      length = 2;
      out.add(word.subspan(1, 1));
    } else if (!quoted && (c == '\'' || c == '"')) {
      length = skip_piece(word, 0, origins_);
      const TextView content = word.subspan(1, length - 2);
      c == '\'' || content.empty() ? out.add(content) : expand(content, Quoting::Double, out, depth + 1);
    } else {
      length = 1;
      out.add(word.first(1));
    }
    word = word.subspan(length);
  }
}

std::vector<Text> Expander::substitute(TextView piece, int depth) {
  if (has_at(piece, 0, "$((") && has_at(piece, piece.size() - 2, "))")) {
    const auto number = calculate(inner(piece, 3, 2), depth);
    return {text_at(number ? std::to_string(*number) : std::string(kUnknownOutput), line_of(piece))};
  }
  if (has_at(piece, 0, "`")) return {output_of(inner(piece, 1, 1), depth)};
  if (has_at(piece, 0, "$(")) return {output_of(inner(piece, 2, 1), depth)};
  return parameter(has_at(piece, 0, "${") ? inner(piece, 2, 1) : piece.subspan(1), depth);
}

/// The output of echo and expr follows from their words. That of any other command is unknown.
Text Expander::output_of(TextView command, int depth) {
  const int line = line_of(command);
  const std::vector<Token> tokens = tokens_of(command, origins_);
  const std::string& name = tokens.front().spelling;
  if (name != "echo" && name != "expr") return text_at(kUnknownOutput, line);
  std::vector<Text> words;
  for (const Token& token : std::span(tokens).subspan(1, tokens.size() - 2)) {
    if (token.kind != Token::Kind::Word) return text_at(kUnknownOutput, line);
    words.push_back(value(token.text, depth));
  }
  if (name == "echo") return joined(words);
  const auto number = calculate(joined(words), depth);
  return text_at(number ? std::to_string(*number) : std::string(kUnknownOutput), line);
}

std::optional<std::vector<Text>> Expander::lookup(const std::string& name, TextView index, int depth) {
  const bool all_arguments = name == "@" || name == "*";
  const auto found = variables_.find(all_arguments ? "@" : name);
  if (found == variables_.end()) return all_arguments ? std::optional(std::vector<Text>{}) : std::nullopt;
  const std::vector<Text>& values = found->second;
  for (const Text& one : values) spend(one.size(), line_of(one));
  if (name == "@" || has_at(index, 0, "@")) return values;
  if (name == "*" || has_at(index, 0, "*")) return std::vector<Text>{joined(values)};
  const auto at = index.empty() ? 0 : calculate(index, depth + 1);
  if (!at || *at < 0 || *at >= std::ssize(values)) return std::nullopt;
  return std::vector<Text>{values[*at]};
}

/// What stands between ${ and }.
std::vector<Text> Expander::parameter(TextView inside, int depth) {
  const int line = line_of(inside);
  const bool counts = inside.size() > 1 && inside.front().c == '#';
  TextView rest = inside.subspan(counts ? 1 : 0);
  const std::string name = plain(rest.first(name_length(rest)));
  rest = rest.subspan(name.size());
  TextView index;
  if (const auto close = std::ranges::find(rest, ']', &Letter::c);
      has_at(rest, 0, "[") && close != rest.end()) {
    index = TextView(rest.begin() + 1, close);
    rest = rest.subspan(index.size() + 2);
  }
  const auto values = lookup(name, index, depth);
  std::vector<Text> unknown{text_at(values ? std::string(kUnknownOutput) : "$" + name, line)};
  if (counts)
    return values && !index.empty() ? std::vector<Text>{text_at(std::to_string(values->size()), line)}
                                    : unknown;
  if (rest.empty()) return values.value_or(unknown);

  const std::size_t colon = has_at(rest, 0, ":") ? 1 : 0;
  const bool is_set = values && (colon == 0 || !joined(*values).empty());
  if (has_at(rest, colon, "+")) return {is_set ? value(rest.subspan(colon + 1), depth) : Text()};
  if (has_at(rest, colon, "?")) return is_set ? *values : unknown;
  if (!has_at(rest, colon, "-") && !has_at(rest, colon, "=")) return unknown;
  if (is_set) return *values;
  std::vector<Text> fallback{value(rest.subspan(colon + 1), depth)};
  if (has_at(rest, colon, "=")) variables_[name] = fallback;
  return fallback;
}

}  // namespace rankcast::shell
