// What the program lends the core: the disk, standard error, signals, and a way to write files.
#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "api/context.h"
#include "api/options/outputs.h"

namespace rankcast::cli {

const api::Context& context();
/// The resolver of that context.
api::CommandFiles& files();

/// Handles signals while it lives.
class SignalScope {
 public:
  SignalScope(const std::vector<int>& signals, void (*handler)(int)) {
    for (const int number : signals) earlier_handlers_[number] = std::signal(number, handler);
  }
  SignalScope(const SignalScope&) = delete;
  SignalScope& operator=(const SignalScope&) = delete;
  ~SignalScope() {
    for (const auto& [number, handler] : earlier_handlers_) std::signal(number, handler);
  }

 private:
  std::map<int, void (*)(int)> earlier_handlers_;
};

/// For a command that has something to say about unfinished work. Once that work has begun, one of these
/// signals stops it, and a second one ends the program.
class InterruptibleContext : public api::Context {
 public:
  explicit InterruptibleContext(const std::vector<int>& signals);

 private:
  std::optional<SignalScope> scope_;
};

/// Writes the file that an option names, whole or not at all, unless the command has read it; "-" is standard
/// output.
void write_output(const Node& path, std::string_view content);
/// The same for a file that the command reads in order to update it.
void rewrite_output(const Node& path, std::string_view content);

}  // namespace rankcast::cli
