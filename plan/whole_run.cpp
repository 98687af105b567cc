#include "plan/whole_run.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "job/methods/batches.h"
#include "job/run.h"
#include "job/saving.h"

namespace rankcast {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();

/// What is left to do, or what has been done.
struct Length {
  double steps = 0;
  double samples = 0;
};

std::optional<Length> length_of(const Job& job) {
  const Training& training = job.training;
  if (training.steps) return Length{static_cast<double>(*training.steps), kEndless};
  if (training.samples)
    return Length{kEndless, static_cast<double>(*training.samples) * training.epochs / item_samples(job)};
  if (training.tokens) return Length{kEndless, static_cast<double>(*training.tokens) / item_tokens(job)};
  return std::nullopt;
}

/// Step times during the ramp-up. A long one is simulated at a few sizes, between which time is linear in the
/// batch.
class RampTimes {
 public:
  RampTimes(const Estimate& full, const Rampup& rampup) : full_(full), rampup_(rampup) {
    const Training& training = full.job.training;
    const std::int64_t least = training.micro_batch * full.job.parallel.dp;
    if (rampup.start_batch % least != 0 || rampup.increment % least != 0) {
      fail(rampup.place,
           "rampup has start_batch = {} and increment = {}; make both multiples of micro_batch * dp = {}",
           rampup.start_batch, rampup.increment, least);
    }
    if (rampup.start_batch > training.global_batch ||
        (training.global_batch - rampup.start_batch) % rampup.increment != 0) {
      fail(
          rampup.place,
          "rampup from start_batch = {} by increment = {} never equals global_batch = {}; change one of them",
          rampup.start_batch, rampup.increment, training.global_batch);
    }
    levels_ = (training.global_batch - rampup.start_batch) / rampup.increment;
    simulated_[levels_] = full.step_time;
  }

  /// The sizes below the full batch.
  [[nodiscard]] std::int64_t levels() const { return levels_; }
  [[nodiscard]] std::int64_t batch(std::int64_t level) const {
    return rampup_.start_batch + level * rampup_.increment;
  }

  Seconds step_time(std::int64_t level) {
    const std::int64_t stride = ceil_div(levels_, simulated_sizes());
    const std::int64_t below = level / stride * stride;
    const std::int64_t above = std::min(below + stride, levels_);
    const double between = static_cast<double>(level - below) / static_cast<double>(above - below);
    return simulated(below) * (1 - between) + simulated(above) * between;
  }

 private:
  /// Fewer for a long step, which is costly to simulate and all the more nearly linear.
  [[nodiscard]] std::int64_t simulated_sizes() const {
    constexpr std::int64_t kMostSizes = 16;
    constexpr std::int64_t kMostPassesInAll = 1 << 20;
    const Job& job = full_.job;
    const std::int64_t passes = job.parallel.pp * job.parallel.virtual_stages * job.training.grad_accum;
    return std::clamp<std::int64_t>(kMostPassesInAll / passes, 1, kMostSizes);
  }

  Seconds simulated(std::int64_t level) {
    const auto [entry, is_new] = simulated_.try_emplace(level);
    if (!is_new) return entry->second;
    Job job = full_.job;
    job.training.global_batch = batch(level);
    job.training.grad_accum = batch(level) / (job.training.micro_batch * job.parallel.dp);
    return entry->second = estimate(job).step_time;
  }

