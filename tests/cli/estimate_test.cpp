// The estimate, list and schema commands, run as a user would.
#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "base/csv.h"
#include "base/document.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/values.h"
#include "reports/table.h"
#include "support/process.h"

namespace rankcast::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kJob =
    R"({"model": "llama-3-8b", "cluster": {"gpu": "h100", "nodes": 2}, )"
    R"("training": {"seq_len": 4096, "global_batch": 16}, "parallel": {"tp": 2, "pp": 4}})";

double number(const Node& map, std::string_view path) { return as_number(*map.find_path(path), -HUGE_VAL); }

std::vector<std::string_view> lines_of(std::string_view text) { return split(trim(text), '\n'); }

class EstimateCommand : public testing::Test {
 protected:
  EstimateCommand() { scratch_.write("job.json", kJob); }

  [[nodiscard]] Outcome run(const std::string& words, std::string_view input = "") const {
    return run_shell("rankcast estimate " + words, input, scratch_.folder());
  }
  [[nodiscard]] Node json(const std::string& words, std::string_view input = "") const {
    const Outcome outcome = run(words + " --format json", input);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return parse_document(outcome.out, {}, Syntax::Json);
  }
  void expect_refusal(const std::string& words, std::string_view message) const {
    const Outcome outcome = run(words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_EQ(outcome.out, "") << words;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  [[nodiscard]] const Scratch& files() const { return scratch_; }

 private:
  Scratch scratch_;
};

TEST_F(EstimateCommand, AFileStandardInputFlagsAndItsOwnJobAllAgree) {
  const Node result = json("job.json");
  const double step = number(result, "step_time_s");
  EXPECT_EQ(number(json("-", kJob), "step_time_s"), step);
  EXPECT_EQ(number(json("-", JsonWriter().value(*result.find("job")).text()), "step_time_s"), step);
  const std::string flags =
      "--tp 2 --pp 4 --gpus 16 --seq-len 4k --global-batch-size 16 --gpu h100 --model llama-3-8b";
  EXPECT_EQ(number(json(flags), "step_time_s"), step);
  EXPECT_DOUBLE_EQ(number(result, "tokens_per_s"), 16 * 4096 / step);
  EXPECT_EQ(number(result, "format"), 1);
}

TEST_F(EstimateCommand, SetAndFlagsOverrideTheFile) {
  const Node job =
      *json("job.json --set parallel.tp=4 --no-sequence-parallel --set 'layers_per_stage=[7, 9, 9, 7]'")
           .find("job");
  EXPECT_EQ(number(job, "parallel.dp"), 1);
  EXPECT_FALSE(as_bool(*job.find_path("parallel.sequence_parallel")));
  EXPECT_EQ(job.find_path("parallel.layers_per_stage")->children().at(1).scalar(), "9");
  EXPECT_EQ(number(json("job.json --set pp=null"), "job.parallel.dp"), 8);
  EXPECT_EQ(number(json("job.json --nodes 1 --set 'cluster={gpu: h200, nodes: 4}'"), "gpus"), 8);
}

TEST_F(EstimateCommand, RefusesWhatItCannotDo) {
  expect_refusal("", "no job is given");
  expect_refusal("job.json --set tp", "write KEY=VALUE");
  expect_refusal("job.json --set parallel.tpp=2", "tp");
  expect_refusal("job.json --tp 3", "--tp: ");
  expect_refusal("job.json --allow-tight", "--require-fit");
  expect_refusal("job.json --jsonl job.json", "keep one");
  expect_refusal("--jsonl job.json --with job.json", "takes many jobs");
  expect_refusal("job.json --dump lowered --ops", "--dump");
  expect_refusal("job.json --explain memroy", "did you mean memory?");
  expect_refusal("job.json --timeline --format json", "--trace");
  expect_refusal("job.json --html missing/page.html", "no such folder");
  expect_refusal("job.json --html ./job.json", "is an input");
  EXPECT_EQ(files().read("job.json"), kJob);
}

TEST_F(EstimateCommand, OnlyRequireFitTurnsAMisfitIntoAFailure) {
  const std::string misfit = "--model llama-3-70b --gpu h100 --gpus 8 --seq-len 4096";
  EXPECT_THAT(run(misfit).out, HasSubstr("Out of memory"));
  EXPECT_EQ(run(misfit).status, 0);
  EXPECT_EQ(run(misfit + " --require-fit --allow-tight").status, 1);
  EXPECT_EQ(run("job.json --require-fit").status, 0);

  const auto peak = static_cast<std::int64_t>(number(json("job.json"), "peak_device_bytes"));
  const std::string tight = fmt::format("job.json --set 'cluster.gpu.memory={} B' --require-fit", peak + 1);
  EXPECT_EQ(run(tight).status, 1);
  EXPECT_EQ(run(tight + " --allow-tight").status, 0);
}

TEST_F(EstimateCommand, TheDefaultIsOneScreenWithoutColour) {
  const Outcome outcome =
      run("--model llama-3.1-405b --gpu h100 --gpus 16384 --seq-len 8192 --global-batch 2048 "
          "--tp 8 --pp 16 --layers-per-stage balanced");
  EXPECT_LE(lines_of(outcome.out).size(), 40);
  for (const std::string_view line : lines_of(outcome.out)) EXPECT_LE(display_width(line), 100) << line;
  EXPECT_THAT(outcome.out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(outcome.out, Not(HasSubstr("warning")));
}

TEST_F(EstimateCommand, SectionsFollowOnRequest) {
  const std::string text =
      run("job.json --defaults --ops --per-rank --timeline --explain memory --explain time").out;
  EXPECT_THAT(text, ContainsRegex("training.framework +megatron +[a-z]"));
  EXPECT_THAT(text, ContainsRegex("\nstage 0  [Ff]+"));
  EXPECT_THAT(text, ContainsRegex("\nstage 3  (·)+"));
  for (const char* words : {"matmul", "holds at its peak", "critical path", "Time in a step"}) {
    EXPECT_THAT(text, HasSubstr(words));
  }
}

TEST_F(EstimateCommand, ExplanationsAddUp) {
  const Node result = json("job.json --per-rank --explain memory --explain time");
  double bytes = 0;
  for (const Node& tensors : result.find_path("memory_peak.tensors")->children())
    bytes += number(tensors, "bytes");
  const Node& limiting = result.find("ranks")->children().at(as_int(*result.find("limiting_rank")));
  EXPECT_EQ(bytes, number(limiting, "memory.peak_allocated_bytes"));
  double time = 0;
  for (const Node& part : result.find_path("critical_path.parts")->children()) time += number(part, "time_s");
  EXPECT_NEAR(time, number(result, "step_time_s"), 1e-9);
}

TEST_F(EstimateCommand, CsvHasARowForEachRankInBaseUnits) {
  const CsvTable table = parse_csv(run("job.json --per-rank --format csv").out, {}, {});
  ASSERT_EQ(table.rows.size(), 16);
  for (const CsvRow& row : table.rows) {
    const auto cell = [&](std::string_view name) {
      return table.number(row, table.column(name).value_or(0));
    };
    EXPECT_NEAR(cell("compute_s") + cell("reduce_s") + cell("reshard_s") + cell("bubble_s"),
                cell("step_time_s"), 1e-9);
  }
}

TEST_F(EstimateCommand, ABatchAnswersEveryLineInOrder) {
  const std::string jobs =
      fmt::format("\xEF\xBB\xBF{0}\r\n\n{{\"model\": \"lama\"}}\n{{broken\n# a note\n{0}", kJob);
  const Outcome outcome = run("--jsonl - --tp 4 --format json", jobs);
  const std::vector<std::string_view> lines = lines_of(outcome.out);
  EXPECT_EQ(outcome.status, 0);
  ASSERT_EQ(lines.size(), 4);
  EXPECT_EQ(number(parse_document(lines[0], {}), "job.parallel.tp"), 4);
  EXPECT_THAT(std::string(lines[1]), testing::StartsWith(R"({"error":"<stdin>:3: )"));
  EXPECT_THAT(std::string(lines[2]), testing::StartsWith(R"({"error":"<stdin>:4: )"));
  EXPECT_EQ(lines[3], lines[0]);
  EXPECT_THAT(outcome.err, HasSubstr("2 of 4 lines are refused"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("advice")));
  EXPECT_EQ(parse_csv(run("--jsonl - --format csv", jobs).out, {}, {}).rows.size(), 4);
  EXPECT_EQ(run("--jsonl - --require-fit", jobs).status, 1);
}

TEST_F(EstimateCommand, ABatchAnswersALineBeforeTheNextArrives) {
  const Outcome outcome = run_shell(
      "coproc rankcast estimate --jsonl - --format json; { cat job.json; echo; } >&${COPROC[1]};"
      "timeout 60 head -n 1 <&${COPROC[0]}",
      "", files().folder());
  EXPECT_THAT(outcome.out, HasSubstr("step_time_s"));
}

/// What a viewer makes of a trace, in its whole nanoseconds.
struct TraceReading {
  std::int64_t end = 0;
  std::int64_t crossings = 0;  // slices that end after the one around them
  std::size_t deepest = 0;
  double peak = 0;
  std::map<std::string, int> phases;
};

TraceReading read_trace(const std::string& text) {
  TraceReading reading;
  std::map<std::string, std::vector<std::int64_t>> open_ends;
  const Node trace = parse_document(text, {}, Syntax::Json);
  for (const Node& event : trace.find("traceEvents")->children()) {
    const std::string& phase = event.find("ph")->scalar();
    ++reading.phases[phase];
    if (event.find("name")->scalar() == "allocated")
      reading.peak = std::max(reading.peak, number(event, "args.bytes"));
    if (phase != "X") continue;
    const std::int64_t start = std::llround(number(event, "ts") * 1e3);
    const std::int64_t end = start + std::llround(number(event, "dur") * 1e3);
    std::vector<std::int64_t>& around = open_ends[event.find("tid")->scalar()];
    while (!around.empty() && around.back() <= start) around.pop_back();
    reading.crossings += !around.empty() && end > around.back() ? 1 : 0;
    around.push_back(end);
    reading.deepest = std::max(reading.deepest, around.size());
    reading.end = std::max(reading.end, end);
  }
  return reading;
}

TEST_F(EstimateCommand, ATraceNestsEndsWithTheStepAndPeaksAtThePeak) {
  std::size_t depth = 0;
  for (const std::string detail : {"actions", "layers", "ops"}) {
    SCOPED_TRACE(detail);
    const Node result =
        json("job.json --layers 8 --global-batch 8 --trace step.json --trace-detail " + detail);
    TraceReading trace = read_trace(files().read("step.json"));
    EXPECT_EQ(trace.crossings, 0);
    EXPECT_EQ(trace.deepest, ++depth);
    EXPECT_EQ(trace.end, std::llround(number(result, "step_time_s") * 1e9));
    EXPECT_EQ(trace.peak, number(result, "peak_allocated_bytes"));
    EXPECT_EQ(trace.phases["s"], 2 * 3 * 4);  // two ways, over three borders, for four microbatches
    EXPECT_EQ(trace.phases["f"], trace.phases["s"]);
  }
}

TEST(ListCommand, NamesEachKindOfPreset) {
  EXPECT_THAT(run_rankcast({"list", "models"}).out, ContainsRegex("llama-3-8b +8.03B"));
  EXPECT_THAT(run_rankcast({"list", "gpus", "--format", "csv"}).out, HasSubstr("\nh100-sxm-80gb,"));
  EXPECT_THAT(run_rankcast({"list", "clusters", "--format", "markdown"}).out, HasSubstr("| dgx-h100 "));
  const Node frameworks = parse_document(run_rankcast({"list", "frameworks", "--format", "json"}).out, {});
  EXPECT_NE(frameworks.find("frameworks")->children().at(0).find("description"), nullptr);
  EXPECT_THAT(run_rankcast({"list", "gpu"}).err, HasSubstr("did you mean gpus?"));
}

TEST(SchemaCommand, PrintsJson) {
  EXPECT_NE(parse_document(run_rankcast({"schema"}).out, {}, Syntax::Json).find_path("properties.parallel"),
            nullptr);
}

}  // namespace
}  // namespace rankcast::test
