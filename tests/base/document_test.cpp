// The loader: three syntaxes give one document, and each trap gets a message with its line.
#include "base/document.h"

#include <gtest/gtest.h>

#include <random>

#include "base/embedded.h"
#include "base/json_writer.h"
#include "support/errors.h"
#include "support/scratch.h"

namespace rankcast {
namespace {

Node parse(std::string_view text, Syntax syntax = Syntax::Detect) {
  return parse_document(text, Place::in("f"), syntax);
}
std::string json(const Node& node) { return JsonWriter().value(node).text(); }

std::string repeated(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

TEST(Document, ReadsTheSameFromEverySyntax) {
  const std::string expected = R"({"z":1,"a":{"list":[0.5,true,"8"],"name":"x y"}})";
  EXPECT_EQ(json(parse(expected)), expected);
  EXPECT_EQ(json(parse("z: 1\na:\n  list: [0.5, true, '8']\n  name: x y")), expected);
  EXPECT_EQ(json(parse("{z: 1, a: {list: [0.5, true, '8'], name: x y}}")), expected);
  EXPECT_EQ(json(parse("z = 1\n[a]\nlist = [0.5, true, '8']\nname = 'x y'", Syntax::Toml)), expected);
}

TEST(Document, GivesAValueTheLineOfItsKey) {
  for (const Node& root :
       {parse("a: 1\n\nb:\n  c: 2\n  d: 3\n"), parse("{\"a\": 1,\n\n\"b\": {\n\"c\": 2,\n\"d\": 3\n}}"),
        parse("a = 1\n\n[b]\nc = 2\nd = 3\n", Syntax::Toml)}) {
    EXPECT_EQ(root.find("b")->place().text(), "f:3");
    EXPECT_EQ(root.find_path("b.d")->place().text(), "f:5");
  }
  EXPECT_EQ(parse("[1\n,2\n]").children()[1].place().line, 2);
  EXPECT_EQ(parse_document("{\"a\": 1}", Place::in("f", 7)).find("a")->place().line, 7);
}

TEST(Document, RefusesRepeatedKeys) {
  EXPECT_REFUSED(parse("tp: 2\ntp: 8"), "f:2", "tp is repeated", "line 1");
  EXPECT_REFUSED(parse("{\"tp\": 2,\n\"tp\": 8}"), "f:2", "tp is repeated");
  EXPECT_REFUSED(parse("tp = 2\ntp = 8", Syntax::Toml), "f:2", "tp");
  std::string many;
  for (int i = 0; i < 100; ++i) many += fmt::format("k{}: 1\n", i);
  EXPECT_REFUSED(parse(many + "k4: 1"), "f:101", "line 5");
}

TEST(Document, RefusesDeepNesting) {
  EXPECT_REFUSED(parse(repeated("[", 100000), Syntax::Json), "200 levels");
  EXPECT_REFUSED(parse("a: " + repeated("[", 600) + repeated("]", 600)), "200 levels");
  EXPECT_REFUSED(parse(repeated("a.", 300) + "a = 1", Syntax::Toml), "200 levels");
  EXPECT_REFUSED(parse(repeated("a.", 100000) + "a = 1", Syntax::Toml), "limit");
}

TEST(Document, CountsAListsKeyAgainstTheSizeLimit) {
  EXPECT_REFUSED(parse("{\"" + repeated("k", 1000000) + "\": [" + repeated("1,", 1000) + "1]}"), "limit");
}

TEST(Document, RefusesTooManyValues) {
  EXPECT_REFUSED(parse("[" + repeated("1,", 3'000'000), Syntax::Json), "two million values");
  EXPECT_REFUSED(parse("a: [" + std::string(3'000'000, ',')), "YAML's limit", "write it as JSON");
}

TEST(Document, NamesWhatPastingLeftBehind) {
  EXPECT_REFUSED(parse("```yaml\na: 1\n```\n"), "Markdown fence");
}

TEST(Document, ReadsWhatPastingAndEditingLeftBehind) {
  const test::Scratch scratch;
  for (const auto& [name, text] : {std::pair("a.yaml", "{a:\u00a0[1],\u00a0b: 2}"),
                                   {"a.toml", "a =\u00a0[1]\nb = 2"},
                                   {"a.json", R"({"a": [1,], "b": 2,})"}})
    EXPECT_EQ(json(load_document(scratch.write(name, text))), R"({"a":[1],"b":2})") << name;
}

TEST(Document, ChoosesTheSyntaxByExtension) {
  const test::Scratch scratch;
  EXPECT_EQ(json(load_document(scratch.write("a.TOML", "a = 1"))), R"({"a":1})");
  EXPECT_REFUSED(load_document(scratch.write("a.json", "{\"a\": , \"b\": 1}")), "a.json:1", "not valid JSON");
  EXPECT_REFUSED(load_document(scratch.write("empty.json", "\n")), "empty.json", "is empty");
  EXPECT_EQ(json(load_document(scratch.write("a.yml", "{\"a\": b}"))), R"({"a":"b"})");
}

TEST(Document, WithoutAnExtensionIsYamlUnlessItOpensAsJson) {
  EXPECT_EQ(json(parse("\"a\": b")), R"({"a":"b"})");
  EXPECT_EQ(json(parse("[{a: b}]")), R"([{"a":"b"}])");
  EXPECT_EQ(json(parse(R"([ {"a": "\ud83d\ude00"}] // as Python writes it)")), "[{\"a\":\"\U0001F600\"}]");
  EXPECT_REFUSED(parse("{\"a\": b}"), "not valid JSON");
}

/// Kind, place, key and scalar of every node.
std::string spelled_out(const Node& node) {
  std::string text = fmt::format("{} {} {}={} (", static_cast<int>(node.kind()), node.place().text(),
                                 node.key(), node.scalar());
  for (const Node& child : node.children()) text += spelled_out(child);
  return text + ")\n";
}

TEST(Document, EmbeddedOnesEqualTheirParsedTextAndAreBuiltOnce) {
  for (const EmbeddedFile& file : embedded_files()) {
    EXPECT_EQ(embedded_text(file.path), file.text);
    if (!file.path.ends_with(".yaml")) continue;
    const Node* first = embedded_document(file.path);
    ASSERT_NE(first, nullptr);
    EXPECT_EQ(spelled_out(*first),
              spelled_out(parse_document(file.text, Place::in(std::string(file.path)), Syntax::Yaml)));
    EXPECT_EQ(embedded_document(file.path), first);
  }
  EXPECT_EQ(embedded_document("configs/none.yaml"), nullptr);
  EXPECT_THAT(embedded_names("configs"), testing::Contains("README"));
}

TEST(Yaml, ExpandsAliasesAndMerges) {
  EXPECT_EQ(
      json(parse("a: &a {x: 1, y: [2]}\nb: &b {x: 5, z: &n 3}\nc: {<<: [*a, *b], y: *n}").children()[2]),
      R"({"y":3,"x":1,"z":3})");
  EXPECT_REFUSED(parse("a: {<<: 3}"), "merges maps only");
}

TEST(Yaml, RefusesCyclesAndAliasBombs) {
  EXPECT_REFUSED(parse("a: &a [*a]"), "f:1", "cycle");
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 30; ++i)
    bomb += fmt::format("a{0}: &a{0} [{1}]\n", i, repeated(fmt::format("*a{},", i - 1), 9));
  EXPECT_REFUSED(parse(bomb), "aliases expand past the limit");
}

TEST(Yaml, LosesNothingSilently) {
  EXPECT_REFUSED(parse("a: 1\nb: \"x\nc: it's\n"), "f:2", "never closed");
  EXPECT_REFUSED(parse("a: 'x\nc: 3\n"), "f:1", "never closed");
  EXPECT_REFUSED(parse("a: 1\n---\nb: 2\n"), "f:2", "second document");
  EXPECT_REFUSED(parse("a: !include other.yaml"), "!include");
  EXPECT_REFUSED(parse("? [a]\n: 1"), "stands as a key");
  EXPECT_REFUSED(parse(", a"), "f:1", "not valid YAML");
  EXPECT_REFUSED(parse("a:\n\tb: 1\n"), "f:2", "tabs");
  EXPECT_REFUSED(parse("a: [1, 2\n"), "f:1", "bracket");
}

TEST(Yaml, AllowsEmptyDocumentsAroundTheRealOne) {
  EXPECT_EQ(json(parse("---\na: |\n  text\nb:\n---\n")), R"({"a":"text\n","b":null})");
  EXPECT_TRUE(parse("# only a comment\n").is_null());
  EXPECT_TRUE(parse("").is_null());
}

TEST(Toml, RefusesABrokenTableHeader) {
  EXPECT_REFUSED(parse("a = 1\n[=b]", Syntax::Toml), "f:2", "not valid TOML");
}

TEST(Toml, RefusesALetterOutsideAsciiInABareKey) {
  EXPECT_REFUSED(parse("[a]\nb \u00e9= 1", Syntax::Toml), "f:2", "not valid TOML");
}

TEST(Toml, KeepsLettersOutsideAscii) {
  const Node root =
      parse("# \u00e9\n[\"\u00e9\"]\na = '\u00b5\u4e2d\U0001F600'\nb = \"\"\"\\\n  \u00e9\\u00e8\"\"\"",
            Syntax::Toml);
  EXPECT_EQ(json(root), "{\"\u00e9\":{\"a\":\"\u00b5\u4e2d\U0001F600\",\"b\":\"\u00e9\u00e8\"}}");
}

TEST(Json, ReadsCommentsAndPythonsBareWords) {
  const Node root =
      parse("// it's \"NaN\n{\"a\": [NaN, -Infinity, \"a \\\" NaN\"], /* NaN */\n\"b\": Infinity}");
  EXPECT_EQ(json(root), R"({"a":["nan","-inf","a \" NaN"],"b":"inf"})");
  EXPECT_EQ(root.find("b")->kind(), Node::Kind::Plain);
  EXPECT_EQ(root.find("b")->place().line, 3);
}

