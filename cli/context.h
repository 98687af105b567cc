// What the program lends the core: the disk, standard error, and a way to write files.
#pragma once

#include <string_view>

#include "api/options/outputs.h"
#include "api/options/requests.h"
#include "cli/command.h"
#include "cli/console.h"

namespace rankcast::cli {

const api::Context& context();
/// The resolver of that context.
api::CommandFiles& files();

/// Writes the file that an option names, whole or not at all, unless the command has read it; "-" is standard
/// output.
void write_output(const Node& path, std::string_view content);
/// The same for a file that the command reads in order to update it.
void rewrite_output(const Node& path, std::string_view content);

/// Writes the files that the options ask for, and prints the report unless one of them takes its place.
template <class Report>
Status deliver(const Report& report, const Arguments& arguments) {
  write_files(report, arguments, context());
  if (prints_report(arguments)) print(render(report, arguments.format, stdout_is_decorated()));
  return Status::Done;
}

}  // namespace rankcast::cli
