// Advice and plans for a recipe, as the settings of its own tool.
#pragma once

#include <optional>

#include "api/job.h"
#include "plan/advice/outlook.h"
#include "plan/planner.h"
#include "reports/plan/recipe_report.h"

namespace rankcast::api {

/// Where the request is a recipe, the advice keeps to what its tool can be told, unless no setting then fits.
/// Each change then has its lines, and the figures of the recipe with those lines.
Outlook outlook_in_own_words(const JobDocument& job, const Estimate& current, bool advises,
                             const JobRequest& request, const Context& context);

struct WordedPlanning {
  Planning planning;                 // its remedies and offers have the lines of their whole plans
  std::optional<RecipePlan> recipe;  // none where there is no plan, or it is not of one recipe
};

/// The same for plans. With `keeps_to_tool`, a plan that the recipe cannot state gives way to the best that
/// it can.
WordedPlanning plan_in_own_words(std::span<const VariedJob> jobs, PlanRequest question, bool keeps_to_tool,
                                 const JobRequest& request, const Context& context);

}  // namespace rankcast::api
