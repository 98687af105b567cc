// How the type of a field decides the way that its key is read, written and compared.
#pragma once

#include <algorithm>
#include <concepts>
#include <string>
#include <utility>

#include "base/text.h"
#include "base/values.h"
#include "job/keys/notation.h"
#include "job/keys/table.h"

namespace rankcast {

template <class T>
struct Codec;

template <>
struct Codec<bool> {
  static void describe(Setting& setting) { setting.info.kind = KeyInfo::Kind::Boolean; }
  static bool read(const Setting& /*setting*/, const Node& node) { return as_bool(node); }
  static Node write(bool value) { return Node::boolean(value); }
  static double number(bool value) { return value ? 1 : 0; }
};

template <std::signed_integral Integer>
struct Codec<Integer> {
  static void describe(Setting& setting) {
    if (setting.info.kind != KeyInfo::Kind::Count) setting.info.kind = KeyInfo::Kind::Integer;
  }
  static Integer read(const Setting& setting, const Node& node) {
    const auto as_count = setting.decimal ? as_amount : as_length;
    const auto as_value = setting.info.kind == KeyInfo::Kind::Count ? as_count : as_integer;
    return static_cast<Integer>(as_value(node, setting.least, setting.most));
  }
  static Node write(Integer value) { return Node::integer(value); }
  static double number(Integer value) { return static_cast<double>(value); }
};

template <>
struct Codec<double> {
  static void describe(Setting& setting) { setting.info.kind = KeyInfo::Kind::Number; }
  static double read(const Setting& setting, const Node& node) {
    const double value =
        as_number(node, static_cast<double>(setting.least), static_cast<double>(setting.most));
    if (value == 0) fail(node.place(), "{} is 0; use a number above 0", node.key());
    return value;
  }
  static Node write(double value) { return Node::number(value); }
  static double number(double value) { return value; }
};

template <class Enum>
  requires std::is_enum_v<Enum>
struct Codec<Enum> {
  static constexpr auto kNames = names_of(Enum{});

