// Typed readings of a node. Each fails with the node's place, key and value, and says what would be right.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "base/node.h"
#include "base/units.h"

namespace rankcast {

inline constexpr std::int64_t kLargestCount = std::numeric_limits<std::int64_t>::max();

/// Fails with "job.yaml:3: tp = 6 FAULT; REMEDY". A node that is no scalar has its kind named as the fault.
[[noreturn]] void refuse_value(const Node& node, std::string_view fault, std::string_view remedy);

const std::string& as_text(const Node& node);
bool as_bool(const Node& node);
/// Also 1e3, 1_000 and 8.0.
std::int64_t as_integer(const Node& node, std::int64_t least = 0, std::int64_t most = kLargestCount);
int as_int(const Node& node, int least = 0, int most = std::numeric_limits<int>::max());
/// An integer where 128k is 131072.
std::int64_t as_length(const Node& node, std::int64_t least = 1, std::int64_t most = kLargestCount);
/// An integer where 4M, 300B and 15T are decimal: tokens and samples.
std::int64_t as_amount(const Node& node, std::int64_t least = 1, std::int64_t most = kLargestCount);
/// A finite number.
double as_number(const Node& node, double least = 0, double most = std::numeric_limits<double>::max());
/// The items of a list.
const std::vector<Node>& as_list(const Node& node);
/// The items of a list, or else the node alone.
std::span<const Node> one_or_many(const Node& node);
/// The values of a map.
const std::vector<Node>& as_map(const Node& node);

/// Refuses the `format` of a file unless it is from 1 to `newest`.
void check_format(const Node& format, int newest);

// Quantities need a unit: "5 us", "30 d", "80 GiB", "400 Gb/s", "989 TFLOP/s". Rates are above zero.
Seconds as_seconds(const Node& node);
Bytes as_bytes(const Node& node);
Flops as_flops(const Node& node);
BytesPerSecond as_bandwidth(const Node& node);
FlopsPerSecond as_flop_rate(const Node& node);
Watts as_watts(const Node& node);

// Short text that the readers above turn back into exactly the same value.
Node to_node(Seconds time);
Node to_node(Bytes size);
Node to_node(BytesPerSecond rate);
Node to_node(FlopsPerSecond rate);
Node to_node(Watts power);

/// The index of the node's word among `words`. Letter case, and "-" against "_", do not count.
std::size_t as_choice(const Node& node, std::span<const std::string_view> words);

template <class Enum>
Enum as_enum(const Node& node) {
  static constexpr auto kWords = words_for<Enum>();
  return names_of(Enum{})[as_choice(node, kWords)].value;
}

/// Reads a map strictly: `finish` refuses any key that was not asked for, and names the nearest that was.
/// Keys are compared as `as_choice` compares words; those asked for must outlive the reader.
class Fields {
 public:
  explicit Fields(const Node& map);
  const Node* optional(std::string_view key);
  /// Where the key is missing, the message points out a misspelling of it, if there is one.
  const Node& required(std::string_view key);
  void finish() const;

 private:
  const Node* map_;
  std::vector<std::string_view> asked_;
  std::uint64_t found_ = 0;  // a bit for each of the first keys, which spares `finish` its search
};

}  // namespace rankcast
