#include "job/profile/profile.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <ranges>
#include <utility>

#include "base/document.h"
#include "base/embedded.h"
#include "base/text.h"
#include "base/values.h"
#include "job/keys/notation.h"
#include "job/loader.h"
#include "job/stored_names.h"

namespace rankcast {
namespace {

constexpr std::string_view kFolder = "configs/frameworks";
constexpr std::size_t kMostVariants =
    64;  // with a behaviour, each a bit of the key that behaviours are kept by
constexpr int kDeepestBase = 16;

/// A profile's document, and where it came from.
struct Source {
  std::string name;
  Path file;  // without a name for a preset
  std::shared_ptr<const Node> document;
};

const std::vector<std::string>& preset_names() {
  static const std::vector<std::string> names = embedded_names(kFolder);
  return names;
}

const Node& preset_document(std::string_view name) {
  return *embedded_document(fmt::format("{}/{}.yaml", kFolder, name));
}

Source preset_source(const std::string& name) {
  return {name, {}, std::shared_ptr<const Node>(std::shared_ptr<void>(), &preset_document(name))};
}

const std::string* find_preset(std::string_view word) {
  const auto found =
      std::ranges::find_if(preset_names(), [&](const std::string& name) { return same_word(name, word); });
  if (found != preset_names().end()) return &*found;
  for (const std::string& name : preset_names()) {
    const Node* aliases = preset_document(name).find("aliases");
    const auto is_word = [&](const Node& alias) { return same_word(alias.scalar(), word); };
    if (aliases != nullptr && std::ranges::any_of(aliases->children(), is_word)) return &name;
  }
  return nullptr;
}

Source find_source(const Node& framework, const Path& folder) {
  const std::string& word = as_text(framework);
  if (const std::string* name = find_preset(word)) return preset_source(*name);
  if (word.find_first_of("./") == std::string::npos) {
    const std::vector<std::string_view> known(preset_names().begin(), preset_names().end());
    fail(framework.place(), "unknown framework '{}'; {}", excerpt(word), suggestion(word, known));
  }
  const Path file = existing_file(framework, folder);
  return {file.name.stem().string(), file, std::make_shared<const Node>(load_document(file))};
}

void read_defaults(const Node& map, ProfileVariant& variant) {
  Job values;
  for (const auto& [key, value] : stated_values(map, {})) {
    const Setting& setting = settings()[key];
    setting.read(setting, *value, {}, values);
    if (key == key_of<&Training::framework>() || values.parallel.schedule == ScheduleKind::File) {
      fail(value->place(), "{} = '{}' cannot be a profile's default; state it in the job", value->key(),
           excerpt(value->scalar()));
    }
    if (setting.is_layout() && !variant.always) {
      fail(value->place(), "{} is settled before variants are tried; move it to the profile's own defaults",
           value->key());
    }
    variant.keys.push_back(key);
  }
  variant.values = std::make_shared<const Job>(std::move(values));
}

ProfileVariant read_variant(Fields& fields, const std::string& profile, const Node* when) {
  ProfileVariant variant{.when = when != nullptr ? Condition(*when) : Condition(),
                         .always = when == nullptr,
                         .profile = profile};
  if (const Node* defaults = fields.optional("defaults")) read_defaults(*defaults, variant);
  if (const Node* behaviour = fields.optional("behaviour")) {
    Behaviour scratch;  // so that a misspelt key shows before a job meets the variant
    apply_behaviour(*behaviour, scratch);
    variant.behaviour = *behaviour;
  }
  return variant;
}

void read_variants(Fields& fields, const std::string& name, FrameworkProfile& profile) {
  ProfileVariant own = read_variant(fields, name, nullptr);
  // A profile's own default also beats what a variant of its base says.
  for (ProfileVariant& inherited : profile.variants) {
    std::erase_if(inherited.keys, [&](JobKey key) { return std::ranges::count(own.keys, key) != 0; });
  }
  profile.variants.push_back(std::move(own));
  const Node* list = fields.optional("variants");
  if (list == nullptr) return;
  for (const Node& item : as_list(*list)) {
    Fields variant(item);
    profile.variants.push_back(read_variant(variant, name, &variant.required("when")));
    variant.finish();
  }
}

void read_rules(const Node* list, LaunchRule::Verdict verdict, FrameworkProfile& profile) {
  if (list == nullptr) return;
  for (const Node& item : as_list(*list)) {
    Fields fields(item);
    LaunchRule rule{verdict, Condition(fields.required("when")), as_text(fields.required("reason")),
                    as_text(fields.required("remedy"))};
    const Node* exempt = fields.optional("except");
    if (exempt == nullptr || std::ranges::count(profile.chain, as_text(*exempt)) == 0)
      profile.rules.push_back(std::move(rule));
    fields.finish();
  }
}

auto with_behaviour(const FrameworkProfile& profile) {
  return std::views::filter(profile.variants,
                            [](const ProfileVariant& variant) { return !variant.behaviour.is_null(); });
}

/// Notes what a calibration needs to know of the profile whose variants start at `first`.
void note_behaviour(const Source& source, std::size_t first, FrameworkProfile& profile) {
  std::vector<Behaviour>& plain = profile.plain_behaviours;
  if (plain.empty()) apply_behaviour(profile.variants.front().behaviour, plain.emplace_back());
  plain.insert(plain.begin(), Behaviour(plain.front()));
  for (const ProfileVariant& variant : std::span(profile.variants).subspan(first)) {
    if (variant.behaviour.is_null()) continue;
    if (variant.always) apply_behaviour(variant.behaviour, plain.front());
    if (source.file.name.empty()) continue;
    for (const Node& value : variant.behaviour.children())
      profile.own_behaviour_keys.emplace_back(current_name(value.key()));
  }
}

/// Adds a profile's base, and then the profile. Rules are skipped where a descendant has dropped them.
void add_source(const Source& source, bool with_rules, FrameworkProfile& profile) {
  Fields fields(*source.document);
  profile.chain.push_back(source.name);
  if (const Node* description = fields.optional("description")) as_text(*description);
  if (source.file.name.empty()) fields.optional("aliases");
  const Node* inherits_rules = fields.optional("inherits_rules");
  if (const Node* base = fields.optional("base")) {
    if (profile.chain.size() > kDeepestBase) {
      fail(base->place(), "base = '{}' leads round in a circle; start from a preset such as megatron",
           excerpt(base->scalar()));
    }
    add_source(find_source(*base, source.file.folder()),
               with_rules && (inherits_rules == nullptr || as_bool(*inherits_rules)), profile);
  }
  if (const Node* measured = fields.optional("measured")) profile.measured = as_bool(*measured);
  profile.engines.clear();
  if (const Node* engines = source.file.name.empty() ? fields.optional("engines") : nullptr) {
    for (const Node& other : engines->children())
      profile.engines.emplace_back(as_enum<Engine>(Node::text(other.key())), as_text(other));
  }
  const std::size_t inherited = profile.variants.size();
  read_variants(fields, source.name, profile);
  note_behaviour(source, inherited, profile);
  const auto count = static_cast<std::size_t>(std::ranges::distance(with_behaviour(profile)));
  if (count > kMostVariants) {
    fail(source.document->place(),
         "the profile and its bases have {} variants with a behaviour; the limit is {}", count,
         kMostVariants);
  }
  using enum LaunchRule::Verdict;
  for (const auto& [key, verdict] : {std::pair{"refuses", Refused},
                                     {"needs_release", NeedsRelease},
                                     {"needs_fork", NeedsFork},
                                     {"warns", Warned}}) {
    const Node* list = fields.optional(key);
    if (with_rules) read_rules(list, verdict, profile);
  }
  fields.finish();
}

std::shared_ptr<const FrameworkProfile> compile(const Source& source) {
  auto profile = std::make_shared<FrameworkProfile>();
  if (!source.file.name.empty()) {
    profile->file = std::filesystem::absolute(source.file.name).string();
    profile->measured = false;  // unless it, or a base, says otherwise
  }
  Fields common(common_profile());
  read_variants(common, {}, *profile);
  add_source(source, true, *profile);
  std::ranges::stable_sort(profile->rules, {}, &LaunchRule::verdict);
  return profile;
}

}  // namespace

std::string LaunchRule::message(const Job& job) const {
  // By `Verdict`.
  static constexpr auto kLinks = std::to_array<std::string_view>(
      {"refuses", "needs a fork or another release for", "needs a fork for", "with"});
  return fmt::format("{} {} {}: {}; {}", job.training.framework, kLinks.at(static_cast<std::size_t>(verdict)),
                     when.describe(job), reason, remedy);
}

const Behaviour& FrameworkProfile::behaviour(const Job& job) const {
  std::uint64_t holding = 0;
  for (int i = 0; const ProfileVariant& variant : with_behaviour(*this))
    holding |= std::uint64_t{variant.when.holds(job)} << i++;
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = behaviours_.find(holding); found != behaviours_.end()) return found->second;
  }
  Behaviour result;
  for (int i = 0; const ProfileVariant& variant : with_behaviour(*this)) {
    if ((holding >> i++ & 1U) != 0) apply_behaviour(variant.behaviour, result);
  }
  const std::unique_lock lock(mutex_);
  return behaviours_.try_emplace(holding, result).first->second;
}

std::shared_ptr<const FrameworkProfile> preset_profile(std::string_view name) {
  static std::mutex mutex;
  static std::map<const std::string*, std::shared_ptr<const FrameworkProfile>> compiled;
  const std::string* preset = find_preset(name);
  if (preset == nullptr) return nullptr;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<const FrameworkProfile>& profile = compiled[preset];
  if (!profile) profile = compile(preset_source(*preset));
  return profile;
}

std::shared_ptr<const FrameworkProfile> load_profile(const Node& framework, const Path& folder) {
  if (std::shared_ptr<const FrameworkProfile> preset = preset_profile(as_text(framework))) return preset;
  return compile(find_source(framework, folder));
}

std::vector<FrameworkPreset> framework_presets() {
  std::vector<FrameworkPreset> presets;
  for (const std::string& name : preset_names()) {
    presets.push_back({name, as_text(Fields(preset_document(name)).required("description"))});
  }
  return presets;
}

}  // namespace rankcast
