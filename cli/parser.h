// From the words of a command line to a command that runs.
#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace rankcast::cli {

/// `words` are those after the command's name.
Arguments parse_arguments(const Command& command, std::span<const std::string> words);

/// `words` are those after the program's name.
Status run_command_line(std::span<const std::string> words);

}  // namespace rankcast::cli
