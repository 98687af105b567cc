// Bad input is an exception that names its place. The library throws; only a front end prints and exits.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace rankcast {

/// Where a value came from: a line of a file, or a flag such as "--tp" with no line.
struct Place {
  enum class Kind : std::uint8_t {
    File,
    Flag,         // its value overrules a file's, and its paths start from the working folder
    ToolDefault,  // a launch file leaves the value to its tool
  };

  std::shared_ptr<const std::string> file;
  int line = 0;  // from 1; 0 where there is none
  Kind kind = Kind::File;

  static Place in(std::string file, int line = 0);
  static Place flag(std::string name);
  [[nodiscard]] Place at_line(int number) const { return {file, number, kind}; }
  /// "job.yaml:12", "--tp", or nothing.
  [[nodiscard]] std::string text() const;
};

/// what() reads "file:line: what is wrong, the value seen, and what would be right".
class InputError : public std::runtime_error {
 public:
  InputError(const Place& place, const std::string& message);
};

/// The part of `fail` that is compiled once, and not at each of its calls.
[[noreturn]] void throw_input_error(const Place& place, fmt::string_view message, fmt::format_args args);

template <class... Args>
[[noreturn]] void fail(const Place& place, fmt::format_string<Args...> message, Args&&... args) {
  throw_input_error(place, message, fmt::make_format_args(args...));
}

}  // namespace rankcast
