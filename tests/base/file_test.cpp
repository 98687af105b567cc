// Files as people save them, CSV as spreadsheets write it, and writes that damage nothing.
#include "base/file.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/csv.h"
#include "support/errors.h"
#include "support/scratch.h"

namespace rankcast {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::ElementsAre;

TEST(ReadText, GivesOneTextWithOrWithoutAMarkAndForEveryLineEnd) {
  for (const char* bytes : {"a: 5\n\xC2\xB5", "\xEF\xBB\xBF\x61: 5\r\n\xC2\xB5", "a: 5\r\xC2\xB5"})
    EXPECT_EQ(decode_text(bytes, "f"), "a: 5\n\u00b5");
}

TEST(ReadText, SaysHowToConvertAnotherEncoding) {
  EXPECT_REFUSED(decode_text("\xFF\xFE\x61\0"s, "f"), "f: ", "iconv -f UTF-16 -t UTF-8");
  EXPECT_REFUSED(decode_text("\xFE\xFF\0a"s, "f"), "iconv -f UTF-16 -t UTF-8");
  EXPECT_REFUSED(decode_text("\xFF\xFE\0\0\x61\0\0\0"s, "f"), "iconv -f UTF-32 -t UTF-8");
  EXPECT_REFUSED(decode_text("a\0:\0"s, "f"), "iconv -f UTF-16LE -t UTF-8");
  EXPECT_REFUSED(decode_text("\u00e9\r\na: 5 \xB5s", "f"), "f:2", "\\xb5", "iconv -f WINDOWS-1252 -t UTF-8");
  EXPECT_REFUSED(decode_text("cut \xE2\x82", "f"), "f:1", "not UTF-8");
}

TEST(ReadText, NamesWhatIsNotText) {
  const test::Scratch scratch;
  EXPECT_REFUSED(read_text(scratch.path("none")), "none: cannot read", "no such file");
  EXPECT_REFUSED(read_text(scratch.folder()), "folder");
  EXPECT_REFUSED(read_text(scratch.write("a", "abc\0def"s)), "binary");
  EXPECT_REFUSED(read_text(scratch.write("a", "\x1F\x8B\x08")), "gzip");
  EXPECT_REFUSED(read_text(scratch.write("a", std::string(2000, 'x')), kKiB), "limit of 1.00 KiB");
  EXPECT_REFUSED(read_text("/dev/zero", kMiB), "limit");
}

TEST(WriteAtomically, FollowsLinksAndKeepsPermissions) {
  const test::Scratch scratch;
  const auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(scratch.write("real", "old"), owner_only);
  fs::create_symlink("real", scratch.path("link"));
  write_atomically(scratch.path("link"), "new");
  EXPECT_TRUE(fs::is_symlink(scratch.path("link")));
  EXPECT_EQ(scratch.read("real"), "new");
  EXPECT_EQ(fs::status(scratch.path("real")).permissions(), owner_only);
}

TEST(WriteAtomically, NamesWhyItCannot) {
  const test::Scratch scratch;
  fs::create_symlink("loop", scratch.path("loop"));
  EXPECT_REFUSED(write_atomically(scratch.path("loop"), "x"), "symbolic links");
  EXPECT_REFUSED(write_atomically(scratch.path("none/a"), "x"), "folder does not exist");
  EXPECT_REFUSED(write_atomically(scratch.folder(), "x"), "is a directory");
}

TEST(WriteAtomically, WritesToStandardOutputInPlace) {
  testing::internal::CaptureStdout();
  write_atomically("/dev/stdout", "one ");
  write_atomically("/dev/stdout", "two");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "one two");
}

/// Past the limit on a file's size a write fails, as on a full disk.
void write_past_size_limit(const std::string& path) {
  const rlimit small{1000, 1000};
  setrlimit(RLIMIT_FSIZE, &small);
  std::signal(SIGXFSZ, SIG_IGN);
  _exit(test::error_of([&] { write_atomically(path, std::string(2000, 'x')); }).find("too large") !=
                std::string::npos
            ? 2
            : 0);
}

