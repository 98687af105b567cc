// Turns signals into a stop, and writes a file so that Ctrl-C leaves no temporary beside it.
#include "cli/context.h"

#include "base/file.h"
#include "cli/console.h"

namespace rankcast::cli {

const api::Context& context() {
  const auto announce = [](std::string_view line) { print_progress(fmt::format("rankcast: {}\n", line)); };
  static const api::Context program{
      .folder = {{}, std::make_shared<api::CommandFiles>(announce)}, .warn = warn, .write = write_output};
  return program;
}

api::CommandFiles& files() { return static_cast<api::CommandFiles&>(*context().folder.files); }

InterruptibleContext::InterruptibleContext(const std::vector<int>& signals) : Context(context()) {
  static std::atomic<bool> interrupted = false;
  stop_flag = [this, signals] {
    scope_.emplace(signals, [](int number) {
      interrupted = true;
      std::signal(number, SIG_DFL);
    });
    return &interrupted;
  };
}

void write_output(const Node& path, std::string_view content) {
  if (!api::is_stdout(path)) files().check_output(path);
  rewrite_output(path, content);
}

void rewrite_output(const Node& path, std::string_view content) {
  if (api::is_stdout(path)) return void(print(content));
  if (path.scalar() == "/dev/stderr") return print_progress(content);
  std::error_code ignored;
  if (std::filesystem::is_other(path.scalar(), ignored))  // a pipe, whose reader may never come
    return write_atomically(path.scalar(), content);
  static std::atomic<int> deferred = 0;
  {
    const SignalScope held({SIGINT, SIGTERM, SIGHUP, SIGQUIT}, [](int number) { deferred = number; });
    write_atomically(path.scalar(), content);
  }
  if (deferred != 0) std::raise(deferred.exchange(0));
}

}  // namespace rankcast::cli
