// The list of commands.
#include "cli/commands.h"

namespace rankcast::cli {

const std::vector<Command>& commands() {
  // clang-format off
  static const std::vector<Command> all{
      estimate_command(),
      plan_command(),
      compare_command(),
      import_command(),
      export_command(),
      validate_command(),
      calibrate_command(),
      watch_command(),
      scalars_command(),
      check_command(),
      shards_command(),
      list_command(),
      schema_command(),
      completion_command(),
      manual_command(),
  };
  // clang-format on
  return all;
}

}  // namespace rankcast::cli
