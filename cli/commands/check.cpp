// rankcast check: a run against Megatron's golden values, or new golden values from a run.
#include "runs/golden/check.h"

#include <filesystem>

#include "base/values.h"
#include "cli/context.h"
#include "reports/runs/check_report.h"
#include "runs/golden/update.h"

namespace rankcast::cli {
namespace {

namespace fs = std::filesystem;

std::vector<Option> check_options() {
  using enum Option::Kind;
  const std::string updating = "Updating";
  return {
      {"golden", Value, "FILE", "Megatron's golden values, in either layout (required)"},
      {"metric", Repeated, "NAME", "Only this metric (default: all of the golden file)"},
      {"exact", Switch, "", "Require the loss and the zero counts to match to five decimals"},
      {"margin", Repeated, "NAME=X",
       "The margin of a metric, or of all loss, zeros, time or memory: time=15%"},
      {"junit", Value, "FILE", "Also write a JUnit XML report"},
      {"update", Switch, "", "Write the run's values to the golden file", {}, updating},
      {"layout", Value, "map|list", "The layout to write (default: as before, or map)", {}, updating},
      {"step-interval", Value, "N", "Keep every Nth step (default: as before, or 5)", {}, updating},
  };
}

std::vector<std::string> named_metrics(const Arguments& arguments) {
  std::vector<std::string> names;
  for (const Node& name : arguments.all("metric")) names.push_back(as_text(name));
  return names;
}

Status update(const Arguments& arguments, const fs::path& golden_path) {
  arguments.refuse({"exact", "margin", "junit"},
                   "this belongs to a check; leave it out, or leave out --update");
  UpdateSettings settings{.metrics = named_metrics(arguments)};
  if (const Node* layout = arguments.find("layout")) settings.layout = as_enum<GoldenLayout>(*layout);
  if (const Node* interval = arguments.find("step-interval")) settings.step_interval = as_int(*interval, 1);

  const auto history = read_run_history(arguments.operands.front());
  if (golden_path != "-") files().check_output(arguments.required("golden"));
  // Read first, so that a file which is not golden values is never overwritten.
  std::error_code error;
  const bool exists =
      golden_path != "-" && fs::is_regular_file(golden_path, error) && !fs::is_empty(golden_path, error);
  const auto earlier = exists ? std::optional(read_golden_values(golden_path)) : std::nullopt;
  const GoldenUpdate result = update_golden_values(history, earlier, settings);
  rewrite_output(arguments.required("golden"), to_json(result.golden));
  context().warn_of(result.warnings);
  if (golden_path != "-") print(render_golden_update(result.golden, golden_path.string(), arguments.format));
  return Status::Done;
}

Status check(const Arguments& arguments, const fs::path& golden_path) {
  arguments.refuse({"layout", "step-interval"}, "this needs --update; a check follows the golden file");
  const fs::path run_path = arguments.operands.front();
  if (run_path == "-" && golden_path == "-")
    fail({}, "the run and --golden are both standard input; give a file");
  CheckSettings settings{.exact = arguments.has("exact"), .metrics = named_metrics(arguments)};
  for (const Node& margin : arguments.all("margin")) settings.margins.push_back(as_margin(margin));

  const GoldenValues golden = read_golden_values(context().folder / golden_path);
  const RunCheck result = check_run(read_run_history(run_path), golden, settings);
  if (const Node* junit = arguments.find("junit"))
    write_output(*junit, render_junit(result, golden_path.stem().string()));
  context().warn_of(result.warnings);
  if (arguments.format == Format::Csv) context().warn_of(result.faults);
  if (prints_report(arguments)) print(render_check(result, arguments.format));
  return result.passed() ? Status::Done : Status::CheckFailed;
}

Status run_check(const Arguments& arguments) {
  return (arguments.has("update") ? update : check)(arguments, as_text(arguments.required("golden")));
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Check a run against Megatron's golden values",
          .operands = "EVENTS_DIR_OR_LOG",
          .examples = {"rankcast check runs/gpt/tensorboard --golden golden.json --update",
                       "rankcast check runs/gpt/tensorboard --golden golden.json --exact --junit report.xml",
                       "rankcast check train.log --golden golden.json --metric 'lm loss' --margin loss=1%"},
          .options = check_options,
          .run = run_check};
}

}  // namespace rankcast::cli
