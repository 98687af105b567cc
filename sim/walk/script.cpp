#include "sim/walk/script.h"

#include <algorithm>
#include <ranges>

#include "sim/strategy.h"
#include "sim/walk/routines.h"

namespace rankcast {
namespace {

RoutineId intern(Script& script, Routine routine) {
  // Neighbouring chunks are most often alike, so the search runs from the end, and only so far.
  constexpr std::ptrdiff_t kLookBack = 64;
  const std::ptrdiff_t size = std::ssize(script.routines);
  for (std::ptrdiff_t id = size - 1; id >= std::max<std::ptrdiff_t>(0, size - kLookBack); --id) {
    if (script.routines[id] == routine) return static_cast<RoutineId>(id);
  }
  script.routines.push_back(std::move(routine));
  return static_cast<RoutineId>(size);
}

void append(std::vector<Run>& runs, const Run& run) {
  if (!runs.empty() && runs.back().block == run.block) {
    runs.back().count += run.count;
  } else {
    runs.push_back(run);
  }
}

std::vector<Chunk> cut_into_chunks(const Job& job, const TransformerBlocks& blocks) {
  const Training& training = job.training;
  const bool recomputes = trains(job) && training.recompute != Recompute::None;
  std::vector<Chunk> chunks;
  int layer = 0;
  for (const int layers : job.parallel.layers_per_stage) {
    Chunk& chunk = chunks.emplace_back();
    if (chunks.size() == 1) chunk.runs.push_back({blocks.embedding});
    for (int i = 0; i < layers; ++i) {
      const bool recomputed = recomputes && i < training.recompute_layers.value_or(layers);
      append(chunk.runs, {blocks.layer(layer_kind(*job.model, layer++), recomputed)});
    }
  }
  chunks.back().runs.push_back({blocks.head});
  chunks.front().is_first = chunks.back().is_last = true;
  return chunks;
}

class PipelineWriter {
 public:
  PipelineWriter(const Job& job, const Lowered& lowered, Schedule schedule)
      : job_(job),
        blocks_(*lowered.blocks),
        routines_(job, lowered),
        chunks_(cut_into_chunks(job, blocks_)),
        script_{std::move(schedule)} {
    progress_.resize(script_.schedule.stage_of.size());
  }

  Script write() && {
    for (const std::vector<Action>& actions : script_.schedule.actions)
      script_.stages.push_back(write_stage(actions));
    if (trains(job_)) add_ties();
    return std::move(script_);
  }

 private:
  /// Of one chunk of one copy.
  struct Progress {
    Progress() { routines.fill(kNone); }

    int forwards = 0;
    int backwards = 0;
    BlockId following = kNone;             // the first block of the chunk that the stage starts next
    std::array<RoutineId, 32> routines{};  // by work and occasion
  };

  [[nodiscard]] const Chunk& chunk_at(int index) const { return chunks_[index % script_.schedule.chunks]; }

  /// The stage's chunks in the order in which it first runs them.
  [[nodiscard]] std::vector<int> chunks_of(const std::vector<Action>& actions) const {
    const auto held =
        std::ranges::count(script_.schedule.stage_of, script_.schedule.stage_of[actions.front().chunk]);
    std::vector<int> order;
    for (const Action& action : actions) {
      if (std::ranges::find(order, action.chunk) == order.end()) order.push_back(action.chunk);
      if (std::ssize(order) == held) break;
    }
    return order;
  }

  StageScript write_stage(const std::vector<Action>& actions) {
    StageScript stage;
    BlockId following = kNone;
    const std::vector<int> order = chunks_of(actions);
    for (const int index : std::views::reverse(order)) {
      progress_[index].following = following;
      if (!chunk_at(index).runs.empty()) following = chunk_at(index).runs.front().block;
    }
    std::vector<std::int64_t> copies(blocks_.head + 1);
    copies[TransformerBlocks::kRuntime] = 1;
    for (const int index : order) {
      for (const Run& run : chunk_at(index).runs) copies[run.block] += run.count;
    }
    for (BlockId block = 0; block < std::ssize(copies); ++block) {
      if (copies[block] > 0) stage.holdings.push_back({block, copies[block]});
    }

    stage.start = intern(script_, routines_.start(stage.holdings, following));
    stage.actions.resize(actions.size());
    bool paired = false;
    for (std::size_t i = 0; i < actions.size(); ++i) {
      stage.actions[i] = routine_for(actions[i], paired || actions[i].overlaps_next);
      paired = actions[i].overlaps_next;
    }
    stage.sync = intern(script_, routines_.sync(stage.holdings));
    stage.update = intern(script_, routines_.update(stage.holdings));
    return stage;
  }

  RoutineId routine_for(const Action& action, bool paired) {
    Progress& progress = progress_[action.chunk];
    Occasion occasion{.pairing = paired ? Pairing::Paired : Pairing::Alone};
    if (action.work != Work::BackwardInput) {
      const int done = (action.work == Work::Forward ? progress.forwards : progress.backwards)++;
      occasion.first = done == 0;
      occasion.last = action.work != Work::Forward &&
                      (done + 1) * script_.schedule.copies >= script_.schedule.microbatches;
    }
    const unsigned key = static_cast<unsigned>(action.work) * 8 + (occasion.first ? 1 : 0) +
                         (occasion.last ? 2 : 0) + (paired ? 4 : 0);
    RoutineId& id = progress.routines[key];
    if (id == kNone) {
      occasion.following = progress.following;
      id = intern(script_, routines_.action(chunk_at(action.chunk), action.work, occasion));
    }
    return id;
  }

