// A job in options: one for each key, --set, and those about launch files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/job.h"
#include "api/options/option.h"

namespace rankcast::api {

/// No other option of a command may bear the name of a key.
std::vector<Option> job_options();
/// Where the options are those of a command that takes a job, adds one for each of its keys.
std::vector<Option> with_key_flags(std::vector<Option> options);
/// The one that `flag` spells among `own` and those keys. An unknown flag is refused.
Option option_for(std::string_view flag, std::string_view command, const std::vector<Option>& own);
/// The operands are its files.
JobRequest job_request(const Arguments& arguments);

// The same for a command whose operands are logs, and which names its job with --job.
std::vector<Option> log_job_options();
JobRequest log_job_request(const Arguments& arguments);

std::vector<Option> export_options();
/// The launch format that an option names. It refuses a --format that the format's text does not have.
Target export_target(const Arguments& arguments, std::string_view option);

/// Parts "KEY=TEXT" at its first "=". The value stays as typed, and its place names the option and the key.
Override split_assignment(const Node& assignment);
/// A typed value of `key` as a job file would hold it: "[a, b]" is a list, "{a: 1}" a map, "null" no value.
Node typed_value(std::string_view key, const Node& typed);
/// "1,2,[a,b]" as three values, each at the place of the whole.
std::vector<Node> comma_separated(const Node& typed);
/// The values that "1,2,4" gives a key.
Variation variation_of(const std::string& key, const Node& typed);

}  // namespace rankcast::api
