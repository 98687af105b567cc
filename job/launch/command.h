// What a script launches, and on what allocation.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/launch/file.h"
#include "job/launch/settings.h"
#include "job/launch/shell/script.h"

namespace rankcast::launch {

enum class Program : std::uint8_t { Unknown, Megatron, Trainer, Torchtitan };

/// The one that takes such flags.
Program program_of(const Settings& flags);

struct Launch {
  shell::Script script;
  Settings slurm;  // from #SBATCH
  /// The flags of torchrun and its like, with the training script's name as "program".
  Settings launcher;
  shell::Words arguments;  // from the training script's name on; none where nothing is trained
  std::vector<std::string> warnings;
};

/// Adds the variables that Slurm would set to `environment`, where the next script finds them too.
Launch read_launch(const LaunchFile& file, shell::Environment& environment);

}  // namespace rankcast::launch
