#include "launch/recipe/edits.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <ranges>
#include <span>

#include "base/text.h"
#include "launch/recipe/rules.h"
#include "launch/shell/evaluate.h"

namespace rankcast::launch {
namespace {

using Tables = std::span<const Node* const>;

const Settings& settings_with(const Sources& sources, std::string_view& name) {
  const auto [member, bare] = settings_named(name);
  name = bare;
  return sources.*member;
}

/// What the user wrote for a setting; else null.
const Node* written(const Sources& sources, std::string_view name) {
  const Settings& settings = settings_with(sources, name);
  const Node* value = settings.peek(name);
  return value != nullptr && !value->is_null() ? value : nullptr;
}

/// The name that a table's base has for a setting, as that table has it.
std::string before_renames(const Node& table, const std::string& name, const Sources& sources) {
  std::string found;
  for (const Node& rename : section_of(table, "renames")) {
    if (rename.scalar() == name && (found.empty() || written(sources, rename.key()) != nullptr))
      found = rename.key();
  }
  for (const Node& rename : section_of(table, "renames")) {
    if (found.empty() && rename.key().ends_with('.')) found = rename.key() + name;
  }
  return found.empty() ? name : found;
}

/// Of the spellings `names` in a base of `above`, the one that the user has on, or has at all, or else the
/// first. Empty where the tool lacks the setting.
std::string own_name(std::string_view names, Tables above, const Sources& sources) {
  std::string found;
  for (const std::string_view one : split(names, '|')) {
    std::string name(one);
    for (const Node* table : above | std::views::reverse) {
      const Node* lacks = table->find("lacks");
      const auto is_it = [&](std::string_view pattern) { return shell::matches(pattern, name); };
      if (lacks != nullptr && std::ranges::any_of(split_words(lacks->scalar(), " \n"), is_it)) return "";
      name = before_renames(*table, name, sources);
    }
    const Node* const earlier = found.empty() ? nullptr : written(sources, found);
    if (found.empty() || (written(sources, name) != nullptr && (earlier == nullptr || is_off(*earlier))))
      found = name;
  }
  // The files beside a recipe may not be there at all.
  if (found.find('/') != std::string::npos && written(sources, found) == nullptr) return "";
  return found.starts_with('_') || found.starts_with('@') || found.ends_with('*') ? "" : found;
}

/// The edit that makes a condition hold, where the user's settings do not and one can.
std::optional<Override> fulfilment(const RuleCondition& condition, const std::string& name,
                                   const Node* present) {
  using enum RuleCondition::Test;
  if (condition.test == IsOn) {
    const bool is_on = present != nullptr && !is_off(*present);
    if (is_on != condition.is_negated) return std::nullopt;
    return Override{name, Node::boolean(!condition.is_negated)};
  }
  const std::vector<std::string_view> words = split(condition.operand, '|');
  if (condition.is_negated || condition.test == Exceeds || words.front().find('*') != std::string_view::npos)
    return std::nullopt;
  std::vector<std::string> items = present != nullptr ? items_of(*present) : std::vector<std::string>();
  if (std::ranges::find_first_of(items, words) != items.end()) return std::nullopt;
  if (condition.test == Matches) return Override{name, Node::plain(std::string(words.front()))};
  items.emplace_back(words.front());
  return Override{name, list_of(items)};
}

Edits edits_to_hold(const Node& rule, Tables above, const Sources& sources) {
  Edits edits;
  for (const RuleCondition& condition : conditions_of(rule)) {
    const std::string name = own_name(condition.names, above, sources);
    if (name.empty()) continue;
    if (auto edit = fulfilment(condition, name, written(sources, name))) edits.push_back(std::move(*edit));
  }
  return edits;
}

/// Turns the last of a rule's switches off, which is its most particular.
Edits edits_to_fail(const Node& rule, Tables above, const Sources& sources) {
  const std::vector<RuleCondition> conditions = conditions_of(rule);
  for (const RuleCondition& condition : conditions | std::views::reverse) {
    const std::string name = own_name(condition.names, above, sources);
    if (condition.test == RuleCondition::Test::IsOn && !condition.is_negated && !name.empty())
      return {{name, Node::boolean(false)}};
  }
  return {};
}

const Node* entry_for(const Node& rule, std::string_view key) {
  const Node* entry = rule.find(key);
  return entry != nullptr ? entry : rule.find(std::string(key) + '+');
}

/// The name as the tool takes it.
std::string whole_name(const Sources& sources, const std::string& name) {
  const Node& table = *sources.tables.tables().front();
  const std::vector<Node>& older = section_of(table, "older");
  const auto is_written = [&](const Node& old) {
    const Node* value = written(sources, old.scalar());
    return value != nullptr && value->key().ends_with("--" + old.key());
  };
  const auto old = std::ranges::find(older, name, &Node::scalar);
  if (old != older.end() && std::ranges::any_of(older, is_written)) return old->key();
  for (const Node& section : section_of(table, "short")) {
    if (!section.scalar().empty() && name.starts_with(section.scalar()))
      return section.key() + name.substr(section.scalar().size());
  }
  return name;
}

/// What a tool ships stands at the line that names it, so the user has no file to change.
bool is_users_to_edit(const Sources& sources, std::string_view name) {
  const Node* present = written(sources, name);
  if (present == nullptr || name.find('/') == std::string_view::npos) return present != nullptr;
  return present->place().file != sources.recipe.file &&
         present->place().file != sources.program.place().file;
}

/// Only TRL's own command takes a file of accelerate's, and Hydra's files are no engine's.
bool takes_engine_file(const Sources& sources, std::string_view setting) {
  const Node* launcher = sources.launcher.peek("launcher");
  if (setting == "accelerate_config") return launcher == nullptr || launcher->scalar().ends_with("trl");
  return setting != "config_name";
}

bool is_mostly_flags(const Settings& settings) {
  const auto flags =
      std::ranges::count_if(std::views::values(settings.entries()),
                            [](const Settings::Entry& entry) { return entry.value.key().starts_with("--"); });
  return 2 * flags >= std::ssize(settings.entries());
}

std::string as_flag(std::string name, const Node& value, bool has_bare_switches) {
  if (!name.starts_with("--")) name.insert(0, "--");
  if (has_bare_switches && value.scalar() == "true") return name;
  if (has_bare_switches && value.scalar() == "false") return "without " + name;
  return fmt::format("{} {}", name, joined(items_of(value), " "));
}

}  // namespace

bool has_rule_for(const Lineage& tables, std::string_view key) {
  return key == "training.expandable_segments" ||
         std::ranges::any_of(tables.tables(), [&](const Node* table) {
           return std::ranges::any_of(section_of(*table, "rules"), [&](const Node& rule) {
             const Node* entry = entry_for(rule, key);
             return entry != nullptr &&
                    (rule.find("when") != nullptr || !lone_setting(entry->scalar()).empty());
           });
         });
}

std::vector<Edits> edits_for(const Sources& sources, std::string_view key,
                             const std::vector<std::string>& wanted) {
  if (key == "training.expandable_segments" && wanted == std::vector<std::string>{"true"})
    return {{{"environment/pytorch_cuda_alloc_conf", Node::plain("expandable_segments:True")}}};
  std::vector<Edits> candidates;
  const Tables tables = sources.tables.tables();
  for (std::size_t level = 0; level < tables.size(); ++level) {
    const Tables above = tables.first(level);
    std::vector<Edits> last_resorts;
    for (const Node& rule : section_of(*tables[level], "rules")) {
      const Node* entry = entry_for(rule, key);
      if (entry == nullptr || rule.find("warn") != nullptr || rule.find("unpriced") != nullptr) continue;
      const std::string_view setting = lone_setting(entry->scalar());
      const auto is_wanted = [&](const std::string& item) { return std::ranges::count(wanted, item) != 0; };
      if (setting.empty() && !std::ranges::all_of(items_of(*entry), is_wanted)) {
        last_resorts.push_back(edits_to_fail(rule, above, sources));
        continue;
      }
      Edits edits = edits_to_hold(rule, above, sources);
      if (!setting.empty()) {
        const std::string name = own_name(setting, above, sources);
        if (name.empty()) continue;
        std::erase_if(edits, [&](const Override& edit) { return edit.key == name; });
        edits.push_back({name, wanted.size() == 1 ? Node::plain(wanted.front()) : list_of(wanted)});
      }
      candidates.push_back(std::move(edits));
    }
    std::ranges::move(last_resorts, std::back_inserter(candidates));
  }
  std::erase_if(candidates, [](const Edits& edits) { return edits.empty(); });
  return candidates;
}

std::vector<Edits> engine_edits(const Sources& sources) {
  std::vector<Edits> candidates;
  for (const Node* table : sources.tables.tables()) {
    for (const Node& setting : section_of(*table, "files")) {
      if (!takes_engine_file(sources, setting.key())) continue;
      for (const Node& file : setting.children())
        candidates.push_back({{setting.key(), Node::plain(file.key())}});
    }
  }
  if (written(sources, "deepspeed") != nullptr) candidates.push_back({{"deepspeed", Node()}});
  for (const Node* table : sources.tables.tables()) {
    for (const Node& change : section_of(*table, "engine_changes")) {
      const Node* needed = change.find("with");
      if (needed != nullptr && !is_users_to_edit(sources, needed->scalar())) continue;
      Edits& edits = candidates.emplace_back();
      for (const Node& value : change.children()) {
        if (&value != needed) edits.push_back({value.key(), value});
      }
    }
  }
  return candidates;
}

RecipeLine line_of(const Sources& sources, const Override& edit) {
  std::string_view bare = edit.key;
  const Settings& owner = settings_with(sources, bare);
  const Node* present = written(sources, edit.key);
  const Place home = &owner == &sources.trainer && sources.recipe.file ? sources.recipe : owner.file();
  RecipeLine line{.place = present != nullptr ? present->place() : home};
  const std::string name = present != nullptr ? present->key() : whole_name(sources, std::string(bare));
  const bool is_in_document = &owner != &sources.trainer || line.place.file == sources.recipe.file;
  if (&owner == &sources.environment) {
    std::string variable(bare);
    std::ranges::transform(variable, variable.begin(), [](char c) {
      return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    });
    if (line.place.text().empty()) line.place = Place::in("the shell");
    line.text = fmt::format("export {}={}", variable, edit.value.scalar());
  } else if (edit.value.is_null()) {
    line.text = "without " + name;
  } else if (is_in_document && !name.starts_with("--")) {
    line.text = fmt::format("{}: {}", name, typed_text(edit.value));
    if (&owner != &sources.trainer)
      line.text += " in " + std::filesystem::path(home.text()).filename().string();
  } else if (name.starts_with("--") || (present == nullptr && is_mostly_flags(owner))) {
    line.text = as_flag(name, edit.value, sources.tables.text("switches") == "bare");
  } else {
    line.text = fmt::format("{}={}", name, typed_text(edit.value));
  }
  return line;
}

}  // namespace rankcast::launch
