#include "launch/recipe/lora_targets.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/names.h"
#include "base/one_of.h"
#include "base/text.h"
#include "job/limits.h"
#include "job/tool_default.h"
#include "launch/settings.h"
#include "launch/shell/evaluate.h"
#include "launch/trainer/peft_modules.h"

namespace rankcast::launch {
namespace {

/// The names that Transformers' plain decoders do not have. The adapters of routers, gates, embeddings and
/// projectors are too small to count.
constexpr auto kOtherModules = std::to_array<Named<std::string_view>>({
    {"all all-linear all_linear * *_proj *proj", "q,k,v,o,gate,up,down"},
    {"lm_head output_layer head", "head"},
    {"linear_qkv wqkv", "q,k,v"},  // Megatron-Core
    {"linear_proj output_proj wo_a wo_b", "o"},
    {"linear_fc1", "gate,up"},
    {"linear_fc2 mlp_down", "down"},
    {"mlp_up", "up"},
    {"fc[12]", "up,down"},
    {"gate_up_proj", "gate,up"},
    {"experts", "gate,up,down"},
    {"in_proj in_proj_qkv in_proj_qkvz in_proj_z in_proj_a in_proj_b in_proj_ba wq_a wq_b", "q"},
    {"wkv", "k"},
    {"q k v o gate up down", "="},
    {"all-router router layer shared_expert_gate output_gate_proj x_proj dt_proj embed_tokens linear_[12]",
     ""},
});

/// By patterns. A head that gives one score is too small to count.
constexpr auto kWholeModules = std::to_array<Named<std::string_view>>({
    {"*embed_tokens *word_embeddings *wte *embed_in all-embedding embedding", "embedding"},
    {"*lm_head *output_layer *embed_out head", "head"},
    {"*norm all-norm norms", "norms"},
    {"towers", "towers"},
    {"score classifier v_head", ""},
});

/// The last part of each path that a regular expression stands for: "layers.\d+.(q|v)_proj" gives q_proj and
/// v_proj. Groups are expanded from the inside.
std::vector<std::string> last_parts(const std::string& expression) {
  constexpr std::size_t kMostPaths = 4096;
  constexpr std::size_t kLongestExpression = 512;
  if (expression.size() > kLongestExpression) return {expression};
  std::vector<std::string> paths{expression};
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < paths.size(); ++at) {
    const std::string path = paths[at];
    const std::size_t close = path.find(')');
    const std::size_t open = close == std::string::npos ? close : path.rfind('(', close);
    if (open == std::string::npos) {
      for (const std::string_view choice : split_words(path, "|$")) {
        const std::string_view last = choice.substr(choice.rfind('.') + 1);
        const bool is_pattern = last.starts_with("*_") || last == "*proj";
        const std::size_t start = is_pattern ? 0 : last.find_first_not_of("*^?:+");
        parts.emplace_back(start == std::string_view::npos ? "*" : last.substr(start));
      }
      continue;
    }
    for (const std::string_view choice :
         split(std::string_view(path).substr(open + 1, close - open - 1), '|'))
      paths.push_back(fmt::format("{}{}{}", path.substr(0, open), choice, path.substr(close + 1)));
    if (paths.size() > kMostPaths) return {expression};
  }
  std::ranges::sort(parts);
  parts.erase(std::ranges::unique(parts).begin(), parts.end());
  return parts;
}

/// Returns whether the module is known.
bool add_matrices(const std::string& module, std::vector<std::string>& targets) {
  for (const auto& [names, matrices] : kOtherModules) {
    if (std::ranges::count(split(names, ' '), lower(module)) == 0) continue;
    for (const std::string_view matrix : split_words(matrices, ","))
      targets.emplace_back(matrix == "=" ? module : matrix);
    return true;
  }
  const std::vector<std::string> held = targets_in(module);
  targets.insert(targets.end(), held.begin(), held.end());
  return !held.empty();
}

/// Marks the layers that a pattern such as "model.layers.4[4-9]+.mlp.experts" trains. False where it names
/// no layers, or too small a part of them.
bool mark_layers(std::string pattern, std::vector<bool>& trained) {
  std::erase_if(pattern, [](char c) { return c == '\\' || c == '$'; });
  std::ranges::replace(pattern, '+', '*');
  const std::vector<std::string_view> path = split(pattern, '.');
  const auto list = std::ranges::find_if(
      path, [](std::string_view part) { return is_one_of(part, {"layers", "blocks", "h"}); });
  if (std::distance(list, path.end()) < 2 || list[1].find_first_of("(|{") != std::string_view::npos)
    return false;
  const bool is_whole = list + 2 == path.end() || is_one_of(list[2], {"", "*"});
  if (path.back() == "gate") return true;  // a router is too small to count
  if (!is_whole && path.back() != "experts") return false;
  // Axolotl matches a name's start, and takes ".*" for any number of dots (utils/freeze.py). So "1.*" is 10
  // too.
  const bool is_open = list + 2 == path.end() || (list + 3 == path.end() && list[2] == "*");
  const std::string index = fmt::format("{}{}", list[1], is_open ? "*" : "");
  for (std::size_t layer = 0; layer < trained.size(); ++layer)
    trained[layer] = trained[layer] || shell::matches(index, std::to_string(layer));
  return true;
}

}  // namespace