TEST(Json, ExplainsWhatIsBroken) {
  EXPECT_REFUSED(parse("{\"a\": 1\n\"b\": 2}"), "f:2", "JSON", "comma");
  EXPECT_REFUSED(parse("{\"a\": [1,\n2"), "f:2", "ends early");
  EXPECT_REFUSED(parse("{\"a\": 1}\n{\"a\": 2}"), "f:2", "more text follows");
  EXPECT_REFUSED(parse("{\"a\": \"x,\n\"b\": 1}", Syntax::Json), "f:1", "not closed");
  EXPECT_REFUSED(parse("{\n\"a\": True}", Syntax::Json), "f:2", "invalid value at True");
  EXPECT_REFUSED(parse(std::string("{}\0{}", 5), Syntax::Json), "more text follows");
  EXPECT_REFUSED(parse("{\"a\": \"\xB5\"}"), "f:1", "iconv");
}

Node random_node(std::mt19937& random, int depth) {
  static const std::vector<std::string> texts{"",        "a b",
                                              "8",       "true",
                                              "null",    "~",
                                              "a: b",    "- x",
                                              "#",       "a, b",
                                              "\"",      "\\",
                                              "x\ny",    " x",
                                              "\u00b5s", "*a",
                                              "---",     "[",
                                              "\x7f",    "1e3",
                                              "-",       "'",
                                              "x ",      "Null",
                                              "...",     "\U0001F600\u0085"};
  const auto kind = random() % (depth == 0 ? 3 : 5);
  if (kind == 0) return {};
  if (kind == 1) return Node::number(static_cast<double>(random()) / -7);
  if (kind == 2) return Node::text(texts[random() % texts.size()]);
  Node node = kind == 3 ? Node::list() : Node::map();
  for (auto count = random() % 4; count > 0; --count) {
    Node child = random_node(random, depth - 1);
    node.is_list() ? node.push(std::move(child)) : node.set(texts[random() % texts.size()], std::move(child));
  }
  return node;
}

