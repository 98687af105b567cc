// Collects and looks up what the user stated.
#include "api/options/option.h"

#include <algorithm>

#include "base/text.h"
#include "base/values.h"

namespace rankcast::api {

void Arguments::add(const Option& option, std::string value) {
  const Place place = Place::flag("--" + option.name);
  if (value.empty()) fail(place, "a value is missing; write --{} {}", option.name, option.placeholder);
  if (!option.takes_value() && option.placeholder.empty())
    value = as_bool(Node::plain(value, place)) ? "true" : "false";
  has_keys = has_keys || option.is_key;
  std::vector<Node>& values = options[option.name];
  if (option.kind != Option::Kind::Repeated && !values.empty() && values.front().scalar() != value)
    fail(place, "given twice, as {} and as {}; keep one", excerpt(values.front().scalar()), excerpt(value));
  if (option.kind == Option::Kind::Switch && value == "false") return;
  values.push_back(Node::plain(std::move(value), place));
  if (option.name == "format") format = as_enum<Format>(values.back());
}

bool Arguments::has_any(std::initializer_list<std::string_view> names) const {
  return std::ranges::any_of(names, [this](std::string_view name) { return has(name); });
}

const Node* Arguments::find(std::string_view name) const {
  const auto found = options.find(name);
  return found == options.end() || found->second.empty() ? nullptr : &found->second.back();
}

const Node& Arguments::required(std::string_view name) const {
  const Node* value = find(name);
  if (value == nullptr) fail({}, "--{} is missing; this command needs it (see --help)", name);
  return *value;
}

std::vector<Node> Arguments::all(std::string_view name) const {
  const auto found = options.find(name);
  return found == options.end() ? std::vector<Node>() : found->second;
}

std::vector<std::string> Arguments::texts(std::string_view name) const {
  std::vector<std::string> values;
  for (const Node& value : all(name)) values.push_back(value.scalar());
  return values;
}

void Arguments::refuse(std::initializer_list<std::string_view> names, std::string_view reason) const {
  for (const std::string_view name : names) {
    if (const Node* given = find(name)) fail(given->place(), "{}", reason);
  }
}

void Arguments::refuse_beside(std::string_view rival, std::string_view as_it,
                              std::initializer_list<std::string_view> names) const {
  refuse(names, fmt::format("this does not go with {}, which {}; leave one out", rival, as_it));
}

std::vector<std::string> Option::spellings() const {
  std::vector<std::string> flags{"--" + name};
  for (const std::string& alias : aliases) flags.push_back((alias.size() == 1 ? "-" : "--") + alias);
  if (kind == Kind::Negatable) flags.push_back("--no-" + name);
  return flags;
}

bool Option::is_spelt(std::string_view flag) const { return std::ranges::count(spellings(), flag) > 0; }

std::vector<Option> in_group(std::string_view heading, std::vector<Option> options) {
  for (Option& option : options) option.group = heading;
  return options;
}

std::vector<Option> operator+(std::vector<Option> options, std::vector<Option> more) {
  options.insert(options.end(), std::move_iterator(more.begin()), std::move_iterator(more.end()));
  return options;
}

Option format_option() {
  return {"format", Option::Kind::Value, "table|json|csv|markdown", "How to print the result (table)"};
}

std::string usual_spelling(std::string_view flag) {
  std::string usual = lower(flag);
  std::ranges::replace(usual, '_', '-');
  return usual;
}

bool takes_job(std::span<const Option> options) {
  return std::ranges::count(options, Option::Scope::Job, &Option::scope) > 0;
}

}  // namespace rankcast::api
