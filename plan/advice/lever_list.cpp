#include "plan/advice/lever_list.h"

#include <algorithm>

#include "plan/divisors.h"

namespace rankcast {
namespace {

/// A value of a table, as if it had been typed.
Node unplaced(const Node& value) {
  if (!value.is_list()) return Node::plain(value.scalar());
  Node list = Node::list();
  for (const Node& item : value.children()) list.push(Node::plain(item.scalar()));
  return list;
}

}  // namespace

std::vector<Overrides> LeverList::each(const char* key, const Sizes& values) {
  std::vector<Overrides> notches;
  for (const std::int64_t value : values) notches.push_back({set(key, value)});
  return notches;
}

LeverList::Sizes LeverList::above(std::int64_t current, std::int64_t number, std::int64_t most) {
  Sizes sizes = divisors(number, most);
  std::erase_if(sizes, [&](std::int64_t size) { return size <= current; });
  return sizes;
}

LeverList::Sizes LeverList::below(std::int64_t current, std::int64_t number) {
  Sizes sizes = current > 1 ? divisors(number, current - 1) : Sizes{};
  std::ranges::reverse(sizes);
  return sizes;
}

int LeverList::chunk_layers() const { return std::ranges::max(parallel_.layers_per_stage); }

int LeverList::recomputed_layers() const {
  return training_.recompute == Recompute::Full
             ? std::min(chunk_layers(), training_.recompute_layers.value_or(chunk_layers()))
             : 0;
}

Overrides LeverList::with_split(Override change, std::int64_t chunks) const {
  Overrides changes{std::move(change)};
  if (job_.model->layers % chunks != 0) changes.push_back(set("parallel.layers_per_stage", "balanced"));
  return changes;
}

std::vector<Overrides> LeverList::offered(JobKey key, std::initializer_list<SettingUse> uses) const {
  std::vector<Overrides> notches;
  for (const SettingValue* value : offered_values(job_)) {
    if (value->key == key && std::ranges::count(uses, value->use) > 0 && !value->is_in(job_))
      notches.push_back({{std::string(settings()[key].info.name), unplaced(value->value)}});
  }
  return notches;
}

std::vector<Overrides> LeverList::recomputing(int fewest, int most) const {
  std::vector<Overrides> notches;
  for (int layers = fewest; layers <= most; ++layers) {
    Overrides& changes = notches.emplace_back();
    if (training_.recompute != Recompute::Full) changes.push_back(set("training.recompute", "full"));
    if (layers < chunk_layers()) changes.push_back(set("training.recompute_layers", layers));
    if (layers == chunk_layers() && training_.recompute_layers)
      changes.push_back({"training.recompute_layers", Node()});
  }
  return notches;
}

void LeverList::add(std::vector<Overrides> notches, AdviceKind kind) {
  if (!notches.empty()) levers_.push_back({kind, std::move(notches)});
}

void LeverList::add_switch(const char* key, bool applies) {
  if (applies) add({{set(key, "true")}});
}

void LeverList::add_depths(const Sizes& depths) {
  std::vector<Overrides> notches;
  for (const std::int64_t pp : depths)
    notches.push_back(with_split(set("parallel.pp", pp), pp > 1 ? pp * parallel_.virtual_stages : 1));
  add(std::move(notches));
}

void LeverList::add_balance() {
  if (parallel_.pp > 1) add({{set("parallel.layers_per_stage", "balanced")}});
}

/// Each engine that shards is a lever of its own, as they keep different things at one stage.
void LeverList::add_zero_stages(const Sizes& stages) {
  if (!training_.engine || training_.engine == Engine::Megatron) return add_each("parallel.zero", stages);
  const bool follows_stage = std::ranges::count(job_.defaults, "training.engine", &Default::key) > 0;
  for (const Engine engine : {Engine::Ddp, Engine::DeepSpeed, Engine::Fsdp}) {
    const bool is_own = engine == training_.engine;
    std::vector<Overrides> notches = each("parallel.zero", stages);
    if (!is_own && parallel_.zero == 3) notches.emplace_back();
    for (Overrides& notch : notches) {
      if (!is_own || follows_stage) notch.push_back(set("training.engine", name_of(engine)));
      if (!is_own && !parallel_.reshard_after_forward)
        notch.push_back({"parallel.reshard_after_forward", Node()});
    }
    add(std::move(notches));
  }
}

void LeverList::add_leaner_kernels() {
  for (const JobKey key : tuned_keys()) {
    if (key != key_of<&Training::compile>()) add(offered(key, {SettingUse::Start}));
  }
  if (keeps_scores(training_.attention)) add({{set("training.attention", "flash2")}});
}

void LeverList::add_lower_precision() {
  if (training_.precision == DType::Bf16 && !training_.lora)
    add({{set("training.precision", "fp8")}}, AdviceKind::Training);
}

}  // namespace rankcast
