// Reads and follows a file. It polls, because inotify sees nothing that another node writes to shared
// storage.
#include "runs/logs/log_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/file.h"

namespace rankcast {
namespace {

constexpr std::size_t kChunkSize = std::size_t{1} << 17;
constexpr std::size_t kTailSize = 256;
constexpr int kStreamWaitMilliseconds = 200;

}  // namespace

LogFile::LogFile(Path path, bool follow) : path_(std::move(path)), follow_(follow) {
  if (follow_ || path_.name == "-" || path_.status().kind == FileStatus::Kind::Stream) {
    buffer_.resize(kChunkSize);
    open();
  } else {
    resolved_ = path_.open();
  }
}

void LogFile::open() {
  const int number = path_.name == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : ::open(path_.name.c_str(), O_RDONLY | O_CLOEXEC);
  if (number < 0 && (!follow_ || errno != ENOENT)) fail_to_read(path_.name, errno);
  file_ = Descriptor(number);
  struct stat status{};
  stream_ = file_ && ::fstat(number, &status) == 0 && !S_ISREG(status.st_mode);
  offset_ = file_ && !stream_ ? ::lseek(number, 0, SEEK_CUR) : 0;
  tail_.clear();
}

// The size alone would miss a file that was truncated and has already grown past the old offset.
bool LogFile::was_rewritten() const {
  std::string now(tail_.size(), '\0');
  const auto count = ::pread(file_.get(), now.data(), now.size(), offset_ - std::ssize(tail_));
  return count >= 0 && (count != std::ssize(tail_) || now != tail_);
}

bool LogFile::was_rotated() const {
  struct stat named{};
  struct stat held{};
  return path_.name != "-" && ::stat(path_.name.c_str(), &named) == 0 &&
         (::fstat(file_.get(), &held) != 0 || named.st_ino != held.st_ino || named.st_dev != held.st_dev);
}

std::optional<std::chrono::system_clock::time_point> LogFile::last_written() const {
  if (const auto written = resolved_ ? path_.status().written : std::nullopt)
    return std::chrono::system_clock::from_time_t(*written);
  struct stat status{};
  if (!file_ || stream_ || ::fstat(file_.get(), &status) != 0) return std::nullopt;
  return std::chrono::system_clock::from_time_t(status.st_mtime);
}

LogFile::Chunk LogFile::read() {
  if (resolved_) {
    const std::string_view bytes = resolved_();
    return {bytes.empty() ? State::Ended : State::Data, bytes};
  }
  if (!file_) open();
  if (!file_) return {State::Idle};
  if (stream_) {
    pollfd waiting{.fd = file_.get(), .events = POLLIN};
    if (::poll(&waiting, 1, kStreamWaitMilliseconds) <= 0) return {State::Idle};
  } else if (follow_ && was_rewritten()) {
    offset_ = ::lseek(file_.get(), 0, SEEK_SET);
    tail_.clear();
    return {State::Replaced};
  }

  const auto count = ::read(file_.get(), buffer_.data(), buffer_.size());
  if (count > 0) {
    const std::string_view bytes(buffer_.data(), count);
    offset_ += count;
    tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), kTailSize));
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailSize));
    return {State::Data, bytes};
  }
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return {State::Idle};
  if (count < 0 && (!follow_ || errno != ESTALE)) fail_to_read(path_.name, errno);
  if (stream_ || !follow_) return {State::Ended};
  if (!was_rotated()) return {State::Idle};
  // rsync and editors replace a file with a longer copy, which is read on from the same place.
  const std::int64_t offset = offset_;
  const std::string tail = tail_;
  open();
  if (!file_ || stream_ || tail.empty()) return {State::Replaced};
  offset_ = ::lseek(file_.get(), offset, SEEK_SET);
  tail_ = tail;
  return read();
}

}  // namespace rankcast
