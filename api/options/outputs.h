// The files that options ask for beside the report: --output, --html, --trace and the like.
#pragma once

#include "api/command_files.h"
#include "api/options/option.h"

namespace rankcast::api {

/// --html FILE.
Option html_option();

bool is_stdout(const Node& path);

/// Refuses a path that names an input, another output or a folder, or lies in a missing folder. It comes
/// before any work, so that none is lost to a typing mistake.
void check_outputs(const Arguments& arguments, CommandFiles& files);

/// False where a file or another text goes to standard output, and so takes the report's place.
bool prints_report(const Arguments& arguments);

}  // namespace rankcast::api
