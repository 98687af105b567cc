#include "model/tower_map.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "base/document.h"
#include "base/text.h"
#include "base/values.h"
#include "model/transformer_check.h"
#include "model/transformer_map.h"
#include "model/transformer_reader.h"

namespace rankcast {
namespace {

// The kinds of tower, as bits.
constexpr unsigned kForVision = 1;
constexpr unsigned kForAudio = 2;
constexpr unsigned kForEncoder = 4;
constexpr unsigned kForAll = 7;

struct TowerSlot {
  std::string_view key;
  std::shared_ptr<const Tower> Towers::* member;
  unsigned kind;
};

constexpr auto kTowerSlots = std::to_array<TowerSlot>({{"vision", &Towers::vision, kForVision},
                                                       {"audio", &Towers::audio, kForAudio},
                                                       {"encoder", &Towers::encoder, kForEncoder}});

/// The keys of a model's map that a tower's layers take too.
constexpr std::string_view kStackKeys =
    "layers hidden heads kv_heads head_dim ffn_hidden vocab mlp norm position max_positions bias "
    "tied_embeddings dropout qk_norm qk_norm_kind sliding_window chunked_window full_attention_every "
    "full_attention_at qkv_bias attention_out_bias mlp_bias norm_bias layer_norms post_norm embedding_norm "
    "final_norm key_bias mlp_dropout clipped_linears branch_scale position_buckets attention fp32_norm_scale "
    "saved_copies handwritten_gelu joined_qkv narrow_softmax";

struct TowerSize {
  std::string_view key;
  std::int64_t Tower::* member;
  unsigned kinds;
  std::int64_t least;  // a key whose default is below this is required
  std::int64_t most;
};

constexpr auto kTowerSizes = std::to_array<TowerSize>({
    {"patch_size", &Tower::patch_size, kForVision, 1, 256},
    {"channels", &Tower::channels, kForVision, 1, 64},
    {"merge", &Tower::merge, kForVision, 1, 16},
    {"image_size", &Tower::image_size, kForVision, 0, kLongestImageSide},
    {"min_pixels", &Tower::min_pixels, kForVision, 0, kLongestImageSide * kLongestImageSide},
    {"max_pixels", &Tower::max_pixels, kForVision, 0, kLongestImageSide * kLongestImageSide},
    {"max_tiles", &Tower::max_tiles, kForVision, 1, 64},
    {"tokens", &Tower::tokens, kForVision, 0, 1 << 20},
    {"tile_layouts", &Tower::tile_layouts, kForVision, 0, 256},
    {"gated_layers", &Tower::gated_layers, kForVision, 0, kMostLayers},
    {"feature_layers", &Tower::feature_layers, kForVision, 1, 64},
    {"idle_parameters", &Tower::idle_parameters, kForAll, 0, kMostPositions},
    {"mel_bins", &Tower::mel_bins, kForEncoder, 0, 4096},
    {"first_channels", &Tower::first_channels, kForAudio, 4, 4096},
    {"second_channels", &Tower::second_channels, kForAudio, 1, 4096},
    {"conv_kernel", &Tower::conv_kernel, kForAudio, 1, 256},
    {"attention_chunk", &Tower::attention_chunk, kForAudio, 1, 4096},
});

struct TowerSwitch {
  std::string_view key;
  bool Tower::* member;
  unsigned kinds;
};

constexpr auto kTowerSwitches = std::to_array<TowerSwitch>({
    {"tensor_parallel", &Tower::tensor_parallel, kForVision},
    {"recomputable", &Tower::recomputable, kForAll},
    {"patch_bias", &Tower::patch_bias, kForVision},
    {"class_token", &Tower::class_token, kForVision},
    {"pooling_head", &Tower::pooling_head, kForVision},
    {"joins_images", &Tower::joins_images, kForVision},
    {"projector_bias", &Tower::projector_bias, kForVision | kForAudio},
});

Projector read_projector(const Node& list) {
  constexpr std::size_t kMostSteps = 32;
  if (as_list(list).size() > kMostSteps)
    fail(list.place(), "{} has {} steps; use at most {}", list.key(), list.children().size(), kMostSteps);
  Projector projector;
  for (const Node& item : list.children()) {
    if (!item.is_map() || item.children().size() != 1) {
      projector.push_back({as_enum<ProjectorStep::Kind>(item)});
      continue;
    }
    const Node& width = item.children().front();
    const ProjectorStep& step = projector.emplace_back(ProjectorStep{
        as_enum<ProjectorStep::Kind>(called(list.key(), Node::plain(width.key(), width.place()))),
        same_word(width.scalar(), "same") ? ProjectorStep::kSameWidth
                                          : as_integer(width, 1, kMostFfnHidden)});
    if (!step.has_width()) fail(width.place(), "{0} takes no width; write {0} alone", width.key());
  }
  return projector;
}

Node projector_node(const Projector& projector) {
  Node list = Node::list();
  for (const ProjectorStep& step : projector) {
    if (step.width == ProjectorStep::kLanguageWidth) {
      list.push(Node::text(std::string(name_of(step.kind))));
    } else {
      list.push(Node::map())
          .set(name_of(step.kind), step.width > 0 ? Node::integer(step.width) : Node::text("same"));
    }
  }
  return list;
}

Node layer_list(const std::vector<int>& layers) {
  Node list = Node::list();
  for (const int layer : layers) list.push(Node::integer(layer));
  return list;
}

/// A projector must bring the patches of a token together once, and stay narrow enough to count.
void check_projector(const Tower& tower, const Projector& projector, std::int64_t language, const Node& map) {
  std::int64_t width = tower.stack.hidden * tower.feature_layers;
  int reductions = 0;
  for (const ProjectorStep& step : projector) {
    if (step.kind >= ProjectorStep::Kind::Merge) ++reductions;
    if (step.kind == ProjectorStep::Kind::Merge) width *= tower.merge * tower.merge;
    if (width > kMostFfnHidden)
      fail(map.place(), "{} has a projector {} wide; use at most {}", map.key(), width, kMostFfnHidden);
    if (step.has_width() && step.width != ProjectorStep::kSameWidth)
      width = step.width > 0 ? step.width : language;
  }
  if (reductions > 1 || (reductions == 0 && (tower.merge > 1 || tower.tokens > 0))) {
    fail(map.place(),
         "{} has a projector with {} steps that turn patches into tokens; give it one merge or pool",
         map.key(), reductions);
  }
}

void check_vision(const Tower& tower, const Node& map) {
  constexpr std::int64_t kMostPatchesOnASide = 1024;
  const bool has_tiles = tower.sizing == Sizing::Fixed || tower.sizing > Sizing::Budget;
  const std::int64_t side = tower.image_size / tower.patch_size;
  if (has_tiles && (side < 1 || side > kMostPatchesOnASide)) {
    fail(map.place(), "vision.sizing = {} needs an image_size of 1 to {} patches of {} pixels, not {}",
         name_of(tower.sizing), kMostPatchesOnASide, tower.patch_size, tower.image_size);
  }
  if (tower.sizing == Sizing::Budget && tower.tokens == 0)
    fail(map.place(), "vision.sizing = budget has no budget; state vision.tokens");
  if (tower.max_pixels > 0 && tower.min_pixels > tower.max_pixels)
    fail(map.place(), "vision.min_pixels = {} is above max_pixels = {}; lower it", tower.min_pixels,
         tower.max_pixels);
}

void check_tower(const Tower& tower, const TowerSlot& slot, const Transformer& model, const Node& map) {
  const Transformer& stack = tower.stack;
  if (slot.kind == kForVision) check_vision(tower, map);
  if (slot.kind != kForEncoder) check_projector(tower, tower.projector, model.hidden, map);
  if (!tower.taps.empty()) check_projector(tower, tower.tap_projector, model.hidden, map);
  if (slot.kind == kForAudio &&
      (stack.sliding_window < tower.attention_chunk || stack.sliding_window > 8192)) {
    fail(map.place(),
         "audio.sliding_window = {} is not from attention_chunk = {} to 8192; state the keys of a chunk",
         stack.sliding_window, tower.attention_chunk);
  }
  const bool needs_table = stack.position == Position::Learned || tower.mel_bins > 0;
  if (stack.max_positions > kMostVocab || (needs_table && stack.max_positions == 0)) {
    fail(map.place(), "{}.max_positions = {} is not from 1 to {}; state the rows of its position table",
         slot.key, stack.max_positions, kMostVocab);
  }
}

Transformer read_tower_stack(Fields& keys, const Node& map, const Tower* base, std::int64_t vocab) {
  static const Node kUsualStack = parse_document(
      "{mlp: gelu, norm: layernorm, position: rope, bias: true, tied_embeddings: false, bidirectional: true}",
      {});
  Node stack = placed(base != nullptr ? Node::map() : kUsualStack, map.place());
  if (base == nullptr) stack.set("vocab", Node::integer(vocab));
  for (const std::string_view key : split(kStackKeys, ' ')) {
    if (const Node* value = keys.optional(key)) stack.set(key, *value);
  }
  return read_model_map(called(map.key(), std::move(stack)),
                        base != nullptr ? std::optional(base->stack) : std::nullopt);
}

void read_projectors(Fields& keys, unsigned kind, Tower& tower) {
  if (kind == kForEncoder) return;
  if (const Node* steps = keys.optional("projector")) tower.projector = read_projector(*steps);
  if (kind != kForVision) return;
  if (const Node* steps = keys.optional("tap_projector")) tower.tap_projector = read_projector(*steps);
  if (const Node* taps = keys.optional("taps")) tower.taps = as_layer_indices(*taps, kMostLayers);
  if (tower.taps.empty()) tower.tap_projector.clear();
  // Each tap is a block of the program.
  constexpr std::size_t kMostTappedLayers = 64;
  if (tower.taps.size() > kMostTappedLayers)
    fail(keys.required("taps").place(), "taps names {} layers; use at most {}", tower.taps.size(),
         kMostTappedLayers);
}

Tower read_tower(const Node& map, const TowerSlot& slot, const Transformer& model) {
  using enum ProjectorStep::Kind;
  const Tower* base = (model.towers.*slot.member).get();
  if (base != nullptr && !base->refusal.empty()) base = nullptr;
  Tower tower = base != nullptr ? *base : Tower();
  if (base == nullptr && slot.kind != kForEncoder) tower.projector = {{Merge}, {Linear}, {Gelu}, {Linear}};
  Fields keys(map);
  tower.stack = read_tower_stack(keys, map, base, slot.kind == kForEncoder ? model.vocab : 1);
  for (const auto& [key, member, kinds, least, most] : kTowerSizes) {
    if ((kinds & slot.kind) == 0) continue;
    const Node* value = tower.*member < least ? &keys.required(key) : keys.optional(key);
    if (value != nullptr) tower.*member = as_integer(*value, least, most);
  }
  for (const auto& [key, member, kinds] : kTowerSwitches) {
    if (const Node* value = (kinds & slot.kind) != 0 ? keys.optional(key) : nullptr)
      tower.*member = as_bool(*value);
  }
  if (const Node* sizing = slot.kind == kForVision ? keys.optional("sizing") : nullptr)
    tower.sizing = as_enum<Sizing>(*sizing);
  read_projectors(keys, slot.kind, tower);
  keys.finish();
  check_tower(tower, slot, model, map);
  return tower;
}

Node tower_node(const Tower& tower, unsigned kind) {
  const Tower usual;
  const Node stack = to_node(tower.stack);
  Node map = Node::map();
  for (const std::string_view key : split(kStackKeys, ' ')) {
    const bool is_idle = kind != kForEncoder && (key == "vocab" || key == "tied_embeddings");
    if (const Node* value = stack.find(key); value != nullptr && !is_idle) map.set(key, *value);
  }
  if (kind == kForVision) map.set("sizing", Node::text(std::string(name_of(tower.sizing))));
  for (const TowerSize& size : kTowerSizes) {
    if (tower.*size.member != usual.*size.member) map.set(size.key, Node::integer(tower.*size.member));
  }
  for (const TowerSwitch& each : kTowerSwitches) {
    if (tower.*each.member != usual.*each.member) map.set(each.key, Node::boolean(tower.*each.member));
  }
  if (kind != kForEncoder) map.set("projector", projector_node(tower.projector));
  if (tower.taps.empty()) return map;
  map.set("taps", layer_list(tower.taps));
  map.set("tap_projector", projector_node(tower.tap_projector));
  return map;
}

void check_encoder(const Transformer& model, const Place& place) {
  const Transformer& encoder = model.towers.encoder->stack;
  if (encoder.tied_embeddings && (encoder.hidden != model.hidden || encoder.vocab != model.vocab)) {
    fail(place,
         "the encoder shares the decoder's embeddings, but its hidden = {} and vocab = {} are not the "
         "decoder's {} "
         "and {}; make them equal, or set encoder.tied_embeddings to false",
         encoder.hidden, encoder.vocab, model.hidden, model.vocab);
  }
  if (model.parallel_block || model.mtp_layers > 0 || model.embedding_dim > 0 ||
      !model.cross_attention_at.empty()) {
    fail(place,
         "a model with an encoder cannot have parallel_block, mtp_layers, embedding_dim or "
         "cross_attention_at; "
         "leave those out");
  }
}

}  // namespace

void read_towers(const KeyLookup& stated, const Place& place, Transformer& model) {
  if (const Node* list = stated("cross_attention_at"))
    model.cross_attention_at = as_layer_indices(*list, kMostLayers);
  std::erase_if(model.cross_attention_at, [&](int layer) { return layer >= model.layers; });
  for (const TowerSlot& slot : kTowerSlots) {
    const Node* map = stated(slot.key);
    if (map == nullptr) continue;
    const bool is_removed = map->is_scalar() && same_word(map->scalar(), "false");
    model.towers.*slot.member =
        is_removed ? nullptr : std::make_shared<const Tower>(read_tower(*map, slot, model));
  }
  if (model.towers.encoder) check_encoder(model, place);
  const bool is_plain = model.mtp_layers == 0 && model.pattern == "*" &&
                        model.hyper_connections.streams == 1 && model.layer_inputs.width == 0 &&
                        model.shared_kv.layers == 0;
  if (!model.cross_attention_at.empty() && !is_plain) {
    fail(place,
         "cross_attention_at needs plain attention layers around it; leave it out, or leave out pattern, "
         "mtp_layers, hyper_connections, layer_inputs and shared_kv");
  }
}

void put_towers(Node& map, const Transformer& model) {
  if (!model.cross_attention_at.empty()) map.set("cross_attention_at", layer_list(model.cross_attention_at));
  for (const TowerSlot& slot : kTowerSlots) {
    if (const auto& tower = model.towers.*slot.member) map.set(slot.key, tower_node(*tower, slot.kind));
  }
}

void refuse_unread_towers(const Transformer& model) {
  for (const TowerSlot& slot : kTowerSlots) {
    const auto& tower = model.towers.*slot.member;
    if (!tower || tower->refusal.empty()) continue;
    fail({},
         "{0}. To estimate the model without its {1} tower, pass --{1} false, or write model: {{base: ..., "
         "{1}: false}}; a map there states the tower's shape",
         tower->refusal, slot.key);
  }
}

}  // namespace rankcast
