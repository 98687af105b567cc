// How fast `watch` reads each log format, in CPU time (the best of three), and in how much memory.
// usage: log_reading_bench [MEGABYTES [FORMAT]]   (the size of each log is 100 unless given)
#include <fmt/core.h>

#include <fstream>
#include <string>

#include "base/text.h"
#include "cpu_time.h"
#include "runs/monitor/watch.h"
#include "support/loss_curves.h"
#include "support/scratch.h"

namespace {

using namespace rankcast;

struct Sample {
  std::string_view name;
  std::string_view header;
  std::string_view record;  // {0} is the step, {1} the loss, {2} the time of day
};

constexpr auto kSamples = std::to_array<Sample>({
    {"megatron", "",
     "[default7]: [2026-01-05 {2}] iteration {0:8}/99000000 | consumed samples: {0:10}00 | elapsed time per "
     "iteration (ms): 1002.4 | "
     "learning rate: 3.000000E-04 | global batch size:   100 | lm loss: {1:.6E} | loss scale: 1.0 | grad "
     "norm: 0.844 | "
     "num zeros: 0 | number of skipped iterations:   0 | number of nan iterations:   0 |\n"},
    {"megatron, other output", " iteration 1/ 2 | elapsed time per iteration (ms): 1002.4 | lm loss: 3.0 |\n",
     "node17:{0}:4410 [3] NCCL INFO Channel 04/0 : 27[3] -> 35[3] [send] via NET/IB/3/GDRDMA comm 0x55d0c8 "
     "nRanks 64\n"},
    {"nanotron", "",
     "01/05/2026 {2} [INFO|DP=0|PP=0|TP=0]: iteration: {0} / 99000000 | consumed_tokens: 2.56B | "
     "elapsed_time_per_iteration_ms: 1.01K | "
     "tokens_per_sec: 43.2K | tokens_per_sec_per_gpu: 5.4K | global_batch_size: 256 | lm_loss: {1:.3} | lr: "
     "0.0003 | "
     "model_tflops_per_gpu: 312 | hardware_tflops_per_gpu: 312 | grad_norm: 3.29\n"},
    {"torchtitan", "",
     "[rank0]:[titan] 2026-01-05 {2},963 - root - INFO - \x1b[31mstep: {0}  \x1b[32mloss:  {1:.5f}  "
     "\x1b[38;2;180;60;0mgrad_norm:  0.5486  "
     "\x1b[38;2;54;234;195mmemory: 29.11GiB(92.83%)  \x1b[34mtps: 68,920  \x1b[36mtflops: 46.84  "
     "\x1b[35mmfu: 15.01%\x1b[39m\n"},
    {"nemo", "",
     "Training epoch 0, iteration {0}/99000000 | lr: 3e-04 | global_batch_size: 8 | global_step: {0} | "
     "reduced_train_loss: {1:.4} | "
     "train_step_timing in s: 1.002 | consumed_samples: {0}0\n"},
    {"composer", "",
     "[batch={0}/99000000]:\n\t Train time/batch: {0}\n\t Train time/sample: {0}0\n\t Train time/token: "
     "{0}000\n"
     "\t Train memory/peak_reserved_mem: 3.3932\n\t Train trainer/device_train_microbatch_size: 10\n\t Train "
     "loss/train/total: {1:.4f}\n"
     "\t Train metrics/train/LanguagePerplexity: 24.0938\n\t Train throughput/batches_per_sec: 0.9981\n"
     "\t Train throughput/device/tokens_per_sec: 450.7994\n\t Train lr-DecoupledAdamW/group0: 0.0003\n"},
    {"hf-trainer", "",
     "\r 42%|\u2588\u2588\u2588\u2588\u258f     | {0}/99000000 [28:49<39:13,  1.01s/it]\r"
     "{{'loss': {1:.4f}, 'grad_norm': 0.2694534659385681, 'learning_rate': 9.84646878198567e-07, 'epoch': "
     "0.02}}\n"},
    {"llm.c", "",
     "step {0:4}/99000000 | loss {1:.6f} (-1.36z)| norm 0.5849 (-1.13z)| lr 6.00e-04 | 1002.08 ms | 32.1% "
     "bf16 MFU | 124025 tok/s\n"},
    {"nanogpt", "", "iter {0}: loss {1:.4f}, time 1002.85ms, mfu 48.08%\n"},
    {"wandb-csv", "\"Step\",\"a - loss\",\"a - loss__MIN\",\"a - loss__MAX\"\n",
     "\"{0}\",\"{1}\",\"{1}\",\"{1}\"\n"},
});

void write_log(const std::string& path, const Sample& sample, std::int64_t size) {
  std::ofstream file(path, std::ios::binary);
  file << sample.header;
  test::Dice dice(1);
  for (std::int64_t step = 1, written = 0; written < size; ++step) {
    const std::string time = fmt::format("{:02}:{:02}:{:02}", step / 3600 % 24, step / 60 % 60, step % 60);
    const std::string record = fmt::format(fmt::runtime(sample.record), step, dice.uniform(2.9, 3.1), time);
    file << record;
    written += std::ssize(record);
  }
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const std::int64_t megabytes = argc > 1 ? parse_integer(argv[1]).value_or(1) : 100;
  const test::Scratch scratch;
  fmt::print("{:<24} {:>12} {:>8}\n", "format", "records", "MB/s");
  for (const Sample& sample : kSamples) {
    if (argc > 2 && sample.name != argv[2]) continue;
    write_log(scratch.path("log"), sample, megabytes * 1'000'000);
    WatchResult result;
    const Seconds time =
        bench::cpu_time([&] { return (result = watch_log(scratch.path("log"))).status.records; });
    fmt::print("{:<24} {:>12} {:>8.0f}\n", sample.name, format_count(result.status.records),
               static_cast<double>(megabytes) / time.value);
  }
  fmt::print("peak memory, with logs of {} MB: {:.0f} MB\n", megabytes, bench::peak_megabytes());
}
