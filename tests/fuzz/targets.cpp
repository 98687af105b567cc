// One function a fuzzer. Beyond not crashing, each holds what it read to an invariant where there is one.
#include "fuzz/targets.h"

#include <array>
#include <cmath>
#include <sstream>
#include <stdexcept>

#include "base/document.h"
#include "base/file.h"
#include "calibrate/validate/measured_run.h"
#include "cluster/timings/cells.h"
#include "cluster/timings/collective_times.h"
#include "cluster/timings/kernel_times.h"
#include "job/estimate.h"
#include "job/loader.h"
#include "launch/import.h"
#include "runs/events/event_reader.h"
#include "runs/golden/golden_values.h"
#include "runs/logs/log_reader.h"
#include "runs/monitor/monitor.h"
#include "runs/shards/shard_plan.h"
#include "support/event_files.h"
#include "support/scratch.h"

namespace rankcast::fuzz {
namespace {

void require(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(invariant);
}

/// What the product itself wrote, it must not refuse.
template <class Read>
auto read_back(Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw std::logic_error(std::string("our own output is refused: ") + error.what());
  }
}

Place origin() { return Place::in("input"); }
std::string text_of(std::string_view bytes) { return decode_text(std::string(bytes), "input"); }
Node document_of(std::string_view bytes) { return parse_document(text_of(bytes), origin()); }

/// A larger job takes a fuzzer's time and reaches no other code.
bool is_quick(const Job& job) {
  const std::int64_t passes = job.parallel.pp * job.parallel.virtual_stages * job.training.grad_accum;
  return job.cluster->ranks() <= 4096 && passes <= 2048;
}

void load_and_estimate(const Node& document, const std::filesystem::path& folder = {}) {
  const Job job = load_job(document, folder);
  if (!is_quick(job)) return;
  const Estimate result = estimate(job);
  require(std::isfinite(result.step_time.value) && result.step_time >= Seconds{}, "a step takes finite time");
  require(Bytes{} <= result.peak_allocated && result.peak_allocated <= result.peak_reserved &&
              result.peak_reserved <= result.peak_device,
          "allocated <= reserved <= device");
  read_back([&] { return load_job(document_of(to_yaml(to_node(result.job))), {}); });
}

/// For the readers that want a path. The file is in a folder of its own, which lasts as long as the process.
std::filesystem::path saved(std::string_view name, std::string_view bytes) {
  static const test::Scratch scratch;
  return scratch.write(name, bytes);
}

void read_document(std::string_view bytes) {
  const std::string text = text_of(bytes);
  const Node document =
      parse_document(text, origin(), text.starts_with("#toml") ? Syntax::Toml : Syntax::Detect);
  const std::string yaml = to_yaml(document);
  require(to_yaml(read_back([&] { return parse_document(yaml, origin()); })) == yaml,
          "a document is the same once written and read");
}

void read_job_file(std::string_view bytes) { load_and_estimate(document_of(bytes)); }

void read_program_file(std::string_view bytes) {
  Node job = document_of("{cluster: {gpu: h100, nodes: 2}, training: {framework: fsdp, mode: predict}}");
  const Node program = document_of(bytes);
  if (program.is_map() && program.find("loss") != nullptr)
    job.set_path("training.mode", Node::plain("train"));
  job.set("program", program);
  load_and_estimate(job);
}

void read_launch(std::string_view bytes) {
  const std::array files{launch_file(text_of(bytes), origin())};
  const auto name_gpu = [](Node& job) {
    override_key(job, "gpu", Node::plain("h100", Place::flag("--gpu")));
  };
  const ImportedJob imported = import_job(files, {.override_keys = name_gpu});
  read_back([&] { return document_of(to_yaml(imported.job)); });
  if (imported.open.empty() && imported.job.find("training") != nullptr)
    return load_and_estimate(imported.job);
  // Most recipes leave these open, and only with them do a tool's rules all run.
  const auto answer = [&](Node& job) {
    name_gpu(job);
    const auto set = [&](const char* key, const char* value) {
      override_key(job, key, Node::plain(value, Place::flag("--set")));
    };
    const Node* model = imported.job.find("model");
    if (model == nullptr || !model->is_map()) set("model", "qwen3-0.6b");
    set("gpus", "8");
    if (imported.job.find_path("training.seq_len") == nullptr) set("seq_len", "2048");
  };
  const ImportedJob answered = import_job(files, {.override_keys = answer});
  if (answered.open.empty()) load_and_estimate(answered.job);
}

void read_cluster_file(std::string_view bytes) {
  load_and_estimate(document_of("{model: gpt-2, cluster: {base: site, gpu: h100}, training: {seq_len: 64}}"),
                    saved("site", bytes).parent_path());
}

/// For two ranks and four microbatches, with as many chunks as the file has.
void read_schedule_file(std::string_view bytes) {
  load_and_estimate(
      document_of(
          "{model: {base: gpt-2, layers: 12}, cluster: {gpu: h100, gpus: 4}, training: {framework: generic, "
          "seq_len: 64, grad_accum: 4}, parallel: {pp: 2, schedule: order.csv}}"),
      saved("order.csv", bytes).parent_path());
}

/// The steps of a log that arrives in pieces of the given size.
std::vector<std::int64_t> watched_steps(std::string_view bytes, std::size_t piece,
                                        const LogOptions& options) {
  std::vector<std::int64_t> steps;
  Monitor monitor({.rule = piece == bytes.size() ? DivergenceRule::Default : DivergenceRule::Classic});
  LogReader reader("input", options, [&](const LogRecord& record) {
    monitor.add(record);
    steps.push_back(record.step.value_or(-1));
  });
  for (std::size_t at = 0; at < bytes.size(); at += piece) reader.feed(bytes.substr(at, piece));
  reader.finish();
  reader.require_records();
  require(monitor.status().eta.value_or(Seconds{}) >= Seconds{}, "a run ends no sooner than now");
  return steps;
}

/// A first line that opens with "--pattern " gives a user's format.
void read_log_file(std::string_view bytes) {
  constexpr std::string_view kFlag = "--pattern ";
  LogOptions options;
  if (bytes.starts_with(kFlag)) {
    const std::string_view line = bytes.substr(0, bytes.find('\n'));
    options.format = custom_format(std::array{std::string(line.substr(kFlag.size()))}, origin());
    bytes.remove_prefix(line.size());
  }
  const std::vector<std::int64_t> whole = watched_steps(bytes, bytes.size(), options);
  require(read_back([&] { return watched_steps(bytes, 61, options); }) == whole,
          "a log reads the same wherever it is cut");
}

/// A fuzzer cannot guess checksums, so the bytes are read once framed as records, split at "--", and once
/// raw.
void read_event_file(std::string_view bytes) {
  std::string framed;
  for (std::size_t start = 0; start <= bytes.size();) {
    const std::size_t end = std::min(bytes.find("--", start), bytes.size());
    framed += test::record(std::string(bytes.substr(start, end - start)));
    start = end + 2;
  }
  framed += bytes;
  for (const auto& [tag, series] : read_scalars(saved("events.out.tfevents.1", framed)).by_tag) {
    require(!series.empty() &&
                std::ranges::adjacent_find(series, std::greater_equal{}, &ScalarPoint::step) == series.end(),
            "the steps of a series rise");
  }
}

/// What `calibrate` takes: measured runs, a log of nccl-tests, or a table of times.
void read_measurements(std::string_view bytes) {
  const std::string text = text_of(bytes);
  std::vector<std::string> warnings;
  if (text.starts_with('{')) {
    parse_runs(text, "input");
  } else if (is_nccl_tests_log(text)) {
    read_nccl_tests(text, origin(), {}, warnings);
  } else if (const CsvTable table = parse_timings(text, origin()); holds_collectives(table)) {
    read_collective_times(table);
  } else {
    read_kernel_times(table, warnings);
  }
}

/// A dataset's index, or golden values.
void read_run_file(std::string_view bytes) {
  const std::string text = text_of(bytes);
  if (text.find("chunks") != std::string::npos) {
    plan_shards(parse_chunk_index(text, origin()),
                {.loader = {.nodes = 2, .ranks_per_node = 2, .workers = 3, .batch_size = 4, .epoch = 2}});
    return;
  }
  const std::string json = to_json(parse_golden_values(text, origin()));
  require(to_json(read_back([&] { return parse_golden_values(json, origin()); })) == json,
          "golden values are the same once written and read");
}

constexpr auto kTargets = std::to_array<Target>({{"document", read_document},
                                                 {"job", read_job_file},
                                                 {"program", read_program_file},
                                                 {"launch", read_launch},
                                                 {"cluster", read_cluster_file},
                                                 {"schedule", read_schedule_file},
                                                 {"log", read_log_file},
                                                 {"events", read_event_file},
                                                 {"measurements", read_measurements},
                                                 {"run_files", read_run_file}});

}  // namespace

std::span<const Target> targets() { return kTargets; }

}  // namespace rankcast::fuzz
