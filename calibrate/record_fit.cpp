#include "calibrate/record_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

#include "job/calibration/file.h"
#include "job/loader.h"

namespace rankcast {
namespace {

/// A run that ran out of memory far below its estimated capacity had some other fault.
constexpr double kLargestVerdictGap = 0.5;

/// The gap that holds four runs in five, as an estimate's range does, or their root mean square where one
/// outlier makes that larger.
double typical(std::vector<double> gaps) {
  if (gaps.empty()) return 0;
  std::ranges::sort(gaps);
  const double squares = std::inner_product(gaps.begin(), gaps.end(), gaps.begin(), 0.0);
  return std::max(gaps[4 * gaps.size() / 5], std::sqrt(squares / static_cast<double>(gaps.size())));
}

/// A step that mostly waited for data or checkpoints says nothing of the GPUs.
RunGroup group_of(const MeasuredRun& run, const Job& job) {
  return {.suite = run.suite,
          .kind = job_kind(job),
          .network = std::string(network_crossed(job)),
          .gpus = job.cluster->ranks(),
          .timed = run.measured.step_time && run.measured.io_time < *run.measured.step_time / 2.0 ? 1 : 0,
          .sized = run.measured.oom || run.measured.has_memory() ? 1 : 0};
}

}  // namespace

double gap_between(double a, double b) {
  return std::min(a, b) > 0 ? (std::max(a, b) / std::min(a, b)) - 1 : 0;
}

std::vector<RunGroup> groups_of(const Runs& runs, const SuiteWeights& weights) {
  std::vector<RunGroup> groups;
  for (const MeasuredRun* run : runs) {
    try {
      const Job job = resolve(spec_of(*run, nullptr));
      RunGroup group = group_of(*run, job);
      group.weight = std::min(weight_of(weights, group.suite), 1.0);
      if (job.model && !job.behaviour.is_nominal() && group.weight > 0 && group.timed + group.sized > 0)
        add_group(groups, std::move(group));
    } catch (const InputError&) {
      continue;  // its refusal is reported with its prediction
    }
  }
  return groups;
}

FitRecord record_fit(const Runs& fitted, std::span<const Outcome> before, std::span<const Outcome> after) {
  const std::set<const MeasuredRun*> counted(fitted.begin(), fitted.end());
  FitRecord record;
  std::vector<double> times;
  std::vector<double> memories;
  double overflowed = 0;  // the margin that makes each run that ran out of memory at least tight
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!counted.contains(after[i].run) || !before[i].prediction || !after[i].prediction) continue;
    const Measured& measured = after[i].run->measured;
    const Prediction& was = *before[i].prediction;
    const Prediction& is = *after[i].prediction;
    record.add_run(resolve(spec_of(*after[i].run, shipped_calibration())));
    record.moved.time = std::max(record.moved.time, gap_between(was.step_time.value, is.step_time.value));
    record.moved.memory = std::max(record.moved.memory, gap_between(was.memory_use, is.memory_use));
    if (const auto busy = measured.busy_time(is.step_time))
      times.push_back(gap_between(is.step_time.value, busy->value));
    if (is.memory) {
      memories.push_back(gap_between(is.memory->predicted.real(), is.memory->measured.real()));
    } else if (measured.oom && is.fits) {
      const double gap = (is.fullest.capacity - is.fullest.device) / is.fullest.reserved;
      overflowed = std::max(overflowed, std::min(gap, kLargestVerdictGap));
    }
  }
  record.missed = {typical(std::move(times)), std::max(typical(std::move(memories)), overflowed)};
  return record;
}

}  // namespace rankcast
