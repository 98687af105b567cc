// Plans of programs: against brute force, against layouts that experts write, and as files.
#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "plan/planner.h"
#include "plan/program/batch.h"
#include "plan/program/solver.h"
#include "plans.h"
#include "support/errors.h"

namespace rankcast::test {
namespace {

using ::testing::DoubleNear;

JobDocument program_job(std::string_view program, std::string_view rest) {
  return {parse_document(fmt::format("program:\n{}\n{}\n", program, rest), Place::in("job.yaml"))};
}

std::vector<Estimate> program_plans(const JobDocument& job, const SearchOptions& options = {}) {
  return search(spec_of(job), options).plans;
}

/// A tensor or an op of a made-up program. It reads operands whose dimensions bear these letters.
struct Line {
  std::string text;  // without its closing brace
  std::vector<std::string> operands;
  bool is_op = false;

  [[nodiscard]] std::string letters() const {
    std::string all = "-";
    for (const char letter : joined(operands, "")) {
      if (letter != '.' && all.find(letter) == std::string::npos) all += letter;
    }
    return all;
  }

  /// Each digit of `choice` picks what one mesh axis splits.
  [[nodiscard]] std::string annotated(std::size_t choice, int axes) const {
    const std::string all = letters();
    std::vector<std::string> mappings;
    for (const std::string& operand : operands) {
      std::vector<std::string> dims;
      for (const char letter : operand) {
        std::vector<std::string> splitting;
        std::size_t digits = choice;
        for (int axis = 0; axis < axes; ++axis, digits /= all.size()) {
          if (all[digits % all.size()] == letter) splitting.push_back(std::to_string(axis));
        }
        dims.push_back(splitting.empty() ? "-1" : fmt::format("[{}]", joined(splitting, ", ")));
      }
      mappings.push_back(fmt::format("[{}]", joined(dims, ", ")));
    }
    return fmt::format(fmt::runtime(is_op ? "{}, in_dims_mappings: [{}]}}" : "{}, dims_mapping: {}}}"), text,
                       joined(mappings, ", "));
  }
};

/// A residual block of random widths and ops, in a loop or not, on a mesh of one or two axes over two nodes.
class SmallProgram {
 public:
  static constexpr std::size_t kOpen = 1000;  // in place of a choice

  explicit SmallProgram(int seed) : random_(seed), axes_(1 + seed % 2), loops_(pick({true, false})) {
    const int rows = pick({64, 1024, 16384});
    const int width = pick({256, 4096});
    const int wide = pick({64, 1024, 16384});
    const auto tensor = [&](std::string_view name, int a, int b, std::string_view kind) {
      lines_.push_back(
          {fmt::format("{}: {{shape: [{}, {}], dtype: bf16, kind: {}", name, a, b, kind), {"ab"}});
    };
    const auto op = [&](std::string_view text, std::vector<std::string> operands) {
      lines_.push_back({fmt::format("- {{op: {}", text), std::move(operands), true});
    };
    tensor("x", rows, width, "input");
    tensor("u", width, wide, "parameter");
    tensor("d", width, wide, "parameter");
    op("matmul, in: [x, u], out: h", {"mk", "kn"});
    const int middle = pick({0, 1, 2});
    if (middle == 0) op("gelu, in: h, out: a", {"ab"});
    if (middle == 1) op("softmax, in: h, out: a", {"a."});
    if (middle == 2) op("linear, in: [h, d], out: g", {"mk", "nk"});
    if (middle == 2) op("matmul, in: [g, u], out: a", {"mk", "kn"});
    op("linear, in: [a, d], out: z", {"mk", "nk"});
    op(pick({"add, in: [x, z], out: y", "mul, in: [x, z], out: y"}), {"ab", "ab"});
    op("mean, in: y, out: loss", {"ab"});
    settings_ = fmt::format(
        "cluster: {{gpu: h100, nodes: 2, gpus_per_node: 2}}\n"
        "training: {{framework: ideal, mode: {}, grad_accum: {}, recompute: none}}\n"
        "parallel: {{zero: 0, pp: 1, overlap: {{grad_reduce: false, tp: false}}}}",
        pick({"train", "train", "predict"}), pick({1, 4}));
  }

  [[nodiscard]] std::size_t options(std::size_t line) const {
    const std::size_t each = lines_[line].letters().size();
    return axes_ == 1 ? each : each * each;
  }

  /// Random choices, of which as many are open as leave at most `most` settings.
  std::vector<std::size_t> choices(std::size_t most) {
    std::vector<std::size_t> chosen;
    chosen.reserve(lines_.size());
    for (std::size_t line = 0; line < lines_.size(); ++line) chosen.push_back(random_() % options(line));
    std::size_t settings = 1;
    for (int attempt = 0; attempt < 20; ++attempt) {
      const std::size_t line = random_() % lines_.size();
      if (chosen[line] == kOpen || settings * options(line) > most) continue;
      settings *= options(line);
      chosen[line] = kOpen;
    }
    return chosen;
  }

