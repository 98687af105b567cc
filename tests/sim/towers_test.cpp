// Towers and encoder-decoders: against PyTorch on the CPU, against closed forms, and what freezing does.
#include <filesystem>

#include "base/values.h"
#include "sim/jobs.h"
#include "sim/walk/execution_plan.h"
#include "support/errors.h"

namespace rankcast::test {
namespace {

const std::vector<Node>& measured_towers() {
  static const Node oracle =
      load_document(std::filesystem::path(RANKCAST_SOURCE_DIR) / "tests/oracle/towers.json");
  return as_list(*oracle.find("cases"));
}

/// The model of tests/oracle/towers.py: all in bf16, with no fp32 copy of its weights.
Job measured_job(const Node& measured, const Node& depth) {
  Node job = parse_document(
      "{cluster: {gpu: h100, gpus: 1}, training: {framework: transformers, master_weights: false, autocast: "
      "false, "
      "grad_accum: 2}}",
      {});
  job.set("model", *depth.find("config"));
  Node training = merged(*job.find("training"), *measured.find("training"));
  if (as_text(*measured.find("name")).starts_with("t5 ")) training.set("attention", Node::text("unfused"));
  job.set("training", training);
  return load_job(job, {});
}

/// The forward's matmuls that have a weight.
double projection_flops(const Job& job) {
  return count_flops(program_of(job, recipe_of(job, {}))).matmuls.value;
}

TEST(TowersInPyTorch, HaveTheSameWeightsAndMatmuls) {
  for (const Node& measured : measured_towers()) {
    SCOPED_TRACE(as_text(*measured.find("name")));
    for (const Node& depth : as_list(*measured.find("depths"))) {
      const Job job = measured_job(measured, depth);
      const Estimate result = estimate(job);
      EXPECT_EQ(result.parameters + result.tower_parameters, as_integer(*depth.find("parameters")));
      EXPECT_EQ(result.ranks[0].parameters, as_integer(*depth.find("parameters")));
      // PyTorch also counts a few tiny products: rotary angles, pooling and a depthwise convolution.
      EXPECT_THAT(projection_flops(job), about(as_number(*depth.find("matmul_flops")), 2e-3));
    }
  }
}

TEST(TowersInPyTorch, SaveTheSameBytesForALayer) {
  for (const Node& measured : measured_towers()) {
    const std::vector<Node>& depths = as_list(*measured.find("depths"));
    const auto saved = [&](int depth) { return as_number(*depths[depth].find("saved_bytes")); };
    const auto simulated = [&](int depth) {
      const Job job = measured_job(measured, depths[depth]);
      const Workload workload = prepare(job, {});
      double bytes = 0;
      for_each_block(workload.lowered->program.pattern(), [&](BlockId block, Multiplicity each) {
        const MemorySummary& forward = workload.ledger_of(0).section(section_of(block, Phase::Forward));
        bytes += real(each.runs) * forward.net[MemoryKind::Activations].real();
      });
      return bytes;
    };
    // The profile keeps T5's probabilities in fp32 too, as Transformers 4 does and 5 does not.
    const std::string& name = as_text(*measured.find("name"));
    double pairs = 0;
    if (name.starts_with("t5 ")) pairs = name == "t5 encoder" ? 200 * 200 : 320 * (320 + 200);
    const double widened = 2 * 2 * 4 * pairs;  // layers, heads, bytes
    EXPECT_THAT(simulated(1) - simulated(0) - widened, about(saved(1) - saved(0), 0.05)) << name;
  }
}

constexpr double kTowerWidth = 1152;
constexpr std::int64_t kTowerWeights = 576'388'336;

Estimate qwen_vl(std::string_view training, std::string_view parallel = "", int gpus = 1) {
  return run(
      fmt::format("{{model: qwen3-vl-8b, cluster: {{gpu: h100, gpus: {}}}, parallel: {{{}}}, training: "
                  "{{seq_len: 4096, image_size: 512, {}}}}}",
                  gpus, parallel, training));
}

TEST(Towers, AttendWithinEachImage) {
  const auto attention = [](int images) {
    return qwen_vl(fmt::format("framework: ideal, mode: eval, images: {}", images)).flops.attention.value;
  };
  const double patches = 32 * 32;
  EXPECT_THAT(attention(3) - attention(0), about(3 * 27 * 4 * kTowerWidth * patches * patches));
}

TEST(Towers, FrozenOnesKeepNoStateAndNoActivations) {
  const Estimate text = qwen_vl("framework: ideal, lora: {rank: 8, targets: all}, images: 0");
  const Estimate frozen = qwen_vl("framework: ideal, lora: {rank: 8, targets: all}, images: 4");
  EXPECT_EQ(frozen.trained_parameters, text.trained_parameters);
  for (const MemoryKind kind : {MemoryKind::Activations, MemoryKind::Gradients, MemoryKind::Optimizer})
    EXPECT_EQ(held(frozen, kind), held(text, kind));
  const Estimate forward = qwen_vl("framework: ideal, mode: eval, images: 4");
  const Estimate text_forward = qwen_vl("framework: ideal, mode: eval, images: 0");
  EXPECT_THAT((frozen.model_flops - text.model_flops).value,
              about((forward.model_flops - text_forward.model_flops).value));

  const Estimate adapted =
      qwen_vl("framework: ideal, lora: {rank: 8, targets: all}, images: 4, frozen: [projector]");
  EXPECT_EQ(*adapted.trained_parameters - *frozen.trained_parameters,
            27 * 8 * (4 * 2 * 1152 + 2 * (1152 + 4304)));
  EXPECT_GT(held(adapted, MemoryKind::Activations),
            held(frozen, MemoryKind::Activations) + 27 * 4096 * 20 * kTowerWidth);
}

TEST(Towers, FreezingTakesAwayTheirOptimizerState) {
  const auto state = [](std::string_view keys) {
    return held(qwen_vl(fmt::format("framework: megatron, {}", keys)), MemoryKind::Optimizer);
  };
  const double frozen = state("images: 1, frozen: [vision, projector]");
  EXPECT_THAT(state("images: 1") - frozen, about(12.0 * kTowerWeights, 1e-5));  // blocks are rounded up
  EXPECT_THAT(state("images: 1, frozen: [language]"), about(12.0 * kTowerWeights, 1e-5));
  EXPECT_EQ(state("images: 1") - state("images: 1, frozen: [embedding]"), 12.0 * 151'936 * 4096);
  // Megatron allocates the state of weights that never get a gradient, and PyTorch's optimizers do not.
  EXPECT_EQ(state("images: 0"), state("images: 1"));
  EXPECT_EQ(held(qwen_vl("framework: transformers, images: 0"), MemoryKind::Optimizer),
            held(qwen_vl("framework: transformers, images: 1, frozen: [vision, projector]"),
                 MemoryKind::Optimizer));
}

TEST(Towers, StandWholeOnTheFirstStage) {
  const Estimate result = qwen_vl("framework: ideal, images: 2, grad_accum: 4", "pp: 2", 2);
  EXPECT_EQ(result.job.parallel.layers_per_stage, (std::vector{18, 18}));
  EXPECT_EQ(result.ranks[0].parameters - result.ranks[1].parameters, kTowerWeights - 4096);  // the final norm
  const Estimate balanced =
      qwen_vl("framework: ideal, images: 12, grad_accum: 8", "pp: 2, layers_per_stage: balanced", 2);
  const Estimate text =
      qwen_vl("framework: ideal, images: 0, grad_accum: 8", "pp: 2, layers_per_stage: balanced", 2);
  EXPECT_LT(balanced.job.parallel.layers_per_stage[0], text.job.parallel.layers_per_stage[0]);
}

TEST(Towers, ImagesWithoutASizeFillTheSequence) {
  const Job job = load("{model: qwen3-vl-8b, cluster: {gpu: h100}, training: {seq_len: 4096, images: 4}}");
  EXPECT_EQ(job.training.image_size, (ImageSize{1024, 1024}));  // 32 x 32 tokens each
  EXPECT_THAT(job.warnings, testing::Contains(mentions("image_size", "1024")));
}

TEST(Towers, RefuseInputThatTheModelCannotTake) {
  const auto job = [](std::string_view model, std::string_view training) {
    return load(fmt::format("{{model: {}, cluster: {{gpu: h100}}, training: {{seq_len: 256, {}}}}}", model,
                            training));
  };
  EXPECT_REFUSED(job("llama-3-8b", "images: 1"), "images = 1", "no vision tower");
  EXPECT_REFUSED(job("qwen3-vl-8b", "audio_seconds: 3"), "no audio tower");
  EXPECT_REFUSED(job("qwen3-vl-8b", "images: 2, image_size: 512"), "512 tokens", "seq_len = 256");
  EXPECT_REFUSED(job("qwen3-vl-8b", "image_size: [1, 2, 3]"), "3 numbers");
  EXPECT_REFUSED(job("qwen3-vl-8b", "frozen: [language]"), "nothing to train");
  EXPECT_REFUSED(job("llama-3-8b", "source_len: 8"), "no encoder");
  EXPECT_REFUSED(job("{model_type: whisper}", "source_len: 8"), "1500");
  EXPECT_REFUSED(job("{model_type: bart}", "source_len: 2000"), "learned positions");
  EXPECT_REFUSED(job("{model_type: t5}", "attention: flash2"), "use unfused");
}

Estimate bart(int source, std::string_view training = "", std::string_view parallel = "", int gpus = 1) {
  return run(fmt::format(
      "{{model: {{model_type: bart, encoder_layers: 3, decoder_layers: 6}}, cluster: {{gpu: h100, "
      "gpus: {}}}, parallel: {{{}}}, training: {{framework: ideal, seq_len: 100, source_len: {}, {}}}}}",
      gpus, parallel, source, training));
}

TEST(EncoderDecoders, ScoreEveryPairAcrossTheTwoSides) {
  EXPECT_THAT(bart(700, "mode: eval").flops.attention.value,
              about(4.0 * 1024 * (3 * 700 * 700 + 6 * (100 * 100 / 2.0 + 100 * 700))));
}

TEST(EncoderDecoders, HoldTheEncodersOutputOnce) {
  // With the encoder frozen and all layers recomputed, that output is all that grows with the source.
  const auto saved = [](int source) {
    return held(bart(source, "recompute: full, frozen: [encoder, embedding], micro_batch: 3"),
                MemoryKind::Activations);
  };
  EXPECT_THAT(saved(96) - saved(48), about(3 * 48 * 1024 * 2, 1e-4));
}

TEST(EncoderDecoders, SendTheEncodersOutputWithTheHiddenState) {
  const Job job = bart(700, "grad_accum: 4", "pp: 2", 2).job;
  const Schedule schedule = schedule_of(job);
  const Workload workload = prepare(job, traits_of(schedule));
  const Border border = plan_execution(setup_of(job), *workload.lowered, schedule).borders.at(0);
  for (const TensorIds& tensors : {border.tensors, border.gradients}) {
    Bytes sent;
    for (const TensorId tensor : tensors) sent += workload.counts_of(0).sizes[tensor];
    EXPECT_EQ(sent.value, (100 + 700) * 1024 * 2);
  }
}

}  // namespace
}  // namespace rankcast::test
