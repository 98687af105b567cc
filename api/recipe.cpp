// Finds the lines of a recipe that make a change, and estimates the recipe with them.
#include "api/recipe.h"

#include <algorithm>
#include <iterator>
#include <string>

#include "base/text.h"
#include "job/keys/table.h"
#include "job/loader.h"
#include "job/methods/passes.h"
#include "job/tool_default.h"
#include "launch/recipe/changes.h"
#include "reports/plan/readings.h"

namespace rankcast::api {
namespace {

std::string name_in(const StatedCompanion& model, JobKey key) {
  return fmt::format("models.{}.{}", name_of(model.role), settings()[key].short_name());
}

/// The keys of a plan that a recipe has to follow.
std::vector<std::string> keys_of_plan(const Job& plan, const RecipeEditor& recipe) {
  std::vector<std::string> keys;
  for (const Setting& setting : settings()) {
    const auto left = std::ranges::find(plan.defaults, setting.info.name, &Default::key);
    const bool is_chosen = left == plan.defaults.end() || left->is_of_tool;
    if (is_chosen || recipe.has_setting_for(setting.info.name)) keys.emplace_back(setting.info.name);
  }
  for (const StatedCompanion& model :
       plan.models ? std::span(plan.models->stated) : std::span<const StatedCompanion>()) {
    for (const auto& [key, value] : model.keys) keys.push_back(name_in(model, key));
  }
  return keys;
}

/// A plan may leave the microbatches of its scoring passes to follow its own, where a tool has a setting for
/// each.
std::optional<RecipeChange> change_to_plan(Job job, std::vector<std::string> further_keys,
                                           const RecipeEditor& recipe) {
  std::vector<std::string> keys = keys_of_plan(job, recipe);
  std::ranges::move(further_keys, std::back_inserter(keys));
  if (!job.rollout || !recipe.has_setting_for("training.logprob_micro_batch"))
    return recipe.towards(job, keys);
  Training scoring;
  take_scoring_batch(job.training, scoring);
  if (scoring.micro_batch_tokens) {
    job.training.logprob_micro_batch_tokens = scoring.micro_batch_tokens;
  } else {
    job.training.logprob_micro_batch = scoring.micro_batch;
  }
  keys.insert(keys.end(), {"training.logprob_micro_batch", "training.logprob_micro_batch_tokens"});
  auto models = std::make_shared<Companions>(job.models ? *job.models : Companions());
  for (StatedCompanion& model : models->stated) {
    const Companion* const own = companion_of(job, model.role);
    if (own == nullptr) continue;
    const std::optional<std::int64_t> budget = own->training.micro_batch_tokens;
    const JobKey key = budget ? key_of<&Training::micro_batch_tokens>() : key_of<&Training::micro_batch>();
    const std::string name = name_in(model, key);
    if (!recipe.has_setting_for(name) ||
        std::ranges::count(model.keys, key, &std::pair<JobKey, Node>::first) > 0)
      continue;
    model.keys.emplace_back(key, Node::integer(budget.value_or(own->training.micro_batch)));
    keys.push_back(name);
  }
  job.models = std::move(models);
  return recipe.towards(job, keys);
}

/// Returns whether the tool's settings do what the advice is for.
bool reword(Advice& advice, const RecipeEditor& recipe, const Estimate& current, bool is_plan) {
  std::vector<std::string> keys;
  std::ranges::transform(advice.changes, std::back_inserter(keys), &Override::key);
  std::optional<RecipeChange> change = is_plan ? change_to_plan(advice.estimate.job, std::move(keys), recipe)
                                               : recipe.towards(advice.estimate.job, keys);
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
    if (one.kind != AdviceKind::Hardware && !reword(one, recipe, current, of_plans)) continue;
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
std::optional<RecipePlan> lines_of(const Estimate& plan, const RecipeEditor& recipe) {
  std::optional<RecipeChange> change = change_to_plan(plan.job, {}, recipe);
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

StateTest state_test(const RecipeEditor& recipe) {
  return [&recipe](std::span<const Override> values) { return recipe.can_state(values); };
}

WordedPlanning worded(Planning planning, const RecipeEditor& recipe) {
  if (planning.closest_miss) reword_all(planning.remedies, recipe, *planning.closest_miss, /*of_plans=*/true);
  if (planning.plans.empty()) return {std::move(planning)};
  reword_all(planning.offers, recipe, plan_to_run(planning).estimate, /*of_plans=*/true);
  std::optional<RecipePlan> lines = lines_of(plan_to_run(planning).estimate, recipe);
  if (lines) set_against(planning.offers, *lines);
  return {std::move(planning), std::move(lines)};
}

/// The keys of the plan that its lines leave at other values. Nothing where it has no lines.
std::optional<std::vector<std::string>> keys_beyond_tool(const Estimate& plan, const RecipeEditor& recipe) {
  std::optional<RecipePlan> lines = lines_of(plan, recipe);
  if (!lines) return std::nullopt;
  if (lines->estimate.job.training.engine != plan.job.training.engine)
    lines->unreached.insert(lines->unreached.begin(), "training.engine");
  return std::move(lines->unreached);
}

std::string what_is_passed_over(const Estimate& plan, std::span<const std::string> keys,
                                std::string_view tool) {
  std::vector<Override> values;
  for (const std::string& name : keys) {
    if (const std::optional<JobKey> key = find_setting(name))
      values.push_back({name, settings()[*key].write(plan.job)});
  }
  return fmt::format(
      "a step could take {} with {}, for which rankcast knows no lines in this recipe of {}; to plan beyond "
      "the recipe, plan the job that rankcast import writes",
      format_seconds(plan.step_time), values.empty() ? "another layout" : change_words(values), tool);
}

}  // namespace

Outlook outlook_in_own_words(const JobDocument& job, const Estimate& current, bool advises,
                             const JobRequest& request, const Context& context) {
  const auto recipe =
      advises || current.verdict != Verdict::Fits ? recipe_of(request, context) : std::nullopt;
  if (!recipe) return outlook_of(job, current, advises);
  Outlook outlook = outlook_of(job, current, advises, state_test(*recipe));
  reword_all(outlook.advice, *recipe, current, /*of_plans=*/false);
  if (current.verdict == Verdict::Fits ||
      std::ranges::count(outlook.advice, AdviceKind::Setting, &Advice::kind) > 0)
    return outlook;
  std::vector<Advice> beyond = advise_to_fit(job, current);
  std::erase_if(beyond, [](const Advice& one) { return one.kind != AdviceKind::Setting; });
  reword_all(beyond, *recipe, current, /*of_plans=*/false);
  outlook.advice.insert(outlook.advice.begin(), beyond.begin(), beyond.end());
  return outlook;
}

WordedPlanning plan_in_own_words(std::span<const VariedJob> jobs, PlanRequest question, bool keeps_to_tool,
                                 const JobRequest& request, const Context& context) {
  constexpr double kWorthAWord = 1.05;
  Planning any = plan(jobs, question);
  const std::optional<RecipeEditor> recipe = any.ranks_jobs ? std::nullopt : recipe_of(request, context);
  if (!recipe) return {std::move(any)};
  if (!keeps_to_tool || any.plans.empty() || any.interrupted) return worded(std::move(any), *recipe);
  const Estimate& best = plan_to_run(any).estimate;
  const auto beyond = keys_beyond_tool(best, *recipe);
  const auto is_stated = [](const auto& keys) { return keys && keys->empty(); };
  if (is_stated(beyond) &&
      (any.plans.front().is_recommended || is_stated(keys_beyond_tool(any.plans.front().estimate, *recipe))))
    return worded(std::move(any), *recipe);
  question.search.tool_states = state_test(*recipe);
  question.explains_miss = false;
  Planning own = plan(jobs, question);
  if (own.plans.empty() && !own.interrupted) return worded(std::move(any), *recipe);
  if (!own.plans.empty() && plan_to_run(own).estimate.step_time > best.step_time * kWorthAWord)
    own.warnings.push_back(
        what_is_passed_over(best, beyond.value_or(std::vector<std::string>()), recipe->tool()));
  return worded(std::move(own), *recipe);
}

}  // namespace rankcast::api
