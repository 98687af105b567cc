// rankcast calibrate and validate: fit the model's parameters to measurements, and score estimates on them.
#include <array>

#include "api/options/job.h"
#include "base/text.h"
#include "base/values.h"
#include "calibrate/inputs.h"
#include "cli/context.h"
#include "cluster/cluster_reader.h"
#include "job/calibration/file.h"
#include "job/loader.h"
#include "reports/plan/calibration_report.h"
#include "reports/plan/validation_report.h"

namespace rankcast::cli {
namespace {

std::vector<Option> calibrate_options() {
  using enum Option::Kind;
  const std::vector<Option> own{
      {"output", Value, "CAL.yaml", "Write the fitted values here, for --calibration", {"o"}},
      {"from-scratch", Switch, "",
       "Start from the presets and not from the shipped values, and write a complete calibration"},
      {"cross-validate", Value, "source|suite|sweep|few",
       "Write nothing: score runs that a fit has not seen; few fits on three runs of each sweep"},
      {"pull", Value, "X", "How strongly values are held to their defaults (1)"},
  };
  return own + api::scoring_options() + api::log_job_options();
}

Measurements measurements_of(const Arguments& arguments) {
  const api::JobRequest request = log_job_request(arguments);
  const auto cluster = [&] {
    if (request.files.empty() && request.overrides.empty()) return Node();
    const JobDocument job = stated_job(request, context());
    if (!request.files.empty()) return to_node(*read_job(job.document, job.folder).job.cluster);
    const Node* stated = job.document.find("cluster");
    return stated != nullptr ? *stated : Node();
  };
  const auto job_of = [&](const std::string& log) { return job_of_log(request, log, context()); };
  std::vector<std::string> warnings;
  Measurements measurements =
      read_measurements(arguments.operands, {context().folder, cluster, job_of}, warnings);
  context().warn_of(warnings);
  return measurements;
}

Status cross_validate(const Arguments& arguments, const Node& kind, const Measurements& measurements,
                      const FitSettings& settings) {
  constexpr std::array<std::string_view, 4> kKinds{"source", "suite", "sweep", "few"};
  arguments.refuse_beside("--cross-validate", "writes no calibration", {"output"});
  if (!measurements.kernels.empty() || !measurements.collectives.empty()) {
    fail(kind.place(),
         "this takes only measured runs; a fit on benchmarks always reports its held-out error");
  }
  const std::size_t chosen = as_choice(kind, kKinds);  // as `HeldOut` numbers them
  if (kKinds.at(chosen) == "few") {
    print(render_gains(gains_from_few_runs(measurements.runs, settings), arguments.format));
    return Status::Done;
  }
  const Validation validation = cross_validate(measurements.runs, static_cast<HeldOut>(chosen), settings);
  warn_of_refusals(validation, context());
  print(render_validation(validation, arguments.format, arguments.has("per-run")));
  return Status::Done;
}

Status run_calibrate(const Arguments& arguments) {
  if (!arguments.has("cross-validate") &&
      !(arguments.has("from-scratch") && arguments.format == Format::Json))
    arguments.refuse({"per-run"},
                     "this lists cross-validated runs; add --cross-validate, or use rankcast validate");
  const Measurements measurements = measurements_of(arguments);
  FitSettings settings{.from_scratch = arguments.has("from-scratch"), .weights = suite_weights(arguments)};
  api::check_suites(settings.weights, measurements.runs);
  if (const Node* pull = arguments.find("pull")) settings.pull = as_number(*pull, 1e-3, 1e3);
  if (const Node* kind = arguments.find("cross-validate"))
    return cross_validate(arguments, *kind, measurements, settings);

  const CalibrationResult result = calibrate(measurements, settings);
  context().warn_of(result.warnings);
  if (settings.from_scratch && result.after) warn_of_refusals(*result.after, context());
  require_findings(result, measurements);
  const Node* output = arguments.find("output");
  if (output != nullptr)
    write_output(*output, to_yaml(*result.calibration, calibration_title(measurements, settings)));
  if (prints_report(arguments)) print(render_calibration(result, arguments.format, arguments.has("per-run")));
  if (output == nullptr) warn("nothing was written; add -o CAL.yaml to keep these values");
  return Status::Done;
}

Status run_validate(const Arguments& arguments) {
  return deliver(validate(validate_request(arguments), context()), arguments);
}

}  // namespace

Command calibrate_command() {
  return {.name = "calibrate",
          .summary = "Fit the model to your machines, from runs, logs, nccl-tests or kernel times",
          .operands = "FILE...",
          .examples = {"rankcast calibrate my-runs.jsonl -o site.yaml",
                       "rankcast calibrate train.log --job job.yaml -o site.yaml",
                       "rankcast calibrate all_reduce.log gemm.csv --cluster aws-p5 -o site.yaml",
                       "rankcast calibrate runs/*.jsonl --cross-validate suite"},
          .options = calibrate_options,
          .run = run_calibrate};
}

Command validate_command() {
  return {
      .name = "validate",
      .summary = "Score estimates against measured runs: your own, or the published ones that are built in",
      .operands = "[RUNS.jsonl...]",
      .examples = {"rankcast validate", "rankcast validate my-runs.jsonl --calibration site.yaml --per-run"},
      .options = api::validate_options,
      .run = run_validate};
}

}  // namespace rankcast::cli
