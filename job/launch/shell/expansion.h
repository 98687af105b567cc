// A script's variables, and what its words expand to.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "job/launch/shell/text.h"

namespace rankcast::shell {

/// A scalar is an array of one. "@" holds a function's arguments.
using Variables = std::map<std::string, std::vector<Text>, std::less<>>;

class Expander {
 public:
  explicit Expander(const Origins& origins) : origins_(origins) {}

  Variables& variables() { return variables_; }

  /// A command's word: what an unquoted substitution gives is split at blanks.
  std::vector<Text> fields(TextView word, int depth = 0);
  /// The right side of an assignment, which is not split.
  Text value(TextView word, int depth = 0);
  /// A here-document, in which quotes are ordinary characters.
  Text body(TextView text);
  std::optional<std::int64_t> calculate(TextView expression, int depth = 0);

  /// Counts work against a limit, so that a script that doubles a variable or never ends is refused.
  void spend(std::size_t letters, int line);

 private:
  class Fields;
  enum class Quoting : std::uint8_t { None, Double, Body };

  void expand(TextView word, Quoting quoting, Fields& out, int depth);
  std::vector<Text> substitute(TextView piece, int depth);
  std::vector<Text> parameter(TextView inside, int depth);
  std::optional<std::vector<Text>> lookup(const std::string& name, TextView index, int depth);
  Text output_of(TextView command, int depth);

  const Origins& origins_;
  Variables variables_;
  std::size_t spent_ = 0;
};

}  // namespace rankcast::shell
