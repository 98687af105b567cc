// A command that runs inside another program, through the library: what it prints is kept, and not shown.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

namespace rankcast::cli {

/// While one lives, it stands in for the console on its thread.
class Embedding {
 public:
  explicit Embedding(std::stop_token cancellation);
  ~Embedding();
  Embedding(const Embedding&) = delete;
  Embedding& operator=(const Embedding&) = delete;

  /// Null on the command line.
  static Embedding* current();
  /// What a long command should heed. On the command line it never asks to stop.
  static std::stop_token cancellation();

  std::string output;
  std::vector<std::string> warnings;

 private:
  std::stop_token cancellation_;
  Embedding* outer_;
};

}  // namespace rankcast::cli
