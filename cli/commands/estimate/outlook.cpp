// Asks for the advice that the verdict calls for, and adds it to a report.
#include "cli/commands/estimate/outlook.h"

#include "reports/plan/advice_report.h"
#include "reports/plan/run_report.h"

namespace rankcast::cli {

Outlook::Outlook(const JobDocument& job, const Estimate& estimate, bool advises)
    : estimate_(&estimate),
      advises_(advises),
      imbalance_limit_(imbalance_limit(estimate)),
      run_(whole_run(estimate)) {
  if (estimate.verdict != Verdict::Fits) {
    advice_ = advise_to_fit(job, estimate);
  } else if (advises) {
    advice_ = advise_for_speed(job, estimate);
  }
}

void Outlook::add_to(Sheet& sheet) const {
  const bool fits = estimate_->verdict == Verdict::Fits;
  if (imbalance_limit_) {
    sheet.gap();
    sheet.line(fmt::format(
        "It stops fitting when the busiest expert rank gets over {:.2f} times the mean (moe_imbalance).",
        *imbalance_limit_));
  }
  if (!advice_.empty()) {
    sheet.heading(fits ? "The single changes that gain most" : "Each of these makes it fit");
    add_advice(sheet, advice_, *estimate_);
  } else if ((advises_ || !fits) && estimate_->job.model) {
    sheet.gap();
    sheet.line("No simple change helps; rankcast plan --free all searches every layout.");
  }
  add_run(sheet, run_);
}

void Outlook::add_to(JsonWriter& json) const {
  write_advice(json, "advice", advice_, *estimate_);
  if (imbalance_limit_) json.field("moe_imbalance_limit", imbalance_limit_);
  write_run(json, run_);
}

}  // namespace rankcast::cli
