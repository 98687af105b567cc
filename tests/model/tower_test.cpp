// The shapes of towers: each family's tokens for an image, their maps, and those that cannot be counted.
#include "model/tower.h"

#include <gtest/gtest.h>

#include <cmath>
#include <tuple>

#include "base/document.h"
#include "graph/program.h"
#include "model/program.h"
#include "model/transformer_reader.h"
#include "support/errors.h"

namespace rankcast {
namespace {

Transformer model_from(std::string_view yaml) {
  std::vector<std::string> warnings;
  return read_transformer(parse_document(yaml, Place::in("config.json")), {}, warnings);
}

std::int64_t tower_weights(const Transformer& model) {
  return std::llround(count_parameters(build_program(model, {})).towers);
}

TEST(ImageTokens, FollowEachFamilysProcessor) {
  struct Case {
    const char* config;
    ImageSize size;
    std::int64_t sequences, rows, tokens;
  };
  const std::vector<Case> cases{
      {"qwen2_5_vl", {300, 500}, 1, 4L * 11 * 18, 11L * 18},  // 10.7 and 17.9 tokens, to the nearest
      {"qwen2_5_vl", {70, 98}, 1, 4L * 2 * 4, 2L * 4},        // 2.5 and 3.5, to even
      {"qwen3_vl", {100, 100}, 1, 4L * 64, 64},               // enlarged to 65,536 pixels
      {"qwen3_vl", {8192, 8192}, 1, 4L * 128 * 128, 128L * 128},
      {"minimax_m3_vl", {1000, 2000}, 1, 4L * 16 * 33, 16L * 33},  // shrunk to 475 x 950
      {"mistral3", {300, 500}, 1, 4L * 11 * 18, 11L * 18},
      {"mistral3", {1000, 3080}, 1, 4L * 18 * 55, 18L * 55},  // halved, then padded
      {"kimi_k25", {3584, 3584}, 1, 16'384, 4096},
      {"llava", {100, 3000}, 1, 24L * 24 + 1, 24L * 24},
      {"gemma4, vision_config: {patch_size: 16}", {500, 2000}, 1, 280L * 9, 8L * 33},
      {"internvl", {500, 1000}, 2 + 1, 1025, 256},  // half of 2 x 4 tiles would stay empty
      {"internvl", {800, 1600}, 8 + 1, 1025, 256},
      {"llama4, vision_config: {image_size: 336}", {300, 336}, 1, 577, 144},
      {"llama4, vision_config: {image_size: 336}", {300, 700}, 3 + 1, 577, 144},
      {"llama4, vision_config: {image_size: 336}", {4000, 4000}, 16 + 1, 577, 144},
      {"mllama", {10, 10}, 1, 4L * 1032, 4L * 1025},
  };
  for (const Case& each : cases) {
    const ImageLayout layout =
        image_layout(*model_from(fmt::format("{{model_type: {}}}", each.config)).towers.vision, each.size);
    EXPECT_EQ(std::tuple(layout.sequences, layout.rows, layout.tokens),
              std::tuple(each.sequences, each.rows, each.tokens))
        << each.config << " at " << each.size.height << " x " << each.size.width;
  }
}

TEST(TowerPresets, HaveTheWeightsOfTheReleasedModels) {
  const Transformer qwen = model_from("qwen3-vl-8b");
  EXPECT_EQ(parameter_count(qwen) + tower_weights(qwen), 8'767'123'696);
  EXPECT_EQ(tower_weights(model_from("gemma-3-27b")), 423'060'336);
  EXPECT_EQ(tower_weights(model_from("llama-4-scout")), 871'932'416);
  EXPECT_EQ(tower_weights(model_from("gemma-3-1b")), 0);
}

TEST(TowerMap, StatesATowerAndChangesOne) {
  const Transformer model =
      model_from("{base: llama-3.2-1b, vision: {layers: 3, hidden: 40, heads: 2, patch_size: 5, merge: 2}}");
  const std::int64_t h = 40;
  const std::int64_t projector = (4 * h + 1) * 2048 + (2048L + 1) * 2048;
  EXPECT_EQ(tower_weights(model), (75 + 1) * h + 3 * (12 * h * h + 13 * h) + 2 * h + projector);
  EXPECT_EQ(parameter_count(model), parameter_count(model_from("llama-3.2-1b")));
  EXPECT_EQ(model_from("{base: qwen3-vl-8b, vision: {layers: 30}}").towers.vision->taps,
            (std::vector{8, 16, 24}));
  EXPECT_EQ(model_from("{base: qwen3-vl-8b, vision: false, name: qwen3-8b}"), model_from("qwen3-8b"));
}

TEST(TowerMap, ReadsBackFromWhatItWrites) {
  const Transformer gemma =
      model_from("{model_type: gemma4, vision_config: {patch_size: 8}, audio_config: {hidden_size: 64}}");
  ASSERT_TRUE(gemma.towers.vision && gemma.towers.audio);
  EXPECT_EQ(model_from(to_yaml(to_node(gemma))), gemma);
  EXPECT_NE(model_from("{base: gemma-3-4b, name: a, vision: {tokens: 64}}"),
            model_from("{base: gemma-3-4b, name: a}"));
}

TEST(TowerMap, RefusalsNameTheKeyAndTheRemedy) {
  const auto vision = [](std::string_view keys) {
    return model_from(fmt::format("{{base: gpt-2, vision: {{layers: 1, hidden: 8, heads: 2, {}}}}}", keys));
  };
  EXPECT_REFUSED(vision(""), "patch_size");
  EXPECT_REFUSED(vision("patch_size: 4, merg: 2"), "did you mean merge?");
  EXPECT_REFUSED(vision("patch_size: 4, sizing: fixed"), "image_size");
  EXPECT_REFUSED(vision("patch_size: 4, merge: 2, projector: [linear]"), "one merge or pool");
  EXPECT_REFUSED(vision("patch_size: 4, projector: [{gelu: 3}]"), "takes no width");
  EXPECT_REFUSED(model_from("{base: {model_type: t5}, hidden: 256}"), "encoder.tied_embeddings");
}

TEST(TowerConfigs, OneThatCannotBeCountedIsRefusedUntilItIsRemoved) {
  const std::vector<std::tuple<const char*, const char*, const char*>> cases{
      {"{model_type: idefics3, text_config: {model_type: llama}, vision_config: {hidden_size: 8}}",
       "vision_config", "vision"},
      {"{model_type: llama, mm_vision_tower: clip-vit}", "mm_vision_tower", "vision"},
      {"{model_type: llava, vision_config: {model_type: dinov2}}", "dinov2", "vision"},
      {"{model_type: internvl, vision_config: {image_size: [448, 224]}}", "no square", "vision"},
      {"{model_type: qwen2_audio, text_config: {model_type: qwen2}, audio_config: {d_model: 8}}",
       "audio_config", "audio"}};
  for (const auto& [config, cause, tower] : cases) {
    EXPECT_REFUSED(model_from(config), "config.json:1", cause, fmt::format("--{} false", tower));
    EXPECT_EQ(model_from(fmt::format("{{base: {}, {}: false}}", config, tower)).towers, Towers()) << config;
  }
}

TEST(TowerConfigs, TheOuterConfigDecidesWhetherEmbeddingsAreTied) {
  const auto is_tied = [](std::string_view type, std::string_view outer, std::string_view text) {
    return model_from(
               fmt::format(
                   "{{model_type: {}, tie_word_embeddings: {}, text_config: {{tie_word_embeddings: {}}}}}",
                   type, outer, text))
        .tied_embeddings;
  };
  EXPECT_TRUE(is_tied("internvl", "true", "false"));
  EXPECT_TRUE(is_tied("mistral3", "null", "false"));
  EXPECT_FALSE(is_tied("mistral3", "false", "true"));
  EXPECT_TRUE(is_tied("qwen2_5_vl", "false", "true"));
  EXPECT_FALSE(is_tied("qwen3_vl", "null", "true"));
  EXPECT_TRUE(is_tied("gemma3", "null", "false"));
  EXPECT_FALSE(is_tied("llama4", "true", "false"));
  EXPECT_FALSE(is_tied("mllama", "true", "true"));
}

// The weights that transformers 5.17 builds, beyond those of the family's defaults.
TEST(TowerConfigs, RareKeysAddWhatTheyAddInTransformers) {
  const auto weights = [](std::string_view type, std::string_view keys) {
    const Transformer model = model_from(fmt::format("{{model_type: {}, {}}}", type, keys));
    return parameter_count(model) + tower_weights(model);
  };
  for (const auto& [type, keys, more] : std::to_array<std::tuple<const char*, const char*, int>>({
           {"bart", "tie_word_embeddings: false", 3 * 50'265 * 1024},
           {"t5", "is_gated_act: true", 12 * 512 * 2048},
           {"mistral3", "multimodal_projector_bias: true", 2 * 5120},
           {"llama4", "vision_config: {vision_output_dim: 7681}", 5120},
           {"nemotron_h", "tie_word_embeddings: true", 0},
           {"ernie4_5", "head_dim: null", -18 * 1024 * 36 * 64},
       })) {
    EXPECT_EQ(weights(type, keys) - weights(type, ""), more) << type;
  }
}

}  // namespace
}  // namespace rankcast
