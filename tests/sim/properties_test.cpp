// What holds for every job, checked on random ones. RANKCAST_SEEDS=10000 tries more of them.
#include <cstdlib>
#include <numeric>

#include "base/text.h"
#include "sim/jobs.h"
#include "sim/random.h"
#include "sim/walk/memory.h"

namespace rankcast::test {
namespace {

using testing::DoubleNear;

int seeds() {
  const char* stated = std::getenv("RANKCAST_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  return stated != nullptr ? static_cast<int>(parse_integer(stated).value_or(1)) : 200;
}

void expect_same_time(const RankTime& a, const RankTime& b, Seconds step) {
  for (const auto part : {&RankTime::compute, &RankTime::reduce, &RankTime::reshard, &RankTime::bubble})
    EXPECT_THAT((a.*part).value, DoubleNear((b.*part).value, step.value * 1e-9));
}

void expect_same(const Estimate& a, const Estimate& b) {
  EXPECT_THAT(a.step_time.value, about(b.step_time.value));
  EXPECT_THAT(a.model_flops.value, about(b.model_flops.value));
  EXPECT_EQ(a.parameters, b.parameters);
  ASSERT_EQ(a.ranks.size(), b.ranks.size());
  for (std::size_t rank = 0; rank < a.ranks.size() && !testing::Test::HasFailure(); ++rank) {
    expect_same_time(a.ranks[rank].time, b.ranks[rank].time, a.step_time);
    for (const auto figure :
         {&RankMemory::allocated, &RankMemory::reserved, &RankMemory::device, &RankMemory::host})
      EXPECT_EQ((a.ranks[rank].memory.*figure).value, (b.ranks[rank].memory.*figure).value)
          << "rank " << rank;
  }
}

/// The walker measures each part, the wait for the host too, so a charge that no part counts fails here.
void expect_time_adds_up(const RankTime& time, Seconds step) {
  const double noise = step.value * 1e-9;
  EXPECT_THAT((time.compute + time.reduce + time.reshard + time.bubble).value, DoubleNear(step.value, noise));
  EXPECT_THAT(std::reduce(time.by_axis.begin(), time.by_axis.end()).value,
              DoubleNear((time.reduce + time.reshard).value, noise));
  for (const Seconds part : {time.compute, time.reduce, time.reshard, time.bubble}) EXPECT_GE(part.value, 0);
  EXPECT_LE((time.host_bound + time.optimizer + time.recompute).value, time.compute.value + noise);
}

void expect_memory_adds_up(const RankMemory& memory) {
  EXPECT_EQ(memory.at_peak.total().value, memory.allocated.value);
  for (const Bytes part : memory.at_peak.bytes) EXPECT_GE(part.value, 0);
  EXPECT_LE(memory.allocated.value, memory.reserved.value);
  EXPECT_LE(memory.reserved.value, memory.device.value);
}

/// State, results, and the inputs that nothing reads.
std::vector<bool> lasting_storages(const Lowered& lowered) {
  const Program& program = lowered.program;
  std::vector<bool> lasting(program.tensors.size());
  for (std::size_t id = 0; id < lasting.size(); ++id) {
    const Tensor& tensor = program.tensors[id];
    lasting[id] = tensor.role == Role::Input;
  }
  for (const Op& op : program.ops) {
    for (const Operand& input : op.inputs) lasting[lowered.storages.of[input.tensor]] = false;
  }
  for (std::size_t id = 0; id < lasting.size(); ++id) {
    const Tensor& tensor = program.tensors[id];
    if (tensor.result || (is_state(tensor.role) && tensor.birth == Birth::Resident))
      lasting[lowered.storages.of[id]] = true;
  }
  return lasting;
}

/// What a stage's first rank class holds after the step, beyond what is meant to last.
double leaked_bytes(const Workload& workload, const ExecutionPlan& execution, int stage) {
  const Lowered& lowered = *workload.lowered;
  const std::vector<bool> lasting = lasting_storages(lowered);
  const std::vector<Bytes>& sizes = workload.counts_of(0).sizes;
  double bytes = 0;
  const auto add = [&](const Item& item, double times) {
    for (const MemoryEvent& event : events_of(lowered, item)) {
      if (lasting[event.storage]) continue;
      bytes += sizes[event.storage].real() * static_cast<double>(event.sign()) * times;
    }
  };
  const std::vector<std::int64_t>& calls = execution.stages[stage].calls;
  for (std::size_t id = 0; id < calls.size(); ++id)
    for_each_item(execution.routines[id], static_cast<double>(calls[id]), add);
  return bytes;
}

struct Family {
  const char* name;
  std::string (*draw)(int seed, const Speeds& speeds);

  friend std::ostream& operator<<(std::ostream& out, const Family& family) { return out << family.name; }
};

class Any : public testing::TestWithParam<Family> {
 protected:
  /// Stops at the first job that fails, and shows it.
  template <class Check>
  static void for_each_job(Check check) {
    for (int seed = 0; seed < seeds() && !HasFailure(); ++seed) {
      const std::string text = GetParam().draw(seed, {});
      SCOPED_TRACE(fmt::format("seed {}\n{}", seed, text));
      EXPECT_NO_THROW(check(load(text), seed));
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Random, Any,
                         testing::Values(Family{"Job", random_job}, Family{"JobWithTowers", random_tower_job},
                                         Family{"Program", random_program},
                                         Family{"LayeredProgram", random_layered_program}),
                         testing::PrintToStringParamName());

TEST_P(Any, FoldedEqualsUnfolded) {
  for_each_job([](const Job& job, int) {
    const Estimate folded = estimate(job, {.per_rank = true});
    const Estimate unfolded = estimate(job, {.fold = false, .per_rank = true});
    expect_same(folded, unfolded);
    EXPECT_EQ(collectives_of(folded), collectives_of(unfolded));
  });
}

TEST_P(Any, PartsAddUpAndAreNeverNegative) {
  for_each_job([](const Job& job, int) {
    const Estimate result = estimate(job, {.ops = true});
    EXPECT_GT(result.step_time.value, 0);
    for (const RankEstimate& rank : result.ranks) {
      expect_time_adds_up(rank.time, result.step_time);
      expect_memory_adds_up(rank.memory);
    }
  });
}

TEST_P(Any, StepFreesAllThatItAllocates) {
  for_each_job([](const Job& stated, int) {
    const Job job = estimate(stated).job;
    const Schedule schedule = schedule_of(job);
    const Workload workload = prepare(job, traits_of(schedule));
    const ExecutionPlan execution = plan_execution(setup_of(job), *workload.lowered, schedule);
    for (int stage = 0; stage < std::ssize(execution.stages); ++stage)
      EXPECT_EQ(leaked_bytes(workload, execution, stage), 0) << "stage " << stage;
  });
}

TEST_P(Any, FasterHardwareNeverSlowsTheStep) {
  for_each_job([](const Job& job, int seed) {
    const Estimate before = estimate(job);
    for (const Speeds& speeds : {Speeds{.gpu = 2}, Speeds{.link = 2}, Speeds{.nic = 2}}) {
      Job faster = before.job;  // which keeps a balanced split as it is
      faster.cluster = load(GetParam().draw(seed, speeds)).cluster;
      // Overlap is fixed at pricing. Where a gain is off the critical path, its side effects remain: a
      // shorter kernel hides less, and a quicker hidden transfer takes more of the GPU.
      const double slack = job.behaviour.is_nominal() ? 1e-9 : 1e-3;
      EXPECT_LE(estimate(faster).step_time.value, before.step_time.value * (1 + slack))
          << "GPU x" << speeds.gpu << ", link x" << speeds.link << ", NIC x" << speeds.nic;
    }
  });
}

TEST_P(Any, FilledInJobGivesTheSameEstimate) {
  for_each_job([](const Job& job, int) {
    const Estimate first = estimate(job);
    expect_same(first, estimate(load_job(to_node(first.job), {})));
  });
}

// From a cache, a job of another length gets the graph of an earlier one with new shapes.
TEST(Lengths, ResizedGraphEqualsOneLoweredAnew) {
  LoweringCache cache;
  int resized = 0;
  for (int seed = 0; seed < seeds() / 2 && !HasFailure(); ++seed) {
    const std::string text = (seed % 4 == 0 ? random_tower_job : random_job)(seed, {});
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, text));
    Job job = load(text);
    std::optional<Program> skeleton;
    for (const int times : {1, 3, 2}) {
      job.training.seq_len *= times;
      job.training.document_len *= times;
      const int wider = times == 2 ? 2 : 1;
      job.training.micro_batch *= wider;
      job.training.global_batch *= wider;
      const PipelineTraits pipeline = traits_of(schedule_of(job));
      const auto anew = prepare(job, pipeline).lowered;
      EXPECT_TRUE(prepare(job, pipeline, true, &cache).lowered->program == anew->program);
      expect_same(estimate(job, {}, &cache), estimate(job));
      const auto previous = std::exchange(skeleton, program_of(job, recipe_of(job, pipeline)));
      NumberedLengths lengths;
      take_lengths(*skeleton, lengths);
      resized += previous == skeleton && !anew->program.depends_on_lengths ? 1 : 0;
    }
  }
  EXPECT_GT(resized, seeds() / 8);
}

TEST(LatestPlan, IsNotReusedWhereAnythingThatItReadsHasChanged) {
  const auto changes = std::to_array<void (*)(Job&)>({
      [](Job& job) { job.training.grad_accum *= 2; },
      [](Job& job) { job.parallel.overlap.grad_reduce ^= true; },
      [](Job& job) { job.parallel.overlap.param_gather ^= true; },
      [](Job& job) { std::ranges::reverse(job.parallel.layers_per_stage); },
      [](Job& job) { job.behaviour.microbatch_host_us += 5000; },
      [](Job& job) { job.behaviour.step_host_us += 5000; },
      [](Job& job) { job.behaviour.publish_copy_us += 50; },
  });
  for (int seed = 0; seed < seeds() / 8 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, random_job(seed)));
    LoweringCache cache;
    Job job = estimate(load(random_job(seed)), {}, &cache).job;
    for (const auto change : changes) {
      change(job);
      expect_same(estimate(job, {}, &cache), estimate(job));
    }
  }
}

// Unfolded, the schedule lists every microbatch and the walk jumps over nothing.
TEST(Period, StandsForEveryMicrobatch) {
  for (int seed = 0; seed < seeds() / 2 && !HasFailure(); ++seed) {
    Job job = estimate(load(random_job(seed))).job;
    job.training.grad_accum = job.parallel.pp * (7 + seed % 5) * 2;
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, random_job(seed)));
    expect_same(estimate(job, {.per_rank = true}),
                estimate(job, prepare(job, traits_of(schedule_of(job))), schedule_of(job, Listing::Whole),
                         {.per_rank = true}));
  }
}

