// Writes, finds and removes colour codes.
#include "reports/colour.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace rankcast {

std::string painted(std::string_view text, Tone tone) {
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(tone), text);
}

std::size_t colour_length(std::string_view text) {
  static constexpr auto kCodes =
      std::to_array<std::string_view>({"0m", "1m", "2m", "31m", "32m", "33m", "34m", "35m", "36m"});
  constexpr std::string_view kOpening = "\x1b[";
  if (!text.starts_with(kOpening)) return 0;
  text.remove_prefix(kOpening.size());
  const auto* code =
      std::ranges::find_if(kCodes, [&](std::string_view own) { return text.starts_with(own); });
  return code == kCodes.end() ? 0 : kOpening.size() + code->size();
}

std::string without_colour(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t colour = colour_length(text);
    if (colour == 0) result += text.front();
    text.remove_prefix(std::max<std::size_t>(colour, 1));
  }
  return result;
}

}  // namespace rankcast
