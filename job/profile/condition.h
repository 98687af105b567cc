// The `when` of a framework profile: a map of tests on a job, all of which must hold.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/node.h"
#include "job/keys/table.h"

namespace rankcast {

/// What a test can look at: a key of the job, or something that follows from the job.
struct Fact {
  std::string_view name;
  double (*number)(const Job& job) = nullptr;
  bool is_boolean = false;
  std::optional<JobKey> key;
};

/// The facts that are not keys.
std::span<const Fact> derived_facts();

class Condition {
 public:
  /// Always holds.
  Condition() = default;
  explicit Condition(const Node& map);

  [[nodiscard]] bool holds(const Job& job) const;
  /// The keys that it tests.
  [[nodiscard]] const KeySet& keys() const { return keys_; }
  /// The job's values of what it tests: "zero = 2 and pp = 4".
  [[nodiscard]] std::string describe(const Job& job) const;

 private:
  enum class Relation : std::uint8_t { OneOf, NoneOf, Above, Below };

  /// A constant, or another fact.
  struct Operand {
    double constant = 0;
    double (*number)(const Job& job) = nullptr;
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
