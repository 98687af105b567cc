// Event files: framing, every encoding of a scalar, restarts and damage.
#include "runs/events/event_reader.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>

#include "support/errors.h"
#include "support/event_files.h"
#include "support/scratch.h"

namespace rankcast::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::Pair;

constexpr std::string_view kFile = "events.out.tfevents.100.host";

std::vector<std::pair<std::int64_t, double>> points(const Scalars& scalars, std::string_view tag) {
  std::vector<std::pair<std::int64_t, double>> pairs;
  if (const Series* series = scalars.find(tag)) {
    for (const ScalarPoint& point : *series) pairs.emplace_back(point.step, point.value);
  }
  return pairs;
}

Scalars read(std::string_view bytes, const TagFilter& keep = {}) {
  const Scratch scratch;
  return read_scalars(scratch.write(kFile, bytes), keep);
}

std::string plugin(std::string_view name) { return bytes_field(9, bytes_field(1, bytes_field(1, name))); }
std::string tensor(int dtype, const std::string& rest) {
  return bytes_field(8, integer_field(1, dtype) + rest);
}
std::string shape(int size) { return bytes_field(2, bytes_field(2, integer_field(1, size))); }
std::string session(int status, int step) {
  return record(integer_field(2, step) + bytes_field(7, integer_field(1, status)));
}

TEST(EventRecords, ChecksumIsTheMaskedCrc32cOfTheStandardCheckText) {
  EXPECT_EQ(masked_crc32c("123456789"), std::rotr(0xE3069283U, 15) + 0xA282EAD8U);
  EXPECT_EQ(masked_crc32c(std::string(32, '\0')), std::rotr(0x8A9136AAU, 15) + 0xA282EAD8U);  // RFC 3720
}

TEST(EventReader, ReadsARecordAsTensorBoardWritesIt) {
  const Scalars scalars = read(
      "\x17\0\0\0\0\0\0\0\xe7\xce\xf8\x1e\x09\0\0\x10\x40\xfc\x54\xd9\x41\x10\x01\x2a\x0a\x0a\x08\x0a\x01\x61"
      "\x15"
      "\0\0\xc0\x3f\x58\xb0\x16\x52"s);
  EXPECT_THAT(points(scalars, "a"), ElementsAre(Pair(1, 1.5)));
  EXPECT_EQ(scalars.find("a")->front().wall_time, Seconds{1'700'000'000.25});
  EXPECT_EQ(scalars.files.front().end, FileEnd::Clean);
}

TEST(EventReader, ReadsTensorScalarsInEveryEncoding) {
  const std::vector<std::pair<std::string, double>> cases{
      {tensor(1, bytes_field(4, raw(2.5F))), 2.5},
      {tensor(1, float_field(5, 2.5F)), 2.5},
      {tensor(1, shape(1) + bytes_field(5, raw(2.5F))), 2.5},
      {tensor(1, ""), 0},
      {tensor(2, bytes_field(4, raw(0.1))), 0.1},
      {tensor(2, double_field(6, 0.1)), 0.1},
      {tensor(2, bytes_field(6, raw(0.1))), 0.1},
      {tensor(3, integer_field(7, -7)), -7},
      {tensor(3, bytes_field(4, raw(-7))), -7},
      {tensor(9, bytes_field(10, varint(std::int64_t{1} << 40))), 0x1p40},
      {tensor(19, integer_field(13, 0xC100)), -2.5},
      {tensor(19, bytes_field(4, raw<std::uint16_t>(1))), 0x1p-24},
      {tensor(19, integer_field(13, 0x7C00)), std::numeric_limits<double>::infinity()},
      {tensor(14, bytes_field(13, varint(0x4020))), 2.5},
  };
  for (const auto& [encoded, value] : cases) {
    const Scalars scalars =
        read(value_record("t", 1, encoded + plugin("scalars")) + value_record("t", 2, encoded));
    EXPECT_THAT(points(scalars, "t"), ElementsAre(Pair(1, value), Pair(2, value)));
  }
}

TEST(EventReader, PassesOverWhatIsNotAScalar) {
  const std::string one = float_field(5, 1);
  const Scalars scalars = read(record(bytes_field(3, "brain.Event:2") + integer_field(99, 1)) +
                               value_record("text", 1, tensor(7, bytes_field(8, "x")) + plugin("scalars")) +
                               value_record("vector", 1, tensor(1, shape(3) + one) + plugin("scalars")) +
                               value_record("hparams", 1, tensor(1, one) + plugin("hparams")) +
                               value_record("histogram", 1, bytes_field(5, double_field(1, 0))) +
                               value_record("image", 1, bytes_field(4, std::string(1'000'000, 'x'))) +
                               scalar_record("zero", 0, 0));
  EXPECT_THAT(scalars.tags(), ElementsAre("zero"));
}

TEST(EventReader, AStartEventDiscardsLaterStepsOfItsOwnFileOnly) {
  const Scratch scratch;
  scratch.write(kFile, scalar_record("a", 9, 0));
  scratch.write("events.out.tfevents.200.host", scalar_record("a", 1, 1) + session(2, 0) +
                                                    scalar_record("a", 2, 2) + scalar_record("b", 3, 3) +
                                                    session(1, 2));
  const Scalars scalars = read_scalars(scratch.folder());
  EXPECT_THAT(points(scalars, "a"), ElementsAre(Pair(1, 1), Pair(9, 0)));
  EXPECT_EQ(scalars.find("b"), nullptr);
}

TEST(EventReader, StartEventsDiscardAsIfEachWereAppliedAtOnce) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::string bytes = scalar_record("other", 0, 0);
    std::map<std::int64_t, double> expected;
    for (int i = 0; i < 30; ++i) {
      const auto step = static_cast<int>(random() % 20);
      if (random() % 5 == 0) {
        bytes += session(1, step);
        expected.erase(expected.lower_bound(step), expected.end());
      } else {
        bytes += scalar_record("a", step, i);
        expected[step] = i;
      }
    }
    EXPECT_EQ(points(read(bytes), "a"),
              (std::vector<std::pair<std::int64_t, double>>(expected.begin(), expected.end())));
  }
}

