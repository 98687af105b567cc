// Finds the training command in a script, and hands each file to its framework.
#include "job/launch/sources.h"

#include <algorithm>
#include <set>

#include "base/document.h"
#include "base/text.h"
#include "base/values.h"
#include "cluster/files/cluster_file.h"
#include "job/launch/megatron/dump.h"
#include "job/launch/shell/evaluate.h"

namespace rankcast::launch {
namespace {

using Kind = LaunchFile::Kind;
using shell::Words;

constexpr std::string_view kMegatronMarks =
    "num_layers|micro_batch_size|global_batch_size|tensor_model_parallel_size|pipeline_model_parallel_size|"
    "num_attention_heads|train_iters";
constexpr std::string_view kTrainerMarks =
    "per_device_train_batch_size|model_name_or_path|gradient_checkpointing|num_train_epochs|gradient_"
    "accumulation_steps|fsdp";
constexpr std::string_view kConfigFlags =
    "deepspeed|deepspeed_config|deepspeed_config_file|deepspeed_config.deepspeed_config_file|config_file|job."
    "config_file|config";

bool is_program(const Node& word) {
  return word.scalar().ends_with(".py") || word.scalar().ends_with("run_train.sh");
}

bool is_launcher(const Node& word) {
  const std::string name = std::filesystem::path(word.scalar()).filename().string();
  return name == "torchrun" || name == "deepspeed" || name == "accelerate" ||
         name.starts_with("torch.distributed.") || name.starts_with("llamafactory") || name == "run_train.sh";
}

bool has_dotted_flags(const Settings& flags) {
  return std::ranges::any_of(flags.entries(), [](const auto& entry) {
    return shell::matches("training.*", entry.first) || shell::matches("parallelism.*", entry.first) ||
           entry.first == "model.flavor";
  });
}

bool has_training_flags(const Words& command) {
  const Settings flags = Settings::from_flags(command);
  return flags.has(kMegatronMarks) || flags.has(kTrainerMarks) || has_dotted_flags(flags);
}

/// The command that trains. A file may also hold the flags alone, or only in variables.
Words training_command(const shell::Script& script, const Place& file, std::vector<std::string>& warnings) {
  std::vector<const Words*> launches;
  Words loose;
  for (const Words& command : script.commands) {
    if (command.empty()) continue;
    if (command.front().scalar().starts_with("--")) {
      loose.insert(loose.end(), command.begin(), command.end());
    } else if (has_training_flags(command)) {
      launches.push_back(&command);
    }
  }
  if (launches.empty()) {
    const auto launch = std::ranges::find_if(
        script.commands, [](const Words& command) { return std::ranges::any_of(command, is_launcher); });
    if (launch != script.commands.end()) launches.push_back(&*launch);
  }
  const auto differs = [&](const Words* other) {
    return !std::ranges::equal(*other, *launches.front(), {}, &Node::scalar, &Node::scalar);
  };
  if (std::ranges::any_of(launches, differs)) {
    warnings.push_back(fmt::format("{}: the script starts {} training commands; the first is read",
                                   file.text(), launches.size()));
  }
  if (!launches.empty() && !loose.empty()) {
    warnings.push_back(
        fmt::format("{}: {} starts a command of its own, so the shell passes neither it nor what follows; "
                    "end the line before it with \\",
                    loose.front().place().text(), excerpt(loose.front().scalar())));
  }
  if (!launches.empty()) return *launches.front();
  if (!loose.empty()) return loose;
  for (const auto& [name, words] : script.variables) {
    if (!words.empty() && words.front().scalar().starts_with("--"))
      loose.insert(loose.end(), words.begin(), words.end());
  }
  return loose;
}

Settings slurm_directives(std::string_view text, const Place& file) {
  Words words;
  int line = 0;
  for (const std::string_view row : split(text, '\n')) {
    ++line;
    if (!row.starts_with("#SBATCH")) continue;
    for (const std::string& word : items_of(Node::plain(std::string(row.substr(0, row.find('#', 1)))))) {
      if (word == "#SBATCH") continue;
      const bool is_short = word.starts_with("-N") || word.starts_with("-G");
      std::string name = word;
      if (is_short) name = word[1] == 'N' ? "--nodes" : "--gpus";
      words.push_back(
          Node::plain(is_short || !word.starts_with('-') || word.starts_with("--") ? name : "-" + word,
                      file.at_line(line)));
      if (is_short && word.size() > 2) words.push_back(Node::plain(word.substr(2), file.at_line(line)));
    }
  }
  return Settings::from_flags(words);
}

/// What Slurm tells a job about its allocation.
void add_slurm_variables(Settings directives, shell::Environment& environment) {
  const auto pass = [&](std::string_view names, std::string_view variables) {
    const Settings::Entry* entry = directives.read(names);
    if (entry == nullptr) return;
    const std::string& text = entry->value.scalar();
    for (const std::string_view variable : split(variables, ' '))
      environment.emplace(variable, text.substr(text.rfind(':') + 1));
  };
  pass("nodes", "SLURM_NNODES SLURM_JOB_NUM_NODES");
  pass("gpus_per_node|gres", "SLURM_GPUS_PER_NODE SLURM_GPUS_ON_NODE");
  pass("ntasks_per_node", "SLURM_NTASKS_PER_NODE");
  pass("ntasks", "SLURM_NTASKS");
}

class Gatherer {
 public:
  Gatherer(std::span<const LaunchFile> files, shell::Environment environment, Findings& findings)
      : files_(files), environment_(std::move(environment)), findings_(findings) {}

