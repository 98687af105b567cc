// Files by their kind, and the further files that their settings name.
#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/values.h"
#include "cluster/files/cluster_file.h"
#include "launch/format.h"
#include "launch/gather/gatherer.h"
#include "launch/megatron/dump.h"
#include "launch/shell/evaluate.h"

namespace rankcast::launch {
namespace {

using Kind = LaunchFile::Kind;

constexpr Bytes kLargestConfig = 4 * kMiB;
constexpr auto kConfigFlags = std::to_array<std::string_view>(
    {"deepspeed", "deepspeed_config", "deepspeed_config_file", "deepspeed_config.deepspeed_config_file",
     "config_file", "job.config_file", "config"});
/// The Trainer's flags that take a dictionary, as JSON or as a file.
constexpr auto kDictionaryFlags = std::to_array<std::string_view>({"fsdp_config", "model_init_kwargs"});

/// By its path where it has one, which gives the model its name.
Node model_of(const LaunchFile& file) {
  const std::string path = file.place.text();
  const bool is_unnamed = path.starts_with('<');  // "<stdin>", or the library's "<job>"
  return !is_unnamed && file.folder.with_name(path).is_regular_file() ? Node::text(path, file.place)
                                                                      : file.document;
}

bool includes(const shell::Script& script, const LaunchFile& file) {
  return std::ranges::any_of(script.included, [&](const std::filesystem::path& path) {
    std::error_code ignored;
    return path.lexically_normal() == std::filesystem::path(file.place.text()).lexically_normal() ||
           std::filesystem::equivalent(path, file.place.text(), ignored);  // only the disk has links
  });
}

}  // namespace

const Node& config_of(const LaunchFile& file) {
  if (std::ssize(file.text) > kLargestConfig.value) {
    fail(file.place,
         "this file is above the limit of {} for a framework's settings; leave out its lists of data",
         format_bytes(kLargestConfig));
  }
  return file.document;
}

Settings settings_of(const LaunchFile& file) { return Settings::from_document(config_of(file)); }

Sources Gatherer::run(const Settings& edits) {
  std::map<const LaunchFile*, Launch> launches;
  for (const LaunchFile& file : files_) {
    if (file.kind == Kind::Script) launches.emplace(&file, launch_of(file));
  }
  for (const LaunchFile& file : files_) {
    // Read alone, a script that another runs would lack the variables that it is given.
    const auto runs_it = [&](const auto& other) {
      return other.first != &file && includes(other.second.script, file);
    };
    if (file.kind == Kind::Job) continue;
    if (file.kind != Kind::Script) {
      add(file);
    } else if (std::ranges::none_of(launches, runs_it)) {
      add_launch(launches.at(&file), file);
    }
  }
  finish_recipe(edits);
  // A dictionary such as FSDP's config has no marks, so it looks like a job until a flag names it.
  for (const LaunchFile& file : files_) {
    if (file.kind == Kind::Job && !dictionaries_.contains(&file)) add(file);
  }
  for (const auto tool : {&Sources::bridge, &Sources::torchtitan, &Sources::launcher})
    (sources_.*tool).overlay(std::move(flags_.*tool));
  for (const LaunchFormat* format : launch_formats()) {
    for (const Tool& tool : format->tools) {
      if (tool.settings != nullptr && (sources_.*tool.settings).tool.empty())
        (sources_.*tool.settings).tool = tool.name;
    }
  }
  return std::move(sources_);
}

void Gatherer::add(const LaunchFile& file) {
  switch (file.kind) {
    case Kind::Job:
      if (!file.document.is_map() || file.document.children().empty())
        fail(file.place,
             "this is neither a job nor a launch file of a known kind; see rankcast import --help");
      return findings_.fix_all("", file.document, file.folder);
    case Kind::Model:
      sources_.checkpoint = file.document;
      return findings_.fix_model(model_of(file), file.folder.working_folder());
    case Kind::Cluster:
      sources_.machine =
          merged(sources_.machine,
                 import_cluster(file.text, file.place, findings_.warnings).value_or(file.document));
      return;
    case Kind::MegatronLog:
      return sources_.megatron.merge(read_argument_dump(file.text, file.place));
    case Kind::MegatronYaml:
      return add_megatron_yaml(config_of(file));
    case Kind::Recipe:
      return add_recipe(file);
    case Kind::Script:
    case Kind::ChunkIndex:
      fail(file.place, "this file cannot be read as part of a job here; give it to rankcast import");
  }
}

void Gatherer::add_megatron_yaml(const Node& document) {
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
Node Gatherer::substituted(const Node& value) const {
  if (!shell::matches("$*", value.scalar()) || value.scalar().find_first_of("/ '\"`(") != std::string::npos)
    return value;
  shell::Script script = shell::read_script("VALUE=" + value.scalar(), value.place(), {}, environment_);
  const shell::Words& words = script.variables["VALUE"];
  return words.size() == 1 ? placed(words.front(), value.place()) : value;
}

void Gatherer::add_with_configs(Settings& into, Settings settings, const Path& folder,
                                const shell::Script& script) {
  for (const std::string_view name : kConfigFlags) {
    const Settings::Entry* entry = settings.read(name);
    if (entry == nullptr || !entry->value.is_scalar() || is_off(entry->value) ||
        same_word(entry->value.scalar(), "true"))
      continue;
    if (&into == &flags_.launcher && name == "config_file") sources_.launcher_file = entry->value;
    follow_or_warn(entry->value, folder, script);
  }
  add_dictionaries(settings, folder, script);
  into.merge(std::move(settings));
}

void Gatherer::add_dictionaries(Settings& settings, const Path& folder, const shell::Script& script) {
  for (const std::string_view name : kDictionaryFlags) {
    const Settings::Entry* entry = settings.read(name);
    if (entry == nullptr || is_off(entry->value)) continue;
    const LaunchFile* given = given_as(entry->value);
    dictionaries_.insert(given);
    if (const auto config = given != nullptr ? *given : load(entry->value, folder, script))
      settings.merge(Settings::from_document(config_of(*config), std::string(name) + '.'));
  }
}

void Gatherer::follow_or_warn(const Node& path, const Path& folder, const shell::Script& script) {
  if (follow(path, folder, script)) return;
  findings_.warnings.push_back(
      fmt::format("{}: {} is of no kind that rankcast reads, so its settings are not read",
                  path.place().text(), excerpt(path.scalar())));
}

/// False for a file that is there, but of no kind that a tool takes.
bool Gatherer::follow(const Node& path, const Path& folder, const shell::Script& script) {
  if (!followed_.insert(path.scalar()).second) return true;
  const std::optional<LaunchFile> file = load(path, folder, script);
  if (!file) return true;
  if (file->kind == Kind::Script || file->kind == Kind::ChunkIndex || file->kind == Kind::Job) return false;
  add(*file);
  return true;
}

/// The file of that name among those that the user gave; else null.
const LaunchFile* Gatherer::given_as(const Node& path) const {
  const std::filesystem::path name = std::filesystem::path(path.scalar()).filename();
  const auto given = std::ranges::find_if(files_, [&](const LaunchFile& file) {
    return std::filesystem::path(file.place.text()).filename() == name;
  });
  return given != files_.end() ? &*given : nullptr;
}

/// Nothing for a file that the user gave too, which is read in its own turn.
std::optional<LaunchFile> Gatherer::load(const Node& path, const Path& folder, const shell::Script& script) {
  const std::string& name = path.scalar();
  if (name.starts_with('{')) return launch_file(name, Place::in(path.place().text()), folder);
  if (const auto written = script.files.find(name); written != script.files.end()) {
    return launch_file(written->second.scalar(), written->second.place(), folder);
  }
  if (given_as(path) != nullptr) return std::nullopt;
  if (const auto found = shell::find_file(name, folder); !found.empty())
    return read_launch_file(folder.with_name(found));
  findings_.warnings.push_back(
      fmt::format("{}: {} is not here, so its settings are not read; name it as a further file",
                  path.place().text(), excerpt(name)));
  return std::nullopt;
}

Sources gather_sources(std::span<const LaunchFile> files, const shell::Environment& environment,
                       Findings& findings, const Settings& edits) {
  return Gatherer(files, environment, findings).run(edits);
}

}  // namespace rankcast::launch
