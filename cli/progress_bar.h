// How far a long piece of work has come, on a terminal's standard error.
#pragma once

#include <chrono>
#include <mutex>
#include <string_view>

namespace rankcast::cli {

/// It appears once the work has taken a second, and leaves no trace.
class ProgressBar {
 public:
  explicit ProgressBar(std::string_view title) : title_(title) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Safe from any thread.
  void show(double share);

 private:
  using Clock = std::chrono::steady_clock;

  std::string_view title_;
  std::mutex mutex_;
  Clock::time_point next_ = Clock::now() + std::chrono::seconds(1);
  bool drawn_ = false;
};

}  // namespace rankcast::cli
