// The job's keys that take one of a few words. Those that the model or the simulator reads stand with them.
#pragma once

#include <cstdint>

#include "base/enum_set.h"
#include "base/names.h"
#include "graph/mode.h"
#include "model/choices.h"
#include "sim/choices.h"

namespace rankcast {

enum class Engine : std::uint8_t { Ddp, Fsdp, DeepSpeed, Megatron };
enum class Fp8Recipe : std::uint8_t { Tensorwise, Rowwise, Blockwise, Mx };
enum class OptimizerKernel : std::uint8_t { Fused, Foreach };
/// What a CUDA graph captures. `Attention` stands for any mixer.
enum class GraphScope : std::uint8_t { Step, Layer, Attention, Mlp, Router };
enum class Method : std::uint8_t {
  Lm,
  Dpo,
  Orpo,
  Kto,
  Reward,
  Distill,
  Grpo,
  Ppo,
  OnlineDpo,
  Classify,
  Embed,
  Rerank
};
/// How samples of different lengths become a microbatch.
enum class Packing : std::uint8_t {
  None,         // rows are padded to the microbatch's longest
  MaxLength,    // rows are padded to seq_len
  PaddingFree,  // the samples are joined end to end
  Packed,       // each row is filled with whole samples, up to seq_len
};
enum class RolloutEngine : std::uint8_t { Vllm, Sglang, Transformers };
/// How checkpoints are written, from the way that takes the least memory.
enum class Save : std::uint8_t {
  None,
  Sharded,  // each rank writes its own part
  Async,    // it copies that to host memory first
  Weights,  // the first rank gathers the weights in host memory
  Full,     // and the optimizer's state
};

constexpr auto names_of(Engine /*tag*/) {
  using enum Engine;
  return std::to_array<Named<Engine>>(
      {{"ddp", Ddp}, {"fsdp", Fsdp}, {"deepspeed", DeepSpeed}, {"megatron", Megatron}});
}

constexpr auto names_of(Fp8Recipe /*tag*/) {
  using enum Fp8Recipe;
  return std::to_array<Named<Fp8Recipe>>({{"tensorwise", Tensorwise},
                                          {"rowwise", Rowwise},
                                          {"blockwise", Blockwise},
                                          {"mx", Mx},
                                          {"delayed", Tensorwise},
                                          {"mxfp8", Mx}});
}

constexpr auto names_of(OptimizerKernel /*tag*/) {
  using enum OptimizerKernel;
  return std::to_array<Named<OptimizerKernel>>({{"fused", Fused}, {"foreach", Foreach}});
}

constexpr auto names_of(GraphScope /*tag*/) {
  using enum GraphScope;
  return std::to_array<Named<GraphScope>>(
      {{"step", Step}, {"layer", Layer}, {"attention", Attention}, {"mlp", Mlp}, {"router", Router}});
}

constexpr auto names_of(Method /*tag*/) {
  using enum Method;
  return std::to_array<Named<Method>>({{"lm", Lm},
                                       {"dpo", Dpo},
                                       {"orpo", Orpo},
                                       {"kto", Kto},
                                       {"reward", Reward},
                                       {"distill", Distill},
                                       {"grpo", Grpo},
                                       {"ppo", Ppo},
                                       {"online_dpo", OnlineDpo},
                                       {"classify", Classify},
                                       {"embed", Embed},
                                       {"rerank", Rerank},
                                       {"sft", Lm},
                                       {"pretrain", Lm},
                                       {"cpo", Orpo},
                                       {"simpo", Orpo},
                                       {"rloo", Grpo},
                                       {"dapo", Grpo}});
}

constexpr auto names_of(Packing /*tag*/) {
  using enum Packing;
  return std::to_array<Named<Packing>>({{"none", None},
                                        {"max_length", MaxLength},
                                        {"padding_free", PaddingFree},
                                        {"packed", Packed},
                                        {"false", None},
                                        {"true", Packed}});
}

constexpr auto names_of(RolloutEngine /*tag*/) {
  using enum RolloutEngine;
  return std::to_array<Named<RolloutEngine>>(
      {{"vllm", Vllm}, {"sglang", Sglang}, {"transformers", Transformers}});
}

constexpr auto names_of(Save /*tag*/) {
  using enum Save;
  return std::to_array<Named<Save>>(
      {{"none", None}, {"sharded", Sharded}, {"async", Async}, {"weights", Weights}, {"full", Full}});
}

/// Whether a step starts by generating its samples.
constexpr bool generates(Method method) {
  return method == Method::Grpo || method == Method::Ppo || method == Method::OnlineDpo;
}

}  // namespace rankcast
