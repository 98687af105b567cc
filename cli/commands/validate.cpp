// rankcast validate: how well estimates match measured runs.
#include <algorithm>

#include "base/file.h"
#include "cli/arguments/outputs.h"
#include "cli/arguments/runs.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "job/calibration/file.h"
#include "reports/plan/validation_report.h"

namespace rankcast::cli {
namespace {

std::vector<Option> options() {
  return {{"calibration", Option::Kind::Value, "FILE", "Estimate every run with these fitted parameters"},
          per_run_option(),
          weight_option(),
          html_option()};
}

std::vector<MeasuredRun> read_runs(const std::string& file) {
  const std::string text = read_text(file);
  if (text.find("\"job\"") == std::string::npos && text.find("\"measured\"") == std::string::npos) {
    fail(Place::in(display_name(file)),
         "there is no measured run, a line of JSON with the keys job and measured; to make one of a training "
         "log, use rankcast watch LOG --job JOB --save-run RUNS.jsonl");
  }
  return parse_runs(text, file);
}

Status run(const Arguments& arguments) {
  std::vector<MeasuredRun> runs = arguments.operands.empty() ? shipped_runs() : std::vector<MeasuredRun>();
  for (const std::string& file : arguments.operands)
    std::ranges::move(read_runs(file), std::back_inserter(runs));
  const SuiteWeights weights = suite_weights(arguments, runs);
  const Node* calibration = arguments.find("calibration");
  const Validation validation =
      score(predict(runs, calibration != nullptr ? read_calibration(*calibration) : nullptr), weights);
  warn_of_refusals(validation);
  if (const Node* page = arguments.find("html")) write_output(*page, validation_page(validation));
  if (prints_report(arguments))
    print(render_validation(validation, arguments.format, arguments.has("per-run")));
  return Status::Done;
}

}  // namespace

Command validate_command() {
  return {
      .name = "validate",
      .summary = "Score estimates against measured runs: your own, or the published ones that are built in",
      .operands = "[RUNS.jsonl...]",
      .examples = {"rankcast validate", "rankcast validate my-runs.jsonl --calibration site.yaml --per-run"},
      .options = options,
      .run = run};
}

}  // namespace rankcast::cli