TEST(EventReader, TheNewestValueWinsByTheTimeInTheFileName) {
  const Scratch scratch;
  scratch.write("results/events.out.tfevents.1000.a", scalar_record("a", 2, 7) + scalar_record("a", 2, 8));
  scratch.write("events.out.tfevents.999.z", scalar_record("a", 1, 1) + scalar_record("a", 2, 2));
  scratch.write("events.out.tfevents.5.z", "");
  scratch.write("results/deeper/events.out.tfevents.2000.a", scalar_record("a", 2, 9));
  scratch.write("notes.txt", "not events");
  EXPECT_THAT(points(read_scalars(scratch.folder()), "a"), ElementsAre(Pair(1, 1), Pair(2, 8)));
}

TEST(EventReader, KeepsOnlyTheTagsAskedFor) {
  const auto only_b = [](std::string_view tag) { return tag == "b"; };
  EXPECT_THAT(read(scalar_record("a", 1, 1) + scalar_record("b", 1, 1), only_b).tags(), ElementsAre("b"));
}

TEST(EventReader, RecordsMayStraddleBlocks) {
  std::string bytes;
  for (int step = 0; step < 20'000; ++step) bytes += scalar_record("a", step, step);
  const Scalars scalars = read(bytes);
  EXPECT_EQ(scalars.find("a")->size(), 20'000);
  EXPECT_EQ(scalars.files.front().good_bytes.value, std::ssize(bytes));
}

TEST(EventReader, AnyCutOrFlippedBitKeepsWhatCameBefore) {
  const std::string first = scalar_record("a", 1, 1);
  const std::string whole = first + scalar_record("a", 2, 2);
  for (std::size_t at = first.size() + 1; at < whole.size(); ++at) {
    std::string flipped = whole + scalar_record("a", 3, 3);
    flipped[at] ^= 4;
    for (const auto& [bytes, end] :
         {std::pair(whole.substr(0, at), FileEnd::Truncated), {flipped, FileEnd::BadCrc}}) {
      const Scalars scalars = read(bytes);
      EXPECT_THAT(points(scalars, "a"), ElementsAre(Pair(1, 1)));
      EXPECT_EQ(scalars.files.front().end, end);
      EXPECT_EQ(scalars.files.front().good_bytes.value, std::ssize(first));
    }
  }
}

TEST(EventReader, AGarbledPayloadUnderAGoodChecksumNeverLosesEarlierRecords) {
  const std::string payload =
      bytes_field(5, bytes_field(1, bytes_field(1, "t") + tensor(9, shape(1) + bytes_field(10, varint(300))) +
                                        plugin("scalars")));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    std::string garbled = payload;
    garbled[random() % garbled.size()] = static_cast<char>(random());
    const Scalars scalars = read(scalar_record("first", 1, 1) + record(garbled));
    EXPECT_THAT(points(scalars, "first"), ElementsAre(Pair(1, 1)));
    refused += scalars.files.front().end == FileEnd::BadEvent ? 1 : 0;
  }
  EXPECT_GT(refused, 100);
}

TEST(EventReader, APayloadThatBreaksTheWireFormatIsNoEvent) {
  for (const std::string& payload : {
           "\x10\x80"s,                                // a varint that is cut short,
           "\x10" + std::string(10, '\x80') + "\x01",  // or too long
           "\x09\x01\x02"s,                            // a double that is cut short
           varint(0x2a) + varint(~std::uint64_t{0}),   // a length past the end
           "\x0b"s,                                    // a group
           "\x00\x01"s,                                // field 0
       }) {
    EXPECT_EQ(read(scalar_record("a", 1, 1) + record(payload)).files.front().end, FileEnd::BadEvent);
  }
}

TEST(EventReader, SaysWhatItLookedFor) {
  const Scratch scratch;
  EXPECT_REFUSED(read(""), "is empty", "TensorBoard event records");
  EXPECT_REFUSED(read("iteration 1 | lm loss: 10.5"), "does not open with a whole record");
  EXPECT_REFUSED(read_scalars(scratch.path("absent")), "absent", "no such file");
  EXPECT_REFUSED(read_scalars(scratch.folder()), "events*tfevents*");
  scratch.write("train/events.out.tfevents.1.a", scalar_record("a", 1, 1));
  EXPECT_REFUSED(read_scalars(scratch.folder()), "did you mean", "train?");
}

TEST(EventReader, KnowsAnEventFileUnderAnyName) {
  const Scratch scratch;
  EXPECT_TRUE(holds_events(scratch.write("run.bin", scalar_record("a", 1, 1))));
  EXPECT_FALSE(holds_events(scratch.write("run.log", "iteration 1 | lm loss: 10.5")));
}

}  // namespace
}  // namespace rankcast::test
