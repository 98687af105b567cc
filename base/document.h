// The one strict loader. It refuses repeated keys, several documents, alias bombs and input past its limits.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/node.h"

namespace rankcast {

/// `Detect` reads text that opens with a brace as JSON if it is JSON, and anything else as YAML.
/// JSON may hold comments and the bare NaN and Infinity that Python writes.
enum class Syntax : std::uint8_t { Detect, Yaml, Json, Toml };

/// `origin` names the text in messages; its line, if it has one, is that of the text's first line.
Node parse_document(std::string_view text, const Place& origin, Syntax syntax = Syntax::Detect);

/// Reads a file, or standard input for "-". The extensions .json and .toml select their syntax.
Node load_document(const std::filesystem::path& path);

/// A file of `configs/`, parsed on first use and kept; null if there is none. Safe from any thread.
const Node* embedded_document(std::string_view path);

/// Block-style YAML that loads to an equal document.
std::string to_yaml(const Node& node);

}  // namespace rankcast