  /// A key that lists no choices takes all of the enum's.
  static void describe(Setting& setting) {
    std::vector<std::string_view>& choices = setting.info.choices;
    const bool takes_all = choices.empty();
    setting.info.kind = KeyInfo::Kind::Choice;
    for (const auto& [word, value] : kNames) {
      if (takes_all && word == name_of(value)) choices.push_back(word);
      if (std::ranges::count(choices, name_of(value)) != 0) setting.words.push_back(word);
    }
  }
  static std::optional<Enum> find(std::string_view word) {
    for (const auto& entry : kNames) {
      if (same_word(entry.name, word)) return entry.value;
    }
    return std::nullopt;
  }
  static Enum read(const Setting& setting, const Node& node) {
    const std::optional<Enum> value = find(as_text(node));
    if (value && std::ranges::count(setting.info.choices, name_of(*value)) != 0) return *value;
    return find(setting.info.choices[as_choice(node, setting.info.choices)]).value_or(Enum{});
  }
  static Node write(Enum value) { return Node::word(name_of(value)); }
  static double number(Enum value) { return static_cast<int>(value) + 1; }  // 0 is an empty optional
};

/// A switch that also takes the name of a kernel.
template <>
struct Codec<FusedLoss> {
  static void describe(Setting& setting) {
    setting.info.kind = KeyInfo::Kind::Boolean;
    setting.info.choices = {name_of(FusedLoss::Native), name_of(FusedLoss::OnFp32Logits)};
  }
  static FusedLoss read(const Setting& /*setting*/, const Node& node) {
    for (const FusedLoss kernel : {FusedLoss::Native, FusedLoss::OnFp32Logits}) {
      if (same_word(as_text(node), name_of(kernel))) return kernel;
    }
    return as_bool(node) ? FusedLoss::On : FusedLoss::Off;
  }
  static Node write(FusedLoss value) {
    if (value > FusedLoss::On) return Node::word(name_of(value));
    return Node::boolean(value == FusedLoss::On);
  }
  static double number(FusedLoss value) { return static_cast<int>(value); }
};

template <class T>
struct Codec<std::optional<T>> : Codec<T> {
  static Node write(const std::optional<T>& value) { return value ? Codec<T>::write(*value) : Node(); }
  static double number(const std::optional<T>& value) { return value ? Codec<T>::number(*value) : 0; }
};

/// PEFT's all-linear leaves the head out.
constexpr bool is_part_of_all(LoraTarget target) { return target != LoraTarget::Head; }
constexpr bool is_part_of_all(auto /*choice*/) { return true; }

/// A list, one word, words with commas between them, `none` or `all`.
template <class Enum>
struct Codec<EnumSet<Enum>> {
  static void describe(Setting& setting) {
    Codec<Enum>::describe(setting);
    setting.info.kind = KeyInfo::Kind::List;
  }
  static EnumSet<Enum> read(const Setting& setting, const Node& node) {
    EnumSet<Enum> set;
    const Node items = as_items(node, ',');
    for (const Node& item : items.children()) {
      if (same_word(as_text(item), "all") || same_word(item.scalar(), "all-linear")) {
        for (const auto& [word, value] : Codec<Enum>::kNames) {
          if (is_part_of_all(value) && std::ranges::count(setting.info.choices, word) != 0) set.insert(value);
        }
      } else if (!same_word(item.scalar(), "none")) {
        set.insert(Codec<Enum>::read(setting, item));
      }
    }
    return set;
  }
  static Node write(EnumSet<Enum> set) {
    Node list = Node::list();
    for (const auto& [word, value] : Codec<Enum>::kNames) {
      if (set.contains(value) && word == name_of(value)) list.push(Codec<Enum>::write(value));
    }
    return list;
  }
  static double number(EnumSet<Enum> set) { return set.bits; }
};

/// For values that conditions cannot compare.
struct TextCodec {
  static void describe(Setting& setting) { setting.info.kind = KeyInfo::Kind::Text; }
};

template <>
struct Codec<std::string> : TextCodec {
  static std::string read(const Setting& /*setting*/, const Node& node) { return as_text(node); }
  static Node write(const std::string& text) { return Node::text(text); }
};

template <>
struct Codec<RankOrder> : TextCodec {
  static RankOrder read(const Setting& /*setting*/, const Node& node) { return read_order(node); }
  static Node write(const RankOrder& order) { return order_to_node(order); }
};

template <>
struct Codec<ImageSize> {
  static void describe(Setting& setting) { setting.info.kind = KeyInfo::Kind::Any; }
  static ImageSize read(const Setting& /*setting*/, const Node& node) { return read_image_size(node); }
  static Node write(ImageSize size) { return image_size_to_node(size); }
  static double number(ImageSize size) { return real(std::max(size.height, size.width)); }
};

template <>
struct Codec<std::vector<int>> {
  static void describe(Setting& setting) { setting.info.kind = KeyInfo::Kind::Any; }
  static std::vector<int> read(const Setting& /*setting*/, const Node& node) { return read_split(node); }
  static Node write(const std::vector<int>& split) { return split_to_node(split); }
};

constexpr bool is_set(const auto& /*value*/) { return true; }
template <class T>
constexpr bool is_set(const std::optional<T>& value) {
  return value.has_value();
}

/// What a row of the table says beside its name and help.
struct SettingOptions {
  KeyScope scope = KeyScope::Model;
  KeyInfo::Kind kind = KeyInfo::Kind::Text;  // only `Count` needs saying
  bool decimal = false;
  std::int64_t least = 1;
  std::int64_t most = kLargestCount;
  std::vector<std::string_view> choices;
  std::vector<std::string_view> aliases;
};

template <auto... Path>
Setting setting(std::string_view name, std::string_view help, SettingOptions options = {}) {
  using FieldCodec = Codec<FieldType<Path...>>;
  Setting row{.info = {name, options.kind, help, std::move(options.choices), std::move(options.aliases)},
              .scope = options.scope,
              .least = options.least,
              .most = options.most,
              .decimal = options.decimal,
              .field = &KeyPath<Path...>::tag};
  FieldCodec::describe(row);
  row.read = [](const Setting& self, const Node& value, const rankcast::Path& /*folder*/, Job& job) {
    field_of<Path...>(job) = FieldCodec::read(self, value);
  };
  row.write = [](const Job& job) {
    return !KeyPath<Path...>::exists(job) ? Node() : FieldCodec::write(field_of<Path...>(job));
  };
  row.has_value = [](const Job& job) {
    return KeyPath<Path...>::exists(job) && is_set(field_of<Path...>(job));
  };
  row.copy = [](const Job& from, Job& to) { field_of<Path...>(to) = field_of<Path...>(from); };
  if constexpr (requires { FieldCodec::number; }) {
    row.number = [](const Job& job) { return FieldCodec::number(field_of<Path...>(job)); };
  }
  return row;
}

}  // namespace rankcast
