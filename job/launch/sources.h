// Sorts what the launch files hold by the program that would read it.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "job/launch/file.h"
#include "job/launch/findings.h"
#include "job/launch/settings.h"

namespace rankcast::launch {

struct Sources {
  Settings environment;
  Settings slurm;
  Settings launcher;  // torchrun, deepspeed or accelerate: flags and accelerate's YAML
  Settings megatron;
  Settings trainer;
  Settings deepspeed;
  Settings torchtitan;
  Settings nanotron;
  Node machine;                  // a cluster file's map
  std::filesystem::path folder;  // of the Trainer's script
};

/// Follows a script to the configuration files that it writes or names. What needs no framework to read it,
/// such as a job file, goes straight to `findings`.
Sources gather_sources(std::span<const LaunchFile> files, const shell::Environment& environment,
                       Findings& findings);

}  // namespace rankcast::launch
