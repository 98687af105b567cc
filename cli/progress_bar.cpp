// Redraws one line in place.
#include "cli/progress_bar.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/console.h"
#include "reports/sheet.h"

namespace rankcast::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

}  // namespace

ProgressBar::~ProgressBar() {
  if (drawn_) print_progress(kClearLine);
}

void ProgressBar::show(double share) {
  constexpr int kWidest = 30;
  const std::scoped_lock lock(mutex_);
  if (Clock::now() < next_) return;
  next_ = Clock::now() + std::chrono::milliseconds(100);
  drawn_ = true;
  const std::string label = fmt::format("{} {:3.0f}% ", title_, 100 * share);
  // A line that wraps cannot be cleared.
  const int width = std::clamp(terminal_columns() - static_cast<int>(label.size()) - 1, 1, kWidest);
  print_progress(fmt::format("{}{}{}", kClearLine, label, bar(share, width)));
}

}  // namespace rankcast::cli
