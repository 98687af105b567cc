// The default divergence rule. bench/divergence_bench.cpp measures its false alarms, misses and delay.
#include "runs/monitor/excursion_rule.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace rankcast {
namespace {

// The margin is the largest of three.
constexpr double kLeastRise = 0.12;      // of the best level: data order and a new warm-up move a loss less
constexpr double kNoiseWidths = 2.5;     // standard deviations
constexpr double kShareOfDescent = 0.1;  // of all that was gained, as a loss near zero doubles harmlessly,
constexpr double kMostForDescent = 0.1;  // but no more than this many nats

// Durations are in records, except where they say otherwise.
constexpr std::int64_t kPatience = 45;
constexpr double kHealingHalfLife = 50;
constexpr std::int64_t kShortestExcursion = 4;

// A large excess is judged sooner: if it keeps growing, or if the records are far apart.
constexpr double kLargeRise = 0.4;
constexpr double kLargeMargins = 2;
constexpr int kHighsOfAClimb = 16;
constexpr std::int64_t kSparsePatience = 10;
constexpr std::int64_t kSparsePatienceSteps = 200;

constexpr double kBlowUpFactor = 10;
constexpr int kHighsOfABlowUp = 5;

constexpr double kSpikeRise = 0.2;
constexpr double kSpikeNoiseWidths = 8;

}  // namespace

std::optional<Alert> ExcursionRule::add(std::int64_t step, double loss) {
  if (best_ && !excursion_ && excess(loss) > margin_) {
    const double level = latest_.median();
    excursion_ = {.first_step = step,
                  .level_before = level,
                  .peak_level = level,
                  .peak_loss = loss,
                  .peak_step = step,
                  .last_high = best_level_};
  }
  observe(step, loss);
  return excursion_ ? follow(*excursion_, step, loss) : std::nullopt;
}

void ExcursionRule::observe(std::int64_t step, double loss) {
  if (window_.empty()) {
    first_loss_ = loss;
  } else {
    // A jump says nothing of the noise, and in a short log it would be most of what is known of it.
    const double change = loss - last_loss_;
    const bool jumps = excursion_ && excursion_->records < kShortestExcursion;
    if (!jumps && std::isfinite(change - last_change_)) bends_.add(change - last_change_);
    last_change_ = change;
    const double weight = 1 / static_cast<double>(window_.size());
    if (!excursion_) usual_gap_ += weight * (static_cast<double>(step - last_step_) - usual_gap_);
  }
  last_step_ = step;
  last_loss_ = loss;
  always_positive_ = always_positive_ && loss > 0;
  latest_.add(loss);
  window_.add(loss);

  constexpr std::size_t kStride = 16;  // medians of overlapping windows differ little, and cost the most
  if (window_.added() < 2 * kStride || window_.added() % kStride == 0) update_baseline();
}

void ExcursionRule::update_baseline() {
  const double jitter = bends_.empty() ? 0 : bends_.spread(0) / std::sqrt(6.0);
  // Two standard errors above the median, so that a lucky start does not set a level that is never met again.
  const auto level_of = [jitter](const Best& window) {
    return window.median + 2.5 * jitter / std::sqrt(window.size);
  };

  window_median_ = window_.median();
  Best now{.median = window_median_, .size = static_cast<double>(window_.size())};
  if (!best_ || level_of(now) < level_of(*best_)) {
    now.spread = window_.spread(now.median);
    best_ = now;
  }
  best_level_ = level_of(*best_);
  noise_ = std::max(jitter, best_->spread);

  // An objective that reaches zero, as in reinforcement learning, has no scale of its own.
  const double for_descent =
      always_positive_ ? kShareOfDescent * (first_loss_ - best_level_) : kMostForDescent;
  margin_ = std::max(
      {kLeastRise * std::abs(best_level_), kNoiseWidths * noise_, std::min(for_descent, kMostForDescent)});
}

std::optional<Alert> ExcursionRule::follow(Excursion& excursion, std::int64_t step, double loss) {
  const double level = latest_.median();
  ++excursion.records;
  excursion.peak_level = std::max(excursion.peak_level, level);
  if (loss > excursion.peak_loss) {
    excursion.peak_loss = loss;
    excursion.peak_step = step;
  }
  if (level > excursion.last_high + margin_ / 4) {
    excursion.last_high = level;
    ++excursion.new_highs;
  }

  if (excess(std::max(level, loss)) < margin_ / 2) {
    auto notice = spike_notice(excursion);
    excursion_.reset();
    return notice;
  }
  if (excursion.diverged) return std::nullopt;
  const char* how = verdict(excursion, step, std::min(level, loss));
  if (how == nullptr) return std::nullopt;
  excursion.diverged = true;
  return Alert{AlertKind::Divergence, step,
               fmt::format("the loss {} since step {}: {:.4g} against a best level of {:.4g}", how,
                           excursion.first_step, level, best_->median)};
}

const char* ExcursionRule::verdict(const Excursion& excursion, std::int64_t step, double level) const {
  if (excursion.records < kShortestExcursion || excess(level) <= margin_) return nullptr;
  const auto records = static_cast<double>(excursion.records);
  const bool healing = excess(level) < excess(excursion.peak_level) * std::exp2(-records / kHealingHalfLife);
  // One low sample of a noisy loss may pass for healing, which only puts the verdict off by a record.
  if (healing) return nullptr;

  const double scale = std::abs(best_level_);
  const bool large = excess(level) > std::max(kLargeRise * scale, kLargeMargins * margin_);
  const bool at_high = level >= excursion.last_high;
  if (at_high && excursion.new_highs >= kHighsOfABlowUp &&
      excess(level) > kBlowUpFactor * std::max(scale, margin_)) {
    return "has been blowing up";
  }
  if (at_high && excursion.new_highs >= kHighsOfAClimb && large) return "has been climbing";

  const std::int64_t steps = step - excursion.first_step;
  const bool lasting = excursion.records >= kPatience && excess(window_median_) > margin_;
  const bool lasting_in_steps = excursion.records >= kSparsePatience && steps >= kSparsePatienceSteps;
  const bool lasting_across_gap = static_cast<double>(steps) >= kPatience * std::max(usual_gap_, 1.0);
  return lasting || (large && (lasting_in_steps || lasting_across_gap)) ? "has stayed high" : nullptr;
}

std::optional<Alert> ExcursionRule::spike_notice(const Excursion& excursion) const {
  const double height = excursion.peak_loss - std::max(excursion.level_before, best_level_);
  const bool notable =
      height > std::max({kSpikeRise * std::abs(excursion.level_before), kSpikeNoiseWidths * noise_, margin_});
  if (!notable && !excursion.diverged) return std::nullopt;
  return Alert{AlertKind::Spike, excursion.peak_step,
               fmt::format("the loss rose from {:.4g} to {:.4g}, and was back by step {}",
                           excursion.level_before, excursion.peak_loss, last_step_)};
}

}  // namespace rankcast
