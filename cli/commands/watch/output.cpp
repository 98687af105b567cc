// Annotation, and the terminal codes of the live view.
#include "cli/commands/watch/output.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/console.h"
#include "reports/runs/watch_view.h"

namespace rankcast::cli {

void Annotator::echo(std::string_view bytes, const Monitor& monitor) {
  buffer_ += bytes;
  mid_line_ = !bytes.ends_with('\n');
  if (!mid_line_) annotate(monitor);
}

void Annotator::annotate(const Monitor& monitor) {
  if (monitor.records() < next_) return;
  if (mid_line_) buffer_ += '\n';
  buffer_ += fmt::format("[rankcast] {}\n", status_line(monitor.status(), std::chrono::system_clock::now()));
  next_ = monitor.records() - monitor.records() % every_ + every_;
}

void Annotator::flush() {
  print(buffer_);
  buffer_.clear();
}

void Annotator::finish(const Monitor& monitor) {
  annotate(monitor);
  flush();
}

std::string LiveView::erasure() const {
  return frame_.empty() ? "" : fmt::format("\r\x1b[{}A\x1b[J", std::ranges::count(frame_, '\n'));
}

void LiveView::draw(const WatchResult& result) {
  std::string frame = render_watch_view(result, terminal_columns(), std::chrono::system_clock::now());
  if (frame == frame_) return;
  // Wrapping is off meanwhile, so that the frame takes as many rows as it has lines.
  print_progress(fmt::format("{}\x1b[?7l{}\x1b[?7h", erasure(), frame));
  frame_ = std::move(frame);
}

void LiveView::erase() {
  print_progress(erasure());
  frame_.clear();
}

}  // namespace rankcast::cli
