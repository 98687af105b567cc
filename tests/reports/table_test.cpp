// Tables line up on a terminal, and users' text stays text in CSV and Markdown.
#include "reports/table.h"

#include <gtest/gtest.h>

namespace rankcast {
namespace {

std::string only_cell(const std::string& cell, Format format) {
  const std::string text = render({{{"x"}}, {{cell}}}, format);
  return text.substr(text.rfind('\n', text.size() - 2) + 1);
}

TEST(Table, AlignsByDisplayWidth) {
  const Table table{{{"job", Align::Left}, {"time"}},
                    {{"模型", "5 µs"}, {"\x1b[31moom\x1b[0m", "1"}, {"a\nb"}}};
  EXPECT_EQ(render(table, Format::Table, /*coloured=*/true),
            "job   time\n"
            "────  ────\n"
            "模型  5 µs\n"
            "\x1b[31moom\x1b[0m      1\n"
            "a b\n");
}

TEST(Table, LeavesOutAHeaderWithoutTitles) {
  EXPECT_EQ(render({{{"", Align::Left}, {""}}, {{"step", "1 s"}}}, Format::Table), "step  1 s\n");
}

TEST(Table, ALongCellWidensNoOtherRowBeyondALimit) {
  const std::string text = render({{{"a"}}, {{std::string(5000, 'x')}, {"y"}}}, Format::Table);
  EXPECT_TRUE(text.ends_with("x\n" + std::string(199, ' ') + "y\n"));
}

TEST(Table, PassesOnlyItsOwnColoursAndOnlyWhenAsked) {
  EXPECT_EQ(only_cell("\x1b[31mred", Format::Table), "red\n");
  EXPECT_EQ(render_line("\x1b[31mred\x1b[8m\r\u009b", Format::Table, /*coloured=*/true),
            "\x1b[31mred\\x1b[8m\\x0d\\x9b");
  EXPECT_EQ(only_cell("\x1b]0:title\a", Format::Csv), "\\x1b]0:title\\x07\n");
}

TEST(Table, KeepsFormulasOutOfCsv) {
  EXPECT_EQ(only_cell("\x1b[1m=1+1", Format::Csv), "'=1+1\n");
  EXPECT_EQ(only_cell("\t=1+1", Format::Csv), "\"'\t=1+1\"\n");
  EXPECT_EQ(only_cell("a;=1+1", Format::Csv), "\"a;=1+1\"\n");
  EXPECT_EQ(only_cell("=1+1", Format::Csv), "'=1+1\n");
  EXPECT_EQ(only_cell(" @SUM(A1)", Format::Csv), "' @SUM(A1)\n");
  EXPECT_EQ(only_cell("-2+3", Format::Csv), "'-2+3\n");
  EXPECT_EQ(only_cell("-2.5e-3", Format::Csv), "-2.5e-3\n");
  EXPECT_EQ(only_cell("+3.1%", Format::Csv), "+3.1%\n");
  EXPECT_EQ(only_cell("\x1b[1ma,\"b\"\x1b[0m", Format::Csv), "\"a,\"\"b\"\"\"\n");
}

TEST(Table, KeepsMarkupOutOfMarkdown) {
  EXPECT_EQ(render({{{"key", Align::Left}, {"n"}}, {{"seq_len", "8"}}}, Format::Markdown),
            "| key     |   n |\n"
            "| ------- | --: |\n"
            "| seq_len |   8 |\n");
  EXPECT_EQ(only_cell("a|<b>_c_", Format::Markdown), "| a\\|\\<b\\>\\_c\\_ |\n");
  EXPECT_EQ(render_line("# a\nb", Format::Markdown), "\\# a b");
}

}  // namespace
}  // namespace rankcast
