// What may have been meant by an unknown flag: a word of another tool, an option's value, or a misspelt name.
#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "api/options/option.h"
#include "base/text.h"

namespace rankcast::api {
namespace {

/// A flag that people bring from other tools, and that is no mere alias of one here.
struct ForeignFlag {
  std::string_view names;
  std::string_view option;
  std::string_view rest;  // of the hint, after the option
};

constexpr auto kForeignFlags = std::to_array<ForeignFlag>({
    {"num-gpus|n-gpus|num-devices|world-size", "gpus", ""},
    {"num-nodes|nnodes", "nodes", ""},
    {"gpu-type|device", "gpu", ""},
    {"model-name|model-name-or-path", "model", ""},
    {"batch|batch-size", "global-batch", " or --micro-batch"},
    {"max-length|max-seq-len|max-seq-length|context-length", "seq-len", ""},
    {"gradient-checkpointing|activation-checkpointing", "recompute", " full"},
    {"fsdp", "zero", " 3"},
    {"deepspeed", "with", " ds_config.json or --framework deepspeed"},
    {"lora|qlora", "lora-rank", " 16"},
    {"dtype", "precision", ""},
});

/// `name` is without its dashes.
std::optional<std::string> meant_by_flag(std::string_view name, std::span<const Option> options) {
  for (const ForeignFlag& foreign : kForeignFlags) {
    if (is_among(name, foreign.names) && std::ranges::count(options, foreign.option, &Option::name) > 0)
      return fmt::format("--{}{}", foreign.option, foreign.rest);
  }
  std::vector<std::string> spellings;
  for (const Option& option : options) {
    if (option.placeholder.find('|') != std::string::npos && is_among(name, option.placeholder))
      return fmt::format("--{} {}", option.name, lower(name));
    std::ranges::move(option.spellings(), std::back_inserter(spellings));
  }
  std::vector<std::string_view> names;
  for (const std::string_view spelling : spellings) {
    if (spelling.starts_with("--")) names.push_back(spelling.substr(2));
  }
  const auto near = nearest(name, names);
  return near ? std::optional(fmt::format("--{}", *near)) : std::nullopt;
}

}  // namespace

void refuse_flag(std::string_view flag, std::string_view command, std::span<const Option> options) {
  const auto meant = meant_by_flag(flag.substr(flag.starts_with("--") ? 2 : 1), options);
  fail({}, "unknown option {} for {}; {}", excerpt(flag), command,
       meant ? fmt::format("did you mean {}?", *meant)
             : fmt::format("see rankcast {} --help{}", command, takes_job(options) ? "-all" : ""));
}

}  // namespace rankcast::api
