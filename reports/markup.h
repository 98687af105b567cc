// Users' text inside XML or HTML.
#pragma once

#include <string>
#include <string_view>

namespace rankcast {

/// Safe between tags and in a quoted attribute. What XML cannot hold at all becomes U+FFFD.
std::string escape_markup(std::string_view text);

}  // namespace rankcast
