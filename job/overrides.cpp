// Changes one key of a job's document, and drops the values that followed from the old one.
#include <algorithm>
#include <functional>
#include <initializer_list>
#include <utility>

#include "base/one_of.h"
#include "base/text.h"
#include "base/values.h"
#include "job/keys.h"
#include "job/loader.h"

namespace rankcast {
namespace {

std::pair<std::string_view, std::string_view> cut_first(std::string_view dotted) {
  const std::size_t dot = dotted.find('.');
  if (dot == std::string_view::npos) return {dotted, {}};
  return {dotted.substr(0, dot), dotted.substr(dot + 1)};
}

/// A key that the table lacks is left to the reader of its section, which knows what it takes.
std::string full_name(std::string_view name, const Place& place) {
  if (const KeyInfo* key = find_key(name)) return std::string(key->name);
  const auto [first, rest] = cut_first(name);
  const KeyInfo* parent = rest.empty() ? nullptr : find_key(first);
  if (parent != nullptr) return fmt::format("{}.{}", parent->name, rest);
  std::vector<std::string> candidates;
  std::vector<std::string_view> known;
  for (const KeyInfo& key : job_keys()) {
    const std::string_view last = key.name.substr(key.name.rfind('.') + 1);
    if (same_word(last, name)) candidates.emplace_back(key.name);
    known.push_back(rest.empty() ? last : key.name);
  }
  if (!candidates.empty())
    fail(place, "'{}' may mean several keys; use {}", excerpt(name), listed(candidates));
  if (const auto near = nearest(name, known))
    fail(place, "unknown key '{}'; did you mean {}?", excerpt(name), *near);
  fail(place, "unknown key '{}'; use a key of a job, such as parallel.tp", excerpt(name));
}

/// The map with its keys spelt as the table spells them, so that an override meets the value that it
/// replaces.
Node respelt(const Node& map, const std::string& prefix) {
  // No map of a job has this many keys, so its reader refuses it however they are spelt.
  if (map.children().size() > job_keys().size()) return map;
  Node result = Node::map(map.place());
  for (const Node& child : map.children()) {
    const KeyInfo* key = find_key(prefix + child.key());
    const bool belongs = key != nullptr && key->name.starts_with(prefix) &&
                         key->name.find('.', prefix.size()) == std::string_view::npos;
    const std::string word = belongs ? std::string(key->name.substr(prefix.size())) : child.key();
    if (result.find(word) != nullptr) return map;  // stated twice, which the reader refuses
    result.set(word, belongs && child.is_map() ? respelt(child, prefix + word + ".") : child);
  }
  return result;
}

/// These may be a preset's name in place of a map.
bool takes_base(std::string_view name) { return is_one_of(name, {"model", "cluster", "cluster.gpu"}); }

Node with_base(const Node& preset) {
  Node map = Node::map(preset.place());
  map.set("base", preset);
  return map;
}

class Overrider {
 public:
  Overrider(Node& document, std::string name) : document_(&document), name_(std::move(name)) {}

  void set(Node value) {
    if (const Node* old = find(name_);
        old == nullptr || !value.is_scalar() || old->scalar() != value.scalar()) {
      drop_followers(value);
    }
    open_presets();
    if (value.is_null()) {
      erase(name_);
    } else {
      document_->set_path(name_, keeping_overrides(std::move(value)));
    }
    drop_third_batch_size();
  }

 private:
  [[nodiscard]] const Node* find(std::string_view name) const { return document_->find_path(name); }
  [[nodiscard]] bool sets(Names names) const { return is_one_of(name_, names); }
  [[nodiscard]] std::string word(std::string_view name) const {
    const Node* node = find(name);
    return node != nullptr ? lower(node->scalar()) : std::string();
  }
  [[nodiscard]] double number(std::string_view name, double otherwise) const {
    return parse_number(word(name)).value_or(otherwise);
  }
  [[nodiscard]] bool changes_dp() const {
    return sets({"parallel.tp", "parallel.pp", "parallel.cp", "parallel.dp", "cluster", "cluster.base",
                 "cluster.gpu", "cluster.gpus", "cluster.nodes", "cluster.gpus_per_node"});
  }

  void erase(std::string_view name) {
    const std::size_t dot = name.rfind('.');
    if (dot == std::string_view::npos) {
      document_->erase(name);
    } else if (const Node* parent = find(name.substr(0, dot)); parent != nullptr && parent->is_map()) {
      Node smaller = *parent;
      smaller.erase(name.substr(dot + 1));
      document_->set_path(name.substr(0, dot), std::move(smaller));
    }
  }

  /// Removes a value that is there and is no override.
  bool drop(std::string_view name) {
    const Node* node = find(name);
    if (node == nullptr || is_override(*node)) return false;
    erase(name);
    return true;
  }

  /// Of keys that say the same in different ways, only the one being set stays.
  void drop_rivals(Names rivals) {
    if (!sets(rivals)) return;
    for (const std::string_view rival : rivals) drop(rival);
  }

  void drop_followers(const Node& value) {
    drop_derived_sizes();
    drop_schedule(value);
    drop_split();
    if (value.is_null()) return;
    drop_rivals({"model", "program"});
    drop_rivals({"cluster.nodes", "cluster.gpus"});
    drop_rivals({"cluster.network.nodes_per_leaf", "cluster.network.switches"});
    drop_rivals({"training.global_batch", "training.global_batch_tokens"});
    drop_rivals({"training.logprob_micro_batch", "training.logprob_micro_batch_tokens"});
    drop_rivals({"training.tokens", "training.steps", "training.samples"});
    if (sets({"training.tokens", "training.steps"})) drop("training.epochs");
  }

