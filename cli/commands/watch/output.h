// What `rankcast watch` shows while it reads: the log with ETAs in it, or a live view.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runs/monitor/watch.h"

namespace rankcast::cli {

/// Passes the log's bytes on unchanged, with a line of its own after every `every` records.
class Annotator {
 public:
  explicit Annotator(std::int64_t every) : every_(every), next_(every) {}

  void echo(std::string_view bytes, const Monitor& monitor);
  void flush();
  /// At the end of a log whose last record had no line end after it.
  void finish(const Monitor& monitor);

 private:
  void annotate(const Monitor& monitor);

  std::int64_t every_;
  std::int64_t next_;
  bool mid_line_ = false;
  std::string buffer_;
};

/// A frame at the foot of standard error that is redrawn in place, while other lines scroll away above it.
class LiveView {
 public:
  LiveView() = default;
  LiveView(const LiveView&) = delete;
  LiveView& operator=(const LiveView&) = delete;
  ~LiveView() { erase(); }

  void draw(const WatchResult& result);
  void erase();

 private:
  [[nodiscard]] std::string erasure() const;

  std::string frame_;
};

}  // namespace rankcast::cli
