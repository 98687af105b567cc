// The bytes of a file or pipe that may still be growing. A file that is read to its end comes through its
// resolver. A pipe and a followed file come from the system, as only that can wait for bytes and tell a
// rotation.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/path.h"
#include "runs/descriptor.h"

namespace rankcast {

class LogFile {
 public:
  enum class State : std::uint8_t {
    Data,
    Idle,      // nothing new for now
    Replaced,  // truncated or rotated: what follows is the start of a file
    Ended
  };
  struct Chunk {
    State state;
    std::string_view bytes;  // until the next read
  };

  /// "-" is standard input. A file that is followed never ends, and need not exist yet.
  explicit LogFile(Path path, bool follow = false);

  /// Waits for a fraction of a second at most.
  Chunk read();

  [[nodiscard]] bool exists() const { return resolved_ || file_; }
  /// A pipe or a terminal, whose writer would suffer if nobody read on.
  [[nodiscard]] bool is_stream() const { return stream_; }
  /// Absent for a stream, and for a file that does not exist.
  [[nodiscard]] std::optional<std::chrono::system_clock::time_point> last_written() const;

 private:
  void open();
  [[nodiscard]] bool was_rewritten() const;
  [[nodiscard]] bool was_rotated() const;

  Path path_;
  bool follow_;
  FileBlocks resolved_;
  Descriptor file_;  // where that is empty
  bool stream_ = false;
  std::int64_t offset_ = 0;
  std::string tail_;  // the last bytes read
  std::string buffer_;
};

}  // namespace rankcast
