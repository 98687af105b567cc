// How many GPUs a launch takes, and how a launch on a job's GPUs is written.
#include <algorithm>
#include <vector>

#include "base/one_of.h"
#include "base/text.h"
#include "base/values.h"
#include "cluster/gpu_reader.h"
#include "launch/frameworks.h"
#include "launch/shell/evaluate.h"
#include "launch/table.h"

namespace rankcast::launch {
namespace {

constexpr Leftovers kVariables{.costly = R"(
        nccl_algo nccl_proto nccl_p2p_disable nccl_ib_disable nccl_shm_disable nccl_m??_nchannels
        nccl_nvls_enable=1 cuda_launch_blocking nvte_allow_nondeterministic_algo=1 nvte_fused_attn=1
        nvte_flash_attn=1)",
                               .harmless = "*"};

void leave_count_open(std::string_view key, const Node& count, Findings& findings) {
  findings.leave_open(
      key, fmt::format("{}: {} is {}", count.place().text(), excerpt(count.key()), excerpt(text_of(count))));
}

/// A count that is a variable, or all the GPUs of a node, is left to Slurm. torchrun's elastic "2:4" is read
/// at its largest.
const Node* read_count(Settings& settings, std::string_view names, std::string_view key, Findings& findings) {
  const Settings::Entry* entry = settings.read(names);
  if (entry == nullptr) return nullptr;
  const Node& value = entry->value;
  // A launcher's flag takes one value, and what follows is the program.
  const std::string& text = (value.children().empty() ? value : value.children().front()).scalar();
  const std::string count = text.substr(text.rfind(':') + 1);
  if (parse_integer(count)) {
    findings.fix(key, called(value.key(), Node::plain(count, value.place())));
  } else if (!shell::is_open(text) && !is_one_of(text, {"gpu", "auto"})) {
    leave_count_open(key == "cluster.gpus" ? "cluster.gpus_per_node" : key, value, findings);
  }
  return &value;
}

/// Without its flag or its variable, torchrun starts one process on a node (torch/distributed/run.py).
const Node* read_torchrun_default(Sources& sources, Findings& findings) {
  constexpr std::string_view kKey = "cluster.gpus_per_node";
  const Settings::Entry* launcher = sources.launcher.read("launcher");
  if (launcher == nullptr || (!launcher->value.scalar().ends_with("torchrun") &&
                              !launcher->value.scalar().starts_with("torch.distributed.")))
    return nullptr;
  if (const Node* count = read_count(sources.environment, "pet_nproc_per_node", kKey, findings)) return count;
  const auto is_given = [&](std::string_view key) {
    return findings.find(key) != nullptr || findings.overrides.find_path(key) != nullptr;
  };
  if (sources.launcher.has("unset_flags") || is_given("cluster.gpus") || is_given(kKey)) return nullptr;
  findings.assume(kKey, placed(Node::integer(1), launcher->value.place()));
  findings.warnings.push_back(launcher->value.place().text() +
                              ": without --nproc-per-node, torchrun takes one GPU of a node");
  return &launcher->value;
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

/// DeepSpeed's `--include worker-0:0,1@worker-1:2,3`. A host without a list gives all its GPUs.
void read_included(Settings& launcher, Findings& findings) {
  const Settings::Entry* include = launcher.read("include");
  if (include == nullptr || shell::is_open(include->value.scalar())) return;
  Reading in(launcher, findings);
  std::vector<std::int64_t> counts;
  for (const std::string_view host : split_words(include->value.scalar(), "@"))
    counts.push_back(std::ssize(split_words(host.substr(std::min(host.find(':'), host.size())), ":,")));
  if (counts.empty()) return;
  if (std::ranges::count(counts, counts.front()) != std::ssize(counts))
    return in.refuse(include->value, "takes unequal counts of GPUs from its hosts");
  in.fix("cluster.nodes", std::ssize(counts), include->value);
  if (counts.front() > 0) in.fix("cluster.gpus_per_node", counts.front(), include->value);
}

/// Where neither the launcher's flags nor Slurm count the GPUs, the variables that a launcher goes by may.
void read_visible(Sources& sources, Findings& findings) {
  const auto has = [&](std::string_view key) { return findings.find(key) != nullptr; };
  if (has("cluster.gpus") || has("cluster.gpus_per_node") || sources.launcher.has("hostfile")) return;
  Settings& environment = sources.environment;
  if (!has("cluster.nodes")) read_count(environment, "nnodes", "cluster.nodes", findings);
  read_count(environment, "nproc_per_node", "cluster.gpus_per_node", findings);
  const Settings::Entry* visible = environment.read("cuda_visible_devices");
  if (has("cluster.gpus_per_node")) {
    findings.assume("cluster.nodes", placed(Node::integer(1), environment.file()));
  } else if (visible != nullptr && !items_of(visible->value).empty() &&
             !shell::is_open(visible->value.scalar())) {
    const std::int64_t count = std::ssize(items_of(visible->value));
    findings.assume(has("cluster.nodes") ? "cluster.gpus_per_node" : "cluster.gpus",
                    placed(Node::integer(count), visible->value.place()));
    if (count > 1 && !sources.trainer.empty() && !sources.launcher.has("launcher")) {
      Reading(environment, findings)
          .refuse(visible->value,
                  "gives one process several GPUs, for DataParallel or a device map; torchrun starts DDP");
    }
  }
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
  // Transformer Engine is then left with its unfused attention.
  const Node* flash = environment.peek("nvte_flash_attn");
  const Node* fused = environment.peek("nvte_fused_attn");
  if (flash != nullptr && fused != nullptr && is_off(*flash) && is_off(*fused))
    in.fix("training.attention", "unfused", *flash);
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
  if (per_node == nullptr) per_node = read_torchrun_default(sources, findings);
  const Node* total = nullptr;
  // accelerate starts one process where the job is not distributed, whatever count its file gives.
  if (const auto* type = sources.launcher.read("distributed_type"); type != nullptr && is_off(type->value)) {
    findings.assume("cluster.gpus", placed(Node::integer(1), type->value.place()));
  } else {
    total = read_count(sources.launcher, "num_processes", "cluster.gpus", findings);
  }
  read_included(sources.launcher, findings);
  if (per_node == nullptr && !sources.torchtitan.empty())
    per_node = read_count(sources.environment, "ngpu", "cluster.gpus_per_node", findings);
  read_slurm(sources.slurm, findings);
  read_visible(sources, findings);
  const bool has_total = findings.find("cluster.gpus") != nullptr;
  // DeepSpeed takes all nodes of a hostfile.
  if (!has_total && nodes == nullptr && per_node != nullptr && !sources.launcher.has("hostfile") &&
      findings.find("cluster.gpus_per_node") != nullptr) {
    findings.assume("cluster.nodes", Node::plain("1", per_node->place()));
  }
  // accelerate deals its processes evenly to the machines, however many that puts on one.
  if (const auto all = findings.integer("cluster.gpus"), machines = findings.integer("cluster.nodes");
      total != nullptr && all && machines > 0 && *all / *machines > 8 && *all % *machines == 0)
    findings.assume("cluster.gpus_per_node", placed(Node::integer(*all / *machines), total->place()));
  read_machine(sources.machine, findings);
  for (const auto& [value, key] :
       {std::pair{nodes, "cluster.nodes"}, std::pair{per_node, "cluster.gpus_per_node"},
        std::pair{nodes != nullptr ? total : nullptr, "cluster.gpus_per_node"}}) {
    if (value != nullptr && !has_total && findings.find(key) == nullptr)
      leave_count_open(key, *value, findings);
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