TEST(Patterns, NestedOnesFoldToWhatTheyUnfoldTo) {
  // Two dense layers, then rounds of six in which every second has experts and every third is not windowed.
  for (const char* parallel : {"zero: 3", "pp: 2, layers_per_stage: [15, 23]",
                               "pp: 2, virtual_stages: 2, ep: 2, layers_per_stage: balanced"}) {
    const Job job = load(fmt::format(
        "model: {{base: llama-3.2-1b, layers: 38, sliding_window: 256, full_attention_every: 3,"
        " moe: {{experts: 4, top_k: 2, every: 2, dense_layers: 2}}}}\ncluster: {{gpu: h100, gpus: 4}}\n"
        "training: {{framework: generic, seq_len: 1024, grad_accum: 4}}\nparallel: {{{}}}",
        parallel));
    expect_same(estimate(job, {.per_rank = true}), estimate(job, {.fold = false, .per_rank = true}));
  }
}

TEST(Loops, EqualTheirUnrolledForm) {
  for (int seed = 0; seed < seeds() && !HasFailure(); ++seed) {
    const std::string text = random_loops(seed, Loops::Kept);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, text));
    expect_same(run(text), run(random_loops(seed, Loops::Unrolled)));
  }
}

}  // namespace
}  // namespace rankcast::test
