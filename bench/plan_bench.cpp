// How long three large searches take, how much memory they need, and what a second thread gives.
#include <fmt/core.h>

#include <chrono>

#include "base/document.h"
#include "cpu_time.h"
#include "job/loader.h"
#include "job/threads.h"
#include "plan/search/search.h"

namespace {

using namespace rankcast;

struct Case {
  std::string_view name;
  std::string_view job;
};

constexpr auto kCases = std::to_array<Case>({
    {"GPT-3 175B, 1,024 A100s",
     "{model: gpt-3-175b, cluster: {gpu: a100-sxm-80gb, gpus: 1024}, training: {seq_len: 2048, global_batch: "
     "1536}}"},
    {"Llama 3.1 405B, 16,384 H100s",
     "{model: llama-3.1-405b, cluster: {gpu: h100, gpus: 16384}, training: {seq_len: 8192, global_batch: "
     "2048}}"},
    {"DeepSeek-V3, 2,048 H800s",
     "{model: deepseek-v3, cluster: {gpu: h800-sxm-80gb, gpus: 2048}, training: {seq_len: 4096, "
     "global_batch: 15360}}"},
});

/// The fastest of a few runs. Unlike CPU time, it needs idle cores to mean anything.
Seconds wall_time(const JobSpec& spec, int threads) {
  Seconds best{std::numeric_limits<double>::max()};
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    search(spec, {.threads = threads});
    best = std::min(best,
                    Seconds{std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()});
  }
  return best;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  tune_heap();
  fmt::print("{:<30} {:>10} {:>10} {:>8} {:>8} {:>12} {:>14}\n", "", "layouts", "simulated", "CPU", "memory",
             "two threads", "one estimate");
  for (const auto& [name, job] : kCases) {
    const JobSpec spec = read_job(parse_document(job, {}), {});
    SearchResult found;
    const Seconds cpu = bench::cpu_time([&] { return (found = search(spec, {.threads = 1})).considered; });
    const double speedup = wall_time(spec, 1) / wall_time(spec, 2);
    const Seconds one = bench::cpu_time([&] { return estimate(found.plans.at(0).job); }, 50);
    fmt::print("{:<30} {:>10} {:>10} {:>6.2f} s {:>5.0f} MB {:>11.2f}x {:>11.2f} ms\n", name,
               found.considered, found.simulated, cpu.value, bench::peak_megabytes(), speedup,
               1e3 * one.value);
  }
}
