// Each log format as its framework prints it, and files as they are cut, coloured and saved.
#include "runs/logs/log_reader.h"

#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <random>

#include "runs/logs/log_file.h"
#include "runs/logs/timestamp.h"
#include "support/errors.h"
#include "support/scratch.h"

namespace rankcast {
namespace {

using testing::ElementsAre;

struct Log {
  std::string format;
  std::vector<LogRecord> records;
  std::vector<LogRecord> notes;
  std::vector<std::string> warnings;

  [[nodiscard]] std::vector<std::int64_t> steps() const {
    std::vector<std::int64_t> all;
    all.reserve(records.size());
    for (const LogRecord& record : records) all.push_back(record.step.value_or(-1));
    return all;
  }
  [[nodiscard]] std::vector<double> losses() const {
    std::vector<double> all;
    all.reserve(records.size());
    for (const LogRecord& record : records) all.push_back(record.loss.value_or(-1));
    return all;
  }
};

Log read(std::string_view text, const LogOptions& options = {}, std::size_t chunk = 1U << 16U) {
  Log log;
  LogReader reader("train.log", options, [&](const LogRecord& record) {
    (record.kind == LogRecord::Kind::Step ? log.records : log.notes).push_back(record);
  });
  for (std::size_t at = 0; at < text.size(); at += chunk) reader.feed(text.substr(at, chunk));
  reader.finish();
  reader.require_records();
  log.format = reader.format();
  log.warnings = reader.warnings();
  return log;
}

LogOptions with_patterns(const std::vector<std::string>& patterns) {
  return {custom_format(patterns, Place::flag("--pattern"))};
}

std::string megatron(int step, std::string_view loss = "2.500000E+00") {
  return fmt::format(
      " iteration {:8}/    1000 | consumed samples: {:10} | elapsed time per iteration (ms): 1250.0 | "
      "global batch size:    32 | lm loss: {} | load_balancing_loss: 1.1E+00 | loss scale: 1.0 | "
      "grad norm: 0.5 | number of skipped iterations:   0 | number of nan iterations:   0 |\n",
      step, 32 * step, loss);
}

struct Example {
  std::string_view format;
  std::string_view text;  // each tells of step 20, with a loss of 2.5
  std::optional<std::int64_t> total;
  std::optional<double> seconds;
};

TEST(LogFormats, EachIsDetectedAndRead) {
  const std::vector<Example> examples{
      {"megatron",
       "[h:1]: [2025-01-02 03:04:05.678] iteration 20/ 90 | elapsed time per iteration (ms): 500.0/800.0 | "
       "mtp_1 loss: 7.0E+00 | lm loss: 2.5E+00 | loss scale: 8.0 |glued text\n"
       " validation loss at iteration 20 | lm loss value: 9.0E+00 |\n",
       90, 0.5},
      {"megatron-deepspeed",
       "7: iteration 20/ 90 | consumed tokens: 640 | elapsed time per iteration (s): 4.00 | lm loss: 2.5E+00 "
       "|",
       90, 4},
      {"nemo",
       "Training epoch 0, iteration 3/89 | global_step: 20 | reduced_train_loss: 2.5 | train_step_timing in "
       "s: 3.5 | val_loss: 9\n"
       "Validation: iteration 3/20\n",
       89, 3.5},
      {"nemo-1",
       "Epoch 0: :  22%|##  | 20/90 [06:19<07:13, reduced_train_loss=2.500, global_step=19.00, "
       "train_step_timing in s=4.50]\r",
       90, 4.5},
      {"torchtitan",
       "[rank0]:[titan] INFO - \x1b[31mstep: 20  \x1b[32mloss:  2.5  \x1b[38;2;180;60;0mgrad_norm:  "
       "0.5\x1b[39m\n"
       "[rank0]:[titan] INFO - validate step: 30  loss: 9.0\n",
       {},
       {}},
      {"nanotron",
       "[INFO|DP=0|PP=0|TP=0]: iteration: 20 / 90 | elapsed_time_per_iteration_ms: 4.5K | lm_loss: 2.5 | lr: "
       "1e-05\n",
       90, 4.5},
      {"hf-trainer",
       " 22%|##  | 20/90 [00:40<02:20,  2.00s/it]\r{'loss': '2.5', 'epoch': '0.1'}\n{'eval_loss': 9.0, "
       "'epoch': 0.1}\n",
       {},
       {}},
      {"hf-trainer-state",
       R"({"log_history": [{"loss": 2.5, "grad_norm": NaN, "step": 20}, {"eval_loss": 9, "step": 20},)"
       R"( {"train_loss": 9, "step": 21}], "max_steps": 90})",
       {},
       {}},
      {"composer",
       "[batch=20/90]:\n\t Train time/batch: 19\n\t Train metrics/train/LanguageCrossEntropy: 9\n\t Train "
       "loss/train/total: 2.5\n"
       "\t Train throughput/device/batches_per_sec: 8\n\t Train throughput/batches_per_sec: 0.25\n",
       90, 4},
      {"composer", "[epoch=2][batch=5/15]:\n  Train time/batch: 19\n  Train loss/train/total: 2.5\n", {}, {}},
      {"olmo-core",
       "INFO\t[step=20/90,epoch=1,eta=4m]\n    train/Z loss=9.000\n    train/CE loss=2.500\n"
       "    throughput/device/BPS (actual avg)=8.000\n    throughput/device/BPS=0.2500\n"
       "INFO\t[step=21/90,epoch=1]\n",
       90, 4},
      {"olmo-core", "[step=20/???,epoch=1]\n    train/CE loss=2.500\n", {}, {}},
      {"json", R"({ "step" : 20, "loss" : 2.5 })", {}, {}},
      {"nanogpt",
       "step 20: train loss 9.0, val loss 9.1\niter 20: loss 2.5, time 250.00ms, mfu -100.00%\n",
       {},
       0.25},
      {"llm.c",
       "step   20/90 | loss 2.5 (+nanz)| norm 1.5 (+nanz)| lr 8.57e-07 | 125.0 ms | 29.2% bf16 MFU\n"
       "step   21/90 | loss 2.4 (+nanz)| norm 1.5 (+nanz)| lr 8.57e-07 | 12slurmstepd: error\n",
       90, 0.125},
      {"nemo-automodel",
       "2026-03-01 10:00:00 | INFO | root | step 20 | epoch 0 | loss 2.5000 | grad_norm 1.2000 | lr 1.00e-05 "
       "| mem 31.50 GiB | tps 9.00(1.00/gpu)\n"
       "2026-03-01 10:00:09 | INFO | root | [val] name \"x\" | step 21 | epoch 0 | loss 9.0000 | lr "
       "1.00e-05\n",
       {},
       {}},
      {"ms-swift",
       "{'loss': '2.5', 'epoch': '0.2', 'global_step/max_steps': '20/90', 'elapsed_time': '1m 5s'}\n"
       "{'eval_loss': 9.0, 'global_step/max_steps': '21/90'}\n{'train_loss': 9.0, 'global_step/max_steps': "
       "'90/90'}\n",
       90,
       {}},
      {"verl",
       "(TaskRunner pid=7) step:0 - val-core/reward/mean@1:0.2\n"
       "(TaskRunner pid=7) step:20 - actor/pg_loss:np.float64(2.5) - training/global_step:20 - "
       "timing_s/step:30.0 - other/step:4 - perf/time_per_step:30.0 - x:1\n",
       {},
       30},
      {"verl", "step:20 - train/loss:2.5 - train/lr(1e-3):0.1 - train/time(s):4.0\n", {}, 4},
      {"openrlhf",
       "Global step 20: {'policy_loss': 2.5, 'reward': 0.3, 'timing/step_total': 99.0}\n",
       {},
       99},
      {"llama-factory",
       R"({"current_steps": 20, "total_steps": 90, "loss": 2.5, "elapsed_time": "0:02:26"})",
       90,
       {}},
      {"json", R"({"loss": 2.5, "global_step/max_steps": "20/90"})", 90, {}},
      {"csv", "My run\n\nStep;Train Loss\n20;2,5\n;\n", {}, {}},
      {"wandb-csv",
       "\"Step\",\"a, b - train/loss__MIN\",\"a, b - "
       "train/loss\"\n\"19\",\"\",\"\"\n\"20\",\"1\",\"2.5\"\n\"21\",\"1\",\"2",
       {},
       {}},
      {"tensorboard-csv", "Wall time,Step,Value\n1700000000.5,20,2.5\n", {}, {}},
  };
  for (const Example& example : examples) {
    SCOPED_TRACE(example.text);
    const Log log = read(example.text);
    EXPECT_EQ(log.format, example.format);
    ASSERT_THAT(log.steps(), ElementsAre(20));
    EXPECT_EQ(log.records[0].loss, 2.5);
    EXPECT_EQ(log.records[0].total_steps, example.total);
    EXPECT_DOUBLE_EQ(log.records[0].step_time.value_or(Seconds{}).value, example.seconds.value_or(0));
  }
  for (const LogFormat& format : log_formats()) {
    EXPECT_GT(std::ranges::count(examples, format.name, &Example::format), 0)
        << format.name << " needs an example";
  }
}

TEST(LogFormats, ARecordWithoutALossIsStillAStep) {
  const Log log = read(
      " iteration 10/ 90 | elapsed time per iteration (ms): 5.0 | mtp_1 loss: 7.0 | loss scale: 4096.0 | "
      "number of skipped iterations: 10 |\n");
  EXPECT_FALSE(log.records.at(0).loss);
  EXPECT_EQ(log.records[0].skipped_steps, 10);
}

TEST(LogFormats, ALossThatIsCutShortIsNotRead) {
  const std::string line = megatron(2, "1.250000E+01");
  EXPECT_THAT(read(megatron(1) + line.substr(0, line.find("E+01"))).losses(), ElementsAre(2.5, -1));
}

TEST(LogFormats, NanAndInfinityAreValues) {
  const Log log = read(megatron(1, "-nan") + megatron(2, "INF") + megatron(3, "1.0E+999"));
  EXPECT_THAT(log.losses(), ElementsAre(testing::IsNan(), INFINITY, INFINITY));
}

TEST(LogFormats, NotesBeforeTheFirstRecordAreKept) {
  const Log log = read(
      "  consumed_train_samples ..... 7\n  train_samples ..... 64000\n  train_tokens ..... None\n"
      "[Rank 0] memory (MB) | allocated: 1.0 | max allocated: 3.0 | reserved: 2.0 | max reserved: 4.0\n"
      "[Rank 1] memory (MB) | allocated: 1.0 | max allocated: 2.0 | reserved: 2.0 | max reserved: 5.0\n" +
      megatron(1));
  ASSERT_EQ(log.notes.size(), 2);
  EXPECT_EQ(log.notes[0].total_samples, 64000);
  EXPECT_EQ(log.notes[1].peak_allocated, 3 * kMiB);
  EXPECT_EQ(log.notes[1].peak_reserved, 5 * kMiB);
}

TEST(LogFormats, EachStepCountsOnceWithTheLossOfTheLastStage) {
  const Log log = read(
      "10:00:00,1 step: 1  loss: -1.0\n10:00:00,1 step: 1  loss: 8.0\n10:00:01,1 step: 2  loss: 7.0\n"
      "10:00:00,2 step: 1  loss: 8.0\n10:00:01,2 step: 2  loss: -1.0\n"
      "10:05:00,0 step: 1  loss: 8.0\n");  // a restart
  EXPECT_THAT(log.steps(), ElementsAre(1, 2, 1));
  EXPECT_THAT(log.losses(), ElementsAre(8, 7, 8));
}

TEST(LogFormats, TheTrainersStepComesFromItsOwnBar) {
  const Log log = read(
      "Loading checkpoint shards:  50%|# | 1/2 [00:01<00:01,  1.00s/it]\n"
      "100%|##| 500/500 [00:01<00:00, 500.0it/s]\n"
      "  0%|  | 0/40 [00:00<?, ?it/s]\r 25%|# | 10/40 [00:05<00:15,  2.00it/s]{'loss': 3.0, 'epoch': 0.25}\n"
      " 50%|# | 3/6 [00:00<00:00, 30.0it/s]\r100%|##| 6/6 [00:00<00:00, 30.0it/s]\n{'eval_loss': 9.0}\n"
      "[rank0]: 50%|# | 20/40 [00:10<00:10,  2.00it/s]\n{'loss': 2.0, 'epoch': 0.5}\n");
  EXPECT_THAT(log.steps(), ElementsAre(10, 20));
  EXPECT_EQ(log.notes.back().total_steps, 40);
  EXPECT_EQ(log.notes.back().step_time, Seconds{0.5});
}

TEST(LogFormats, NotesOfCurrentReleasesAreRead) {
  const Log bridge = read(megatron(1) +
                          "[Rank 0] (after 1 iterations) memory (GB) | mem-reserved-gigabytes: 7.0 | "
                          "mem-max-allocated-gigabytes: 50.5 | mem-max-active-gigabytes: 51.0 | "
                          "mem-max-reserved-gigabytes: 60.0 | mem-alloc-retires: 0\n");
  EXPECT_EQ(bridge.notes.at(0).peak_allocated, Bytes{50'500'000'000});
  EXPECT_EQ(bridge.notes.at(0).peak_reserved, Bytes{60'000'000'000});
  const Log titan = read(
      "Trainer is initialized with 4096 tokens per DP rank, 32768 tokens per train step, gradient "
      "accumulation steps 1, maximum context length 2048, total steps 700 (warmup 20)\nstep: 1  loss: 8.0\n");
  EXPECT_EQ(titan.notes.at(0).total_steps, 700);
  EXPECT_EQ(titan.notes.at(0).global_batch, 32768 / 2048);
}

TEST(LogFormats, MegatronsDataTimerIsReadInEachOfItsForms) {
  for (const char* timer :
       {"    batch-generator ......: (100.00, 250.00)\n", "    batch-generator ......: 250.00\n",
        "time (ms) | optimizer: 9.00 | batch-generator: 250.00\n"}) {
    EXPECT_EQ(read(megatron(1) + timer).notes.at(0).data_time, Seconds{0.25}) << timer;
  }
}

TEST(LogFormats, CheckpointTimersAreRead) {
  const std::string titan = "step: 1  loss: 8.0\n";
  for (const std::string& text :
       {megatron(1) + "    save-checkpoint ......: (100.00, 2500.00)\n",
        megatron(1) + "    save-checkpoint ......: 2500.00\n",
        titan + "Finished saving the checkpoint (or staging if async is enabled)in 2.50 seconds.\n",
        titan + "Finished saving the checkpoint in 2.50 seconds.\n",
        titan + "Finished staging the checkpoint in 2.50 seconds.\n"}) {
    EXPECT_EQ(read(text).notes.at(0).checkpoint_time, Seconds{2.5}) << text;
  }
  EXPECT_EQ(read("step:1 - actor/pg_loss:0.1 - timing_s/save_checkpoint:2.5 - timing_s/step:9\n")
                .records.at(0)
                .checkpoint_time,
            Seconds{2.5});
}

TEST(LogFormats, ARecordThatIsPrintedTwiceCountsOnce) {
  const auto twice = [](const std::string& record) { return record + "\nINFO:trainer:" + record + "\n"; };
  const std::string first = twice("{'loss': 3.0, 'epoch': 0.1}");
  const std::string zero = twice("{'loss': 0.0, 'epoch': 0.1}");
  EXPECT_THAT(read(first + twice("{'loss': 3.0, 'epoch': 0.2}")).losses(), ElementsAre(3, 3));
  EXPECT_THAT(read("10%|#| 1/10 [\r" + zero + "20%|#| 2/10 [\r" + zero).steps(), ElementsAre(1, 2));
  EXPECT_EQ(read(zero + zero).records.size(), 4);  // without a bar, each may be a step of a run that is stuck
  EXPECT_THAT(read("step,loss\n1,3\n1,3\n2,nan\n2,nan\n").steps(), ElementsAre(1, 2));
}

TEST(LogFormats, ARewardOrItsNameMarksAPolicyLoss) {
  for (const char* text : {"{'loss': 0.0, 'reward': 0.5, 'epoch': 0.1}\n", "step,actor/pg_loss\n1,0\n",
                           "step,loss,reward\n1,0,0.5\n"})
    EXPECT_TRUE(read(text).records.at(0).policy_loss) << text;
  EXPECT_FALSE(read("{'loss': 0.6, 'rewards/chosen': 0.5, 'epoch': 0.1}\n").records.at(0).policy_loss);
}

TEST(LogFormats, ACsvColumnsNameMayHoldItsUnit) {
  const auto record = [](const std::string& column, const std::string& cell) {
    return read("step,loss," + column + "\n1,3," + cell + "\n").records.at(0);
  };
  for (const auto& [column, cell] : {std::pair("step_time_ms", "1500"),
                                     {"Step Time (ms)", "1500"},
                                     {"iter_time[us]", "1.5e6"},
                                     {"step_time (min)", "0.025"},
                                     {"train_step_timing in s", "1.5"},
                                     {"ms/step", "1500"},
                                     {"sec_per_step", "1.5"}}) {
    EXPECT_DOUBLE_EQ(record(column, cell).step_time.value_or(Seconds{}).value, 1.5) << column;
  }
  EXPECT_EQ(record("steps_per_second", "4").step_time, Seconds{0.25});
  EXPECT_EQ(record("wall_time_hours", "2").clock, Seconds{7200});
  EXPECT_EQ(record("peak_memory_gib", "2").peak_allocated, 2 * kGiB);
  EXPECT_EQ(record("peak_memory", "2").peak_allocated, std::nullopt);
  EXPECT_EQ(record("step_time_min", "2").step_time, std::nullopt);  // a minimum, perhaps
}

TEST(LogFormats, ACsvCellThatIsNotReadIsNamed) {
  for (const char* cell : {"2.500", "2 500", "2500 ms"}) {
    const Log log = read(fmt::format("step;loss;step_time_ms\n1;3,5;{}\n", cell));
    EXPECT_EQ(log.records.at(0).step_time, std::nullopt);
    EXPECT_THAT(log.warnings, ElementsAre(test::mentions(cell, "line 2", "'step_time_ms'")));
  }
}

TEST(LogFormats, ACommaInACsvCellIsADecimalMarkOnlyWhereTheFileShowsThat) {
  for (const char separator : {',', '\t'}) {
    const auto log = [&](std::string_view loss) {
      return read(fmt::format("step{0}loss{0}step_time_ms\n1{0}\"{1}\"{0}\"1,250\"\n", separator, loss));
    };
    EXPECT_THAT(log("3,025").losses(), ElementsAre(3.025));
    EXPECT_DOUBLE_EQ(log("3,025").records.at(0).step_time.value_or(Seconds{}).value, 1.25e-3);
    EXPECT_EQ(log("3.025").records.at(0).step_time, std::nullopt);
    EXPECT_THAT(log("3.025").warnings, ElementsAre(test::mentions("'1,250'", "not read")));
  }
}

TEST(LogFormats, OneRunIsReadFromACsvWhoseRowsNameSeveral) {
  const std::string_view text = "Run Name,step,loss\nb,1,3\na,1,5\nb,2,2\na,2,4\n";
  EXPECT_THAT(read(text).losses(), ElementsAre(3, 2));
  EXPECT_THAT(read(text).warnings, ElementsAre(test::mentions("only 'b'", "'a'", "--run")));
  EXPECT_THAT(read(text, {.run = "a"}).losses(), ElementsAre(5, 4));
  EXPECT_THAT(read(text, {.run = "a"}).warnings, testing::IsEmpty());
  EXPECT_REFUSED(read(text, {.run = "c"}), "'c'", "'b' or 'a'");
  EXPECT_REFUSED(read("step,loss\n1,3\n", {.run = "c"}), "column called run");
}

TEST(LogFormats, TheTimeLeftInAProgressBarIsNoTimeStamp) {
  const std::string bar = " 1%| | 10/90000 [00:20<49:30:00,  2.00s/it]{'loss': 2.5, 'epoch': 0.1}\n";
  EXPECT_EQ(read(bar).records.at(0).clock, std::nullopt);
  EXPECT_EQ(read("00:01:00 " + bar).records.at(0).clock, Seconds{60});
}

TEST(LogFormats, ACsvClockMayBeADateOrCountMilliseconds) {
  const auto clock = [](const std::string& cell) {
    return read("timestamp,step,loss\n" + cell + ",1,3\n").records.at(0).clock;
  };
  for (const char* cell : {"1700000000.5", "1700000000500", "1.7000000005e18", "2023-11-14T22:13:20.5Z"}) {
    EXPECT_DOUBLE_EQ(clock(cell).value_or(Seconds{}).value, 1'700'000'000.5) << cell;
  }
  const Log ambiguous = read("timestamp,step,loss\n01/02/2026 10:00:00,1,3\n01/02/2026 10:00:09,2,3\n");
  EXPECT_EQ(ambiguous.records.at(1).clock, std::nullopt);
  EXPECT_THAT(ambiguous.warnings, ElementsAre(test::mentions("'01/02/2026 10:00:09'", "not read")));
  EXPECT_THAT(read("timestamp,step,loss\n46082.5869,1,3\n46082.5870,2,3\n").warnings,
              ElementsAre(test::mentions("46082.5869", "spreadsheet")));
  EXPECT_THAT(read("step,loss,time\n1,3,2.5\n").warnings, ElementsAre(test::mentions("'time'", "step_time")));
}

TEST(LogFormats, ACsvCellMayHoldLineBreaks) {
  const std::string rows = "step,note,loss\n1,5\" disk,3\n2,\"a\n9,\"\"b\"\",9\nc\",2.5\n3,,2\n";
  EXPECT_THAT(read(rows).losses(), ElementsAre(3, 2.5, 2));
  EXPECT_THAT(read(rows + "4,\"open,1\n5,,1\n").warnings,
              ElementsAre(test::mentions("line 7", "never closed")));
}

TEST(LogFormats, ACsvsRowOfTotalsIsNoStep) {
  EXPECT_THAT(read("phase,step,loss\na,1,3\nb,2,2\nTotal,3,5\n").steps(), ElementsAre(1, 2));
}

TEST(LogFormats, CsvSaysWhenItChoseAmongRuns) {
  const std::string_view text = "Step,a - loss,b - loss\n1,3,4\n";
  EXPECT_THAT(read(text).warnings, ElementsAre(test::mentions("'a - loss' was read", "--loss")));
  EXPECT_THAT(read(text, {.loss_name = "b -"}).losses(), ElementsAre(4));
}

TEST(LogFormats, CsvRefusesCellsThatItWouldMisread) {
  EXPECT_REFUSED(read("step,loss\r\n1,3\r\n2,oops\r\n"), "train.log:3", "'oops'");
  EXPECT_REFUSED(read("step,loss\n1,3,25\n"), "train.log:2", "3 cells");
  EXPECT_REFUSED(read("step;loss\n1.000;3,25\n"), "train.log:2", "'1.000'");
  EXPECT_EQ(read("step;loss;samples\n1;3,25;1.024\n").records.at(0).samples, std::nullopt);
  EXPECT_REFUSED(read("step,loss\n1,\n"), "no row under the header", "'loss'");
  EXPECT_REFUSED(read("step,note,loss\n1,,3\n2," + std::string(2 * LineSplitter::kLongestLine, 'x') + ",2\n"),
                 "train.log:3", "limit of 512 KiB");
}

TEST(LogReader, TheResultDoesNotDependOnHowBytesArriveOrWereSaved) {
  const std::string plain = "h\u00e9 \U0001F680\n" + megatron(1, "3.0") + megatron(2, "2.0");
  std::string crlf = "\xEF\xBB\xBF";
  for (const char c : plain) crlf += c == '\n' ? "\r\n" : std::string(1, c);
  std::string pasted;
  for (const char c : plain) pasted += c == ' ' ? "\u00a0" : std::string(1, c);
  for (const std::string& text :
       {plain, pasted, crlf, "\xB5\xFF\xE2" + plain, std::string(100, '\0') + plain}) {
    for (const std::size_t chunk : {1, 2, 3, 7, 4096})
      EXPECT_THAT(read(text, {}, chunk).losses(), ElementsAre(3, 2));
  }
}

TEST(LogReader, SaysHowToConvertUtf16) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : megatron(1)) utf16 += {c, '\0'};
  for (const std::size_t chunk : {1, 4096})
    EXPECT_REFUSED(read(utf16, {}, chunk), "iconv -f UTF-16 -t UTF-8");
}

TEST(LogReader, StrayZeroBytesArePassedOver) {
  using namespace std::string_literals;
  EXPECT_THAT(read("\0step,loss\n1,3\0\n\0\0002,2.\0005\n"s).losses(), ElementsAre(3, 2.5));
  EXPECT_REFUSED(read("some\0\0 other output\n"s), "no training step");
}

TEST(LogReader, ANoBreakSpaceIsASpaceInATimeStampToo) {
  EXPECT_EQ(read("[1970-01-02\u00a000:00:01]" + megatron(1)).records.at(0).clock, Seconds{86'401});
}

TEST(LogReader, ALineOfAnyLengthLosesNoRecord) {
  std::string text;
  int records = 0;
  while (text.size() < 2 * LineSplitter::kLongestLine + 1000) {
    text += megatron(++records);
    text.back() = ' ';
  }
  EXPECT_EQ(read(text).losses(), std::vector<double>(records, 2.5));
}

TEST(LogReader, WhatIsNoLogIsRefusedWithWhatWasLookedFor) {
  EXPECT_REFUSED(read(""), "train.log", "empty", "megatron", "--pattern");
  EXPECT_REFUSED(read(std::string("\x7f"
                                  "ELF\0\0\0",
                                  7)),
                 "binary");
  EXPECT_REFUSED(read("\x1f\x8b\x08"), "compressed", "zcat");
  EXPECT_REFUSED(read("\x28\xb5\x2f\xfd"), "compressed", "zstdcat");
  EXPECT_REFUSED(read("PK\x03\x04"), "workbook");
  EXPECT_REFUSED(read("step by step, the loss fell\n"), "no training step", "torchtitan");
  EXPECT_REFUSED(read("a 1\n", with_patterns({"b {step}"})), "'b {step}'");
}

TEST(Patterns, AUsersOwnFormatIsRead) {
  const Log log = read("12:00:01 [it 7 of 9] val_loss=9 dt=20ms loss = 1.5e-1 (*)\n",
                       with_patterns({"[it {step} of {total}] * dt={time:ms}ms", "loss = {loss} (\\*)"}));
  ASSERT_THAT(log.steps(), ElementsAre(7));
  EXPECT_EQ(log.records[0].loss, 0.15);
  EXPECT_EQ(log.records[0].step_time, Seconds{0.02});
  EXPECT_EQ(log.records[0].clock, Seconds{12 * 3600 + 1});
  EXPECT_THAT(read("info\n10 0.5\n20 0.25\n", with_patterns({"{step} {loss}"})).losses(),
              ElementsAre(0.5, 0.25));
}

TEST(Patterns, ThousandsMayBeGroupedUnlessCommasPartTheNumbers) {
  EXPECT_THAT(read("step 999, loss 3\nstep 1,000, loss 3\nstep 1_500, loss 3\nstep 2k, loss 3\n"
                   "step 1,234,567, loss 3\n",
                   with_patterns({"step {step}, loss {loss}"}))
                  .steps(),
              ElementsAre(999, 1000, 1500, 2000, 1'234'567));
  EXPECT_THAT(read("1,234.5\n2,3,456\n", with_patterns({"{step},{loss}"})).losses(), ElementsAre(234.5, 3));
}

TEST(Patterns, MistakesAreNamed) {
  EXPECT_REFUSED(with_patterns({"it {stpe}"}), "--pattern", "did you mean step?");
  EXPECT_REFUSED(with_patterns({"it {step"}), "not closed");
  EXPECT_REFUSED(with_patterns({"it {step} {time:days}"}), "unit 'days'");
  EXPECT_REFUSED(with_patterns({"took {time}"}), "{step}");
  EXPECT_REFUSED(with_patterns({" * "}), "empty");
}

TEST(Patterns, NumbersAreReadToTheLastBit) {
  std::mt19937_64 random(1);
  const LinePattern pattern("{loss}");
  for (int i = 0; i < 2000; ++i) {
    const std::string text =
        fmt::format("{:.{}f}", static_cast<double>(random() % 1'000'000'007) / 7919, i % 14);
    LinePattern::Match found;
    ASSERT_TRUE(pattern.match(text, 0, found));
    EXPECT_EQ(found.numbers[0], std::stod(text)) << text;
  }
}

TEST(Timestamps, CountAcrossDaysInEitherOrderOfDate) {
  EXPECT_EQ(find_timestamp("[node01:1]: [1970-01-02 00:00:01,500] x"), Seconds{86401.5});
  EXPECT_EQ(*find_timestamp("03/01/2024 00:00:00") - *find_timestamp("2024-02-28T23:59:59"), Seconds{86401});
  EXPECT_FALSE(find_timestamp("12: [28:49<39:13]"));
}

TEST(Timestamps, DurationsAreReadAsSwiftAndPythonPrintThem) {
  for (const auto& [text, seconds] : {std::pair("7s", 7.0),
                                      {"1m 5s", 65},
                                      {"1d 17h", 41 * 3600},
                                      {"0:02:26", 146},
                                      {"2 days, 1:00:00.5", 49 * 3600 + 0.5}}) {
    const std::string quoted = text + std::string("', 5");
    std::string_view rest = quoted;
    EXPECT_EQ(read_duration(rest), Seconds{seconds}) << text;
    EXPECT_EQ(rest, "', 5");
  }
}

/// All that can be read now, with "|" where the file was replaced.
std::string drain(LogFile& file) {
  std::string text;
  for (auto chunk = file.read(); chunk.state != LogFile::State::Idle; chunk = file.read()) {
    text += chunk.state == LogFile::State::Replaced ? "|" : chunk.bytes;
  }
  return text;
}

TEST(LogFile, FollowsThroughCreationTruncationAndRotation) {
  const test::Scratch scratch;
  LogFile file(scratch.path("log"), true);
  EXPECT_EQ(drain(file), "");
  const std::string path = scratch.write("log", "one");
  EXPECT_EQ(drain(file), "one");
  scratch.write("log", "a");
  EXPECT_EQ(drain(file), "|a");
  scratch.write("log", "longer than before");
  EXPECT_EQ(drain(file), "|longer than before");
  std::ofstream(path, std::ios::app) << "last";
  std::filesystem::rename(path, scratch.path("log.1"));
  scratch.write("log", "new");
  EXPECT_EQ(drain(file), "last|new");
  std::filesystem::rename(scratch.write("copy", "new and more"), path);
  EXPECT_EQ(drain(file), " and more");
}

}  // namespace
}  // namespace rankcast
