// Finds a preset by its name, or by the name of its repository on the Hugging Face hub.
#include "model/transformer_presets.h"

#include <algorithm>
#include <array>
#include <functional>

#include "base/ascii.h"
#include "base/document.h"
#include "base/embedded.h"
#include "base/text.h"
#include "model/transformer_map.h"
#include "model/transformer_reader.h"

namespace rankcast {
namespace {

constexpr std::string_view kFolder = "configs/models";

constexpr std::string_view kSeparators = "-_ ";

/// A separator stays only between two digits, as gemma-31b is not gemma-3-1b.
std::string without_separators(std::string_view name) {
  const std::string plain = lower(name);
  std::string letters;
  for (const std::string_view part : split_words(plain, kSeparators)) {
    if (!letters.empty() && is_digit(letters.back()) && is_digit(part.front())) letters += '-';
    letters += part;
  }
  return letters;
}

/// The version and the size in a name without separators: "2.5-7" of qwen2.5-7b.
std::string numbers_of(std::string name) {
  std::erase_if(name, [](char c) { return is_alphanumeric(c) && !is_digit(c); });
  return name;
}

const Node& preset_file(const std::string& family) {
  return *embedded_document(fmt::format("{}/{}.yaml", kFolder, family));
}

const Node* find_entry(std::string_view name) {
  static const std::vector<std::string> families = [] {
    std::vector<std::string> names = embedded_names(kFolder);
    std::ranges::stable_sort(names, std::greater{}, [](const std::string& family) { return family.size(); });
    return names;
  }();
  const std::string wanted = without_separators(name);
  for (const std::string& family : families) {
    if (!wanted.starts_with(without_separators(family))) continue;
    for (const Node& entry : preset_file(family).children()) {
      if (without_separators(entry.key()) == wanted) return &entry;
    }
  }
  return nullptr;
}

/// Parts of a repository's name that tell how the weights were tuned or saved, and not their shape.
bool says_nothing_of_shape(std::string_view part) {
  constexpr auto kWords = std::to_array<std::string_view>({"meta", "nvidia", "instruct", "chat", "base", "hf",
                                                           "it", "pt", "thinking", "2407", "2507", "0324",
                                                           "0528", "0905", "2512", "1124", "bf16"});
  return std::ranges::find(kWords, part) != kWords.end();
}

/// Releases of one shape may differ in their context, for which an inference engine wants room.
Transformer with_context_of(std::string_view repository, Transformer model) {
  const Constants own = constants_of_preset(repository);
  Constants constants = constants_of(model);
  if (own["context"].empty() || own["context"] == constants["context"]) return model;
  constants.values["context"] = own["context"];
  model.constants = std::move(constants);
  return model;
}

}  // namespace

std::optional<Transformer> find_model_preset(std::string_view name) {
  const Node* entry = find_entry(name);
  if (entry == nullptr) return std::nullopt;
  const Node* base = entry->find("base");
  Transformer model =
      read_model_map(*entry, base != nullptr ? find_model_preset(base->scalar()) : std::nullopt);
  model.name = entry->key();
  return model;
}

std::optional<Transformer> find_preset_of_repository(std::string_view repository) {
  const std::string words = lower(repository);
  std::string name;
  for (const std::string_view part : split_words(words, kSeparators)) {
    if (!says_nothing_of_shape(part)) name.append("-").append(part);
  }
  if (auto model = find_model_preset(name)) return with_context_of(words, std::move(*model));
  // A preset without a version is the first release.
  constexpr std::string_view kFirstRelease = "v0.1";
  if (!name.ends_with(kFirstRelease)) return std::nullopt;
  return find_model_preset(name.substr(0, name.size() - kFirstRelease.size()));
}

std::optional<std::string> misspelt_preset(std::string_view name) {
  constexpr std::size_t kMostStrayLetters = 2;
  const std::string typed = without_separators(name);
  const std::vector<std::string> presets = model_presets();
  std::vector<std::string_view> alike;
  for (const std::string& preset : presets) {
    const std::string own = without_separators(preset);
    if (numbers_of(own) == numbers_of(typed) && typed.size() <= own.size() + kMostStrayLetters)
      alike.emplace_back(preset);
  }
  const std::optional<std::string_view> near = nearest(name, alike);
  return near ? std::optional<std::string>(*near) : std::nullopt;
}

bool publishes_presets(std::string_view owner) {
  constexpr auto kOwners = std::to_array<std::string_view>(
      {"allenai", "codellama", "llava-hf", "xiaomimimo", "deepseek-ai", "google", "huggingfaceh4",
       "huggingfacetb", "ibm-granite", "meta-llama", "microsoft", "minimaxai", "mistralai", "moonshotai",
       "nvidia", "openai", "openai-community", "qwen", "zai-org"});
  return std::ranges::any_of(kOwners, [&](std::string_view known) { return same_word(known, owner); });
}

std::vector<std::string> model_presets() {
  std::vector<std::string> families = embedded_names(kFolder);
  std::ranges::sort(families);
  std::vector<std::string> names;
  for (const std::string& family : families) {
    for (const Node& entry : preset_file(family).children()) names.push_back(entry.key());
  }
  return names;
}

}  // namespace rankcast
