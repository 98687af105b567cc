// Comparisons, plans and validations, from results that are made by hand.
#include <gmock/gmock.h>

#include "base/document.h"
#include "job/loader.h"
#include "reports/plan/compare_report.h"
#include "reports/plan/plan_report.h"
#include "reports/plan/validation_report.h"
#include "support/errors.h"

namespace rankcast {
namespace {

using test::mentions;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kHostile = "=1+1\x1b[2J<b>";

/// A step of 1,000 tokens: 8 s of compute, and the given seconds of tp traffic and of bubble.
Estimate step_with(double traffic, double bubble) {
  const std::string job =
      "{model: llama-3-8b, cluster: {gpu: h100, gpus: 8}, training: {seq_len: 4096}, parallel: {tp: 2}}";
  Estimate estimate{.job = load_job(parse_document(job, {}), {}), .gpus = 8, .fits = true};
  estimate.axes = {"tp"};
  estimate.step_time = {8 + traffic + bubble};
  estimate.step_time_range = {estimate.step_time * 0.9, estimate.step_time * 1.1};
  estimate.tokens_per_s = 1000 / estimate.step_time.value;
  estimate.verdict = Verdict::Fits;
  estimate.ranks = {
      {.time = {.compute = {8}, .reduce = {traffic}, .bubble = {bubble}, .by_axis = {{traffic}}}}};
  return estimate;
}

Comparison of_two(const Estimate& first, const Estimate& second) {
  return {.rows = {{.name = "a", .estimate = first}, {.name = "b", .estimate = second}}, .ranking = {0, 1}};
}

TEST(CompareReport, SaysWhichPartsMakeTheDifference) {
  const Comparison comparison = of_two(step_with(0.5, 1.5), step_with(4, 0.5));
  EXPECT_EQ(winner_words(comparison), "a beats b: 3.50 s less exposed tp traffic, 1.00 s more bubble.");
  const std::string text = render(comparison, Format::Table, false);
  EXPECT_THAT(text, ContainsRegex("best +bubble 15.0%"));
  EXPECT_THAT(text, ContainsRegex("\\+25.0% +tp traffic 32.0%"));
}

TEST(CompareReport, SaysWhenTheWinIsWithinTheErrorOrOnlyOnMemory) {
  EXPECT_THAT(winner_words(of_two(step_with(2, 0), step_with(2.5, 0))),
              HasSubstr("within the estimate's error"));
  Estimate faster = step_with(1, 0);
  faster.headroom = -kGiB;
  EXPECT_EQ(winner_words(of_two(step_with(2, 0), faster)),
            "a wins on memory: b would be faster, but has 1.00 GiB too much.");
}

TEST(PlanReport, MarksTiesAndLeavesOutDegreesThatNoPlanUses) {
  const Planning planning{.plans = {{step_with(2, 0)},
                                    {step_with(2.5, 0)},
                                    {.estimate = step_with(4, 0), .tied_with_best = false}}};
  const std::string text = render_planning(planning, {}, Format::Table, false);
  EXPECT_THAT(text, ContainsRegex("\n +tp +dp +ZeRO "));
  EXPECT_THAT(text, mentions("\n2 ≈ ", "\n3   ", "--tp 2 "));
}

TEST(PlanReport, TellsApartRowsThatWouldLookTheSame) {
  Planning planning{.plans = {{step_with(2, 0)}, {step_with(2.5, 0)}}};
  for (Plan& plan : planning.plans) plan.estimate.job.parallel.zero = 3;
  planning.plans[1].estimate.job.parallel.reshard_after_forward = false;
  EXPECT_THAT(render_planning(planning, {}, Format::Table, false),
              ContainsRegex("\n1 [^\n]* --reshard-after-forward\n2 [^\n]* --no-reshard-after-forward\n"));
}

/// In every format no escape sequence is left; in CSV no formula, and in Markdown no tag.
void expect_text_only(const auto& render_in) {
  for (const Format format : {Format::Table, Format::Csv, Format::Markdown, Format::Json}) {
    EXPECT_THAT(render_in(format), testing::AllOf(HasSubstr("=1+1"), Not(HasSubstr("\x1b[2J"))));
  }
  EXPECT_THAT(render_in(Format::Csv), Not(ContainsRegex("[\n,]\"?=")));
  EXPECT_THAT(render_in(Format::Markdown), Not(HasSubstr("<b>")));
}

TEST(CompareReport, NamesSettingsAndMessagesStayText) {
  const Comparison comparison{
      .keys = {"model.name"},
      .varied = 1,
      .rows = {{.name = kHostile, .settings = {Node::text(kHostile)}, .estimate = step_with(1, 0)},
               {.name = kHostile, .settings = {Node::text(kHostile)}, .error = kHostile}},
      .ranking = {0}};
  expect_text_only([&](Format format) { return render(comparison, format, true); });
}

TEST(PlanReport, NamesAndMessagesStayText) {
  const Planning planning{.ranks_jobs = true,
                          .plans = {{.estimate = step_with(1, 0), .source = kHostile}},
                          .unplanned = {{kHostile, kHostile}}};
  expect_text_only([&](Format format) { return render_planning(planning, {}, format, true); });
}

TEST(ValidationReport, NamesStayText) {
  const MeasuredRun run{.id = kHostile, .suite = kHostile};
  const Validation validation{.outcomes = {{.run = &run, .refusal = kHostile}},
                              .suites = {{.suite = kHostile}}};
  for (const bool per_run : {false, true}) {
    expect_text_only([&](Format format) { return render_validation(validation, format, per_run); });
  }
}

}  // namespace
}  // namespace rankcast
