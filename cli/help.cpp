// Lays out commands and options for a terminal, and for man.
#include "cli/help.h"

#include <algorithm>
#include <utility>

#include "api/options/job.h"
#include "api/version.h"
#include "base/text.h"
#include "cli/console.h"

namespace rankcast::cli {
namespace {

constexpr std::string_view kPurpose = "predict the time and memory of distributed training, and watch it run";
constexpr std::string_view kExitStatus =
    "0 when done (a job that does not fit is still an answer), 1 when a check that you asked for failed, 2 "
    "for bad input or a failed write, 130 after Ctrl-C.";

/// Breaks text at the terminal's edge. The first line's indentation is already written.
std::string wrapped(std::string_view text, std::size_t indent) {
  const std::size_t edge = std::clamp(terminal_columns(), 60, 120);
  std::string result;
  std::size_t column = indent;
  for (const std::string_view word : split(text, ' ')) {
    if (column > indent && column + word.size() >= edge) {
      result += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      result += ' ';
      ++column;
    }
    result += word;
    column += word.size();
  }
  return result + '\n';
}

/// A term and its meaning, which starts a new line where the term reaches `indent`.
std::string entry(std::string_view term, std::string_view meaning, std::size_t indent) {
  std::string text = fmt::format("  {}", term);
  text +=
      text.size() + 2 <= indent ? std::string(indent - text.size(), ' ') : '\n' + std::string(indent, ' ');
  return text + wrapped(meaning, indent);
}

/// "-o, --output FILE".
std::string synopsis(const Option& option) {
  std::vector<std::string> flags = option.spellings();
  if (option.kind == Option::Kind::Negatable) {
    flags.pop_back();
    flags.front() = "--[no-]" + option.name;
  }
  std::ranges::stable_partition(flags, [](const std::string& flag) { return !flag.starts_with("--"); });
  const std::string value = option.takes_value() ? " " + option.placeholder : "[=" + option.placeholder + ']';
  return joined(flags, ", ") + (option.placeholder.empty() ? "" : value);
}

/// Brings the options of each group together, where the first of them stands.
std::vector<Option> grouped(std::vector<Option> options) {
  for (auto rest = options.begin(); rest != options.end();)
    rest = std::stable_partition(rest, options.end(),
                                 [group = rest->group](const Option& o) { return o.group == group; });
  return options;
}

/// A line that roff prints as written. The leading \& keeps a dot or a quote from being a request.
std::string roff_line(std::string_view text) {
  std::string line(text);
  replace_all(line, "\\", "\\e");
  replace_all(line, "-", "\\-");
  replace_all(line, "'", "\\(aq");
  return "\\&" + line + '\n';
}

/// Each group has its heading, but for one that the options open with and that `heading` names.
std::string roff_entries(const std::vector<Option>& options, std::string heading = {}) {
  std::string text;
  for (const Option& option : grouped(options)) {
    if (std::exchange(heading, option.group) != option.group) text += ".PP\n.I " + roff_line(heading);
    text += ".TP\n.B " + roff_line(synopsis(option)) + roff_line(option.help);
  }
  return text;
}

std::string roff_section(const Command& command) {
  std::string text = ".SS " + roff_line(usage(command)) + roff_line(command.summary) + ".PP\n.EX\n";
  for (const std::string& example : command.examples) text += roff_line(example);
  std::vector<Option> options = command.options();
  text += takes_job(options) ? ".EE\n.PP\nIt takes the JOB OPTIONS below.\n" : ".EE\n";
  std::erase_if(options, [](const Option& option) { return option.scope != Option::Scope::Command; });
  return text + roff_entries(options);
}

}  // namespace

std::string usage(const Command& command) {
  return fmt::format("rankcast {} {}{}[options]", command.name, command.operands,
                     command.operands.empty() ? "" : " ");
}

std::string program_help() {
  constexpr std::size_t kIndent = 14;
  std::string text =
      fmt::format("rankcast: {}\n\nUsage: rankcast COMMAND [options]\n\nCommands:\n", kPurpose);
  for (const Command& command : commands()) text += entry(command.name, command.summary, kIndent);
  text += "\nOptions:\n";
  text += entry("-h, --help", "Show this help; after a command, its options and examples", kIndent);
  text += entry("--version", "Show the version", kIndent);
  text += "\nExamples:\n";
  for (const Command& command : commands()) text += fmt::format("  {}\n", command.examples.front());
  return text + '\n' + wrapped(fmt::format("The exit status is {}", kExitStatus), 0);
}

std::string command_help(const Command& command, bool in_full) {
  constexpr std::size_t kIndent = 36;
  std::string text = fmt::format("{}\nUsage: {}\n\nExamples:\n", wrapped(command.summary, 0), usage(command));
  for (const std::string& example : command.examples) text += fmt::format("  {}\n", example);
  std::vector<Option> options = options_of(command);
  const std::size_t left_out = std::erase_if(
      options, [&](const Option& o) { return !in_full && o.scope == Option::Scope::JobDetail; });
  for (std::string heading; const Option& option : grouped(options)) {
    if (std::exchange(heading, option.group) != option.group) text += fmt::format("\n{}:\n", heading);
    text += entry(synopsis(option), option.help, kIndent);
  }
  if (left_out > 0) text += fmt::format("\n--help-all lists the flags of {} more keys.\n", left_out);
  return text;
}

std::string manual_page() {
  std::string text =
      fmt::format(".TH RANKCAST 1 \"\" \"rankcast {}\"\n.nh\n.ad l\n.SH NAME\nrankcast \\- {}\n",
                  api::kVersion, kPurpose);
  text += ".SH SYNOPSIS\n.B rankcast\n.I COMMAND\n[options]\n.SH DESCRIPTION\n";
  text += roff_line("Results go to standard output, and progress and warnings to standard error.");
  text += roff_line("A file argument may be - for standard input. Every command takes these options:");
  text += roff_entries(options_of({}), Option().group) + ".SH COMMANDS\n";
  for (const Command& command : commands()) text += roff_section(command);
  text += ".SH JOB OPTIONS\n" + roff_line("Each key of a job file is also a flag, which overrules the file.");
  text += roff_entries(api::with_key_flags(api::job_options()));
  text += ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nTurns colour and progress bars off.\n";
  return text + ".SH EXIT STATUS\n" + roff_line(kExitStatus);
}

}  // namespace rankcast::cli
