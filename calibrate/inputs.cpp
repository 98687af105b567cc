// Sorts a fit's files into runs, kernel times and collective times.
#include "calibrate/inputs.h"

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "calibrate/validate/logged_run.h"
#include "cluster/cluster_reader.h"
#include "cluster/timings/cells.h"

namespace rankcast {
namespace {

template <class Item>
void move_onto(std::vector<Item>& items, std::vector<Item> more) {
  std::ranges::move(more, std::back_inserter(items));
}

class InputReader {
 public:
  explicit InputReader(const Site& site) : site_(&site) {}

  void read(const std::string& path) {
    const Path file = site_->folder / path;
    // Training logs can be far larger than a file that is read whole.
    const std::string text = file.status().size > kLargestTextFile ? std::string() : read_text(file);
    const Place origin = Place::in(display_name(path));
    const auto mentions = [&](std::string_view word) { return text.find(word) != std::string::npos; };
    if (is_nccl_tests_log(text)) {
      move_onto(all_.collectives, read_nccl_tests(text, origin, site_->cluster(), warnings_, site_->folder));
    } else if (mentions("\"measured\"") || (mentions("\"job\"") && trim(text).starts_with('{'))) {
      move_onto(all_.runs, parse_runs(text, file));
    } else if (lower(text).find("time_us") != std::string::npos) {
      read_table(parse_timings(text, origin));
    } else {
      read_log(path);
    }
  }

  Measurements finish(std::vector<std::string>& warnings) && {
    for (const std::string& warning : warnings_) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
    return std::move(all_);
  }

 private:
  [[nodiscard]] std::string site_gpu() const {
    const Node cluster = site_->cluster();
    std::vector<Default> defaults;
    std::vector<std::string> warnings;
    return cluster.is_null() ? "" : read_cluster(cluster, site_->folder, defaults, warnings).gpu().name;
  }

  void read_table(const CsvTable& table) {
    if (holds_collectives(table)) {
      move_onto(all_.collectives, read_collective_times(table));
      return;
    }
    const Place file = table.header.place.at_line(0);
    const std::string gpu = site_gpu();
    std::vector<KernelTime> times = read_kernel_times(table, warnings_);
    for (KernelTime& time : times) {
      if (time.gpu.empty() && gpu.empty())
        fail(file, "these times do not say which GPU they are of; add --gpu, or a column gpu");
      if (time.gpu.empty()) time.gpu = gpu;
    }
    if (!gpu.empty() && !times.empty()) {
      const std::string first = times.front().gpu;
      std::erase_if(times, [&](const KernelTime& time) { return time.gpu != gpu; });
      if (times.empty())
        fail(file, "these times are of {}, not of {}; give times of the GPU that you calibrate", first, gpu);
    }
    move_onto(all_.kernels, std::move(times));
  }

  void read_log(const std::string& path) {
    const Place origin = Place::in(display_name(path));
    const std::optional<Job> job = path != "-" ? site_->job_of_log(path) : std::nullopt;
    if (!job) {
      fail(origin,
           "this holds no measured runs, no output of nccl-tests and no column time_us; if it is a training "
           "log, name its file and add --job JOB, or only --gpu (such as --gpu h100) if it lists Megatron's "
           "arguments");
    }
    std::vector<std::string> mismatches;
    MeasuredRun& run = all_.runs.emplace_back(logged_run(watch_log(site_->folder / path), *job, mismatches));
    run.folder = site_->folder;
    if (!mismatches.empty()) fail({}, "{}", mismatches.front());
    if (!run.measured.step_time)
      fail(origin, "this log tells no step time; let the run log a few more steps");
  }

  const Site* site_;
  Measurements all_;
  std::vector<std::string> warnings_;
};

}  // namespace

Measurements read_measurements(std::span<const std::string> files, const Site& site,
                               std::vector<std::string>& warnings) {
  InputReader reader(site);
  for (const std::string& path : files) reader.read(path);
  return std::move(reader).finish(warnings);
}

std::vector<MeasuredRun> read_runs(const Path& file) {
  const std::string text = read_text(file);
  if (text.find("\"job\"") == std::string::npos && text.find("\"measured\"") == std::string::npos) {
    fail(Place::in(display_name(file.name)),
         "there is no measured run, a line of JSON with the keys job and measured; to make one of a training "
         "log, use rankcast watch LOG --job JOB --save-run RUNS.jsonl");
  }
  return parse_runs(text, file);
}

}  // namespace rankcast
