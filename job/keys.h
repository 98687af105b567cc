// Every key of a job file, and what is generated from them: flags, the JSON Schema and the reference.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/key_info.h"

namespace rankcast {

/// The top-level keys, then those of `model`, `cluster`, `training` and `parallel`. A map precedes its keys.
std::span<const KeyInfo> job_keys();

/// By its full name ("training.lora.rank"), the end of it ("lora.rank", "nic_bandwidth"), its flag
/// ("lora-rank") or an alias. Null where no key is meant, or several are.
const KeyInfo* find_key(std::string_view name);

struct JobFlag {
  const KeyInfo* key = nullptr;
  std::vector<std::string> names;  // without the dashes: "micro-batch", then its aliases
};

/// One for each key that a word or a list can state. No two share a name.
std::vector<JobFlag> job_flags();

/// JSON Schema (draft 7) of a job file, for editors.
std::string job_schema();

/// A Markdown table of the keys below `section`.
std::string key_reference(std::string_view section);

}  // namespace rankcast
