// What someone may have meant by a word that a command does not know.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/command.h"

namespace rankcast::cli {

/// What to type in place of an unknown flag, given without its dashes: "--seq-len", "--format json".
std::optional<std::string> meant_by_flag(std::string_view name, std::span<const Option> options);

}  // namespace rankcast::cli
