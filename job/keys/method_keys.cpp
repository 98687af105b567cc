#include "job/keys/method_keys.h"

#include "job/keys/codec.h"
#include "job/limits.h"

namespace rankcast {
namespace {

SettingOptions token_count() { return {.kind = KeyInfo::Kind::Count, .most = kLongestSequence}; }

}  // namespace

std::vector<Setting> data_settings() {
  return {
      setting<&Training::method>("training.method",
                                 "Batches count pairs under dpo, orpo and reward, and completions under "
                                 "grpo, ppo and online_dpo. Default: lm",
                                 {.scope = KeyScope::Layout}),
      setting<&Training::mean_seq_len>(
          "training.mean_seq_len",
          "The mean length of a sample, which time and cost follow. Default: seq_len", token_count()),
      setting<&Training::sequences_per_sample>("training.sequences_per_sample",
                                               "Rows that one sample of a batch takes, such as a query and "
                                               "its passages. Default: 2 for a pair, else 1",
                                               {.most = 65'536}),
      setting<&Training::packing>("training.packing",
                                  "none pads a microbatch to its longest sample, and max_length to seq_len. "
                                  "Default: the framework's"),
      setting<&Training::joins_rows>(
          "training.joins_rows",
          "The packed rows of a microbatch reach the model as one, as in TRL. Default: false"),
      setting<&Training::micro_batch_tokens>("training.micro_batch_tokens",
                                             "The most tokens in a microbatch, in place of micro_batch",
                                             token_count()),
      setting<&Training::mini_batch>(
          "training.mini_batch", "Completions in one optimizer step of grpo or ppo. Default: global_batch",
          {.most = kLargestBatch}),
      setting<&Training::update_epochs>("training.update_epochs",
                                        "Passes of the update over one rollout. Default: 1", {.most = 1024}),
      setting<&Training::entropy_bonus>("training.entropy_bonus",
                                        "The loss of grpo or ppo has an entropy term. Default: false"),
      setting<&Training::logprob_micro_batch>(
          "training.logprob_micro_batch",
          "The microbatch in which a rollout's samples are scored. Default: as in training",
          {.most = kLargestDegree}),
      setting<&Training::logprob_micro_batch_tokens>("training.logprob_micro_batch_tokens",
                                                     "The same as a budget of tokens", token_count()),
      setting<&Training::offload_idle>(
          "training.offload_idle",
          "What waits in host memory while other phases of a step run. Default: nothing",
          {.choices = {"parameters", "optimizer"}}),
  };
}

std::vector<Setting> rollout_settings() {
  return {
      setting<&Rollout::prompt_len>("rollout.prompt_len",
                                    "The longest prompt; the longest completion is the rest of seq_len",
                                    token_count()),
      setting<&Rollout::mean_prompt_len>("rollout.mean_prompt_len", "Default: prompt_len", token_count()),
      setting<&Rollout::mean_completion_len>("rollout.mean_completion_len",
                                             "Default: what mean_seq_len leaves, or else the longest",
                                             token_count()),
      setting<&Rollout::generations>("rollout.generations",
                                     "Completions of one prompt. Default: the framework's", {.most = 65'536}),
      setting<&Rollout::on_policy>("rollout.on_policy",
                                   "The share of distill's batches that the student generates. Default: 1",
                                   {.least = 0, .most = 1}),
      setting<&Rollout::engine>("rollout.engine", "What generates. Default: vllm"),
      setting<&Rollout::tp>("rollout.tp", "The engine's tensor-parallel degree. Default: the framework's",
                            {.most = kLargestDegree}),
      setting<&Rollout::cuda_graphs>("rollout.cuda_graphs",
                                     "Decoding is captured in CUDA graphs. Default: true"),
      setting<&Rollout::max_seqs>("rollout.max_seqs",
                                  "The most sequences that a replica runs at once. Default: 256",
                                  {.most = kLargestBatch}),
      setting<&Rollout::max_len>("rollout.max_len",
                                 "The engine starts only with room for a sequence this long; 0 is the "
                                 "model's whole context. Default: seq_len",
                                 {.kind = KeyInfo::Kind::Count, .least = 0, .most = kLongestSequence}),
      setting<&Rollout::layered_sync>(
          "rollout.layered_sync",
          "False gathers a sharded model whole on every GPU to update the engine. Default: the framework's"),
      setting<&Rollout::gpus>(
          "rollout.gpus",
          "GPUs of the engine's own, beyond the cluster's. Default: 0, it shares the trainer's",
          {.least = 0, .most = kLargestDegree}),
      setting<&Rollout::memory_share>("rollout.memory_share",
                                      "The share of a GPU that the engine takes. Default: the framework's",
                                      {.least = 0, .most = 1}),
      setting<&Rollout::sleep>(
          "rollout.sleep",
          "The engine gives its share back while other phases run. Default: the framework's"),
  };
}

}  // namespace rankcast