  Sources run() {
    for (const LaunchFile& file : files_) file.kind == Kind::Script ? add_script(file) : add(file);
    sources_.torchtitan.overlay(std::move(titan_flags_));
    accelerate_.overlay(std::move(sources_.launcher));
    sources_.launcher = std::move(accelerate_);
    return std::move(sources_);
  }

 private:
  void add(const LaunchFile& file) {
    switch (file.kind) {
      case Kind::Job:
        if (!file.document.is_map() || file.document.children().empty())
          fail(file.place,
               "this is neither a job nor a launch file of a known kind; see rankcast import --help");
        return findings_.fix_all("", file.document, file.folder);
      case Kind::Model:
        return findings_.fix_model(file.document, file.folder);
      case Kind::Cluster:
        sources_.machine =
            merged(sources_.machine,
                   import_cluster(file.text, file.place, findings_.warnings).value_or(file.document));
        return;
      case Kind::MegatronLog:
        return sources_.megatron.merge(read_argument_dump(file.text, file.place));
      case Kind::MegatronYaml:
        return add_megatron_yaml(file.document);
      case Kind::Trainer:
        sources_.folder = file.folder;
        return add_with_configs(sources_.trainer, Settings::from_document(file.document), file, {});
      case Kind::Accelerate:
        return add_with_configs(accelerate_, Settings::from_document(file.document), file, {});
      case Kind::DeepSpeed:
        return sources_.deepspeed.merge(Settings::from_document(file.document));
      case Kind::Torchtitan:
        return sources_.torchtitan.merge(Settings::from_document(file.document));
      case Kind::Nanotron:
        return sources_.nanotron.merge(Settings::from_document(file.document));
      case Kind::Script:
      case Kind::ChunkIndex:
        fail(file.place, "this file cannot be read as part of a job here; give it to rankcast import");
    }
  }

  void add_megatron_yaml(const Node& document) {
    const Node* arguments = document.find("MODEL_ARGS");
    const Node* variables = document.find("ENV_VARS");
    if (variables != nullptr) sources_.environment.merge(Settings::from_document(*variables));
    Settings flags;
    for (const Node& value : as_map(arguments != nullptr ? *arguments : document)) {
      const bool is_bare = value.is_null() && value.key().starts_with("--");
      flags.set(value.key(), is_bare ? Node::plain("true", value.place()) : substituted(value));
    }
    sources_.megatron.merge(std::move(flags));
  }

  /// The test harness of Megatron-LM passes the values through the shell.
  [[nodiscard]] Node substituted(const Node& value) const {
    if (!shell::matches("$*", value.scalar()) || value.scalar().find_first_of("/ '\"`(") != std::string::npos)
      return value;
    shell::Script script = shell::read_script("VALUE=" + value.scalar(), value.place(), {}, environment_);
    const Words& words = script.variables["VALUE"];
    return words.size() == 1 ? placed(words.front(), value.place()) : value;
  }

  void add_script(const LaunchFile& file) {
    Settings slurm = slurm_directives(file.text, file.place);
    add_slurm_variables(slurm, environment_);
    const shell::Script script = shell::read_script(file.text, file.place, file.folder, environment_);
    findings_.warnings.insert(findings_.warnings.end(), script.warnings.begin(), script.warnings.end());
    const Words command = training_command(script, file.place, findings_.warnings);
    if (command.empty() && slurm.empty()) {
      fail(file.place,
           "this holds no training command and no dump of Megatron's arguments; give a job, or a launch file "
           "of a kind that rankcast import --help lists");
    }
    sources_.slurm.merge(std::move(slurm));
    Settings variables;
    for (const auto& [name, words] : script.variables) {
      if (words.size() == 1 && std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; }))
        variables.set(name, words.front());
    }
    if (const auto* config = variables.read("config_file")) follow(config->value, file, script);
    sources_.environment.merge(std::move(variables));
    add_command(command, file, script);
  }

