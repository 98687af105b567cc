#include "job/methods/companions.h"

#include <algorithm>
#include <deque>

#include "base/values.h"
#include "job/keys/table.h"
#include "job/limits.h"
#include "job/loader.h"
#include "model/transformer_reader.h"

namespace rankcast {
namespace {

/// The keys of `training` that a companion may state for itself.
constexpr auto kOwnKeys = std::to_array<std::string_view>(
    {"offload", "offload_idle", "packing", "recompute", "micro_batch", "micro_batch_tokens"});

constexpr auto kRoleHelp = std::to_array<std::string_view>({
    "The frozen model that dpo, kto, grpo and ppo stay close to",
    "The model that distill learns from, or that grpo does beside its rewards",
    "The model that scores the completions of grpo and ppo",
    "The value model that ppo trains too",
});

StatedCompanion read_companion(ModelRole role, const Node& entry, const Path& folder,
                               std::vector<std::string>& warnings) {
  StatedCompanion companion{.role = role, .place = entry.place()};
  if (!entry.is_map()) {
    companion.removed = !as_bool(entry);
    return companion;
  }
  Fields fields(entry);
  if (const Node* model = fields.optional("model")) {
    companion.model = std::make_shared<const Transformer>(
        read_transformer(*model, is_override(*model) ? folder.working_folder() : folder, warnings));
  }
  if (const Node* gpus = role != ModelRole::Critic ? fields.optional("gpus") : nullptr)
    companion.gpus = as_integer(*gpus, 0, kLargestDegree);
  for (const std::string_view name : kOwnKeys) {
    if (const Node* value = fields.optional(name))
      companion.keys.emplace_back(find_setting(name).value(), *value);
  }
  if (const Node* parallel = fields.optional("parallel")) {
    for (const auto& [key, value] : stated_values(*parallel, "parallel"))
      companion.keys.emplace_back(key, *value);
  }
  fields.finish();
  return companion;
}

}  // namespace

std::span<const KeyInfo> companion_keys() {
  static std::deque<std::string> names;
  static const std::vector<KeyInfo> keys = [] {
    std::vector<KeyInfo> all{
        {"models", KeyInfo::Kind::Map, "The models that a method runs beside the trained one"}};
    for (const auto& [word, role] : names_of(ModelRole{})) {
      const std::string& entry = names.emplace_back(std::string("models.").append(word));
      const auto below = [&](std::string_view key) -> std::string_view {
        return names.emplace_back((entry + '.').append(key));
      };
      all.push_back({entry, KeyInfo::Kind::Any, kRoleHelp[static_cast<int>(role)]});
      all.push_back({below("model"), KeyInfo::Kind::Any, "Default: the job's"});
      all.push_back(
          {below("parallel"), KeyInfo::Kind::Any, "The keys of parallel in which it differs from the job"});
      if (role != ModelRole::Critic)
        all.push_back(
            {below("gpus"), KeyInfo::Kind::Any, "GPUs of its own, beyond the cluster's. Default: 0"});
      for (const std::string_view key : kOwnKeys) {
        const KeyInfo& usual = settings()[find_setting(key).value()].info;
        all.push_back({below(key), usual.kind, "As in training", usual.choices});
      }
    }
    return all;
  }();
  return keys;
}

std::shared_ptr<const Cluster> cluster_of(const Job& job, std::int64_t gpus) {
  Cluster cluster = *job.cluster;
  cluster.gpus_per_node = std::min(gpus, cluster.gpus_per_node);
  cluster.nodes = ceil_div(gpus, cluster.gpus_per_node);
  cluster.odd_ranks.clear();
  connect(cluster);
  return std::make_shared<const Cluster>(std::move(cluster));
}

std::int64_t all_gpus(const Job& job) {
  std::int64_t gpus = job.cluster->ranks() + (job.rollout ? job.rollout->gpus : 0);
  if (!job.models) return gpus;
  for (const Companion& one : job.models->resolved) gpus += one.cluster ? one.cluster->ranks() : 0;
  return gpus;
}

const Companion* companion_of(const Job& job, ModelRole role) {
  if (!job.models) return nullptr;
  const auto found = std::ranges::find(job.models->resolved, role, &Companion::role);
  return found != job.models->resolved.end() ? &*found : nullptr;
}

Companions read_companions(const Node& section, const Path& folder, std::vector<std::string>& warnings) {
  Companions companions;
  Fields fields(section);
  for (const auto& [word, role] : names_of(ModelRole{})) {
    if (const Node* entry = fields.optional(word))
      companions.stated.push_back(read_companion(role, *entry, folder, warnings));
  }
  fields.finish();
  return companions;
}

Node to_node(const Companions& companions) {
  if (companions.stated.empty()) return {};
  Node section = Node::map();
  for (const StatedCompanion& companion : companions.stated) {
    Node entry = Node::map();
    if (companion.model) entry.set("model", to_node(*companion.model));
    if (companion.gpus > 0) entry.set("gpus", Node::integer(companion.gpus));
    for (const auto& [key, value] : companion.keys) {
      const Setting& setting = settings()[key];
      entry.set_path(setting.info.name.starts_with("parallel.") ? setting.info.name : setting.short_name(),
                     value);
    }
    section.set(name_of(companion.role),
                entry.children().empty() ? Node::boolean(!companion.removed) : entry);
  }
  return section;
}

}  // namespace rankcast
