// The choices of a strategy that take one of a few words.
#pragma once

#include <cstdint>

#include "base/names.h"

namespace rankcast {

enum class Optimizer : std::uint8_t { Adam, Adam8bit, Lion, Adafactor, Sgd, Muon };
enum class Recompute : std::uint8_t { None, Selective, Op, Full };
/// Where every rank first builds or loads the model.
enum class Startup : std::uint8_t {
  Sharded,  // only its own shards ever exist
  Gpu,      // whole, on its GPU
  Host,     // whole, in host memory
};
/// The weights that ZeRO 3 gathers at once.
enum class ShardUnit : std::uint8_t { Layer, Model };
enum class Offload : std::uint8_t { Optimizer, Parameters, Activations };
enum class ScheduleKind : std::uint8_t {
  OneFOneB,
  GPipe,
  Interleaved,
  ZbH1,
  Zb2p,
  ZbV,
  DualPipe,
  DualPipeV,
  File
};

constexpr auto names_of(Optimizer /*tag*/) {
  using enum Optimizer;
  return std::to_array<Named<Optimizer>>({{"adam", Adam},
                                          {"adam-8bit", Adam8bit},
                                          {"lion", Lion},
                                          {"adafactor", Adafactor},
                                          {"sgd", Sgd},
                                          {"muon", Muon},
                                          {"adamw", Adam},
                                          {"adamw_torch", Adam},
                                          {"adamw_torch_fused", Adam},
                                          {"adamw-8bit", Adam8bit},
                                          {"adamw_bnb_8bit", Adam8bit}});
}

constexpr auto names_of(Recompute /*tag*/) {
  using enum Recompute;
  return std::to_array<Named<Recompute>>(
      {{"none", None}, {"selective", Selective}, {"op", Op}, {"full", Full}});
}

constexpr auto names_of(Startup /*tag*/) {
  using enum Startup;
  return std::to_array<Named<Startup>>({{"sharded", Sharded}, {"gpu", Gpu}, {"host", Host}});
}

constexpr auto names_of(ShardUnit /*tag*/) {
  using enum ShardUnit;
  return std::to_array<Named<ShardUnit>>({{"layer", Layer}, {"model", Model}});
}

constexpr auto names_of(Offload /*tag*/) {
  using enum Offload;
  return std::to_array<Named<Offload>>({{"optimizer", Optimizer},
                                        {"parameters", Parameters},
                                        {"activations", Activations},
                                        {"params", Parameters}});
}

/// `File` has no word: a job names the file.
constexpr auto names_of(ScheduleKind /*tag*/) {
  using enum ScheduleKind;
  return std::to_array<Named<ScheduleKind>>({{"1f1b", OneFOneB},
                                             {"gpipe", GPipe},
                                             {"interleaved", Interleaved},
                                             {"zb-h1", ZbH1},
                                             {"zb-2p", Zb2p},
                                             {"zb-v", ZbV},
                                             {"dualpipe", DualPipe},
                                             {"dualpipe-v", DualPipeV},
                                             {"afab", GPipe},
                                             {"interleaved-1f1b", Interleaved},
                                             {"interleaved1f1b", Interleaved},
                                             {"zb-1p", ZbH1},
                                             {"zbv", ZbV},
                                             {"zbvzerobubble", ZbV},
                                             {"dualpipev", DualPipeV}});
}

}  // namespace rankcast