  /// What precedes the program is the launcher's.
  void add_command(std::span<const Node> command, const LaunchFile& file, const shell::Script& script) {
    auto program = std::ranges::find_if(command, is_program);
    if (program == command.end())
      program = std::ranges::find(command.rbegin(), command.rend(), "-m", &Node::scalar).base();
    const bool is_whole = program == command.begin();
    const std::span<const Node> arguments(program, command.end());
    const auto launcher = std::find_if(command.begin(), program, is_launcher);
    Settings launch = Settings::from_flags(is_whole ? command : std::span(launcher, program));
    if (!is_whole && program != command.end()) launch.set("program", *program);
    add_with_configs(sources_.launcher, std::move(launch), file, script);

    Settings flags = Settings::from_flags(arguments);
    for (std::size_t at = 1; at < arguments.size(); ++at) {
      const Node& word = arguments[at];
      if (const std::string& before = arguments[at - 1].scalar();
          before.starts_with("--") && before.find('=') == std::string::npos)
        continue;
      if (word.scalar().starts_with('$') && word.scalar().find('/') == std::string::npos) {
        findings_.warnings.push_back(
            fmt::format("{}: {} is not set and may hold flags; --env NAME=VALUE sets it", word.place().text(),
                        excerpt(word.scalar())));
      } else if (shell::matches("*.y*ml", word.scalar()) || word.scalar().ends_with(".json")) {
        follow(word, file, script);
      }
    }
    if (has_dotted_flags(flags) || flags.has("job.config_file")) {
      add_with_configs(titan_flags_, std::move(flags), file, script);
    } else if (flags.has(kMegatronMarks) && !flags.has("per_device_train_batch_size|model_name_or_path")) {
      add_with_configs(sources_.megatron, std::move(flags), file, script);
    } else if (flags.has(kTrainerMarks)) {
      sources_.folder = file.folder;
      add_with_configs(sources_.trainer, std::move(flags), file, script);
    } else {
      Settings unknown;
      add_with_configs(unknown, std::move(flags), file, script);
    }
  }

  void add_with_configs(Settings& into, Settings settings, const LaunchFile& file,
                        const shell::Script& script) {
    for (const std::string_view name : split(kConfigFlags, '|')) {
      const Settings::Entry* entry = settings.read(name);
      if (entry != nullptr && entry->value.is_scalar() && !same_word(entry->value.scalar(), "true"))
        follow(entry->value, file, script);
    }
    if (const Settings::Entry* entry = settings.read("fsdp_config")) {
      if (const auto config = load(entry->value, file, script))
        settings.merge(Settings::from_document(holding("fsdp_config", config->document)));
    }
    into.merge(std::move(settings));
  }

  static Node holding(std::string_view key, Node value) {
    Node map = Node::map();
    map.set(key, std::move(value));
    return map;
  }

  void follow(const Node& path, const LaunchFile& from, const shell::Script& script) {
    if (!followed_.insert(path.scalar()).second) return;
    const std::optional<LaunchFile> file = load(path, from, script);
    if (file && file->kind != Kind::Script && file->kind != Kind::ChunkIndex && file->kind != Kind::Job)
      add(*file);
  }

  /// Nothing for a file that the user gave too, which is read in its own turn.
  std::optional<LaunchFile> load(const Node& path, const LaunchFile& from, const shell::Script& script) {
    const std::string& name = path.scalar();
    if (name.starts_with('{')) return launch_file(name, Place::in(path.place().text()), from.folder);
    if (const auto written = script.files.find(name); written != script.files.end()) {
      return launch_file(written->second.scalar(), written->second.place(), from.folder);
    }
    const std::filesystem::path own_name = std::filesystem::path(name).filename();
    const auto is_given = [&](const LaunchFile& file) {
      return std::filesystem::path(file.place.text()).filename() == own_name;
    };
    if (std::ranges::any_of(files_, is_given)) return std::nullopt;
    if (const auto found = shell::find_file(name, from.folder); !found.empty())
      return read_launch_file(found);
    findings_.warnings.push_back(
        fmt::format("{}: {} is not here, so its settings are not read; name it as a further file",
                    path.place().text(), excerpt(name)));
    return std::nullopt;
  }

  std::span<const LaunchFile> files_;
  shell::Environment environment_;
  Findings& findings_;
  Sources sources_;
  Settings titan_flags_;
  Settings accelerate_;
  std::set<std::string> followed_;
};

}  // namespace

Sources gather_sources(std::span<const LaunchFile> files, const shell::Environment& environment,
                       Findings& findings) {
  return Gatherer(files, environment, findings).run();
}

}  // namespace rankcast::launch
