// The command line as a whole: parsing, help and completion.
#include <gtest/gtest.h>

#include <algorithm>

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
                               {"fused", Negatable, "false|true|native"},
                               {.name = "rare", .kind = Value, .scope = Option::Scope::JobDetail},
                               {"seq-len", Value, "N", "", {"seq-length"}},
                               {"output", Value, "FILE", "", {"o"}},
                               {"set", Repeated, "KEY=VALUE"}};
  };
  return parse_arguments({.name = "try", .operands = operands, .options = options}, words);
}

TEST(Parser, ReadsAValueHoweverItIsSpelt) {
  for (const std::vector<std::string>& words : std::vector<std::vector<std::string>>{
           {"--seq-len", "-8"}, {"--seq-len=-8"}, {"--Seq_len", "-8"}, {"--seq-length", "-8"}}) {
    EXPECT_EQ(parse(words).required("seq-len").scalar(), "-8") << words.front();
  }
  EXPECT_EQ(parse({"-o", "-"}).required("output").scalar(), "-");
  EXPECT_EQ(parse({"-o", "-Log_p"}).required("output").scalar(), "-Log_p");
  EXPECT_EQ(parse({"-o=x"}).required("output").scalar(), "x");
  EXPECT_EQ(parse({"--output=--x"}).required("output").scalar(), "--x");
  EXPECT_EQ(parse({"--output", "-> step {step}"}).required("output").scalar(), "-> step {step}");
  EXPECT_EQ(parse({"--rare", "1", "a"}).required("rare").scalar(), "1");
  EXPECT_EQ(parse({"--output", "[a,b]"}).required("output").scalar(), "[a,b]");
  EXPECT_EQ(parse({"--output", "--- step {step}"}).required("output").scalar(), "--- step {step}");
  EXPECT_EQ(parse({"--output", "- step {step}"}).required("output").scalar(), "- step {step}");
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
  EXPECT_TRUE(as_bool(parse({"--no-drop-last=false"}).required("drop-last")));
}

TEST(Parser, ReadsASwitchThatHasFurtherWords) {
  EXPECT_EQ(parse({"--fused", "job.yaml"}).required("fused").scalar(), "true");
  EXPECT_EQ(parse({"--no-fused"}).required("fused").scalar(), "false");
  EXPECT_EQ(parse({"--fused=native"}).required("fused").scalar(), "native");
  EXPECT_EQ(parse({"--fused", "native"}).required("fused").scalar(), "native");
  for (const auto& [flag, value] :
       {std::pair("--fused-loss", "true"), {"--fused-loss=native", "\"native\""}}) {
    EXPECT_THAT(
        run_shell(
            fmt::format("rankcast estimate {} --model gpt-2 --gpu h100 --gpus 1 --seq-len 128 --format json",
                        flag))
            .out,
        mentions(fmt::format("\"fused_loss\": {}", value)));
  }
}

TEST(Parser, NamesEachMistake) {
  EXPECT_REFUSED(parse({"--seq-lne", "8"}), "unknown option --seq-lne", "did you mean --seq-len?");
  EXPECT_REFUSED(parse({"-x"}), "unknown option -x", "rankcast try --help");
  EXPECT_REFUSED(parse({"--seq-len", "--per-rank"}), "--seq-len: a value is missing");
  EXPECT_REFUSED(parse({"--seq-len"}), "--seq-len: a value is missing");
  EXPECT_REFUSED(parse({"-output", "x"}), "did you mean --output?");
  EXPECT_REFUSED(parse({"--per-rank=maybe"}), "--per-rank: maybe");
  EXPECT_REFUSED(parse({"--seq-len=", "8"}), "--seq-len: a value is missing");
  EXPECT_REFUSED(parse({"--seq-len", "1", "--seq-len", "2"}), "given twice, as 1 and as 2");
  EXPECT_REFUSED(parse({"--format", "jsno"}), "--format: jsno", "did you mean json?");
  EXPECT_REFUSED(parse({}, "JOB"), "try needs JOB");
  EXPECT_REFUSED(parse({"a", "b"}, "[JOB]"), "unexpected argument b");
  EXPECT_REFUSED(parse({}).required("output"), "--output is missing");
  EXPECT_REFUSED(parse({"\u2013seq-len", "8"}), "typographic dash");
  EXPECT_REFUSED(parse({""}), "an argument is empty");
}

TEST(Program, SaysWhatWasProbablyMeant) {
  for (const auto& [words, hint] : {std::pair("estimate --json", "did you mean --format json?"),
                                    {"estimate --bf16", "did you mean --precision bf16?"},
                                    {"estimate --num_gpus 8", "did you mean --gpus?"},
                                    {"estimate --gradient_checkpointing", "did you mean --recompute full?"},
                                    {"estimate --frobnicate", "see rankcast estimate --help-all"},
                                    {"scalars --num-gpus 8", "see rankcast scalars --help\n"},
                                    {"estimate llama-3-8b", "did you mean --model llama-3-8b?"},
                                    {"estimate tp=4", "did you mean --set tp=4?"},
                                    {"export job.yaml", "write --to megatron|"}}) {
    const auto outcome = run_shell(std::string("rankcast ") + words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.err, mentions(hint));
  }
}

TEST(Program, KeepsControlCharactersOfANameFromTheTerminal) {
  EXPECT_THAT(run_rankcast({"estimate", "a\x1b]0;title\a.yaml"}).err, testing::Not(mentions("\x1b")));
}

TEST(Program, KeepsTheLinesOfAMessageButNotThoseOfAName) {
  const auto refusal = run_shell("rankcast estimate - --gpu h100 --gpus 1",
                                 "trl sft --model_name_or_path gpt2 --optim galore_adamw --draft_model gpt2");
  EXPECT_THAT(refusal.err, mentions("\n  <stdin>:1: ", "\n  --ignore "));
  EXPECT_EQ(std::ranges::count(run_rankcast({"estimate", "a\nwarning: b.yaml"}).err, '\n'), 1);
}

TEST(Program, ListsTheRarerKeysOnlyOnRequest) {
  const std::string brief = run_rankcast({"estimate", "--help"}).out;
  EXPECT_THAT(brief, mentions("--seq-len", "--tp", "--help-all"));
  EXPECT_THAT(brief, testing::Not(mentions("--nic-bandwidth")));
  EXPECT_THAT(run_rankcast({"estimate", "--help-all"}).out, mentions("--tp", "--nic-bandwidth"));
  EXPECT_EQ(run_shell("rankcast manual | grep -c 'network.-nic.-bandwidth'").out, "1\n");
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
  EXPECT_EQ(complete("manual --format = m"), "markdown\n");
  EXPECT_EQ(complete("manual --format ="), "table json csv markdown\n");
  EXPECT_EQ(complete("estimate job"), "\n");  // left to the shell, which completes files
  EXPECT_EQ(complete("estimate --gpu a100-sxm"), "a100-sxm-40gb a100-sxm-80gb\n");
}

TEST(Program, GivesOtherShellsWholeWordsWithTheirMeanings) {
  const auto complete = [](const char* line) {
    return run_rankcast({"completion", "zsh", "--line", line}).out;
  };
  EXPECT_EQ(complete("rankcast manual --format=m"), "--format=markdown\n");
  EXPECT_EQ(complete("rankcast  manual  --he"), "--help\tShow this help\n");
}

}  // namespace
}  // namespace rankcast::cli
