// Memory that lies outside a layer's tensors and has turned overflows into fits, each against the arithmetic
// of the source that allocates it.
#include "sim/jobs.h"

namespace rankcast::test {
namespace {

using enum MemoryKind;

constexpr double kLlama8b = 8'030'261'248;
constexpr double kLayerMatrices = 2 * 4096.0 * (4096 + 1024) + 3 * 4096.0 * 14336;

struct Trial {
  std::string training;
  std::string parallel;
  std::string model = "llama-3-8b";
  std::string cluster = "gpus: 8";

  [[nodiscard]] Estimate run() const {
    return estimate(
        load(fmt::format("model: {}\ncluster: {{gpu: h100, {}}}\ntraining: {{{}}}\nparallel: {{{}}}", model,
                         cluster, training, parallel)));
  }
  [[nodiscard]] double weights() const { return held(run(), Parameters); }
  [[nodiscard]] double peak() const { return run().peak_allocated.real(); }
};

TEST(Loss, EachKernelPeaksAtItsBytesALogit) {
  for (const auto& [name, kernel] : names_of(LossKernel{})) {
    const auto peak = [loss = kernel](std::int64_t vocab) {
      Job job =
          load(fmt::format("{{model: {{base: llama-3-8b, layers: 1, hidden: 32, vocab: {}}}, cluster: {{gpu: "
                           "h100, gpus: 1}}, training: {{framework: ideal, seq_len: 8192}}}}",
                           vocab));
      job.behaviour.loss = loss;
      job.behaviour.holds_logits = true;
      job.training.fused_loss = FusedLoss::Off;
      return estimate(job).peak_allocated.real();
    };
    EXPECT_NEAR((peak(131072) - peak(65536)) / (65536.0 * 8192), bytes_a_logit(kernel), 0.2) << name;
  }
}

// huggingface/transformers#48131 measured the function alone on an H100: 81.2 GB for this model at 131,072
// tokens.
TEST(RouterLoss, TakesWhatWasMeasured) {
  const auto peak = [](std::string_view form) {
    return Trial{fmt::format("framework: transformers, seq_len: 131072, recompute: full, autocast: false, "
                             "lora: {{rank: 8}}, fused_loss: true, loss_chunks: 1024, router_loss: {}",
                             form),
                 "", "qwen3-30b-a3b"}
        .run();
  };
  EXPECT_THAT(held(peak("one_hot"), Activations) - 49 * 131072.0 * 2048 * 2, about(81.2e9, 0.06));
  EXPECT_THAT((peak("masked_one_hot").peak_allocated - peak("one_hot").peak_allocated).real(),
              about(131072.0 * 48 * 8 * 128 * (8 + 4), 1e-3));
}

// initialize_ub in Transformer Engine: eight buffers for gathers and four for reduce-scatters, from the
// driver.
TEST(TensorParallelOverlap, TakesTwelveBuffersOutsideTheAllocator) {
  const auto outside = [](const char* overlap) {
    const Estimate result = Trial{"framework: megatron, seq_len: 32768",
                                  fmt::format("tp: 8, sequence_parallel: true, overlap: {{tp: {}}}", overlap)}
                                .run();
    return (result.peak_device - result.peak_reserved).real();
  };
  EXPECT_THAT(outside("true") - outside("false"), about(12 * 32768.0 * 4096 * 2));
}

TEST(LoaderMask, TakesAByteForEachPairOfTokens) {
  const auto peak = [](const char* mask) {
    return Trial{fmt::format("framework: megatron, seq_len: 65536, loader_mask: {}", mask), "tp: 8"}.peak();
  };
  EXPECT_THAT(peak("true") - peak("false"), about(65536.0 * 65536));
}

TEST(NativeFusedLoss, KeepsFp32Logits) {
  const auto peak = [](const char* loss) {
    return Trial{fmt::format("framework: megatron, seq_len: 8192, recompute: full, fused_loss: {}", loss),
                 "zero: 1"}
        .peak();
  };
  EXPECT_EQ(peak("native"), peak("false"));
  EXPECT_GT(peak("native") - peak("true"), 2 * 8192.0 * 128256);
}

TEST(StartUp, AModelThatIsLoadedWholeMustFitWhole) {
  const auto started = [](const char* where) {
    return Trial{fmt::format("framework: fsdp, seq_len: 512, recompute: full, startup: {}", where), "zero: 3",
                 "llama-3-70b", "gpus: 64, host_memory: 1 TiB"}
        .run();
  };
  const Estimate sharded = started("sharded");
  const double whole = 4 * real(sharded.parameters);
  EXPECT_TRUE(sharded.fits);
  EXPECT_FALSE(started("gpu").fits);
  EXPECT_THAT(started("gpu").peak_allocated.real(), about(whole, 0.01));
  EXPECT_FALSE(started("host").fits);
  EXPECT_THAT(started("host").host_shortfall.real(), about(8 * whole - 1024 * kGiB.real(), 0.01));
}

TEST(Saving, HoldsOnTheHostWhatTheFrameworkCopiesThere) {
  struct Case {
    const char* training;
    const char* parallel;
    double bytes_a_weight;
  };
  for (const auto& [training, parallel, bytes] : {
           Case{"framework: transformers", "zero: 3", 8},  // Adam's moments, once the weights are written
           {"framework: transformers, save: weights", "zero: 3", 4},
           {"framework: transformers, engine: deepspeed", "zero: 3", 0},
           {"framework: transformers, engine: deepspeed, save: full", "zero: 3", 2},
           {"framework: transformers", "zero: 2", 8 * 2},  // on each rank
           {"framework: transformers, save: none", "zero: 2", 0},
           {"framework: torchtitan", "zero: 3", 0},
           {"framework: torchtitan, save: async", "zero: 3", 12.0 / 4},  // on each of four nodes
           {"framework: megatron", "zero: 1", 14.0 / 4},
           {"framework: megatron, save: full", "zero: 1, tp: 2, pp: 2", 14.0 / 2},
       }) {
    const Trial trial{fmt::format("seq_len: 512, {}", training), parallel, "llama-3-8b", "gpus: 32"};
    EXPECT_NEAR(trial.run().host_memory.real() / kLlama8b, bytes, 0.01) << training << ", " << parallel;
  }
}

TEST(Saving, CanBeWhatDoesNotFit) {
  const auto on_host = [](const char* save) {
    return Trial{fmt::format("framework: transformers, seq_len: 512, recompute: full, save: {}", save),
                 "zero: 3", "llama-3-70b", "gpus: 64, host_memory: 512 GiB"}
        .run();
  };
  EXPECT_TRUE(on_host("sharded").fits);
  EXPECT_FALSE(on_host("full").fits);

  // get_unscaled_state in Transformer Engine's FusedAdam, on a quarter of the weights.
  const auto on_gpu = [](const char* save) {
    return Trial{
        fmt::format("framework: megatron, seq_len: 128, optimizer_state_dtype: bf16, save: {}", save),
        "zero: 1", "llama-3-8b", "gpus: 4"}
        .run();
  };
  const RankMemory saving = limiting_rank(on_gpu("sharded")).memory;
  EXPECT_EQ(saving.peak_phase, "saving a checkpoint");
  EXPECT_THAT((saving.allocated - saving.resident.total()).real(), about(8 * kLlama8b / 4, 0.01));
  EXPECT_LT(on_gpu("none").peak_allocated, saving.allocated);
}

// stage3_max_live_parameters counts the head too.
TEST(DeepSpeedStage3, HoldsABillionWeightsGatheredAtTheLoss) {
  for (const char* model : {"llama-3-8b", "llama-3.2-1b"}) {
    const auto temporary = [&](const char* zero) {
      return held(Trial{"framework: deepspeed, seq_len: 4096, grad_accum: 2", zero, model}.run(), Temporary);
    };
    EXPECT_THAT(temporary("zero: 3") - temporary("zero: 2"), about(2e9, 0.08)) << model;  // and a prefetch
  }
}

// Its peak is in the update: 16 bytes a weight, the bucket, and one sub-group's gradients in 16 and in 32
// bits.
TEST(DeepSpeedStage3, WidensABillionGradientsAtATime) {
  for (const char* framework : {"deepspeed", "transformers, engine: deepspeed"}) {
    const Estimate result = Trial{fmt::format("framework: {}, seq_len: 256, recompute: full", framework),
                                  "zero: 3", "qwen2.5-32b"}
                                .run();
    EXPECT_THAT(result.peak_allocated.real() - 16 * real(result.parameters) / 8,
                about(1e9 + (2 + 4) * 1e9, 0.03))
        << framework;
  }
}

TEST(DeepSpeedStage3, GathersTheExpertsOfALayerWhole) {
  for (const auto& [model, experts] :
       {std::pair("deepseek-v3", 256 * 3 * 7168.0 * 2048), {"llama-4-maverick", 128 * 3 * 5120.0 * 8192}}) {
    const Trial trial{
        "framework: transformers, engine: deepspeed, seq_len: 256, recompute: full, lora: {rank: 8}",
        "zero: 3", model, "gpus: 64"};
    const double gathered = held(trial.run(), Temporary);
    EXPECT_GT(gathered, 2 * experts) << model;
    EXPECT_LT(gathered, 2 * experts + 5e9) << model;
  }
}

TEST(LatentAttention, PadsItsValuesForFlashAttention2) {
  const auto run = [](const char* kernel) {
    return Trial{fmt::format("framework: megatron, seq_len: 4096, attention: {}", kernel), "zero: 1, ep: 8",
                 "deepseek-v2-lite"}
        .run();
  };
  // 27 layers of 16 heads: values of 192 in place of 128, and an output of 192 beside the trimmed one.
  EXPECT_THAT(held(run("flash2"), Activations) - held(run("cudnn"), Activations),
              about(27 * 16 * 4096.0 * (64 + 192) * 2, 0.01));
  EXPECT_THAT(run("flash2").model_flops.value, about(run("cudnn").model_flops.value));
}

// MXFP8 scales rows and columns apart, so Transformer Engine keeps each matrix twice.
TEST(LoraBase, HasNoSixteenBitCopyUnderFp8Weights) {
  const auto resident = [](const char* stored) {
    const Estimate result = estimate(
        load(fmt::format("model: llama-3-8b\ncluster: {{gpu: b200, gpus: 8}}\nparallel: {{zero: "
                         "1}}\ntraining: {{framework: megatron, "
                         "seq_len: 512, precision: fp8, fp8_recipe: mx, lora: {{rank: 8}}, fp8_weights: {}}}",
                         stored)));
    return limiting_rank(result).memory.resident.total().real();
  };
  EXPECT_THAT(resident("false") - resident("true"), about(2 * 32 * kLayerMatrices, 0.02));
}

TEST(LoraBase, TakesTheBytesOfItsType) {
  const auto weights = [](const char* base) {
    return Trial{
        fmt::format("framework: transformers, seq_len: 512, lora: {{rank: 8, base_dtype: {}}}", base)}
        .weights();
  };
  EXPECT_THAT(weights("fp32") - weights("bf16"), about(2 * kLlama8b, 1e-4));
  // bitsandbytes keeps an fp32 scale for 64 weights, or a byte for them and an fp32 scale for 256 of those.
  EXPECT_THAT(weights("bf16") - weights("nf4"), about(32 * kLayerMatrices * (2 - 0.5 - 4.0 / 64), 1e-4));
  EXPECT_THAT(weights("nf4") - weights("nf4, double_quant: true"),
              about(32 * kLayerMatrices * (3 - 4.0 / 256) / 64, 1e-3));
}

TEST(LoraBase, LeavesFusedExpertsWide) {
  const auto weights = [](const char* quantized) {
    return Trial{
        fmt::format(
            "framework: transformers, seq_len: 512, lora: {{rank: 8, base_dtype: nf4, quantize_experts: {}}}",
            quantized),
        "", "mixtral-8x7b"}
        .weights();
  };
  EXPECT_THAT(weights("false") - weights("true"),
              about(32 * 8 * 3 * 4096.0 * 14336 * (2 - 0.5 - 4.0 / 64), 1e-4));
}

TEST(Lora, AdaptsAllOfGpt2sOneAttentionMatrix) {
  const Trial trial{"framework: transformers, seq_len: 512, lora: {rank: 16}", "", "gpt-2"};
  EXPECT_TRUE(trial.run().job.training.lora->targets.contains(LoraTarget::K));
}

TEST(Fsdp, WithoutAWrappingPolicyGathersTheWholeModel) {
  const Trial whole{"framework: fsdp, seq_len: 512, recompute: full", "zero: 3, shard_unit: model"};
  // Its 16-bit weights and gradients, beside the shards of fp32 weights and of Adam's moments.
  EXPECT_GE(whole.peak(), kLlama8b * (2 + 2 + 12.0 / 8));
  EXPECT_LT((Trial{whole.training, "zero: 3"}.peak()), kLlama8b * 4);
}

TEST(Buckets, HoldWhatTheJobSays) {
  const auto peak = [](const char* parallel) {
    return Trial{"framework: deepspeed, seq_len: 256", parallel}
        .peak();  // they are made after the loss's peak
  };
  const double stated = peak("zero: 2, overlap: {grad_reduce: false}, bucket_size: 2000000000");
  EXPECT_THAT(stated - peak("zero: 2, overlap: {grad_reduce: false}, bucket_size: 1000000000"),
              about(2e9, 0.01));
  // With overlap_comm a second one fills while the first is reduced.
  EXPECT_GE(peak("zero: 2, overlap: {grad_reduce: true}, bucket_size: 2000000000") - stated, 4e9 * 0.99);
}

TEST(QkNorm, LeavesAttentionInSixteenBits) {
  const auto step = [](const char* norm) {
    return Trial{"framework: transformers, seq_len: 16384", "",
                 fmt::format("{{base: llama-3.2-1b, qk_norm: {}}}", norm)}
        .run()
        .step_time;
  };
  EXPECT_LT(step("true") / step("false"), 1.2);
}

TEST(SoftCap, KeepsOneMoreCopyOfTheLogits) {
  const auto peak = [](const char* cap) {
    return Trial{"framework: transformers, seq_len: 16384, recompute: full", "",
                 fmt::format("{{base: llama-3.2-1b, logit_soft_cap: {}}}", cap)}
        .peak();
  };
  EXPECT_THAT(peak("true") - peak("false"), about(2 * 16384.0 * 128256, 0.01));
}

TEST(BalancedSplit, IsNeverSlowerThanAnEvenOne) {
  for (const int chunks : {1, 2, 5, 10}) {
    const auto step = [&](const std::string& split) {
      return Trial{"framework: megatron, seq_len: 8192, grad_accum: 32",
                   fmt::format("tp: 4, pp: 8, virtual_stages: {}, layers_per_stage: {}", chunks, split),
                   "llama-3-70b", "gpus: 32"}
          .run()
          .step_time.value;
    };
    std::string even;
    for (int chunk = 0; chunk < 8 * chunks; ++chunk) even += fmt::format("{}, ", 10 / chunks);
    EXPECT_LE(step("balanced"), step("[" + even + "]") * (1 + 1e-9)) << chunks;
  }
}

}  // namespace
}  // namespace rankcast::test