  const Estimate& full_;
  const Rampup& rampup_;
  std::int64_t levels_ = 0;
  std::map<std::int64_t, Seconds> simulated_;
};

RunTotals train(const Estimate& estimate, const RunSettings& settings, Length length) {
  Length done;
  Seconds time;
  const auto run_until = [&](double samples, std::int64_t batch, Seconds step_time) {
    const double size = std::max(1.0, static_cast<double>(batch));
    const double steps = std::clamp(std::ceil((std::min(samples, length.samples) - done.samples) / size), 0.0,
                                    length.steps - done.steps);
    done = {done.steps + steps, done.samples + steps * size};
    time += step_time * steps;
  };
  const Job& job = estimate.job;
  if (settings.rampup && job.model) {
    RampTimes ramp(estimate, *settings.rampup);
    for (std::int64_t level = 0; level < ramp.levels(); ++level) {
      const double share = static_cast<double>(level + 1) / static_cast<double>(ramp.levels());
      run_until(share * static_cast<double>(settings.rampup->samples), ramp.batch(level),
                ramp.step_time(level));
    }
  }
  run_until(kEndless, job.training.global_batch, estimate.step_time);
  RunTotals totals{.steps = done.steps, .training_time = time};
  if (job.model) totals.tokens = done.samples * item_tokens(job);
  return totals;
}

std::optional<Checkpoints> plan_checkpoints(const Estimate& estimate, const RunSettings& settings) {
  if (!settings.storage_bandwidth && !settings.checkpoint_pause) return std::nullopt;
  Checkpoints saves{.size = checkpoint_size(estimate), .interval = settings.checkpoint_interval};
  const Seconds write = settings.storage_bandwidth ? saves.size / *settings.storage_bandwidth : Seconds{};
  saves.pause = settings.checkpoint_pause.value_or(write);
  if (settings.node_mtbf) {
    saves.job_mtbf = *settings.node_mtbf / static_cast<double>(estimate.job.cluster->nodes);
    // A save in the background must end before the next begins.
    const Seconds shortest = std::max(estimate.step_time, settings.checkpoint_pause ? write : Seconds{});
    saves.interval =
        saves.interval.value_or(std::max(shortest, best_checkpoint_interval(saves.pause, *saves.job_mtbf)));
    saves.goodput = goodput(*saves.interval, saves.pause, *saves.job_mtbf, settings.restart_time);
  } else if (saves.interval) {
    saves.goodput = *saves.interval / (*saves.interval + saves.pause);
  }
  return saves;
}

double kilowatts(const Estimate& estimate) {
  Watts power;
  for (const RankEstimate& rank : estimate.ranks)
    power += estimate.job.cluster->gpus[rank.traits.gpu].power * static_cast<double>(rank.count);
  return power.value / 1000;
}

}  // namespace

Seconds best_checkpoint_interval(Seconds pause, Seconds mtbf) {
  const double x = pause / mtbf / 2;
  if (x >= 1) return mtbf;
  return Seconds{std::sqrt(2 * pause.value * mtbf.value) * (1 + std::sqrt(x) / 3 + x / 9)} - pause;
}

double goodput(Seconds interval, Seconds pause, Seconds mtbf, Seconds restart) {
  return interval / mtbf / (std::exp(restart / mtbf) * std::expm1((interval + pause) / mtbf));
}

WholeRun whole_run(const Estimate& estimate) {
  const RunSettings settings = read_run(estimate.job.run.get());
  const std::optional<double> price = estimate.job.cluster->price_per_gpu_hour;
  const auto gpus = static_cast<double>(estimate.gpus);
  WholeRun run{.checkpoints = plan_checkpoints(estimate, settings)};
  const double useful = run.checkpoints ? run.checkpoints->goodput.value_or(1) : 1;
  if (price && estimate.tokens_per_s)
    run.cost_per_billion_tokens = 1e9 / *estimate.tokens_per_s / useful / kHour.value * gpus * *price;
  const std::optional<Length> length = length_of(estimate.job);
  if (!length) return run;

  RunTotals& totals = run.totals.emplace(train(estimate, settings, *length));
  totals.wall_time = totals.training_time / useful;
  totals.gpu_hours = totals.wall_time / kHour * gpus;
  totals.energy_kwh = totals.wall_time / kHour * kilowatts(estimate) * settings.pue;
  if (price) totals.cost = totals.gpu_hours * *price;
  if (totals.cost && totals.tokens) run.cost_per_billion_tokens = *totals.cost / *totals.tokens * 1e9;
  if (run.checkpoints && run.checkpoints->job_mtbf)
    totals.failures = totals.wall_time / *run.checkpoints->job_mtbf;
  return run;
}

}  // namespace rankcast