TEST(WriteAtomicallyDeathTest, LeavesOnlyTheOldFileWhenStoppedHalfway) {
  const test::Scratch scratch;
  const std::string path = scratch.write("a", "old");
  EXPECT_EXIT(write_past_size_limit(path), testing::ExitedWithCode(2), "");
  EXPECT_EQ(scratch.read("a"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.folder()), {}), 1);
}

CsvTable losses(std::string_view text) {
  return parse_csv(text, Place::in("f"), std::array<std::string_view, 2>{"step", "loss"});
}

TEST(Csv, ReadsTheSameFromEveryDialect) {
  for (const char* text :
       {"step,loss\n1,2.5\n", "Run 7, Monday\n\nSTEP;Loss\n1;2,5\n;\n", "step\tloss\n1\t2.5",
        "\"step\", \"loss\"\n \"1\" , 2.5,\n", "sep=;\nstep;loss\n1;2.5", "step,loss\n1,\"2,5\""}) {
    const CsvTable table = losses(text);
    ASSERT_EQ(table.rows.size(), 1) << text;
    EXPECT_EQ(table.column("loss"), 1) << text;
    EXPECT_EQ(table.number(table.rows[0], 1), 2.5) << text;
  }
}

TEST(Csv, NeverTakesThousandsForDecimals) {
  const auto first_loss = [](std::string_view text) {
    const CsvTable table = losses(text);
    return table.number(table.rows[0], 1);
  };
  EXPECT_EQ(first_loss("step;loss\n1;1,024"), 1.024);
  EXPECT_EQ(first_loss("step;loss\n1;1.024"), 1.024);
  EXPECT_EQ(first_loss("step\tloss\n1\t1,024\n2\t0,5"), 1.024);
  EXPECT_REFUSED(first_loss("step;loss\n1;1.024\n2;0,5"), "f:2: loss = 1.024", "thousands");
  EXPECT_REFUSED(first_loss("step,loss\n1,\"1,024\""), "f:2: loss = 1,024", "thousands");
  EXPECT_REFUSED(first_loss("step\tloss\n1\t1,024"), "f:2: loss = 1,024", "thousands");
}

TEST(Csv, KeepsQuotedCellsWholeAndCountsTheirLines) {
  const auto rows = parse_csv_rows("\"a,\"\"b\"\"\nc\",,d\n\ne,f\n", Place::in("f"));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_THAT(rows[0].cells, ElementsAre("a,\"b\"\nc", "", "d"));
  EXPECT_EQ(rows[1].place.line, 4);
}

TEST(Csv, CutsOneRowWithoutCopies) {
  std::vector<std::string_view> cells;
  EXPECT_EQ(split_csv_row("1; \"2;5\" ;\nnext", ';', cells), 11);
  EXPECT_THAT(cells, ElementsAre("1", "2;5", ""));
  EXPECT_EQ(split_csv_row("1;\"open\n", ';', cells), std::nullopt);
}

TEST(Csv, TakesTheSeparatorFromTheHeaderAlone) {
  for (const char* text : {"a; b\nc; d\ne; f\nstep,loss,shape (m;n)\n1,2.5,2;3;4",
                           "\"A title\nstep;loss;(a, b, c, d)\n1;2,5;"}) {
    const CsvTable table = losses(text);
    EXPECT_EQ(table.number(table.rows.at(0), 1), 2.5) << text;
  }
}

TEST(Csv, NamesEachFault) {
  EXPECT_REFUSED(losses("a,b\n1,2"), "step and loss");
  EXPECT_REFUSED(losses("\n"), "empty");
  EXPECT_REFUSED(losses("step,loss,Loss\n"), "two columns");
  EXPECT_REFUSED(losses("step,loss\n1,2,5"), "f:2", "3 cells");
  EXPECT_REFUSED(losses("step,loss\n1,\"2\n3,4"), "f:2", "never closed");
  const CsvTable table = losses("step,loss\n1,high\n2");
  EXPECT_REFUSED(table.number(table.rows[0], 1), "f:2: loss = high");
  EXPECT_REFUSED(table.number(table.rows[1], 1), "f:3: loss is empty");
}

}  // namespace
}  // namespace rankcast
