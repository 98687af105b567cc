// The standard streams, and what kind of terminal is behind them.
#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/embedding.h"
#include "reports/table.h"

namespace rankcast::cli {
namespace {

bool reader_is_gone = false;

bool write_to(std::FILE* stream, std::string_view text) {
  return text.empty() ||
         (std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0);
}

bool is_decorated(int descriptor) {
  return Embedding::current() == nullptr && isatty(descriptor) != 0 && environment("NO_COLOR").empty() &&
         environment("TERM") != "dumb";
}

}  // namespace

void print(std::string_view text) {
  if (Embedding* embedding = Embedding::current()) {
    embedding->output += text;
    return;
  }
  if (reader_is_gone || write_to(stdout, text)) return;
  reader_is_gone = errno == EPIPE;
  if (reader_is_gone) return;
  const std::string reason = std::generic_category().message(errno);
  fail(Place::in("<stdout>"), "cannot write the result: {}", lower(reason));
}

bool stdout_is_closed() { return reader_is_gone; }

void warn(std::string_view message) {
  if (Embedding* embedding = Embedding::current()) {
    embedding->warnings.emplace_back(message);
    return;
  }
  write_to(stderr, fmt::format("{} {}\n", stderr_is_decorated() ? "\x1b[33mwarning:\x1b[0m" : "warning:",
                               render_line(message, Format::Table)));
}

void print_error(std::string_view message) {
  if (Embedding::current() != nullptr) return warn(message);
  write_to(stderr, fmt::format("rankcast: {}\n", render_line(message, Format::Table)));
}

void print_progress(std::string_view text) {
  if (Embedding::current() == nullptr) write_to(stderr, text);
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
