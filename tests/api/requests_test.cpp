// Typed requests, with files that come from a resolver of the caller's.
#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "api/estimate.h"
#include "api/plan.h"
#include "support/errors.h"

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

  [[nodiscard]] std::filesystem::file_type type_of(const std::filesystem::path& name) const override {
    return texts.contains(name.lexically_normal()) ? std::filesystem::file_type::regular
                                                   : std::filesystem::file_type::not_found;
  }
  std::string read(const std::filesystem::path& path, Bytes /*limit*/) override {
    return texts.at(path.lexically_normal());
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
  context.supervise = [&](SearchOptions& /*search*/) { ++searches; };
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
