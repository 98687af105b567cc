// The top of an estimate's screen.
#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "job/calibration/backing.h"
#include "job/methods/passes.h"
#include "job/saving.h"
#include "reports/cells.h"
#include "reports/estimate/figures.h"
#include "reports/estimate/screen.h"

namespace rankcast {
namespace {

void add_title(Sheet& sheet, const Estimate& estimate) {
  sheet.heading(job_title(estimate));
  std::vector<std::string> layout = layout_words(estimate.job);
  if (const std::int64_t nodes = estimate.job.cluster->nodes; nodes > 1) {
    layout.insert(layout.begin(), format_count(nodes) + " nodes");
  }
  if (!layout.empty()) sheet.items(layout, " · ");
  sheet.items(training_words(estimate.job), " · ");
}

Tone tone_of(Verdict verdict) {
  if (verdict == Verdict::Oom) return Tone::Red;
  return verdict == Verdict::Fits ? Tone::Green : Tone::Yellow;
}

std::vector<std::string> host_uses(const Job& job) {
  const Training& training = job.training;
  std::vector<std::string> uses;
  if (!training.offload.empty()) uses.emplace_back("offloading");
  if (waits_on_host(job)) uses.emplace_back("idle models");
  if (training.startup == Startup::Host) uses.emplace_back("every rank's whole model at start-up");
  if (training.startup == Startup::Sharded && training.engine == Engine::Fsdp)
    uses.emplace_back("the model that one rank loads at start-up");
  if (training.loader_mask) uses.emplace_back("the loader's attention masks");
  return uses;
}

void add_host_memory(Sheet& sheet, const Estimate& estimate) {
  constexpr Bytes kSmallHost = kGiB * 128;
  const Job& job = estimate.job;
  const std::optional<Bytes> limit = job.cluster->host_memory;
  std::vector<std::string> uses = host_uses(job);
  // Most saves take a little, which is not worth a line.
  if (estimate.host_memory <= (uses.empty() ? limit.value_or(kSmallHost) / 2 : Bytes{})) return;
  const Bytes saved = saved_on_host(estimate);
  if (saved > Bytes{}) uses.emplace_back("saving a checkpoint");
  sheet.line(fmt::format("A node holds {}{} in host memory, for {}.{}", format_bytes(estimate.host_memory),
                         limit ? " of " + format_bytes(*limit) : "", listed(uses, "and"),
                         limit ? "" : " Give --host-memory to have that checked."));
  if (estimate.host_shortfall == Bytes{}) return;
  Estimate sharded = estimate;
  sharded.job.training.save = Save::Sharded;
  if (saved_on_host(sharded) < saved)
    sheet.line(fmt::format("The save takes {} of that; --save sharded takes less.", format_bytes(saved)));
}

void add_paging(Sheet& sheet, const Job& job) {
  if (pages_optimizer(job))
    sheet.line("The paged optimizer's state counts toward the peak, but is not among the allocated tensors.");
}

void add_waived(Sheet& sheet, std::span<const std::string> waived) {
  if (waived.empty()) return;
  sheet.line(painted(fmt::format("This is without {}, which --ignore left out and which may not fit.",
                                 listed(waived, "and")),
                     Tone::Yellow));
}

void add_verdict(Sheet& sheet, const Estimate& estimate) {
  const RankEstimate& rank = limiting_rank(estimate);
  const std::string word = painted(verdict_word(estimate.verdict) + ':', tone_of(estimate.verdict));
  sheet.gap();
  sheet.line(fmt::format("{} {}", painted(word, Tone::Bold), headroom_words(estimate)));
  sheet.line(fmt::format("The peak is {} of {}, on {}{}{}.", format_bytes(rank.memory.device),
                         format_bytes(rank.memory.capacity), rank_words(estimate, rank),
                         rank.memory.peak_phase.empty() ? "" : ": ", rank.memory.peak_phase));
  add_paging(sheet, estimate.job);
  add_host_memory(sheet, estimate);
}

/// To three digits, as the estimate is no finer than that.
std::string format_rate(double rate) {
  if (!(rate >= 100 && rate < 1e7)) return format_amount(rate);
  const double unit = std::pow(10, std::floor(std::log10(rate)) - 2);
  return format_count(std::llround(std::round(rate / unit) * unit));
}

void add_speed(Sheet& sheet, const Estimate& estimate) {
  const auto& [low, high] = estimate.step_time_range;
  sheet.gap();
  sheet.figure("Step time", format_seconds(estimate.step_time),
               low < high ? fmt::format(", likely {} to {}", format_seconds(low), format_seconds(high)) : "");
  if (const std::optional<double> each = tokens_per_s_per_gpu(estimate)) {
    sheet.figure("Throughput", format_rate(estimate.tokens_per_s.value_or(0)) + " tokens/s",
                 estimate.gpus > 1 ? fmt::format(", {} per GPU", format_rate(*each)) : "");
  }
  std::string note = fmt::format(", {} TFLOP/s per GPU", format_rate(model_tflops_per_gpu(estimate)));
  if (estimate.logged_mfu) {
    note += fmt::format("; {} as {} would log it", format_percent(*estimate.logged_mfu),
                        excerpt(estimate.job.training.framework));
  }
  sheet.figure("MFU", format_percent(estimate.mfu), note);
  if (estimate.measured_share)
    sheet.figure("Measured", format_percent(*estimate.measured_share), " of kernel time");
}

void add_backing(Sheet& sheet, const Estimate& estimate) {
  const std::optional<Backing> backing = backing_of(estimate);
  if (!backing) return;
  sheet.line(fmt::format("Behind this: {}.", backing->words));
  if (const std::optional<NextRun>& next = backing->next_run) {
    sheet.line(fmt::format("To narrow ±{:.0f}% to about ±{:.0f}%, give rankcast calibrate the log of {}.",
                           100 * half_width(estimate.step_time_range), 100 * half_width(next->range),
                           next->words));
  }
}

Tone tone_of(TimePart::Kind kind) {
  constexpr std::array kTones{Tone::Blue, Tone::Cyan, Tone::Magenta, Tone::Faint};
  return kTones.at(static_cast<std::size_t>(kind));
}

void add_phases(Sheet& sheet, const Estimate& estimate) {
  if (estimate.phases.size() < 2) return;
  Table table = shares_table();
  table.columns.insert(table.columns.begin() + 3, {""});
  for (const PhaseEstimate& phase : estimate.phases) {
    const std::size_t rows = table.rows.size();
    add_share(table, name_of(phase.phase), phase.time, estimate.step_time, Tone::Blue);
    if (table.rows.size() > rows)
      table.rows.back().insert(table.rows.back().begin() + 3, format_bytes(phase.peak_device));
  }
  sheet.heading("The phases of a step, and their peaks");
  sheet.table(table);
}

void add_time(Sheet& sheet, const Estimate& estimate) {
  const RankEstimate& rank = busiest_rank(estimate);
  Table table = shares_table();
  for (const TimePart& part : time_parts(estimate, rank)) {
    add_share(table, part.name, part.time, estimate.step_time, tone_of(part.kind));
  }
  if (table.rows.empty()) return;
  const bool ranks_differ = estimate.ranks.size() > 1;
  sheet.heading("Where the time goes" +
                (ranks_differ ? fmt::format(" on {}, which waits least", rank_words(estimate, rank)) : ""));
  sheet.table(table);
}

/// "80% speed and 50% of the NIC bandwidth".
std::string trait_words(const Estimate& estimate, const RankEstimate& rank) {
  std::vector<std::string> words;
  const auto add = [&](double share, std::string_view what) {
    if (share != 1) words.push_back(fmt::format("{:.3g}% {}", 100 * share, what));
  };
  if (rank.traits.gpu != 0) words.push_back(excerpt(gpu_of(estimate, rank).name));
  add(rank.traits.speed, "speed");
  add(rank.traits.link, "link bandwidth");
  add(rank.traits.nic, "NIC bandwidth");
  return words.empty() ? excerpt(gpu_of(estimate, rank).name) + " at full speed" : listed(words, "and");
}

void add_waiting(Sheet& sheet, const Estimate& estimate) {
  const std::vector<Waiters> all = waiters_of(estimate);
  if (all.size() < 2) return;
  Table table{
      .columns = {{"ranks with", Align::Left}, {"count"}, {"first"}, {"wait in a step", Align::Left}}};
  for (const Waiters& group : all) {
    const std::string least = format_seconds(group.least);
    const std::string most = format_seconds(group.most);
    table.rows.push_back({trait_words(estimate, *group.first), format_count(group.count),
                          std::to_string(group.first->rank),
                          least == most ? least : fmt::format("{} to {}", least, most)});
  }
  const RankEstimate& busiest = busiest_rank(estimate);
  sheet.heading(has_straggler(estimate, all)
                    ? fmt::format("The others wait for {}, with {}", rank_words(estimate, busiest),
                                  trait_words(estimate, busiest))
                    : "Who waits, by hardware");
  sheet.table(table);
}

}  // namespace

void add_summary(Sheet& sheet, const Estimate& estimate) { add_summary_without(sheet, estimate, {}); }

void add_summary_without(Sheet& sheet, const Estimate& estimate, std::span<const std::string> waived) {
  add_title(sheet, estimate);
  add_verdict(sheet, estimate);
  add_waived(sheet, waived);
  add_speed(sheet, estimate);
  add_backing(sheet, estimate);
  add_phases(sheet, estimate);
  add_time(sheet, estimate);
  add_waiting(sheet, estimate);
}

void add_remarks(Sheet& sheet, const Estimate& estimate, std::span<const std::string> waived) {
  add_waived(sheet, waived);
  add_paging(sheet, estimate.job);
  add_host_memory(sheet, estimate);
  add_backing(sheet, estimate);
  add_waiting(sheet, estimate);
}

}  // namespace rankcast