  [[nodiscard]] JobDocument job(const std::vector<std::size_t>& chosen) const {
    std::string text = fmt::format("  meshes: {{m: {{shape: {}}}}}\n  loss: loss\n  tensors:\n",
                                   axes_ == 1 ? "[4]" : "[2, 2]");
    for (std::size_t line = 0; line < lines_.size(); ++line) {
      if (line == 3)
        text +=
            loops_ ? "  ops:\n  - op: repeat\n    loop_count: 3\n    carry: {x: y}\n    body:\n" : "  ops:\n";
      const bool is_inner = line < 3 || (loops_ && line + 1 < lines_.size());
      text += fmt::format(
          "{}{}\n", is_inner ? "    " : "  ",
          chosen[line] == kOpen ? lines_[line].text + "}" : lines_[line].annotated(chosen[line], axes_));
    }
    return program_job(text, settings_);
  }

  /// The least simulated step over all settings of the open choices.
  [[nodiscard]] double brute_force(std::vector<std::size_t> chosen) const {
    const auto open = std::ranges::find(chosen, kOpen);
    if (open == chosen.end()) return estimate(job_of(job(chosen))).step_time.value;
    double best = 1e9;
    for (*open = 0; *open < options(open - chosen.begin()); ++*open)
      best = std::min(best, brute_force(chosen));
    return best;
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> values) {
    return std::data(values)[random_() % values.size()];
  }

