// String helpers, number parsing, and the words of messages.
#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/utf8.h"

namespace rankcast {
namespace {

constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

template <class Number>
std::optional<Number> parse_bare(std::string_view text) {
  Number value{};
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

/// What from_chars reads, and also a plus sign and underscores between digits.
template <class Number>
std::optional<Number> parse(std::string_view text) {
  // Most words are ruled out by their first letter, which only "inf" and "nan" share with a number.
  if (text.empty() || (text.front() >= 'a' && text.front() != 'i' && text.front() != 'n'))
    return std::nullopt;
  if (const std::optional<Number> number = parse_bare<Number>(text)) return number;
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text.find('_') == std::string_view::npos) return parse_bare<Number>(text);
  std::string digits;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool between_digits =
        i > 0 && i + 1 < text.size() && is_digit(text[i - 1]) && is_digit(text[i + 1]);
    if (text[i] != '_' || !between_digits) digits += text[i];
  }
  return parse_bare<Number>(digits);
}

/// Insertions, deletions, substitutions and swaps of neighbours (optimal string alignment).
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const std::size_t width = b.size() + 1;
  std::vector<std::size_t> table((a.size() + 1) * width);
  const auto at = [&](std::size_t i, std::size_t j) -> std::size_t& { return table[(i * width) + j]; };
  const auto same = [&](std::size_t i, std::size_t j) { return same_word({&a[i - 1], 1}, {&b[j - 1], 1}); };
  for (std::size_t i = 0; i <= a.size(); ++i) at(i, 0) = i;
  for (std::size_t j = 0; j <= b.size(); ++j) at(0, j) = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    for (std::size_t j = 1; j <= b.size(); ++j) {
      at(i, j) = std::min({at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j))
        at(i, j) = std::min(at(i, j), at(i - 2, j - 2) + 1);
    }
  }
  return table.back();
}

/// Whether one word is the other cut short: seq_len and seq_length.
bool abbreviates(std::string_view a, std::string_view b) {
  const std::size_t shared = std::min(a.size(), b.size());
  return shared >= 4 && same_word(a.substr(0, shared), b.substr(0, shared));
}

struct Scale {
  std::string_view suffix;
  double size;
  double below;  // the count, as rounded for print, at which the next scale takes over
};

/// Three significant digits, in the first scale that holds the value.
std::string format_scaled(double value, std::span<const Scale> scales) {
  if (!std::isfinite(value)) return fmt::format("{}", value);
  const auto fits = [&](const Scale& scale) { return std::abs(value) / scale.size < scale.below; };
  const Scale& scale = *std::find_if(scales.begin(), scales.end() - 1, fits);
  const double count = value / scale.size;
  const int decimals = static_cast<int>(std::abs(count) < 99.95) + static_cast<int>(std::abs(count) < 9.995);
  return fmt::format("{:.{}f}{}", count, decimals, scale.suffix);
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = lower_letter(c);
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (true) {
    const std::size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string_view> split_words(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

/// boost::replace_all takes over twice as long on a file of short lines.
void replace_all(std::string& text, std::string_view part, std::string_view replacement) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(part, done)) != std::string::npos; done = at + part.size())
    result.append(text, done, at - done).append(replacement);
  if (done > 0) text = std::move(result.append(text, done));
}

/// A control sequence is ESC, "[", parameter bytes below "@", and one final byte (ECMA-48, 5.4).
void strip_escape_codes(std::string& text) {
  std::size_t kept = std::min(text.find('\x1b'), text.size());
  for (std::size_t at = kept; at < text.size();) {
    if (const char c = text[at++]; c != '\x1b') {
      text[kept++] = c;
    } else if (text[at] == '[') {
      ++at;
      while (text[at] >= ' ' && text[at] < '@') ++at;
      if (text[at] >= '@') ++at;
    }
  }
  text.resize(kept);
}

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::any_of(split(words, '|'), [&](std::string_view one) { return same_word(one, word); });
}

