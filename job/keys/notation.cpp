#include "job/keys/notation.h"

#include <algorithm>
#include <string>

#include "base/ascii.h"
#include "base/text.h"
#include "base/values.h"
#include "job/job.h"
#include "job/limits.h"

namespace rankcast {
namespace {

/// Takes the digits at the front of `text`; a number past `most` reads as `most`.
std::int64_t take_number(std::string_view& text, std::int64_t most) {
  std::int64_t number = 0;
  for (; !text.empty() && is_digit(text.front()); text.remove_prefix(1)) {
    number = std::min(most, number * 10 + (text.front() - '0'));
  }
  return number;
}

[[noreturn]] void refuse_layout(const Node& node, std::string_view fault) {
  fail(node.place(),
       "layers_per_stage = '{}' {}; use a list such as [7, 9, 9, 7], balanced, or a layout such as "
       "'Et*7|(t*9|)*2t*7L'",
       excerpt(node.scalar()), fault);
}

/// Writes out every `x*n` and `(...)*n`.
std::string expand_layout(const Node& node) {
  constexpr std::int64_t kLongest = 2 * (kMostLayers + kMostPipelineChunks);
  std::string flat;
  std::vector<std::size_t> open;  // where each unclosed bracket starts in `flat`
  std::size_t last = 0;           // where the latest letter or bracket starts
  for (std::string_view rest = node.scalar(); !rest.empty();) {
    const char letter = rest.front();
    rest.remove_prefix(1);
    if (letter == '(') {
      open.push_back(last = flat.size());
    } else if (letter == ')') {
      if (open.empty()) refuse_layout(node, "closes a bracket that is not open");
      last = open.back();
      open.pop_back();
    } else if (letter == '*') {
      rest = trim(rest);
      const std::int64_t times = take_number(rest, kLongest);
      const std::size_t unit = flat.size() - last;
      if (times == 0 || unit == 0)
        refuse_layout(node, "has a * without a letter before it or a count after it");
      for (std::int64_t i = 1; i < times && std::ssize(flat) <= kLongest; ++i) flat.append(flat, last, unit);
    } else if (std::string_view("EtmL|").find(letter) != std::string_view::npos) {
      last = flat.size();
      flat += letter;
    } else if (letter != ',' && letter != ' ' && letter != '\\') {
      refuse_layout(node, "has a letter other than E, t, m and L");
    }
    if (std::ssize(flat) > kLongest || std::ssize(open) > kLongest) refuse_layout(node, "is too long");
  }
  if (!open.empty()) refuse_layout(node, "leaves a bracket open");
  return flat;
}

std::vector<int> read_layout(const Node& node) {
  const std::string flat = expand_layout(node);
  if (flat.rfind('E') != 0 || flat.find('L') != flat.size() - 1) {
    refuse_layout(node, "does not start with its one E and end with its one L");
  }
  std::vector<int> split{0};
  for (const char letter : flat) {
    if (letter == '|') split.push_back(0);
    if (letter == 't') ++split.back();
  }
  return split;
}

}  // namespace

Node as_items(const Node& node, char separator) {
  if (node.is_list()) return node;
  if (std::ranges::count(as_text(node), separator) > kMostPipelineChunks)
    refuse_value(node, "has too many items", fmt::format("use at most {}", kMostPipelineChunks));
  Node list = Node::list(node.place());
  for (const std::string_view item : split(as_text(node), separator)) {
    if (!trim(item).empty()) list.push(Node::plain(std::string(trim(item)), node.place()));
  }
  return called(node.key(), std::move(list));
}

RankOrder read_order(const Node& node) {
  std::vector<Axis> axes;
  const Node items = as_items(node, node.scalar().find(',') == std::string::npos ? '-' : ',');
  for (const Node& item : items.children()) {
    const auto axis = as_enum<Axis>(item);
    if (std::ranges::count(axes, axis) != 0) {
      fail(node.place(), "order names {} twice; name each axis once, as in tp-cp-ep-dp-pp", name_of(axis));
    }
    axes.push_back(axis);
  }
  RankOrder order = Parallel{}.order;
  for (const Axis axis : order) {
    if (std::ranges::count(axes, axis) == 0) axes.push_back(axis);
  }
  std::ranges::copy(axes, order.begin());
  return order;
}

Node order_to_node(const RankOrder& order) {
  std::string text;
  for (const Axis axis : order) text.append(text.empty() ? "" : "-").append(name_of(axis));
  return Node::plain(text);
}

std::vector<int> read_split(const Node& node) {
  if (!node.is_list()) {
    const std::string& text = as_text(node);
    if (same_word(text, "balanced")) return {};
    if (text.empty() || !is_digit(text.front())) return read_layout(node);
  }
  std::vector<int> split;
  const Node items = as_items(node, ',');
  for (const Node& item : items.children()) split.push_back(as_int(item, 0, kMostLayers));
  if (split.empty()) fail(node.place(), "layers_per_stage is empty; give one entry a chunk, or balanced");
  return split;
}

Node split_to_node(const std::vector<int>& split) {
  if (split.empty()) return Node::plain("balanced");
  Node list = Node::list();
  list.reserve(split.size());
  for (const int layers : split) list.push(Node::integer(layers));
  return list;
}

ImageSize read_image_size(const Node& node) {
  const Node list = as_items(node, node.scalar().find(',') != std::string::npos ? ',' : 'x');
  const std::vector<Node>& sides = list.children();
  if (sides.empty() || sides.size() > 2)
    fail(node.place(), "image_size has {} numbers; give the pixels on a side, or [height, width]",
         sides.size());
  return {as_integer(sides.front(), 1, kLongestImageSide), as_integer(sides.back(), 1, kLongestImageSide)};
}

Node image_size_to_node(ImageSize size) {
  if (size.height == size.width) return Node::integer(size.height);
  Node list = Node::list();
  for (const std::int64_t side : {size.height, size.width}) list.push(Node::integer(side));
  return list;
}

std::int64_t chunks_in_schedule(std::string_view csv) {
  const auto in_word = [](char c) { return is_alphanumeric(c) || c == '_'; };
  std::int64_t chunks = 0;
  while (!csv.empty()) {
    const std::size_t length = std::ranges::find_if_not(csv, in_word) - csv.begin();
    std::string_view word = csv.substr(0, length);
    csv.remove_prefix(std::max<std::size_t>(length, 1));
    if (word.empty() || !is_digit(word.front())) continue;
    const std::int64_t chunk = take_number(word, kMostPasses);
    const bool is_action = word.size() > 1 && std::ranges::all_of(word.substr(1), is_digit);
    if (is_action) chunks = std::max(chunks, chunk + 1);
  }
  return chunks;
}

Path existing_file(const Node& node, const Path& folder) {
  Path path = folder.with_name((folder.name / as_text(node)).lexically_normal());
  if (!path.exists()) {
    fail(node.place(), "{} = '{}' names no file; looked for {}", node.key(), excerpt(node.scalar()),
         excerpt(path.name.string()));
  }
  return path;
}

}  // namespace rankcast
