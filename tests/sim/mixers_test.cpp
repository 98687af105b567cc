// Hybrid and sparse layers in a job: what they save, what their kernels take, and how they are split.
#include <fstream>
#include <map>

#include "base/document.h"
#include "base/values.h"
#include "sim/jobs.h"

namespace rankcast::test {
namespace {

struct LayerBytes {
  double saved;
  double peak;  // of its forward and then its backward
};

LayerBytes bytes_of_layer(const std::string& model, std::string_view training) {
  const Job job =
      load(fmt::format("{{model: {}, cluster: {{gpu: h100, gpus: 1}}, training: {{{}}}}}", model, training));
  const Workload workload = prepare(job, traits_of(schedule_of(job, Listing::Whole)));
  const auto& blocks = workload.lowered->program.blocks;
  // The last, as a tower comes before the language model.
  const auto layer = static_cast<BlockId>(
      blocks.rend() - std::ranges::find_if(blocks.rbegin(), blocks.rend(), &Block::is_layer) - 1);
  MemorySummary passes = workload.ledgers.front().section(section_of(layer, Phase::Forward));
  const Bytes saved = passes.net[MemoryKind::Activations];
  passes.append(workload.ledgers.front().section(section_of(layer, Phase::Backward)));
  return {saved.real(), passes.peak.real()};
}

double saved_by_layer(const std::string& model, std::string_view training) {
  return bytes_of_layer(model, training).saved;
}

constexpr std::string_view kEager = "framework: transformers, master_weights: false, seq_len: 512";
constexpr std::string_view kV4 =
    "deepseek_v4, num_attention_heads: 6, head_dim: 96, q_lora_rank: 80, o_groups: 3, o_lora_rank: 40, "
    "index_n_heads: 4, index_head_dim: 32, index_topk: 16, compress_ratios: ";

std::string mixer_alone(std::string_view config, int streams = 1) {
  return fmt::format(
      "{{base: {{hidden_size: 192, num_hidden_layers: 1, vocab_size: 320, model_type: {}}}, "
      "one_part_layers: true, hyper_connections: {{streams: {}}}}}",
      config, streams);
}

// The figures are the distinct storages, weights apart, that PyTorch's saved-tensor hooks saw in the forward
// of each module of transformers 5.17: on a CPU, in bf16, for one sequence of 512 tokens.
TEST(Mixers, FallbacksSaveWhatPyTorchSaves) {
  constexpr double kLayerNorm = 512 * 6 * 192;  // the eager norm before the module
  const std::string v4(kV4);
  for (const auto& [config, bytes] : std::to_array<std::pair<std::string, double>>({
           {"mamba, state_size: 12", 38'038'272},
           {"jamba, num_experts: 1, mamba_d_state: 12", 38'142'720},
           {"nemotron_h, hybrid_override_pattern: M, mamba_num_heads: 12, mamba_head_dim: 48, n_groups: 3, "
            "ssm_state_size: 80, chunk_size: 64",
            28'250'354},
           {"granitemoehybrid, mamba_n_heads: 6, mamba_d_state: 128", 24'911'898},
           {"qwen3_5, linear_num_key_heads: 3, linear_num_value_heads: 6, linear_key_head_dim: 48, "
            "linear_value_head_dim: 80",
            18'655'984},
           {"kimi_linear, linear_num_heads: 3, linear_head_dim: 48", 73'916'664},
           {"lfm2, layer_types: [conv]", 1'377'024},
           {v4 + "[0]", 7'286'784},
           {v4 + "[4]", 11'809'792},
           {v4 + "[128]", 7'707'920},
       })) {
    EXPECT_THAT(saved_by_layer(mixer_alone(config), kEager) - kLayerNorm, about(bytes, 0.05)) << config;
  }
  // Beyond the module that reads the streams, the layer saves its branch's result.
  const double streams =
      saved_by_layer(mixer_alone(v4 + "[0]", 3), kEager) - saved_by_layer(mixer_alone(v4 + "[0]"), kEager);
  EXPECT_THAT(streams - 512 * 2 * 192, about(4'011'776, 0.05));
}

// tests/oracle/mixers.py takes the figures.
TEST(Mixers, FusedScansSaveAndPeakAsTheirPackagesAllocate) {
  std::ifstream fixture(RANKCAST_SOURCE_DIR "/tests/oracle/mixers.jsonl");
  int cases = 0;
  for (std::string line; std::getline(fixture, line); ++cases) {
    const Node record = parse_document(line, Place::in("mixers.jsonl"), Syntax::Json);
    std::string config;
    for (const Node& value : record.find("config")->children())
      config += fmt::format("{}: {}, ", value.key(), value.scalar());
    const double tokens = as_number(*record.find("tokens"));
    const auto [saved, peak] = bytes_of_layer(
        fmt::format("{{base: {{{}num_hidden_layers: 1, vocab_size: 320}}, one_part_layers: true}}", config),
        fmt::format("framework: transformers, master_weights: false, seq_len: {}, fused_mixers: true",
                    tokens));
    const double layer_norm = tokens * 6 * 512;
    EXPECT_THAT(saved - layer_norm, about(as_number(*record.find("saved")), 0.05)) << line;
    EXPECT_THAT(peak - layer_norm, about(as_number(*record.find("peak")), 0.08)) << line;
  }
  EXPECT_EQ(cases, 9);
}

// In bytes a token: the layer's input and its norm, the projection, and what the kernels keep.
TEST(Mixers, FusedKernelsSaveWhatTheirSourceSays) {
  const auto saved = [](std::string_view config, std::string_view framework) {
    return saved_by_layer(mixer_alone(config), fmt::format("framework: {}, seq_len: 512", framework)) / 512 -
           4 * 192;
  };
  constexpr double kInner = 128 * 64;
  constexpr double kProjected = 2 * kInner + 2 * 8 * 128 + 128;
  EXPECT_THAT(saved("nemotron_h, hybrid_override_pattern: M", "ideal"),
              about(2 * kProjected + 2 * kInner, 0.001));
  EXPECT_THAT(saved("nemotron_h, hybrid_override_pattern: M", "megatron"),
              about(2 * kProjected + 6 * kInner, 0.001));
  EXPECT_THAT(saved("qwen3_5", "megatron"),
              about(32 * (4 * 128 + 2 * 128 + 2 * 64) + 2 * 8192 + 6 * 32 * 128, 0.005));
}

TEST(Mixers, TransformersFallsBackAndSaysSo) {
  const auto job = [](std::string_view training) {
    return run(fmt::format(
        "{{model: {{base: nemotron-3-super-120b-a12b, layers: 1}}, cluster: {{gpu: h100, gpus: 1}}, "
        "training: {{seq_len: 4096, framework: {}}}}}",
        training));
  };
  const Estimate fallback = job("transformers");
  const Estimate fused = job("transformers, fused_mixers: true");
  EXPECT_THAT(fallback.warnings, testing::Contains(testing::HasSubstr("mamba-ssm")));
  EXPECT_THAT(fused.warnings, testing::Each(testing::Not(testing::HasSubstr("mamba-ssm"))));
  // One broadcast product: fp32, by chunk, heads and state.
  EXPECT_GT((fallback.peak_allocated - fused.peak_allocated).real(), 4096.0 * 4 * 128 * 128 * 128);
  EXPECT_TRUE(job("megatron").job.training.fused_mixers);
}

struct Pass {
  double milliseconds = 0;
  double launches = 0;
};

/// The forward and backward of the ops of a model's one layer whose names start with `name`.
std::array<Pass, 2> passes_of(std::string_view name, std::string_view model, std::string_view gpu,
                              std::string_view training) {
  const Job job = load(
      fmt::format("{{model: {}, cluster: {{gpu: {}, gpus: 1}}, training: {{{}}}}}", model, gpu, training));
  const Workload workload = prepare(job, traits_of(schedule_of(job, Listing::Whole)));
  const Program& program = workload.lowered->program;
  std::array<Pass, 2> passes{};
  for (const OpId id : program.order) {
    const Op& op = program.ops[id];
    const std::optional<Kernel>& kernel = workload.counts.front().instructions[id].kernel;
    const bool is_named =
        name == "scan" ? op.name.ends_with(".scan") && op.flops > Flops{} : op.name.starts_with(name);
    if (!kernel || !is_named || !is_pass(op.phase) || !program.blocks[op.block].is_layer) continue;
    Pass& pass = passes.at(op.backward ? 1 : 0);
    pass.milliseconds += 1e3 * isolated_time(job.cluster->gpu(), *kernel).value;
    pass.launches += op.launches;
  }
  return passes;
}

std::array<Pass, 2> passes_of(std::string_view name, std::string_view keys, std::string_view gpu,
                              std::int64_t tokens) {
  return passes_of(name, fmt::format("{{base: llama-3-8b, layers: 1, {}}}", keys), gpu,
                   fmt::format("framework: ideal, seq_len: {}", tokens));
}

constexpr double kMillisecondsALaunch = 0.02;  // of the host, in eager PyTorch

/// A case of bench/gpu/mixers.py.
std::string measured_mixer(const Node& record) {
  const auto size = [&](std::string_view key) { return as_integer(*record.find(key)); };
  const std::int64_t heads = size("heads");
  const std::map<std::string, std::string> configs{
      {"G", fmt::format("qwen3_5_text, linear_num_key_heads: {}, linear_num_value_heads: {}",
                        std::min(size("groups"), heads), heads)},
      {"K", fmt::format("kimi_linear, linear_num_heads: {}", heads)},
      {"M", fmt::format(
                "nemotron_h, hybrid_override_pattern: M, mamba_num_heads: {}, n_groups: {}, chunk_size: {}",
                heads, size("groups"), size("chunk"))},
      {"S", fmt::format("jamba, num_experts: 1, mamba_expand: {}", real(heads) / 2048)}};
  return fmt::format(
      "{{base: {{hidden_size: 2048, num_hidden_layers: 1, vocab_size: 320, model_type: {}}}, "
      "one_part_layers: true}}",
      configs.at(record.find("kind")->scalar()));
}

// Where kernels are shorter than their launches, the host sets the time. A fallback is then held to the count
// of its launches, and a fused scan to nothing, as the profiler does not say what those cost.
TEST(Mixers, TakeWhatAnH100Took) {
  std::ifstream fixture(RANKCAST_SOURCE_DIR "/tests/oracle/mixers_h100.jsonl");
  int timings = 0;
  for (std::string line; std::getline(fixture, line);) {
    const Node record = parse_document(line, Place::in("mixers_h100.jsonl"), Syntax::Json);
    const auto number = [&](const std::string& path) { return as_number(*record.find_path(path)); };
    const bool fused = as_bool(*record.find("fused"));
    const bool is_whole = record.find("part")->scalar() == "mixer";
    const std::string training = fmt::format(
        "framework: transformers, master_weights: false, fused_mixers: {}, seq_len: {}, micro_batch: {}",
        fused, number("tokens"), number("batch"));
    const std::array passes = passes_of(is_whole ? "" : "scan", measured_mixer(record), "h100", training);
    for (const auto& [name, pass] :
         {std::pair<std::string, Pass>("forward", passes[0]), {"backward", passes[1]}}) {
      if (record.find(name) == nullptr) continue;
      const double gpu = number(name + ".ms");
      const double host = number(name + ".launches") * kMillisecondsALaunch;
      if (fused && host > gpu) continue;
      EXPECT_THAT(std::max(pass.milliseconds, fused ? 0 : pass.launches * kMillisecondsALaunch),
                  about(std::max(gpu, host), 0.2))
          << name << " of " << line;
      ++timings;
    }
    if (!is_whole) continue;
    const double layer_norm = number("tokens") * 6 * 2048;
    const auto [saved, peak] = bytes_of_layer(measured_mixer(record), training);
    EXPECT_THAT(saved - layer_norm, about(number("forward.left"), 0.05)) << line;
    EXPECT_THAT(peak - layer_norm, about(number("forward.left") + number("backward.peak"), 0.05)) << line;
  }
  EXPECT_GE(timings, 60);
}

// The sources are in docs/layers.md. The model's constants were set by the timings of the scans.
TEST(Mixers, KernelsTakeTheirPublishedTimes) {
  const auto delta = [](char letter, int key_heads, int value_heads) {
    return fmt::format("pattern: {}, delta_net: {{key_heads: {}, value_heads: {}}}", letter, key_heads,
                       value_heads);
  };
  struct Timing {
    std::string_view name;
    std::string keys;
    std::string_view gpu;
    std::int64_t tokens;
    double forward;
    double backward = 0;
  };
  const std::string mamba = "pattern: M, mamba: {width: 8192, heads: 128}";
  for (const auto& [name, keys, gpu, tokens, forward, backward] : std::to_array<Timing>({
           {"scan", delta('G', 16, 32), "h200", 8192, 0.472, 1.444},
           {"scan", delta('G', 16, 32), "h200", 32768, 1.890, 5.697},
           {"scan", delta('G', 2, 8), "h200", 8192, 0.234},
           {"scan", delta('G', 96, 96), "gb200", 8192, 1.265, 4.738 - 1.265},
           {"scan", delta('G', 96, 96), "h20", 8192, 3.20},
           {"scan", delta('K', 96, 96), "h20", 8192, 4.84},
           {"scan", delta('K', 96, 96), "h100", 8192, 3.67},
           {"scan", mamba, "h100", 8192, 0.65},
           {"convolution", "pattern: M, mamba: {width: 4096, heads: 64, groups: 8}", "h100", 8192, 0.082},
           {"streams", "hyper_connections: {streams: 4}", "h100", 8192, 0.84},
       })) {
    const std::array passes = passes_of(name, keys, gpu, tokens);
    EXPECT_THAT(passes[0].milliseconds, about(forward, 0.2)) << keys << " on " << gpu;
    if (backward > 0) {
      EXPECT_THAT(passes[1].milliseconds, about(backward, 0.2)) << keys << " on " << gpu;
    }
  }
  // An eighth of the tokens take almost half as long, as the GPU waits for the host.
  EXPECT_THAT(passes_of("scan", mamba, "h100", 1024)[0].launches * kMillisecondsALaunch, about(0.30, 0.2));
}

std::string split_job(std::string_view keys, std::string_view parallel) {
  return fmt::format(
      "{{model: {{base: llama-3-8b, layers: 2, {}}}, cluster: {{gpu: h100, gpus: 4}}, "
      "training: {{framework: ideal, seq_len: 1024}}, parallel: {{{}}}}}",
      keys, parallel);
}

TEST(Mixers, AScanTradesTokensForHeads) {
  const Estimate result = run(split_job(
      "pattern: M, one_part_layers: true, mamba: {width: 512, heads: 8, groups: 2, state: 16}", "cp: 4"));
  // The projection goes there and the result comes back, in both passes of both layers.
  const auto exchange = [](int channels) {
    return fmt::format("4 all_to_all of {} B on 4", 2 * 256 * channels);
  };
  EXPECT_THAT(collectives_of(result),
              testing::IsSupersetOf({exchange(2 * 512 + 2 * 2 * 16 + 8), exchange(512)}));
}

TEST(Mixers, LayoutsThatNoFrameworkRunsAreRefused) {
  for (const auto& [keys, parallel, named] : std::to_array<std::array<std::string_view, 3>>({
           {"pattern: M, mamba: {width: 512, heads: 8}", "tp: 2", "mamba.groups"},
           {"pattern: G, delta_net: {key_heads: 2, value_heads: 4}", "tp: 2, cp: 2", "delta_net.key_heads"},
           {"pattern: K, delta_net: {key_heads: 4, value_heads: 4}", "cp: 2", "Kimi"},
           {"pattern: D, indexer: {heads: 2, top_k: 64}", "cp: 2, cp_comm: ring", "all_gather"},
           {"sliding_window: 64, compressed: {q_rank: 64, out_rank: 64}", "tp: 2", "compressed"},
           {"shared_kv: {layers: 1}", "pp: 2", "shared keys"},
       })) {
    const std::string job = split_job(keys, parallel);
    EXPECT_THAT([&] { load(job); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(std::string(named))));
  }
}

}  // namespace
}  // namespace rankcast::test
