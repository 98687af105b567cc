// Turns signals into a stop, and writes a file so that Ctrl-C leaves no temporary beside it.
#include "cli/context.h"

#include <map>
#include <optional>

#include "base/file.h"
#include "cli/console.h"

namespace rankcast::cli {
namespace {

/// Handles signals while it lives.
class SignalScope {
 public:
  SignalScope(const std::vector<int>& signals, void (*handler)(int)) {
    for (const int number : signals) earlier_handlers_[number] = std::signal(number, handler);
  }
  SignalScope(const SignalScope&) = delete;
  SignalScope& operator=(const SignalScope&) = delete;
  ~SignalScope() {
    for (const auto& [number, handler] : earlier_handlers_) std::signal(number, handler);
  }

 private:
  std::map<int, void (*)(int)> earlier_handlers_;
};

}  // namespace

const api::Context& context() {
  const auto announce = [](std::string_view line) { print_progress(fmt::format("rankcast: {}\n", line)); };
  static const api::Context program{
      .folder = {{}, std::make_shared<api::CommandFiles>(announce)}, .warn = warn, .write = write_output};
  return program;
}

api::CommandFiles& files() { return static_cast<api::CommandFiles&>(*context().folder.files); }

api::Context interruptible_context(const std::vector<int>& signals) {
  static std::atomic<bool> interrupted = false;
  api::Context lent = context();
  lent.stop_flag = [signals, scope = std::make_shared<std::optional<SignalScope>>()] {
    scope->emplace(signals, [](int number) {
      interrupted = true;
      std::signal(number, SIG_DFL);
    });
    return &interrupted;
  };
  return lent;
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
