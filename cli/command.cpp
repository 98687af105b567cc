// The list of commands, and the options that all of them take.
#include "cli/command.h"

#include "api/options/job.h"

namespace rankcast::cli {

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      estimate_command(), plan_command(),      compare_command(), import_command(),     export_command(),
      validate_command(), calibrate_command(), watch_command(),   scalars_command(),    check_command(),
      shards_command(),   list_command(),      schema_command(),  completion_command(), manual_command()};
  return all;
}

std::vector<Option> options_of(const Command& command, bool with_keys) {
  std::vector<Option> options = with_keys ? api::with_key_flags(command.options()) : command.options();
  options.push_back(api::format_option());
  options.push_back({"help", Option::Kind::Switch, "", "Show this help", {"h"}});
  if (takes_job(options))
    options.push_back({"help-all", Option::Kind::Switch, "", "Show it with a flag for every key of a job"});
  return options;
}

}  // namespace rankcast::cli
