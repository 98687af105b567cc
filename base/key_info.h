// A key of the job file, described once for the loader, the flags, the JSON Schema and the reference.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/names.h"

namespace rankcast {

struct KeyInfo {
  /// `Count` also takes suffixes such as 128k and 15T; `Quantity` needs a unit.
  enum class Kind : std::uint8_t { Boolean, Integer, Count, Number, Quantity, Choice, Text, List, Map, Any };

  std::string_view name;  // dotted, from the top of the job: "cluster.network.nic_bandwidth"
  Kind kind = Kind::Text;
  std::string_view help;
  std::vector<std::string_view> choices;  // of a `Choice`, or of a list's items
  std::vector<std::string_view> aliases;  // other spellings of the last part of the name
};

/// A key that takes any word of an enum.
template <class Enum>
KeyInfo choice_key(std::string_view name, std::string_view help) {
  constexpr auto kWords = words_for<Enum>();
  return {name, KeyInfo::Kind::Choice, help, {kWords.begin(), kWords.end()}};
}

}  // namespace rankcast
