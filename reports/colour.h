// The colours of a report on a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rankcast {

/// ANSI codes.
enum class Tone : std::uint8_t {
  Bold = 1,
  Faint = 2,
  Red = 31,
  Green = 32,
  Yellow = 33,
  Blue = 34,
  Magenta = 35,
  Cyan = 36
};

std::string painted(std::string_view text, Tone tone);

/// The length of the code that opens `text`, or 0. Only those that `painted` writes count: any other has
/// come with a user's text, and could hide or overwrite what the report says.
std::size_t colour_length(std::string_view text);

std::string without_colour(std::string_view text);

}  // namespace rankcast
