// rankcast schema: the job file's JSON Schema, for editors.
#include "cli/command.h"
#include "cli/console.h"
#include "job/keys.h"

namespace rankcast::cli {
namespace {

Status run_schema(const Arguments& arguments) {
  if (arguments.format == Format::Csv || arguments.format == Format::Markdown) {
    fail(Place::flag("--format"), "a schema has no {} form; use json", name_of(arguments.format));
  }
  const std::string schema = job_schema();
  print(schema.ends_with('\n') ? schema : schema + '\n');
  return Status::Done;
}

}  // namespace

Command schema_command() {
  return {.name = "schema",
          .summary = "Print the JSON Schema of a job file, for editors",
          .operands = "",
          .examples = {"rankcast schema > job.schema.json"},
          .options = nullptr,
          .run = run_schema};
}

}  // namespace rankcast::cli
