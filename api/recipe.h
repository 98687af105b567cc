// Advice and plans for a recipe, as the settings of its own tool.
#pragma once

#include <optional>

#include "api/job.h"
#include "plan/planner.h"
#include "reports/estimate/report.h"
#include "reports/plan/recipe_report.h"

namespace rankcast::api {

/// Where the request is a recipe, gives each change its lines, and the figures of the recipe with those
/// lines. Changes that the tool cannot make are dropped, unless it can make none.
void put_in_own_words(EstimateReport& report, const JobRequest& request, const Context& context);

/// The same for a search's remedies and offers, each with the lines of its whole plan. Returns the lines of
/// the plan to run: nothing where there is no such plan, or it is not of one recipe.
std::optional<RecipePlan> put_in_own_words(Planning& planning, const JobRequest& request,
                                           const Context& context);

}  // namespace rankcast::api
