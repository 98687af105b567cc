// A file that an option asks for beside the report: --html, --trace.
#pragma once

#include <string_view>

#include "cli/command.h"

namespace rankcast::cli {

/// --html FILE.
Option html_option();

/// Refuses a path that names one of the command's inputs, or lies in a missing folder. For a command to call
/// before it does any long work.
void check_output(const Arguments& arguments, std::string_view option);

/// Whether the option's file is "-". It then takes the place of the report.
bool writes_to_stdout(const Arguments& arguments, std::string_view option);

}  // namespace rankcast::cli
