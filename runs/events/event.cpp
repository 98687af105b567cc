// Decodes events. Field numbers are those of TensorBoard's event.proto, summary.proto and tensor.proto.
#include "runs/events/event.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "runs/events/records.h"
#include "runs/events/wire.h"

namespace rankcast {
namespace {

using enum wire::Type;
using wire::key;
using wire::take_field;

/// The bytes of a string or a message within `message`; empty where it is absent.
std::string_view nested_field(std::string_view message, std::uint32_t number) {
  return take_field(message, number, Nested).value_or(wire::Field{}).bytes;
}

std::int64_t integer_field(std::string_view message, std::uint32_t number) {
  return static_cast<std::int64_t>(take_field(message, number, Varint).value_or(wire::Field{}).bits);
}

double from_float16(std::uint64_t bits) {
  const auto exponent = static_cast<int>((bits >> 10) & 0x1F);
  const auto fraction = static_cast<double>(bits & 0x3FF);
  const double sign = (bits & 0x8000) != 0 ? -1 : 1;
  if (exponent == 0) return sign * std::ldexp(fraction, -24);
  if (exponent < 0x1F) return sign * std::ldexp(1024 + fraction, exponent - 25);
  return fraction == 0 ? sign * std::numeric_limits<double>::infinity()
                       : std::numeric_limits<double>::quiet_NaN();
}

double from_bfloat16(std::uint64_t bits) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
}

template <class Number, class Word>
double from_bits(std::uint64_t bits) {
  return static_cast<double>(std::bit_cast<Number>(static_cast<Word>(bits)));
}

struct ElementType {
  std::int64_t dtype;
  std::size_t size;
  std::uint32_t list_field;  // holds the elements where tensor_content does not
  wire::Type list_type;
  double (*decode)(std::uint64_t bits);
};

constexpr auto kElementTypes = std::to_array<ElementType>({
    {1, 4, 5, Fixed32, from_bits<float, std::uint32_t>},
    {2, 8, 6, Fixed64, from_bits<double, std::uint64_t>},
    {3, 4, 7, Varint, from_bits<std::int32_t, std::uint32_t>},
    {9, 8, 10, Varint, from_bits<std::int64_t, std::uint64_t>},
    {14, 2, 13, Varint, from_bfloat16},
    {19, 2, 13, Varint, from_float16},
});

std::optional<std::uint64_t> raw_element(std::string_view bytes, const ElementType& type) {
  if (bytes.size() != type.size) return std::nullopt;
  if (type.size == 2) return little_endian<std::uint16_t>(bytes);
  return type.size == 4 ? little_endian<std::uint32_t>(bytes) : little_endian<std::uint64_t>(bytes);
}

/// The bits of the first element of the type's list, packed or not. An empty list stands for zeros.
std::optional<std::uint64_t> listed_element(std::string_view tensor, const ElementType& type) {
  if (std::string_view packed = nested_field(tensor, type.list_field); !packed.empty()) {
    return type.list_type == Varint ? wire::take_varint(packed) : raw_element(packed, type);
  }
  return take_field(tensor, type.list_field, type.list_type).value_or(wire::Field{}).bits;
}

bool has_one_element(std::string_view shape) {
  constexpr std::uint32_t kDimension = 2;
  constexpr std::uint32_t kSize = 1;
  while (const auto dimension = take_field(shape, kDimension, Nested)) {
    if (integer_field(dimension->bytes, kSize) != 1) return false;
  }
  return true;
}

std::optional<double> only_element(std::string_view tensor) {
  constexpr std::uint32_t kDtype = 1;
  constexpr std::uint32_t kShape = 2;
  constexpr std::uint32_t kContent = 4;
  const auto* type = std::ranges::find(kElementTypes, integer_field(tensor, kDtype), &ElementType::dtype);
  if (type == kElementTypes.end() || !has_one_element(nested_field(tensor, kShape))) return std::nullopt;
  const std::string_view content = nested_field(tensor, kContent);
  const auto bits = content.empty() ? listed_element(tensor, *type) : raw_element(content, *type);
  return bits ? std::optional(type->decode(*bits)) : std::nullopt;
}

void decode_value(std::string_view message, SummaryValue& value) {
  constexpr std::uint32_t kPluginData = 1;
  constexpr std::uint32_t kPluginName = 1;
  while (!message.empty()) {
    const wire::Field field = take_field(message);
    switch (field.key) {
      case key(1, Nested):
        value.tag = field.bytes;
        break;
      case key(2, Fixed32):  // simple_value
        value.number = from_bits<float, std::uint32_t>(field.bits);
        break;
      case key(8, Nested):
        value.is_tensor = true;
        value.number = only_element(field.bytes);
        break;
      case key(9, Nested):  // metadata
        value.plugin = nested_field(nested_field(field.bytes, kPluginData), kPluginName);
        break;
      default:
        break;
    }
  }
}

void decode_summary(std::string_view summary, std::vector<SummaryValue>& values) {
  constexpr std::uint32_t kValue = 1;
  while (const auto field = take_field(summary, kValue, Nested)) {
    SummaryValue& value = values.emplace_back();
    decode_value(field->bytes, value);
    if (!value.number && value.plugin.empty()) values.pop_back();
  }
}

void decode_fields(std::string_view message, SummaryEvent& event) {
  constexpr std::uint32_t kStatus = 1;
  constexpr std::int64_t kStart = 1;
  while (!message.empty()) {
    const wire::Field field = take_field(message);
    switch (field.key) {
      case key(1, Fixed64):
        event.wall_time = {std::bit_cast<double>(field.bits)};
        break;
      case key(2, Varint):
        event.step = static_cast<std::int64_t>(field.bits);
        break;
      case key(5, Nested):
        decode_summary(field.bytes, event.values);
        break;
      case key(7, Nested):  // session_log
        event.starts_session = integer_field(field.bytes, kStatus) == kStart;
        break;
      default:
        break;
    }
  }
}

}  // namespace

bool decode_event(std::string_view payload, SummaryEvent& event) {
  event.wall_time = {};
  event.step = 0;
  event.starts_session = false;
  event.values.clear();
  try {
    decode_fields(payload, event);
    return true;
  } catch (const wire::Malformed&) {
    return false;
  }
}

}  // namespace rankcast
