// The scalars, check and shards commands, run as a user would.
#include <gmock/gmock.h>

#include <cmath>

#include "base/document.h"
#include "support/errors.h"
#include "support/event_files.h"
#include "support/process.h"

namespace rankcast::test {
namespace {

class RunFiles : public testing::Test {
 protected:
  void write_run(const std::string& name, int steps, double factor = 1) const {
    std::string bytes;
    for (int step = 1; step <= steps; ++step) {
      bytes += scalar_record("lm loss", step, factor * (12 - (0.25 * step))) +
               scalar_record("iteration-time", step, 0.5);
    }
    scratch_.write(name + "/events.out.tfevents.1.host", bytes);
  }

  [[nodiscard]] Outcome run(const std::string& words) const {
    return run_shell("rankcast " + words, "", scratch_.folder());
  }
  [[nodiscard]] const Scratch& files() const { return scratch_; }

 private:
  Scratch scratch_;
};

TEST_F(RunFiles, ScalarsListsPointsAsJsonAndCsv) {
  write_run("good", 2);
  write_run("broken", 1, NAN);
  EXPECT_THAT(run("scalars good --format json").out, mentions(R"("lm loss":[[1,11.75],[2,11.5]])"));
  EXPECT_THAT(run("scalars broken --format json").out, mentions(R"([[1,"nan"]])"));
  EXPECT_EQ(run("scalars - --tag 'lm loss' --format csv <good/events.out.tfevents.1.host").out,
            "tag,step,value,wall_time_s\nlm loss,1,11.75,1700000001.000\nlm loss,2,11.5,1700000002.000\n");
  EXPECT_THAT(run("scalars good --tag lm-loss").err, mentions("did you mean \"lm loss\"?"));
}

TEST_F(RunFiles, CheckGivesItsVerdictInTheStatusAndInJUnit) {
  write_run("good", 20);
  write_run("drifted", 20, 1.02);
  write_run("short", 17);
  ASSERT_EQ(run("check good --golden 'a&b.json' --update").status, 0);
  EXPECT_EQ(run("check good --golden 'a&b.json' --exact").status, 0);
  EXPECT_EQ(run("check drifted --golden 'a&b.json'").status, 0);

  const Outcome exact = run("check drifted --golden 'a&b.json' --exact --format json");
  EXPECT_EQ(exact.status, 1);
  const Node report = parse_document(exact.out, {});
  EXPECT_EQ(report.find_path("metrics.lm loss.exact")->scalar(), "false");
  EXPECT_EQ(report.find_path("metrics.lm loss.approximate")->scalar(), "true");
  EXPECT_EQ(report.find_path("metrics.iteration-time.exact"), nullptr);

  const Outcome cut = run("check short --golden 'a&b.json' --junit report.xml");
  EXPECT_EQ(cut.status, 1);
  EXPECT_THAT(cut.out, mentions("FAILED", "ends at step 17 of 20"));
  EXPECT_THAT(files().read("report.xml"),
              mentions(R"(name="a&#38;b" tests="3" failures="1")", "step 17 of 20"));
}

/// Five steps of the run that `write_run` writes. Steps 1 to `skipped` overflow, and step `nan` gives a NaN.
std::string megatron_log(int skipped, int nan = 0) {
  std::string log;
  for (int step = 1; step <= 5; ++step) {
    log += fmt::format(" iteration {}/ 5 | elapsed time per iteration (ms): 500.0 | ", step);
    if (step > skipped && step != nan) log += fmt::format("lm loss: {:.6E} | ", 12 - (0.25 * step));
    log += fmt::format("number of skipped iterations: {:d} | number of nan iterations: {:d} |\n",
                       step <= skipped, step == nan);
  }
  return log;
}

TEST_F(RunFiles, CheckHoldsATextLogAgainstValuesFromEventFiles) {
  write_run("good", 5);
  files().write("recovers.log", megatron_log(2));
  files().write("overflows.log", megatron_log(5));
  files().write("nan.log", megatron_log(0, 3));
  for (const std::string layout : {"map", "list"}) {
    ASSERT_EQ(run("check good --golden golden.json --update --step-interval 1 --layout " + layout).status, 0);
    const Outcome recovers = run("check - --golden golden.json --exact <recovers.log");
    EXPECT_EQ(recovers.status, 0) << recovers.out;
    EXPECT_THAT(recovers.err, mentions("no loss for 2 of its steps"));
    EXPECT_EQ(run("check overflows.log --golden golden.json").status, 1);
    EXPECT_THAT(run("check nan.log --golden golden.json").out, mentions("lm loss is NaN at step 3"));
  }
}

TEST_F(RunFiles, CheckNeverOverwritesWhatItShouldNot) {
  write_run("good", 20);
  write_run("broken", 20, NAN);
  files().write("config.json", R"({"hidden_size": 8})");
  EXPECT_EQ(run("check good --golden config.json --update").status, 2);
  EXPECT_EQ(files().read("config.json"), R"({"hidden_size": 8})");

  ASSERT_EQ(run("check good --golden golden.json --update --layout list").status, 0);
  const std::string before = files().read("golden.json");
  EXPECT_EQ(run("check broken --golden golden.json --update").status, 2);
  EXPECT_EQ(run("check good --golden golden.json --junit ./golden.json").status, 2);
  EXPECT_THAT(run("check good --golden golden.json --junit -").out, testing::EndsWith("</testsuites>\n"));
  EXPECT_EQ(files().read("golden.json"), before);
}

TEST_F(RunFiles, ShardsDropsLastByDefaultOnlyWithSeveralRanks) {
  const std::string job =
      "shards --chunks 3 --chunk-size 5 --batch-size 2 --workers 0 --no-shuffle --format json";
  EXPECT_THAT(run(job).out, mentions(R"("items_never_read":0)"));
  const Outcome two = run(job + " --ranks-per-node 2 --resume-samples 2");
  EXPECT_THAT(two.out, mentions(R"("rank":1,"worker":0,"chunks":[1,2],"intervals":[[6,10],[10,12]])",
                                R"("next_item":8)"));
  EXPECT_THAT(two.err, mentions("drops 3 of 15 items"));
}

TEST_F(RunFiles, ShardsAbridgesTheTableButNotTheCsv) {
  const std::string job = "shards --chunks 40 --chunk-size 5 --chunk-bytes 1GiB --nodes 20";
  EXPECT_THAT(run(job).out, mentions("0-19", "2.00 GiB", "(14 rows between)"));
  EXPECT_THAT(run(job + " --format csv").out, mentions("\n10,10,10,10,0,2,2147483648,2147483648\n"));
  EXPECT_THAT(run(job + " --per-worker --no-shuffle").out, mentions("38[190:195] 39[195:200]"));
}

TEST_F(RunFiles, AnEmptyOrUnrecognisedFileGetsStatusTwo) {
  write_run("good", 5);
  ASSERT_EQ(run("check good --golden golden.json --update").status, 0);
  files().write("empty", "");
  files().write("prose", "Nothing to see.\n");
  for (const std::string file : {"empty", "prose"}) {
    for (const char* command :
         {"scalars ", "shards ", "check good --golden ", "check --golden golden.json "}) {
      const Outcome outcome = run(command + file);
      EXPECT_EQ(outcome.status, 2) << command << file;
      EXPECT_THAT(outcome.err, mentions(file, "ooked for"));
    }
  }
}

}  // namespace
}  // namespace rankcast::test
