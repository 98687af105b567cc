// Changes to a job, each one simulated: those that make it fit, and those that make it faster.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/names.h"
#include "job/document.h"
#include "job/estimate.h"
#include "job/spec.h"
#include "plan/statable.h"

namespace rankcast {

/// `Training` changes what is trained, or its numerics.
enum class AdviceKind : std::uint8_t { Setting, Hardware, Training };

constexpr auto names_of(AdviceKind /*tag*/) {
  using enum AdviceKind;
  return std::to_array<Named<AdviceKind>>(
      {{"setting", Setting}, {"hardware", Hardware}, {"training", Training}});
}

struct Advice {
  std::vector<Override> changes;  // in the order in which --set is to take them
  AdviceKind kind = AdviceKind::Setting;
  Estimate estimate;                   // of the changed job, whose batch is the same
  std::vector<std::string> in_recipe;  // the same changes as settings of the job's recipe, where it has one
};

/// Each gives the verdict `fits`. By kind, and within a kind the fastest first. `current` is the job's
/// estimate. Only changes that `tool_states` accepts are tried.
std::vector<Advice> advise_to_fit(const JobDocument& job, const Estimate& current,
                                  const StateTest& tool_states = {});

/// Single changes that gain time and still fit, in the same order.
std::vector<Advice> advise_for_speed(const JobDocument& job, const Estimate& current,
                                     const StateTest& tool_states = {});

/// Changes to a plan that alter what is learned, and that make its layout much faster. `stated` is the job
/// that was planned.
std::vector<Advice> offers_beside(const Estimate& plan, JobSpec stated);

/// The highest `moe_imbalance` at which a dropless expert job fits, to two decimals. Nothing for any other
/// job, for one that does not fit as it is, and for one that fits however its tokens are routed.
std::optional<double> imbalance_limit(const Estimate& current);

}  // namespace rankcast
