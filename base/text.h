// Small string helpers, and the words of messages.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/ascii.h"
#include "base/units.h"

namespace rankcast {

/// Text that was copied from a web page holds these in place of plain spaces.
inline constexpr std::string_view kNoBreakSpace = "\u00a0";

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
/// The runs of characters between any of `separators`. Unlike `split`, it gives no empty parts.
std::vector<std::string_view> split_words(std::string_view text, std::string_view separators = " \t");
std::string joined(std::span<const std::string> parts, std::string_view separator);
void replace_all(std::string& text, std::string_view part, std::string_view replacement);
/// Removes a terminal's colour and cursor codes.
void strip_escape_codes(std::string& text);
/// Equal but for letter case and "-" against "_".
inline bool same_word(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i] && folded_letter(a[i]) != folded_letter(b[i])) return false;
  }
  return true;
}
/// Whether `word` is, in that sense, one of a list such as "time|cost".
bool is_among(std::string_view word, std::string_view words);

/// The whole of `text` as a number; "nan" and "inf" are numbers. +8 and 1_000 are read, and 1e3 and 8.0
/// are integers.
std::optional<double> parse_number(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);
/// "15%" as 0.15; nothing without the sign.
std::optional<double> parse_percentage(std::string_view text);

/// The known word nearest to a misspelt one, if any is near.
std::optional<std::string_view> nearest(std::string_view word, std::span<const std::string_view> known);
/// "did you mean matmul?" where a word is near, else "use a, b or c".
std::string suggestion(std::string_view word, std::span<const std::string_view> known);
/// "1, 2, 4 or 8".
std::string listed(std::span<const std::string> words, std::string_view conjunction = "or");
/// A user's text, cut to a length fit for a message and with control characters escaped.
std::string excerpt(std::string_view text);

std::string format_count(std::int64_t count);  // "16,384"
std::string format_amount(double amount);      // "70.6B"
std::string format_bytes(Bytes size);          // "56.1 GiB"
std::string format_seconds(Seconds time);      // "412 ms", "3.21 s", "12.3 days"

}  // namespace rankcast
