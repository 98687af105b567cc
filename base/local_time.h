// A moment in the machine's time zone.
#pragma once

#include <array>
#include <ctime>
#include <string>

namespace rankcast {

/// In a `format` of strftime.
inline std::string local_time(std::time_t moment, const char* format) {
  std::tm parts{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, localtime_r(&moment, &parts))};
}

}  // namespace rankcast
