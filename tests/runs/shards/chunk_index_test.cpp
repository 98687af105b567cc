// Reading a litdata index.
#include "runs/shards/chunk_index.h"

#include <gmock/gmock.h>

#include "support/errors.h"
#include "support/scratch.h"

namespace rankcast::test {
namespace {

constexpr std::string_view kTokens = R"({
  "config": {"chunk_bytes": 999, "chunk_size": null, "chunks": [{"chunk_size": 5}]},
  "chunks": [{"chunk_bytes": 400, "chunk_size": 3, "dim": 100, "filename": "a.bin", "interval": [0, 3]},
             {"extra": {"dim": 1}, "dim": 59, "chunk_size": 2.0, "chunk_bytes": 236}]})";

ChunkIndex parse(std::string_view text) { return parse_chunk_index(text, Place::in("index.json")); }

ChunkIndex with_size(std::string_view size) {
  return parse(fmt::format(R"({{"chunks": [{{"chunk_bytes": 1, "chunk_size": {}}}]}})", size));
}

TEST(ChunkIndex, SumsTheChunksAndNotTheLimitsInConfig) {
  const ChunkIndex index = parse(kTokens);
  EXPECT_EQ(index.items(), 3 + 2);
  EXPECT_EQ(index.first_item(1), 3);
  EXPECT_EQ(index.size(), Bytes{400 + 236});
  EXPECT_EQ(index.tokens(), 100 + 59);
}

TEST(ChunkIndex, HasNoTokenCountWhereDimIsNullOrAbsent) {
  EXPECT_EQ(with_size("1").tokens(), std::nullopt);
  EXPECT_EQ(with_size(R"(1, "dim": null)").tokens(), std::nullopt);
  EXPECT_REFUSED(with_size("1").in_token_blocks(8), "chunk 0 has no dim");
}

TEST(ChunkIndex, BlocksOfTokensDoNotSpanChunks) {
  EXPECT_EQ(parse(kTokens).in_token_blocks(30).items(), (100 / 30) + (59 / 30));
}

TEST(ChunkIndex, IsFoundInItsFolderAndReadPastAByteOrderMark) {
  const Scratch scratch;
  scratch.write("index.json", "\xEF\xBB\xBF" + std::string(kTokens));
  EXPECT_EQ(read_chunk_index(scratch.folder()).items(), 5);
}

TEST(ChunkIndex, SaysWhatIsWrong) {
  EXPECT_REFUSED(parse(""), "empty", "looked for a litdata index.json");
  EXPECT_REFUSED(parse(R"({"shards": []})"), "no chunks");
  EXPECT_REFUSED(parse("\nchunks: []"), "index.json:2", "not JSON");
  EXPECT_REFUSED(parse(kTokens.substr(0, 100)), "stops before it is complete");
  EXPECT_REFUSED(parse(R"({"chunks": [7]})"), "chunk 0 is 7");
  EXPECT_REFUSED(parse(R"({"chunks": [{"chunk_bytes": 7}]})"), "chunk 0 has no chunk_size");
  EXPECT_REFUSED(parse(std::string(1000, '[')), "nests");
  for (const char* size : {"-1", "1.5", "null", "\"3\"", "18446744073709551615"}) {
    EXPECT_REFUSED(with_size(size), "chunk_size of chunk 0 is", size);
  }
  EXPECT_REFUSED(with_size(R"(1, "chunk_size": 2)"), "twice");
  EXPECT_REFUSED(with_size("9223372036854775807"), "more than 1,000,000,000,000 items");
}

}  // namespace
}  // namespace rankcast::test
