// The solver on problems with known answers, and fits that must find a hidden calibration.
#include "calibrate/calibrate.h"

#include <gmock/gmock.h>

#include <cmath>

#include "base/document.h"
#include "calibrate/cross_validate.h"
#include "calibrate/error_fit.h"
#include "job/calibration/file.h"
#include "job/loader.h"
#include "support/errors.h"

namespace rankcast::test {
namespace {

using testing::Contains;
using testing::IsEmpty;

constexpr Unknown kFree{.least = -5, .most = 5, .width = 10};

/// Each observation says that the first unknown is its target.
Problem location(const std::vector<double>& targets, std::vector<Unknown> unknowns = {kFree}) {
  return {std::move(unknowns), std::vector<Observation>(targets.size(), {50, {0}}),
          [targets](std::size_t i) -> Probe {
            return [target = targets[i]](std::span<const double> point, auto /*moved*/) {
              return point[0] - target;
            };
          }};
}

TEST(LeastSquares, AnOutlierMovesItNoMoreThanItMovesAMedian) {
  EXPECT_NEAR(solve(location({0.3, 0.3, 0.3, 0.3, 4})).point[0], 0.3, 0.01);
}

TEST(LeastSquares, StopsAtABound) {
  EXPECT_EQ(solve(location({2, 2}, {{.least = -1, .most = 0.5}})).point[0], 0.5);
}

TEST(LeastSquares, ThePriorPullsAsHardAsItsWidthSays) {
  // Far beyond the knee the data pulls with its weight, and the prior with x / width^2.
  EXPECT_NEAR(solve(location({3}, {{.least = -5, .most = 5, .width = 0.1}})).point[0], 50 * 0.1 * 0.1, 0.02);
}

TEST(LeastSquares, WithoutDataAnUnknownFollowsItsParentOrStays) {
  const Solution solution = solve(location({0.4}, {kFree, {-5, 5, 1, 0}, kFree}));
  EXPECT_THAT(solution.determined, testing::ElementsAre(true, false, false));
  EXPECT_EQ(solution.point[1], solution.point[0]);
  EXPECT_EQ(solution.point[2], 0);
}

TEST(LeastSquares, AParentThatNothingMeasuresFollowsItsChild) {
  // Two priors of one width lie between the data and 0, so the parent stops half way.
  const Solution solution = solve(location({0.4}, {{-5, 5, 1, 1}, {-5, 5, 1}}));
  EXPECT_NEAR(solution.point[1], 0.2, 0.005);
}

TEST(LeastSquares, AOneSidedObservationOnlyPushesOneWay) {
  Problem problem = location({0.5, -0.5}, {{.least = -5, .most = 5, .width = 1}});
  for (Observation& observation : problem.observations) observation.allowed = Allowed::Above;
  EXPECT_NEAR(solve(problem).point[0], 0.5, 0.02);
}

TEST(LeastSquares, FindsLatencyAndRateOfACurve) {
  const auto time = [](double latency, double rate, std::size_t i) {
    return latency + (std::exp2(i) / rate);
  };
  const Problem problem{
      {kFree, kFree}, std::vector<Observation>(12, {50, {0, 1}}), [&](std::size_t i) -> Probe {
        return [&time, i](std::span<const double> point, auto /*moved*/) {
          return std::log(time(std::exp(point[0]), std::exp(point[1]), i) / time(9, 4, i));
        };
      }};
  const Solution solution = solve(problem);
  EXPECT_NEAR(std::exp(solution.point[0]), 9, 0.05);
  EXPECT_NEAR(std::exp(solution.point[1]), 4, 0.02);
}

TEST(LeastSquares, LeavingObservationsOutGivesTheFitWithoutThem) {
  Problem problem = location({0.2, 0.8, 0.8, 0.8});
  const Solution whole = solve(problem);
  for (std::size_t i = 1; i < 4; ++i) problem.observations[i].weight = 0;
  EXPECT_NEAR(solve_linearised(problem, whole).point[0], 0.2, 0.005);
}

std::shared_ptr<const Calibration> calibration_of(std::string_view text) {
  return read_calibration(parse_document(text, {}));
}

/// Runs of one node as a site with slow matmuls would measure them.
std::vector<MeasuredRun> slow_site(const std::string& suite, std::string_view gpu = "h100", int count = 6) {
  const auto truth = calibration_of("{gpus: {all: {sustained.matmul: 0.55}}}");
  std::vector<MeasuredRun> runs;
  for (int i = 0; i < count; ++i) {
    const std::string job = fmt::format(
        "{{model: llama-3-8b, cluster: {{gpu: {}}}, parallel: {{tp: {}}}, training: {{seq_len: 4096, "
        "global_batch: 64, micro_batch: {}}}}}",
        gpu, 1 << (i % 3), 1 + (i / 3));
    MeasuredRun& run = runs.emplace_back(
        MeasuredRun{.id = std::to_string(i), .suite = suite, .sweep = suite, .job = parse_document(job, {})});
    run.measured.step_time = estimate(resolve(spec_of(run, truth))).step_time;
  }
  return runs;
}

double time_error(const std::optional<Validation>& validation) {
  return validation ? validation->overall.time.value_or(ErrorScore{}).mean : HUGE_VAL;
}

TEST(Calibrate, FindsASlowSiteAndLeavesAloneWhatItCannotSee) {
  const Measurements measurements{.runs = slow_site("ours")};
  const CalibrationResult result = calibrate(measurements, {});
  EXPECT_GT(time_error(result.before), 0.1);
  EXPECT_LT(time_error(result.after), 0.01);
  EXPECT_NEAR(calibrated_preset(*result.calibration, "h100-sxm-80gb").sustained.matmul, 0.55, 0.05);
  EXPECT_THAT(result.calibration->owners(Component::Network), IsEmpty());
  for (const Change& change : result.changes) EXPECT_NE(change.parameter->name, "sustained.fp8_matmul");
  EXPECT_THAT(result.warnings, IsEmpty());
}

TEST(Calibrate, ThreeRunsLowerTheErrorOnTheOthers) {
  const FewRunsGain gain = gains_from_few_runs(slow_site("ours"), {}).back();
  EXPECT_EQ(gain.improved, 1);
  EXPECT_LT(gain.after, gain.before / 4);
}

TEST(Calibrate, NamesRunsThatContradictEachOther) {
  Measurements measurements{.runs = slow_site("ours", "h100", 1)};
  MeasuredRun again = measurements.runs.front();
  again.id = "again";
  again.measured.step_time = again.measured.step_time.value_or(Seconds{}) * 1.5;
  measurements.runs.push_back(again);
  EXPECT_THAT(calibrate(measurements, {}).warnings, Contains(mentions("0 and again contradict")));
}

TEST(Calibrate, DoesNotFitARunInTheWrongUnit) {
  Measurements measurements{.runs = slow_site("ours", "h100", 1)};
  measurements.runs.front().measured.step_time = Seconds{7000};
  const CalibrationResult result = calibrate(measurements, {});
  EXPECT_THAT(result.changes, IsEmpty());
  EXPECT_THAT(result.warnings, Contains(mentions("left out", "check the unit")));
}

TEST(Calibrate, AJobThatRanOutOfMemoryNoLongerSimplyFits) {
  MeasuredRun run{.job = parse_document(
                      "{model: llama-3.1-70b, cluster: {gpu: h100, gpus: 64}, training: {seq_len: 8192, "
                      "global_batch: 128}, parallel: {tp: 8, pp: 2, sequence_parallel: true, zero: 1}}",
                      {})};
  run.measured.oom = true;
  EXPECT_EQ(estimate(resolve(spec_of(run, nullptr))).verdict, Verdict::Fits);
  const CalibrationResult result = calibrate({.runs = {run}}, {});
  EXPECT_NE(estimate(resolve(spec_of(run, result.calibration))).verdict, Verdict::Fits);
}

TEST(Calibrate, ASlowSiteWidensTheRangeOfAPrecisionThatItDidNotRun) {
  const Measurements measurements{.runs = slow_site("ours", "h100", 1)};
  MeasuredRun other = measurements.runs.front();
  other.job.set_path("training.precision", Node::plain("fp8"));
  const auto slowest_over_likeliest = [&](const std::shared_ptr<const Calibration>& calibration) {
    const Estimate result = estimate(resolve(spec_of(other, calibration)));
    return result.step_time_range[1] / result.step_time;
  };
  EXPECT_GT(slowest_over_likeliest(calibrate(measurements, {}).calibration), slowest_over_likeliest(nullptr));
}

TEST(Calibrate, LaysNoWaitForDataOnTheGpus) {
  Measurements measurements{.runs = slow_site("ours", "h100", 1)};
  MeasuredRun& run = measurements.runs.front();
  const Seconds predicted = estimate(resolve(spec_of(run, nullptr))).step_time;
  run.measured.step_time = predicted * 1.5;
  run.measured.io_time = predicted * 0.7;  // the GPU worked through a part of the timer
  const CalibrationResult result = calibrate(measurements, {});
  EXPECT_NEAR(estimate(resolve(spec_of(run, result.calibration))).step_time / predicted, 1, 1e-3);
  EXPECT_THAT(result.warnings, Contains(mentions("loading data", "not laid on the GPUs")));
}

TEST(Calibrate, OneNodeCarriesToAJobOfManyAtASiteThatIsSlowThroughout) {
  const auto truth =
      calibration_of("{gpus: {h100: {sustained: {matmul: 0.6, attention: 0.7, streaming: 0.6}}}}");
  const auto run_on = [&](int nodes, int layers) {
    MeasuredRun run{.job = parse_document(fmt::format("{{model: {{base: llama-3-70b, layers: {}}}, cluster: "
                                                      "{{gpu: h100, nodes: {}}}, parallel: {{tp: 8, pp: {}}},"
                                                      " training: {{seq_len: 8192, grad_accum: 16}}}}",
                                                      layers, nodes, (nodes + 3) / 4),
                                          {})};
    run.measured.step_time = estimate(resolve(spec_of(run, truth))).step_time;
    return run;
  };
  const MeasuredRun large = run_on(16, 80);
  const Outcome after = predict(large, calibrate({.runs = {run_on(1, 8)}}, {}).calibration);
  EXPECT_LT(predict(large, nullptr).time_error(), -0.15);
  EXPECT_NEAR(after.time_error().value_or(1), 0, 0.04);
  EXPECT_EQ(after.in_range(), true);
}

TEST(ErrorFit, FindsWhichTermTheErrorsBelongTo) {
  // Errors are spread evenly up to 5%, and up to 40% with experts, so four in five stay within 4% and 32%.
  std::vector<MeasuredRun> runs(800);
  std::vector<Outcome> outcomes;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::size_t suite = i / 20;
    const bool has_experts = suite % 2 == 1;
    const double gap = (has_experts ? 0.4 : 0.05) * (static_cast<double>(i % 20) + 0.5) / 20;
    runs[i] = {.suite = std::to_string(suite), .measured = {.step_time = Seconds{1 + gap}}};
    Prediction prediction{.step_time = {1}};
    prediction.time_exposure[Term::EveryJob] = 1;
    prediction.time_exposure[Term::Experts] = has_experts ? 1 : 0;
    outcomes.push_back({&runs[i], prediction});
  }
  const ByTerm sizes = fit_error_sizes(outcomes, {}, [](std::string_view /*suite*/) { return true; }).time;
  EXPECT_NEAR(sizes[Term::EveryJob], 0.04, 0.005);
  EXPECT_NEAR(std::hypot(sizes[Term::EveryJob], sizes[Term::Experts]), 0.32, 0.03);
}

TEST(ErrorFit, TheNarrowingIsJustEnoughToHoldARun) {
  // 3% that no run of one's own reaches and 80% of a reached 5% make a range of 5%. To miss by 13% is to need
  // 12.6% of the reached part, as 3 and 12.6 add up to 13.
  const MeasuredRun run{.measured = {.step_time = Seconds{1.13}}};
  Prediction prediction{.step_time = {1}, .step_time_range = {Seconds{1 / 1.05}, Seconds{1.05}}};
  prediction.time_exposure[Term::OwnRun] = 0.05;
  ErrorSizes sizes;
  sizes.time[Term::OwnRun] = 0.8;
  EXPECT_NEAR(own_run_size_needed({&run, prediction}, sizes), 0.1265 / 0.05, 0.01);
  std::vector<Weighed> needed(100);
  for (std::size_t i = 0; i < needed.size(); ++i) needed[i] = {0.005 * static_cast<double>(i), 1};
  EXPECT_NEAR(fit_own_run_size(needed), 0.4, 0.01);
}

TEST(CrossValidate, ASourceIsLeftOutWithAllItsSuitesAndItsEvidence) {
  Measurements measurements{.runs = slow_site("a-first", "h100", 3)};
  std::ranges::move(slow_site("a-second", "h100", 3), std::back_inserter(measurements.runs));
  std::ranges::move(slow_site("b", "a100-sxm-80gb", 3), std::back_inserter(measurements.runs));
  const CalibrationResult result = calibrate(measurements, {.from_scratch = true});
  const LeftOut left_out = result.left_out.value_or(LeftOut{});
  EXPECT_LT(left_out.suites.suites.at(0).time.value_or(ErrorScore{}).mean, 0.03);
  EXPECT_LT(left_out.sources.suites.at(0).time.value_or(ErrorScore{}).bias, -0.1);
  EXPECT_EQ(left_out.sources.outcomes.front().prediction.value_or(Prediction{}).time_exposure[Term::NewGpu],
            1);
  EXPECT_EQ(result.calibration->groups.size(), 3);
}

TEST(CrossValidate, ASuiteIsPredictedFromTheOthersAlone) {
  std::vector<MeasuredRun> runs = slow_site("a");
  std::ranges::move(slow_site("b"), std::back_inserter(runs));
  std::ranges::move(slow_site("lone", "a100-sxm-80gb"), std::back_inserter(runs));
  const Validation validation = cross_validate(runs, HeldOut::Suite, {});
  EXPECT_LT(validation.suites.at(0).time.value_or(ErrorScore{}).mean, 0.02);
  EXPECT_LT(validation.suites.at(2).time.value_or(ErrorScore{}).bias,
            -0.1);  // nothing else tells that its A100s are slow
  EXPECT_REFUSED(cross_validate(slow_site("a"), HeldOut::Suite, {}), "one suite");
}

/// Matmuls of growing size, `slowdown` times as long as under `truth`.
std::vector<KernelTime> matmul_times(const Calibration& truth, const std::string& source, std::int64_t first,
                                     double slowdown) {
  const Gpu gpu = calibrated_preset(truth, "h100-sxm-80gb");
  std::vector<KernelTime> times;
  for (std::int64_t size = first; size < first + 6000; size += 256) {
    const Gemm gemm{DType::Bf16, 1, size, 4096, size, Bytes{2 * size * (size + 8192)}};
    times.push_back({gpu.name, source, {gemm}, isolated_time(gpu, gemm) * slowdown});
  }
  return times;
}

TEST(Calibrate, FindsAMatmulEfficiencyBetweenSourcesOfDifferentBias) {
  const auto truth = calibration_of("{gpus: {h100: {gemm.efficiency: 0.6}}}");
  Measurements measurements{.kernels = matmul_times(*truth, "small", 1024, 1.1)};
  std::ranges::move(matmul_times(*truth, "large", 4096, 1 / 1.1), std::back_inserter(measurements.kernels));
  const CalibrationResult result = calibrate(measurements, {});
  EXPECT_NEAR(calibrated_preset(*result.calibration, "h100-sxm-80gb").gemm.efficiency, 0.6, 0.03);
}

TEST(Calibrate, KeepsAModelThatBenchmarksConfirmOrCannotBe) {
  EXPECT_THAT(calibrate({.kernels = matmul_times(*shipped_calibration(), "", 1024, 1)}, {}).changes,
              IsEmpty());
  const CalibrationResult wild =
      calibrate({.kernels = matmul_times(*shipped_calibration(), "", 1024, 1e-3)}, {});
  EXPECT_THAT(wild.changes, IsEmpty());
  EXPECT_THAT(wild.warnings, Contains(mentions("keeps its gemm model", "unit")));
}

TEST(Calibrate, FindsASlowNetworkFromCollectives) {
  const Job job =
      load_job(parse_document("{model: llama-3-8b, training: {seq_len: 1024}, cluster: {gpu: h100, nodes: 4},"
                              " calibration: {networks: {infiniband: {ring_share: 0.5}}}}",
                              {}),
               {});
  const Footprint all = footprint(*job.cluster, Groups{.members = {{32, 1}}});
  Measurements measurements;
  for (Bytes size = kMiB; size <= 8 * kGiB; size += size) {
    const Collective gather{CollectiveOp::AllGather, size};
    measurements.collectives.push_back({job.cluster, "", gather, isolated_time(*job.cluster, all, gather)});
  }
  Network network;
  calibrate(measurements, {}).calibration->apply(network);
  EXPECT_NEAR(network.model.ring_share, 0.5, 0.02);
}

}  // namespace
}  // namespace rankcast::test
