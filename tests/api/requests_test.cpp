// Typed requests, with files that come from a resolver of the caller's.
#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "api/calibrate.h"
#include "api/estimate.h"
#include "api/plan.h"
#include "api/runs.h"
#include "api/watch.h"
#include "support/errors.h"
#include "support/event_files.h"

namespace rankcast::api {
namespace {

/// It knows nothing of the disk.
struct HeldFiles : Files {
  std::map<std::filesystem::path, std::string> texts{
      {"jobs/job.yaml",
       "model: tiny.yaml\ncluster: ../site.yaml\n"
       "training: {framework: ./ours.yaml, seq_len: 512, global_batch: 16}"},
      {"jobs/tiny.yaml",
       "{base: llama-3-8b, layers: 4, hidden: 1024, heads: 8, kv_heads: 4, ffn_hidden: 4096}"},
      {"jobs/ours.yaml", "base: megatron"},
      {"site.yaml", "{gpu: h100, gpus: 4}"},
      {"run/train.sh",
       "source sizes.sh\ntorchrun --nproc_per_node 1 pretrain_gpt.py --num-layers 2 --hidden-size 256 "
       "--num-attention-heads 4 --seq-length $LENGTH --max-position-embeddings 128 "
       "--vocab-size 1024 --micro-batch-size 1 --bf16\n"},
      {"run/sizes.sh", "export LENGTH=96\n"}};

