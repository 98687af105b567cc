// Gathers settings from flags and documents, and compares their values.
#include "launch/settings.h"

#include <algorithm>

#include "base/one_of.h"
#include "base/text.h"
#include "base/values.h"
#include "job/tool_default.h"
#include "launch/shell/evaluate.h"

namespace rankcast::launch {
namespace {

constexpr std::size_t kMostSettings = 20'000;

std::string name_from(std::string_view written) {
  std::string name = lower(written.substr(std::min(written.find_first_not_of('-'), written.size())));
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace

bool is_flag(const Node& word) { return word.scalar().starts_with("--"); }

bool awaits_value(const Node& word) { return is_flag(word) && word.scalar().find('=') == std::string::npos; }

bool is_assignment(std::span<const Node> words, std::size_t at) {
  const std::string& text = words[at].scalar();
  const std::size_t equals = text.find_first_of("=-/ {$");
  if (equals == std::string::npos || equals == text.find_first_not_of('+') || text[equals] != '=')
    return false;
  return at == 0 || !awaits_value(words[at - 1]) || text.find('.') < equals;
}

std::string spelling(const Node& setting) {
  const bool is_switch = setting.key().starts_with("--") && setting.scalar() == "true";
  return excerpt(setting.key()) + (is_switch ? "" : " = " + excerpt(text_of(setting)));
}

Settings Settings::from_flags(std::span<const Node> words) {
  Settings settings;
  for (auto at = std::ranges::find_if(words, is_flag); at != words.end();) {
    const Node& flag = *at++;
    // A variable that is not set may hold flags of its own, so it is a value only where it stands first.
    const auto first = at;
    while (at != words.end() && !is_flag(*at) && (at == first || !at->scalar().starts_with('$'))) ++at;
    const std::size_t equals = flag.scalar().find('=');
    Node value =
        Node::plain(equals == std::string::npos ? "true" : flag.scalar().substr(equals + 1), flag.place());
    if (equals == std::string::npos && at - first == 1) value = *first;
    if (equals == std::string::npos && at - first > 1) {
      value = Node::list(first->place());
      for (const Node& item : std::span(first, at)) value.push(item);
    }
    settings.set(flag.scalar().substr(0, equals), std::move(value));
    at = std::find_if(at, words.end(), is_flag);
  }
  return settings;
}

Settings Settings::from_assignments(std::span<const Node> words) {
  Settings settings;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!is_assignment(words, at)) continue;
    const std::string& text = words[at].scalar();
    const std::size_t start = text.find_first_not_of('+');
    const std::size_t equals = text.find('=');
    settings.set(text.substr(start, equals - start), Node::plain(text.substr(equals + 1), words[at].place()));
  }
  return settings;
}

Settings Settings::from_document(const Node& map, const std::string& prefix) {
  Settings settings;
  settings.add_document(map, prefix);
  return settings;
}

void Settings::add_document(const Node& map, const std::string& prefix) {
  for (const Node& value : as_map(map)) {
    if (value.is_map()) {
      add_document(value, prefix + value.key() + '.');
    } else {
      set(prefix + value.key(), value);
    }
  }
}

void Settings::set(std::string_view written, Node value, bool dumped) {
  if (entries_.size() == kMostSettings)
    fail(value.place(), "this is past the limit of {} settings; give the launch's own file",
         format_count(kMostSettings));
  if (!file_.file) file_ = value.place().at_line(0);
  entries_[name_from(written)] = {.value = called(written, std::move(value)), .dumped = dumped};
}

void Settings::merge(Settings other) {
  if (!file_.file) file_ = other.file_;
  entries_.merge(other.entries_);
  for (auto& [name, theirs] : other.entries_) {
    Entry& ours = entries_.at(name);
    const auto says_nothing = [](const Entry& entry) {
      return entry.value.is_null() || text_of(entry.value).find('$') != std::string::npos;
    };
    if (says_nothing(ours)) {
      ours = std::move(theirs);
    } else if (!says_nothing(theirs)) {
      ours.rivals.push_back(std::move(theirs.value));
    }
  }
}

void Settings::overlay(Settings other) {
  if (!file_.file) file_ = other.file_;
  for (auto& [name, entry] : other.entries_) entries_[name] = std::move(entry);
}

void Settings::supply(std::string_view name, Node value) {
  if (const Node* own = peek(name); own != nullptr && !own->is_null()) return;
  entries_[std::string(name)] = {.value = std::move(value), .read = true};
}

void Settings::replace(std::string_view name, Node value) {
  Node& own = entries_.at(std::string(name)).value;
  own = called(own.key(), std::move(value));
}

void Settings::rename(std::string_view from, std::string_view to) {
  auto entry = entries_.extract(std::string(from));
  if (entry.empty() || to.empty() || entry.mapped().value.is_null()) return;
  // A default yields to what the user wrote under the other name.
  if (!is_tool_default(entry.mapped().value.place()) || peek(to) == nullptr)
    entries_[std::string(to)] = std::move(entry.mapped());
}

void Settings::rename_section(std::string_view from, std::string_view to) {
  std::vector<std::string> names;
  for (auto at = entries_.lower_bound(from); at != entries_.end() && at->first.starts_with(from); ++at)
    names.push_back(at->first);
  for (const std::string& name : names) rename(name, std::string(to) + name.substr(from.size()));
}

const Node* Settings::peek(std::string_view name) const {
  if (!name.ends_with('*')) {
    const auto found = entries_.find(name);
    return found != entries_.end() ? &found->second.value : nullptr;
  }
  name.remove_suffix(1);
  for (auto at = entries_.lower_bound(name); at != entries_.end() && at->first.starts_with(name); ++at) {
    if (!is_off(at->second.value)) return &at->second.value;
  }
  return nullptr;
}

Place Settings::by_default() const { return default_place(file_, tool); }

const Settings::Entry* Settings::read(std::string_view names) {
  const Entry* first = nullptr;
  for (const std::string_view name : split(names, '|')) {
    const auto found = entries_.find(name);
    if (found == entries_.end() || found->second.value.is_null()) continue;
    Entry& entry = found->second;
    entry.read = true;
    if (first == nullptr) first = &entry;
    for (const Node& rival : entry.rivals) {
      if (same_value(rival, entry.value)) continue;
      fail(rival.place(), "{} = {} conflicts with {} = {} at {}; make the two agree, or leave one file out",
           excerpt(rival.key()), excerpt(text_of(rival)), excerpt(entry.value.key()),
           excerpt(text_of(entry.value)), entry.value.place().text());
    }
  }
  return first;
}

const Node* Settings::take(std::string_view patterns) {
  const Node* first = nullptr;
  for (const std::string_view pattern : split_words(patterns, " \n")) {
    for (auto& [name, entry] : entries_) {
      if (entry.read || !shell::matches(pattern, name)) continue;
      entry.read = true;
      if (first == nullptr && !is_off(entry.value)) first = &entry.value;
    }
  }
  return first;
}

bool Settings::has(std::string_view names) const {
  return std::ranges::any_of(split(names, '|'),
                             [&](std::string_view name) { return entries_.contains(name); });
}

bool is_off(const Node& value) {
  const std::string text = lower(text_of(value));
  return is_one_of(text, {"", "false", "no", "off", "none", "null", "auto", "[]"}) || parse_number(text) == 0;
}

std::string text_of(const Node& value) {
  if (value.is_scalar()) return value.scalar();
  std::vector<std::string> items;
  for (const Node& item : value.children())
    items.push_back((value.is_map() ? item.key() + "=" : "") + text_of(item));
  return joined(items, ",");
}

std::vector<std::string> items_of(const Node& value) {
  const std::string text = text_of(value);
  const std::vector<std::string_view> items = split_words(text, ", \t[]()'\"");
  return {items.begin(), items.end()};
}

bool same_value(const Node& a, const Node& b) {
  return std::ranges::equal(items_of(a), items_of(b), [](const std::string& x, const std::string& y) {
    return same_word(x, y) || (parse_number(x) && parse_number(x) == parse_number(y));
  });
}

Node list_of(const std::vector<std::string>& words) {
  Node list = Node::list();
  for (const std::string& word : words) list.push(Node::text(word));
  return list;
}

}  // namespace rankcast::launch
