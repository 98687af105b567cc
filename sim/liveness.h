// When each storage is allocated and freed. A block that repeats has its events once: what it saves is
// allocated in every forward round and freed in every backward round, so the counts come out right.
#pragma once

#include <vector>

#include "model/graph/program.h"
#include "sim/memory_kind.h"

namespace rankcast {

/// Views and results written in place share the storage of another tensor.
struct Storages {
  std::vector<TensorId> of;       // by tensor: the tensor that owns its storage
  std::vector<MemoryKind> kinds;  // by owner
};

Storages find_storages(const Program& program);

struct MemoryEvent {
  enum class Change : std::uint8_t { Allocate, Free, Evict, Reload };

  BlockId block = 0;
  Phase phase = Phase::Resident;
  Change change = Change::Allocate;
  TensorId storage = kNone;
  OpId op = kNone;

  /// 1 where the GPU holds more after it, and -1 where less.
  [[nodiscard]] std::int64_t sign() const {
    return change == Change::Allocate || change == Change::Reload ? 1 : -1;
  }
};

/// In order of time within each block and phase. An op's outputs are allocated before its inputs are freed.
std::vector<MemoryEvent> find_memory_events(const Program& program, const Storages& storages);

}  // namespace rankcast
