// rankcast list, schema and manual: what the program tells of itself.
#include "base/values.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/help.h"
#include "job/keys.h"
#include "reports/job/presets_report.h"

namespace rankcast::cli {
namespace {

Status run_list(const Arguments& arguments) {
  const auto kind = as_enum<PresetKind>(Node::plain(arguments.operands.front(), Place::in("list")));
  print(render_presets(kind, arguments.format));
  return Status::Done;
}

Status run_schema(const Arguments& arguments) {
  if (arguments.format == Format::Csv || arguments.format == Format::Markdown) {
    fail(Place::flag("--format"), "a schema has no {} form; use json", name_of(arguments.format));
  }
  const std::string schema = job_schema();
  print(schema.ends_with('\n') ? schema : schema + '\n');
  return Status::Done;
}

Status run_manual(const Arguments& /*arguments*/) {
  print(manual_page());
  return Status::Done;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "List the presets that a job may name",
          .operands = "models|gpus|clusters|frameworks",
          .examples = {"rankcast list gpus", "rankcast list models --format json"},
          .run = run_list};
}

Command schema_command() {
  return {.name = "schema",
          .summary = "Print the JSON Schema of a job file, for editors",
          .examples = {"rankcast schema > job.schema.json"},
          .run = run_schema};
}

Command manual_command() {
  return {.name = "manual",
          .summary = "Print the manual page",
          .examples = {"rankcast manual > rankcast.1"},
          .run = run_manual};
}

}  // namespace rankcast::cli
