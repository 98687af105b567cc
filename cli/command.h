// A command as data. The parser, --help, shell completion and the manual page are all made from it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/node.h"
#include "reports/table.h"

namespace rankcast::cli {

enum class Status : std::uint8_t { Done = 0, CheckFailed = 1, BadInput = 2 };

struct Option {
  enum class Kind : std::uint8_t {
    Switch,     // --per-rank
    Negatable,  // --drop-last and --no-drop-last; its value is true or false
    Value,      // --top 5
    Repeated,   // --set a=1 --set b=2
  };
  std::string name;  // without dashes
  Kind kind = Kind::Switch;
  std::string placeholder;  // "FILE", or the choices: "time|cost"
  std::string help;
  std::vector<std::string> aliases;  // one letter for a short form
  std::string group;                 // its heading in --help

  [[nodiscard]] bool takes_value() const { return kind == Kind::Value || kind == Kind::Repeated; }
  /// With their dashes: the name, the aliases, and the negative if there is one.
  [[nodiscard]] std::vector<std::string> spellings() const;
};

/// What the user typed. A value is a node whose place is its flag, to be read with base/values.h.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<Node>, std::less<>> options;
  Format format = Format::Table;  // every command takes --format

  [[nodiscard]] bool has(std::string_view name) const;
  /// Null where the option was not given.
  [[nodiscard]] const Node* find(std::string_view name) const;
  [[nodiscard]] const Node& required(std::string_view name) const;
  [[nodiscard]] std::vector<Node> all(std::string_view name) const;
};

struct Command {
  std::string name;
  std::string summary;
  std::string operands;  // "JOB", "[JOB]" or "LOG...": brackets allow none, dots allow several
  std::vector<std::string> examples;
  std::vector<Option> (*options)();
  Status (*run)(const Arguments&);
};

/// The command's own options, then those that every command takes.
std::vector<Option> options_of(const Command& command);

/// In the order of --help.
const std::vector<Command>& commands();

}  // namespace rankcast::cli
