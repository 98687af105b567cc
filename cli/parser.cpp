// Parses a command line with CLI11, which is told only of the chosen command.
#include "cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "api/version.h"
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

bool is_long_flag(std::string_view word) { return word.starts_with("--") && is_flag(word); }

bool asks_for_help(std::string_view word) { return word == "--help" || word == "-h" || word == "--help-all"; }

bool asks_for_version(std::string_view word) {
  return word == "--version" || word == "-V" || word == "-v" || word == "version";
}

const Command& find_command(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command& command : commands()) {
    if (same_word(command.name, name)) return command;
    names.emplace_back(command.name);
  }
  if (is_flag(name)) fail({}, "a command must come before {}; {}", excerpt(name), suggestion("", names));
  fail({}, "unknown command {}; {}", excerpt(name), suggestion(name, names));
}

/// Whether a switch before this word takes it: nobody means "--compile false" to name a file.
bool is_word_of_switch(std::string_view word, std::span<const Option> options) {
  const auto has_it = [&](std::string_view words) {
    return std::ranges::any_of(split(words, '|'), [&](std::string_view one) { return same_word(one, word); });
  };
  return has_it("true|false") || std::ranges::any_of(options, [&](const Option& option) {
           return !option.takes_value() && !option.placeholder.empty() && has_it(option.placeholder);
         });
}

/// The words as CLI11 takes them: the last one first, and each flag in its usual spelling. They end in "--",
/// which an option takes where its value is missing.
std::vector<std::string> stack_of(std::span<const std::string> words, const Command& command,
                                  std::span<const Option> options) {
  std::vector<std::string> stack;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string& word = stack.emplace_back(words[i]);
    if (!is_flag(word)) continue;
    const std::string flag = api::usual_spelling(word.substr(0, word.find('=')));
    std::string value = word.substr(flag.size());  // with its "="
    if (value.empty() && i + 1 < words.size() && is_word_of_switch(words[i + 1], options))
      value = '=' + words[++i];
    const bool is_short = !flag.starts_with("--");
    if (is_short && flag.size() > 2) refuse_flag(flag, command.name, options);  // "-output" is not "-o utput"
    if (value == "=") fail(Place::flag(flag), "a value is missing; write it after the =");
    word = flag + (is_short && !value.empty() ? value.substr(1) : value);
  }
  stack.emplace_back("--");
  std::ranges::reverse(stack);
  return stack;
}

const CLI::Option* declare(const Option& option, CLI::App& app) {
  std::vector<std::string> names = option.spellings();
  if (option.kind == Option::Kind::Negatable) names.back() += "{false}";
  return (option.takes_value() ? app.add_option(joined(names, ",")) : app.add_flag(joined(names, ",")))
      ->take_all();
}

/// The flags among the words, in their usual spelling and without values.
std::vector<std::string> flags_among(std::span<const std::string> words) {
  std::vector<std::string> flags;
  for (const std::string& word : words) {
    if (is_flag(word)) flags.push_back(api::usual_spelling(word.substr(0, word.find('='))));
  }
  return flags;
}

/// CLI11 takes time to declare an option, and a job has some 250 keys. So only those that occur are declared.
Arguments parse(std::span<const std::string> words, const Command& command, std::span<const Option> options) {
  CLI::App app;
  app.allow_extras()->set_help_flag();
  std::vector<std::pair<const Option*, const CLI::Option*>> declared;
  const std::vector<std::string> flags = flags_among(words);
  for (const Option& option : options) {
    if (std::ranges::any_of(flags, [&](const std::string& flag) { return option.is_spelt(flag); }))
      declared.emplace_back(&option, declare(option, app));
  }
  const std::vector<std::string> stack = stack_of(words, command, options);
  try {
    app.parse(std::vector(stack));
  } catch (const CLI::ParseError& error) {
    fail({}, "{}; see rankcast {} --help", error.what(), command.name);
  }
  Arguments arguments{.operands = app.remaining()};
  std::erase(arguments.operands, "--");
  const auto unknown = std::ranges::find_if(arguments.operands, is_flag);
  if (unknown != arguments.operands.end())
    refuse_flag(unknown->substr(0, unknown->find('=')), command.name, options);
  for (const auto& [option, parsed] : declared) {
    for (const std::string& value : parsed->results()) {
      const bool is_next_flag = is_long_flag(value) && std::ranges::count(stack, value) > 0;
      arguments.add(*option, is_next_flag ? "" : value);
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
  std::size_t most = 0;
  for (const std::string_view expected : split(command.operands, ' ')) {
    if (expected.empty()) continue;
    if (operands.size() < ++most && !expected.starts_with('[')) {
      fail({}, "{} needs {}; see rankcast {} --help", command.name, expected, command.name);
    }
  }
  if (operands.size() > most && command.operands.find("...") == std::string::npos) {
    fail({}, "unexpected argument {}; the usage is {}", excerpt(operands[most]), usage(command));
  }
}

}  // namespace

Arguments parse_arguments(const Command& command, std::span<const std::string> words) {
  const auto options_end = std::ranges::find(words, "--");
  const std::span before(words.begin(), options_end);
  const std::vector<Option> own = options_of(command, KeyFlags::Without);
  const auto is_known = [&](const std::string& flag) {
    return std::ranges::any_of(own, [&](const Option& option) { return option.is_spelt(flag); });
  };
  Arguments arguments = std::ranges::all_of(flags_among(before), is_known)
                            ? parse(before, command, own)
                            : parse(before, command, options_of(command));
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
  } else if (asks_for_version(words.front())) {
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
