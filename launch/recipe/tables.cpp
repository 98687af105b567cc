#include "launch/recipe/tables.h"

#include <algorithm>
#include <iterator>
#include <stdexcept>

#include "base/document.h"
#include "base/embedded.h"
#include "base/text.h"

namespace rankcast::launch {
namespace {

constexpr std::string_view kTablesFolder = "configs/launch/recipes";

}  // namespace

Lineage::Lineage(std::string_view table) {
  const Node* document = embedded_document(fmt::format("{}/{}.yaml", kTablesFolder, table));
  if (document == nullptr) throw std::logic_error(fmt::format("there is no table {}", table));
  tables_.push_back(document);
  for (const Node& base : section_of(*document, "base"))
    std::ranges::copy(Lineage(base.scalar()).tables_, std::back_inserter(tables_));
}

bool Lineage::builds_on(const Lineage& other) const {
  return other.empty() || std::ranges::count(tables_, other.tables_.front()) != 0;
}

std::string_view Lineage::text(std::string_view entry) const {
  for (const Node* table : tables_) {
    if (const Node* value = table->find(entry)) return value->scalar();
  }
  return {};
}

const Node* Lineage::shipped_file(std::string_view setting, std::string_view name) const {
  for (const Node* table : tables_) {
    const Node* files = table->find("files");
    if (files != nullptr) files = files->find(setting);
    if (files == nullptr) continue;
    // A path may start anywhere above the tool's repository.
    const auto is_named = [&](const Node& file) {
      return name == file.key() || (file.key().ends_with(".json") && name.ends_with('/' + file.key()));
    };
    const auto file = std::ranges::find_if(files->children(), is_named);
    return file != files->children().end() ? &*file : nullptr;
  }
  return nullptr;
}

std::vector<std::string> recipe_table_names() { return embedded_names(kTablesFolder); }

const std::vector<Node>& section_of(const Node& table, std::string_view section) {
  static const Node none;
  const Node* found = table.find(section);
  return (found != nullptr ? *found : none).children();
}

std::vector<RuleCondition> conditions_of(const Node& rule) {
  using enum RuleCondition::Test;
  std::vector<RuleCondition> conditions;
  const Node* when = rule.find("when");
  if (when == nullptr) return conditions;
  for (std::string_view word : split_words(when->scalar(), " \n")) {
    RuleCondition& condition = conditions.emplace_back();
    condition.is_negated = word.starts_with('!');
    if (condition.is_negated) word.remove_prefix(1);
    const std::size_t sign = word.find_first_of("=~>");
    condition.names = word.substr(0, sign);
    if (sign == std::string_view::npos) continue;
    condition.operand = word.substr(sign + 1);
    condition.test = word[sign] == '=' ? Matches : Exceeds;
    if (word[sign] == '~') condition.test = Holds;
  }
  return conditions;
}

std::string_view lone_setting(std::string_view value) {
  return value.starts_with('$') && value.find(' ') == std::string_view::npos ? value.substr(1) : "";
}

}  // namespace rankcast::launch
