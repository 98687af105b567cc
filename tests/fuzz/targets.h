// What each fuzzer does with its bytes: it reads them as the commands would, and uses the result.
#pragma once

#include <span>
#include <string_view>

namespace rankcast::fuzz {

struct Target {
  std::string_view name;  // also that of its folders under seeds/ and found/
  /// Throws `InputError` for bad input. Any other exception is a fault, such as a broken invariant.
  void (*read)(std::string_view bytes);
};

std::span<const Target> targets();

}  // namespace rankcast::fuzz
