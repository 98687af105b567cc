// Lists of values between commas, where a comma may also stand inside a number.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <optional>

#include "api/options/job.h"
#include "base/ascii.h"
#include "base/text.h"

namespace rankcast::api {
namespace {

/// The value of a word that is nothing but `fewest` to `most` digits.
std::optional<std::int64_t> digits(std::string_view word, std::size_t fewest, std::size_t most) {
  const bool is_plain = word.size() >= fewest && word.size() <= most && std::ranges::all_of(word, is_digit);
  return is_plain ? parse_integer(word) : std::nullopt;
}

/// Whether the comma between two words may group the thousands of one round number, as in 16,384. It does not
/// between steps of a series: powers of two (8,512), or near multiples of a common size (96,192).
bool may_group_thousands(std::string_view before, std::string_view after) {
  constexpr std::int64_t kNear = 8;
  const auto high = digits(before, 1, 3);
  const auto low = digits(after, 3, 3);
  if (!high || !low) return false;
  if (after.starts_with('0')) return true;
  const auto is_power = [](std::int64_t n) { return std::has_single_bit(static_cast<std::uint64_t>(n)); };
  const auto [least, most] = std::minmax(*high, *low);
  const bool is_series =
      (is_power(least) && is_power(most)) || (std::gcd(least, most) >= kNear && most <= kNear * least);
  return !is_series && (*low % 8 == 0 || *low % 10 == 0);
}

/// Whether the comma between two prices may be a decimal one, as in 2,50. It is not between like prices:
/// 8,12.
bool may_mark_cents(std::string_view before, std::string_view after) {
  constexpr std::int64_t kLike = 3;
  const auto whole = digits(before, 1, 3);
  const auto cents = digits(after, 2, 2);
  return whole && cents && (after.starts_with('0') || *cents > kLike * *whole);
}

/// Refuses a list in which a comma may stand inside a number. `point` takes its place in that number.
void refuse_inner_commas(const Node& typed, bool (*may_be_inner)(std::string_view, std::string_view),
                         std::string_view point) {
  const std::vector<std::string_view> words = split(typed.scalar(), ',');
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string_view before = trim(words[i - 1]);
    if (!may_be_inner(before, words[i])) continue;
    fail(typed.place(),
         "the comma in {0},{1} may part two values or stand inside one; write {0}{2}{1} for one, or "
         "\"{0}, {1}\" with a space for two",
         before, words[i], point);
  }
}

}  // namespace

std::vector<Node> comma_separated(const Node& typed) {
  const std::string text = typed.scalar() + ',';
  std::vector<Node> values;
  int depth = 0;
  for (std::size_t start = 0, at = 0; at < text.size(); ++at) {
    if (text[at] == '[' || text[at] == '{') ++depth;
    if (text[at] == ']' || text[at] == '}') --depth;
    if (text[at] != ',' || (depth != 0 && at + 1 < text.size())) continue;
    values.push_back(Node::plain(std::string(trim(text.substr(start, at - start))), typed.place()));
    if (values.back().scalar().empty())
      fail(typed.place(), "'{}' has an empty value; write a list such as 1,2,4", excerpt(typed.scalar()));
    start = at + 1;
  }
  return values;
}

Variation variation_of(const std::string& key, const Node& typed) {
  // A list in brackets is one value, and its commas are its own.
  if (typed.scalar().find_first_of("[{") == std::string::npos) {
    refuse_inner_commas(typed, may_group_thousands, "");
    if (lower(key).find("price") != std::string::npos) refuse_inner_commas(typed, may_mark_cents, ".");
  }
  Variation variation{key};
  for (const Node& value : comma_separated(typed)) variation.values.push_back(typed_value(key, value));
  return variation;
}

}  // namespace rankcast::api
