// The settings of a Hugging Face config, over the defaults of its family.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/node.h"

namespace rankcast::hugging_face {

/// The spellings of one setting. The first that the file has wins.
class Key {
 public:
  Key(const char* name) : names_{name} {}  // NOLINT(google-explicit-constructor): a name is a key
  Key(std::initializer_list<std::string_view> names) : names_(names) {}
  [[nodiscard]] const std::vector<std::string_view>& names() const { return names_; }

 private:
  std::vector<std::string_view> names_;
};

/// A null counts as missing.
class Config {
 public:
  Config(const Node& file, const Node& defaults, std::vector<std::string>& warnings)
      : file_(file), defaults_(defaults), warnings_(warnings) {}

  [[nodiscard]] const Node* stated(const Key& key) const;
  [[nodiscard]] const Node* find(const Key& key) const;
  [[nodiscard]] const Node& required(const Key& key) const;
  /// Whether the file writes null, which for a few keys means "none" and not the default.
  [[nodiscard]] bool is_null(std::string_view key) const;

  /// False where missing.
  [[nodiscard]] bool flag(const Key& key) const;
  /// From 1 to `most`, and required.
  [[nodiscard]] std::int64_t size(const Key& key, std::int64_t most) const;
  [[nodiscard]] std::int64_t size_or(const Key& key, std::int64_t most, std::int64_t fallback) const;
  /// From 0 to `most`, and 0 where missing.
  [[nodiscard]] std::int64_t count(const Key& key, std::int64_t most) const;

  void warn(std::string_view message) const;

 private:
  const Node& file_;
  const Node& defaults_;
  std::vector<std::string>& warnings_;
};

}  // namespace rankcast::hugging_face
