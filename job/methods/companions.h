// The models that a method runs beside the one that it trains: a job's section `models`.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/key_info.h"
#include "job/job.h"
#include "job/keys/key_set.h"

namespace rankcast {

struct Path;

enum class ModelRole : std::uint8_t { Reference, Teacher, Reward, Critic };

constexpr auto names_of(ModelRole /*tag*/) {
  using enum ModelRole;
  return std::to_array<Named<ModelRole>>(
      {{"reference", Reference}, {"teacher", Teacher}, {"reward", Reward}, {"critic", Critic}});
}

/// One entry of `models`, as it was stated.
struct StatedCompanion {
  ModelRole role = ModelRole::Reference;
  Place place;
  bool removed = false;                      // by `false`
  std::shared_ptr<const Transformer> model;  // null: the job's
  std::int64_t gpus = 0;                     // of its own, beyond the cluster's
  std::vector<std::pair<JobKey, Node>>
      keys;  // of `training` and `parallel`, in which it differs from the job
};

/// One that takes part in the step.
struct Companion {
  ModelRole role = ModelRole::Reference;
  std::shared_ptr<const Transformer> model;
  Training training;
  Parallel parallel;
  bool shares_weights = false;             // it is the trained model's base, with the adapters off
  bool shares_layout = false;              // its layers lie on the same stages as the trained model's
  std::shared_ptr<const Cluster> cluster;  // null: it shares the trained model's GPUs
};

struct Companions {
  std::vector<StatedCompanion> stated;
  std::vector<Companion> resolved;  // empty until the job is
};

std::span<const KeyInfo> companion_keys();

/// The job's cluster, cut down or widened to this many healthy GPUs.
std::shared_ptr<const Cluster> cluster_of(const Job& job, std::int64_t gpus);
/// Those of the cluster, with those that the engine and the further models have to themselves.
std::int64_t all_gpus(const Job& job);

/// Of a resolved job; null where the role is empty.
const Companion* companion_of(const Job& job, ModelRole role);

Companions read_companions(const Node& section, const Path& folder, std::vector<std::string>& warnings);

/// Null where the job states none.
Node to_node(const Companions& companions);

}  // namespace rankcast
