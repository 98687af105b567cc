// Puts the sections of an estimate's report in order.
#include "reports/estimate/report.h"

#include "base/text.h"
#include "launch/settings.h"
#include "reports/estimate/explain.h"
#include "reports/estimate/json.h"
#include "reports/estimate/rows.h"
#include "reports/estimate/screen.h"
#include "reports/plan/advice_report.h"
#include "reports/plan/run_report.h"

namespace rankcast {
namespace {

std::string estimate_json(const EstimateReport& report) {
  const Outlook& outlook = report.outlook;
  JsonWriter json(JsonWriter::Style::Indented);
  write_estimate_fields(json.begin_object().field("format", 1), report.estimate);
  if (!report.waived.empty()) json.key("ignored").value(launch::list_of(report.waived));
  write_advice(json, "advice", outlook.advice, report.estimate);
  if (outlook.imbalance_limit) json.field("moe_imbalance_limit", outlook.imbalance_limit);
  if (outlook.length_limit) json.field("seq_len_limit", outlook.length_limit);
  write_run(json, outlook.run);
  if (report.sections.memory_peak) write_memory_peak(json, report.recorded);
  if (report.sections.critical_path) write_critical_path(json, report.recorded);
  return json.end_object().text() + '\n';
}

Table estimate_csv(const EstimateReport& report) {
  if (report.sections.defaults) return defaults_table(report.estimate.job);
  return report.sections.ops ? op_rows(report.estimate) : rank_rows(report.estimate);
}

}  // namespace

void add_outlook(Sheet& sheet, const Outlook& outlook, const Estimate& estimate) {
  if (outlook.imbalance_limit) {
    sheet.gap();
    sheet.line(fmt::format(
        "It stops fitting when the busiest expert rank gets over {:.2f} times the mean (moe_imbalance).",
        *outlook.imbalance_limit));
  }
  if (outlook.length_limit) {
    sheet.gap();
    sheet.line(fmt::format("It stops fitting at a batch of samples above {} tokens{}.",
                           format_count(*outlook.length_limit),
                           estimate.fits ? "" : ", which may first come hours into the run"));
  }
  if (!outlook.advice.empty()) {
    sheet.heading(estimate.verdict == Verdict::Fits ? "The single changes that gain most"
                                                    : "Each of these makes it fit");
    add_advice(sheet, outlook.advice, estimate);
  } else if (outlook.sought_advice && estimate.job.model) {
    sheet.gap();
    sheet.line("No simple change helps; rankcast plan --free all searches every layout.");
  } else if (outlook.sought_advice) {
    sheet.gap();
    sheet.line("A program gets no advice; rankcast plan searches its splits and settings.");
  }
  add_run(sheet, outlook.run);
}

std::string render(const EstimateReport& report, Format format, bool coloured) {
  if (format == Format::Json) return estimate_json(report);
  if (format == Format::Csv) return render(estimate_csv(report), format);
  const Estimate& estimate = report.estimate;
  const EstimateSections& shown = report.sections;
  Sheet sheet(format, coloured);
  add_summary_without(sheet, estimate, report.waived);
  add_memory(sheet, estimate, shown.every_rank);
  if (shown.every_rank) add_rank_times(sheet, estimate);
  add_outlook(sheet, report.outlook, estimate);
  if (shown.timeline) add_timeline(sheet, report.recorded);
  if (shown.memory_peak) add_peak_tensors(sheet, report.recorded);
  if (shown.critical_path) add_critical_path(sheet, report.recorded);
  if (shown.ops) add_ops(sheet, estimate);
  if (shown.defaults) {
    sheet.heading("Defaults that were applied");
    sheet.table(defaults_table(estimate.job));
  } else if (format == Format::Table && !estimate.job.defaults.empty()) {
    sheet.gap();
    sheet.line(painted(fmt::format("Defaults filled {} keys; --defaults lists them with their sources.",
                                   estimate.job.defaults.size()),
                       Tone::Faint));
  }
  return sheet.text();
}

}  // namespace rankcast
