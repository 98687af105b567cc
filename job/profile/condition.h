// The `when` of a framework profile: a map of tests on a job, all of which must hold.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/node.h"
#include "job/keys/table.h"
#include "job/profile/facts.h"

namespace rankcast {

class Condition {
 public:
  /// Always holds.
  Condition() = default;
  explicit Condition(const Node& map);

  [[nodiscard]] bool holds(const Job& job) const;
  /// The keys that it tests.
  [[nodiscard]] const KeySet& keys() const { return keys_; }
  /// Whether it tests nothing but these keys, and no fact that follows from others.
  [[nodiscard]] bool tests_only(const KeySet& keys) const;
  /// The job's values of what it tests: "zero = 2 and pp = 4".
  [[nodiscard]] std::string describe(const Job& job) const;

 private:
  enum class Relation : std::uint8_t { OneOf, NoneOf, Above, Below, NoMultipleOf };

  /// A constant, multiplied by any number of facts: "2 * tp * cp".
  struct Operand {
    double constant = 1;
    std::vector<double (*)(const Job&)> factors;

    [[nodiscard]] double value(const Job& job) const;
  };

  struct Test {
    double (*number)(const Job& job) = nullptr;
    Relation relation = Relation::OneOf;
    bool is_set = false;
    std::vector<Operand> operands;

    [[nodiscard]] bool passes(const Job& job) const;
  };

  void add_test(const Fact& fact, Relation relation, const Node& operands);
  Operand read_operand(const Fact& fact, const Node& value);
  void mention(const Fact& fact);

  std::vector<Test> tests_;
  std::vector<Fact> mentioned_;
  KeySet keys_;
};

}  // namespace rankcast
