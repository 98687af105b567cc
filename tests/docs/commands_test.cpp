// Every command that the manual or --help shows is run, and prints what the manual says that it prints.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <regex>

#include "base/file.h"
#include "base/text.h"
#include "docs/page.h"
#include "docs/samples.h"
#include "support/mock_server.h"
#include "support/process.h"

namespace rankcast::test {
namespace {

namespace fs = std::filesystem;

std::string source_file(std::string_view name) { return read_text(fs::path(RANKCAST_SOURCE_DIR) / name); }

/// A folder of sample files, with stand-ins for the programs of a cluster.
class Workplace {
 public:
  Workplace() { add_samples(folder_); }

  [[nodiscard]] Outcome run(const std::string& script) const {
    return run_shell(fmt::format(R"(set -eo pipefail
export RANKCAST_WEBHOOK_URL={}
scripts/build() {{ rankcast "$@"; }}
torchrun() {{ cat train.log; }}
scancel() {{ false; }}
{})",
                                 webhook_.url(), script),
                     "", folder_.folder());
  }

 private:
  Scratch folder_;
  MockServer webhook_{{{200, "ok"}}};
};

bool runs_rankcast(std::string_view script) {
  return script.starts_with("rankcast ") || script.starts_with("scripts/build estimate") ||
         script.find("| rankcast ") != std::string_view::npos ||
         script.find("\nrankcast ") != std::string_view::npos;
}

std::string_view without_comment(std::string_view line) { return trim(line.substr(0, line.find("# "))); }

/// What builds, installs or profiles is too slow for this test. One of these files runs it, word for word.
bool is_run_elsewhere(std::string_view script) {
  const std::regex command(
      "(^|[ \"])" + std::regex_replace(std::string(without_comment(script)), std::regex("[^\\w ]"), "\\$&") +
      "($|[ \"])");
  for (const char* file : {".ci/run", "tests/release/run", "tests/python/test_profile.py"}) {
    const std::string text = source_file(file);
    for (const std::string_view line : split(text, '\n')) {
      if (std::regex_search(std::string(without_comment(line)), command)) return true;
    }
  }
  return false;
}

/// The first shown line that the output lacks at its place.
std::optional<std::string> first_missing(const std::vector<std::string>& shown, std::string_view output) {
  const std::vector<std::string_view> lines = split(output, '\n');
  auto next = lines.begin();
  for (const std::string& line : shown) {
    if (line == "..." || line.empty()) continue;
    next = std::find_if(next, lines.end(), [&](std::string_view each) { return trim(each) == trim(line); });
    if (next++ == lines.end()) return line;
  }
  return std::nullopt;
}

std::vector<std::string> pages() {
  std::vector<std::string> names{"README.md", "CONTRIBUTING.md"};
  for (const fs::path& file : fs::directory_iterator(RANKCAST_SOURCE_DIR "/docs")) {
    if (file.extension() == ".md") names.push_back("docs" / file.filename());
  }
  std::ranges::sort(names);
  return names;
}

using Page = testing::TestWithParam<std::string>;

TEST_P(Page, ItsCommandsWorkInOrder) {
  const Workplace workplace;
  for (const ShownCommand& command : commands_of(source_file(GetParam()))) {
    SCOPED_TRACE(fmt::format("{}:{}: {}", GetParam(), command.line, command.script));
    if (!runs_rankcast(command.script)) {
      EXPECT_TRUE(is_run_elsewhere(command.script)) << "no test runs this; add it to tests/release/run";
      continue;
    }
    const Outcome outcome = workplace.run(command.script);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    if (const auto line = first_missing(command.output, outcome.out)) {
      ADD_FAILURE() << "the page shows\n" << *line << "\nbut the command prints\n" << outcome.out;
    }
  }
}

TEST_P(Page, ItsLinksLeadSomewhere) {
  const std::string page = source_file(GetParam());
  const fs::path folder = (fs::path(RANKCAST_SOURCE_DIR) / GetParam()).parent_path();
  for (std::size_t start = page.find("]("); start != std::string::npos; start = page.find("](", start + 1)) {
    const std::string file = page.substr(start + 2, page.find_first_of("#)", start) - start - 2);
    EXPECT_TRUE(file.starts_with("https://") || fs::exists(folder / file)) << file;
  }
}

INSTANTIATE_TEST_SUITE_P(Manual, Page, testing::ValuesIn(pages()));

TEST(Manual, CommandsAndTheirOutputAreFound) {
  const auto commands = commands_of(
      "`rankcast plan` and `rankcast list gpus`\n```sh\none \\\n two\n```\n```text\nsaid\n```\n"
      "```console\n$ three\n...\n```\n```\nnot run\n```\n");
  ASSERT_EQ(commands.size(), 3);
  EXPECT_EQ(commands[0].script, "rankcast list gpus");
  EXPECT_EQ(commands[1].script, "one \\\n two");
  EXPECT_EQ(commands[1].output, std::vector<std::string>{"said"});
  EXPECT_EQ(commands[2].line, 10);
  EXPECT_EQ(first_missing({"b", "...", "a"}, "a\nb\nc\n"), "a");
}

TEST(Help, EveryExampleWorks) {
  const Outcome help = run_shell(R"(for command in $(rankcast --help | sed -nE 's/^  ([a-z]+)  .*/\1/p'); do
                                      rankcast "$command" --help | grep -E '^  (.*\| )?rankcast '
                                    done)");
  const std::vector<std::string_view> examples = split(trim(help.out), '\n');
  ASSERT_GT(examples.size(), 30);
  for (const std::string_view example : examples) {
    const Outcome outcome = Workplace().run(fmt::format("source() {{ cat; }}\n{}", example));
    EXPECT_EQ(outcome.status, 0) << example << '\n' << outcome.err;
  }
}

}  // namespace
}  // namespace rankcast::test
