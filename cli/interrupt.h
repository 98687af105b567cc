// Ctrl-C as a request to stop, for a command that has something to say about unfinished work.
#pragma once

#include <atomic>
#include <functional>
#include <initializer_list>
#include <optional>
#include <stop_token>
#include <utility>
#include <vector>

namespace rankcast::cli {

/// While one lives, the first of these signals raises its flag, and a second one ends the program. Inside the
/// library the signals belong to the caller, whose stop token takes their place.
class Interrupt {
 public:
  explicit Interrupt(std::initializer_list<int> signals);
  ~Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;

  [[nodiscard]] const std::atomic<bool>& flag() const;

 private:
  std::vector<std::pair<int, void (*)(int)>> earlier_handlers_;
  std::atomic<bool> cancelled_ = false;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace rankcast::cli
