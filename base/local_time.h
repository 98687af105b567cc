// A moment in the machine's time zone, for fmt's time formats. fmt has dropped its own.
#pragma once

#include <ctime>

namespace rankcast {

inline std::tm local_time(std::time_t moment) {
  std::tm parts{};
  localtime_r(&moment, &parts);
  return parts;
}

}  // namespace rankcast
