// The readings of an estimate that every report of it shares, so that they all agree.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "plan/breakdown.h"

namespace rankcast {

/// Entries of `ranks`: all, if there are at most `most`. Else the limiting one, the busiest and the two ends,
/// and then those that differ from these in hardware, stage or memory.
std::set<std::size_t> telling_ranks(const Estimate& estimate, std::size_t most);
const Gpu& gpu_of(const Estimate& estimate, const RankEstimate& rank);

/// "llama-3-8b", or "program".
std::string model_title(const Job& job);
/// "8.03B parameters", with those that are active or trained where that is not all.
std::string parameter_words(const Estimate& estimate);
/// "32 × h100-sxm-80gb".
std::string gpu_words(const Estimate& estimate);
/// "megatron (assumed)".
std::string framework_words(const Job& job);
/// "llama-3-8b (8.03B parameters) on 32 × h100-sxm-80gb with megatron (assumed)".
std::string job_title(const Estimate& estimate);
/// The degrees above 1: "tp 2", "dp 16". None for a program.
std::vector<std::string> degree_words(const Job& job);
/// Those in one piece, or "one GPU".
std::string mesh_words(const Estimate& estimate);
/// The degrees, and then the strategies in use: "ZeRO-1", "1f1b".
std::vector<std::string> layout_words(const Job& job);
/// "batch 128 × 8,192 tokens".
std::string batch_words(const Training& training);
/// That, the precision and what saves memory.
std::vector<std::string> training_words(const Job& job);

/// "Fits", "Tight" or "Out of memory".
std::string verdict_word(Verdict verdict);
/// Whether the optimizer's state lies in unified memory: on the device, and outside PyTorch's allocator.
bool pages_optimizer(const Job& job);
/// What follows the verdict's word: "12.3 GiB to spare".
std::string headroom_words(const Estimate& estimate);
/// "rank 5", "rank 8 (stage 1)".
std::string rank_words(const Estimate& estimate, const RankEstimate& rank);

/// A size in GiB without its unit: "56.1".
std::string format_gib(Bytes size);
/// "[8192, 4096]".
std::string format_shape(std::span<const std::int64_t> shape);
std::string format_shapes(std::span<const std::vector<std::int64_t>> shapes);
/// "all_reduce of 64 MiB over tp".
std::string reshard_words(const OpUse& op);

}  // namespace rankcast
