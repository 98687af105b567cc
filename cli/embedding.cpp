// Keeps track of each thread's embedding.
#include "cli/embedding.h"

#include <utility>

namespace rankcast::cli {
namespace {

thread_local Embedding* innermost = nullptr;

}  // namespace

Embedding::Embedding(std::stop_token stop)
    : cancellation(std::move(stop)), outer_(std::exchange(innermost, this)) {}

Embedding::~Embedding() { innermost = outer_; }

Embedding* Embedding::current() { return innermost; }

}  // namespace rankcast::cli
