// A YAML, JSON or TOML document as plain values, each with its place.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace rankcast {

/// Walks of a document recurse, so its depth is bounded.
inline constexpr int kDeepestNesting = 200;

class Node {
 public:
  /// A scalar keeps its text. `Plain` is unquoted, so it may be a number or a boolean; `Text` is a string.
  enum class Kind : std::uint8_t { Null, Plain, Text, List, Map };

  // Defined in node.cpp: they recurse through the children, and would be compiled again in most files.
  Node();
  Node(const Node& other);
  Node(Node&& other) noexcept;
  Node& operator=(const Node& other);
  Node& operator=(Node&& other) noexcept;
  ~Node();

  Node(Kind kind, std::string scalar, Place place);
  static Node null(Place place);
  static Node plain(std::string text, Place place = {});
  static Node text(std::string text, Place place = {});
  static Node word(std::string_view text);  // plain, and from no file
  static Node integer(std::int64_t value);
  static Node number(double value);
  static Node boolean(bool value);
  static Node list(Place place = {});
  static Node map(Place place = {});

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_null() const { return kind_ == Kind::Null; }
  [[nodiscard]] bool is_scalar() const { return kind_ == Kind::Plain || kind_ == Kind::Text; }
  [[nodiscard]] bool is_list() const { return kind_ == Kind::List; }
  [[nodiscard]] bool is_map() const { return kind_ == Kind::Map; }

  [[nodiscard]] const Place& place() const { return place_; }
  /// The key under which this node stands in its map, which is what messages call it. A list's items bear
  /// the list's key.
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const std::string& scalar() const { return scalar_; }
  /// A list's items or a map's values, in the order written.
  [[nodiscard]] const std::vector<Node>& children() const { return children_; }

  /// A map's value; null where the key is absent or its value is null.
  [[nodiscard]] const Node* find(std::string_view key) const;
  /// The same through nested maps: "parallel.overlap.tp".
  [[nodiscard]] const Node* find_path(std::string_view dotted) const;

  void reserve(std::size_t children);
  Node& push(Node item);
  /// Adds a key that the map does not hold yet, without the search that `set` makes.
  Node& append(std::string_view key, Node value);
  /// Makes a child where it will stand, which is how a parser fills a map or a list. A list ignores `key`.
  Node& emplace(std::string_view key, Kind kind, std::string_view scalar, Place place);
  /// Adds a key, or replaces its value.
  Node& set(std::string_view key, Node value);
  /// The same through nested maps, which it makes where they are missing.
  Node& set_path(std::string_view dotted, Node value);
  /// The map at a dotted path, made where it is missing.
  Node& map_at(std::string_view dotted, const Place& place = {});
  void erase(std::string_view key);

  friend Node called(std::string_view key, Node value);
  friend Node placed(Node value, const Place& place);
  friend Node merged(Node base, const Node& overrides);

 private:
  Node(Kind kind, std::string_view scalar);
  void rename(std::string_view key);
  Node& adopt(std::string_view key, Node&& value);
  Node& assign(std::string_view key, Node&& value);

  Kind kind_ = Kind::Null;
  Place place_;
  std::string key_;
  std::string scalar_;
  std::vector<Node> children_;
};

/// The value as messages will call it, outside any map.
Node called(std::string_view key, Node value);
/// The value, standing at `place` throughout.
Node placed(Node value, const Place& place);
/// `base` with the values of `overrides` laid over it, map by map.
Node merged(Node base, const Node& overrides);

}  // namespace rankcast
