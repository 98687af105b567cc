// Small jobs for the tests of this layer.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "base/document.h"
#include "job/loader.h"

namespace rankcast::test {

inline constexpr std::string_view kDense = "llama-3-8b";  // 32 layers, 32 heads, 8 key-value heads
inline constexpr std::string_view kExperts = "mixtral-8x7b";
inline constexpr std::string_view kFourNodes = "{gpu: h100, nodes: 4}";

inline Node yaml(std::string_view text) { return parse_document(text, Place::in("job.yaml")); }

/// A job file with `model`, `cluster`, `training` and `parallel` on lines 1 to 4. Sequences are 4096 tokens
/// unless `training` says otherwise.
inline Node job_file(std::string_view training, std::string_view parallel = "",
                     std::string_view model = kDense, std::string_view cluster = kFourNodes) {
  const bool has_length = training.find("seq_len") != std::string_view::npos;
  return yaml(fmt::format("model: {}\ncluster: {}\ntraining: {{{}{}}}\nparallel: {{{}}}\n", model, cluster,
                          has_length ? "" : "seq_len: 4096, ", training, parallel));
}

inline Job load(const Node& document) { return load_job(document, {}); }

inline Job load(std::string_view training, std::string_view parallel = "", std::string_view model = kDense,
                std::string_view cluster = kFourNodes) {
  return load(job_file(training, parallel, model, cluster));
}

inline std::string text_of(const Job& job) { return to_yaml(to_node(job)); }

}  // namespace rankcast::test
