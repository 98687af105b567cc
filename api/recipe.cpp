// Finds the lines of a recipe that make a change, and estimates the recipe with them.
#include "api/recipe.h"

#include <algorithm>
#include <iterator>
#include <string>

#include "job/keys/table.h"
#include "job/loader.h"
#include "job/tool_default.h"
#include "launch/recipe/changes.h"

namespace rankcast::api {
namespace {

/// The keys of a plan that a recipe has to follow.
std::vector<std::string> keys_of_plan(const Job& plan, const RecipeEditor& recipe) {
  std::vector<std::string> keys;
  for (const Setting& setting : settings()) {
    const auto left = std::ranges::find(plan.defaults, setting.info.name, &Default::key);
    const bool is_chosen = left == plan.defaults.end() || left->is_of_tool;
    if (is_chosen || recipe.has_setting_for(setting.info.name)) keys.emplace_back(setting.info.name);
  }
  return keys;
}

/// Returns whether the tool's settings do what the advice is for. `keys` are to be followed beside its own.
bool reword(Advice& advice, std::vector<std::string> keys, const RecipeEditor& recipe,
            const Estimate& current) {
  std::ranges::transform(advice.changes, std::back_inserter(keys), &Override::key);
  std::optional<RecipeChange> change = recipe.towards(advice.estimate.job, keys);
  if (!change || change->lines.empty()) return false;
  Estimate edited = estimate(change->job);
  const bool was_to_gain_time = current.verdict == Verdict::Fits && advice.kind != AdviceKind::Training;
  if (edited.verdict != Verdict::Fits || (was_to_gain_time && edited.step_time >= current.step_time) ||
      edited.job.training.global_batch != advice.estimate.job.training.global_batch)
    return false;
  advice.changes = std::move(change->changes);
  advice.estimate = std::move(edited);
  std::ranges::transform(change->lines, std::back_inserter(advice.in_recipe), &RecipeLine::text);
  return true;
}

void reword_all(std::vector<Advice>& advice, const RecipeEditor& recipe, const Estimate& current,
                bool of_plans) {
  std::vector<Advice> kept;
  for (Advice one : advice) {
    const auto keys = of_plans ? keys_of_plan(one.estimate.job, recipe) : std::vector<std::string>();
    if (one.kind != AdviceKind::Hardware && !reword(one, keys, recipe, current)) continue;
    if (one.in_recipe.empty() || std::ranges::count(kept, one.in_recipe, &Advice::in_recipe) == 0)
      kept.push_back(std::move(one));
  }
  const auto is_reworded = [](const Advice& one) { return !one.in_recipe.empty(); };
  if (std::ranges::none_of(kept, is_reworded)) return;
  std::ranges::stable_sort(kept, {},
                           [](const Advice& one) { return std::pair(one.kind, one.estimate.step_time); });
  advice = std::move(kept);
}

/// Nothing where the lines that the tool has for the plan make no valid job.
std::optional<RecipePlan> plan_in_own_words(const Estimate& plan, const RecipeEditor& recipe) {
  std::optional<RecipeChange> change = recipe.towards(plan.job, keys_of_plan(plan.job, recipe));
  if (!change) return std::nullopt;
  std::erase_if(change->unreached, [&](const std::string& key) {
    return std::ranges::count(plan.job.defaults, key, &Default::key) != 0;
  });
  return RecipePlan{std::string(recipe.tool()), std::move(change->lines), std::move(change->unreached),
                    estimate(change->job)};
}

/// An offer's lines hold its whole plan. Puts those first that `plan` lacks, as they are what is offered, and
/// drops the offers that are no faster than `plan` in the tool's settings.
void set_against(std::vector<Advice>& offers, const RecipePlan& plan) {
  const auto is_new = [&](const std::string& line) {
    return std::ranges::count(plan.lines, line, &RecipeLine::text) == 0;
  };
  for (Advice& offer : offers) std::ranges::stable_partition(offer.in_recipe, is_new);
  std::erase_if(offers,
                [&](const Advice& offer) { return offer.estimate.step_time >= plan.estimate.step_time; });
}

/// Nothing where the request's files are no recipe, or cannot be read again, as a pipe cannot.
std::optional<RecipeEditor> recipe_of(const JobRequest& request, const Context& context) {
  std::vector<LaunchFile> files;
  for (const auto* names : {&request.files, &request.with}) {
    for (const std::string& name : *names) {
      if (name == "-" || !(context.folder / name).is_regular_file()) return std::nullopt;
      LaunchFile file = read_launch_file(context.folder / name);
      if (file.kind != LaunchFile::Kind::ChunkIndex) files.push_back(std::move(file));
    }
  }
  const auto is_job = [](const LaunchFile& file) { return file.kind == LaunchFile::Kind::Job; };
  if (std::ranges::all_of(files, is_job)) return std::nullopt;
  const auto lay_over = [overrides = request.overrides](Node& job) {
    for (const Override& change : overrides) override_key(job, change.key, change.value);
  };
  return RecipeEditor::of(std::move(files), {.environment = request.environment,
                                             .override_keys = lay_over,
                                             .ignore = request.ignore,
                                             .working_folder = context.folder.working_folder()});
}

}  // namespace

void put_in_own_words(EstimateReport& report, const JobRequest& request, const Context& context) {
  if (const auto recipe = report.outlook.advice.empty() ? std::nullopt : recipe_of(request, context))
    reword_all(report.outlook.advice, *recipe, report.estimate, /*of_plans=*/false);
}

std::optional<RecipePlan> put_in_own_words(Planning& planning, const JobRequest& request,
                                           const Context& context) {
  const std::optional<RecipeEditor> recipe = planning.ranks_jobs ? std::nullopt : recipe_of(request, context);
  if (!recipe) return std::nullopt;
  if (planning.closest_miss)
    reword_all(planning.remedies, *recipe, *planning.closest_miss, /*of_plans=*/true);
  if (planning.plans.empty()) return std::nullopt;
  reword_all(planning.offers, *recipe, plan_to_run(planning).estimate, /*of_plans=*/true);
  std::optional<RecipePlan> plan = plan_in_own_words(plan_to_run(planning).estimate, *recipe);
  if (plan) set_against(planning.offers, *plan);
  return plan;
}

}  // namespace rankcast::api
