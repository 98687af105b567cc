// The command line as a whole: parsing, help, completion, and how the program ends.
#include <gtest/gtest.h>

#include "base/values.h"
#include "cli/parser.h"
#include "support/errors.h"
#include "support/process.h"

namespace rankcast::cli {
namespace {

using test::mentions;
using test::run_rankcast;
using test::run_shell;
using testing::ElementsAre;

Arguments parse(const std::vector<std::string>& words, const std::string& operands = "[JOB...]") {
  const auto options = [] {
    using enum Option::Kind;
    return std::vector<Option>{{"per-rank", Switch},
                               {"no-fold", Switch},
                               {"drop-last", Negatable},
                               {"seq-len", Value, "N", "", {"seq-length"}},
                               {"output", Value, "FILE", "", {"o"}},
                               {"set", Repeated, "KEY=VALUE"}};
  };
  return parse_arguments({.name = "try", .operands = operands, .options = options}, words);
}

TEST(Parser, ReadsAValueHoweverItIsSpelt) {
  for (const std::vector<std::string>& words : std::vector<std::vector<std::string>>{
           {"--seq-len", "-8"}, {"--seq-len=-8"}, {"--seq_len", "-8"}, {"--seq-length", "-8"}}) {
    EXPECT_EQ(parse(words).required("seq-len").scalar(), "-8") << words.front();
  }
  EXPECT_EQ(parse({"-o", "-"}).required("output").scalar(), "-");
  EXPECT_EQ(parse({"--output", "[a,b]"}).required("output").scalar(), "[a,b]");
  EXPECT_EQ(parse({"--format", "JSON"}).format, Format::Json);
}

TEST(Parser, KeepsOperandsAndRepeatsInOrder) {
  const Arguments arguments = parse({"a", "--set", "x=1", "-", "--per-rank", "b", "--set=y=2", "--", "--c"});
  EXPECT_THAT(arguments.operands, ElementsAre("a", "-", "b", "--c"));
  ASSERT_EQ(arguments.all("set").size(), 2);
  EXPECT_EQ(arguments.all("set")[0].scalar(), "x=1");
  EXPECT_EQ(arguments.all("set")[1].scalar(), "y=2");
}

TEST(Parser, ReadsSwitchesAndTheirNegatives) {
  EXPECT_TRUE(parse({"--no-fold"}).has("no-fold"));
  EXPECT_FALSE(parse({"--per-rank=false"}).has("per-rank"));
  EXPECT_FALSE(parse({}).has("drop-last"));
  EXPECT_TRUE(as_bool(parse({"--drop-last"}).required("drop-last")));
  EXPECT_FALSE(as_bool(parse({"--no-drop-last"}).required("drop-last")));
  EXPECT_FALSE(as_bool(parse({"--drop-last=no"}).required("drop-last")));
  EXPECT_FALSE(as_bool(parse({"--drop-last", "false"}).required("drop-last")));
}

TEST(Parser, NamesEachMistake) {
  EXPECT_REFUSED(parse({"--seq-lne", "8"}), "unknown option --seq-lne", "did you mean --seq-len?");
  EXPECT_REFUSED(parse({"-x"}), "unknown option -x", "rankcast try --help");
  EXPECT_REFUSED(parse({"--seq-len", "--per-rank"}), "--seq-len: a value is missing");
  EXPECT_REFUSED(parse({"--seq-len=", "8"}), "--seq-len: a value is missing");
  EXPECT_REFUSED(parse({"--seq-len", "1", "--seq-len", "2"}), "given twice, as 1 and as 2");
  EXPECT_REFUSED(parse({"--format", "jsno"}), "--format: jsno", "did you mean json?");
  EXPECT_REFUSED(parse({}, "JOB"), "try needs JOB");
  EXPECT_REFUSED(parse({"a", "b"}, "[JOB]"), "unexpected argument b");
  EXPECT_REFUSED(parse({}).required("output"), "--output is missing");
}

TEST(Program, AnswersBadInputWithStatusTwoOnStandardError) {
  const auto outcome = run_rankcast({"manaul"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(outcome.err, "rankcast: unknown command manaul; did you mean manual?\n");
}

TEST(Program, PrintsItsVersion) {
  EXPECT_THAT(run_rankcast({"--version"}).out, testing::MatchesRegex("rankcast [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(Program, DocumentsEveryCommandWithAnExample) {
  const std::string overview = run_rankcast({"--help"}).out;
  const std::string manual = run_rankcast({"manual"}).out;
  for (const Command& command : commands()) {
    ASSERT_FALSE(command.examples.empty()) << command.name;
    EXPECT_THAT(overview, mentions("  " + command.name + " "));
    EXPECT_THAT(manual, mentions("rankcast " + command.name));
    EXPECT_THAT(run_rankcast({command.name, "--help"}).out, mentions(command.examples.front(), "--format"));
  }
}

TEST(Program, GivesNoTwoOptionsOfACommandOneSpelling) {
  for (const Command& command : commands()) {
    std::map<std::string, int> uses;
    for (const Option& option : options_of(command)) {
      for (const std::string& flag : option.spellings())
        EXPECT_EQ(++uses[flag], 1) << command.name << ' ' << flag;
    }
  }
}

TEST(Program, CompletesInBash) {
  const auto complete = [](const std::string& words) {
    return run_shell("source <(rankcast completion bash); COMP_WORDS=(rankcast " + words +
                     "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _rankcast; echo ${COMPREPLY[@]}")
        .out;
  };
  EXPECT_EQ(complete("manu"), "manual\n");
  EXPECT_EQ(complete("manual --fo"), "--format\n");
  EXPECT_EQ(complete("manual --format m"), "markdown\n");
  EXPECT_EQ(complete("completion z"), "zsh\n");
}

TEST(Program, ReportsAFullDisk) {
  const auto outcome = run_shell("rankcast manual > /dev/full");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, mentions("no space left"));
}

TEST(Program, EndsQuietlyOnAClosedPipe) {
  const auto outcome = run_shell("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; rankcast manual >&4");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
}  // namespace rankcast::cli
