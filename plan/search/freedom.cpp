#include "plan/search/freedom.h"

#include <algorithm>

#include "base/text.h"
#include "base/values.h"
#include "job/document.h"
#include "job/loader.h"
#include "job/methods/companions.h"
#include "job/tool_default.h"
#include "plan/settings.h"

namespace rankcast {
namespace {

constexpr std::size_t kMostListedSettings = 20'000;

template <auto... Fields>
std::vector<JobKey> keys_of() {
  return {key_of<Fields>()...};
}

template <auto... Fields>
bool is_one_of(JobKey key) {
  return ((key == key_of<Fields>()) || ...);
}

std::vector<JobKey> overlap_keys() {
  return keys_of<&Overlap::grad_reduce, &Overlap::param_gather, &Overlap::tp, &Overlap::pp, &Overlap::ep>();
}

std::vector<JobKey> layout_keys() {
  std::vector<JobKey> keys =
      keys_of<&Parallel::tp, &Parallel::pp, &Parallel::cp, &Parallel::dp, &Parallel::ep, &Parallel::etp,
              &Parallel::virtual_stages, &Parallel::schedule, &Parallel::layers_per_stage,
              &Parallel::sequence_parallel, &Parallel::zero, &Parallel::shard_group,
              &Parallel::reshard_after_forward, &Training::engine, &Training::micro_batch,
              &Training::micro_batch_tokens, &Training::logprob_micro_batch,
              &Training::logprob_micro_batch_tokens, &Training::grad_accum, &Training::recompute,
              &Training::recompute_layers, &Training::recompute_modules, &Training::offload,
              &Parallel::cp_comm, &Parallel::moe_dispatcher>();
  std::ranges::copy(overlap_keys(), std::back_inserter(keys));
  return keys;
}

/// Whether a key has the value that it would have if it were left out, as in a job that was saved.
bool is_at_default(const JobSpec& spec, JobKey key) {
  JobSpec without = spec;
  without.forget(key);
  const auto text_in = [&](const Job& job) { return typed_text(settings()[key].write(job)); };
  // A blank switch is off, but a blank choice is only the first of its words.
  return (settings()[key].info.kind != KeyInfo::Kind::Choice && text_in(spec.job) == text_in(without.job)) ||
         text_in(spec.job) == text_in(try_resolve(without, Forks::Allowed).value_or(without.job));
}

std::vector<JobKey> all_free_keys(const JobSpec& spec) {
  std::vector<JobKey> keys = layout_keys();
  // That engine has chosen the job's profile.
  if (spec.job.training.engine == Engine::Megatron) std::erase(keys, key_of<&Training::engine>());
  for (const JobKey key : tuned_keys()) {
    if (spec.stated.test(key) && (settings()[key].is_of_rollout() || is_at_default(spec, key)))
      keys.push_back(key);
  }
  return keys;
}

std::vector<JobKey> keys_named(const Node& name) {
  const std::string& word = as_text(name);
  if (same_word(word, "overlap") || same_word(word, "parallel.overlap")) return overlap_keys();
  const std::span<const JobKey> searched = searched_keys();
  const std::optional<JobKey> key = find_setting(word);
  if (key && std::ranges::count(searched, *key) > 0) return {*key};
  if (key)
    fail(name.place(), "plan does not search {} by itself; list its values in the job's search map",
         excerpt(word));
  std::vector<std::string_view> known{"all", "overlap"};
  for (const JobKey each : searched) known.push_back(settings()[each].short_name());
  fail(name.place(), "'{}' is not a key that plan searches; {}", excerpt(word), suggestion(word, known));
}

JobKey listed_key(const Node& values) {
  if (const std::optional<JobKey> key = find_setting(values.key())) return *key;
  std::vector<std::string_view> known;
  for (const Setting& setting : settings())
    known.push_back(values.key().find('.') == std::string::npos ? setting.short_name() : setting.info.name);
  const std::optional<std::string_view> near = nearest(values.key(), known);
  fail(values.place(), "search lists '{}', which is no key of training or parallel; {}",
       excerpt(values.key()), near ? fmt::format("did you mean {}?", *near) : "use one such as parallel.tp");
}

/// "1,2,4" is how a list arrives from the command line.
std::vector<Node> listed_values(const Node& values) {
  if (values.is_list() && values.children().empty())
    fail(values.place(), "search lists no value for {}; give some, or leave it out", excerpt(values.key()));
  if (values.is_list()) return values.children();
  Node list = Node::list();
  for (const std::string_view word : split(as_text(values), ','))
    list.push(Node::plain(std::string(trim(word)), values.place()));
  return Node::map().set(values.key(), std::move(list)).children();
}

bool is_listed(const JobSpec& spec, JobKey key) {
  return spec.job.search && std::ranges::count(as_map(*spec.job.search), key, listed_key) > 0;
}

std::int64_t data_parallel_ranks(const Job& job) {
  const Parallel& parallel = job.parallel;
  return std::max<std::int64_t>(1, job.cluster->ranks() / parallel.tp / parallel.pp / parallel.cp);
}

/// The models that only score samples then take the microbatch of the job's own scoring pass.
void free_scoring_batches(JobSpec& spec) {
  if (!spec.job.models) return;
  auto models = std::make_shared<Companions>(*spec.job.models);
  for (StatedCompanion& model : models->stated) {
    std::erase_if(model.keys, [&](const std::pair<JobKey, Node>& entry) {
      return model.role != ModelRole::Critic && !is_override(entry.second) &&
             is_one_of<&Training::micro_batch, &Training::micro_batch_tokens>(entry.first);
    });
  }
  spec.job.models = std::move(models);
}

/// What the command line gives stays, even where it followed from a key that is freed.
void free_all(JobSpec& spec) {
  const JobSpec given = spec;
  const auto is_typed = [&](JobKey key) {
    return given.stated.test(key) && given.origin->places[key].kind == Place::Kind::Flag;
  };
  for (const JobKey key : all_free_keys(given)) {
    if (!is_typed(key)) free_key(spec, key);
  }
  for (JobKey key = 0; key < settings().size(); ++key) {
    if (!is_typed(key)) continue;
    settings()[key].copy(given.job, spec.job);
    spec.stated.set(key);
  }
  free_scoring_batches(spec);
}

}  // namespace

std::span<const JobKey> searched_keys() {
  static const std::vector<JobKey> all = [] {
    std::vector<JobKey> keys = layout_keys();
    for (const JobKey key : tuned_keys()) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
    return keys;
  }();
  return all;
}

std::optional<std::int64_t> implied_batch(const JobSpec& spec) {
  const auto gives_batch = [&](JobKey key) { return spec.stated.test(key) || is_listed(spec, key); };
  if (!spec.job.model ||
      std::ranges::any_of(keys_of<&Training::global_batch, &Training::global_batch_tokens>(), gives_batch)) {
    return std::nullopt;
  }
  const Training& training = spec.job.training;
  return std::max<std::int64_t>(1, training.micro_batch) * std::max<std::int64_t>(1, training.grad_accum) *
         data_parallel_ranks(spec.job);
}

KeySet fixed_keys(const JobSpec& spec) {
  KeySet keys = spec.stated;
  if (!spec.job.search) return keys;
  for (const Node& values : as_map(*spec.job.search)) keys.set(listed_key(values));
  return keys;
}

void free_key(JobSpec& spec, JobKey key) {
  const Parallel& parallel = spec.job.parallel;
  const bool changes_dp = is_one_of<&Parallel::tp, &Parallel::pp, &Parallel::cp, &Parallel::dp>(key);
  if (changes_dp && parallel.shard_group == data_parallel_ranks(spec.job) * parallel.cp)
    spec.forget<&Parallel::shard_group>();
  if (changes_dp) spec.forget<&Parallel::dp>();
  if ((changes_dp && spec.states<&Training::micro_batch>()) ||
      is_one_of<&Training::micro_batch, &Training::global_batch>(key)) {
    spec.forget<&Training::grad_accum>();
  }
  if (is_one_of<&Parallel::tp>(key) && parallel.etp == parallel.tp) spec.forget<&Parallel::etp>();
  if (is_one_of<&Parallel::pp, &Parallel::virtual_stages, &Parallel::schedule>(key) &&
      !parallel.layers_per_stage.empty()) {
    spec.forget<&Parallel::layers_per_stage>();
  }
  const bool follows_chunks =
      parallel.schedule == ScheduleKind::OneFOneB || parallel.schedule == ScheduleKind::Interleaved;
  if (is_one_of<&Parallel::virtual_stages>(key) && follows_chunks) spec.forget<&Parallel::schedule>();
  if (is_one_of<&Parallel::schedule>(key)) spec.forget<&Parallel::virtual_stages>();
  if (is_one_of<&Parallel::zero>(key) && spec.job.training.engine == Engine::Ddp)
    spec.forget<&Training::engine>();
  if (is_one_of<&Training::recompute>(key)) spec.forget<&Training::recompute_layers>();
  if (is_one_of<&Training::offload>(key)) {
    spec.forget<&Training::offload_layers>();
    spec.forget<&Training::nvme>();
  }
  if (is_one_of<&Training::seq_len>(key) && spec.job.training.document_len == spec.job.training.seq_len) {
    spec.forget<&Training::document_len>();
  }
  spec.forget(key);
}

void free_keys(JobSpec& spec, std::span<const Node> names) {
  const std::int64_t microbatches = spec.job.training.grad_accum;
  const std::optional<std::int64_t> budget = spec.job.training.micro_batch_tokens;
  const auto is_users = [&](JobKey key) {
    return spec.stated.test(key) && !is_tool_default(spec.origin->places[key]);
  };
  if (spec.states<&Training::micro_batch>() && !is_users(key_of<&Training::micro_batch>()) &&
      !is_users(key_of<&Training::grad_accum>()))
    free_key(spec, key_of<&Training::micro_batch>());
  for (const Node& name : names) {
    if (same_word(as_text(name), "all")) {
      free_all(spec);
    } else {
      for (const JobKey key : keys_named(name)) free_key(spec, key);
    }
  }
  // A job with a budget of tokens keeps one, though of another size.
  spec.job.training.micro_batch_tokens = budget;
  // Such an optimizer leaves no gradients to add up.
  if (spec.job.model && spec.job.training.optimizer_in_backward && !spec.states<&Training::micro_batch>())
    spec.state<&Training::grad_accum>(1);
  // Stated or not, the count tells how many of a program's inputs make a step.
  if (spec.job.program) spec.job.training.grad_accum = microbatches;
}

std::vector<JobSpec> listed_settings(const JobSpec& spec) {
  std::vector<JobSpec> all{spec};
  if (!spec.job.search) return all;
  const std::vector<Node>& lists = as_map(*spec.job.search);
  for (const Node& values : lists) {
    if (const JobKey key = listed_key(values); spec.stated.test(key)) free_key(all.front(), key);
  }
  for (const Node& values : lists) {
    const std::vector<Node> choices = listed_values(values);
    if (all.size() * choices.size() > kMostListedSettings) {
      fail(values.place(), "search lists more than {} combinations; list fewer values, or leave keys open",
           kMostListedSettings);
    }
    std::vector<JobSpec> longer;
    for (const JobSpec& shorter : all) {
      for (const Node& value : choices) longer.emplace_back(shorter).state(listed_key(values), value);
    }
    all = std::move(longer);
  }
  return all;
}

}  // namespace rankcast
