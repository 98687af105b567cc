// A script's training command, with its launcher and its variables.
#include <algorithm>
#include <ranges>

#include "base/lines.h"
#include "base/text.h"
#include "launch/gather/gatherer.h"
#include "launch/shell/evaluate.h"

namespace rankcast::launch {
namespace {

/// The upper-case variables that hold one word. Those in front of another command hold for that one alone.
Settings environment_of(const Launch& launch) {
  const shell::Script& script = launch.script;
  const auto is_upper = [](std::string_view name) {
    return std::ranges::none_of(name, [](char c) { return (c >= 'a' && c <= 'z') || c == '['; });
  };
  Settings variables;
  for (const auto& [name, words] : script.variables) {
    if (words.size() == 1 && is_upper(name)) variables.set(name, words.front());
  }
  const auto trains = std::ranges::find_if(script.commands, [&](const shell::Words& command) {
    return tool_of_command(command, script).tool != nullptr;
  });
  if (trains == script.commands.end()) return variables;
  for (const Node& value : script.prefixes | std::views::join) variables.rename(lower(value.key()), "");
  for (const Node& value : script.prefixes[trains - script.commands.begin()]) {
    if (is_upper(value.key())) variables.set(value.key(), value);
  }
  return variables;
}

/// For a script whose command is put together in a way that the shell reader does not follow.
Recognised tool_named_in(const LaunchFile& file) {
  for (const auto [line, number] : NumberedLines(file.text)) {
    shell::Words words;
    for (const std::string_view word : split_words(line.substr(0, line.find('#'))))
      words.push_back(Node::plain(std::string(word), file.place.at_line(number)));
    if (words.empty()) continue;
    if (Recognised named = tool_of_command(words, {}); named.tool != nullptr) return named;
  }
  return {};
}

}  // namespace

/// The files that a command takes without a flag.
shell::Words file_operands(const shell::Words& words) {
  shell::Words files;
  for (std::size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at].scalar();
    const bool is_operand = !awaits_value(words[at - 1]) && word.find('=') == std::string::npos;
    // A flag may take a list of data files.
    const bool is_in_list =
        std::ranges::any_of(std::span(words).first(at), is_flag) && word.ends_with(".json");
    if (is_operand && !is_in_list && (shell::matches("*.y*ml", word) || word.ends_with(".json")))
      files.push_back(words[at]);
  }
  return files;
}

/// Some scripts train only where they get no argument, and else serve a batch script.
Launch Gatherer::launch_of(const LaunchFile& file) {
  Launch launch = read_launch(file, environment_);
  if (!launch.arguments.empty() || launch.warnings.empty()) return launch;
  shell::Environment without_arguments = environment_;
  without_arguments["#"];
  Launch plain = read_launch(file, without_arguments);
  return plain.program.tool != nullptr ? std::move(plain) : std::move(launch);
}

void Gatherer::add_launch(const Launch& launch, const LaunchFile& file) {
  const shell::Script& script = launch.script;
  require_reader(launch.program);
  if (launch.program.tool == nullptr) std::ranges::for_each(script.commands, refuse_idle_command);
  if (launch.arguments.empty()) require_reader(tool_named_in(file));
  if (launch.arguments.empty() && launch.slurm.empty()) {
    fail(file.place,
         "this holds no training command and no dump of Megatron's arguments; give a job, or a launch file "
         "of a kind that rankcast import --help lists{}",
         launch.warnings.empty() ? "" : "\n  " + launch.warnings.front());
  }
  findings_.warnings.insert(findings_.warnings.end(), launch.warnings.begin(), launch.warnings.end());
  if (const Node& word = launch.difference; !word.is_null()) {
    findings_.unmodelled(
        "later_commands", word.place(),
        fmt::format("a later training command differs from the first at '{}', and only the first is read; "
                    "give each a script of its own",
                    excerpt(word.scalar())));
  }
  sources_.slurm.merge(launch.slurm);
  Settings variables = environment_of(launch);
  if (const auto* config = variables.read("config_file")) follow(config->value, file.folder, script);
  sources_.environment.merge(std::move(variables));
  const Tool* tool = launch.program.tool;
  if (tool != nullptr && !tool->table.empty()) return add_recipe_command(launch, file.folder);
  add_with_configs(flags_.launcher, launch.launcher, file.folder, script);
  for (const Node& path : file_operands(launch.arguments)) follow(path, file.folder, script);
  if (tool == nullptr) return add_unknown_command(launch, file.folder);
  Sources& into = tool->settings == &Sources::megatron ? sources_ : flags_;
  add_with_configs(into.*tool->settings,
                   tool->read_command != nullptr
                       ? tool->read_command(launch, environment_of(launch), file.folder)
                       : Settings::from_flags(launch.arguments),
                   file.folder, script);
}

}  // namespace rankcast::launch
