// Reads index.json as a stream of values: a million chunks would take a gigabyte as a document tree.
#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "runs/shards/chunk_index.h"

namespace rankcast {
namespace {

constexpr Bytes kLargestIndex = kGiB;
// A pipe shows that it is too long only once that much of it is held in memory.
constexpr Bytes kLargestPipedIndex = 128 * kMiB;

constexpr std::string_view kLookedFor =
    "looked for a litdata index.json: an object with a list \"chunks\", each with chunk_size and chunk_bytes";

class IndexParser final : public nlohmann::json_sax<nlohmann::json> {
 public:
  IndexParser(std::string_view text, Place origin) : text_(text), origin_(std::move(origin)) {}

  std::vector<DataChunk> parse() && {
    if (trim(text_).empty()) fail(origin_, "the file is empty; {}", kLookedFor);
    nlohmann::json::sax_parse(text_, this, nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
    if (chunks_.empty()) fail(origin_, "the file lists no chunks; {}", kLookedFor);
    return std::move(chunks_);
  }

  bool null() override { return field_ == &tokens_ ? take(std::nullopt) : other("null"); }
  bool boolean(bool flag) override { return other(flag ? "true" : "false"); }
  bool string(std::string& text) override { return !wanted() || other(fmt::format("\"{}\"", excerpt(text))); }
  bool binary(binary_t& /*bytes*/) override { return other("binary"); }
  bool number_integer(std::int64_t number) override { return other(std::to_string(number)); }  // negative
  bool number_unsigned(std::uint64_t number) override {
    const bool fits = std::in_range<std::int64_t>(number);
    return field_ != nullptr && fits ? take(static_cast<std::int64_t>(number))
                                     : other(std::to_string(number));
  }
  bool number_float(double number, const std::string& text) override {
    const bool whole = number >= 0 && number < 0x1p63 && number == std::floor(number);
    return whole ? number_unsigned(static_cast<std::uint64_t>(number)) : other(excerpt(text));
  }

  bool start_object(std::size_t /*count*/) override {
    if (in_chunks_ && depth_ == kListDepth) {
      items_ = bytes_ = tokens_ = std::nullopt;
    } else {
      other("an object");
    }
    return descend();
  }

  bool end_object() override {
    if (--depth_ == kListDepth && in_chunks_) add_chunk();
    return true;
  }

  bool start_array(std::size_t /*count*/) override {
    other("a list");
    if (depth_ == kRootDepth && key_ == "chunks") {
      if (!chunks_.empty()) fail(origin_, "the key \"chunks\" appears twice; keep one list");
      in_chunks_ = true;
    }
    return descend();
  }

  bool end_array() override {
    if (--depth_ == kRootDepth) in_chunks_ = false;
    return true;
  }

  bool key(std::string& name) override {
    key_ = name;
    if (!in_chunks_ || depth_ != kChunkDepth) return true;
    using namespace std::string_view_literals;
    if (name == "chunk_size"sv) field_ = &items_;
    if (name == "chunk_bytes"sv) field_ = &bytes_;
    if (name == "dim"sv) field_ = &tokens_;
    if (field_ != nullptr && *field_)
      fail(origin_, "chunk {} gives {} twice; keep one", chunks_.size(), name);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    const std::string_view before = text_.substr(0, position);
    const Place place = origin_.at_line(1 + static_cast<int>(std::ranges::count(before, '\n')));
    if (position > text_.size()) fail(place, "the JSON stops before it is complete; {}", kLookedFor);
    fail(place, "not JSON at byte {}, near \"{}\"; {}", format_count(static_cast<std::int64_t>(position)),
         excerpt(token), kLookedFor);
  }

 private:
  using Count = std::optional<std::int64_t>;
  static constexpr int kRootDepth = 1;
  static constexpr int kListDepth = 2;
  static constexpr int kChunkDepth = 3;
  static constexpr int kDeepest = 100;

  [[nodiscard]] bool wanted() const { return field_ != nullptr || (in_chunks_ && depth_ == kListDepth); }

  bool take(Count count) {
    *std::exchange(field_, nullptr) = count;
    return true;
  }

  /// Passes over a value, unless a count or a chunk is due.
  bool other(std::string_view value) {
    if (!wanted()) return true;
    if (field_ == nullptr)
      fail(origin_, "chunk {} is {}, not an object; {}", chunks_.size(), value, kLookedFor);
    fail(origin_, "{} of chunk {} is {}; use a whole number, 0 or more", key_, chunks_.size(), value);
  }

  bool descend() {
    if (++depth_ > kDeepest) fail(origin_, "the JSON nests more than {} deep; {}", kDeepest, kLookedFor);
    return true;
  }

  void add_chunk() {
    if (!items_ || !bytes_) {
      fail(origin_, "chunk {} has no {}; {}", chunks_.size(), items_ ? "chunk_bytes" : "chunk_size",
           kLookedFor);
    }
    chunks_.push_back({*items_, Bytes{*bytes_}, tokens_});
  }

  std::string_view text_;
  Place origin_;
  std::vector<DataChunk> chunks_;
  int depth_ = 0;
  bool in_chunks_ = false;
  std::string key_;
  Count items_, bytes_, tokens_;  // of the chunk that is open
  Count* field_ = nullptr;        // the one of them that the next value belongs to
};

}  // namespace

ChunkIndex parse_chunk_index(std::string_view text, const Place& origin) {
  return {IndexParser(text, origin).parse(), origin};
}

ChunkIndex read_chunk_index(const std::filesystem::path& path) {
  std::error_code error;
  const auto file = std::filesystem::is_directory(path, error) ? path / "index.json" : path;
  const bool is_piped = file == "-" || std::filesystem::is_other(file, error);
  return parse_chunk_index(read_text(file, is_piped ? kLargestPipedIndex : kLargestIndex),
                           Place::in(display_name(file)));
}

}  // namespace rankcast
