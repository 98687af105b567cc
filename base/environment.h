// The variables of the process's environment.
#pragma once

#include <cstdlib>
#include <string_view>

namespace rankcast {

/// Empty where the variable is not set.
inline std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace rankcast
