// Golden values: thresholds at their edges, the pitfalls that must fail, and updates.
#include "runs/golden/check.h"

#include <gmock/gmock.h>

#include <cmath>

#include "runs/golden/update.h"
#include "support/errors.h"

namespace rankcast::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using enum GoldenLayout;

/// The loss falls from 10 by 1% a step, zeros are counted from step 4, and a step takes 2 s.
RunHistory healthy(int steps = 50) {
  RunHistory run;
  for (int step = 1; step <= steps; ++step) {
    run.scalars.by_tag["lm loss"].push_back({step, 10 * std::pow(0.99, step - 1)});
    run.scalars.by_tag["iteration-time"].push_back({step, step == 1 ? 30.0 : 2.0});
    run.scalars.by_tag["mem-allocated-bytes"].push_back({step, 8e10});
    if (step >= 4) run.scalars.by_tag["num-zeros"].push_back({step, 1000.0 + step});
  }
  return run;
}

RunHistory scaled(RunHistory run, const std::string& tag, double factor, int first = 1,
                  int last = 1'000'000) {
  for (ScalarPoint& point : run.scalars.by_tag.at(tag)) {
    if (first <= point.step && point.step <= last) point.value *= factor;
  }
  return run;
}

GoldenValues golden(GoldenLayout layout, int steps = 50, int interval = 5) {
  return update_golden_values(healthy(steps), {}, {.layout = layout, .step_interval = interval}).golden;
}

GoldenValues parse(std::string_view text) { return parse_golden_values(text, Place::in("golden.json")); }

GoldenValues one_metric(std::string_view name, std::string_view values) {
  return parse(fmt::format(
      R"({{"{}": {{"start_step": 1, "end_step": 9, "step_interval": 3, "values": {}}}}})", name, values));
}

CheckSettings margin(const char* text) { return {.margins = {as_margin(Node::plain(text))}}; }

TEST(GoldenRounding, TiesGoToEvenOnTheExactBinaryValue) {
  EXPECT_EQ(round_to_five_decimals(0.015625), 0.01562);
  EXPECT_EQ(round_to_five_decimals(0.046875), 0.04688);
  EXPECT_EQ(round_to_five_decimals(10.85543F), 10.85543);
  EXPECT_EQ(round_to_five_decimals(-1.7e308), -1.7e308);
}

TEST(GoldenRounding, ATieThatATextLogPrintedMayGoEitherWay) {
  RunHistory run{.from_text_log = true};
  run.scalars.by_tag["lm loss"] = {{1, 9.123455}};
  EXPECT_EQ(run.value_at("lm loss", 1, 9.12345), 9.12345);
  EXPECT_EQ(run.value_at("lm loss", 1, 9.12346), 9.12346);
  EXPECT_NE(run.value_at("lm loss", 1, 9.12347), 9.12347);
}

TEST(GoldenCheck, MarginsAreMegatrons) {
  struct Edge {
    GoldenLayout layout;
    std::string tag;
    double passes, fails;
  };
  for (const Edge& edge : std::vector<Edge>{{List, "lm loss", 1.049, 1.051},
                                            {List, "num-zeros", 1, 1.001},
                                            {List, "iteration-time", 1.11, 1.112},  // 1 / 0.9
                                            {List, "iteration-time", 0.91, 0.908},  // 1 / 1.1
                                            {Map, "lm loss", 0.951, 0.949},
                                            {Map, "num-zeros", 1.199, 1.201},
                                            {Map, "mem-allocated-bytes", 1.049, 1.051},
                                            {Map, "iteration-time", 0.951, 0.949}}) {
    EXPECT_TRUE(check_run(scaled(healthy(), edge.tag, edge.passes), golden(edge.layout)).passed())
        << edge.tag;
    EXPECT_FALSE(check_run(scaled(healthy(), edge.tag, edge.fails), golden(edge.layout)).passed())
        << edge.tag;
  }
}

TEST(GoldenCheck, ExactHoldsTheLossToFiveDecimalsAndTimeToItsMargin) {
  EXPECT_TRUE(check_run(scaled(healthy(), "iteration-time", 1.01), golden(Map), {.exact = true}).passed());
  const RunCheck check = check_run(scaled(healthy(), "lm loss", 1.001, 1, 1), golden(Map), {.exact = true});
  EXPECT_THAT(check.metrics.front().failure, mentions("at step 1", "10.01, not 10 (+0.10%)", "1 of 11"));
}

TEST(GoldenCheck, TheMapLayoutForgivesOneStepInAHundred) {
  for (const auto& [steps, allowed] : {std::pair(1, 0), {3, 1}, {7, 1}, {199, 1}, {200, 2}, {6000, 50}}) {
    RunHistory run;
    for (int step = 1; step <= steps; ++step) run.scalars.by_tag["lm loss"].push_back({step, 3});
    const GoldenValues values = update_golden_values(run, {}, {.step_interval = 1}).golden;
    EXPECT_TRUE(check_run(scaled(run, "lm loss", 2, 1, allowed), values).passed()) << steps;
    EXPECT_FALSE(check_run(scaled(run, "lm loss", 2, 1, allowed + 1), values).passed()) << steps;
  }
  EXPECT_FALSE(check_run(scaled(healthy(), "lm loss", 2, 6, 6), golden(List)).passed());
}

