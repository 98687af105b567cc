// The words for an enum's values. An enum opts in with a `names_of(Enum)` function beside it that returns an
// array of `Named`; a value's first word is its name, and later ones are aliases.
#pragma once

#include <array>
#include <string_view>

namespace rankcast {

template <class Enum>
struct Named {
  std::string_view name;
  Enum value;
};

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  for (const Named<Enum>& entry : names_of(value)) {
    if (entry.value == value) return entry.name;
  }
  return {};
}

/// Names and aliases, in the order of `names_of`.
template <class Enum>
constexpr auto words_for() {
  constexpr auto kNames = names_of(Enum{});
  std::array<std::string_view, kNames.size()> words;
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = kNames[i].name;
  return words;
}

}  // namespace rankcast
