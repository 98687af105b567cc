// Requests by name. A flag, an option of the library and a keyword in Python are one thing, and are read
// once.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/node.h"
#include "reports/table.h"

namespace rankcast::api {

struct Option {
  enum class Kind : std::uint8_t {
    Switch,     // --per-rank
    Negatable,  // --drop-last and --no-drop-last; its value is true, false or another word of its placeholder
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
  std::string group = "Options";     // its heading in --help
  Scope scope = Scope::Command;
  bool is_key = false;  // of a job

  [[nodiscard]] bool takes_value() const { return kind == Kind::Value || kind == Kind::Repeated; }
  /// With their dashes: the name, the aliases, and the negative if there is one.
  [[nodiscard]] std::vector<std::string> spellings() const;
  /// Whether `flag` is one of those.
  [[nodiscard]] bool is_spelt(std::string_view flag) const;
};

/// What the user stated. A value is a node whose place is its flag, to be read with base/values.h.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<Node>, std::less<>> options;
  Format format = Format::Table;  // every command takes --format
  bool has_keys = false;          // some option is a key of the job

  /// Refuses an empty value, and a second one for an option that does not repeat.
  void add(const Option& option, std::string value);

  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] bool has_any(std::initializer_list<std::string_view> names) const;
  /// Null where the option was not given.
  [[nodiscard]] const Node* find(std::string_view name) const;
  [[nodiscard]] const Node& required(std::string_view name) const;
  [[nodiscard]] std::vector<Node> all(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view name) const;
  /// Fails if one of these options was given, so that none is silently without effect.
  void refuse(std::initializer_list<std::string_view> names, std::string_view reason) const;
  /// The same, for options that `rival` leaves no room for.
  void refuse_beside(std::string_view rival, std::string_view as_it,
                     std::initializer_list<std::string_view> names) const;
};

/// `options` under one heading of --help.
std::vector<Option> in_group(std::string_view heading, std::vector<Option> options);
std::vector<Option> operator+(std::vector<Option> options, std::vector<Option> more);

Option format_option();
bool takes_job(std::span<const Option> options);

/// Letter case, and "_" against "-", do not count in a flag.
std::string usual_spelling(std::string_view flag);

/// Fails with what may have been meant by a flag that `command` does not know.
[[noreturn]] void refuse_flag(std::string_view flag, std::string_view command,
                              std::span<const Option> options);

}  // namespace rankcast::api
