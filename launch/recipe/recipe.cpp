#include "launch/recipe/recipe.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "launch/frameworks.h"
#include "launch/megatron/parts.h"
#include "launch/recipe/checkpoint.h"
#include "launch/recipe/rules.h"
#include "launch/trainer/parts.h"

namespace rankcast::launch {
namespace {

/// In lower case. A word such as trainDPO counts both whole and in its parts.
std::vector<std::string> words_of_name(const std::string& name) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  std::string text = name + ' ';
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (at > 0 && is_capital(name[at]) && (is_small(name[at - 1]) || is_small(name[at + 1]))) text += ' ';
    text += name[at];
  }
  text = lower(text);
  const std::vector<std::string_view> words = split_words(text, " _-.");
  return {words.begin(), words.end()};
}

/// TRL has a script for each method, and its recipes lie in a folder of that name. `tasks` are the words that
/// name one, of which the earlier counts. Empty where none is there.
std::string named_task(const Sources& sources, std::string_view tasks) {
  const std::filesystem::path script(sources.program.scalar());
  const std::filesystem::path recipe(sources.recipe.at_line(0).text());
  std::vector<std::string> of_recipe = words_of_name(recipe.stem().string());
  // A recipe that is called after distillation mostly trains on a teacher's saved answers.
  std::erase(of_recipe, "distill");
  for (const std::vector<std::string>& words :
       {words_of_name(script.filename().string()), words_of_name(script.parent_path().filename().string()),
        std::vector{lower(recipe.parent_path().filename().string())}, of_recipe}) {
    for (const std::string_view task : split_words(tasks, " \n")) {
      if (std::ranges::count(words, task) != 0) return std::string(task);
    }
  }
  return "";
}

void refuse_unread(const Node& table, Settings& settings, Findings& findings) {
  if (const Node* details = table.find("details")) settings.take(details->scalar());
  for (const Node& gap : section_of(table, "refuses")) {
    const Gap one{gap.find("settings")->scalar(), gap.find("why")->scalar()};
    const std::size_t known = findings.unmodelled().size();
    Reading(settings, findings).refuse({&one, 1});
    // The others only tune what the first has turned on.
    if (gap.find("together") != nullptr) findings.keep_unmodelled(known + 1);
  }
}

void list_unread(const Lineage& tables, Settings& settings, Findings& findings) {
  const auto all_of = [&](std::string_view section) {
    std::string patterns;
    for (const Node* table : tables.tables()) {
      if (const Node* own = table->find(section)) patterns += own->scalar() + ' ';
    }
    return patterns;
  };
  Reading(settings, findings).list({.costly = all_of("unpriced"), .harmless = all_of("harmless")});
}

/// A script of one's own gives its flags their meaning, so none of them is read. Their names may still tell
/// of what decides the verdict.
void judge_unknown_program(Sources& sources, Findings& findings) {
  constexpr std::size_t kMostNamed = 5;
  if (sources.unknown.empty()) return;
  const Lineage trainer("trainer");
  const std::string task = named_task(sources, trainer.text("tasks"));
  if (!task.empty() && task != "sft" && word_of(findings, "training.method").empty()) {
    findings.leave_open("training.method", fmt::format("{}: {} tells of {}", sources.program.place().text(),
                                                       excerpt(sources.program.scalar()), task));
  }
  for (const Node* table : trainer.tables()) refuse_unread(*table, sources.unknown, findings);
  std::vector<std::string> names;
  for (const Settings::Entry& entry : std::views::values(sources.unknown.entries())) {
    if (!entry.read) names.push_back(excerpt(entry.value.key()));
  }
  if (names.empty()) return;
  if (names.size() > kMostNamed) {
    names[kMostNamed - 1] = fmt::format("{} more", names.size() - kMostNamed + 1);
    names.resize(kMostNamed);
  }
  findings.warnings.push_back(fmt::format("{}: {} is no program that rankcast knows, so it does not read {}",
                                          sources.unknown.file().text(), excerpt(sources.program.scalar()),
                                          listed(names, "and")));
}

/// OmegaConf's "${batch_size}" stands for that setting, and Hydra takes the quotes off a word.
void resolve_references(Settings& settings) {
  std::vector<std::pair<std::string, Node>> resolved;
  for (const auto& [name, entry] : settings.entries()) {
    const std::string_view text = entry.value.scalar();
    if (text.size() < 3) continue;
    const Node* other = text.starts_with("${") && text.ends_with('}')
                            ? settings.peek(text.substr(2, text.size() - 3))
                            : nullptr;
    if (other != nullptr) resolved.emplace_back(name, *other);
    if ((text.front() == '"' || text.front() == '\'') && text.back() == text.front()) {
      resolved.emplace_back(
          name, called(entry.value.key(),
                       Node::plain(std::string(text.substr(1, text.size() - 2)), entry.value.place())));
    }
  }
  for (auto& [name, value] : resolved) settings.replace(name, std::move(value));
}

/// An edit may be for a file beside the recipe.
void hand_on_edits(Sources& sources) {
  std::vector<std::string> names;
  for (const auto& [name, entry] : sources.trainer.entries()) {
    const auto [owner, bare] = settings_named(name);
    if (!name.starts_with("launcher/") && !name.starts_with("deepspeed/") &&
        !name.starts_with("environment/"))
      continue;
    (sources.*owner).set(bare, entry.value);
    names.push_back(name);
  }
  for (const std::string& name : names) sources.trainer.rename(name, "");
}

void supply_defaults(const Node& table, Settings& settings) {
  for (const Node& usual : section_of(table, "defaults"))
    settings.supply(usual.key(), placed(usual, settings.by_default()));
}

}  // namespace

void spell_as_tables_do(const Lineage& tables, Settings& settings) {
  resolve_references(settings);
  for (const Node* table : tables.tables()) {
    for (const Node& section : section_of(*table, "short")) {
      const std::string_view whole = section.key();
      settings.rename_section(whole.substr(whole.find_first_not_of('+')), section.scalar());
    }
    for (const Node& older : section_of(*table, "older")) {
      if (settings.has(older.key())) settings.supply("_has_older_names", Node::boolean(true));
      settings.rename(older.key(), older.scalar());
    }
  }
}

void read_recipe(Sources& sources, Findings& findings) {
  judge_unknown_program(sources, findings);
  if (sources.tables.empty()) return read_accelerate_alone(sources, findings);
  hand_on_edits(sources);
  Settings& settings = sources.trainer;
  const std::vector<const Node*>& tables = sources.tables.tables();
  Rules rules(sources, findings, named_task(sources, sources.tables.text("tasks")));
  for (const Node* table : tables) rules.apply(section_of(*table, "launch"));
  read_allocation(sources, findings);
  const Node checkpoint = read_trained_model(sources, findings);
  for (const Node* table : tables) {
    supply_defaults(*table, settings);
    if (rules.admits(*table)) rules.apply(section_of(*table, "rules"));
    for (const Node& name : section_of(*table, "renames")) {
      name.key().ends_with('.') ? settings.rename_section(name.key(), name.scalar())
                                : settings.rename(name.key(), name.scalar());
    }
  }
  read_stored_type(checkpoint, sources, findings);
  read_vision(checkpoint, sources, findings);
  if (sources.tables.text("code") == "trainer") read_trainer(sources, findings);
  if (Reading in(settings, findings); sources.tables.text("code") == "megatron") read_megatron_pipeline(in);
  for (const Node* table : tables) refuse_unread(*table, settings, findings);
  list_unread(sources.tables, settings, findings);
}

}  // namespace rankcast::launch
