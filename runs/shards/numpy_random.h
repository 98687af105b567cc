// Permutations as numpy's legacy RandomState makes them. std::shuffle and std::seed_seq give other results.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <utility>
#include <vector>

namespace rankcast {

class RandomState {
 public:
  /// RandomState(seed)
  static RandomState from_scalar(std::int64_t seed);
  /// RandomState([a, b, ...]), which differs from the scalar form even for one element.
  static RandomState from_array(std::initializer_list<std::int64_t> key);

  std::uint32_t next_word() { return static_cast<std::uint32_t>(engine_()); }

  /// Fisher-Yates from the back, drawing each index by masking and rejection. At most 2^32 elements.
  template <class T>
  void shuffle(std::vector<T>& elements) {
    for (std::size_t count = elements.size(); count > 1; --count) {
      const std::size_t mask = std::bit_ceil(count) - 1;
      std::size_t other = next_word() & mask;
      while (other >= count) other = next_word() & mask;
      std::swap(elements[count - 1], elements[other]);
    }
  }

 private:
  explicit RandomState(const std::mt19937& engine) : engine_(engine) {}

  std::mt19937 engine_;
};

}  // namespace rankcast
