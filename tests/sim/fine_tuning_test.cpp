// The mechanisms of fine-tuning: against PyTorch's memory tracker where it can run them, and else against the
// arithmetic of their sources.
#include <cmath>
#include <fstream>
#include <numeric>

#include "sim/jobs.h"
#include "support/errors.h"

namespace rankcast::test {
namespace {

// tests/oracle/fine_tuning.py takes the figures.
TEST(FineTuning, PeaksAsPyTorchsTrackerDoes) {
  std::ifstream fixture(RANKCAST_SOURCE_DIR "/tests/oracle/fine_tuning.jsonl");
  int cases = 0;
  for (std::string line; std::getline(fixture, line); ++cases) {
    const Node record = parse_document(line, Place::in("fine_tuning.jsonl"), Syntax::Json);
    const Estimate result = estimate(load_job(*record.find("job"), {}));
    const Bytes unseen = result.job.cluster->gpu().blas_workspace * 2;  // fake tensors call no cuBLAS
    EXPECT_THAT((result.peak_allocated - unseen).real(), about(as_number(*record.find("peak_bytes")), 0.02))
        << record.find("name")->scalar();
  }
  EXPECT_GE(cases, 40);
}

// bench/gpu/measure_steps.py takes the figures.
TEST(FineTuning, PredictsTheStepsOfARealGpu) {
  std::ifstream fixture(RANKCAST_SOURCE_DIR "/bench/gpu/h200-runs.jsonl");
  std::vector<double> memory_errors;
  std::vector<double> time_errors;
  for (std::string line; std::getline(fixture, line);) {
    const Node run = parse_document(line, Place::in("h200-runs.jsonl"), Syntax::Json);
    SCOPED_TRACE(run.find("id")->scalar());
    const Node& measured = *run.find("measured");
    const Estimate result = estimate(load_job(*run.find("job"), {}));
    if (measured.find("oom") != nullptr) {
      EXPECT_NE(result.verdict, Verdict::Fits);
      continue;
    }
    const double memory = result.peak_allocated.real() / as_number(*measured.find("peak_allocated_bytes"));
    const double time = result.step_time.value / as_number(*measured.find("step_time_s"));
    EXPECT_THAT(memory, about(1, 0.07));
    EXPECT_THAT(time, about(1, 0.36));
    memory_errors.push_back(std::abs(memory - 1));
    time_errors.push_back(std::abs(time - 1));
  }
  ASSERT_GE(memory_errors.size(), 90U);
  const auto mean = [](const std::vector<double>& all) {
    return std::reduce(all.begin(), all.end()) / real(std::ssize(all));
  };
  EXPECT_LT(mean(memory_errors), 0.008);
  EXPECT_LT(mean(time_errors), 0.1);
}

constexpr double kTuningTokens = 16384;
constexpr double kTuningHidden = 4096;
constexpr double kTuningState = 2 * kTuningTokens * kTuningHidden;  // bytes of one hidden state

/// Mistral 7B on long sequences, whose peak lies in a layer.
Estimate tune(std::string_view training, std::string_view rest = "", std::string_view cluster = "gpus: 1") {
  return run(
      fmt::format("model: mistral-7b\ncluster: {{gpu: a100-sxm-80gb, {}}}\n{}\n"
                  "training: {{framework: transformers, seq_len: 16384, {}}}",
                  cluster, rest, training));
}

double tuned_peak(std::string_view training, std::string_view rest = "",
                  std::string_view cluster = "gpus: 1") {
  return tune(training, rest, cluster).peak_allocated.real();
}

// The reference runs of IBM's fms-acceleration hold exactly 30 more hidden states under FSDP 1 than on one
// GPU.
TEST(FineTuning, FirstFsdpLeaksTheInputsOfFrozenReentrantLayers) {
  const auto growth = [](std::string_view keys) {
    const auto at = [&](int batch) {
      return tuned_peak(
          fmt::format(
              "recompute: full, lora: {{rank: 8}}, fused_loss: true, loss_chunks: 8, micro_batch: {}, {}",
              batch, keys),
          "parallel: {zero: 3}", "gpus: 2");
    };
    return (at(2) - at(1)) / kTuningState;
  };
  EXPECT_THAT(growth("fsdp_version: 1") - growth("fsdp_version: 2"), about(30, 0.01));
  EXPECT_THAT(growth("fsdp_version: 1, reentrant: false"),
              about(growth("fsdp_version: 2, reentrant: false"), 1e-3));
}

TEST(FineTuning, EightBitLayersKeepTheirInputsUnlessACheckpointIsReentrant) {
  const auto more_in_a_layer = [](std::string_view keys) {
    const auto activations = [&](std::string_view type) {
      return held(tune(fmt::format("lora: {{rank: 8, targets: [v], base_dtype: {}}}, {}", type, keys)),
                  MemoryKind::Activations);
    };
    return (activations("int8") - activations("nf4")) / 32 / kTuningState;
  };
  constexpr double kOfDown = 2 * 14336 / kTuningHidden;  // its input, and as many outliers
  // Attention keeps its own output anyway, and the adapter of v the input of attention.
  EXPECT_THAT(more_in_a_layer(""), about(1 + kOfDown, 1e-3));
  EXPECT_THAT(more_in_a_layer("recompute: full"), about(3 + kOfDown, 1e-2));
  EXPECT_LT(more_in_a_layer("recompute: full, reentrant: true"), 0.01);
}

TEST(FineTuning, JoinedRowsAreOneSquareToAKernelThatTakesAMask) {
  const auto with = [](std::string_view keys) {
    return run(fmt::format(
        "{{model: llama-3.2-1b, cluster: {{gpu: h100, gpus: 1}}, training: {{framework: transformers, {}}}}}",
        keys));
  };
  for (const char* kernel : {"sdpa", "unfused"}) {
    const Estimate joined =
        with(fmt::format("seq_len: 1024, micro_batch: 4, packing: padding_free, attention: {}", kernel));
    const Estimate one = with(fmt::format("seq_len: 4096, document_len: 1024, attention: {}", kernel));
    EXPECT_EQ(joined.peak_allocated, one.peak_allocated) << kernel;
    EXPECT_DOUBLE_EQ(joined.step_time.value, one.step_time.value) << kernel;
  }
}

TEST(FineTuning, LigersActivationSavesTwoTensorsOfThree) {
  const auto activations = [](std::string_view fused) {
    return held(tune(fmt::format("lora: {{rank: 8}}, fused: {{activation: {}}}", fused)),
                MemoryKind::Activations);
  };
  EXPECT_THAT((activations("false") - activations("true")) / 32, about(2 * kTuningTokens * 14336));
}

TEST(FineTuning, AFusedKernelBehindFp32LogitsHoldsEightBytesOfTwelve) {
  const auto peak = [](std::string_view loss) {
    return tuned_peak(fmt::format("lora: {{rank: 8}}, fused_loss: {}", loss));
  };
  EXPECT_THAT(peak("false") - peak("on_fp32_logits"), about(4 * kTuningTokens * 32000, 1e-3));
}

TEST(FineTuning, TilesRunTheMlpOnceMore) {
  const auto forwards = [](std::string_view keys) {
    const Estimate result =
        estimate(load(fmt::format("{{model: mistral-7b, cluster: {{gpu: h100}}, training: {{framework: "
                                  "transformers, seq_len: 4096, {}}}}}",
                                  keys)),
                 {.ops = true});
    return std::ranges::count_if(result.ops, [](const OpUse& op) {
      return op.name.ends_with("mlp.up") && op.op == "matmul" && op.pass != "backward";
    });
  };
  EXPECT_EQ(forwards(""), 1);
  EXPECT_EQ(forwards("mlp_chunks: 4"), 2);
  EXPECT_EQ(forwards("mlp_chunks: 4, recompute: full"), 3);
}

TEST(FineTuning, PagedStateTakesOnlyTheRoomThatIsLeft) {
  const Estimate plain = tune("recompute: full, master_weights: false, optimizer: adam-8bit");
  const Estimate paged =
      tune("recompute: full, master_weights: false, optimizer: adam-8bit, paged_optimizer: true");
  const double state = 2 * real(plain.parameters) + 6 * 32000 * kTuningHidden;  // the embedding's is fp32
  EXPECT_THAT((plain.peak_allocated - paged.peak_allocated).real(), about(state, 1e-3));
  EXPECT_THAT(paged.peak_device.real(), about(plain.peak_device.real(), 0.01));
  EXPECT_FALSE(tune("recompute: full").fits);
  EXPECT_TRUE(tune("recompute: full, paged_optimizer: true").fits);
}

// The update reads and writes a 16-bit gradient and weight, two moments and a master copy.
TEST(FineTuning, NvmeFreesTheHostAndCostsItsTraffic) {
  const auto with = [](std::string_view keys) {
    return tune(fmt::format("recompute: full, {}", keys), "parallel: {zero: 3}",
                "gpus: 2, nvme_bandwidth: 10 GB/s");
  };
  const Estimate host = with("offload: [optimizer]");
  const Estimate disks = with("nvme: [optimizer]");
  EXPECT_THAT((host.host_memory - disks.host_memory).real(), about(12 * real(host.parameters), 1e-3));
  EXPECT_THAT((disks.step_time - host.step_time).value, about(2 * 16 * real(host.parameters) / 10e9, 1e-3));
}

TEST(FineTuning, FoldsAsItWalks) {
  for (const char* keys : {
           "recompute: full, mlp_chunks: 3, loss_chunks: 4, offload: [activations]",
           "recompute: full, reentrant: false, mlp_chunks: 3, optimizer_in_backward: true",
           "recompute: full, fsdp_version: 1, lora: {rank: 8, targets: [q, head], dropout: true, "
           "modules_to_save: all}",
           "engine: deepspeed, grad_accum: 2, label_smoothing: true",
       }) {
    const Job job = load(fmt::format(
        "{{model: {{base: llama-3.2-1b, layers: 4}}, cluster: {{gpu: h100, gpus: 2}}, parallel: {{zero: 3}}, "
        "training: {{framework: transformers, seq_len: 512, {}}}}}",
        keys));
    const Estimate folded = estimate(job);
    const Estimate walked = estimate(job, {.fold = false});
    EXPECT_EQ(folded.peak_device, walked.peak_device) << keys;
    EXPECT_THAT(folded.step_time.value, about(walked.step_time.value)) << keys;
  }
}

TEST(FineTuning, RefusesWhatNoEngineDoes) {
  EXPECT_REFUSED(tune("optimizer_in_backward: true, grad_accum: 2"), "use grad_accum = 1");
  EXPECT_REFUSED(tune("optimizer_in_backward: true, engine: deepspeed"), "needs PyTorch's own optimizer");
  EXPECT_REFUSED(tune("nvme: [optimizer]"), "only DeepSpeed's stage 3");
}

TEST(FineTuning, VaryingLengthsFillTheCacheUnlessSegmentsExpand) {
  const auto cached = [](std::string_view keys) {
    const Estimate result = tune(fmt::format("recompute: full, lora: {{rank: 8}}, {}", keys));
    return (result.peak_reserved - result.peak_allocated).real();
  };
  EXPECT_GT(cached("mean_seq_len: 2000") - cached(""), 12 * kTuningTokens * 32000);
  EXPECT_LT(cached("mean_seq_len: 2000, steps: 1") - cached(""), 0.2 * 12 * kTuningTokens * 32000);
  EXPECT_THAT(cached("mean_seq_len: 2000, loss_chunks: 8"), about(cached("loss_chunks: 8")));
  EXPECT_THAT(cached("mean_seq_len: 2000, packing: max_length"), about(cached("")));
  EXPECT_THAT(cached("mean_seq_len: 2000, expandable_segments: true"),
              about(cached("expandable_segments: true")));
}

TEST(FineTuning, FilesThatStateTheRetiredTensorsStillOpen) {
  EXPECT_EQ(tuned_peak("", "calibration: {frameworks: {transformers: {extra_saved_hidden: 3.8}}}"),
            tuned_peak(""));
  Behaviour behaviour;
  EXPECT_NO_THROW(
      apply_behaviour(parse_document("extra_saved_hidden: 2", Place::in("profile.yaml")), behaviour));
}

}  // namespace
}  // namespace rankcast::test