TEST(GoldenCheck, StepTimeIsTheMedianOfASteadyWindow) {
  const auto window = [](const GoldenValues& values) {
    return check_run(healthy(300), values, {.metrics = {"iteration-time"}}).metrics.front().summary;
  };
  EXPECT_EQ(window(golden(Map, 25)), "median of steps 5 to 20");
  EXPECT_EQ(window(golden(Map, 30)), "median of steps 30 to 30");
  EXPECT_EQ(window(golden(Map, 100)), "median of steps 30 to 45");
  EXPECT_EQ(window(golden(Map, 300, 50)), "median of steps 50 to 200");
  EXPECT_EQ(window(one_metric("iteration-time", R"({"1": 9, "10": 2, "15": "nan", "30": "nan"})")),
            "median of steps 10 to 10");
  EXPECT_FALSE(check_run(healthy(), one_metric("iteration-time", R"({"1": 30})")).passed());
  EXPECT_TRUE(check_run(scaled(healthy(), "iteration-time", 9, 30, 30), golden(Map)).passed());
}

TEST(GoldenCheck, TheListLayoutCountsPositionsAndNotSteps) {
  EXPECT_TRUE(check_run(healthy(), one_metric("num-zeros", "[1005, 1008, 1011, 9999]")).passed());
}

TEST(GoldenCheck, AGoldenStringMatchesOnlyAStepThatWasNotLogged) {
  const CheckSettings exact{.exact = true};
  EXPECT_TRUE(check_run(healthy(), one_metric("num-zeros", R"({"1": "nan", "5": 1005})"), exact).passed());
  EXPECT_FALSE(check_run(healthy(), one_metric("num-zeros", R"({"4": "nan", "5": 1005})"), exact).passed());
}

TEST(GoldenCheck, AShortRunFailsWhereverItStops) {
  for (const GoldenLayout layout : {List, Map}) {
    for (int steps = 1; steps < 50; ++steps) {
      EXPECT_THAT(check_run(healthy(steps), golden(layout)).faults,
                  Contains(mentions("short", "lm loss", fmt::format("ends at step {}", steps))));
    }
    EXPECT_TRUE(check_run(healthy(70), golden(layout)).passed());
  }
}

TEST(GoldenCheck, NaNBetweenSamplesFailsButAnOverflowingGradientNormOnlyWarns) {
  EXPECT_THAT(
      check_run(scaled(healthy(), "lm loss", NAN, 47, 47), golden(Map), {.metrics = {"num-zeros"}}).faults,
      ElementsAre(mentions("lm loss is NaN at step 47")));
  RunHistory run = healthy();
  run.scalars.by_tag["grad-norm"] = {{1, INFINITY}};
  const RunCheck check = check_run(run, golden(Map));
  EXPECT_TRUE(check.passed());
  EXPECT_THAT(check.warnings, ElementsAre(mentions("grad-norm is infinite at step 1")));
}

TEST(GoldenCheck, CorruptionFailsButAPartialRecordAfterTheLastStepDoesNot) {
  RunHistory run = healthy();
  run.scalars.files = {{.path = "events", .end = FileEnd::Truncated}};
  EXPECT_TRUE(check_run(run, golden(Map)).passed());
  run.scalars.files.front().end = FileEnd::BadCrc;
  EXPECT_THAT(check_run(run, golden(Map)).faults, ElementsAre(mentions("events is corrupt")));
}

TEST(GoldenCheck, AMetricAbsentFromEitherSideFails) {
  RunHistory run = healthy();
  run.scalars.by_tag.erase("num-zeros");
  EXPECT_FALSE(check_run(run, golden(Map)).passed());
  EXPECT_TRUE(check_run(run, golden(Map), {.metrics = {"lm loss"}}).passed());
  EXPECT_THAT(check_run(run, golden(Map), {.metrics = {"lm los"}}).metrics.front().failure,
              mentions("not in the golden file", "did you mean lm loss?"));
}

TEST(GoldenCheck, WarnsWhenTheMarginCouldLetAnotherModelPass) {
  EXPECT_THAT(
      check_run(scaled(healthy(), "lm loss", 1.01), golden(Map, 10), {.metrics = {"lm loss"}}).warnings,
      ElementsAre(mentions("another model could pass")));
  EXPECT_THAT(check_run(scaled(healthy(), "lm loss", 1.01), golden(Map)).warnings, IsEmpty());
}

