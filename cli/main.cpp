// The program's entry: the one place where an exception becomes a message and a status.
#include <csignal>
#include <cstdlib>
#include <new>
#include <system_error>

#include "cli/console.h"
#include "cli/parser.h"
#include "job/threads.h"

int main(int argc, char** argv) {
  using namespace rankcast::cli;
  // Each would otherwise kill the program in mid-write; ignored, they become errors that a write reports.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  rankcast::tune_heap();
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const Status status = run_command_line(words);
    // A shell leaves its loop or its script only for a program that died of the signal.
    if (status == Status::Interrupted) std::raise(SIGINT);
    std::quick_exit(static_cast<int>(status));  // all output is flushed, and no table need be taken apart
  } catch (const rankcast::InputError& error) {
    print_error(error.what());
  } catch (const std::bad_alloc&) {
    print_error("out of memory; use a smaller input or a machine with more memory");
  } catch (const std::system_error& error) {
    print_error(error.what());
  } catch (const std::exception& error) {
    print_error(std::string("internal error: ") + error.what() + "; please report it with the input");
  }
  return static_cast<int>(Status::BadInput);
}
