// The keys of `training`, `parallel` and `rollout`, each tied to its field of a `Job`.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/key_info.h"
#include "base/node.h"
#include "base/path.h"
#include "job/job.h"
#include "job/keys/key_set.h"

namespace rankcast {

/// A layout key is settled before a profile's variants are tried.
enum class KeyScope : std::uint8_t {
  AnyJob,
  AnyLayout,
  Model,  // these two mean nothing for a program
  Layout,
};

struct Setting {
  KeyInfo info;
  KeyScope scope = KeyScope::Model;
  std::int64_t least = 0;
  std::int64_t most = 0;
  bool decimal = false;                 // a count where 4M is four million
  std::vector<std::string_view> words;  // `info.choices` and their other spellings

  const void* field = nullptr;  // the `tag` of its path
  void (*read)(const Setting& self, const Node& value, const Path& folder, Job& job) = nullptr;
  Node (*write)(const Job& job) = nullptr;  // null unless `has_value`
  bool (*has_value)(const Job& job) = nullptr;
  void (*copy)(const Job& from, Job& to) = nullptr;
  double (*number)(const Job& job) = nullptr;  // what conditions compare; the bits of a set

  [[nodiscard]] bool is_layout() const { return scope == KeyScope::Layout || scope == KeyScope::AnyLayout; }
  [[nodiscard]] bool applies_to(const Job& job) const { return !job.program || scope <= KeyScope::AnyLayout; }
  [[nodiscard]] bool is_of_rollout() const { return info.name.starts_with("rollout."); }
  /// Without the section, "overlap.tp", but for the rollout's keys, whose words the other sections use too.
  [[nodiscard]] std::string_view short_name() const {
    return is_of_rollout() ? info.name : info.name.substr(info.name.find('.') + 1);
  }
};

std::span<const Setting> settings();

/// The key that is written `word` inside the map `parent` ("training", "parallel.overlap").
std::optional<JobKey> setting_in(std::string_view parent, std::string_view word);
/// By its full or its short name: "parallel.overlap.tp", "overlap.tp", "vpp".
std::optional<JobKey> find_setting(std::string_view name);

struct StatedValue {
  JobKey key = 0;
  const Node* value = nullptr;
};

/// The keys in `map`, which is the section `parent` or, where that is empty, holds short names of both
/// sections. Refuses an unknown key, and two spellings of one.
std::vector<StatedValue> stated_values(const Node& map, std::string_view parent);

// A key is named in code by the path of members that leads to its field, at any depth:
// `<&Training::lora, &Lora::rank>`. A path may start at any struct that has a usual place in the job, so that
// `<&Lora::rank>` names the same key.

template <class Pointer>
struct FieldTraits;
template <class Struct, class Value>
struct FieldTraits<Value Struct::*> {
  using Owner = Struct;
  using Type = Value;
};

template <class Struct>
inline constexpr auto kUsualPlace = nullptr;
template <>
inline constexpr auto kUsualPlace<Training> = &Job::training;
template <>
inline constexpr auto kUsualPlace<Parallel> = &Job::parallel;
template <>
inline constexpr auto kUsualPlace<Overlap> = &Parallel::overlap;
template <>
inline constexpr auto kUsualPlace<Lora> = &Training::lora;
template <>
inline constexpr auto kUsualPlace<FusedKernels> = &Training::fused;
template <>
inline constexpr auto kUsualPlace<FakeQuant> = &Training::fake_quant;
template <>
inline constexpr auto kUsualPlace<Rollout> = &Job::rollout;

namespace key_path {

/// Steps into a section. Writing to an optional one that is left out makes it, and reading gives its
/// defaults.
template <class Section>
Section& entered(Section& section) {
  return section;  // NOLINT(bugprone-return-const-ref-from-parameter): it is a member of a job
}
template <class Section>
Section& entered(std::optional<Section>& section) {
  return section ? *section : section.emplace();
}
template <class Section>
const Section& entered(const std::optional<Section>& section) {
  static const Section defaults;
  return section ? *section : defaults;
}

template <auto First, auto... Rest>
struct FromJob {
  template <class Struct>
  static auto& field(Struct& from) {
    if constexpr (sizeof...(Rest) == 0) {
      return from.*First;
    } else {
      return FromJob<Rest...>::field(entered(from.*First));
    }
  }

  /// Whether no section on the way is left out.
  template <class Struct>
  static bool exists(const Struct& from) {
    if constexpr (sizeof...(Rest) == 0) {
      return true;
    } else {
      if constexpr (requires { (from.*First).has_value(); }) {
        if (!(from.*First)) return false;
      }
      return FromJob<Rest...>::exists(entered(from.*First));
    }
  }

  /// Its address tells one field from another. It is not const, so that no linker merges two of them.
  static inline char tag = 0;
};

template <auto First, auto... Rest>
auto completed() {
  using Owner = FieldTraits<decltype(First)>::Owner;
  if constexpr (std::is_same_v<Owner, Job>) {
    return FromJob<First, Rest...>();
  } else {
    return completed<kUsualPlace<Owner>, First, Rest...>();
  }
}

}  // namespace key_path

template <auto... Path>
using KeyPath = decltype(key_path::completed<Path...>());

template <auto... Path, class AnyJob>
auto& field_of(AnyJob& job) {
  return KeyPath<Path...>::field(job);
}

template <auto... Path>
using FieldType = std::remove_reference_t<decltype(field_of<Path...>(std::declval<Job&>()))>;

JobKey key_of_tag(const void* tag);

template <auto... Path>
JobKey key_of() {
  static const JobKey key = key_of_tag(&KeyPath<Path...>::tag);
  return key;
}

}  // namespace rankcast
