// YAML through yaml-cpp's event parser: its own tree keeps repeated keys, cycles and alias bombs.
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>
#include <unordered_set>

#include "base/syntax/builder.h"
#include "base/syntax/parsers.h"
#include "base/text.h"

namespace rankcast::syntax {
namespace {

using Kind = Node::Kind;

// yaml-cpp reads 2 to 3 MB a second, and holds all the tokens of a bracketed collection at once.
constexpr Bytes kLargestText = 4 * kMiB;
constexpr std::int64_t kMostItems = 300'000;
constexpr Bytes kMostCopied = 64 * kMiB;

/// Replaces a map's `<<` with the keys of the maps that it names. The map's own keys win, then earlier maps'.
void apply_merge(Node& map) {
  const Node* merge = map.find("<<");
  if (merge == nullptr) return;
  const std::vector<Node> sources = merge->is_list() ? merge->children() : std::vector{*merge};
  map.erase("<<");
  std::unordered_set<std::string> keys;
  for (const Node& value : map.children()) keys.insert(value.key());
  for (const Node& source : sources) {
    if (!source.is_map()) fail(source.place(), "<< merges maps only; write <<: *name or <<: [*a, *b]");
    for (const Node& value : source.children()) {
      if (keys.insert(value.key()).second) map.append(value.key(), value);
    }
  }
}

class YamlReader final : public YAML::EventHandler {
 public:
  explicit YamlReader(Builder& builder) : builder_(&builder) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    // Empty documents around the real one are harmless, but a stray comma makes yaml-cpp emit them forever.
    if (mark.pos == document_.pos) throw YAML::ParserException(mark, "a stray character stands here");
    document_ = mark;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!open_.empty()) add_leaf(Kind::Null, builder_->expects_key() ? "null" : "", mark, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    check_start(mark, tag);
    add_leaf(tag == "!" || tag.ends_with(":str") ? Kind::Text : Kind::Plain, value, mark, anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::List, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::Map, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      fail(builder_->place(mark.line),
           "this alias stands inside its own anchor, which makes a cycle; remove it");
    }
    const auto& [node, size] = found->second;
    count_copy(size, builder_->place(mark.line));
    if (node.is_scalar()) {
      add_leaf(node.kind(), node.scalar(), mark, YAML::NullAnchor);
    } else {
      check_not_key(mark);
      replay(node, mark.line);
    }
  }

 private:
  struct Open {
    YAML::anchor_t anchor;
    Bytes size_before;
  };
  struct Anchored {
    Node node;
    Bytes size;
  };

  void check_start(const YAML::Mark& mark, const std::string& tag) {
    if (open_.empty() && std::exchange(has_content_, true)) {
      fail(builder_->place(document_.line),
           "a second document starts here; keep one a file, and check the indentation");
    }
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      fail(builder_->place(mark.line), "the tag {} is not supported; write the value itself", excerpt(tag));
    }
  }

  void check_not_key(const YAML::Mark& mark) const {
    if (builder_->expects_key())
      fail(builder_->place(mark.line), "a list or a map stands as a key; use a word");
  }

  void add_leaf(Kind kind, const std::string& text, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (builder_->expects_key()) {
      builder_->key(text, mark.line);
      if (anchor != YAML::NullAnchor) remember(anchor, Node::plain(text), Bytes{std::ssize(text)});
    } else {
      const Bytes before = builder_->size();
      const Node& node = builder_->add(kind, text, mark.line);
      remember(anchor, node, builder_->size() - before);
    }
  }

  void open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    check_start(mark, tag);
    check_not_key(mark);
    open_.push_back({anchor, builder_->size()});
    builder_->add(kind, {}, mark.line);
  }

  void close() {
    Node& node = builder_->close();
    apply_merge(node);
    remember(open_.back().anchor, node, builder_->size() - open_.back().size_before);
    open_.pop_back();
  }

  void remember(YAML::anchor_t anchor, const Node& node, Bytes size) {
    if (anchor == YAML::NullAnchor) return;
    count_copy(size, node.place());
    anchors_[anchor] = {node, size};
  }

  void count_copy(Bytes size, const Place& place) {
    copied_ += size;
    if (copied_ > kMostCopied) {
      fail(place, "aliases expand past the limit of about 500,000 values; nest fewer of them");
    }
  }

  void replay(const Node& node, int line) {
    builder_->add(node.kind(), node.scalar(), line);
    for (const Node& child : node.children()) {
      const int child_line = child.place().line - builder_->place(0).line;
      if (node.is_map()) builder_->key(child.key(), child_line);
      replay(child, child_line);
    }
    if (node.is_list() || node.is_map()) builder_->close();
  }

  Builder* builder_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Anchored> anchors_;
  Bytes copied_;
  YAML::Mark document_ = YAML::Mark::null_mark();
  bool has_content_ = false;
};

int lines_before(std::string_view text, std::size_t position) {
  return static_cast<int>(std::ranges::count(text.substr(0, position), '\n'));
}

/// A quote that is never closed is the last one that stands where a value starts.
std::size_t unclosed_quote(std::string_view text) {
  std::size_t position = text.size();
  while (position > 0 && (position = text.find_last_of("\"'", position - 1)) != std::string_view::npos) {
    const std::size_t before = text.substr(0, position).find_last_not_of(' ');
    if (before == std::string_view::npos ||
        std::string_view(":-[{,\n").find(text[before]) != std::string_view::npos)
      break;
  }
  return position;
}

[[noreturn]] void refuse_grammar(const YAML::Exception& error, std::string_view text,
                                 const Builder& builder) {
  if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
    fail(builder.place(lines_before(text, unclosed_quote(text))), "a quote opens here and is never closed");
  }
  std::string_view remedy = "check the indentation, and the quotes and colons on this line and the one above";
  if (error.msg.find("flow") != std::string::npos)
    remedy = "check the commas, and close every bracket and brace";
  if (error.msg.find("anchor") != std::string::npos) remedy = "define it with & first, or quote the value";
  if (text.find("\n\t") != std::string_view::npos) remedy = "indent with spaces, not tabs";
  const int line = std::clamp(error.mark.line, 0, lines_before(text, text.find_last_not_of('\n')));
  fail(builder.place(line), "this is not valid YAML: {}; {}", excerpt(error.msg), remedy);
}

void check_size(std::string_view text, const Place& origin) {
  const auto starts_item = [](char c) { return c == ',' || c == '[' || c == '{' || c == '\n'; };
  if (std::ssize(text) <= kLargestText.value && std::ranges::count_if(text, starts_item) <= kMostItems)
    return;
  fail(origin, "the text is over YAML's limit of {} or {} lines and items; write it as JSON",
       format_bytes(kLargestText), format_count(kMostItems));
}

}  // namespace

Node parse_yaml(std::string_view text, const Place& origin) {
  check_size(text, origin);
  // yaml-cpp notices an unclosed quote only where the input does not end in a line break.
  std::istringstream stream(std::string(text) + (text.ends_with('\n') ? "#" : "\n#"));
  Builder builder(origin);
  builder.add(Kind::Null, {}, 0);
  try {
    YAML::Parser parser(stream);
    YamlReader reader(builder);
    while (parser.HandleNextDocument(reader)) {
    }
  } catch (const YAML::Exception& error) {
    refuse_grammar(error, text, builder);
  }
  return builder.take();
}

}  // namespace rankcast::syntax
