// How long an estimate takes and how much memory it needs: on the largest jobs, and as a job grows tenfold.
#include <fmt/core.h>

#include <initializer_list>

#include "base/document.h"
#include "cpu_time.h"
#include "job/estimate.h"
#include "job/loader.h"

namespace {

using namespace rankcast;

struct Setting {
  const char* key;
  std::int64_t value;
};

Node example(std::string_view name, std::initializer_list<Setting> settings = {}) {
  Node document = *embedded_document(fmt::format("configs/jobs/{}.yaml", name));
  for (const Setting& setting : settings)
    override_key(document, setting.key, Node::plain(std::to_string(setting.value), Place::flag("--set")));
  return document;
}

/// Tensor-parallel MLP blocks of four ops, all written out.
Node long_program(int ops) {
  std::string tensors = R"("x0": {"shape": [512, 512], "dtype": "bf16", "dims_mapping": [0, -1]})";
  std::string list;
  for (int i = 0; i < ops / 4; ++i) {
    tensors += fmt::format(
        R"(, "u{0}": {{"shape": [512, 512], "dtype": "bf16", "kind": "parameter", "dims_mapping": [-1, 1]}},
             "v{0}": {{"shape": [512, 512], "dtype": "bf16", "kind": "parameter"}})",
        i);
    list += fmt::format(
        R"({{"op": "matmul", "in": ["x{0}", "u{0}"], "out": "a"}}, {{"op": "gelu", "in": "a", "out": "b"}},
                           {{"op": "matmul", "in": ["b", "v{0}"], "out": "c"}},
                           {{"op": "add", "in": ["x{0}", "c"], "out": "x{1}"}}, )",
        i, i + 1);
  }
  return parse_document(
      fmt::format(R"({{"cluster": {{"gpu": "h100"}}, "program": {{"meshes": {{"m": {{"shape": [2, 4]}}}},
      "tensors": {{{}}}, "ops": [{}{{"op": "mean", "in": "x{}", "out": "loss"}}], "loss": "loss"}}}})",
                  tensors, list, ops / 4),
      {});
}

/// From the parsed document to the estimate.
double milliseconds(const Node& document) {
  return bench::cpu_time([&] { return estimate(load_job(document, {})); }, 5).value * 1e3;
}

/// The memory is the process's highest so far, so the jobs come in rising order.
void time_job(std::string_view title, const Node& document) {
  const double time = milliseconds(document);
  fmt::print("{:<48} {:>8.2f} ms {:>5.0f} MB\n", title, time, bench::peak_megabytes());
}

void time_growth(std::string_view title, const Node& small, const Node& large) {
  const double before = milliseconds(small);
  const double after = milliseconds(large);
  fmt::print("{:<48} {:>8.2f} ms to {:.2f} ms, {:.1f} times\n", title, before, after, after / before);
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  time_job("GPT-3 175B, 1,024 GPUs", example("gpt-3-175b"));
  time_job("GPT-3 175B, 102,400 GPUs", example("gpt-3-175b", {{"nodes", 12'800}, {"global_batch", 153'600}}));
  time_job("DeepSeek-V3, 2,048 GPUs, DualPipe", example("deepseek-v3"));
  time_job("Llama 3.1 405B, 16,384 GPUs, one of them slow", example("slow-gpu"));
  fmt::print("\n");
  time_growth("96 to 960 layers", example("gpt-3-175b"), example("gpt-3-175b", {{"layers", 960}}));
  time_growth("192 to 1,920 microbatches", example("gpt-3-175b"),
              example("gpt-3-175b", {{"global_batch", 15'360}}));
  time_growth("16 to 160 microbatches, with the slow GPU", example("slow-gpu"),
              example("slow-gpu", {{"global_batch", 20'480}}));
  time_growth("a program of 5,000 to 50,000 ops", long_program(5'000), long_program(50'000));
}
