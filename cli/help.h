// The texts of --help and of the manual page, from the table of commands.
#pragma once

#include <string>

#include "cli/command.h"

namespace rankcast::cli {

/// "rankcast estimate [JOB] [options]".
std::string usage(const Command& command);

std::string program_help();
/// Only `in_full` does it list the rarer keys of a job.
std::string command_help(const Command& command, bool in_full);
/// In roff.
std::string manual_page();

}  // namespace rankcast::cli
