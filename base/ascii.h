// Classes of characters that, unlike those of <cctype>, ignore the locale and take any byte.
#pragma once

namespace rankcast {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_alphanumeric(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
/// As names are compared: in lower case, and with "_" for "-".
constexpr char folded_letter(char c) { return c == '-' ? '_' : lower_letter(c); }

}  // namespace rankcast
