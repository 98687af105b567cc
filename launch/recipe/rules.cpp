#include "launch/recipe/rules.h"

#include <algorithm>
#include <limits>

#include "base/one_of.h"
#include "base/text.h"
#include "base/values.h"
#include "job/tool_default.h"
#include "launch/recipe/checkpoint.h"
#include "launch/recipe/lora_targets.h"
#include "launch/shell/evaluate.h"
#include "launch/table.h"

namespace rankcast::launch {
namespace {

bool is_report(std::string_view entry) {
  return is_one_of(entry, {"refuse", "refuse_word", "stop", "warn", "unpriced"});
}

bool is_job_key(std::string_view entry) { return entry != "when" && !is_report(entry) && entry[0] != '$'; }

bool is_users(const Node& value) { return value.place().file && !is_tool_default(value.place()); }

/// A message about a value points at what the user wrote, where there is any.
void prefer(const Node& candidate, Node& source) {
  if (!candidate.place().file || candidate.is_null()) return;
  if (source.is_null() || (is_users(candidate) && !is_users(source))) source = candidate;
}

/// Without the "+" of a list that is added to.
std::string_view bare_key(std::string_view target) { return target.substr(0, target.find('+')); }

std::string why_unset(const Node& value) {
  return fmt::format("{}: {} is {}", value.place().text(), excerpt(value.key()), excerpt(text_of(value)));
}

Node counted(std::optional<std::int64_t> number) { return number ? Node::integer(*number) : Node(); }

}  // namespace

Rules::Rules(Sources& sources, Findings& findings, std::string task)
    : sources_(sources),
      findings_(findings),
      task_(std::move(task)),
      by_default_(sources.trainer.by_default()) {}

void Rules::apply(const std::vector<Node>& rules) {
  for (const Node& rule : rules) apply(rule);
}

bool Rules::admits(const Node& table) const {
  Evidence evidence;
  return std::ranges::none_of(conditions_of(table), [&](const RuleCondition& condition) {
    return test(condition, evidence) == Truth::No;
  });
}

void Rules::apply(const Node& rule) {
  Evidence evidence;
  for (const RuleCondition& condition : conditions_of(rule)) {
    if (test(condition, evidence) == Truth::No) return;
  }
  for (const Node& entry : rule.children()) {
    if (entry.key() == "when") continue;
    if (evidence.unset.is_null()) {
      is_report(entry.key()) ? report(entry, evidence.source)
                             : give(entry.key(), entry.scalar(), evidence.source);
    } else if (is_job_key(entry.key())) {
      if (!given_.contains(entry.key()))
        findings_.leave_open(bare_key(entry.key()), why_unset(evidence.unset));
      given_.emplace(entry.key());
      return mark_read(evidence.settings);
    }
  }
  if (evidence.unset.is_null()) mark_read(evidence.settings);
}

Rules::Truth Rules::test(const RuleCondition& condition, Evidence& evidence) const {
  using enum RuleCondition::Test;
  // Of several spellings, one that is on or too large is enough. A word is that of the first that is there.
  const bool takes_any = condition.test == IsOn || condition.test == Exceeds;
  Node value;
  bool holds = false;
  for (const std::string_view names :
       takes_any ? split(condition.names, '|') : std::vector{condition.names}) {
    Node one = look_up(names);
    if (holds || !(one.place().file || !one.is_null())) continue;
    value = std::move(one);
    holds = compares(condition, value);
  }
  const bool is_setting = !condition.names.starts_with('@');
  if (is_setting && shell::is_open(text_of(value)) && (takes_any || !holds)) {
    if (condition.is_negated) return Truth::Yes;  // a rule that needs it on has asked for its key
    evidence.unset = value;
    evidence.settings.push_back(condition.names);
    return Truth::Unknown;
  }
  if (holds == condition.is_negated) return Truth::No;
  if (is_setting && holds) evidence.settings.push_back(condition.names);
  // The last of a rule's conditions is its most particular.
  if (holds && is_setting && is_users(value)) evidence.source = value;
  if (holds || (is_setting && condition.test == IsOn)) prefer(value, evidence.source);
  return Truth::Yes;
}

bool Rules::compares(const RuleCondition& condition, const Node& value) const {
  using enum RuleCondition::Test;
  if (condition.test == IsOn) return !is_off(value);
  if (condition.test == Exceeds) {
    const auto bound = parse_number(value_of(condition.operand, {}).node.scalar());
    return bound && parse_number(value.scalar()) > bound;
  }
  if (value.is_null()) return std::ranges::count(split(condition.operand, '|'), "null") != 0;
  const std::vector<std::string> words =
      condition.test == Holds ? items_of(value) : std::vector{text_of(value)};
  return std::ranges::any_of(split(condition.operand, '|'), [&](std::string_view pattern) {
    return std::ranges::any_of(
        words, [&](const std::string& word) { return shell::matches(lower(pattern), lower(word)); });
  });
}

Rules::Value Rules::value_of(std::string_view text, const Node& source) const {
  Value result;
  Node origin;
  std::string expression;
  const std::vector<std::string_view> words = split_words(text, " \n");
  for (const std::string_view word : words) {
    if (!word.starts_with('$') && !word.starts_with('@')) {
      expression.append(word).append(" ");
      continue;
    }
    const Node part = look_up(word.substr(word.starts_with('$') ? 1 : 0));
    if (part.is_null() || is_one_of(lower(part.scalar()), {"auto", "none", "null"})) return {};
    if (word.starts_with('$')) result.settings.push_back(word.substr(1));
    result.is_unset = shell::is_open(text_of(part));
    if (result.is_unset || (words.size() == 1 && word.starts_with('$'))) {
      result.node = part;
      return result;
    }
    prefer(part, origin);
    expression += std::to_string(as_integer(part, -1, std::numeric_limits<int>::max())) + ' ';
  }
  if (origin.is_null()) origin = source;
  std::string scalar(text);
  if (text.find_first_of("$@") != std::string_view::npos) {
    const auto number =
        shell::arithmetic(expression, [](const std::string& /*name*/) { return std::nullopt; });
    if (!number) fail(origin.place(), "{} gives a count that is zero or too large", excerpt(origin.key()));
    scalar = std::to_string(*number);
  }
  result.node =
      called(origin.key(), Node::plain(std::move(scalar), origin.is_null() ? by_default_ : origin.place()));
  return result;
}

void Rules::give(std::string_view target, std::string_view text, const Node& source) {
  const bool is_setting = target.starts_with('$');
  const bool is_taken = !is_setting && !target.ends_with('+') && given_.contains(target);
  if (text.starts_with('?')) {
    const Place& place = source.is_null() ? sources_.trainer.file() : source.place();
    if (!is_taken) findings_.leave_open(target, fmt::format("{}:{}", place.text(), text.substr(1)));
    given_.emplace(target);
    return;
  }
  const Value value = value_of(text, source);
  if (value.node.is_null()) return;
  mark_read(value.settings);
  if (is_setting) {
    const auto [settings, name] = settings_named(target.substr(1));
    return (sources_.*settings).supply(name, value.node);
  }
  if (is_taken) return;
  given_.emplace(target);
  // The last part of a path may name a model, and "$" may end a regular expression.
  const bool takes_any_text = target.ends_with(".model") ||
                              (target == "training.trained_layers" && value.node.is_list()) ||
                              (target.starts_with(kLoraTargets) && !value.node.scalar().starts_with('$'));
  if (value.is_unset && !takes_any_text) return findings_.leave_open(bare_key(target), why_unset(value.node));
  give_key(target, value.node.key().empty() ? called(bare_key(target), value.node) : value.node);
}

void Rules::give_key(std::string_view key, const Node& value) {
  if (key.ends_with(".model")) return read_companion(key, value, sources_, findings_);
  if (key.starts_with(kLoraTargets)) return read_lora_targets(value, findings_);
  if (key == "training.trained_layers" && value.is_list()) return read_unfrozen(value, findings_);
  if (key == kSavedModules) return read_saved_modules(value, findings_);
  if (key.starts_with("model.") || (key == "cluster.gpus_per_node" && findings_.find(key) != nullptr))
    return findings_.revise(key, value.scalar(), value);
  key.ends_with('+') ? findings_.extend(bare_key(key), value) : findings_.fix(key, value);
}

void Rules::report(const Node& action, const Node& source) {
  Reading in(sources_.trainer, findings_);
  const std::string_view what = trim(action.scalar());
  const std::string word = excerpt(text_of(source));
  const std::string subject = source.key().empty() ? word : spelling(source);
  if (action.key() == "stop") fail(source.place(), "{} {}", subject, what);
  if (action.key() == "refuse") in.refuse(source, what);
  if (action.key() == "refuse_word")
    findings_.unmodelled(word, source.place(), fmt::format("{} {}", subject, what));
  if (action.key() == "warn")
    findings_.warnings.push_back(fmt::format("{}: {} {}", source.place().text(), subject, what));
  if (action.key() == "unpriced" && is_users(source)) in.ignore(source);
}

Node Rules::look_up(std::string_view names) const {
  if (names.starts_with('@')) return fact(names.substr(1));
  Node found;
  for (const std::string_view one : split(names, '|')) {
    const auto [settings, name] = settings_named(one);
    const Node* value = (sources_.*settings).peek(name);
    if (value != nullptr && !value->is_null()) return *value;
    if (value != nullptr) found = *value;
  }
  return found;
}

Node Rules::fact(std::string_view name) const {
  const Place& place = sources_.program.is_null() ? sources_.trainer.file() : sources_.program.place();
  if (name == "program") return Node::text(sources_.command, place);
  if (name == "task") return Node::text(task_, place);
  if (name == "file") return Node::text(sources_.recipe.text());
  if (name == "deepspeed") return Node::boolean(!sources_.deepspeed.empty());
  if (name == "gpus") return counted(gpus());
  if (name == "visible") {
    const Node* devices = sources_.environment.peek("cuda_visible_devices");
    if (devices == nullptr || shell::is_open(devices->scalar())) return {};
    return Node::integer(std::ssize(items_of(*devices)));
  }
  if (name == "dp") {
    std::optional<std::int64_t> ranks = gpus();
    for (const std::string_view key : {"parallel.tp", "parallel.pp", "parallel.cp"}) {
      if (ranks) ranks = std::max<std::int64_t>(*ranks / count(key).value_or(1), 1);
    }
    return counted(ranks);
  }
  const std::string word = word_of(findings_, name);
  return word.empty() ? Node() : Node::plain(word);
}

std::optional<std::int64_t> Rules::count(std::string_view key) const {
  const auto number = parse_integer(word_of(findings_, key));
  return number > 0 && number <= std::numeric_limits<int>::max() ? number : std::nullopt;
}

std::optional<std::int64_t> Rules::gpus() const {
  const Node& flags = findings_.overrides;
  const auto nodes = count("cluster.nodes");
  const auto per_node = count("cluster.gpus_per_node");
  const bool counts_nodes = flags.find_path("cluster.nodes") != nullptr || !count("cluster.gpus");
  if (flags.find_path("cluster.gpus") != nullptr || !counts_nodes) return count("cluster.gpus");
  return nodes && per_node ? std::optional(*nodes * *per_node) : std::nullopt;
}

std::pair<Settings Sources::*, std::string_view> settings_named(std::string_view name) {
  const std::size_t slash = name.find('/');
  if (slash == std::string_view::npos) return {&Sources::trainer, name};
  Settings Sources::* settings = name.starts_with("launcher/") ? &Sources::launcher : &Sources::environment;
  if (name.starts_with("deepspeed/")) settings = &Sources::deepspeed;
  return {settings, name.substr(slash + 1)};
}

void Rules::mark_read(const std::vector<std::string_view>& settings) {
  for (const std::string_view names : settings) {
    for (const std::string_view one : split(names, '|')) {
      const auto [owner, name] = settings_named(one);
      (sources_.*owner).read(name);
    }
  }
}

}  // namespace rankcast::launch
