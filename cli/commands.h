// Every command, each defined in the file of its name and listed in commands.cpp.
#pragma once

#include "cli/command.h"

namespace rankcast::cli {

Command completion_command();
Command manual_command();

}  // namespace rankcast::cli
