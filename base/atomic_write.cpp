// Writing a file so that a failure or an interrupt leaves the old one whole, and no temporary beside it.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <random>

#include "base/error.h"
#include "base/file.h"
#include "base/memory_files.h"
#include "base/text.h"

namespace rankcast {
namespace {

namespace fs = std::filesystem;

/// Holds back the signals that end a program, on whichever thread they arrive, and raises them afterwards.
class DeferredSignals {
 public:
  DeferredSignals() {
    struct sigaction defer{};
    defer.sa_handler = [](int signal) { pending = signal; };
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &defer, &previous_[i]);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
    if (const int signal = pending.exchange(0)) std::raise(signal);
  }

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ};
  static inline std::atomic<int> pending;
  static inline std::mutex one_at_a_time;

  std::scoped_lock<std::mutex> lock_{one_at_a_time};
  std::array<struct sigaction, kSignals.size()> previous_{};
};

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

void write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(descriptor, content.data(), content.size());
    check(written >= 0 || errno == EINTR);
    if (written > 0) content.remove_prefix(written);
  }
}

struct OutputFile {
  OutputFile(const fs::path& path, int flags)
      : descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666)) {
    check(descriptor >= 0);
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { close(descriptor); }

  int descriptor;
};

/// The file that a chain of links ends at, which need not exist yet.
fs::path link_target(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

void replace(const fs::path& target, const fs::file_status& old, std::string_view content) {
  if (fs::exists(old)) check(access(target.c_str(), W_OK) == 0);
  const fs::path temporary =
      target.parent_path() / fmt::format(".rankcast-{:08x}.tmp", std::random_device()());
  const DeferredSignals deferred;
  const OutputFile file(temporary, O_CREAT | O_EXCL);
  try {
    if (fs::exists(old)) fs::permissions(temporary, old.permissions());
    write_all(file.descriptor, content);
    check(fsync(file.descriptor) == 0);  // a network file system reports a full disk only here
    fs::rename(temporary, target);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace

void write_atomically(const fs::path& path, std::string_view content) {
  if (std::string* held = MemoryFiles::find(path)) {
    *held = content;
    return;
  }
  try {
    if (path == "-" || path == "/dev/stdout" || path == "/dev/stderr") {
      std::fflush(nullptr);
      write_all(path == "/dev/stderr" ? STDERR_FILENO : STDOUT_FILENO, content);
      return;
    }
    const fs::file_status status = fs::status(path);  // throws on a loop of links
    if ((fs::exists(status) && !fs::is_regular_file(status)) || path.parent_path() == "/dev/fd") {
      write_all(OutputFile(path, O_APPEND).descriptor, content);
    } else {
      replace(link_target(path), status, content);
    }
  } catch (const std::system_error& error) {
    const bool no_folder = error.code() == std::errc::no_such_file_or_directory;
    fail(Place::in(path == "-" ? "<stdout>" : path), "cannot write this file: {}",
         no_folder ? "its folder does not exist" : lower(error.code().message()));
  }
}

}  // namespace rankcast
