// Changes to a job, each with its simulated time and memory.
#include "reports/plan/advice_report.h"

#include <algorithm>

#include "base/text.h"
#include "plan/settings.h"
#include "reports/cells.h"
#include "reports/estimate/figures.h"
#include "reports/json_list.h"
#include "reports/plan/readings.h"

namespace rankcast {

void write_advice(JsonWriter& json, std::string_view key, std::span<const Advice> advice,
                  const Estimate& current) {
  json.key(key).begin_array();
  for (const auto& [changes, kind, estimate, in_recipe] : advice) {
    json.begin_object().field("description", change_words(changes)).key("changes").begin_object();
    for (const Override& change : changes) json.field(change.key, change.value);
    json.end_object().field("kind", name_of(kind)).field("changes_training", kind == AdviceKind::Training);
    json.field("step_time_s", estimate.step_time)
        .field("step_time_change_s", estimate.step_time - current.step_time);
    json.field("mfu", estimate.mfu)
        .field("gpus", estimate.gpus)
        .field("peak_allocated_bytes", estimate.peak_allocated);
    json.field("peak_device_bytes", estimate.peak_device).field("headroom_bytes", estimate.headroom);
    json.field("fits", estimate.fits).field("verdict", name_of(estimate.verdict));
    if (!in_recipe.empty()) write_list(json, "in_recipe", in_recipe);
    write_list(json, "packages", packages_needed(estimate.job));
    json.field("job", to_node(estimate.job)).end_object();
  }
  json.end_array();
}

void add_advice(Sheet& sheet, std::span<const Advice> advice, const Estimate& current, bool layouts) {
  Table table{.columns = {{"change", Align::Left}, {"step"}, {layouts ? "MFU" : "vs. now"}, {"free GiB"}}};
  if (layouts) table.columns.push_back({"layout", Align::Left});
  for (const auto& [changes, kind, estimate, in_recipe] : advice) {
    const std::string first = in_recipe.empty() ? change_words(changes) : in_recipe.front();
    table.rows.push_back({first + (kind == AdviceKind::Training ? " †" : ""),
                          format_seconds(estimate.step_time),
                          layouts ? format_percent(estimate.mfu)
                                  : signed_percent((estimate.step_time / current.step_time) - 1),
                          format_gib(estimate.headroom)});
    if (layouts) table.rows.back().push_back(mesh_words(estimate));
    // A tool's settings are long, so each has a row.
    for (std::size_t i = 1; i < in_recipe.size(); ++i)
      table.rows.emplace_back(table.columns.size()).front() = "  and " + in_recipe[i];
  }
  sheet.table(table);
  if (std::ranges::count(advice, AdviceKind::Training, &Advice::kind) > 0)
    sheet.line(painted("† changes what is trained, or its numerics", Tone::Faint));
  std::vector<std::string> known = packages_needed(current.job);
  const std::size_t had = known.size();
  for (const Advice& each : advice) {
    for (std::string& package : packages_needed(each.estimate.job)) {
      if (std::ranges::count(known, package) == 0) known.push_back(std::move(package));
    }
  }
  if (known.size() > had)
    sheet.line(painted((advice.size() == 1 ? "It needs " : "Some of these need ") +
                           listed(std::span(known).subspan(had), "and"),
                       Tone::Faint));
}

}  // namespace rankcast
