// A plan's needs, its alternatives and the reach of its search.
#include "reports/plan/plan_words.h"

#include "base/text.h"
#include "job/calibration/backing.h"
#include "plan/settings.h"
#include "reports/cells.h"
#include "reports/plan/advice_report.h"

namespace rankcast {
namespace {

/// What became of the layouts that were not simulated.
std::string rest_words(const Planning& planning) {
  if (!planning.gap) return planning.simulated < planning.considered ? "; bounds ruled out the rest" : "";
  if (*planning.gap == 0) return "; none of the rest beats plan 1";
  return fmt::format("; none of the rest can gain over {}, and --effort 10 tries more",
                     format_percent(*planning.gap));
}

}  // namespace

void add_needs(Sheet& sheet, const Estimate& plan) {
  if (const std::vector<std::string> packages = packages_needed(plan.job); !packages.empty()) {
    sheet.line(fmt::format("It needs {}; --without {} plans without that.", listed(packages, "and"),
                           packages.front()));
  }
  if (!plan.job.training.offload.empty() || !plan.job.training.offload_idle.empty()) {
    sheet.line(fmt::format("It needs {} of host memory a node; state cluster.host_memory if you have less.",
                           format_bytes(plan.host_memory)));
  }
}

void add_other_ways(Sheet& sheet, const Planning& planning) {
  if (planning.closest_miss && !planning.remedies.empty()) {
    sheet.heading("What would fit, each with a plan");
    add_advice(sheet, planning.remedies, *planning.closest_miss, /*layouts=*/true);
  }
  if (!planning.offers.empty()) {
    sheet.heading("Not chosen, as they change the result");
    add_advice(sheet, planning.offers, plan_to_run(planning).estimate, /*layouts=*/false);
  }
}

std::string preference_words(const Estimate& chosen, const Estimate& fastest) {
  std::vector<std::string> reasons;
  if (fastest.headroom < fastest.memory_margin * 2 && chosen.headroom > fastest.headroom)
    reasons.push_back(fmt::format("{} more to spare", format_bytes(chosen.headroom - fastest.headroom)));
  const auto runs_behind = [](const Estimate& estimate) {
    const Backing backing = backing_of(estimate).value_or(Backing{});
    return backing.runs + backing.own_runs;
  };
  if (runs_behind(chosen) > runs_behind(fastest))
    reasons.push_back(
        fmt::format("{} measured runs like it against {}", runs_behind(chosen), runs_behind(fastest)));
  if (reasons.empty()) reasons.emplace_back("a narrower range of error");
  return fmt::format("{} slower than plan 1, with {}",
                     format_percent(time_per_token(chosen) / time_per_token(fastest) - 1),
                     listed(reasons, "and"));
}

std::string search_words(const Planning& planning) {
  return fmt::format("Considered {} layouts and simulated {}{}.", format_count(planning.considered),
                     format_count(planning.simulated), rest_words(planning));
}

}  // namespace rankcast
