// Signals that would end the program at a bad moment.
#pragma once

#include <atomic>
#include <csignal>
#include <map>
#include <vector>

namespace rankcast::cli {

inline std::atomic<bool> interrupted = false;

/// For a command that has something to say about unfinished work: a first signal sets `interrupted`, and a
/// second one ends the program.
inline void note_interrupt(int number) {
  interrupted = true;
  std::signal(number, SIG_DFL);
}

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

}  // namespace rankcast::cli