std::optional<double> parse_number(std::string_view text) { return parse<double>(text); }

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (const auto exact = parse<std::int64_t>(text)) return exact;
  const auto number = parse<double>(text);
  if (!number || *number != std::floor(*number) || std::abs(*number) >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

std::optional<double> parse_percentage(std::string_view text) {
  text = trim(text);
  const auto percent = text.ends_with('%') ? parse_number(text.substr(0, text.size() - 1)) : std::nullopt;
  return percent ? std::optional(*percent / 100) : std::nullopt;
}

std::optional<std::string_view> nearest(std::string_view word, std::span<const std::string_view> known) {
  constexpr std::size_t kLongestWord = 200;
  if (word.empty() || word.size() > kLongestWord) return std::nullopt;
  const std::size_t allowed = std::max<std::size_t>(1, word.size() / 3);
  std::optional<std::string_view> best;
  std::size_t least = std::string_view::npos;
  for (const std::string_view candidate : known) {
    const bool is_short_form = abbreviates(word, candidate);
    const std::size_t apart =
        std::max(word.size(), candidate.size()) - std::min(word.size(), candidate.size());
    if (apart > (is_short_form ? kLongestWord : allowed)) continue;
    const std::size_t distance = edit_distance(word, candidate);
    const bool near = (distance <= allowed && distance < word.size()) || is_short_form;
    if (near && distance < least) {
      best = candidate;
      least = distance;
    }
  }
  return best;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> known) {
  constexpr std::size_t kLongestList = 40;
  if (const auto near = nearest(word, known)) return fmt::format("did you mean {}?", *near);
  if (known.empty()) return "remove it";
  const auto shown = known.first(std::min(known.size(), kLongestList));
  std::vector<std::string> words(shown.begin(), shown.end());
  if (known.size() > shown.size())
    words.push_back(fmt::format("one of {} more", known.size() - shown.size()));
  return "use " + listed(words);
}

std::string listed(std::span<const std::string> words, std::string_view conjunction) {
  if (words.size() < 2) return joined(words, "");
  return fmt::format("{} {} {}", joined(words.first(words.size() - 1), ", "), conjunction, words.back());
}

std::string excerpt(std::string_view text) {
  constexpr int kLongestExcerpt = 80;
  std::string result;
  for (int count = 0; !text.empty() && count < kLongestExcerpt; ++count) {
    const char32_t code = take_character(text).value_or(kReplacementCharacter);
    if (code == '\n') {
      result += "\\n";
    } else if (is_control(code) || code == U'\u00a0') {  // a no-break space looks like a plain one
      result += escaped_character(code);
    } else {
      append_character(result, code);
    }
  }
  return text.empty() ? result : result + "...";
}

std::string format_count(std::int64_t count) {
  std::string text = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string format_amount(double amount) {
  static constexpr auto kScales = std::to_array<Scale>(
      {{"", 1, 999.5}, {"k", 1e3, 999.5}, {"M", 1e6, 999.5}, {"B", 1e9, 999.5}, {"T", 1e12, 0}});
  if (std::abs(amount) < 1000 && amount == std::floor(amount)) return fmt::format("{:.0f}", amount);
  return format_scaled(amount, kScales);
}

std::string format_bytes(Bytes size) {
  static constexpr auto kScales = std::to_array<Scale>(
      {{" KiB", 0x1p10, 1023.5}, {" MiB", 0x1p20, 1023.5}, {" GiB", 0x1p30, 1023.5}, {" TiB", 0x1p40, 0}});
  if (size > -kKiB && size < kKiB) return fmt::format("{} B", size.value);
  return format_scaled(size.real(), kScales);
}

std::string format_seconds(Seconds time) {
  static constexpr auto kScales = std::to_array<Scale>({{" ns", 1e-9, 999.5},
                                                        {" us", 1e-6, 999.5},
                                                        {" ms", 1e-3, 999.5},
                                                        {" s", 1, 120},
                                                        {" min", 60, 120},
                                                        {" h", 3600, 48},
                                                        {" days", 86400, 0}});
  return time.value == 0 ? "0 s" : format_scaled(time.value, kScales);
}

}  // namespace rankcast
