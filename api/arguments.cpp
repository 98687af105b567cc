// Spells the library's options as the words of a command line.
#include "api/arguments.h"

#include <algorithm>

#include "cli/parser.h"

namespace rankcast::api {

const cli::Command& command_named(std::string_view name) {
  const auto found = std::ranges::find(cli::commands(), name, &cli::Command::name);
  if (found == cli::commands().end()) throw std::logic_error(fmt::format("no command is called {}", name));
  return *found;
}

cli::Arguments arguments_of(const cli::Command& command, const Options& options,
                            const std::vector<std::string>& operands) {
  std::vector<std::string> words;
  words.reserve(options.size() + 1 + operands.size());
  for (const auto& [name, value] : options) words.push_back(fmt::format("--{}={}", name, value));
  words.emplace_back("--");
  words.insert(words.end(), operands.begin(), operands.end());
  return cli::parse_arguments(command, words);
}

}  // namespace rankcast::api
