// Hands each launch file, and each that it names, to the settings of the program that would read it.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "launch/command.h"
#include "launch/sources.h"

namespace rankcast::launch {

/// The document of a framework's file, which must be of a sane size.
const Node& config_of(const LaunchFile& file);
Settings settings_of(const LaunchFile& file);
/// The files that a command takes without a flag.
shell::Words file_operands(const shell::Words& words);

class Gatherer {
 public:
  Gatherer(std::span<const LaunchFile> files, shell::Environment environment, Findings& findings)
      : files_(files), environment_(std::move(environment)), findings_(findings) {}

  Sources run(const Settings& edits);

 private:
  // files.cpp: a file of any kind, and those that its settings name.
  void add(const LaunchFile& file);
  void add_megatron_yaml(const Node& document);
  [[nodiscard]] Node substituted(const Node& value) const;
  void add_with_configs(Settings& into, Settings settings, const Path& folder, const shell::Script& script);
  void add_dictionaries(Settings& settings, const Path& folder, const shell::Script& script);
  void follow_or_warn(const Node& path, const Path& folder, const shell::Script& script);
  bool follow(const Node& path, const Path& folder, const shell::Script& script);
  [[nodiscard]] const LaunchFile* given_as(const Node& path) const;
  std::optional<LaunchFile> load(const Node& path, const Path& folder, const shell::Script& script);

  // scripts.cpp: a script's command.
  Launch launch_of(const LaunchFile& file);
  void add_launch(const Launch& launch, const LaunchFile& file);

  // recipes.cpp: the files and commands of tools that have a table, and of programs that nobody knows.
  void add_recipe(const LaunchFile& file);
  void add_recipe_settings(const LaunchFile& file);
  void add_recipe_command(const Launch& launch, const Path& folder);
  void add_unknown_command(const Launch& launch, const Path& folder);
  void note_command(const Launch& launch, const Path& folder);
  void follow_recipe(const Node& path, const Path& folder, const shell::Script& script);
  void follow_hydra(Settings& flags, const Path& folder, const shell::Script& script);
  void follow_comment();
  void finish_recipe(const Settings& edits);
  void add_engine_file(std::string_view setting, const Node& name, const Path& folder,
                       const shell::Script& script);

  std::span<const LaunchFile> files_;
  shell::Environment environment_;
  Findings& findings_;
  Sources sources_;
  const shell::Script* script_ = nullptr;  // that starts the recipe
  Path script_folder_;
  Sources flags_;  // of scripts, which override the files of the same tool
  std::set<std::string> followed_;
  std::set<const LaunchFile*> dictionaries_;
};

}  // namespace rankcast::launch
