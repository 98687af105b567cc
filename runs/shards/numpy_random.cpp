// The two ways in which numpy seeds a Mersenne Twister.
#include "runs/shards/numpy_random.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace rankcast {
namespace {

std::uint32_t seed_word(std::int64_t number) {
  if (!std::in_range<std::uint32_t>(number)) {
    fail({},
         "the shuffle would be seeded with {}, and numpy takes only 0 to 4294967295; lower the seed or the "
         "epoch",
         number);
  }
  return static_cast<std::uint32_t>(number);
}

/// Matsumoto and Nishimura's init_by_array, as a seed sequence: the engine takes its output for its state.
struct ArraySeed {
  using result_type = std::uint32_t;
  std::initializer_list<std::int64_t> key;

  template <class Iterator>
  void generate(Iterator first, Iterator /*last*/) const {
    constexpr std::uint32_t kWords = std::mt19937::state_size;
    std::array<std::uint32_t, kWords> state{19650218};
    std::uint32_t i = 1;
    const auto folded = [&] { return state[i - 1] ^ (state[i - 1] >> 30); };
    const auto store = [&](std::uint32_t word) {
      state[i] = word;
      if (++i < kWords) return;
      state[0] = word;
      i = 1;
    };
    for (; i < kWords; ++i) state[i] = (1812433253 * folded()) + i;
    i = 1;
    for (std::uint32_t round = 0; round < kWords; ++round) {
      const auto j = static_cast<std::uint32_t>(round % key.size());
      store((state[i] ^ (1664525 * folded())) + seed_word(key.begin()[j]) + j);
    }
    for (std::uint32_t round = 1; round < kWords; ++round) store((state[i] ^ (1566083941 * folded())) - i);
    state[0] = 0x80000000;
    std::ranges::copy(state, first);
  }
};

}  // namespace

RandomState RandomState::from_scalar(std::int64_t seed) { return RandomState(std::mt19937(seed_word(seed))); }

RandomState RandomState::from_array(std::initializer_list<std::int64_t> key) {
  ArraySeed seed{key};
  return RandomState(std::mt19937(seed));
}

}  // namespace rankcast