  /// A size that equals its default is taken to have followed from it.
  void drop_derived_sizes() {
    if (changes_dp()) {
      const double sharers = number("parallel.dp", 0) * number("parallel.cp", 1);
      if (number("parallel.shard_group", -1) == sharers) drop("parallel.shard_group");
      drop("parallel.dp");
    }
    if (sets({"parallel.tp"}) && word("parallel.etp") == word("parallel.tp")) drop("parallel.etp");
    if (sets({"model"}) && word("parallel.etp") == "1" && number("parallel.ep", 1) == 1) drop("parallel.etp");
    if (sets({"training.seq_len"}) && word("training.document_len") == word("training.seq_len")) {
      drop("training.document_len");
    }
  }

  /// The schedule, the chunks of a rank and the length of a split each imply something of the others.
  void drop_schedule(const Node& value) {
    const bool ends_pipeline = sets({"parallel.pp"}) && value.scalar() == "1";
    const bool lists_chunks = sets({"parallel.layers_per_stage"}) && !same_word(value.scalar(), "balanced");
    const bool stays_interleaved =
        lower(value.scalar()).starts_with("interleaved") && number("parallel.virtual_stages", 1) > 1;
    if (ends_pipeline || lists_chunks || (sets({"parallel.schedule"}) && !stays_interleaved)) {
      drop("parallel.virtual_stages");
    }
    const bool follows_chunks = is_one_of(word("parallel.schedule"), {"1f1b", "interleaved"});
    if (ends_pipeline || (follows_chunks && (lists_chunks || sets({"parallel.virtual_stages"})))) {
      drop("parallel.schedule");
    }
  }

  void drop_split() {
    const Node* split = find("parallel.layers_per_stage");
    if (split == nullptr || same_word(split->scalar(), "balanced")) return;
    const std::vector<Node>& entries = split->children();
    const bool is_even = split->is_list() && std::ranges::adjacent_find(entries, std::not_equal_to(),
                                                                        &Node::scalar) == entries.end();
    if (sets({"parallel.pp", "parallel.virtual_stages", "model", "model.layers"}) ||
        (sets({"parallel.schedule"}) && is_even)) {
      drop("parallel.layers_per_stage");
    }
  }

  void drop_third_batch_size() {
    const Names sizes{"training.grad_accum", "training.global_batch", "training.global_batch_tokens",
                      "training.micro_batch"};
    if (!sets(sizes) && !changes_dp() && !sets({"training.seq_len"})) return;
    if (std::ranges::count_if(sizes, [&](std::string_view size) { return find(size) != nullptr; }) < 3)
      return;
    for (const std::string_view size : sizes) {
      if (drop(size)) return;
    }
  }

  /// Turns each preset above the key into a map that starts from it.
  void open_presets() {
    for (std::size_t dot = name_.find('.'); dot != std::string::npos; dot = name_.find('.', dot + 1)) {
      const std::string parent = name_.substr(0, dot);
      const Node* node = find(parent);
      if (node == nullptr || node->is_map()) continue;
      if (!node->is_scalar() || !takes_base(parent)) {
        fail(node->place(), "{} cannot be set, as {} is not a map here; write it as one", name_, parent);
      }
      document_->set_path(parent, with_base(*node));
    }
  }

  /// A new preset keeps the keys that were overridden below it, so the order of flags does not matter.
  [[nodiscard]] Node keeping_overrides(Node value) const {
    if (!takes_base(name_) || !value.is_scalar() || kept_.children().empty()) return value;
    return merged(kept_, with_base(value));
  }

  static Node overrides_in(const Node* map) {
    Node kept = Node::map();
    if (map == nullptr || !map->is_map()) return kept;
    for (const Node& child : map->children()) {
      if (is_override(child)) {
        kept.set(child.key(), child);
      } else if (Node inner = overrides_in(&child); !inner.children().empty()) {
        kept.set(child.key(), std::move(inner));
      }
    }
    return kept;
  }

  Node* document_;
  std::string name_;
  Node kept_ = overrides_in(find(name_));
};

}  // namespace

bool is_override(const Node& value) { return value.place().kind == Place::Kind::Flag; }

void override_key(Node& document, std::string_view name, Node value) {
  if (!is_override(value)) value = placed(value, Place::flag(fmt::format("--set {}", name)));
  if (document.is_null()) document = Node::map();
  as_map(document);
  document = respelt(document, "");
  const std::string full = full_name(name, value.place());
  if (value.is_map() && is_one_of(cut_first(full).first, {"training", "parallel", "rollout"})) {
    for (const Node& child : value.children()) override_key(document, full + "." + child.key(), child);
  } else if (const auto [section, key] = cut_first(full); section == "search" && !key.empty()) {
    // The keys of `search` are dotted names themselves.
    const Node* old = document.find("search");
    Node search = old != nullptr && old->is_map() ? *old : Node::map(value.place());
    search.set(key, std::move(value));
    document.set("search", std::move(search));
  } else {
    Overrider(document, full).set(std::move(value));
  }
}

}  // namespace rankcast