  void add_ties() {
    const Schedule& schedule = script_.schedule;
    const int first = schedule.stage_of.front();
    const int last = schedule.stage_of[schedule.chunks - 1];
    if (blocks_.table_copy != kNone && first != last)
      script_.ties.push_back({first, last, blocks_.table_copy});
    for (int chunk = 0; schedule.copies == 2 && chunk < schedule.chunks / 2; ++chunk) {
      script_.ties.push_back({schedule.stage_of[chunk], schedule.stage_of[schedule.chunks + chunk]});
    }
  }

  const Job& job_;
  const TransformerBlocks& blocks_;
  Routines routines_;
  std::vector<Chunk> chunks_;
  Script script_;
  std::vector<Progress> progress_;
};

/// A pair is one block of time, so the order of its two passes tells only on memory.
void free_before_filling(Schedule& schedule) {
  for (std::vector<Action>& actions : schedule.actions) {
    for (std::size_t i = 0; i < actions.size(); ++i) {
      if (!actions[i].overlaps_next) continue;
      std::swap(actions[i], actions[i + 1]);
      std::swap(actions[i].overlaps_next, actions[i + 1].overlaps_next);
    }
  }
}

/// A program's blocks in order, or in reverse for the backward, with their loops.
Routine pass_over_blocks(const Program& program, Phase phase) {
  const auto blocks = static_cast<BlockId>(program.blocks.size());
  Routine routine;
  std::vector<std::int64_t> open;
  for (BlockId id = 0; id < blocks; ++id) {
    const Block& block = program.blocks[id];
    if (block.closes_loop) {
      routine.push_back({Item::Kind::End, kNone, open.back()});
      open.pop_back();
    }
    routine.push_back({Item::Kind::Run, section_of(id, phase)});
    if (block.opens_loop > 0)
      routine.push_back({Item::Kind::Repeat, kNone, open.emplace_back(block.opens_loop)});
  }
  if (phase == Phase::Forward) return routine;
  std::ranges::reverse(routine);
  for (Item& item : routine) {
    if (item.kind != Item::Kind::Run)
      item.kind = item.kind == Item::Kind::End ? Item::Kind::Repeat : Item::Kind::End;
  }
  return routine;
}

Script program_script(const Job& job, const Lowered& lowered, Schedule schedule) {
  const Program& program = lowered.program;
  const Routines routines(job, lowered);
  Script script{std::move(schedule)};
  StageScript stage;
  for (BlockId block = 0; block < std::ssize(program.blocks); ++block)
    stage.holdings.push_back({block, program.blocks[block].copies});
  stage.start = intern(script, routines.start(stage.holdings, kNone));
  stage.actions.push_back(intern(script, pass_over_blocks(program, Phase::Forward)));
  if (trains(job)) {
    Routine backward = routines.for_holdings(stage.holdings, Phase::Claim);
    std::ranges::copy(pass_over_blocks(program, Phase::Backward), std::back_inserter(backward));
    std::ranges::copy(pass_over_blocks(program, Phase::Pack), std::back_inserter(backward));
    stage.actions.push_back(intern(script, std::move(backward)));
  }
  stage.sync = intern(script, routines.sync(stage.holdings));
  stage.update = intern(script, routines.update(stage.holdings));
  script.stages.push_back(std::move(stage));
  return script;
}

}  // namespace

Schedule schedule_of(const Job& job) {
  const Parallel& parallel = job.parallel;
  if (job.program) return generate_schedule(ScheduleKind::OneFOneB, {.forward_only = !trains(job)});
  const PipelineShape shape{static_cast<int>(parallel.pp), parallel.virtual_stages,
                            static_cast<int>(job.training.grad_accum), !trains(job),
                            parallel.overlap.ep && parallel.ep > 1};
  if (parallel.schedule == ScheduleKind::File)
    return read_schedule(*parallel.schedule_csv, parallel.schedule_place, shape);
  Schedule schedule = generate_schedule(parallel.schedule, shape);
  if (shape.overlap_passes && job.behaviour.interleaves_pairs) free_before_filling(schedule);
  return schedule;
}

PipelineTraits traits_of(const Schedule& schedule) {
  return {schedule.splits_backward(), schedule.stage_of.front() == schedule.stage_of[schedule.chunks - 1]};
}

Script write_script(const Job& job, const Lowered& lowered, Schedule schedule) {
  return lowered.blocks ? PipelineWriter(job, lowered, std::move(schedule)).write()
                        : program_script(job, lowered, std::move(schedule));
}

std::vector<std::int64_t> routine_calls(const Script& script, int stage) {
  const StageScript& own = script.stages[stage];
  std::vector<std::int64_t> calls(script.routines.size());
  for (const RoutineId id : own.actions) ++calls[id];
  for (const RoutineId id : {own.start, own.sync, own.update}) ++calls[id];
  return calls;
}

}  // namespace rankcast
