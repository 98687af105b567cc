// Look-ups in what the user typed, and the options that a command takes.
#include "cli/command.h"

#include <algorithm>

namespace rankcast::cli {

bool Arguments::has(std::string_view name) const { return find(name) != nullptr; }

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

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options = command.options != nullptr ? command.options() : std::vector<Option>();
  options.push_back(
      {"format", Option::Kind::Value, "table|json|csv|markdown", "How to print the result (table)"});
  options.push_back({"help", Option::Kind::Switch, "", "Show this help", {"h"}});
  if (takes_job(options))
    options.push_back({"help-all", Option::Kind::Switch, "", "Show it with a flag for every key of a job"});
  return options;
}

bool takes_job(std::span<const Option> options) {
  return std::ranges::count(options, Option::Scope::Job, &Option::scope) > 0;
}

}  // namespace rankcast::cli
