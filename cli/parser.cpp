// Parses a command line with CLI11. Declaring an option is slow, so it is told only of those that were typed.
#include "cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/text.h"
#include "base/values.h"
#include "cli/arguments/outputs.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/hints.h"

namespace rankcast::cli {
namespace {

/// Not "-", not a negative number, and not a text such as the pattern "- step {step}".
bool is_flag(std::string_view word) {
  const bool is_text = word.substr(0, word.find('=')).find(' ') != std::string_view::npos;
  return word.size() > 1 && word.front() == '-' && word.find_first_of("0123456789.") != 1 && !is_text;
}

bool is_long_flag(std::string_view word) { return word.starts_with("--") && is_flag(word); }

bool is_boolean(std::string_view word) { return same_word(word, "true") || same_word(word, "false"); }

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

[[noreturn]] void refuse_flag(std::string_view flag, const Command& command,
                              std::span<const Option> options) {
  const auto meant = meant_by_flag(flag.substr(flag.starts_with("--") ? 2 : 1), options);
  fail({}, "unknown option {} for {}; {}", excerpt(flag), command.name,
       meant ? fmt::format("did you mean {}?", *meant)
             : fmt::format("see rankcast {} --help{}", command.name, takes_job(options) ? "-all" : ""));
}

class Parser {
 public:
  explicit Parser(const Command& command) : command_(&command), options_(options_of(command)) {
    app_.set_help_flag();
    app_.allow_extras();
  }

  Arguments parse(std::span<const std::string> words) {
    std::vector<std::string> stack;  // CLI11 takes its words from the back
    for (std::size_t i = 0; i < words.size(); ++i) {
      std::string word = words[i];
      const bool value_follows = i + 1 < words.size() && !is_long_flag(words[i + 1]);
      const bool is_bare_flag = is_flag(word) && word.find('=') == std::string::npos;
      // A switch takes no value, but nobody means "--compile false" to name a file.
      if (is_bare_flag && value_follows && is_boolean(words[i + 1])) word += '=' + words[++i];
      stack.push_back(is_flag(word) ? declare(word, value_follows) : word);
    }
    std::ranges::reverse(stack);
    try {
      app_.parse(stack);
    } catch (const CLI::ParseError& error) {
      fail({}, "{}; see rankcast {} --help", error.what(), command_->name);
    }
    Arguments arguments{.operands = app_.remaining()};
    for (const auto& [option, parsed] : declared_) collect(*option, parsed->results(), arguments);
    return arguments;
  }

 private:
  /// Declares the option that a word names, and returns the word in the option's own spelling.
  std::string declare(std::string_view word, bool value_follows) {
    const std::string_view flag = word.substr(0, word.find('='));
    const std::string_view value = word.substr(flag.size());  // with its "="
    const auto is_typed = [&](std::string_view spelling) { return same_word(spelling, flag); };
    const auto option = std::ranges::find_if(
        options_, [&](const Option& o) { return std::ranges::any_of(o.spellings(), is_typed); });
    if (option == options_.end()) refuse_flag(flag, *command_, options_);

    const std::string name = "--" + option->name;
    if (value == "=" || (option->takes_value() && value.empty() && !value_follows)) {
      fail(Place::in(name), "a value is missing; write {} {}", name, option->placeholder);
    }
    if (!declared_.contains(&*option)) {
      CLI::Option* parsed = option->takes_value() ? app_.add_option(name) : app_.add_flag(name);
      declared_[&*option] = parsed->take_all();
    }
    if (option->takes_value()) return name + std::string(value);
    const bool stated = value.empty() || as_bool(Node::plain(std::string(value.substr(1)), Place::in(name)));
    return name + (stated != is_typed("--no-" + option->name) ? "=true" : "=false");
  }

  static void collect(const Option& option, const std::vector<std::string>& values, Arguments& arguments) {
    const Place place = Place::in("--" + option.name);
    for (const std::string& value : values) {
      if (option.kind != Option::Kind::Repeated && value != values.front()) {
        fail(place, "given twice, as {} and as {}; keep one", excerpt(values.front()), excerpt(value));
      }
      if (option.kind == Option::Kind::Switch && value == "false") continue;
      arguments.options[option.name].push_back(Node::plain(value, place));
    }
  }

  const Command* command_;
  std::vector<Option> options_;
  CLI::App app_;
  std::map<const Option*, const CLI::Option*> declared_;
};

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
  Arguments arguments = Parser(command).parse({words.begin(), options_end});
  if (options_end != words.end())
    arguments.operands.insert(arguments.operands.end(), options_end + 1, words.end());
  check_operands(command, arguments.operands);
  check_outputs(arguments);
  if (const Node* format = arguments.find("format")) arguments.format = as_enum<Format>(*format);
  return arguments;
}

Status run_command_line(std::span<const std::string> words) {
  const std::span options(words.begin(), std::ranges::find(words, "--"));
  const bool in_full = std::ranges::count(options, "--help-all") > 0;
  if (words.empty() || asks_for_help(words.front()) || words.front() == "help") {
    print(words.size() > 1 && !is_flag(words[1]) ? command_help(find_command(words[1]), in_full)
                                                 : program_help());
  } else if (asks_for_version(words.front())) {
    print(fmt::format("rankcast {}\n", version()));
  } else if (const Command& command = find_command(words.front());
             std::ranges::any_of(options, asks_for_help)) {
    print(command_help(command, in_full));
  } else {
    return command.run(parse_arguments(command, words.subspan(1)));
  }
  return Status::Done;
}

}  // namespace rankcast::cli
