// rankcast estimate: whether a job fits, how long a step takes, and where time and memory go.
#include "base/values.h"
#include "cli/batch.h"
#include "cli/context.h"

namespace rankcast::cli {
namespace {

Status run_estimate(const Arguments& arguments) {
  api::EstimateRequest request = estimate_request(arguments);
  if (arguments.has("jsonl")) return estimate_batch(request, arguments);
  if (const Node* stage = arguments.find("dump")) {
    print(dump(request.job, as_enum<Dump>(*stage), context()));
    return Status::Done;
  }
  request.has_outlook =
      arguments.has("html") || (prints_report(arguments) && arguments.format != Format::Csv);
  const EstimateReport report = estimate(request, context());
  deliver(report, arguments);
  const std::optional<std::string> failure = failed_fit_check(report.estimate, arguments);
  if (failure) print_error(*failure);
  return failure ? Status::CheckFailed : Status::Done;
}

}  // namespace

Command estimate_command() {
  return {
      .name = "estimate",
      .summary = "Predict whether a job fits, how long a step takes, and where time and memory go",
      .operands = "[JOB...]",
      .examples = {"rankcast estimate --model llama-3-8b --gpu h100 --gpus 32 --seq-len 8192 --tp 2 --zero 1",
                   "rankcast estimate job.yaml --set parallel.tp=4 --require-fit",
                   "rankcast estimate job.yaml --timeline --explain memory --html job.html",
                   "rankcast estimate finetune.sh ds_config.json --gpu a100-sxm-80gb",
                   "rankcast estimate --jsonl jobs.jsonl --format json"},
      .options = api::estimate_options,
      .run = run_estimate};
}

}  // namespace rankcast::cli
