// The choices of a job that shape its model's graph.
#pragma once

#include <cstdint>

#include "base/names.h"

namespace rankcast {

enum class FusedLoss : std::uint8_t {
  Off,
  On,            // one kernel on the 16-bit logits: Transformer Engine's or Liger's
  Native,        // Megatron's own fusion, which keeps an fp32 copy of the logits
  OnFp32Logits,  // a fused kernel behind a model that has already widened its logits
};
/// The parts of a layer that can be recomputed alone. Each is the bit of that number in an op's `regions`.
enum class Module : std::uint8_t { Attention, Mlp, Moe, MoeAct, Norm, MlaUp };
enum class LoraTarget : std::uint8_t { Q, K, V, O, Gate, Up, Down, Head };
/// What PEFT can train whole beside its adapters.
enum class SavedModule : std::uint8_t { Embedding, Head, Norms, Towers };
/// torchao's fake quantizers. `Int4Range` takes a gradient through each group's extremes too.
enum class Quantizer : std::uint8_t { Int8, Int4, Int4Range, Fp8, Fp4 };
enum class CpComm : std::uint8_t { Ring, AllGather, AllToAll };
enum class MoeDispatcher : std::uint8_t { AllToAll, AllGather, DeepEp, HybridEp };
/// What runs in low precision beyond the matmuls of the layers.
enum class Fp8Module : std::uint8_t { Attention, Head };
enum class Axis : std::uint8_t { Tp, Cp, Ep, Dp, Pp };

constexpr auto names_of(FusedLoss /*tag*/) {
  using enum FusedLoss;
  return std::to_array<Named<FusedLoss>>(
      {{"false", Off}, {"true", On}, {"native", Native}, {"on_fp32_logits", OnFp32Logits}});
}

constexpr auto names_of(Module /*tag*/) {
  using enum Module;
  return std::to_array<Named<Module>>({{"attention", Attention},
                                       {"mlp", Mlp},
                                       {"moe", Moe},
                                       {"moe_act", MoeAct},
                                       {"norm", Norm},
                                       {"mla_up", MlaUp},
                                       {"core_attn", Attention},
                                       {"layernorm", Norm},
                                       {"mla_up_proj", MlaUp}});
}

constexpr auto names_of(LoraTarget /*tag*/) {
  using enum LoraTarget;
  return std::to_array<Named<LoraTarget>>({{"q", Q},
                                           {"k", K},
                                           {"v", V},
                                           {"o", O},
                                           {"gate", Gate},
                                           {"up", Up},
                                           {"down", Down},
                                           {"head", Head},
                                           {"q_proj", Q},
                                           {"k_proj", K},
                                           {"v_proj", V},
                                           {"o_proj", O},
                                           {"gate_proj", Gate},
                                           {"up_proj", Up},
                                           {"down_proj", Down},
                                           {"lm_head", Head}});
}

constexpr auto names_of(SavedModule /*tag*/) {
  using enum SavedModule;
  return std::to_array<Named<SavedModule>>({{"embedding", Embedding},
                                            {"head", Head},
                                            {"norms", Norms},
                                            {"towers", Towers},
                                            {"embed_tokens", Embedding},
                                            {"lm_head", Head},
                                            {"norm", Norms}});
}

constexpr auto names_of(Quantizer /*tag*/) {
  using enum Quantizer;
  return std::to_array<Named<Quantizer>>(
      {{"int8", Int8}, {"int4", Int4}, {"int4_range", Int4Range}, {"fp8", Fp8}, {"fp4", Fp4}});
}

constexpr auto names_of(CpComm /*tag*/) {
  using enum CpComm;
  return std::to_array<Named<CpComm>>({{"ring", Ring},
                                       {"all_gather", AllGather},
                                       {"all_to_all", AllToAll},
                                       {"p2p", Ring},
                                       {"allgather", AllGather},
                                       {"ulysses", AllToAll},
                                       {"a2a", AllToAll},
                                       {"alltoall", AllToAll}});
}

constexpr auto names_of(MoeDispatcher /*tag*/) {
  using enum MoeDispatcher;
  return std::to_array<Named<MoeDispatcher>>({{"all_to_all", AllToAll},
                                              {"all_gather", AllGather},
                                              {"deepep", DeepEp},
                                              {"hybridep", HybridEp},
                                              {"alltoall", AllToAll},
                                              {"allgather", AllGather},
                                              {"flex", DeepEp}});
}

/// Whether one library's kernels both sort the tokens and send them.
constexpr bool is_fused(MoeDispatcher dispatcher) { return dispatcher >= MoeDispatcher::DeepEp; }

constexpr auto names_of(Fp8Module /*tag*/) {
  return std::to_array<Named<Fp8Module>>({{"attention", Fp8Module::Attention}, {"head", Fp8Module::Head}});
}

constexpr auto names_of(Axis /*tag*/) {
  using enum Axis;
  return std::to_array<Named<Axis>>({{"tp", Tp}, {"cp", Cp}, {"ep", Ep}, {"dp", Dp}, {"pp", Pp}});
}

}  // namespace rankcast
