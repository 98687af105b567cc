// From a command's arguments to its output and its status.
#include "cli/run.h"

#include <array>
#include <chrono>

#include "api/options/job.h"
#include "api/options/requests.h"
#include "base/values.h"
#include "cli/console.h"
#include "cli/context.h"
#include "cli/help.h"
#include "job/keys.h"
#include "reports/estimate/batch_report.h"
#include "reports/job/import_report.h"
#include "reports/job/presets_report.h"
#include "reports/plan/calibration_report.h"
#include "reports/runs/check_report.h"
#include "reports/runs/scalars_report.h"
#include "reports/runs/shards_report.h"
#include "reports/runs/watch_view.h"
#include "reports/sheet.h"

namespace rankcast::cli {
namespace {

Status printed(std::string_view text) {
  print(text);
  return Status::Done;
}

Status status_of(bool passed) { return passed ? Status::Done : Status::CheckFailed; }

/// Writes the files that the options ask for, and prints the report unless one of them takes its place.
template <class Report>
Status deliver(const Report& report, const Arguments& arguments) {
  write_files(report, arguments, context());
  if (prints_report(arguments)) print(render(report, arguments.format, stdout_is_decorated()));
  return Status::Done;
}

/// A bad line gets its error in place of a result, and the rest go on.
Status run_batch(const api::EstimateRequest& request, const Arguments& arguments) {
  const Format format = arguments.format;
  const bool is_check = arguments.has("require-fit");
  BatchReport report(format);
  bool passed = true;
  const auto take = [&](const api::BatchAnswer& answer) {
    passed = passed && (!is_check || (answer.estimate && !failed_fit_check(*answer.estimate, arguments)));
    if (!answer.estimate) {
      report.add_error(answer.place.line, answer.refusal);
      if (format != Format::Json && format != Format::Csv) print_error(answer.refusal);
    } else {
      report.add(answer.place.line, *answer.estimate);
      for (const std::string& warning : answer.estimate->warnings) {
        if (format != Format::Json) warn(fmt::format("{}: {}", answer.place.text(), warning));
      }
    }
    if (report.is_full()) print(report.take());
  };
  // A check has to see every job, whether or not anybody reads on.
  const auto goes_on = [&] { return print(report.take()) || is_check; };
  estimate_batch(arguments.required("jsonl").scalar(), request, context(), take, goes_on);
  print(report.take_rest());
  return status_of(passed);
}

}  // namespace

Status run_estimate(const Arguments& arguments) {
  api::EstimateRequest request = estimate_request(arguments);
  if (arguments.has("jsonl")) return run_batch(request, arguments);
  if (const Node* stage = arguments.find("dump"))
    return printed(dump(request.job, as_enum<Dump>(*stage), context()));
  request.has_outlook =
      arguments.has("html") || (prints_report(arguments) && arguments.format != Format::Csv);
  const EstimateReport report = estimate(request, context());
  deliver(report, arguments);
  const std::optional<std::string> failure = failed_fit_check(report.estimate, arguments);
  if (failure) print_error(*failure);
  return status_of(!failure);
}

/// Ctrl-C ends the search with the best so far. A terminal shows a progress bar after the first second.
Status run_plan(const Arguments& arguments) {
  api::PlanningRequest request = plan_request(arguments);
  constexpr int kBarWidth = 30;
  const auto draw = [from = std::chrono::steady_clock::now() + std::chrono::seconds(1)](double share) {
    if (std::chrono::steady_clock::now() > from)
      show_live(fmt::format("Searching {:3.0f}% {}\n", 100 * share, bar(share, kBarWidth)));
  };
  if (stderr_is_decorated()) request.question.search.progress = draw;
  const api::PlanningReport report = plan(request, InterruptibleContext({SIGINT}));
  deliver(report, arguments);
  const bool has_plan = !report.planning.plans.empty();
  if (!prints_report(arguments) && (!has_plan || report.planning.interrupted)) {
    print_progress(
        render(report, Format::Table, stderr_is_decorated()));  // standard output is meant for a file
  } else if (request.target != nullptr) {
    print(launch_text(report, request.target, context()));
  }
  return report.planning.interrupted ? Status::Interrupted : status_of(has_plan);
}

Status run_compare(const Arguments& arguments) {
  return deliver(compare(compare_request(arguments), context()), arguments);
}

Status run_import(const Arguments& arguments) {
  return printed(render_import(import_files(job_request(arguments), context()), arguments.format));
}

Status run_export(const Arguments& arguments) {
  const Node* output = arguments.find("output");
  Target target = export_target(arguments, "to");
  // Only the earlier release reads a file of this kind.
  if (target == &launch::kTorchtitan && output != nullptr && output->scalar().ends_with(".toml"))
    target = &launch::kTorchtitanToml;
  const std::string text = launch_text(job_request(arguments), target, context());
  if (output == nullptr) return printed(text);
  write_output(*output, text);
  return Status::Done;
}

Status run_validate(const Arguments& arguments) {
  return deliver(validate(validate_request(arguments), context()), arguments);
}

Status run_calibrate(const Arguments& arguments) {
  const api::CalibrationRequest request = calibration_request(arguments);
  if (const Node* kind = arguments.find("cross-validate")) {
    constexpr std::array<std::string_view, 4> kKinds{"source", "suite", "sweep", "few"};
    const std::size_t chosen = as_choice(*kind, kKinds);  // as `HeldOut` numbers them
    return kKinds.at(chosen) == "few"
               ? printed(render_gains(gains_from_few_runs(request, context()), arguments.format))
               : deliver(cross_validate(request, static_cast<HeldOut>(chosen), context()), arguments);
  }
  const api::CalibrationReport report = calibrate(request, context());
  const Node* output = arguments.find("output");
  if (output != nullptr) write_output(*output, report.file);
  if (prints_report(arguments)) print(render_calibration(report.result, arguments.format, request.per_run));
  if (output == nullptr) warn("nothing was written; add -o CAL.yaml to keep these values");
  return Status::Done;
}

/// A signal is the usual way to stop following, so the report is still made.
Status run_watch(const Arguments& arguments) {
  const api::WatchRequest request = watch_request(arguments);
  api::WatchObserver observer{.print = print};
  // A plain report lists the alerts anyway.
  if (arguments.has_any({"follow", "annotate", "alert-frequency", "run-name", "report-ok"}) ||
      !request.destinations.empty()) {
    observer.notify = [](const Message& message) {
      print_progress(fmt::format("{} {}\n", render_line(message.title(), Format::Table),
                                 render_line(message.text(), Format::Table)));
    };
  }
  if (request.options.follow && !arguments.has("annotate") && stderr_is_decorated()) {
    observer.show = [](const WatchResult& so_far) {
      show_live(render_watch_view(so_far, terminal_columns(), std::chrono::system_clock::now()));
    };
  }
  const api::WatchReport report = watch(request, InterruptibleContext({SIGINT, SIGTERM}), observer);
  if (!request.runs_file.is_null()) rewrite_output(request.runs_file, report.runs);
  deliver(report, arguments);
  return status_of(!(request.ends_on_alert && report.alerted));
}

Status run_scalars(const Arguments& arguments) {
  const Scalars found = api::scalars({arguments.operands.front(), arguments.all("tag")}, context());
  return printed(render_scalars(found, arguments.format, arguments.has("tag")));
}

Status run_check(const Arguments& arguments) {
  const Node& golden = arguments.required("golden");
  if (arguments.has("update")) {
    const GoldenValues values = update(update_request(arguments), context());
    rewrite_output(golden, to_json(values));
    if (golden.scalar() != "-") print(render_golden_update(values, golden.scalar(), arguments.format));
    return Status::Done;
  }
  const RunCheck result = check(check_request(arguments), context());
  if (const Node* junit = arguments.find("junit"))
    write_output(*junit, render_junit(result, std::filesystem::path(golden.scalar()).stem().string()));
  if (arguments.format == Format::Csv) context().warn_of(result.faults);
  if (prints_report(arguments)) print(render_check(result, arguments.format));
  return status_of(result.passed());
}

Status run_shards(const Arguments& arguments) {
  const auto [index, plan] = shards(shards_request(arguments), context());
  print(render_shards(index, plan, arguments.format, arguments.has("per-worker")));
  context().warn_of(plan.warnings);
  return Status::Done;
}

Status run_list(const Arguments& arguments) {
  const auto kind = as_enum<PresetKind>(Node::plain(arguments.operands.front(), Place::in("list")));
  return printed(render_presets(kind, arguments.format));
}

Status run_schema(const Arguments& arguments) {
  if (arguments.format == Format::Csv || arguments.format == Format::Markdown)
    fail(Place::flag("--format"), "a schema has no {} form; use json", name_of(arguments.format));
  const std::string schema = job_schema();
  return printed(schema.ends_with('\n') ? schema : schema + '\n');
}

Status run_manual(const Arguments& /*arguments*/) { return printed(manual_page()); }

}  // namespace rankcast::cli
