// The reports of an estimate that is made by hand, so that every figure in them is known.
#include <gmock/gmock.h>

#include <random>

#include "base/document.h"
#include "base/text.h"
#include "base/values.h"
#include "job/loader.h"
#include "reports/estimate/explain.h"
#include "reports/estimate/figures.h"
#include "reports/estimate/json.h"
#include "reports/estimate/lanes.h"
#include "reports/estimate/page.h"
#include "reports/estimate/screen.h"
#include "reports/html_page.h"

namespace rankcast {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// A step of 10 s on `stages` stages, of which `limiting` holds the most.
Estimate pipeline(int stages, std::size_t limiting = 0) {
  const std::string job = fmt::format(
      "{{model: llama-3-8b, cluster: {{gpu: h100, gpus: {}}}, training: {{seq_len: 4096, grad_accum: 32}}, "
      "parallel: {{pp: {}}}}}",
      2 * stages, stages);
  Estimate estimate{
      .job = load_job(parse_document(job, {}), {}), .parameters = 8'030'000'000, .gpus = 2L * stages};
  estimate.step_time = {10};
  estimate.tokens_per_s = 26214.4;
  estimate.axes = {"dp", "pp"};
  for (int stage = 0; stage < stages; ++stage) {
    RankEstimate rank{.rank = 2L * stage, .count = 2, .stage = stage};
    rank.time = {.compute = {7},
                 .reduce = {0.75},
                 .reshard = {0.25},
                 .bubble = {2},
                 .by_axis = {{0.75}, {0.25}},
                 .optimizer = {0.5}};
    const Bytes held = kGiB * (std::cmp_equal(stage, limiting) ? 70 : 20 + stage);
    rank.memory = {.allocated = held,
                   .reserved = held,
                   .device = held + kGiB,
                   .capacity = 80 * kGiB,
                   .peak_phase = fmt::format("phase {}", stage)};
    rank.memory.at_peak[MemoryKind::Activations] = held;
    estimate.ranks.push_back(rank);
  }
  estimate.limiting = limiting;
  estimate.peak_allocated = 70 * kGiB;
  estimate.headroom = 9 * kGiB;
  estimate.verdict = Verdict::Fits;
  return estimate;
}

std::string shown(void (*add)(Sheet&, const Estimate&), const Estimate& estimate,
                  Format format = Format::Table) {
  Sheet sheet(format);
  add(sheet, estimate);
  return sheet.text();
}

/// Forwards of `length` and backwards of twice that in turn, for 10 s, on every rank.
std::shared_ptr<Recording> steady_state(std::size_t ranks, int microbatches) {
  const Seconds length{10.0 / 3 / microbatches};
  RankRecording rank;
  for (int i = 0; i < microbatches; ++i) {
    const Seconds start = length * (3 * i);
    rank.slices.push_back({.start = start, .end = start + length, .microbatch = i});
    rank.slices.push_back({.start = start + length,
                           .end = start + (length * 3),
                           .microbatch = i,
                           .activity = Activity::Backward});
    rank.memory.push_back({start, {{kGiB * 10, kGiB * 10, kGiB * 30, kGiB * (10 + (i % 7)), kGiB}}});
  }
  return std::make_shared<Recording>(
      Recording{.duration = {10}, .labels = {"pass"}, .ranks = std::vector(ranks, rank)});
}

TEST(EstimateScreen, OpensWithTheJobAndTheVerdict) {
  const std::string text = shown(add_summary, pipeline(4, 2));
  EXPECT_THAT(text, testing::StartsWith(
                        "llama-3-8b (8.03B parameters) on 8 × h100-sxm-80gb with megatron (assumed)\n"));
  EXPECT_THAT(
      text,
      HasSubstr("Fits: 9.00 GiB to spare\nThe peak is 71.0 GiB of 80.0 GiB, on rank 4 (stage 2): phase 2."));
  EXPECT_THAT(text, HasSubstr("26,200 tokens/s, 3,280 per GPU"));
  EXPECT_THAT(text, ContainsRegex("dp communication +750 ms +7.5% +███\n"));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

TEST(EstimateScreen, TimePartsAddUpToTheStep) {
  const Estimate estimate = pipeline(2);
  Seconds total;
  for (const TimePart& part : time_parts(estimate, estimate.ranks[0])) total += part.time;
  EXPECT_DOUBLE_EQ(total.value, 10);
}

TEST(EstimateScreen, TightNamesTheMarginAndOffloadTheHost) {
  Estimate estimate = pipeline(2);
  estimate.verdict = Verdict::Tight;
  estimate.headroom = -kGiB;
  estimate.memory_margin = 2 * kGiB;
  estimate.job.training.offload.insert(Offload::Optimizer);
  estimate.host_memory = 96 * kGiB;
  const std::string text = shown(add_summary, estimate);
  EXPECT_THAT(text, HasSubstr("Tight: 1.00 GiB too much, within the estimate's error of 2.00 GiB"));
  EXPECT_THAT(text, HasSubstr("96.0 GiB"));
}

TEST(EstimateScreen, AFullGpuNamesWhatHasToGiveWay) {
  Estimate estimate = pipeline(2);
  estimate.verdict = Verdict::Tight;
  estimate.headroom = {};
  EXPECT_THAT(shown(add_summary, estimate), HasSubstr("the allocator gives up its cache"));
  estimate.job.training.paged_optimizer = true;
  EXPECT_THAT(shown(add_summary, estimate), HasSubstr("the optimizer's state is paged out"));
}

TEST(EstimateScreen, NamesTheRankThatTheOthersWaitFor) {
  Estimate estimate = pipeline(4);
  EXPECT_THAT(shown(add_summary, estimate), Not(HasSubstr("wait for")));
  estimate.ranks[3].traits.speed = 0.8;
  estimate.ranks[3].time.bubble = {0.5};
  const std::string text = shown(add_summary, estimate);
  EXPECT_THAT(text, HasSubstr("The others wait for rank 6 (stage 3), with 80% speed"));
  EXPECT_THAT(text, ContainsRegex("at full speed +6 +0 +2.00 s"));
}

TEST(EstimateScreen, ALongTableKeepsTheLimitingRow) {
  for (std::size_t limiting = 0; limiting < 32; ++limiting) {
    Sheet sheet(Format::Table);
    add_memory(sheet, pipeline(32, limiting), false);
    const std::string text = sheet.text();
    EXPECT_THAT(text, ContainsRegex(fmt::format("\n *{} +2 +{} [^\n]*71.0  ◂", 2 * limiting, limiting)));
    EXPECT_LE(std::ranges::count(text, '\n'), 12);
  }
}

TEST(EstimateScreen, MarkdownKeepsNamesAsText) {
  Estimate estimate = pipeline(2);
  estimate.ranks[0].memory.peak_phase = "<b>*x*";
  EXPECT_THAT(shown(add_summary, estimate, Format::Markdown), HasSubstr(R"(\<b\>\*x\*)"));
}

TEST(EstimateJson, TakesThePeakFromTheLimitingRank) {
  JsonWriter json;
  write_estimate_fields(json.begin_object(), pipeline(4, 2));
  const Node result = parse_document(json.end_object().text(), {});
  EXPECT_EQ(result.find("limiting_rank")->scalar(), "4");
  EXPECT_EQ(result.find("peak_phase")->scalar(), "phase 2");
  EXPECT_EQ(as_number(*result.find("tokens_per_s_per_gpu")), 26214.4 / 8);
  const Node& first = result.find("ranks")->children().front();
  EXPECT_EQ(as_number(*first.find_path("time.communication_s")), 1);
  EXPECT_EQ(as_number(*first.find_path("time.by_axis.dp")), 0.75);
  EXPECT_NE(result.find("defaults")->find("training.framework"), nullptr);
}

TEST(Timeline, KeepsTheSharesOfPassesShorterThanACharacter) {
  Estimate estimate = pipeline(2);
  estimate.recording = steady_state(2, 500);
  const std::string text = shown(add_timeline, estimate);
  const std::string row = lower(split(text, '\n').at(1).substr(std::string("stage 0  ").size()));
  ASSERT_EQ(row.size(), 91);
  EXPECT_THAT(std::ranges::count(row, 'f'), testing::AnyOf(30, 31));
}

TEST(Lanes, SummingUpKeepsEachActivitysTime) {
  const std::vector<Slice> sums = summed_up(steady_state(1, 5000)->ranks[0].slices, 300);
  EXPECT_LE(sums.size(), 300);
  double forward = 0;
  for (const Slice& slice : sums)
    forward += slice.activity == Activity::Forward ? (slice.end - slice.start).value : 0;
  EXPECT_NEAR(forward, 10.0 / 3, 1e-9);
  EXPECT_NEAR(sums.back().end.value, 10, 1e-9);
}

TEST(Lanes, ThinningKeepsThePeak) {
  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::vector<MemorySample> samples(10'000);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i] = {Seconds{static_cast<double>(i)}, {{Bytes{static_cast<std::int64_t>(random() >> 20U)}}}};
  }
  const auto total = [](const MemorySample& sample) { return sample.held.total(); };
  const std::vector<MemorySample> kept = thinned(samples, 100);
  EXPECT_LE(kept.size(), 104);
  EXPECT_TRUE(std::ranges::is_sorted(kept, {}, &MemorySample::time));
  EXPECT_EQ(total(std::ranges::max(kept, {}, total)), total(std::ranges::max(samples, {}, total)));
}

TEST(Page, StaysSmallForALongStep) {
  Estimate estimate = pipeline(16);
  estimate.recording = steady_state(16, 8000);
  EXPECT_LT(estimate_page({.estimate = estimate}, estimate).size(), 3'000'000);
}

TEST(Page, NoDataCanEndItsElement) {
  const std::string page =
      html_page("watch", "</title>", R"({"name": "</script><!-- script -->"})", "</pre>");
  EXPECT_THAT(page, Not(HasSubstr("</pre></pre>")));
  EXPECT_THAT(page, HasSubstr(R"({"name": "\u003c/script>\u003c!-- script -->"})"));
  EXPECT_THAT(page, Not(HasSubstr("</title></title>")));
  EXPECT_THAT(page, Not(HasSubstr("\nimport ")));
}

}  // namespace
}  // namespace rankcast