TEST(GoldenCheck, MarginsCanBeSetByKindOrName) {
  EXPECT_TRUE(check_run(scaled(healthy(), "iteration-time", 1.14), golden(Map), margin("time=15%")).passed());
  EXPECT_FALSE(check_run(scaled(healthy(), "lm loss", 1.02), golden(Map), margin("lm loss=0.01")).passed());
  EXPECT_TRUE(check_run(scaled(healthy(), "num-zeros", 1.01), golden(List), margin("zeros=2%")).passed());
  EXPECT_REFUSED(check_run(healthy(), golden(Map), margin("los=1%")), "did you mean loss?");
  EXPECT_REFUSED(margin("loss=5"), "write 5%");
  EXPECT_REFUSED(margin("0.05"), "NAME=FRACTION");
}

TEST(GoldenCheck, AMetricWithoutAThresholdNeedsAMargin) {
  RunHistory run = healthy();
  run.scalars.by_tag["grad-norm"] = {{1, 2.1}};
  const GoldenValues values = one_metric("grad-norm", R"({"1": 2})");
  EXPECT_REFUSED(check_run(run, values), "grad-norm has no threshold");
  EXPECT_TRUE(check_run(run, values, margin("grad-norm=10%")).passed());
}

TEST(GoldenFile, ReadsEitherKeyForTheMeanStepTime) {
  for (const char* key : {"iteration_timing_avg", "train_step_timing_avg"}) {
    const GoldenValues values = parse(fmt::format(R"({{"{}": 2.1}})", key));
    EXPECT_TRUE(check_run(healthy(), values).passed());
    EXPECT_THAT(to_json(update_golden_values(healthy(), values).golden), mentions(key));
  }
}

TEST(GoldenFile, RefusesWhatIsNotGoldenValues) {
  EXPECT_REFUSED(parse(" "), "empty", "looked for Megatron's golden values");
  EXPECT_REFUSED(parse("{}"), "no metric");
  EXPECT_REFUSED(parse("[1]"), "looked for");
  EXPECT_REFUSED(parse(R"({"hidden_size": 8})"), "golden.json:1", "hidden_size");
  EXPECT_REFUSED(parse(R"({"a": {"values": []}})"), "start_step");
  EXPECT_REFUSED(one_metric("a", R"({"one": 1})"), "\"one\"", "not a step");
  EXPECT_REFUSED(one_metric("a", R"({"1": 1, "01": 2})"), "step 1 twice");
  EXPECT_REFUSED(one_metric("a", "[null]"), "not a number");
  EXPECT_REFUSED(one_metric("a", R"(["1.5"])"), "in quotes");
}

TEST(GoldenFile, HoldsAtMostAThousandMetrics) {
  GoldenValues values;
  for (int i = 0; i < 1000; ++i) values.metrics.push_back({std::to_string(i)});
  EXPECT_EQ(parse(to_json(values)), values);
  values.metrics.push_back({"one more"});
  EXPECT_REFUSED(parse(to_json(values)), "limit of 1,000 metrics");
}

TEST(GoldenUpdate, WhatIsWrittenReadsBackAndPassesExactly) {
  for (const GoldenLayout layout : {List, Map}) {
    for (const int interval : {1, 5, 7}) {
      const GoldenValues values = golden(layout, 60, interval);
      EXPECT_EQ(parse(to_json(values)), values);
      EXPECT_TRUE(check_run(healthy(60), values, {.exact = true}).passed());
    }
  }
}

TEST(GoldenUpdate, SamplesAsMegatronDoes) {
  EXPECT_EQ(*golden(Map, 12).find("num-zeros"),
            (GoldenMetric{"num-zeros", 5, 10, 5, {{5, 1005}, {10, 1010}}}));
  EXPECT_EQ(*golden(List, 12).find("num-zeros"),
            (GoldenMetric{"num-zeros", 0, 9, 5, {{0, 1004}, {5, 1009}}}));
  EXPECT_EQ(golden(List).mean_step_time, Seconds{2});
}

TEST(GoldenUpdate, FollowsTheEarlierFileAndLeavesOtherMetricsAlone) {
  const GoldenValues earlier = golden(List, 50, 7);
  const RunHistory run = scaled(scaled(healthy(40), "lm loss", 2), "num-zeros", 2);
  const GoldenUpdate update = update_golden_values(run, earlier, {.metrics = {"lm loss"}});
  EXPECT_EQ(update.golden.find("lm loss")->step_interval, 7);
  EXPECT_EQ(update.golden.find("lm loss")->samples.front().value, 20);
  EXPECT_EQ(*update.golden.find("num-zeros"), *earlier.find("num-zeros"));
  EXPECT_THAT(update.warnings, ElementsAre(mentions("shorter")));
}

TEST(GoldenUpdate, WarnsOfARunThatEndsWithinWarmUp) {
  EXPECT_THAT(update_golden_values(healthy(28), {}, {.step_interval = 1}).warnings,
              ElementsAre(mentions("warm-up")));
}

TEST(GoldenUpdate, RefusesARunThatIsNotFinite) {
  EXPECT_REFUSED(update_golden_values(scaled(healthy(), "lm loss", NAN, 7), {}), "NaN at step 7");
}

}  // namespace
}  // namespace rankcast::test
