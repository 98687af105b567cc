// Reads a script's Slurm directives, finds its training command, and parts the launcher from the program.
#include "launch/command.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "base/lines.h"
#include "base/one_of.h"
#include "base/text.h"
#include "launch/shell/evaluate.h"

namespace rankcast::launch {
namespace {

using shell::Words;

bool is_program(const Node& word) {
  return word.scalar().ends_with(".py") || word.scalar().ends_with("run_train.sh");
}

bool is_launcher(const Node& word) {
  const std::string name = std::filesystem::path(word.scalar()).filename().string();
  return is_one_of(name, {"torchrun", "deepspeed", "accelerate", "trl", "run_train.sh"}) ||
         name.starts_with("torch.distributed.") || name.starts_with("llamafactory");
}

/// Sets the variables by which Slurm tells a job about its allocation.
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

/// -N4 as --nodes=4. Any other short option only has to end the value before it.
std::string long_option(const std::string& word) {
  if (word.size() < 2 || word[0] != '-' || word[1] == '-') return word;
  const std::string value = word.size() > 2 ? '=' + word.substr(2) : "";
  if (word[1] == 'N') return "--nodes" + value;
  if (word[1] == 'n') return "--ntasks" + value;
  return word[1] == 'G' ? "--gpus" + value : '-' + word;
}

Settings slurm_directives(std::string_view text, const Place& file) {
  constexpr std::string_view kMark = "#SBATCH";
  Words words;
  for (const auto [row, line] : NumberedLines(text)) {
    if (!row.starts_with(kMark)) continue;
    const std::string_view options = row.substr(0, row.find('#', 1)).substr(kMark.size());
    for (const std::string& word : items_of(Node::plain(std::string(options))))
      words.push_back(Node::plain(long_option(word), file.at_line(line)));
  }
  return Settings::from_flags(words);
}

/// For a file that launches nothing, and holds the flags only in variables.
Words flags_in_variables(const shell::Script& script) {
  Words flags;
  for (const Words& words : std::views::values(script.variables)) {
    if (is_flag(words.front())) flags.insert(flags.end(), words.begin(), words.end());
  }
  return flags;
}

/// The words of a command, less the flags that a sweep or a launch on several nodes varies at no cost.
Words costly_words(const Words& command) {
  static const std::vector<std::string_view> free = split_words(
      "--lr --*[-_]lr --learning?rate --warmup* --weight?decay --*seed --num?train?epochs --output?dir "
      "--logging?dir --run?name --wandb* --save --load --data?path --dataset --dataset?name --train?file "
      "--resume* --node?rank --machine?rank --master* --main?process* --rdzv*");
  Words kept;
  bool is_free = false;
  for (const Node& word : command) {
    const std::string name = word.scalar().substr(0, word.scalar().find('='));
    const bool is_free_flag =
        std::ranges::any_of(free, [&](std::string_view pattern) { return shell::matches(pattern, name); });
    const bool is_free_value = std::exchange(is_free, is_free_flag && awaits_value(word)) && !is_flag(word);
    if (!is_free_flag && !is_free_value) kept.push_back(word);
  }
  return kept;
}

/// The first word by which a later command may cost more than the first command; else null.
Node first_difference(std::span<const Words* const> launches) {
  const Words first = costly_words(*launches.front());
  for (const Words* launch : launches.subspan(1)) {
    const Words other = costly_words(*launch);
    const auto [ours, theirs] = std::ranges::mismatch(first, other, {}, &Node::scalar, &Node::scalar);
    if (theirs != other.end()) return *theirs;
    if (ours != first.end()) return placed(*ours, launch->front().place());
  }
  return {};
}

/// Hydra's `a.b=c`, which no shell takes for a variable or a program.
bool starts_with_hydra_word(const Words& command) {
  const std::string& word = command.front().scalar();
  return is_assignment(command, 0) && word.find('.') < word.find('=');
}

/// The command that trains. A file may also hold the flags alone.
Words training_command(Launch& result) {
  const shell::Script& script = result.script;
  std::vector<const Words*> launches;
  Words loose;
  for (const Words& command : script.commands) {
    if (is_flag(command.front()) || (!launches.empty() && starts_with_hydra_word(command))) {
      loose.insert(loose.end(), command.begin(), command.end());
    } else if (tool_of_command(command, script).tool != nullptr) {
      launches.push_back(&command);
    }
  }
  if (launches.empty()) {
    // `pip install deepspeed` names a launcher too.
    const auto launch = std::ranges::find_if(script.commands, [](const Words& command) {
      const auto launcher = std::ranges::find_if(command, is_launcher);
      return launcher != command.end() &&
             std::ranges::count(command.begin(), launcher, "install", &Node::scalar) == 0;
    });
    if (launch == script.commands.end()) return loose.empty() ? flags_in_variables(script) : loose;
    launches.push_back(&*launch);
  }
  result.difference = first_difference(launches);
  if (!loose.empty()) {
    result.warnings.push_back(
        fmt::format("{}: {} starts a command of its own, so the shell passes neither it nor what follows; "
                    "end the line before it with \\",
                    loose.front().place().text(), excerpt(loose.front().scalar())));
  }
  return *launches.front();
}

/// An unset variable after a flag is taken as its value, unless its name says that it holds flags.
bool may_hold_flags(const Node& word, const Node& before) {
  const std::string text = lower(word.scalar());
  if (!text.starts_with('$') || text.find('/') != std::string::npos) return false;
  return !awaits_value(before) ||
         std::ranges::any_of(split("*args *opts *options *flags", ' '),
                             [&](std::string_view pattern) { return shell::matches(pattern, text); });
}

/// A short option such as -m becomes a flag, as it would else be one more value of the flag before it.
Settings launcher_flags(std::span<const Node> command) {
  Words words(command.begin(), command.end());
  for (Node& word : words) {
    if (shell::matches("-[a-zA-Z]", word.scalar())) word = Node::plain('-' + word.scalar(), word.place());
  }
  Settings flags = Settings::from_flags(words);
  for (std::size_t at = 1; at < words.size(); ++at) {
    if (may_hold_flags(words[at], words[at - 1])) flags.set("unset_flags", words[at]);
  }
  return flags;
}

void take_arguments(std::span<const Node> words, Launch& launch) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (at == 0 || !may_hold_flags(words[at], words[at - 1])) {
      launch.arguments.push_back(words[at]);
      continue;
    }
    launch.warnings.push_back(fmt::format("{}: {} is not set and may hold flags; --env NAME=VALUE sets it",
                                          words[at].place().text(), excerpt(words[at].scalar())));
  }
}

}  // namespace

