// What a recipe says about a model's vision tower: which parts it freezes, and how large its images are. The
// names are LLaMA-Factory's and ms-swift's, into which the other tables put theirs.
#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "base/one_of.h"
#include "base/text.h"
#include "base/values.h"
#include "job/tool_default.h"
#include "launch/recipe/checkpoint.h"
#include "launch/table.h"
#include "model/towers.h"

namespace rankcast::launch {
namespace {

constexpr std::string_view kTowerSettings = R"(
    freeze_vision_tower freeze_vit freeze_multi_modal_projector freeze_aligner freeze_language_model freeze_llm
    freeze_audio_tower image_m??_pixels m??_pixels image_size _images_a_sample video_m??_pixels video_fps
    video_maxlen media_dir)";

/// A checkpoint or a script for images says so in its name.
bool tells_of_images(const Node& name) {
  const std::string last = lower(std::filesystem::path(name.scalar()).filename().string());
  return std::ranges::any_of(split_words(last, "-_."), [](std::string_view word) {
    return is_one_of(word, {"vl", "vlm", "llava", "omni", "vision"});
  });
}

/// A script freezes nothing unasked, and PEFT adapts a tower's matrices where their names match.
void read_frozen_parts(Settings& settings, Findings& findings) {
  constexpr std::string_view kFrozen = "training.frozen";
  // Where a tool has no switch for an audio tower, it counts among the vision modules.
  constexpr auto kSwitches = std::to_array<Named<std::string_view>>({
      {"freeze_vision_tower|freeze_vit", "vision"},
      {"freeze_audio_tower|freeze_vision_tower|freeze_vit", "audio"},
      {"freeze_multi_modal_projector|freeze_aligner", "projector"},
      {"freeze_language_model|freeze_llm", "language"},
  });
  std::vector<std::string> parts;
  Place place = settings.by_default();
  for (const auto& [names, part] : kSwitches) {
    const Node* value = Reading(settings, findings).find(names, kFrozen);
    if (value == nullptr || (part == "audio" && findings.find("model.audio") == nullptr)) continue;
    if (!is_tool_default(value->place())) place = value->place();
    if (as_bool(*value)) parts.emplace_back(part);
  }
  findings.fix(kFrozen, placed(list_of(parts), place));
}

/// Returns whether the user states a limit.
bool read_image_limit(Reading& in) {
  constexpr std::string_view kSize = "training.image_size";
  const Node* limit = in.find("image_size", kSize);
  if (limit != nullptr) {
    in.findings().fix(kSize, *limit);
  } else if (limit = in.find("image_max_pixels|max_pixels", kSize); limit != nullptr) {
    const double side = std::sqrt(real(as_integer(*limit, 1, kLongestImageSide * kLongestImageSide)));
    in.fix(kSize, static_cast<std::int64_t>(std::ceil(side)), *limit);
  }
  return limit != nullptr && !is_tool_default(limit->place());
}

void read_tower(bool is_for_images, Settings& settings, Findings& findings) {
  Reading in(settings, findings);
  const bool has_images = read_image_limit(in) || is_for_images || settings.has("_takes_images");
  in.carry("_images_a_sample", "training.images");
  if (has_images && word_of(findings, "training.images").empty()) {
    in.assume("training.images", 1);
    findings.warnings.push_back(settings.file().text() +
                                ": only the dataset tells how many images a sample has, so one is assumed; "
                                "--images N states the most, with each frame of a video as one");
  }
  read_frozen_parts(settings, findings);
}

}  // namespace

void read_vision(const Node& checkpoint, Sources& sources, Findings& findings) {
  const Node& name = tells_of_images(checkpoint) ? checkpoint : sources.program;
  const bool is_wanted = word_of(findings, "model.vision") != "false";
  if (is_wanted && findings.find("model.vision") != nullptr) {
    read_tower(tells_of_images(name), sources.trainer, findings);
  } else if (is_wanted && tells_of_images(name) && findings.overrides.find("model") != nullptr) {
    findings.warnings.push_back(fmt::format("{}: {} is for images, but the model of --model has no tower",
                                            name.place().text(), excerpt(name.scalar())));
  } else if (is_wanted && tells_of_images(name) && findings.find("model.layers") != nullptr) {
    findings.unmodelled("vision", name.place(),
                        "the name tells of a vision tower, but no config.json or preset gives its shape");
  }
  // They do nothing to a model without a tower, and those of videos count only where the dataset has some.
  sources.trainer.take(kTowerSettings);
}

}  // namespace rankcast::launch
