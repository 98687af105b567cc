// The totals of a dataset, held within their limits.
#include "runs/shards/chunk_index.h"

#include <utility>

#include "base/text.h"

namespace rankcast {

ChunkIndex::ChunkIndex(std::vector<DataChunk> chunks, Place origin)
    : chunks_(std::move(chunks)), origin_(std::move(origin)) {
  constexpr std::int64_t kLargestSum = std::int64_t{1} << 62;
  const auto add = [this](std::int64_t total, std::int64_t more, std::int64_t most, std::string_view what) {
    if (more > most - total) {
      fail(origin_, "the chunks hold more than {} {}, the most that can be dealt", format_count(most), what);
    }
    return total + more;
  };
  starts_.reserve(chunks_.size() + 1);
  for (const DataChunk& chunk : chunks_) {
    starts_.push_back(add(starts_.back(), chunk.items, kMostItems, "items"));
    size_ = {add(size_.value, chunk.size.value, kLargestSum, "bytes")};
    tokens_ = tokens_ && chunk.tokens ? std::optional(add(*tokens_, *chunk.tokens, kLargestSum, "tokens"))
                                      : std::nullopt;
  }
}

ChunkIndex ChunkIndex::in_token_blocks(std::int64_t block_size) const {
  std::vector<DataChunk> blocked = chunks_;
  for (DataChunk& chunk : blocked) {
    if (!chunk.tokens) {
      fail(origin_, "chunk {} has no dim, so it holds no tokens to cut into blocks of {}; give no block size",
           &chunk - blocked.data(), block_size);
    }
    chunk.items = *chunk.tokens / block_size;
  }
  return {std::move(blocked), origin_};
}

}  // namespace rankcast
