// A recipe's settings from its files and its command, and the files of the engines that it names.
#include <algorithm>
#include <filesystem>

#include "base/lines.h"
#include "base/text.h"
#include "base/values.h"
#include "launch/gather/gatherer.h"
#include "launch/recipe/recipe.h"
#include "launch/shell/evaluate.h"

namespace rankcast::launch {
namespace {

/// A recipe's settings that name the file of an engine.
constexpr auto kEngineFlags =
    std::to_array<std::string_view>({"deepspeed", "deepspeed_config", "accelerate_config", "fsdp"});

/// Hydra and OmegaConf take `name=value` between the flags.
Settings flags_and_assignments(const shell::Words& words) {
  shell::Words flags;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!is_assignment(words, at)) flags.push_back(words[at]);
  }
  Settings settings = Settings::from_flags(flags);
  settings.overlay(Settings::from_assignments(words));
  return settings;
}

/// accelerate's file, where the comment at the head of a recipe shows how to launch it; else null.
Node launcher_file_in_comment(const LaunchFile& file) {
  bool is_next = false;
  for (const auto [line, number] : NumberedLines(file.text)) {
    if (!trim(line).empty() && !line.starts_with('#')) break;
    for (const std::string_view word : split_words(line, "# =\\")) {
      if (is_next) return Node::plain(std::string(word), file.place.at_line(number));
      is_next = word == "--config_file";
    }
  }
  return {};
}

}  // namespace

void Gatherer::add_recipe(const LaunchFile& file) {
  require_reader(file.recipe);
  const Tool& tool = *file.recipe.tool;
  if (tool.settings != &Sources::trainer)
    return add_with_configs(sources_.*tool.settings, settings_of(file), file.folder, {});
  if (Lineage tables(tool.table); tables.builds_on(sources_.tables)) sources_.tables = std::move(tables);
  add_recipe_settings(file);
}

void Gatherer::add_recipe_settings(const LaunchFile& file) {
  sources_.folder = file.folder;
  sources_.recipe = file.place;
  if (const Node* config = file.document.find("deepspeed"); config != nullptr && config->is_map())
    sources_.deepspeed.merge(Settings::from_document(*config));
  if (const Node* variables = file.document.find("ENV"); variables != nullptr && variables->is_map())
    sources_.environment.merge(Settings::from_document(*variables));
  sources_.trainer.merge(settings_of(file));
}

void Gatherer::add_recipe_command(const Launch& launch, const Path& folder) {
  if (Lineage tables(launch.program.tool->table); !sources_.tables.builds_on(tables))
    sources_.tables = std::move(tables);
  note_command(launch, folder);
  Settings flags = sources_.tables.text("words").empty() ? Settings::from_flags(launch.arguments)
                                                         : flags_and_assignments(launch.arguments);
  // A command such as `trl sft` is its own launcher, and takes the flags of both in one list.
  Settings launcher = launch.launcher;
  for (const std::string_view name : {"config", "deepspeed", "accelerate_config", "fsdp_config"}) {
    if (flags.has(name)) launcher.rename(name, "");
  }
  for (const auto& [name, entry] : flags.entries()) launcher.read(name);
  add_with_configs(flags_.launcher, std::move(launcher), folder, launch.script);
  for (const Node& path : file_operands(launch.arguments)) follow_recipe(path, folder, launch.script);
  if (const Settings::Entry* config = flags.read("config"); config != nullptr && config->value.is_scalar())
    follow_recipe(config->value, folder, launch.script);
  if (sources_.tables.text("words") == "hydra") follow_hydra(flags, folder, launch.script);
  flags_.trainer.merge(std::move(flags));
}

void Gatherer::add_unknown_command(const Launch& launch, const Path& folder) {
  note_command(launch, folder);
  Settings flags;
  add_with_configs(flags, flags_and_assignments(launch.arguments), folder, launch.script);
  // The flags of a script that takes a recipe override that recipe.
  (sources_.recipe.file ? flags_.trainer : sources_.unknown).merge(std::move(flags));
}

void Gatherer::note_command(const Launch& launch, const Path& folder) {
  if (launch.arguments.empty()) return;
  const Node& first = launch.arguments.front();
  const bool is_script = first.scalar().ends_with(".py") || launch.program.tool == nullptr;
  sources_.program = is_script ? first : launch.program.sign;
  sources_.command = fmt::format("{} {}", launch.program.sign.scalar(), first.scalar());
  if (!sources_.recipe.file) sources_.folder = folder;
  script_ = &launch.script;
  script_folder_ = folder;
}