void read_lora_targets(const Node& modules, Findings& findings) {
  if (findings.overrides.find_path(kLoraTargets) != nullptr) return;
  const Node* earlier = findings.find(kLoraTargets);
  const Node source = earlier != nullptr && is_tool_default(modules.place()) ? *earlier : modules;
  std::vector<std::string> targets = earlier != nullptr ? items_of(*earlier) : std::vector<std::string>();
  const std::string text = text_of(modules);
  for (const std::string_view item : split_words(text, ", \t'\"")) {
    // A list may stand in brackets as one word.
    std::string name(item.substr(item.starts_with('[') ? 1 : 0));
    if (text.starts_with('[') && name.ends_with(']')) name.pop_back();
    // Some families tell two modules apart only by the one above them.
    if (name.empty() || (name.find_first_of("(|*") == std::string::npos && add_matrices(name, targets)))
      continue;
    for (const std::string& module : last_parts(name)) {
      if (add_matrices(module, targets)) continue;
      findings.unmodelled(
          module, modules.place(),
          fmt::format(
              "{} = {} is none of the projections of attention and the MLP; --lora-targets names those",
              excerpt(modules.key()), excerpt(module)));
    }
  }
  std::ranges::sort(targets);
  targets.erase(std::ranges::unique(targets).begin(), targets.end());
  if (!targets.empty()) findings.revise(kLoraTargets, joined(targets, ","), source);
}

void read_unfrozen(const Node& patterns, Findings& findings) {
  std::vector<bool> trained(static_cast<std::size_t>(
      std::clamp<std::int64_t>(findings.integer("model.layers").value_or(0), 0, kMostLayers)));
  std::vector<std::string> frozen{"embedding", "head"};
  for (const Node& item : patterns.children()) {
    const std::string& pattern = item.scalar();
    if (shell::matches("*embed_tokens*", pattern)) {
      std::erase(frozen, "embedding");
    } else if (shell::matches("*lm_head*", pattern)) {
      std::erase(frozen, "head");
    } else if (!mark_layers(pattern, trained)) {
      return findings.unmodelled(
          patterns.key(), patterns.place(),
          fmt::format(
              "{} trains {}, and only whole layers, their experts, the embedding and the head are counted so",
              excerpt(patterns.key()), excerpt(pattern)));
    }
  }
  if (trained.empty()) return;  // the model is still open
  const auto count = std::ranges::count(trained, true);
  if (count == 0)
    return findings.unmodelled(patterns.key(), patterns.place(), "it trains no layer of the model");
  findings.fix("training.trained_layers", placed(Node::integer(count), patterns.place()));
  findings.fix("training.input_gradient", placed(Node::boolean(true), patterns.place()));
  for (const std::string& part : frozen)
    findings.extend("training.frozen", Node::plain(part, patterns.place()));
}

void read_saved_modules(const Node& modules, Findings& findings) {
  for (const std::string& module : items_of(modules)) {
    const auto* known = std::ranges::find_if(kWholeModules, [&](const auto& whole) {
      return std::ranges::any_of(split(whole.name, ' '),
                                 [&](std::string_view pattern) { return shell::matches(pattern, module); });
    });
    if (known == kWholeModules.end()) {
      findings.unmodelled(modules.key(), modules.place(),
                          fmt::format("{} trains {} whole beside the adapters, and only the embedding, the "
                                      "head and the norms are counted so",
                                      excerpt(modules.key()), excerpt(module)));
    } else if (!known->value.empty()) {
      findings.extend(kSavedModules, Node::plain(std::string(known->value), modules.place()));
    }
  }
}

}  // namespace rankcast::launch
