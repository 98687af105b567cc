#include "job/profile/condition.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/text.h"
#include "base/values.h"

namespace rankcast {
namespace {

[[noreturn]] void refuse_fact(const Node& test) {
  std::vector<std::string_view> known;
  for (const Fact& fact : derived_facts()) known.push_back(fact.name);
  for (const Setting& setting : settings()) {
    if (setting.number != nullptr) known.push_back(setting.short_name());
  }
  fail(test.place(), "a condition cannot test '{}'; {}", excerpt(test.key()), suggestion(test.key(), known));
}

bool takes_words(const Fact& fact) { return fact.key && !settings()[*fact.key].info.choices.empty(); }

std::string value_text(const Fact& fact, const Job& job) {
  if (fact.is_boolean) return fact.number(job) != 0 ? "true" : "false";
  if (!fact.key || !takes_words(fact)) return fmt::format("{}", fact.number(job));
  const Node value = settings()[*fact.key].write(job);
  if (value.is_scalar()) return value.kind() == Node::Kind::Text ? "a file" : value.scalar();
  std::string words;
  for (const Node& item : value.children()) words.append(words.empty() ? "" : ", ").append(item.scalar());
  return "[" + words + "]";
}

}  // namespace

Condition::Condition(const Node& map) {
  for (const Node& test : as_map(map)) {
    const std::optional<Fact> fact = find_fact(test.key());
    if (!fact) refuse_fact(test);
    mention(*fact);
    if (!test.is_map()) {
      add_test(*fact, Relation::OneOf, test);
      continue;
    }
    Fields fields(test);
    if (const Node* operands = fields.optional("is")) add_test(*fact, Relation::OneOf, *operands);
    if (const Node* operands = fields.optional("not")) add_test(*fact, Relation::NoneOf, *operands);
    if (!takes_words(*fact) && !fact->is_boolean) {
      if (const Node* operand = fields.optional("above")) add_test(*fact, Relation::Above, *operand);
      if (const Node* operand = fields.optional("below")) add_test(*fact, Relation::Below, *operand);
      if (const Node* operand = fields.optional("no_multiple_of"))
        add_test(*fact, Relation::NoMultipleOf, *operand);
    }
    fields.finish();
  }
}

void Condition::add_test(const Fact& fact, Relation relation, const Node& operands) {
  Test test{fact.number, relation, fact.key && settings()[*fact.key].info.kind == KeyInfo::Kind::List, {}};
  if (operands.is_list()) {
    for (const Node& item : operands.children()) test.operands.push_back(read_operand(fact, item));
  } else {
    test.operands.push_back(read_operand(fact, operands));
  }
  tests_.push_back(std::move(test));
}

Condition::Operand Condition::read_operand(const Fact& fact, const Node& value) {
  if (fact.is_boolean) return {.constant = as_bool(value) ? 1.0 : 0.0};
  if (fact.key && takes_words(fact)) {
    const Setting& setting = settings()[*fact.key];
    Job scratch;
    setting.read(setting, value, {}, scratch);
    return {.constant = setting.number(scratch)};
  }
  Operand product;
  for (const std::string_view factor : split(as_text(value), '*')) {
    if (const std::optional<double> number = parse_number(trim(factor))) {
      product.constant *= *number;
    } else if (const std::optional<Fact> other = find_fact(trim(factor))) {
      mention(*other);
      product.factors.push_back(other->number);
    } else {
      fail(value.place(), "{} is compared with '{}'; use a number, a key such as tp, or a product of them",
           fact.name, excerpt(value.scalar()));
    }
  }
  return product;
}

double Condition::Operand::value(const Job& job) const {
  double product = constant;
  for (const auto factor : factors) product *= factor(job);
  return product;
}

void Condition::mention(const Fact& fact) {
  if (fact.key) keys_.set(*fact.key);
  if (std::ranges::count(mentioned_, fact.name, &Fact::name) == 0) mentioned_.push_back(fact);
}

bool Condition::Test::passes(const Job& job) const {
  const double value = number(job);
  const bool any = std::ranges::any_of(operands, [&](const Operand& operand) {
    const double other = operand.value(job);
    if (relation == Relation::Above) return value > other;
    if (relation == Relation::Below) return value < other;
    if (relation == Relation::NoMultipleOf) return std::fmod(value, other) > 0;
    if (is_set && other != 0) return (static_cast<unsigned>(value) & static_cast<unsigned>(other)) != 0;
    return value == other;
  });
  return any != (relation == Relation::NoneOf);
}

bool Condition::holds(const Job& job) const {
  return std::ranges::all_of(tests_, [&](const Test& test) { return test.passes(job); });
}

bool Condition::tests_only(const KeySet& keys) const {
  return std::ranges::all_of(mentioned_, [&](const Fact& fact) { return fact.key && keys.test(*fact.key); });
}

std::string Condition::describe(const Job& job) const {
  std::vector<std::string> parts;
  parts.reserve(mentioned_.size());
  for (const Fact& fact : mentioned_)
    parts.push_back(fmt::format("{} = {}", fact.name, value_text(fact, job)));
  return parts.empty() ? "any job" : listed(parts, "and");
}

}  // namespace rankcast