/// A tool's command tells whose file this is, so it needs no marks. Without it nothing is known of the job.
void Gatherer::follow_recipe(const Node& path, const Path& folder, const shell::Script& script) {
  if (!followed_.insert(path.scalar()).second) return;
  if (const LaunchFile* given = given_as(path)) {
    if (given->kind == LaunchFile::Kind::Job && dictionaries_.insert(given).second)
      add_recipe_settings(*given);
    return;
  }
  if (!script.files.contains(path.scalar()) && shell::find_file(path.scalar(), folder).empty()) {
    return findings_.unmodelled(
        "recipe", path.place(),
        fmt::format("{} holds settings of the job, and is not here; name it as a further file",
                    excerpt(path.scalar())));
  }
  if (const auto file = load(path, folder, script))
    file->kind == LaunchFile::Kind::Job ? add_recipe_settings(*file) : add(*file);
}

/// Hydra's --config-path and --config-name, where they name a file of the user's.
void Gatherer::follow_hydra(Settings& flags, const Path& folder, const shell::Script& script) {
  const Node* name = flags.peek("config_name");
  const Node* path = flags.peek("config_path");
  if (name == nullptr || sources_.tables.shipped_file(
                             "config_name", std::filesystem::path(name->scalar()).stem().string()) != nullptr)
    return;
  const Node file = Node::plain(fmt::format("{}/{}{}", path != nullptr ? path->scalar() : ".", name->scalar(),
                                            name->scalar().ends_with(".yaml") ? "" : ".yaml"),
                                name->place());
  if (const auto config = load(file, folder, script)) add_recipe_settings(*config);
}

/// For a recipe that is given alone, and says nothing of its engine.
void Gatherer::follow_comment() {
  const auto is_on = [&](std::string_view name) {
    const Node* value = sources_.trainer.peek(name);
    return value != nullptr && !is_off(*value);
  };
  if (files_.size() > 1 || script_ != nullptr || std::ranges::any_of(kEngineFlags, is_on) ||
      is_on("fsdp_config.*") || findings_.overrides.find_path("parallel.zero") != nullptr)
    return;
  const Node path = launcher_file_in_comment(files_.front());
  if (path.is_null() || shell::find_file(path.scalar(), sources_.folder).empty()) return;
  findings_.warnings.push_back(
      fmt::format("{}: going by this comment, the recipe is launched with {}; give "
                  "another file or the launch script if it is not",
                  path.place().text(), excerpt(path.scalar())));
  follow_or_warn(path, sources_.folder, {});
}

/// The flags overrule the recipe, and only then is it known which further files count.
void Gatherer::finish_recipe(const Settings& edits) {
  Settings& settings = sources_.trainer;
  settings.overlay(std::move(flags_.trainer));
  if (sources_.tables.empty()) return;
  settings.tool = sources_.tables.text("name");
  spell_as_tables_do(sources_.tables, settings);
  follow_comment();
  settings.overlay(edits);
  const shell::Script none;
  for (const std::string_view name : kEngineFlags) {
    const Node* value = settings.peek(name);
    const bool is_file =
        value != nullptr && value->is_scalar() && !is_off(*value) && !same_word(value->scalar(), "true");
    if (!is_file) continue;
    const bool is_in_recipe = value->place().file == sources_.recipe.file;
    add_engine_file(name, Node(*value), is_in_recipe ? sources_.folder : script_folder_,
                    script_ != nullptr ? *script_ : none);
  }
  add_dictionaries(settings, sources_.folder, script_ != nullptr ? *script_ : none);
}

/// A tool ships files for its engines, which a short name such as zero3 or their path in its repository
/// names.
void Gatherer::add_engine_file(std::string_view setting, const Node& name, const Path& folder,
                               const shell::Script& script) {
  const std::string& path = name.scalar();
  const bool is_here =
      script.files.contains(path) || given_as(name) != nullptr || !shell::find_file(path, folder).empty();
  const Node* shipped = is_here ? nullptr : sources_.tables.shipped_file(setting, path);
  if (setting == "fsdp") {
    const auto file = path.ends_with(".json") ? load(name, folder, script) : std::nullopt;
    if (file) sources_.trainer.overlay(settings_of(*file));
    if (shipped != nullptr) sources_.trainer.overlay(Settings::from_document(placed(*shipped, name.place())));
    return;
  }
  sources_.trainer.read(setting);
  if (setting == "accelerate_config") sources_.launcher_file = name;
  if (shipped == nullptr) return follow_or_warn(name, folder, script);
  (setting == "deepspeed" ? sources_.deepspeed : sources_.launcher)
      .merge(Settings::from_document(placed(*shipped, name.place())));
  if (path.find('/') == std::string::npos) return;
  findings_.warnings.push_back(fmt::format("{}: {} is not here, so it is read as {} ships it",
                                           name.place().text(), excerpt(path), sources_.tables.text("name")));
}

}  // namespace rankcast::launch
