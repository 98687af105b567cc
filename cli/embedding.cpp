// Keeps track of each thread's embedding.
#include "cli/embedding.h"

#include <utility>

namespace rankcast::cli {
namespace {

thread_local Embedding* innermost = nullptr;

}  // namespace

Embedding::Embedding(std::stop_token cancellation)
    : cancellation_(std::move(cancellation)), outer_(std::exchange(innermost, this)) {}

Embedding::~Embedding() { innermost = outer_; }

Embedding* Embedding::current() { return innermost; }

std::stop_token Embedding::cancellation() {
  return innermost != nullptr ? innermost->cancellation_ : std::stop_token();
}

}  // namespace rankcast::cli
