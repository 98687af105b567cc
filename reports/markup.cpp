// Escapes text for XML and HTML.
#include "reports/markup.h"

#include <fmt/core.h>

#include "base/utf8.h"

namespace rankcast {

std::string escape_markup(std::string_view text) {
  constexpr std::u32string_view kReserved = U"&<>\"'\t\n";
  std::string escaped;
  while (!text.empty()) {
    const char32_t code = take_character(text).value_or(kReplacementCharacter);
    if (kReserved.find(code) != std::u32string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(code));
    } else {
      const bool forbidden = is_control(code) || code == 0xFFFE || code == 0xFFFF;
      append_character(escaped, forbidden ? kReplacementCharacter : code);
    }
  }
  return escaped;
}

}  // namespace rankcast
