// A command as data. The parser, --help, shell completion and the manual page are all made from it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/options/option.h"

namespace rankcast::cli {

using api::Arguments;
using api::Option;

enum class Status : std::uint8_t { Done = 0, CheckFailed = 1, BadInput = 2, Interrupted = 130 };

struct Command {
  std::string name;
  std::string summary;
  std::string operands;  // "JOB", "[JOB]" or "LOG...": brackets allow none, dots allow several
  std::vector<std::string> examples;
  std::vector<Option> (*options)() = [] { return std::vector<Option>(); };
  Status (*run)(const Arguments&);
};

/// The command's own options, then those that every command takes.
std::vector<Option> options_of(const Command& command, bool with_keys = true);

/// In the order of --help.
const std::vector<Command>& commands();

// The command `completion`, which reads that table.
std::vector<Option> completion_options();
Status run_completion(const Arguments& arguments);

}  // namespace rankcast::cli
