#include "docs/page.h"

#include <algorithm>

#include "base/text.h"

namespace rankcast::test {
namespace {

struct Block {
  std::string_view language;
  int first_line = 0;
  std::vector<std::string_view> lines;

  [[nodiscard]] bool has_key(std::string_view key) const {
    return std::ranges::any_of(lines, [&](std::string_view line) { return line.starts_with(key); });
  }
};

void add_inline_commands(std::vector<ShownCommand>& commands, std::string_view line, int number) {
  const std::vector<std::string_view> pieces = split(line, '`');
  for (std::size_t i = 1; i < pieces.size(); i += 2) {
    const bool has_arguments = std::ranges::count(pieces[i], ' ') > 1;
    if (pieces[i].starts_with("rankcast ") && has_arguments)
      commands.push_back({number, std::string(pieces[i])});
  }
}

void add_job(std::vector<ShownCommand>& commands, const Block& block) {
  std::string script = "cat >job.yaml <<'END'\n";
  for (const std::string_view line : block.lines) script.append(line) += '\n';
  commands.push_back({block.first_line, script + "END\nrankcast estimate job.yaml"});
}

void add_block(std::vector<ShownCommand>& commands, const Block& block) {
  if (block.language == "yaml" && block.has_key("cluster:") &&
      (block.has_key("model:") || block.has_key("program:"))) {
    add_job(commands, block);
  }
  const bool is_session = block.language == "console" || block.has_key("$ ");
  int number = block.first_line;
  for (const std::string_view line : block.lines) {
    if (!commands.empty() && commands.back().script.ends_with('\\')) {
      commands.back().script.append("\n").append(line);
    } else if (block.language == "sh" && !line.empty() && !line.starts_with('#')) {
      commands.push_back({number, std::string(line)});
    } else if (is_session && line.starts_with("$ ")) {
      commands.push_back({number, std::string(line.substr(2))});
    } else if (is_session || block.language == "text") {
      commands.at(commands.size() - 1).output.emplace_back(line);
    }
    ++number;
  }
}

}  // namespace

std::vector<ShownCommand> commands_of(std::string_view page) {
  std::vector<ShownCommand> commands;
  std::optional<Block> block;
  int number = 0;
  for (const std::string_view line : split(page, '\n')) {
    ++number;
    const bool is_fence = line.starts_with("```");
    if (is_fence && block) {
      add_block(commands, *block);
      block.reset();
    } else if (is_fence) {
      block = {line.substr(3), number + 1};
    } else if (block) {
      block->lines.push_back(line);
    } else {
      add_inline_commands(commands, line, number);
    }
  }
  return commands;
}

}  // namespace rankcast::test
