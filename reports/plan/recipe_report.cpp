#include "reports/plan/recipe_report.h"

#include <cmath>

#include "base/text.h"
#include "job/keys/table.h"
#include "reports/estimate/figures.h"
#include "reports/json_list.h"
#include "reports/plan/readings.h"

namespace rankcast {

void write_recipe_plan(JsonWriter& json, const RecipePlan& recipe) {
  json.key("recipe").begin_object().field("tool", recipe.tool).key("lines").begin_array();
  for (const auto& [text, place] : recipe.lines)
    json.begin_object().field("place", place.text()).field("text", text).end_object();
  write_list(json.end_array(), "unreached", recipe.unreached);
  json.field("step_time_s", recipe.estimate.step_time).field("headroom_bytes", recipe.estimate.headroom);
  json.field("verdict", name_of(recipe.estimate.verdict)).end_object();
}

void add_recipe_plan(Sheet& sheet, const RecipePlan& recipe, const Estimate& plan) {
  constexpr double kSameTime = 0.005;
  const Estimate& edited = recipe.estimate;
  sheet.heading(recipe.lines.empty() ? "The recipe needs no change"
                                     : fmt::format("The lines to change for {}", recipe.tool));
  if (!recipe.unreached.empty())
    sheet.line(
        fmt::format("{} has no setting for the plan's {}.", recipe.tool, listed(recipe.unreached, "or")));
  const bool differs =
      edited.verdict != plan.verdict || std::abs(edited.step_time / plan.step_time - 1) > kSameTime;
  const auto engine = [](const Estimate& one) { return value_words(one.job, key_of<&Training::engine>()); };
  if (differs && engine(edited) != engine(plan))
    sheet.line(fmt::format("The recipe runs under {}, and the plan under {}.", engine(edited), engine(plan)));
  if (differs || !recipe.unreached.empty()) {
    sheet.line(fmt::format("So the recipe takes {} a step{}, with {}.", format_seconds(edited.step_time),
                           edited.fits ? "" : " and does not fit", headroom_words(edited)));
  }
  Table table{.columns = {{"in", Align::Left}, {"write", Align::Left}}};
  for (const auto& [text, place] : recipe.lines) table.rows.push_back({place.text(), text});
  if (!table.rows.empty()) sheet.table(table);
}

}  // namespace rankcast
