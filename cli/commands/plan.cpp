// rankcast plan and compare: the fastest layouts that fit, and jobs side by side.
#include <chrono>
#include <optional>

#include "cli/context.h"
#include "cli/interrupt.h"
#include "reports/sheet.h"

namespace rankcast::cli {
namespace {

/// Ctrl-C ends the search with the best so far. A terminal shows a progress bar after the first second.
api::PlanningReport plan_interruptibly(const api::PlanningRequest& request) {
  constexpr int kBarWidth = 30;
  const auto draw = [from = std::chrono::steady_clock::now() + std::chrono::seconds(1)](double share) {
    if (std::chrono::steady_clock::now() > from)
      show_live(fmt::format("Searching {:3.0f}% {}\n", 100 * share, bar(share, kBarWidth)));
  };
  std::optional<SignalScope> signals;
  api::Context watched = context();
  watched.supervise = [&](SearchOptions& search) {
    if (stderr_is_decorated()) search.progress = draw;
    signals.emplace(std::vector{SIGINT}, note_interrupt);
    search.stop = &interrupted;
  };
  return plan(request, watched);
}

Status run_plan(const Arguments& arguments) {
  const api::PlanningRequest request = plan_request(arguments);
  const api::PlanningReport report = plan_interruptibly(request);
  write_files(report, arguments, context());
  const std::vector<Plan>& plans = report.planning.plans;
  if (request.target == nullptr && prints_report(arguments)) {
    print(render(report, arguments.format, stdout_is_decorated()));
  } else if (plans.empty() || report.planning.interrupted) {  // standard output is meant for a file
    print_progress(render(report, Format::Table, stderr_is_decorated()));
  } else if (request.target != nullptr) {
    print(launch_text(report, request.target, context()));
  }
  if (report.planning.interrupted) return Status::Interrupted;
  return plans.empty() ? Status::CheckFailed : Status::Done;
}

Status run_compare(const Arguments& arguments) {
  return deliver(compare(compare_request(arguments), context()), arguments);
}

}  // namespace

Command plan_command() {
  return {
      .name = "plan",
      .summary = "Search for the fastest layouts that fit",
      .operands = "[JOB...]",
      .examples =
          {"rankcast plan --model llama-3-70b --gpu h100 --gpus 256 --seq-len 8192 --global-batch 512",
           "rankcast plan job.yaml --free all --headroom 10% -o best.yaml",
           "rankcast plan job.yaml --gpu h100,b200 --price-per-gpu-hour 2.5,5 --gpus 64,128 --objective cost",
           "rankcast plan job.yaml --free all --tokens 1T --deadline 30d",
           "rankcast plan job.yaml --max seq_len"},
      .options = api::plan_options,
      .run = run_plan};
}

Command compare_command() {
  return {.name = "compare",
          .summary = "Set jobs or layouts side by side, and say why the best one wins",
          .operands = "[JOB...]",
          .examples = {"rankcast compare job.yaml --vary tp=1,2,4,8 --vary recompute=none,full",
                       "rankcast compare old.yaml new.yaml --html both.html"},
          .options = api::compare_options,
          .run = run_compare};
}

}  // namespace rankcast::cli
