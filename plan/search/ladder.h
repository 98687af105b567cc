// The ways to trade time for memory within one layout. Each rung does the work of its parent and more, so it
// is no faster, and is tried only where the parent does not fit:
//
//   nothing ─┬► cheap modules ─► more modules ─► ...
//            ├► selective ─► op
//            ├► some layers ─► all layers
//            └► a chunked loss ─► all of these again
//
// Beside each rung stand its swaps: the same with other kernels than the fastest, whose buffers may be
// smaller.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/settings.h"

namespace rankcast {

struct Rung {
  // Each is none where the search does not state it.
  std::optional<Recompute> recompute;
  const SettingValue* modules = nullptr;
  const SettingValue* loss_chunks = nullptr;
  /// It stands for each count of recomputed layers, from one to all but one of a chunk's.
  bool partial = false;
  bool drops_graphs = false;  // the CUDA graphs that the search began with cannot capture it
  std::vector<std::size_t> children;

  void state_in(JobSpec& spec) const;
};

/// The root comes first.
using Ladder = std::vector<Rung>;

enum class Rungs : std::uint8_t {
  All,
  Whole,    // all layers are recomputed, or none
  Leanest,  // all layers are, where the job allows that
};

/// Of the rungs that the job's framework launches.
Ladder ladder_of(const ResolvedSpec& sample, const OpenSettings& open, Rungs rungs);

/// Another value for a setting that the search has chosen by its speed.
struct Swap {
  JobKey key = 0;
  const SettingValue* value = nullptr;  // null for the framework's default

  void state_in(JobSpec& spec) const { value != nullptr ? spec.state(key, value->value) : spec.forget(key); }
};

/// Those of one key stand together.
std::vector<Swap> swaps_of(const ResolvedSpec& sample, const OpenSettings& open);

}  // namespace rankcast
