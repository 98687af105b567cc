// All that a request needs from the program around it. The core itself prints nothing and handles no signal.
#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/node.h"
#include "base/path.h"

namespace rankcast::api {

struct Context {
  /// Where the request's paths start. Every file is read through its resolver.
  Path folder;
  /// Gets each warning as it arises, as one may explain an error that follows.
  std::function<void(std::string_view message)> warn = [](std::string_view /*message*/) {};
  /// Called just before a search, or before a log is followed. Gives the flag that ends it early, or null.
  std::function<const std::atomic<bool>*()> stop_flag = [] { return nullptr; };
  /// Writes the file that an option such as --html names. Only `write_files` calls it.
  std::function<void(const Node& path, std::string_view content)> write;

  void warn_of(std::span<const std::string> messages) const {
    for (const std::string& message : messages) warn(message);
  }
};

}  // namespace rankcast::api
