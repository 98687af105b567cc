// Puts plans and their differences into words.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "job/document.h"
#include "job/estimate.h"
#include "job/keys/key_set.h"

namespace rankcast {

/// The largest part of the step beside plain compute: "bubble 8.1%".
std::string limit_words(const Estimate& estimate);

/// "3.1 s less exposed tp traffic, 0.9 s more bubble", for as many tokens as a step of the winner has.
std::string difference_words(const Estimate& winner, const Estimate& loser);

/// Without a sign, as a price may be in any currency: "1.23M".
std::string format_cost(double cost);

/// Without its section: "tp", "overlap.tp", "gpus".
std::string short_key(std::string_view key);

/// "recompute = full, recompute_layers = 4".
std::string change_words(std::span<const Override> changes);

/// A key's value as a flag takes it: "deepep", "mlp,norm".
std::string value_words(const Job& job, JobKey key);

/// "none", "mlp,norm", "full", or "full×4" for four layers of each chunk.
std::string recompute_words(const Job& job);

/// The flags that state a job's layout, and the settings that plan chooses: "--tp 8", "--sequence-parallel".
std::vector<std::string> layout_flags(const Job& job);

/// For each layout of a table, the flags that set it apart from those which its columns show as the same.
std::vector<std::string> telling_flags(std::span<const Estimate* const> layouts);

}  // namespace rankcast
