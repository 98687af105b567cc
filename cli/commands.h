// Every command, each defined under its name in commands/ and listed in commands.cpp.
#pragma once

#include "cli/command.h"

namespace rankcast::cli {

Command calibrate_command();
Command check_command();
Command compare_command();
Command completion_command();
Command estimate_command();
Command export_command();
Command import_command();
Command list_command();
Command manual_command();
Command plan_command();
Command scalars_command();
Command schema_command();
Command shards_command();
Command validate_command();
Command watch_command();

}  // namespace rankcast::cli
