#include "job/keys.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "cluster/keys.h"
#include "job/keys/table.h"
#include "job/methods/companions.h"
#include "job/run.h"
#include "model/keys.h"
#include "model/layer_parts_map.h"

namespace rankcast {
namespace {

std::vector<KeyInfo> gather_keys() {
  std::vector<KeyInfo> keys{
      {"format", KeyInfo::Kind::Integer, "The version of the job format: 1"},
      {"model", KeyInfo::Kind::Any,
       "A preset, a hub name, a Hugging Face config.json or its folder, or a map"},
      {"program", KeyInfo::Kind::Any, "An annotated op graph, or a file that holds one, in place of model"},
      {"cluster", KeyInfo::Kind::Any, "A preset, a cluster file, or a map"},
      {"training", KeyInfo::Kind::Map, "How the model is trained"},
      {"training.lora", KeyInfo::Kind::Map, "Trains adapters on a frozen model"},
      {"training.fake_quant", KeyInfo::Kind::Map, "Quantization-aware training"},
      {"training.fused", KeyInfo::Kind::Map, "Kernels that each stand for several"},
      {"parallel", KeyInfo::Kind::Map, "How the work is split over the GPUs"},
      {"parallel.overlap", KeyInfo::Kind::Map, "Communication that is hidden under compute"},
      {"rollout", KeyInfo::Kind::Map, "How grpo, ppo and on-policy distill generate their samples"},
      {"search", KeyInfo::Kind::Map, "The values that plan tries for a key"},
      {"run", KeyInfo::Kind::Map, "What bears on the whole run but not on a step"},
      {"profile", KeyInfo::Kind::Any, "A CSV file of measured kernel times, which take the model's place"},
      {"calibration", KeyInfo::Kind::Any, "Fitted parameters, or a file that holds them"},
  };
  std::unordered_set<std::string_view> names;
  for (const KeyInfo& key : keys) names.insert(key.name);
  const auto add = [&](const KeyInfo& key) {
    if (names.insert(key.name).second) keys.push_back(key);
  };
  for (const KeyInfo& key : model_keys()) add(key);
  for (const KeyInfo& key : cluster_keys()) add(key);
  for (const Setting& setting : settings()) add(setting.info);
  for (const KeyInfo& key : companion_keys()) add(key);
  for (const KeyInfo& key : run_keys()) add(key);
  return keys;
}

std::string dashed(std::string_view name) {
  std::string flag = lower(name);
  std::ranges::replace_if(flag, [](char c) { return c == '.' || c == '_'; }, '-');
  return flag;
}

/// The maps of a layer's parts and their keys, such as model.attention and model.indexer.top_k. Their last
/// word alone would take it from training.attention or model.moe.top_k, as that of rollout.tp would from
/// parallel.tp.
bool needs_its_map(const KeyInfo& key) {
  if (key.name.starts_with("rollout.") ||
      (key.name.starts_with("models.") && std::ranges::count(key.name, '.') > 1))
    return true;
  static const std::vector<KeyInfo> parts = layer_part_keys();
  const bool is_nested = key.kind == KeyInfo::Kind::Map || std::ranges::count(key.name, '.') > 1;
  return is_nested && std::ranges::count(parts, key.name, &KeyInfo::name) > 0;
}

/// The key's full name with `last` as its last part, then each shorter ending of that.
std::vector<std::string> endings(const KeyInfo& key, std::string_view last) {
  const std::string full = std::string(key.name.substr(0, key.name.rfind('.') + 1)).append(last);
  const std::string flag = dashed(full);
  std::vector<std::string> names{flag};
  for (std::size_t dot = full.find('.'); dot != std::string::npos; dot = full.find('.', dot + 1)) {
    names.push_back(flag.substr(dot + 1));
  }
  if (needs_its_map(key)) names.pop_back();
  return names;
}

struct Spelling {
  std::string text;
  std::size_t dropped = 0;  // leading parts of the full name
  const KeyInfo* key = nullptr;
};

/// In the order of their keys.
const std::vector<Spelling>& spellings() {
  static const std::vector<Spelling> all = [] {
    std::vector<Spelling> list;
    for (const KeyInfo& key : job_keys()) {
      std::vector<std::string_view> words{key.name.substr(key.name.rfind('.') + 1)};
      words.insert(words.end(), key.aliases.begin(), key.aliases.end());
      for (const std::string_view word : words) {
        std::size_t dropped = 0;
        for (std::string& text : endings(key, word)) list.push_back({std::move(text), dropped++, &key});
      }
    }
    return list;
  }();
  return all;
}

bool has_flag(const KeyInfo& key) { return key.kind != KeyInfo::Kind::Map && key.name != "format"; }

}  // namespace

std::span<const KeyInfo> job_keys() {
  static const std::vector<KeyInfo> keys = gather_keys();
  return keys;
}

// The fuller spelling wins, so "tp" is parallel.tp and not parallel.overlap.tp.
const KeyInfo* find_key(std::string_view name) {
  struct Meaning {
    std::size_t dropped = 0;
    const KeyInfo* key = nullptr;  // null where two are equally full
  };
  static const auto meanings = [] {
    std::unordered_map<std::string_view, Meaning> all(spellings().size());
    for (const auto& [text, dropped, key] : spellings()) {
      Meaning& best = all.try_emplace(text, Meaning{dropped, key}).first->second;
      if (dropped < best.dropped) best = {dropped, key};
      if (dropped == best.dropped && key != best.key) best.key = nullptr;
    }
    return all;
  }();
  const auto found = meanings.find(dashed(name));
  return found != meanings.end() ? found->second.key : nullptr;
}

std::vector<JobFlag> job_flags() {
  std::vector<JobFlag> flags;
  for (const KeyInfo& key : job_keys()) {
    if (!has_flag(key)) continue;
    JobFlag flag{&key, {}};
    for (const Spelling& spelling : std::ranges::equal_range(spellings(), &key, {}, &Spelling::key)) {
      const bool is_new = std::ranges::count(flag.names, spelling.text) == 0;
      // Below a map, one word such as "rank" or "kind" says too little.
      const bool is_clear =
          spelling.dropped == 1 || (spelling.dropped > 1 && spelling.text.find('-') != std::string::npos);
      const bool is_free = spelling.text != "pattern";  // `watch` reads a log by its own --pattern
      if (is_new && is_clear && is_free && find_key(spelling.text) == &key)
        flag.names.push_back(spelling.text);
    }
    if (flag.names.empty()) flag.names.push_back(dashed(key.name));
    flags.push_back(std::move(flag));
  }
  return flags;
}

}  // namespace rankcast
