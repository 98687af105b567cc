// Settings around the Trainer whose cost depends on the model, the length or other settings.
#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/one_of.h"
#include "base/text.h"
#include "launch/trainer/parts.h"

namespace rankcast::launch {
namespace {

constexpr std::string_view kSeqLen = "training.seq_len";

/// 0 where it is not known.
std::int64_t size_of(const Findings& findings, std::string_view key) {
  return std::clamp<std::int64_t>(parse_integer(word_of(findings, key)).value_or(0), 0, 1 << 30);
}

/// A decoder sees the prompt and the answer as one sequence.
void read_length_in_parts(Reading& in) {
  Findings& findings = in.findings();
  const auto source = in.integer("max_source_length", kSeqLen);
  const auto target = in.integer("max_target_length", kSeqLen);
  if ((!source && !target) || findings.overrides.find_path(kSeqLen) != nullptr) return;
  const Node& setting = *in.find(source ? "max_source_length" : "max_target_length", kSeqLen);
  const std::int64_t length = source.value_or(0) + target.value_or(0);
  const std::int64_t stated = findings.is_stated(kSeqLen) ? size_of(findings, kSeqLen) : 0;
  if (length < stated) return;
  if (source && target) return findings.revise(kSeqLen, std::to_string(length), setting);
  in.refuse(setting, "limits only a part of a sample; --seq-len gives the whole length");
}

void read_padding(Reading& in) {
  const Node* multiple = in.find("pad_to_multiple_of", kSeqLen);
  const std::int64_t length = size_of(in.findings(), kSeqLen);
  if (multiple == nullptr || is_off(*multiple) || length == 0) return;
  const std::int64_t padded = round_up(length, in.integer("pad_to_multiple_of", kSeqLen).value_or(1));
  if (padded > length) in.findings().revise(kSeqLen, std::to_string(padded), *multiple);
}

/// Either setting turns compilation on (training_args.py), and some values capture CUDA graphs.
void read_compile_options(Reading& in, std::string_view names, bool turns_on) {
  for (const std::string_view name : split(names, '|')) {
    const Node* option = in.find(name, "training.compile");
    if (option == nullptr || is_off(*option)) continue;
    if (turns_on) in.findings().revise("training.compile", "true", *option);
    if (in.findings().is("training.compile", "true") &&
        is_one_of(lower(option->scalar()), {"reduce-overhead", "max-autotune", "cudagraphs"}))
      in.refuse(*option, "captures CUDA graphs, which hold memory of their own");
  }
}

/// gpt-oss holds its experts as bare parameters, so PEFT finds no module of the MLP to adapt.
void drop_expert_targets(Reading& in) {
  constexpr std::string_view kKey = "training.lora.targets";
  const Node* stated = in.findings().find(kKey);
  if (stated == nullptr) return;
  const Node source = *stated;
  std::vector<std::string> targets = items_of(source);
  if (std::erase_if(targets, [](const std::string& one) { return is_one_of(one, {"gate", "up", "down"}); }) ==
      0)
    return;
  if (targets.empty()) return in.refuse(source, "matches no module, as this model's experts are no modules");
  in.findings().revise(kKey, joined(targets, ","), source);
}

/// The Trainer evaluates 8 samples at once unless it is told otherwise. Before release 5 it takes whole
/// logits from Liger's kernels to do so.
void read_evaluation(Settings& settings, Findings& findings) {
  constexpr std::int64_t kUsualBatch = 8;
  const Node* sign = nullptr;
  for (const char* name :
       {"do_predict", "do_eval", "eval_on_start", "evaluation_strategy", "eval_strategy"}) {
    if (const Settings::Entry* entry = settings.read(name); entry != nullptr && !is_off(entry->value))
      sign = &entry->value;
  }
  if (sign == nullptr) return;
  const Settings::Entry* batch = settings.read("per_device_eval_batch_size|per_gpu_eval_batch_size");
  const auto size = batch != nullptr ? parse_integer(batch->value.scalar()) : kUsualBatch;
  if (size < 1)
    return Reading(settings, findings).refuse(batch->value, "leaves the batch of evaluation unknown");
  findings.evaluation = {
      .micro_batch = size.value_or(kUsualBatch),
      .flag = settings.tool == "Axolotl" ? "eval_batch_size" : "per_device_eval_batch_size",
      .place = (batch != nullptr ? batch->value : *sign).place(),
      .keeps_logits = !settings.has("_evaluates_fused"),
      .seq_len = Reading(settings, findings).integer("eval_sequence_len", kSeqLen)};
}

}  // namespace

void read_side_effects(Sources& sources, Findings& findings) {
  Reading in(sources.trainer, findings);
  Reading launcher(sources.launcher, findings);
  read_length_in_parts(in);
  read_padding(in);
  read_compile_options(in, "torch_compile_mode|torch_compile_backend", /*turns_on=*/true);
  read_compile_options(launcher,
                       "dynamo_mode|dynamo_backend|dynamo_config.dynamo_mode|dynamo_config.dynamo_backend",
                       /*turns_on=*/false);
  read_evaluation(sources.trainer, findings);
  if (word_of(findings, "model.attention_sinks") == "true") drop_expert_targets(in);
}

}  // namespace rankcast::launch
