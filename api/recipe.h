// Advice and plans for a recipe, as the settings of its own tool.
#pragma once

#include <optional>
#include <vector>

#include "api/job.h"
#include "launch/recipe/changes.h"
#include "plan/planner.h"
#include "reports/plan/recipe_report.h"

namespace rankcast::api {

/// Nothing where the request's files are no recipe, or cannot be read again, as a pipe cannot.
std::optional<RecipeEditor> recipe_of(const JobRequest& request, const Context& context);

/// Gives each change its lines, and the figures of the recipe with those lines. Changes that the tool cannot
/// make are dropped, unless it can make none.
void put_in_own_words(std::vector<Advice>& advice, const RecipeEditor& recipe, const Estimate& current);

/// The same for a search's remedies and offers, each with the lines of its whole plan. Returns the lines of
/// the plan to run: nothing where there is no such plan, or it is not of one recipe.
std::optional<RecipePlan> put_in_own_words(Planning& planning, const JobRequest& request,
                                           const Context& context);

}  // namespace rankcast::api