  std::mt19937 random_;
  int axes_;
  bool loops_;
  std::vector<Line> lines_;
  std::string settings_;
};

TEST(ProgramSearch, ItsModelOfAStepIsTheSimulatorsWhereNothingOverlaps) {
  for (int seed = 0; seed < 150; ++seed) {
    SmallProgram program(seed);
    const Job job = job_of(program.job(program.choices(1)));
    const double simulated = estimate(job).step_time.value;
    EXPECT_THAT(program_plan::Solver(job).solve({}, 0).cost.value,
                DoubleNear(simulated, simulated * 1e-6 + 1e-10))
        << "seed " << seed;
  }
}

TEST(ProgramSearch, EqualsBruteForceOnSmallPrograms) {
  for (int seed = 0; seed < 12; ++seed) {
    SmallProgram program(seed);
    const std::vector<std::size_t> chosen = program.choices(/*most=*/seed < 2 ? 1500 : 330);
    const double best = program.brute_force(chosen);
    EXPECT_THAT(program_plans(program.job(chosen)).at(0).step_time.value, DoubleNear(best, best * 1e-6))
        << "seed " << seed;
  }
}

constexpr std::string_view kTransformerBlock = R"(
  tensors:
    x: {shape: [8, 256, 8192], dtype: bf16}
    wq: {shape: [8192, 8192], dtype: bf16, kind: parameter}
    wk: {shape: [8192, 8192], dtype: bf16, kind: parameter}
    wv: {shape: [8192, 8192], dtype: bf16, kind: parameter}
    wo: {shape: [8192, 8192], dtype: bf16, kind: parameter}
    up: {shape: [8192, 32768], dtype: bf16, kind: parameter}
    down: {shape: [32768, 8192], dtype: bf16, kind: parameter}
  ops:
    - {op: tanh, in: x, out: first}
    - op: repeat
      loop_count: 8
      carry: {first: y}
      body:
        - {op: layer_norm, in: first, out: n}
        - {op: matmul, in: [n, wq], out: q}
        - {op: matmul, in: [n, wk], out: k}
        - {op: matmul, in: [n, wv], out: v}
        - {op: reshape, in: q, out: q, shape: [8, 256, 64, 128]}
        - {op: reshape, in: k, out: k, shape: [8, 256, 64, 128]}
        - {op: reshape, in: v, out: v, shape: [8, 256, 64, 128]}
        - {op: transpose, in: q, out: q, dim0: 1, dim1: 2}
        - {op: transpose, in: k, out: k, dim0: 1, dim1: 2}
        - {op: transpose, in: v, out: v, dim0: 1, dim1: 2}
        - {op: attention, in: [q, k, v], out: a}
        - {op: transpose, in: a, out: a, dim0: 1, dim1: 2}
        - {op: flatten, in: a, out: a, start_dim: 2}
        - {op: matmul, in: [a, wo], out: o}
        - {op: add, in: [first, o], out: h}
        - {op: matmul, in: [h, up], out: wide}
        - {op: gelu, in: wide, out: active}
        - {op: matmul, in: [active, down], out: branch}
        - {op: add, in: [h, branch], out: y}
    - {op: custom, in: y, out: z, outputs: {shape: [8, 256, 8192]}, flops: 8 TFLOP, backward_flops: 16 TFLOP}
    - {op: mean, in: z, out: loss}
  loss: loss)";

std::string mapping_of(const Estimate& plan, std::string_view tensor) {
  std::vector<std::string> dims;
  for (const Node& dim : plan.job.program->find("tensors")->find(tensor)->find("dims_mapping")->children())
    dims.push_back(dim.scalar());
  return joined(dims, " ");
}

TEST(ProgramSearch, FindsMegatronsColumnsAndRows) {
  const Estimate best =
      program_plans(
          program_job(kTransformerBlock,
                      "cluster: {gpu: h100, gpus: 4}\ntraining: {framework: megatron}\nparallel: {pp: 1}"))
          .at(0);
  for (const char* column : {"wq", "wk", "wv", "up"}) EXPECT_EQ(mapping_of(best, column), "-1 0") << column;
  for (const char* row : {"wo", "down"}) EXPECT_EQ(mapping_of(best, row), "0 -1") << row;
}

TEST(ProgramSearch, PlansDoTheSameWorkFitAndEstimateToTheirFigureFromAFile) {
  const JobDocument job =
      program_job(kTransformerBlock, "cluster: {gpu: l40s, gpus: 4}\ntraining: {framework: generic}");
  const Estimate written = estimate(job_of(job));
  ASSERT_FALSE(written.fits);
  const std::vector<Estimate> plans =
      program_plans(job, {.ranking = Ranking::Distinct, .top = 8, .threads = 1});
  EXPECT_TRUE(std::ranges::any_of(plans, [](const Estimate& plan) {
    return plan.job.parallel.pp > 1 && plan.job.training.grad_accum > 1;
  }));
  for (const Estimate& plan : plans) {
    const Estimate again =
        estimate(job_of({parse_document(to_yaml(to_node(plan.job)), Place::in("best.yaml"))}));
    EXPECT_EQ(again.step_time, plan.step_time);
    EXPECT_EQ(again.peak_device, plan.peak_device);
    EXPECT_EQ(again.verdict, Verdict::Fits);
    EXPECT_THAT(again.model_flops / written.model_flops, DoubleNear(1, 1e-9));
  }
  const std::vector<Estimate> threaded =
      program_plans(job, {.ranking = Ranking::Distinct, .top = 8, .threads = 3});
  EXPECT_TRUE(std::ranges::equal(plans, threaded, {}, &Estimate::step_time, &Estimate::step_time));
}

TEST(ProgramSearch, KeepsWhatIsStatedAndTheBatchOfAStep) {
  JobDocument job = program_job(kTransformerBlock,
                                "cluster: {gpu: h100, gpus: 4}\ntraining: {framework: generic, grad_accum: "
                                "3, recompute: full}\nparallel: {zero: 2}");
  const Flops work = estimate(job_of(job)).model_flops;
  job.document.set_path("program.meshes", parse_document("own: {shape: [2]}", {}));
  job.document.set_path("program.tensors.up.dims_mapping",
                        parse_document("a: [0, -1]", {}).children().front());
  for (const Estimate& plan : program_plans(job)) {
    EXPECT_EQ(mapping_of(plan, "up"), "0 -1");
    EXPECT_EQ(plan.job.program->find("meshes")->children().front().key(), "own");
    EXPECT_EQ(std::tuple(plan.job.parallel.zero, plan.job.training.grad_accum, plan.job.training.recompute),
              std::tuple(2, 3, Recompute::Full));
  }
  const Estimate freed =
      plan(std::array{VariedJob{.job = job}}, {.free = {Node::plain("all")}}).plans.at(0).estimate;
  EXPECT_NE(freed.job.training.grad_accum, 3);
  EXPECT_THAT(freed.model_flops / work, DoubleNear(1, 1e-9));
}

TEST(ProgramSearch, OffloadsOnlyWhereNothingElseFits) {
  for (const int gpus : {1, 2}) {
    const JobDocument job = program_job(
        kTransformerBlock,
        fmt::format("cluster: {{gpu: h100, gpus: {}}}\ntraining: {{framework: deepspeed}}", gpus));
    EXPECT_EQ(program_plans(job).at(0).job.training.offload.contains(Offload::Optimizer), gpus == 1);
    EXPECT_REFUSED(plan(std::array{VariedJob{.job = job}}, {.largest = Largest::SeqLen}), "--max",
                   "needs a model");
  }
}

TEST(ProgramSearch, TakesSeveralMeshesAndAnySpellingAndIsNoSlowerThanTheProgramAsWritten) {
  constexpr std::string_view kProgram = R"(
  Meshes: {a: {shape: [2]}, b: {shape: [2], ranks: [2, 3]}}
  Tensors:
    x: {Shape: [64, 256], dtype: bf16, mesh: a, dims-mapping: [0, -1]}
    Tensors: {shape: [256, 256], dtype: bf16, kind: parameter}
    v: {shape: [256, 256], dtype: bf16, kind: parameter}
  Ops:
    - {Op: matmul, In: [x, Tensors], Out: h}
    - {op: while, Loop-Count: 3, Carry: {h: y}, Body: [{op: matmul, in: [h, v], out: y, mesh: b}]}
    - {op: sum, in: y, out: loss}
  loss: loss)";
  const JobDocument job = program_job(kProgram, "cluster: {gpu: h100, gpus: 4}\ntraining: {framework: fsdp}");
  const Estimate best = program_plans(job).at(0);
  EXPECT_EQ(mapping_of(best, "x"), "0 -1");
  EXPECT_LE(best.step_time, estimate(job_of(job)).step_time);
}

