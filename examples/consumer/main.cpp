// Estimates one job at each degree of tensor parallelism, through the installed library.
#include <rankcast/rankcast.h>

#include <iostream>

int main() {
  const auto job = rankcast::Input::text(R"(
model: llama-3-8b
cluster: {gpu: h100, gpus: 32}
training: {framework: megatron, seq_len: 8192, global_batch: 128}
parallel: {zero: 1}
)");
  for (const char* tp : {"1", "2", "3", "4"}) {
    std::cout << "tp " << tp << ": ";
    try {
      const auto result = rankcast::estimate({.inputs = {job}, .options = {{"tp", tp}}});
      std::cout << result.step_time_s << " s a step, " << (result.fits ? "fits" : "out of memory") << '\n';
    } catch (const rankcast::Error& error) {
      std::cout << error.what() << '\n';
    }
  }
}