Launch read_launch(const LaunchFile& file, shell::Environment& environment) {
  if (std::ssize(file.text) > shell::kLargestScript.value) {
    fail(file.place,
         "this is neither a log with Megatron's arguments nor a script of at most {}; give the launch script",
         format_bytes(shell::kLargestScript));
  }
  Launch launch{.slurm = slurm_directives(file.text, file.place)};
  add_slurm_variables(launch.slurm, environment);
  launch.script = shell::read_script(file.text, file.place, file.folder, environment);
  launch.warnings = launch.script.warnings;
  const Words command = training_command(launch);
  if (command.empty()) return launch;
  launch.program = tool_of_command(command, launch.script);

  // The program is a script, or else the module after -m, or else the command itself.
  // A tool that is told by its program may take further Python files as values.
  const std::string& sign = launch.program.sign.scalar();
  const auto tool = std::ranges::find(command, sign.substr(0, sign.find(' ')), &Node::scalar);
  const bool has_table = launch.program.tool != nullptr && !launch.program.tool->table.empty();
  const auto last = has_table && tool != command.end() && !is_flag(*tool) ? tool + 1 : command.end();
  auto program = std::find_if(command.begin(), last, is_program);
  if (program == last) program = command.end();
  if (program == command.end())
    program = std::ranges::find(command | std::views::reverse, "-m", &Node::scalar).base();
  if (program == command.end()) program = command.begin();
  const bool is_whole = program == command.begin();
  launch.launcher =
      launcher_flags(is_whole ? std::span(command)
                              : std::span(std::find_if(command.begin(), program, is_launcher), program));
  if (!is_flag(*program)) launch.launcher.set("program", *program);
  if (const auto launcher = std::ranges::find_if(command, is_launcher); launcher != command.end())
    launch.launcher.set("launcher", *launcher);
  take_arguments({program, command.end()}, launch);
  return launch;
}

}  // namespace rankcast::launch
