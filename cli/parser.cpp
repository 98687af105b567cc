// Parses a command line with CLI11, which is told only of the chosen command.
#include "cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <map>

#include "api/options/job.h"
#include "api/version.h"
#include "base/one_of.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/context.h"
#include "cli/help.h"

namespace rankcast::cli {
namespace {

/// Not "-", not a negative number, and not a text such as the pattern "- step {step}".
bool is_flag(std::string_view word) {
  const bool is_text = word.substr(0, word.find('=')).find(' ') != std::string_view::npos;
  return word.size() > 1 && word.front() == '-' && word.find_first_of("0123456789.") != 1 && !is_text;
}

bool asks_for_help(std::string_view word) { return word == "--help" || word == "-h" || word == "--help-all"; }

const Command& find_command(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command& command : commands()) {
    if (same_word(command.name, name)) return command;
    names.emplace_back(command.name);
  }
  if (is_flag(name)) fail({}, "a command must come before {}; {}", excerpt(name), suggestion("", names));
  fail({}, "unknown command {}; {}", excerpt(name), suggestion(name, names));
}

/// Whether a word is plainly the value of the option before it, despite its looks: nobody
/// means "--compile false" to name a file, or "--loss -logp" to be two flags.
bool is_value_of(const Option& option, std::string_view word) {
  if (option.takes_value()) return is_flag(word) && !word.starts_with("--");
  return !word.empty() && is_among(word, "true|false|" + option.placeholder);
}

/// The words with each flag in its usual spelling. `options` gets those that occur.
std::vector<std::string> respelt(std::span<const std::string> words, const Command& command,
                                 std::map<std::string, Option>& options) {
  const std::vector<Option> own = options_of(command, /*with_keys=*/false);
  std::vector<std::string> usual;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string& word = usual.emplace_back(words[i]);
    if (!is_flag(word)) continue;
    const std::string flag = api::usual_spelling(word.substr(0, word.find('=')));
    std::string value = word.substr(flag.size());  // with its "="
    const Option option = api::option_for(flag, command.name, own);
    options.emplace(option.name, option);
    if (value.empty() && i + 1 < words.size() && is_value_of(option, words[i + 1])) value = '=' + words[++i];
    if (value == "=") fail(Place::flag(flag), "a value is missing; write it after the =");
    word = flag + (flag.starts_with("--") || value.empty() ? value : value.substr(1));
  }
  return usual;
}

/// CLI11 takes time to declare an option, and a job has some 250 keys. So only those that occur are declared.
Arguments parse(std::span<const std::string> typed, const Command& command) {
  std::map<std::string, Option> options;
  std::vector<std::string> words = respelt(typed, command, options);
  words.emplace_back("--");  // which the last option takes where its value is missing
  CLI::App app;
  app.allow_extras()->set_help_flag();
  for (const auto& [name, option] : options) {
    const std::string names =
        joined(option.spellings(), ",") + (option.kind == Option::Kind::Negatable ? "{false}" : "");
    (option.takes_value() ? app.add_option(names) : app.add_flag(names))->take_all();
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    fail({}, "{}; see rankcast {} --help", error.what(), command.name);
  }
  Arguments arguments{.operands = app.remaining()};
  std::erase(arguments.operands, "--");
  for (const auto& [name, option] : options) {
    for (const std::string& value : app.get_option("--" + name)->results()) {
      const bool is_next_flag =
          value.starts_with("--") && is_flag(value) && std::ranges::count(words, value) > 0;
      arguments.add(option, is_next_flag ? "" : value);
    }
  }
  return arguments;
}

void check_operands(const Command& command, std::span<const std::string> operands) {
  for (const std::string& operand : operands) {
    if (operand.empty()) fail({}, "an argument is empty; if it comes from a variable, set that");
    // What a word processor or a chat makes of "--".
    if (operand.starts_with("\u2013") || operand.starts_with("\u2014"))
      fail({}, "{} begins with a typographic dash; type two hyphens", excerpt(operand));
  }
  const std::size_t most = command.operands.empty() ? 0 : 1;
  if (operands.size() < most && !command.operands.starts_with('['))
    fail({}, "{0} needs {1}; see rankcast {0} --help", command.name, command.operands);
  if (operands.size() > most && command.operands.find("...") == std::string::npos) {
    fail({}, "unexpected argument {}; the usage is {}", excerpt(operands[most]), usage(command));
  }
}

}  // namespace

Arguments parse_arguments(const Command& command, std::span<const std::string> words) {
  const auto options_end = std::ranges::find(words, "--");
  Arguments arguments = parse({words.begin(), options_end}, command);
  if (options_end != words.end())
    arguments.operands.insert(arguments.operands.end(), options_end + 1, words.end());
  check_operands(command, arguments.operands);
  check_outputs(arguments, files());
  return arguments;
}

Status run_command_line(std::span<const std::string> words) {
  const std::span options(words.begin(), std::ranges::find(words, "--"));
  const bool in_full = std::ranges::count(options, "--help-all") > 0;
  if (words.empty() || asks_for_help(words.front()) || words.front() == "help") {
    print(words.size() > 1 && !is_flag(words[1]) ? command_help(find_command(words[1]), in_full)
                                                 : program_help());
  } else if (is_one_of(words.front(), {"--version", "-V", "-v", "version"})) {
    print(fmt::format("rankcast {}\n", api::kVersion));
  } else if (const Command& command = find_command(words.front());
             std::ranges::any_of(options, asks_for_help)) {
    print(command_help(command, in_full));
  } else {
    return command.run(parse_arguments(command, words.subspan(1)));
  }
  return Status::Done;
}

}  // namespace rankcast::cli
