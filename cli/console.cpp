// The standard streams, and what kind of terminal is behind them.
#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <mutex>
#include <system_error>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "reports/table.h"

namespace rankcast::cli {
namespace {

bool write_to(std::FILE* stream, std::string_view text) {
  return text.empty() ||
         (std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0);
}

/// A message goes on in indented lines. Any other control character is a user's, and does not reach the
/// terminal.
void write_message(std::string_view label, std::string_view message) {
  constexpr std::string_view kNextLine = "\n  ";
  std::string text = fmt::format("{} ", label);
  for (std::size_t end = message.find(kNextLine); end != std::string_view::npos;
       end = message.find(kNextLine)) {
    text.append(render_line(message.substr(0, end), Format::Table)).append(kNextLine);
    message.remove_prefix(end + kNextLine.size());
  }
  print_progress(text + render_line(message, Format::Table) + '\n');
}

bool is_decorated(int descriptor) {
  return isatty(descriptor) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

}  // namespace

bool print(std::string_view text) {
  static bool reader_is_gone = false;
  show_live({});
  if (reader_is_gone || write_to(stdout, text)) return !reader_is_gone;
  reader_is_gone = errno == EPIPE;
  if (reader_is_gone) return false;
  const std::string reason = std::generic_category().message(errno);
  fail(Place::in("<stdout>"), "cannot write the result: {}", lower(reason));
}

void warn(std::string_view message) {
  write_message(stderr_is_decorated() ? "\x1b[33mwarning:\x1b[0m" : "warning:", message);
}

void print_error(std::string_view message) { write_message("rankcast:", message); }

void print_progress(std::string_view text) {
  show_live({});
  write_to(stderr, text);
}

void show_live(std::string frame) {
  static std::mutex mutex;
  static std::string shown;
  const std::scoped_lock lock(mutex);
  if (frame == shown) return;
  const std::string erasure =
      shown.empty() ? "" : fmt::format("\r\x1b[{}A\x1b[J", std::ranges::count(shown, '\n'));
  // Wrapping is off meanwhile, so that the frame takes as many rows as it has lines.
  write_to(stderr, frame.empty() ? erasure : fmt::format("{}\x1b[?7l{}\x1b[?7h", erasure, frame));
  shown = std::move(frame);
}

bool stdout_is_decorated() { return is_decorated(STDOUT_FILENO); }
bool stderr_is_decorated() { return is_decorated(STDERR_FILENO); }

int terminal_columns() {
  constexpr int kWithoutTerminal = 100;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    winsize size{};
    if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return size.ws_col;
  }
  return kWithoutTerminal;
}

}  // namespace rankcast::cli
