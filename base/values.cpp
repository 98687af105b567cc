// Typed readings of a node: words, numbers, lists and maps.
#include "base/values.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"

namespace rankcast {
namespace {

bool has_word(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view other) { return same_word(word, other); });
}

/// " in parallel", or nothing for a whole document.
std::string inside(const Node& map) { return map.key().empty() ? "" : " in " + excerpt(map.key()); }

template <class Number>
[[noreturn]] void refuse_range(const Node& node, bool too_small, Number least, Number most) {
  if (too_small) refuse_value(node, "is too small", fmt::format("use at least {}", least));
  refuse_value(node, "is too large", fmt::format("use at most {}", most));
}

/// Reads `digits`, which is the node's text with any suffix multiplied out.
std::int64_t whole_number(const Node& node, std::string_view digits, std::int64_t least, std::int64_t most,
                          std::string_view example) {
  if (trim(node.scalar()).ends_with(".000")) {
    refuse_value(node, "may count ones or thousands", "write it in plain digits");
  }
  if (const auto value = parse_integer(digits)) {
    if (*value < least || *value > most) refuse_range(node, *value < least, least, most);
    return *value;
  }
  const auto number = parse_number(digits);
  if (number && std::abs(*number) >= 0x1p63) refuse_range(node, *number < 0, least, most);
  if (node.scalar().find(',') != std::string::npos)
    refuse_value(node, "has a comma", "write one whole number without it, such as 16384");
  constexpr std::int64_t kShortRange = 100;
  refuse_value(node, "is not a whole number",
               least >= 0 && most <= kShortRange ? fmt::format("write one from {} to {}", least, most)
                                                 : fmt::format("write one such as {}", example));
}

/// The text before a node's last character, and that character in lower case.
std::pair<std::string_view, char> split_suffix(const Node& node) {
  const std::string_view text = trim(node.scalar());
  return {trim(text.substr(0, text.size() - 1)), text.empty() ? ' ' : lower_letter(text.back())};
}

}  // namespace

void refuse_value(const Node& node, std::string_view fault, std::string_view remedy) {
  const std::string name = node.key().empty() ? "the value" : excerpt(node.key());
  if (node.is_null()) fail(node.place(), "{} is empty; {}", name, remedy);
  if (!node.is_scalar()) fail(node.place(), "{} is a {}; {}", name, node.is_map() ? "map" : "list", remedy);
  const std::string value = trim(node.scalar()).empty() ? "\"\"" : excerpt(node.scalar());
  fail(node.place(), "{}{} {}; {}", node.key().empty() ? "" : name + " = ", value, fault, remedy);
}

const std::string& as_text(const Node& node) {
  if (!node.is_scalar()) refuse_value(node, "is not text", "write a single value");
  return node.scalar();
}

bool as_bool(const Node& node) {
  static constexpr std::array<std::string_view, 4> kTrue{"true", "yes", "on", "1"};
  static constexpr std::array<std::string_view, 4> kFalse{"false", "no", "off", "0"};
  if (has_word(trim(node.scalar()), kTrue)) return true;
  if (has_word(trim(node.scalar()), kFalse)) return false;
  refuse_value(node, "is not a boolean", "use true or false");
}

std::int64_t as_integer(const Node& node, std::int64_t least, std::int64_t most) {
  return whole_number(node, node.scalar(), least, most, "8");
}

int as_int(const Node& node, int least, int most) { return static_cast<int>(as_integer(node, least, most)); }

std::int64_t as_length(const Node& node, std::int64_t least, std::int64_t most) {
  const auto [number, suffix] = split_suffix(node);
  const auto count = suffix == 'k' || suffix == 'm' ? parse_number(number) : std::nullopt;
  const double unit = suffix == 'k' ? 1024 : 1024 * 1024;
  return whole_number(node, count ? fmt::format("{}", *count * unit) : node.scalar(), least, most,
                      "8192, 8k or 1M");
}

std::int64_t as_amount(const Node& node, std::int64_t least, std::int64_t most) {
  const auto [number, suffix] = split_suffix(node);
  const std::size_t index = std::string_view("kmbt").find(suffix);
  // Writing the suffix as an exponent keeps 1.1B exact, where a multiplication would round.
  const std::string digits =
      index == std::string_view::npos ? node.scalar() : fmt::format("{}e{}", number, 3 * (index + 1));
  return whole_number(node, digits, least, most, "4096, 3e11 or 15T");
}

double as_number(const Node& node, double least, double most) {
  const auto value = parse_number(node.scalar());
  if (!value && node.scalar().find(',') != std::string::npos)
    refuse_value(node, "has a comma", "write one number, with a point before its decimals, such as 2.50");
  if (!value || !std::isfinite(*value)) refuse_value(node, "is not a finite number", "write one such as 0.5");
  if (*value < least || *value > most) refuse_range(node, *value < least, least, most);
  return *value;
}

const std::vector<Node>& as_list(const Node& node) {
  if (!node.is_list()) refuse_value(node, "is not a list", "write a list such as [a, b]");
  return node.children();
}

std::span<const Node> one_or_many(const Node& node) {
  return node.is_list() ? std::span(node.children()) : std::span(&node, 1);
}

const std::vector<Node>& as_map(const Node& node) {
  if (!node.is_map()) refuse_value(node, "is not a map", "write a map of \"key: value\" pairs");
  return node.children();
}

void check_format(const Node& format, int newest) {
  if (const std::int64_t number = as_integer(format); number >= 1 && number <= newest) return;
  refuse_value(format, "is not one that this version reads",
               fmt::format("use format {} or a newer rankcast", newest));
}

std::size_t as_choice(const Node& node, std::span<const std::string_view> words) {
  const std::string_view word = trim(node.scalar());
  for (std::size_t i = 0; node.is_scalar() && i < words.size(); ++i) {
    if (same_word(word, words[i])) return i;
  }
  refuse_value(node, "is unknown", suggestion(word, words));
}

Fields::Fields(const Node& map) : map_(&map) {
  as_map(map);
  asked_.reserve(16);
}

const Node* Fields::optional(std::string_view key) {
  asked_.push_back(key);
  const Node* found = nullptr;
  for (const Node& value : map_->children()) {
    if (!same_word(value.key(), key)) continue;
    if (found != nullptr)
      fail(value.place(), "the key {} repeats {}; keep one of them", value.key(), found->key());
    found = &value;
    if (const auto index = found - map_->children().data(); index < 64) found_ |= std::uint64_t{1} << index;
  }
  return found == nullptr || found->is_null() ? nullptr : found;
}

const Node& Fields::required(std::string_view key) {
  if (const Node* value = optional(key)) return *value;
  for (const Node& value : map_->children()) {
    if (same_word(value.key(), key)) refuse_value(value, "is empty", "give it a value");
  }
  for (const Node& value : map_->children()) {
    if (!has_word(value.key(), asked_) && nearest(value.key(), {&key, 1})) {
      fail(value.place(), "the key {} is missing{}; is {} a misspelling of it?", key, inside(*map_),
           excerpt(value.key()));
    }
  }
  fail(map_->place(), "the key {} is missing{}; add it", key, inside(*map_));
}

void Fields::finish() const {
  if (std::popcount(found_) == std::ssize(map_->children())) return;
  for (const Node& value : map_->children()) {
    if (has_word(value.key(), asked_)) continue;
    std::vector<std::string_view> known;
    for (const std::string_view key : asked_) {
      if (!has_word(key, known)) known.push_back(key);
    }
    fail(value.place(), "unknown key {}{}; {}", excerpt(value.key()), inside(*map_),
         suggestion(value.key(), known));
  }
}

}  // namespace rankcast
