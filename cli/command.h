// A command as data. The parser, --help, shell completion and the manual page are all made from it.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/node.h"
#include "reports/table.h"

namespace rankcast::cli {

enum class Status : std::uint8_t { Done = 0, CheckFailed = 1, BadInput = 2, Interrupted = 130 };

struct Option {
  enum class Kind : std::uint8_t {
    Switch,     // --per-rank
    Negatable,  // --drop-last and --no-drop-last; its value is true or false
    Value,      // --top 5
    Repeated,   // --set a=1 --set b=2
  };
  enum class Scope : std::uint8_t {
    Command,
    Job,        // of every command that takes a job
    JobDetail,  // the same, but listed only by --help-all
  };
  std::string name;  // without dashes
  Kind kind = Kind::Switch;
  std::string placeholder;  // "FILE", or the choices: "time|cost"
  std::string help;
  std::vector<std::string> aliases;  // one letter for a short form
  std::string group;                 // its heading in --help
  Scope scope = Scope::Command;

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
  /// Fails if one of these options was given, so that none is silently without effect.
  void refuse(std::initializer_list<std::string_view> names, std::string_view reason) const;
  /// The same, for options that `rival` leaves no room for.
  void refuse_beside(std::string_view rival, std::string_view as_it,
                     std::initializer_list<std::string_view> names) const;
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

bool takes_job(std::span<const Option> options);

/// In the order of --help.
const std::vector<Command>& commands();

}  // namespace rankcast::cli
