// Which keys of a job a search may change: those left out, those freed, and those that its `search` map
// lists.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/node.h"
#include "job/spec.h"

namespace rankcast {

/// Those of the layout, and those of `configs/plan-settings.yaml`.
std::span<const JobKey> searched_keys();

/// The sequences of a step, where the job leaves them to follow from its layout.
std::optional<std::int64_t> implied_batch(const JobSpec& spec);

/// Those that the job states or lists.
KeySet fixed_keys(const JobSpec& spec);

/// Forgets a key, and the values that followed from it.
void free_key(JobSpec& spec, JobKey key);

/// Each name is a searched key, `overlap`, or `all`. `all` keeps what the command line gives, and a kernel
/// that the job asks for.
void free_keys(JobSpec& spec, std::span<const Node> names);

/// The job under every combination of the values in its `search` map.
std::vector<JobSpec> listed_settings(const JobSpec& spec);

}  // namespace rankcast
