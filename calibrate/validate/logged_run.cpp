// Takes the step time and the memory that a watch found.
#include "calibrate/validate/logged_run.h"

#include <algorithm>

#include "job/estimate.h"

namespace rankcast {

Speed speed_of(Seconds step_time, const Estimate& estimate) {
  const auto [low, high] = estimate.step_time_range;
  if (step_time < low) return Speed::Faster;
  return step_time > high ? Speed::Slower : Speed::AsPredicted;
}

/// The estimate takes storage to keep up, so all the time in its timers is beyond the prediction.
GapCause cause_of_gap(Seconds gap, const RunStatus& status) {
  constexpr double kNotableShare = 0.25;
  const Seconds notable = gap * kNotableShare;
  if (status.checkpoint_time_in_step > std::max(notable, status.data_time.value_or(Seconds{})))
    return GapCause::Checkpoints;
  if (!status.data_time) return GapCause::Unknown;
  return *status.data_time < notable ? GapCause::NotDataLoader : GapCause::DataLoader;
}

MeasuredRun logged_run(const WatchResult& log, const Job& job, std::vector<std::string>& warnings) {
  const RunStatus& status = log.status;
  const auto compare = [&](std::string_view key, std::optional<std::int64_t> logged, std::int64_t stated) {
    if (!job.model || !logged || *logged == stated) return;
    warnings.push_back(
        fmt::format("{0} has {1} = {2} and the job has {3}, so their steps are not comparable; give the job "
                    "that ran, or add --set {1}={2}",
                    log.source, key, *logged, stated));
  };
  compare("global_batch", status.global_batch, job.training.global_batch);
  compare("seq_len", status.seq_len, job.training.seq_len);
  MeasuredRun run{.id = log.source,
                  .suite = "logs",
                  .source = log.source,
                  .place = Place::in(log.source),
                  .job = to_node(job),
                  .measured = {.step_time = status.step_time,
                               .peak_allocated = status.peak_allocated,
                               .peak_reserved = status.peak_reserved}};
  const Seconds io = status.data_time.value_or(Seconds{}) + status.checkpoint_time_in_step;
  run.measured.io_time = std::min(io, status.step_time.value_or(Seconds{}));
  run.job.erase("calibration");
  run.job.erase("profile");
  return run;
}

}  // namespace rankcast
