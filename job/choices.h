// The job's keys that take one of a few words.
#pragma once

#include <cstdint>

#include "base/names.h"

namespace rankcast {

enum class Engine : std::uint8_t { Ddp, Fsdp, DeepSpeed };
enum class Mode : std::uint8_t { Train, Eval, Predict };
enum class Fp8Recipe : std::uint8_t { Tensorwise, Rowwise, Blockwise, Mx };
enum class Optimizer : std::uint8_t { Adam, Adam8bit, Lion, Adafactor, Sgd, Muon };
enum class Recompute : std::uint8_t { None, Selective, Op, Full };
enum class Module : std::uint8_t { Attention, Mlp, Moe, MoeAct, Norm, MlaUp };
enum class Offload : std::uint8_t { Optimizer, Parameters, Activations };
enum class LoraTarget : std::uint8_t { Q, K, V, O, Gate, Up, Down };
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
enum class CpComm : std::uint8_t { Ring, AllGather, AllToAll };
enum class MoeDispatcher : std::uint8_t { AllToAll, AllGather, DeepEp };
enum class Axis : std::uint8_t { Tp, Cp, Ep, Dp, Pp };

template <class Enum>
struct EnumSet {
  std::uint32_t bits = 0;

  constexpr void insert(Enum value) { bits |= 1U << static_cast<unsigned>(value); }
  [[nodiscard]] constexpr bool contains(Enum value) const {
    return (bits >> static_cast<unsigned>(value) & 1U) != 0;
  }
  [[nodiscard]] constexpr bool empty() const { return bits == 0; }
  friend constexpr bool operator==(EnumSet, EnumSet) = default;
};

}  // namespace rankcast