TEST(Writers, WriteWhatLoadsToAnEqualDocument) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const Node node = random_node(random, 4);
    ASSERT_EQ(json(parse(to_yaml(node), Syntax::Yaml)), json(node)) << to_yaml(node);
    ASSERT_EQ(json(parse(JsonWriter(JsonWriter::Style::Indented).value(node).text(), Syntax::Json)),
              json(node));
  }
}

TEST(Writers, WriteKeysThatLookLikeCommentsOrAreVeryLong) {
  Node map = Node::map();
  map.set("//host/share", Node::integer(1));
  map.set_path("a." + std::string(2000, 'k') + ".b", Node::integer(2));
  EXPECT_EQ(json(parse(to_yaml(map))), json(map));
}

TEST(Writers, LayOutYamlAndJsonForPeople) {
  EXPECT_EQ(to_yaml(parse("{a: {b: [1, 2]}, c: [{d: 5 us, e: '8'}]}")),
            "a:\n  b: [1, 2]\nc:\n  - d: 5 us\n    e: \"8\"\n");
  JsonWriter writer(JsonWriter::Style::Indented);
  writer.begin_object()
      .field("s", Seconds{0.1})
      .field("t", "\xff\t")
      .key("none")
      .begin_array()
      .end_array()
      .end_object();
  EXPECT_EQ(writer.text(), "{\n  \"s\": 0.1,\n  \"t\": \"\\uFFFD\\t\",\n  \"none\": []\n}");
}

TEST(Writers, EscapeWhatATerminalWouldObey) {
  const Node node = Node::text("\x1b[2J \u009b \u200f");
  EXPECT_EQ(json(node), R"("\u001B[2J \u009B \u200F")");
  EXPECT_EQ(to_yaml(node), "\"\\x1b[2J \\x9b \\u200f\"\n");
}

TEST(Node, TakesANameAndAPlaceForMessages) {
  const Node list = placed(called("sizes", parse("[1, {a: 2}]")), Place::flag("--flag"));
  EXPECT_EQ(list.children()[0].key(), "sizes");
  EXPECT_EQ(list.children()[1].find("a")->place().text(), "--flag");
}

TEST(Node, IsEditedByPathAndMergedMapByMap) {
  Node root = parse("a: {x: 1, y: 2}\nb: 3");
  root.set_path("c.d", parse("[4]"));
  EXPECT_EQ(root.find_path("c.d")->children().front().key(), "d");
  EXPECT_REFUSED(root.set_path("b.e", Node::plain("1", Place::flag("--set"))), "--set: cannot set e in b");
  root.erase("b");
  EXPECT_EQ(json(merged(root, parse("a: {y: 5}\nc: 6"))), R"({"a":{"x":1,"y":5},"c":6})");
}

}  // namespace
}  // namespace rankcast
