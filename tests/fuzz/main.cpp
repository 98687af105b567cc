// libFuzzer's entry points. --target=NAME picks the reader; libFuzzer ignores flags with two dashes.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "fuzz/targets.h"

namespace {

const rankcast::fuzz::Target* chosen = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer fixes the signature
extern "C" [[gnu::visibility("default")]] int LLVMFuzzerInitialize(int* count, char*** words) {
  for (const std::string_view word : std::span(*words, *count)) {
    for (const auto& target : rankcast::fuzz::targets()) {
      if (word == fmt::format("--target={}", target.name)) chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  std::fputs("Give --target=NAME, where NAME is a folder of tests/fuzz/seeds.\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen->read({reinterpret_cast<const char*>(data), size});
  } catch (const rankcast::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
