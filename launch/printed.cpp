// Cuts YAML or indented JSON out of a log.
#include "launch/printed.h"

#include <algorithm>
#include <string>

#include "base/document.h"
#include "base/lines.h"
#include "base/text.h"
#include "launch/format.h"
#include "launch/shell/evaluate.h"

namespace rankcast::launch {
namespace {

std::string_view from_printed_config(std::string_view log) {
  for (const LaunchFormat* format : launch_formats()) {
    for (const Tool& tool : format->tools) {
      const std::string_view rest = tool.config_in_log != nullptr ? tool.config_in_log(log) : "";
      if (!rest.empty()) return rest;
    }
  }
  return {};
}

/// torchrun's "[rank0]:" or Slurm's " 0: " at the front of a line; else empty.
std::string_view rank_label(std::string_view line) {
  const std::string_view front = line.substr(0, line.find(':') + 1);
  if (shell::matches("[[]*]:", front) && front.find(' ') == std::string_view::npos) return front;
  const bool is_task = front.size() > 1 && parse_integer(trim(front.substr(0, front.size() - 1)));
  return is_task ? line.substr(0, front.size() + 1) : std::string_view();
}

bool continues_yaml(std::string_view line) {
  const std::string_view key = line.substr(0, line.find(':'));
  return line.empty() || line.starts_with(' ') ||
         (key.size() < line.size() &&
          key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos);
}

}  // namespace

bool has_printed_config(std::string_view log) { return !from_printed_config(log).empty(); }

std::optional<Node> read_printed_config(std::string_view log, const Place& file) {
  const std::string_view rest = from_printed_config(log);
  if (rest.empty()) return std::nullopt;
  const std::string_view before = log.substr(0, log.size() - rest.size());
  const std::string_view label = rank_label(before.substr(before.rfind('\n') + 1));
  const bool is_json = rest.starts_with('{');
  std::string text;
  for (auto [line, number] : NumberedLines(rest)) {
    // Another rank's line becomes an empty one, so that the numbers of the others hold.
    if (number > 1) line = line.starts_with(label) ? line.substr(label.size()) : "";
    if (!is_json && !continues_yaml(line)) break;
    text.append(line).push_back('\n');
    if (is_json && line.starts_with('}')) break;
  }
  return parse_document(text, file.at_line(static_cast<int>(std::ranges::count(before, '\n')) + 1),
                        is_json ? Syntax::Json : Syntax::Yaml);
}

}  // namespace rankcast::launch
