// Each command states a request of api/, and prints or writes the answer. The table of commands follows them.
#include "cli/command.h"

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
  const api::PlanningReport report = plan(request, interruptible_context({SIGINT}));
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
  const api::WatchReport report = watch(request, interruptible_context({SIGINT, SIGTERM}), observer);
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

}  // namespace

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      {"estimate",
       "Predict whether a job fits, how long a step takes, and where time and memory go",
       "[JOB...]",
       {"rankcast estimate --model llama-3-8b --gpu h100 --gpus 32 --seq-len 8192 --tp 2 --zero 1",
        "rankcast estimate job.yaml --set parallel.tp=4 --require-fit",
        "rankcast estimate job.yaml --timeline --explain memory --html job.html",
        "rankcast estimate finetune.sh ds_config.json --gpu a100-sxm-80gb",
        "rankcast estimate --jsonl jobs.jsonl --format json"},
       api::estimate_options,
       run_estimate},
      {"plan",
       "Search for the fastest layouts that fit",
       "[JOB...]",
       {"rankcast plan --model llama-3-70b --gpu h100 --gpus 256 --seq-len 8192 --global-batch 512",
        "rankcast plan job.yaml --free all --headroom 10% -o best.yaml",
        "rankcast plan job.yaml --gpu h100,b200 --price-per-gpu-hour 2.5,5 --gpus 64,128 --objective cost",
        "rankcast plan job.yaml --free all --tokens 1T --deadline 30d",
        "rankcast plan job.yaml --max seq_len"},
       api::plan_options,
       run_plan},
      {"compare",
       "Set jobs or layouts side by side, and say why the best one wins",
       "[JOB...]",
       {"rankcast compare job.yaml --vary tp=1,2,4,8 --vary recompute=none,full",
        "rankcast compare old.yaml new.yaml --html both.html"},
       api::compare_options,
       run_compare},
      {"import",
       "Turn launch files into a job: Megatron, TRL, LLaMA-Factory, Axolotl, verl, DeepSpeed, torchtitan "
       "and more",
       "FILE...",
       {"rankcast import train.sbatch --gpu h100 > job.yaml",
        "rankcast import finetune.sh ds_config.json config.json",
        "rankcast import train.log topology.conf index.json --format json"},
       api::job_options,
       run_import},
      {"export",
       "Write the flags or the file that launch a job",
       "[JOB...]",
       {"rankcast export job.yaml --to megatron -o train.sh",
        "rankcast export --model llama-3-8b --gpu h100 --gpus 32 --seq-len 4096 --to torchtitan",
        "rankcast export finetune.sh --gpu h100 --zero 3 --to deepspeed -o zero3.json"},
       api::export_options,
       run_export},
      {"validate",
       "Score estimates against measured runs: your own, or the published ones that are built in",
       "[RUNS.jsonl...]",
       {"rankcast validate", "rankcast validate my-runs.jsonl --calibration site.yaml --per-run"},
       api::validate_options,
       run_validate},
      {"calibrate",
       "Fit the model to your machines, from runs, logs, nccl-tests or kernel times",
       "FILE...",
       {"rankcast calibrate my-runs.jsonl -o site.yaml",
        "rankcast calibrate train.log --job job.yaml -o site.yaml",
        "rankcast calibrate all_reduce.log gemm.csv --cluster aws-p5 -o site.yaml",
        "rankcast calibrate runs/*.jsonl --cross-validate suite"},
       api::calibrate_options,
       run_calibrate},
      {"watch",
       "Read a run's log: ETA, speed against the estimate, divergence and alerts",
       "LOG",
       {"rankcast watch train.log", "rankcast watch train.log --gpu h100",
        "rankcast watch train.log --follow --webhook",
        "rankcast watch train.log --job job.yaml --save-run my-runs.jsonl",
        "torchrun train.py 2>&1 | rankcast watch - --annotate --every 10",
        "rankcast watch my.log --pattern 'it {step} * loss={loss}' --total-steps 50000"},
       api::watch_options,
       run_watch},
      {"scalars",
       "Read the scalars of a TensorBoard log",
       "EVENTS_DIR",
       {"rankcast scalars runs/gpt/tensorboard",
        "rankcast scalars runs/gpt/tensorboard --tag 'lm loss' --format csv"},
       api::scalars_options,
       run_scalars},
      {"check",
       "Check a run against Megatron's golden values",
       "EVENTS_DIR_OR_LOG",
       {"rankcast check runs/gpt/tensorboard --golden golden.json --update",
        "rankcast check runs/gpt/tensorboard --golden golden.json --exact --junit report.xml",
        "rankcast check train.log --golden golden.json --metric 'lm loss' --margin loss=1%"},
       api::check_options,
       run_check},
      {"shards",
       "Show which data each worker reads in an epoch",
       "[INDEX.json]",
       {"rankcast shards index.json --nodes 4 --ranks-per-node 8 --workers 4 --batch-size 8 --epoch 2",
        "rankcast shards --chunks 1000 --chunk-size 512 --nodes 3 --epoch 2 --rule fair"},
       api::shards_options,
       run_shards},
      {.name = "list",
       .summary = "List the presets that a job may name",
       .operands = "models|gpus|clusters|frameworks",
       .examples = {"rankcast list gpus", "rankcast list models --format json"},
       .run = run_list},
      {.name = "schema",
       .summary = "Print the JSON Schema of a job file, for editors",
       .examples = {"rankcast schema > job.schema.json"},
       .run = run_schema},
      {"completion",
       "Print a script that completes commands and options in a shell",
       "bash|zsh|fish",
       {"source <(rankcast completion bash)", "rankcast completion fish | source"},
       completion_options,
       run_completion},
      {.name = "manual",
       .summary = "Print the manual page",
       .examples = {"rankcast manual > rankcast.1"},
       .run = run_manual},
  };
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
