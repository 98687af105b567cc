// The commands that a Markdown page shows, each with the output that it shows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rankcast::test {

struct ShownCommand {
  int line = 0;
  std::string script;
  std::vector<std::string> output;  // lines; "..." stands for any that are left out
};

/// A command is a line of an `sh` block, a `$ ` line of any block, or inline code that gives a
/// rankcast command its arguments. A `yaml` block that is a whole job is saved as job.yaml and estimated.
/// The rest of a block with `$ ` lines, and a `text` block, is the output of the command before it.
std::vector<ShownCommand> commands_of(std::string_view page);

}  // namespace rankcast::test
