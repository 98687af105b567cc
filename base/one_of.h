// Whether a word is, to the letter, one of a few.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace rankcast {

using Names = std::initializer_list<std::string_view>;

inline bool is_one_of(std::string_view word, Names names) { return std::ranges::count(names, word) != 0; }

}  // namespace rankcast
