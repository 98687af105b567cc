// What the table of the Hugging Face Trainer cannot say: its engines, accelerate's file, and settings that
// work only together. It follows Transformers 4.57 and 5.17, and accelerate 1.13. Where releases differ, it
// takes the one that needs more memory.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "launch/sources.h"
#include "launch/table.h"

namespace rankcast::launch {

/// Follows the rules of the Trainer's table.
void read_trainer(Sources& sources, Findings& findings);
/// For accelerate's settings without a recipe.
void read_accelerate_alone(Sources& sources, Findings& findings);
std::string write_trainer(const Job& job);
/// Drops the keys that the exported script needs no flag for.
void drop_idle_trl_keys(const Job& job, KeyValues& keys);

/// What starts a job's method.
struct TrlProgram {
  std::string command;              // a module, or the name of `script`
  std::string script;               // Python, for a trainer that has no command
  std::vector<std::string> models;  // the flags of further checkpoints, quoted
  std::string advice;               // comment lines
};
/// Also writes the method's flags. Fails for one that no script of TRL's runs.
TrlProgram write_method(const Job& job, Writing& out);
/// A flag whose value is a variable of the script. Its default is the recipe's checkpoint, or a preset's
/// name.
std::string checkpoint_flag(std::string_view flag, std::string_view variable, const Transformer& model);
/// That of the weights which a model of this precision computes with: "bfloat16".
std::string_view torch_type_name(DType precision);

/// The engine and its sharding, from accelerate's settings and the Trainer's.
void read_engine(Sources& sources, Findings& findings);

/// Whether the frozen weights are loaded in fewer than 16 bits.
bool has_quantized_base(const Findings& findings);
/// The precision, and the type that the weights are loaded in. Returns whether that is fp32.
bool read_types(Sources& sources, Findings& findings);

/// What ZeRO 3 gathers at once, and where the model stands before it is sharded.
void read_startup(Sources& sources, Findings& findings, bool loads_fp32);

/// Settings that bear on memory only together with others, which must have been read: evaluation, padding,
/// compilation and the like.
void read_side_effects(Sources& sources, Findings& findings);

}  // namespace rankcast::launch
