// Overrides, flags, the schema and the reference: all that follows from the table of keys.
#include "job/keys.h"

#include <cstdlib>
#include <set>

#include "base/file.h"
#include "job/jobs.h"
#include "support/errors.h"

namespace rankcast::test {
namespace {

using Overrides = std::initializer_list<std::pair<std::string_view, std::string_view>>;

Job overridden(Node document, Overrides overrides) {
  for (const auto& [name, value] : overrides)
    override_key(document, name, parse_document(value, Place::flag("--set")));
  return load(document);
}

TEST(ShortKeys, AreNotTakenByTheKeysOfLayerParts) {
  for (const auto& [word, meant] : {std::pair{"attention", "training.attention"},
                                    {"top_k", "model.moe.top_k"},
                                    {"q_rank", "model.mla.q_rank"},
                                    {"indexer.top_k", "model.indexer.top_k"},
                                    {"pattern", "model.pattern"}}) {
    ASSERT_NE(find_key(word), nullptr) << word;
    EXPECT_EQ(find_key(word)->name, meant);
  }
}

TEST(Overrides, BuildAJobFromNothingInAnyOrder) {
  const std::string wanted =
      text_of(load("lora: {rank: 8}", "tp: 2", "{base: llama-3-8b, layers: 4}", "{gpu: h100, gpus: 16}"));
  const Job job = overridden({}, {{"layers", "4"},
                                  {"model", kDense},
                                  {"gpu", "h100"},
                                  {"gpus", "16"},
                                  {"seq-len", "4k"},
                                  {"lora-rank", "8"},
                                  {"tp", "2"}});
  EXPECT_EQ(text_of(job), wanted);
}

TEST(Overrides, OpenAPreset) {
  const Job job = overridden(job_file("", "", kDense, "dgx-h100"), {{"model.layers", "8"}, {"nodes", "2"}});
  EXPECT_EQ(job.model->layers, 8);
  EXPECT_EQ(job.model->hidden, 4096);
  EXPECT_EQ(job.cluster->ranks(), 16);
}

TEST(Overrides, MeetAValueUnderAnotherSpelling) {
  EXPECT_EQ(overridden(job_file("micro_batch_size: 2"), {{"mbs", "4"}}).training.micro_batch, 4);
}

TEST(Overrides, GiveTheSameJobOnAResolvedOneAsOnItsFile) {
  const Node file = job_file("framework: ideal, global_batch: 256, micro_batch: 1",
                             "tp: 2, pp: 2, ep: 2, zero: 1", kExperts);
  const Node resolved = to_node(load(file));
  for (const auto& change : Overrides{{"tp", "4"},
                                      {"pp", "4"},
                                      {"pp", "1"},
                                      {"cp", "2"},
                                      {"vpp", "4"},
                                      {"schedule", "zb-v"},
                                      {"schedule", "interleaved"},
                                      {"micro_batch", "4"},
                                      {"global_batch", "64"},
                                      {"grad_accum", "4"},
                                      {"global_batch_tokens", "262144"},
                                      {"seq_len", "8k"},
                                      {"nodes", "8"},
                                      {"gpus", "16"},
                                      {"layers_per_stage", "[7, 9, 9, 7]"},
                                      {"layers_per_stage", "balanced"}}) {
    EXPECT_EQ(text_of(overridden(resolved, {change})), text_of(overridden(file, {change}))) << change.first;
  }
  EXPECT_THAT(overridden(resolved, {{"layers", "8"}}).parallel.layers_per_stage, testing::ElementsAre(4, 4));
}

TEST(Overrides, KeepWhatTheUserChose) {
  const Node file = job_file("", "tp: 2, dp: 16, etp: 1, zero: 1, shard_group: 4", kExperts);
  const Parallel parallel = overridden(file, {{"tp", "4"}}).parallel;
  EXPECT_EQ(std::tuple(parallel.dp, parallel.etp, parallel.shard_group), std::tuple(8, 1, 4));
  EXPECT_REFUSED(overridden(file, {{"dp", "16"}, {"tp", "4"}}), "--set", "use dp = 8");
}

TEST(Overrides, MergeAMapAndRemoveANull) {
  const Job job =
      overridden(job_file("lora: {rank: 8}", "tp: 2"), {{"parallel", "{pp: 2}"}, {"lora", "null"}});
  EXPECT_EQ(job.parallel.tp * job.parallel.pp, 4);
  EXPECT_FALSE(job.training.lora);
  EXPECT_NE(overridden(job_file(""), {{"search.parallel.tp", "[1, 2]"}}).search->find("parallel.tp"),
            nullptr);
}

TEST(Overrides, RefuseKeysThatAreUnknownOrUnclear) {
  EXPECT_REFUSED(overridden(job_file(""), {{"micro_bach", "2"}}), "--set", "did you mean micro_batch?");
  EXPECT_REFUSED(overridden(job_file(""), {{"parallel.zerro", "2"}}), "--set", "did you mean zero?");
  EXPECT_REFUSED(overridden(job_file(""), {{"kind", "roce"}}), "cluster.network.kind");
}

TEST(Keys, EverySettingHasAFlagOfItsOwn) {
  std::set<std::string> names;
  std::set<std::string_view> flagged;
  for (const JobFlag& flag : job_flags()) {
    flagged.insert(flag.key->name);
    for (const std::string& name : flag.names) {
      EXPECT_TRUE(names.insert(name).second) << name;
      EXPECT_EQ(find_key(name), flag.key) << name;
    }
  }
  for (const Setting& setting : settings())
    EXPECT_TRUE(flagged.contains(setting.info.name)) << setting.info.name;
  EXPECT_THAT(names,
              testing::IsSupersetOf({"model", "gpu", "gpus", "seq-len", "lora-rank", "overlap-tp", "vpp"}));
}

void expect_described(const Node& map, const Node& schema) {
  const Node* properties = schema.find("properties");
  if (properties == nullptr || !map.is_map()) return;
  for (const Node& value : map.children()) {
    const Node* property = properties->find(value.key());
    ASSERT_NE(property, nullptr) << value.key();
    expect_described(value, *property);
  }
}

TEST(Keys, TheSchemaDescribesAllThatAJobWrites) {
  const Node schema = parse_document(job_schema(), {}, Syntax::Json);
  expect_described(to_node(load("lora: {rank: 8}, tokens: 1T", "", "deepseek-v3")), schema);
  EXPECT_EQ(schema.find_path("properties.parallel.properties.zero.maximum")->scalar(), "3");
}

/// The page with each table written anew, from its marker to the next blank line.
std::string with_current_tables(std::string page) {
  for (const std::string_view section : {"model", "cluster", "training", "parallel", "rollout", "run"}) {
    const std::string marker = fmt::format("<!-- keys of {} -->\n", section);
    const std::size_t start = page.find(marker) + marker.size();
    page.replace(start, page.find("\n\n", start - 1) + 1 - start, key_reference(section));
  }
  return page;
}

TEST(Keys, TheReferenceIsCurrent) {
  const std::filesystem::path path = RANKCAST_SOURCE_DIR "/docs/job.md";
  const std::string current = with_current_tables(read_text(path));
  if (std::getenv("RANKCAST_UPDATE_DOCS") != nullptr) write_atomically(path, current);
  EXPECT_EQ(read_text(path), current) << "run this test with RANKCAST_UPDATE_DOCS=1 to rewrite the tables";
}

TEST(Keys, TheFirstExampleOfTheReferenceLoads) {
  const std::string page = read_text(RANKCAST_SOURCE_DIR "/docs/job.md");
  const std::size_t start = page.find('\n', page.find("```yaml"));
  EXPECT_EQ(load(yaml(page.substr(start, page.find("```", start) - start))).parallel.dp, 8);
}

}  // namespace
}  // namespace rankcast::test
