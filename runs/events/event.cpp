// Decodes events. Field numbers are those of TensorBoard's event.proto, summary.proto and tensor.proto.
#include "runs/events/event.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <protozero/pbf_reader.hpp>

#include "runs/events/records.h"

namespace rankcast {
namespace {

using Message = protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

constexpr std::uint32_t varint(std::uint32_t field) { return protozero::tag_and_type(field, Wire::varint); }
constexpr std::uint32_t fixed32(std::uint32_t field) { return protozero::tag_and_type(field, Wire::fixed32); }
constexpr std::uint32_t fixed64(std::uint32_t field) { return protozero::tag_and_type(field, Wire::fixed64); }
constexpr std::uint32_t nested(std::uint32_t field) {
  return protozero::tag_and_type(field, Wire::length_delimited);
}

std::string_view bytes_of(Message& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

/// The bytes of a string or a message within `message`; empty where it is absent.
std::string_view nested_field(std::string_view message, std::uint32_t field) {
  Message reader(message.data(), message.size());
  return reader.next(field, Wire::length_delimited) ? bytes_of(reader) : std::string_view();
}

std::int64_t integer_field(Message message, std::uint32_t field) {
  return message.next(field, Wire::varint) ? message.get_int64() : 0;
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
  Wire wire;
  double (*decode)(std::uint64_t bits);
};

constexpr auto kElementTypes = std::to_array<ElementType>({
    {1, 4, 5, Wire::fixed32, from_bits<float, std::uint32_t>},
    {2, 8, 6, Wire::fixed64, from_bits<double, std::uint64_t>},
    {3, 4, 7, Wire::varint, from_bits<std::int32_t, std::uint32_t>},
    {9, 8, 10, Wire::varint, from_bits<std::int64_t, std::uint64_t>},
    {14, 2, 13, Wire::varint, from_bfloat16},
    {19, 2, 13, Wire::varint, from_float16},
});

std::optional<std::uint64_t> raw_element(std::string_view bytes, const ElementType& type) {
  if (bytes.size() != type.size) return std::nullopt;
  if (type.size == 2) return little_endian<std::uint16_t>(bytes);
  return type.size == 4 ? little_endian<std::uint32_t>(bytes) : little_endian<std::uint64_t>(bytes);
}

/// The bits of the first element of the type's list, packed or not. An empty list stands for zeros.
std::optional<std::uint64_t> listed_element(Message tensor, const ElementType& type) {
  if (!tensor.next(type.list_field)) return 0;
  if (tensor.wire_type() == Wire::length_delimited) {
    if (type.wire != Wire::varint) return raw_element(bytes_of(tensor), type);
    const auto elements = tensor.get_packed_uint64();
    return elements.empty() ? 0 : elements.front();
  }
  if (tensor.wire_type() != type.wire) return std::nullopt;
  if (type.wire == Wire::varint) return tensor.get_uint64();
  return type.wire == Wire::fixed32 ? tensor.get_fixed32() : tensor.get_fixed64();
}

bool has_one_element(std::string_view shape) {
  constexpr std::uint32_t kDimension = 2;
  constexpr std::uint32_t kSize = 1;
  for (Message reader(shape.data(), shape.size()); reader.next(kDimension, Wire::length_delimited);) {
    if (integer_field(reader.get_message(), kSize) != 1) return false;
  }
  return true;
}

std::optional<double> only_element(std::string_view tensor) {
  constexpr std::uint32_t kDtype = 1;
  constexpr std::uint32_t kShape = 2;
  constexpr std::uint32_t kContent = 4;
  const Message message(tensor.data(), tensor.size());
  const auto* type = std::ranges::find(kElementTypes, integer_field(message, kDtype), &ElementType::dtype);
  if (type == kElementTypes.end() || !has_one_element(nested_field(tensor, kShape))) return std::nullopt;
  const std::string_view content = nested_field(tensor, kContent);
  const auto bits = content.empty() ? listed_element(message, *type) : raw_element(content, *type);
  return bits ? std::optional(type->decode(*bits)) : std::nullopt;
}

SummaryValue decode_value(Message message) {
  constexpr std::uint32_t kPluginData = 1;
  constexpr std::uint32_t kPluginName = 1;
  SummaryValue value;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case nested(1):
        value.tag = bytes_of(message);
        break;
      case fixed32(2):  // simple_value
        value.number = message.get_float();
        break;
      case nested(8):
        value.is_tensor = true;
        value.number = only_element(bytes_of(message));
        break;
      case nested(9):  // metadata
        value.plugin = nested_field(nested_field(bytes_of(message), kPluginData), kPluginName);
        break;
      default:
        message.skip();
    }
  }
  return value;
}

void decode_fields(Message message, SummaryEvent& event) {
  constexpr std::uint32_t kValue = 1;
  constexpr std::uint32_t kStatus = 1;
  constexpr std::int64_t kStart = 1;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case fixed64(1):
        event.wall_time = {message.get_double()};
        break;
      case varint(2):
        event.step = message.get_int64();
        break;
      case nested(5):
        for (Message summary = message.get_message(); summary.next(kValue, Wire::length_delimited);) {
          const SummaryValue value = decode_value(summary.get_message());
          if (value.number || !value.plugin.empty()) event.values.push_back(value);
        }
        break;
      case nested(7):  // session_log
        event.starts_session = integer_field(message.get_message(), kStatus) == kStart;
        break;
      default:
        message.skip();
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
    decode_fields(Message(payload.data(), payload.size()), event);
    return true;
  } catch (const protozero::exception&) {
    return false;
  }
}

}  // namespace rankcast