TEST(ProgramSearch, FusesANormThatIsWrittenOut) {
  const auto best = [](const std::string& norm, const SearchOptions& options = {}) {
    return program_plans(program_job(fmt::format(R"(
  tensors:
    x: {{shape: [4096, 1024], dtype: bf16}}
    w: {{shape: [1024, 1024], dtype: bf16, kind: parameter}}
    g: {{shape: [1024], dtype: bf16, kind: parameter}}
  ops: [{{op: matmul, in: [x, w], out: h}}, {}, {{op: mean, in: y, out: loss}}]
  loss: loss)",
                                                 norm),
                                     "cluster: {gpu: h100, gpus: 1}"),
                         options)
        .at(0);
  };
  const auto norm_with = [](std::string_view mean, std::string_view end) {
    return fmt::format(
        "{{op: cast, in: h, out: f, dtype: fp32}}, {{op: square, in: f, out: s}}, "
        "{{op: mean, in: s, out: m, keepdim: true, {}}}, {{op: scale, in: m, out: e}}, {{op: rsqrt, in: e, "
        "out: r}}, "
        "{{op: mul, in: [f, r], out: n}}, {{op: cast, in: n, out: n, dtype: bf16}}, {}",
        mean, end);
  };
  constexpr std::string_view kScale = "{op: mul, in: [g, n], out: y}";
  const Estimate fused = best(norm_with("dim: 1", kScale));
  EXPECT_EQ(fused.step_time, best("{op: rms_norm, in: [h, g], out: y}").step_time);
  const auto says_so = ::testing::Contains(::testing::HasSubstr("needs fused norms"));
  EXPECT_THAT(fused.warnings, says_so);
  EXPECT_GT(best(norm_with("dim: 1", kScale), {.without = {Node::plain("fused_norm")}}).step_time,
            fused.step_time);
  for (const std::string& kept : {norm_with("dim: 0", kScale), norm_with("dim: 1, time: 1 us", kScale),
                                  norm_with("dim: 1", "{op: add, in: [n, m], out: y}")})
    EXPECT_THAT(best(kept).warnings, ::testing::Not(says_so)) << kept;
}

TEST(ProgramSearch, CutsOnlyABatchWhoseSamplesStayApart) {
  const std::vector<std::pair<std::string_view, std::int64_t>> cases{
      {"{op: relu, in: h, out: y}", 24},
      {"{op: reshape, in: h, out: y, shape: [12, 32]}", 12},
      {"{op: linear, in: [h, h], out: y}", 0},  // as in a contrastive loss
      {"{op: softmax, in: h, out: y, dim: 0}", 0},
      {"{op: mean, in: h, out: m, dim: 0}, {op: sub, in: [h, m], out: y}", 0},
      {"{op: relu, in: h, out: y, time: 1 ms}", 0}};
  for (const auto& [ops, cuts] : cases) {
    const Job job = job_of(program_job(
        fmt::format(
            "  tensors: {{x: {{shape: [24, 16], dtype: bf16}}, w: {{shape: [16, 16], dtype: bf16, kind: "
            "parameter}}}}\n"
            "  ops: [{{op: matmul, in: [x, w], out: h}}, {}, {{op: mean, in: y, out: loss}}]\n  loss: loss",
            ops),
        "cluster: {gpu: h100, gpus: 1}"));
    const Program program = program_plan::read_forward(job);
    EXPECT_EQ(program_plan::BatchDims(program).most_cuts(), cuts) << ops;
  }
}

}  // namespace
}  // namespace rankcast::test