  static std::filesystem::path key_of(const std::filesystem::path& name) {
    return name.lexically_normal().lexically_proximate(std::filesystem::current_path());
  }
  [[nodiscard]] FileStatus status(const std::filesystem::path& name) const override {
    const auto text = texts.find(key_of(name));
    if (text != texts.end()) return {FileStatus::Kind::File, Bytes{std::ssize(text->second)}};
    return {list(name).empty() ? FileStatus::Kind::Missing : FileStatus::Kind::Folder};
  }
  /// A few bytes at a time, so that lines and records straddle the blocks.
  FileBlocks open(const std::filesystem::path& name) override {
    return [rest = std::string_view(texts.at(key_of(name)))]() mutable {
      const std::string_view block = rest.substr(0, 7);
      rest.remove_prefix(block.size());
      return block;
    };
  }
  [[nodiscard]] std::vector<std::filesystem::path> list(const std::filesystem::path& folder) const override {
    std::vector<std::filesystem::path> entries;
    for (const auto& [name, text] : texts) {
      if (name.parent_path() == folder) entries.push_back(name);
    }
    return entries;
  }
};

class Requests : public testing::Test {
 protected:
  std::shared_ptr<HeldFiles> files = std::make_shared<HeldFiles>();
  Context context{.folder = {{}, files}};
  JobRequest job{.files = {"jobs/job.yaml"}};
};

TEST_F(Requests, ReadWhatAJobNamesThroughTheResolver) {
  const EstimateReport report = estimate({.job = job}, context);
  EXPECT_EQ(report.job.model->name, "tiny");
  EXPECT_EQ(report.estimate.gpus, 4);
  EXPECT_THAT(report.job.training.framework_chain, testing::Contains("ours"));
  files->texts.erase("site.yaml");
  EXPECT_REFUSED(estimate({.job = job}, context), "no cluster file");
}

TEST_F(Requests, ReadWhatAScriptSourcesThroughTheResolver) {
  job = {.files = {"run/train.sh"}, .overrides = {{"gpu", Node::plain("h100", Place::flag("--gpu"))}}};
  EXPECT_EQ(estimate({.job = job}, context).job.training.seq_len, 96);
}

TEST_F(Requests, RenderAnEstimateWithoutItsFiles) {
  const EstimateReport report = estimate({.job = job, .sections = {.timeline = true}}, context);
  files->texts.clear();
  EXPECT_THAT(render(report, Format::Markdown, false), test::mentions("tiny", "Step time"));
  EXPECT_THAT(page_of(report, context), test::mentions("tiny", "</html>"));
}

TEST_F(Requests, AnswerEachLineOfABatch) {
  files->texts["jobs/all.jsonl"] =
      R"({"model": "tiny.yaml", "cluster": "../site.yaml", "training": {"seq_len": 64}})"
      "\n# a comment\n{\"model\": \"absent.yaml\"}";
  std::vector<std::pair<int, bool>> answers;
  const auto take = [&](const BatchAnswer& answer) {
    answers.emplace_back(answer.place.line, answer.estimate.has_value());
  };
  estimate_batch("jobs/all.jsonl", {}, context, take, [] { return true; });
  EXPECT_THAT(answers, testing::ElementsAre(std::pair(1, true), std::pair(3, false)));
}

TEST_F(Requests, ReadAndCheckAFolderOfEventsThroughTheResolver) {
  for (int step = 1; step <= 10; ++step) {
    files->texts[step <= 5 ? "board/events.out.tfevents.1" : "board/events.out.tfevents.2"] +=
        test::scalar_record("lm loss", step, 12 - step);
  }
  EXPECT_EQ(scalars({"board"}, context).by_tag.at("lm loss").size(), 10);
  EXPECT_EQ(watch({.log = "board"}, context).result.status.last_loss, 2);
  const std::string golden = to_json(update({"board", "golden.json", {.metrics = {"lm loss"}}}, context));
  files->texts["golden.json"] = golden;
  EXPECT_TRUE(check({"board", "golden.json"}, context).passed());
  files->texts.erase("board/events.out.tfevents.2");
  EXPECT_FALSE(check({"board", "golden.json"}, context).passed());
}

TEST_F(Requests, WatchALogAndCalibrateOnItThroughTheResolver) {
  const Seconds measured = estimate({.job = job}, context).estimate.step_time * 1.3;
  std::string& log = files->texts["train.log"];
  for (int step = 1; step <= 20; ++step)
    log += fmt::format("iter {}: loss 3.0, time {:.2f}ms, mfu 40.00%\n", step, measured.value * 1000);
  std::string annotated;
  const WatchReport watched =
      watch({.log = "train.log", .job = job, .runs_file = Node::plain("runs.jsonl"), .annotates_every = 20},
            context, {.print = [&](std::string_view text) { return !(annotated += text).empty(); }});
  EXPECT_THAT(annotated, testing::StartsWith(log + "[rankcast] step 20"));
  EXPECT_THAT(watched.runs, test::mentions("train.log", "step_time_s"));

  files->texts["site-cal.yaml"] = calibrate({.files = {"train.log"}, .site = job}, context).file;
  job.overrides = {{"calibration", Node::plain("site-cal.yaml", Place::flag("--calibration"))}};
  EXPECT_NEAR(estimate({.job = job}, context).estimate.step_time / measured, 1, 0.15);
}

TEST_F(Requests, DealTheChunksOfAnIndexThatTheResolverHolds) {
  files->texts["data/index.json"] =
      R"({"chunks": [{"chunk_size": 5, "chunk_bytes": 9}, {"chunk_size": 7, "chunk_bytes": 9}]})";
  EXPECT_EQ(shards({.dataset = "data"}, context).plan.coverage.read, 12);
}

std::vector<Seconds> step_times(const Planning& planning) {
  std::vector<Seconds> times;
  times.reserve(planning.plans.size());
  for (const Plan& found : planning.plans) times.push_back(found.estimate.step_time);
  return times;
}

TEST_F(Requests, OneSearchServesEveryFormat) {
  const auto planned = [&](Ranking ranking) {
    return plan({.jobs = job, .question = {.search = {.ranking = ranking, .top = 4}}}, context);
  };
  const std::vector<Seconds> fastest = step_times(planned(Ranking::Fastest).planning);
  const std::vector<Seconds> distinct = step_times(planned(Ranking::Distinct).planning);
  ASSERT_NE(fastest, distinct);

  int searches = 0;
  context.stop_flag = [&] {
    ++searches;
    return nullptr;
  };
  const PlanningReport report = planned(Ranking::Both);
  files->texts.clear();
  EXPECT_EQ(step_times(narrowed(report.planning, report.question, Ranking::Fastest)), fastest);
  EXPECT_EQ(step_times(narrowed(report.planning, report.question, Ranking::Distinct)), distinct);
  for (const Format format : {Format::Table, Format::Json, Format::Csv})
    EXPECT_NE(render(report, format, false), "");
  EXPECT_EQ(searches, 1);
}

}  // namespace
}  // namespace rankcast::api
