// Installs the signal handlers, and takes them down again.
#include "cli/interrupt.h"

#include <csignal>

#include "cli/embedding.h"

namespace rankcast::cli {
namespace {

std::atomic<bool> signalled = false;

void note_signal(int number) {
  signalled = true;
  std::signal(number, SIG_DFL);
}

}  // namespace

Interrupt::Interrupt(std::initializer_list<int> signals) {
  if (const Embedding* embedding = Embedding::current()) {
    on_stop_.emplace(embedding->cancellation, [this] { cancelled_ = true; });
    return;
  }
  for (const int number : signals) earlier_handlers_.emplace_back(number, std::signal(number, note_signal));
}

Interrupt::~Interrupt() {
  for (const auto& [number, handler] : earlier_handlers_) std::signal(number, handler);
}

const std::atomic<bool>& Interrupt::flag() const { return on_stop_ ? cancelled_ : signalled; }

}  // namespace rankcast::cli
