// Quantities in base units. Bytes are exact; FLOPs are floating point, as one large step exceeds 2^63.
#pragma once

#include <compare>
#include <cstdint>

namespace rankcast {

template <class Tag, class Number>
struct Quantity {
  Number value{};

  friend constexpr auto operator<=>(Quantity, Quantity) = default;
  // Derived from the above, these would each take three branches, where std::max can take none.
  friend constexpr bool operator<(Quantity a, Quantity b) { return a.value < b.value; }
  friend constexpr bool operator>(Quantity a, Quantity b) { return a.value > b.value; }
  friend constexpr bool operator<=(Quantity a, Quantity b) { return a.value <= b.value; }
  friend constexpr bool operator>=(Quantity a, Quantity b) { return a.value >= b.value; }
  friend constexpr Quantity operator+(Quantity a, Quantity b) { return {a.value + b.value}; }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return {a.value - b.value}; }
  friend constexpr Quantity operator*(Quantity a, Number n) { return {a.value * n}; }
  friend constexpr Quantity operator*(Number n, Quantity a) { return {a.value * n}; }
  friend constexpr Quantity operator/(Quantity a, Number n) { return {a.value / n}; }
  friend constexpr double operator/(Quantity a, Quantity b) { return a.real() / b.real(); }
  constexpr Quantity operator-() const { return {-value}; }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  [[nodiscard]] constexpr double real() const { return static_cast<double>(value); }
};

using Seconds = Quantity<struct SecondsTag, double>;
using Bytes = Quantity<struct BytesTag, std::int64_t>;
using Flops = Quantity<struct FlopsTag, double>;
using BytesPerSecond = Quantity<struct BytesPerSecondTag, double>;
using FlopsPerSecond = Quantity<struct FlopsPerSecondTag, double>;
using Watts = Quantity<struct WattsTag, double>;

constexpr Seconds operator/(Bytes size, BytesPerSecond rate) { return {size.real() / rate.value}; }
constexpr Seconds operator/(Flops work, FlopsPerSecond rate) { return {work.value / rate.value}; }

inline constexpr Bytes kKiB{std::int64_t{1} << 10};
inline constexpr Bytes kMiB{std::int64_t{1} << 20};
inline constexpr Bytes kGiB{std::int64_t{1} << 30};

constexpr Seconds microseconds(double count) { return {count * 1e-6}; }
constexpr Bytes scaled(Bytes size, double factor) {
  return {static_cast<std::int64_t>(size.real() * factor)};
}

constexpr double real(std::int64_t count) { return static_cast<double>(count); }
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t multiple) {
  return ceil_div(a, multiple) * multiple;
}

}  // namespace rankcast
