// The parts of Megatron's flags that have files of their own.
#pragma once

#include <string>
#include <vector>

#include "launch/sources.h"
#include "launch/table.h"

namespace rankcast::launch {

void read_megatron(Sources& sources, Findings& findings);
std::string write_megatron(const Job& job);

/// Whether the launch runs on Megatron-Core, and not on the layers of its forerunners and their forks.
bool runs_megatron_core(const Findings& findings);

void read_megatron_model(Reading& in);
void write_megatron_model(const Job& job, Writing& out);
/// A list of 0 and 1 in Python's notation, such as ([0]*3+[1]*58), as one digit for each layer.
std::string layer_digits(const Node& list, const Findings& findings);

/// The model's `constants`, such as the base of its rotary positions and its router's score function.
void read_megatron_constants(Settings& settings, Findings& findings);
void write_megatron_constants(const Transformer& model, Writing& out);
/// What the user must add to an exported script, as the job does not hold it.
std::vector<std::string> unknown_megatron_constants(const Transformer& model);
/// Whether the MLP is gpt-oss's, which Megatron calls --quick-geglu.
bool has_offset_swiglu(const Transformer& model);

/// Fused kernels, CUDA graphs and offloaded activations.
void read_megatron_kernels(Reading& in, Settings& environment);
void write_megatron_kernels(const Job& job, Writing& out);
void drop_usual_megatron_kernels(const Job& job, KeyValues& keys);

/// Mamba hybrids, linear attention and sparse attention.
void read_megatron_mixers(Reading& in);
void write_megatron_mixers(const Job& job, Writing& out);
/// Null where the model is no hybrid.
const Node* find_hybrid_pattern(Reading& in);
/// The layers between the pattern's bars.
std::vector<int> hybrid_split(const Node& pattern);

/// Virtual stages, and the layers of each chunk.
void read_megatron_pipeline(Reading& in);
void write_megatron_pipeline(const Job& job, Writing& out);

void read_megatron_recompute(Reading& in);
void write_megatron_recompute(const Job& job, Writing& out);

/// The optimizer, its state and the sharding over data-parallel ranks.
void read_megatron_optimizer(Reading& in, const Sources& sources);
/// The format of checkpoints, from settings whose names start with `section`.
void read_megatron_save(Reading& in, std::string_view section);
void write_megatron_optimizer(const Job& job, Writing& out);
/// Whether the launch runs on DeepSpeed's engine, as those of Megatron-DeepSpeed do.
bool has_deepspeed_engine(Reading& in, const Sources& sources);

/// Batches, precision, attention and the parallel degrees.
void write_megatron_training(const Job& job, Writing& out);

/// Arguments that bear on memory only together with others, which must have been read.
void read_megatron_side_effects(Sources& sources, Findings& findings);

/// Arguments that no estimate counts, but whose memory has a bound.
void doubt_megatron_extras(Reading& in);

/// Refuses or lists the arguments that no key has taken.
void judge_megatron_leftovers(Reading& in);

}  // namespace rankcast::launch
