// From the library's options to a command's arguments, and from the project's errors to the library's one.
#pragma once

#include <rankcast/rankcast.h>

#include <string_view>
#include <system_error>
#include <vector>

#include "base/error.h"
#include "cli/command.h"

namespace rankcast::api {

const cli::Command& command_named(std::string_view name);

/// The command line's own parser reads them, so spellings and messages are the same.
cli::Arguments arguments_of(const cli::Command& command, const Options& options,
                            const std::vector<std::string>& operands);

template <class Call>
auto with_one_error(const Call& call) {
  try {
    return call();
  } catch (const InputError& error) {
    throw Error(error.what());
  } catch (const std::system_error& error) {
    throw Error(error.what());
  }
}

}  // namespace rankcast::api
