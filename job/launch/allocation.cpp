// How many GPUs a launch takes, and how a launch on a job's GPUs is written.
#include "base/text.h"
#include "base/values.h"
#include "cluster/gpu_reader.h"
#include "job/launch/frameworks.h"
#include "job/launch/table.h"

namespace rankcast::launch {
namespace {

constexpr Leftovers kVariables{.costly = R"(
        nccl_algo nccl_proto nccl_p2p_disable nccl_ib_disable nccl_shm_disable nccl_m??_nchannels
        nccl_nvls_enable=1 cuda_launch_blocking nvte_allow_nondeterministic_algo=1 nvte_fused_attn=1
        nvte_flash_attn=1)",
                               .harmless = "*"};

/// A launcher's count that is a variable or "gpu" is left to Slurm. torchrun's elastic "2:4" is read at its
/// largest.
const Node* read_count(Settings& settings, std::string_view names, std::string_view key, Findings& findings) {
  const Settings::Entry* entry = settings.read(names);
  if (entry == nullptr) return nullptr;
  const std::string& text = entry->value.scalar();
  const std::string count = text.substr(text.rfind(':') + 1);
  if (parse_integer(count)) {
    findings.fix(key, called(entry->value.key(), Node::plain(count, entry->value.place())));
  }
  return &entry->value;
}

/// `--gres=gpu:h100:8` or `--gpus-per-node=8`.
void read_slurm(Settings& slurm, Findings& findings) {
  const auto assume = [&](std::string_view names, std::string_view key) {
    const Settings::Entry* entry = slurm.read(names);
    if (entry == nullptr) return;
    const Node& value = entry->value;
    const std::vector<std::string_view> parts = split(value.scalar(), ':');
    if (parts.empty() || !parse_integer(parts.back()) || (value.key() == "--gres" && parts.front() != "gpu"))
      return;
    findings.assume(key, called(value.key(), Node::plain(std::string(parts.back()), value.place())));
    const auto gpus = parts.size() > 1 ? matching_gpus(parts[parts.size() - 2]) : std::vector<std::string>();
    if (gpus.size() == 1) findings.assume("cluster.gpu", Node::plain(gpus.front(), value.place()));
  };
  if (findings.find("cluster.gpus") == nullptr) assume("nodes", "cluster.nodes");
  if (findings.find("cluster.gpus") == nullptr) assume("gpus_per_node|gres", "cluster.gpus_per_node");
  if (findings.find("cluster.gpus_per_node") == nullptr) assume("gpus", "cluster.gpus");
}

void read_environment(Settings& environment, Findings& findings) {
  Reading in(environment, findings);
  if (const auto* allocator = environment.read("pytorch_cuda_alloc_conf|pytorch_alloc_conf")) {
    for (const std::string& option : items_of(allocator->value)) {
      if (same_word(option, "expandable_segments:True"))
        in.fix("training.expandable_segments", "true", allocator->value);
      if (!option.starts_with("expandable_segments")) in.ignore(allocator->value);
    }
  }
  in.list(kVariables);
}

/// A cluster file describes the whole machine, of which a launch may take a part.
void read_machine(const Node& machine, Findings& findings) {
  if (machine.is_null()) return;
  Node rest = machine;
  const bool has_size = findings.find("cluster.nodes") != nullptr || findings.find("cluster.gpus") != nullptr;
  for (const std::string key : {"nodes", "gpus", "gpus_per_node"}) {
    const Node* size = machine.find(key);
    if (size != nullptr && (!has_size || key == "gpus_per_node")) findings.assume("cluster." + key, *size);
    rest.erase(key);
  }
  findings.fix_all("cluster", rest);
}

}  // namespace

void read_allocation(Sources& sources, Findings& findings) {
  const Node* nodes =
      read_count(sources.launcher, "nnodes|num_nodes|num_machines", "cluster.nodes", findings);
  const Node* per_node =
      read_count(sources.launcher, "nproc_per_node|num_gpus", "cluster.gpus_per_node", findings);
  read_count(sources.launcher, "num_processes", "cluster.gpus", findings);
  if (per_node == nullptr && !sources.torchtitan.empty())
    per_node = read_count(sources.environment, "ngpu", "cluster.gpus_per_node", findings);
  read_slurm(sources.slurm, findings);
  const bool has_total = findings.find("cluster.gpus") != nullptr;
  // DeepSpeed takes all nodes of a hostfile.
  if (!has_total && nodes == nullptr && per_node != nullptr && !sources.launcher.has("hostfile") &&
      findings.find("cluster.gpus_per_node") != nullptr) {
    findings.assume("cluster.nodes", Node::plain("1", per_node->place()));
  }
  read_machine(sources.machine, findings);
  for (const auto& [value, key] :
       {std::pair{nodes, "cluster.nodes"}, std::pair{per_node, "cluster.gpus_per_node"}}) {
    if (value == nullptr || has_total || findings.find(key) != nullptr || !value->scalar().starts_with('$'))
      continue;
    findings.leave_open(key, fmt::format("{}: {} is {}", value->place().text(), excerpt(value->key()),
                                         excerpt(value->scalar())));
  }
  read_environment(sources.environment, findings);
}

std::string shell_flag(std::string name, const Node& value) {
  if (value.is_scalar()) name += ' ' + shell::quoted(value.scalar());
  for (const Node& item : value.children()) name += ' ' + shell::quoted(item.scalar());
  return name;
}

std::string torchrun_command(const Job& job, std::string_view program, std::span<const std::string> flags) {
  std::string text =
      job.training.expandable_segments ? "export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True\n" : "";
  text += fmt::format("torchrun --nnodes {} --nproc-per-node {} \\\n", job.cluster->nodes,
                      job.cluster->gpus_per_node);
  if (job.cluster->nodes > 1)
    text += "  --rdzv-backend c10d --rdzv-endpoint \"${MASTER_ADDR}:${MASTER_PORT:-29500}\" \\\n";
  text += fmt::format("  {} \\\n", program);
  for (const std::string& flag : flags) text += fmt::format("  {} \\\n", flag);
  return text + "  \"$@\"\n";
}

}  // namespace rankcast::launch
