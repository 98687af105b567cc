// Quantities with units, read from text and written back.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/text.h"
#include "base/values.h"

namespace rankcast {
namespace {

// Far beyond any machine, and such that no product or quotient of a few quantities is infinite.
constexpr double kLargestQuantity = 1e30;
constexpr double kSlowestRate = 1e-15;

/// `times / per` base units. Dividing by 1e6 rounds once, where multiplying by 1e-6 would round twice.
struct Unit {
  std::string_view name;
  double times = 1;
  double per = 1;
  std::string_view words;  // for its name, each of which may take a plural's s

  [[nodiscard]] double to_base(double count) const { return count * times / per; }
};

constexpr auto kTimeUnits = std::to_array<Unit>({{"year", 365 * 86400, 1, "year"},
                                                 {"week", 7 * 86400, 1, "week"},
                                                 {"d", 86400, 1, "day"},
                                                 {"h", 3600, 1, "hour|hr"},
                                                 {"min", 60, 1, "minute|min"},
                                                 {"s", 1, 1, "second|sec"},
                                                 {"ms", 1, 1e3, "millisecond|msec"},
                                                 {"us", 1, 1e6, "microsecond|usec|\u00b5|\u03bc"},
                                                 {"ns", 1, 1e9, "nanosecond"}});
constexpr auto kPrefixes = std::to_array<Unit>({{"Pi", 0x1p50},
                                                {"P", 1e15},
                                                {"Ti", 0x1p40},
                                                {"T", 1e12},
                                                {"Gi", 0x1p30},
                                                {"G", 1e9},
                                                {"Mi", 0x1p20},
                                                {"M", 1e6},
                                                {"Ki", 0x1p10},
                                                {"k", 1e3},
                                                {""}});

/// Removes the first of `endings` that `name` has, in any letter case.
bool strip(std::string_view& name, std::initializer_list<std::string_view> endings) {
  for (const std::string_view ending : endings) {
    if (name.size() < ending.size() || !same_word(name.substr(name.size() - ending.size()), ending)) continue;
    name.remove_suffix(ending.size());
    return true;
  }
  return false;
}

/// The multiple of a base unit that `name` is, where it has one of that unit's `endings`.
std::optional<Unit> prefixed(std::string_view name, std::initializer_list<std::string_view> endings) {
  if (!strip(name, endings)) return std::nullopt;
  const auto* found =
      std::ranges::find_if(kPrefixes, [&](const Unit& unit) { return same_word(unit.name, name); });
  return found == kPrefixes.end() ? std::nullopt : std::optional(*found);
}

std::optional<Unit> time_unit(std::string_view name) {
  std::string_view singular = name;
  strip(singular, {"s"});
  for (const Unit& unit : kTimeUnits) {
    if (same_word(name, unit.name) || is_among(singular, unit.words)) return unit;
  }
  return std::nullopt;
}

std::optional<Unit> size_unit(std::string_view name) {
  const bool means_bits = name.size() == 2 && name.back() == 'b' && name != lower(name);  // Gb, but not gb
  return means_bits ? std::nullopt : prefixed(name, {"bytes", "byte", "b"});
}

std::optional<Unit> bandwidth_unit(std::string_view name) {
  // Where letter case was flattened, B no longer tells bytes from bits. Only "gbps" is bits by custom.
  const bool flattened =
      (name.ends_with("b/s") && name.size() > 3 && name == lower(name)) || name.ends_with("BPS");
  if (flattened || !strip(name, {"/s", "/sec", "ps"})) return std::nullopt;
  auto bits = name.ends_with('b') ? prefixed(name, {"b"}) : prefixed(name, {"bits", "bit"});
  if (bits) bits->per = 8;
  return bits ? bits : prefixed(name, {"bytes", "byte", "b"});
}

std::optional<Unit> flop_unit(std::string_view name) { return prefixed(name, {"flops", "flop"}); }
std::optional<Unit> flop_rate_unit(std::string_view name) {
  return prefixed(name, {"flop/s", "flops/s", "flops", "ops", "op/s"});
}
std::optional<Unit> power_unit(std::string_view name) { return prefixed(name, {"watts", "watt", "w"}); }

double read_quantity(const Node& node, std::optional<Unit> (*unit_of)(std::string_view),
                     std::string_view remedy) {
  const std::string_view text = trim(node.scalar());
  const std::string_view number =
      text.substr(0, text.find_first_not_of("0123456789+-._eE"));  // no unit starts so
  const auto count = parse_number(number);
  std::string_view name = trim(text.substr(number.size()));
  if (name.starts_with(kNoBreakSpace)) name.remove_prefix(kNoBreakSpace.size());  // as data sheets print it
  if (!count || name.starts_with(',')) refuse_value(node, "is not a number with a unit", remedy);
  if (name.empty()) refuse_value(node, "has no unit", remedy);
  const auto unit = unit_of(name);
  if (!unit) refuse_value(node, "has an unknown or ambiguous unit", remedy);
  if (*count < 0) refuse_value(node, "is negative", remedy);
  if (unit->to_base(*count) > kLargestQuantity) refuse_value(node, "is too large", remedy);
  return unit->to_base(*count);
}

double read_rate(const Node& node, std::optional<Unit> (*unit_of)(std::string_view),
                 std::string_view remedy) {
  const double rate = read_quantity(node, unit_of, remedy);
  if (rate == 0) refuse_value(node, "is not above zero", remedy);
  if (rate < kSlowestRate) refuse_value(node, "is too small", remedy);
  return rate;
}

/// In the first of `units` in which the value is at least 1 and short; failing that, in full in the base
/// unit.
Node write_quantity(double value, std::span<const Unit> units, std::string_view base) {
  for (const Unit& unit : units) {
    const double count = std::round(value * unit.per / unit.times * 1000) / 1000;
    if (count >= 1 && unit.to_base(count) == value) return Node::text(fmt::format("{} {}", count, unit.name));
  }
  return Node::text(fmt::format("{} {}", value, base));
}

}  // namespace

Seconds as_seconds(const Node& node) {
  return {read_quantity(node, time_unit, "write a time such as 5 us, in ns, us, ms, s, min, h or d")};
}

Bytes as_bytes(const Node& node) {
  const double size =
      read_quantity(node, size_unit, "write a size such as 80 GiB, in B, kB, MB, GB, TB or KiB to TiB");
  if (size > 0x1p53) refuse_value(node, "is too large", "use at most 8 PiB");
  return {std::llround(size)};
}

Flops as_flops(const Node& node) {
  return {read_quantity(node, flop_unit, "write an amount of work such as 3 TFLOP")};
}

BytesPerSecond as_bandwidth(const Node& node) {
  return {read_rate(node, bandwidth_unit, "write a bandwidth such as 400 Gb/s (bits) or 50 GB/s (bytes)")};
}

FlopsPerSecond as_flop_rate(const Node& node) {
  return {read_rate(node, flop_rate_unit, "write a rate such as 989 TFLOP/s")};
}

Watts as_watts(const Node& node) {
  return {read_quantity(node, power_unit, "write a power such as 700 W or 10 kW")};
}

/// In days at most.
Node to_node(Seconds time) { return write_quantity(time.value, std::span(kTimeUnits).subspan(2), "s"); }

Node to_node(Bytes size) {
  const auto divides = [&](const Unit& prefix) { return size.value % std::llround(prefix.times) == 0; };
  const Unit& prefix = size.value == 0 ? kPrefixes.back() : *std::ranges::find_if(kPrefixes, divides);
  return Node::text(fmt::format("{} {}B", size.value / std::llround(prefix.times), prefix.name));
}

Node to_node(BytesPerSecond rate) {
  return write_quantity(rate.value, std::to_array<Unit>({{"GB/s", 1e9}, {"MB/s", 1e6}}), "B/s");
}

Node to_node(FlopsPerSecond rate) {
  return write_quantity(rate.value, std::to_array<Unit>({{"TFLOP/s", 1e12}, {"GFLOP/s", 1e9}}), "FLOP/s");
}

Node to_node(Watts power) { return write_quantity(power.value, {}, "W"); }

}  // namespace rankcast
