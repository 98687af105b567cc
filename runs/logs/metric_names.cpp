// The names that frameworks and dashboards give to their metrics.
#include "runs/logs/metric_names.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace rankcast {
namespace {

using enum LogField;

// For each field, the better name first.
constexpr auto kKnownNames = std::to_array<Named<LogField>>({
    {"lm_loss", Loss},
    {"train/loss", Loss},
    {"train_loss", Loss},
    {"train_loss_step", Loss},
    {"loss", Loss},
    {"reduced_train_loss", Loss},
    {"loss/train/total", Loss},
    {"loss_metrics/global_avg_loss", Loss},
    {"lm_loss_training/lm_loss", Loss},
    {"train/lm_loss", Loss},
    {"train/global_step", Step},
    {"trainer/global_step", Step},
    {"global_step", Step},
    {"step", Step},
    {"steps", Step},
    {"iteration", Step},
    {"iter", Step},
    {"_step", Step},
    {"iteration_time", StepTime},
    {"iteration_time/iteration_time", StepTime},
    {"train_step_timing_in_s", StepTime},
    {"time_metrics/end_to_end(s)", StepTime},
    {"step_time", StepTime},
    {"step_time_s", StepTime},
    {"wall_time", Clock},
    {"_timestamp", Clock},
    {"timestamp", Clock},
    {"_runtime", Clock},
    {"grad_norm", GradNorm},
    {"train/grad_norm", GradNorm},
    {"batch_size", GlobalBatch},
    {"global_batch_size", GlobalBatch},
    {"consumed_samples", Samples},
    {"samples", Samples},
    {"consumed_tokens", Tokens},
    {"tokens", Tokens},
    {"mem_max_allocated_bytes", PeakAllocated},
    {"mem_reserved_bytes", PeakReserved},
});

/// In lower case, with "_" between words, and without the "run name - " that W&B puts first.
std::string metric_of(std::string_view name) {
  if (const std::size_t dash = name.rfind(" - "); dash != std::string_view::npos)
    name.remove_prefix(dash + 3);
  std::string metric = lower(trim(name));
  std::ranges::replace_if(metric, [](char c) { return c == ' ' || c == '-'; }, '_');
  return metric;
}

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool may_be_training_loss(std::string_view metric) {
  static constexpr auto kOthers = std::to_array<std::string_view>(
      {"val", "test", "scale", "__min", "__max", "_vs_", "balanc", "aux", "mtp", "z_loss"});
  return holds(metric, "loss") &&
         std::ranges::none_of(kOthers, [&](auto word) { return holds(metric, word); });
}

template <class Test>
std::vector<std::size_t> indices_where(std::span<const std::string> names, Test test) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (test(names[i])) found.push_back(i);
  }
  return found;
}

/// The names that equal the best of the field's known names that any of them does.
std::vector<std::size_t> known_as(std::span<const std::string> names, LogField field) {
  std::vector<std::size_t> found;
  const auto* best = kKnownNames.end();
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto* known = std::ranges::find(kKnownNames, metric_of(names[i]), &Named<LogField>::name);
    if (known == kKnownNames.end() || known->value != field || known > best) continue;
    if (known < best) found.clear();
    best = known;
    found.push_back(i);
  }
  return found;
}

}  // namespace

std::vector<std::size_t> loss_candidates(std::span<const std::string> names, std::string_view wanted) {
  if (!wanted.empty()) {
    auto equal = indices_where(names, [&](const std::string& name) { return same_word(name, wanted); });
    if (!equal.empty()) return equal;
    return indices_where(names, [&](const std::string& name) {
      return holds(name, wanted) && !name.ends_with("__MIN") && !name.ends_with("__MAX") &&
             !name.ends_with("_step");
    });
  }
  auto known = known_as(names, Loss);
  if (!known.empty()) return known;
  return indices_where(names, [](const std::string& name) { return may_be_training_loss(metric_of(name)); });
}

std::optional<std::size_t> find_metric(std::span<const std::string> names, LogField field) {
  const auto found = known_as(names, field);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::string several_losses_warning(std::span<const std::string> names,
                                   std::span<const std::size_t> candidates) {
  if (names[candidates[0]] == names[candidates[1]]) {
    return fmt::format("several columns are called '{}', and the first was read",
                       excerpt(names[candidates[0]]));
  }
  return fmt::format(
      "{} metrics could be the loss, and '{}' was read; choose another, such as '{}', with --loss",
      candidates.size(), excerpt(names[candidates[0]]), excerpt(names[candidates[1]]));
}

}  // namespace rankcast
