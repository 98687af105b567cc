// Walks a script's tokens as the shell would, and records commands where the shell would run them.
#include "job/launch/shell/script.h"

#include <deque>
#include <initializer_list>

#include "base/file.h"
#include "base/text.h"
#include "job/launch/shell/evaluate.h"
#include "job/launch/shell/expansion.h"
#include "job/launch/shell/lexer.h"

namespace rankcast::shell {
namespace {

using enum Token::Kind;
using Truth = std::optional<bool>;  // nothing: the script alone does not tell
using Names = std::initializer_list<std::string_view>;

constexpr Bytes kLargestScript = kMiB;
constexpr std::size_t kCostOfToken = 8;  // in letters

bool is_among(std::string_view word, Names names) { return std::ranges::count(names, word) != 0; }

/// Where the value starts in NAME=value or NAME+=value; 0 for any other word.
std::size_t value_start(std::string_view word) {
  const std::size_t name = std::ranges::find_if_not(word, is_name_letter) - word.begin();
  if (name == 0) return 0;
  if (word.substr(name).starts_with("+=")) return name + 2;
  return word.substr(name).starts_with('=') ? name + 1 : 0;
}

/// A branch that is not taken is walked too, with `live` false, to find its end.
class Walker {
 public:
  explicit Walker(std::filesystem::path folder) : folder_(std::move(folder)) {}

  Script run(std::string_view text, const Place& origin, const Environment& environment) {
    for (const auto& [name, value] : environment) variables()[name] = {text_at(value, 0)};
    walk_file(text, origin);
    for (const auto& [name, values] : variables()) {
      for (const Text& value : values) add_words(value, script_.variables[name]);
    }
    return std::move(script_);
  }

 private:
  Variables& variables() { return expander_.variables(); }
  [[nodiscard]] Node node_of(TextView text, int line) const {
    return Node::plain(plain(text), origins_.place(line_of(text) > 0 ? line_of(text) : line));
  }

  void add_words(TextView text, Words& words) const {
    for (auto at = text.begin(); at != text.end();) {
      const auto end = std::find_if(at, text.end(), [](Letter letter) { return is_blank(letter.c); });
      if (end != at) words.push_back(node_of({at, end}, 0));
      at = end == at ? end + 1 : end;
    }
  }

  [[nodiscard]] bool at(Names names) const {
    return (next_->kind == Word || next_->kind == Operator) && is_among(next_->spelling, names);
  }
  const Token& take() {
    expander_.spend(kCostOfToken, next_->line);
    return next_->kind == End ? *next_ : *next_++;
  }
  bool skip(Names names) { return at(names) && take().kind != End; }
  void skip_line_ends() {
    while (at({";"})) take();
  }
  void close(std::string_view closer, const Token& opener) {
    if (!skip({closer}))
      fail(origins_.place(opener.line), "the {} on this line lacks its {}; add it", excerpt(opener.spelling),
           closer);
  }

  void walk_file(std::string_view text, const Place& origin) {
    if (std::ssize(text) > kLargestScript.value) {
      fail(origin,
           "this is neither a log with Megatron's arguments nor a script of at most {}; give the launch "
           "script",
           format_bytes(kLargestScript));
    }
    walk_text(origins_.add(text, origin));
  }

  void walk_text(TextView text) {
    expander_.spend(text.size(), line_of(text));
    const Token* resume = std::exchange(next_, texts_.emplace_back(tokens_of(text, origins_)).data());
    list(/*live=*/true, {});
    next_ = resume;
  }

  Truth list(bool live, Names closers) {
    origins_.check_depth(++depth_, next_->line);
    Truth truth;
    while (next_->kind != End && !at(closers)) {
      if (!skip({";", "&", ";;", ")"})) truth = chain(live);
    }
    --depth_;
    return truth;
  }

  /// a && b || c. A command whose outcome is unknown is taken to succeed, and a test to fail.
  Truth chain(bool live) {
    const bool tests = at({"[", "[[", "test", "!"});
    Truth truth = command(live);
    while (at({"&&", "||", "|", "|&"})) {
      const Token& joiner = take();
      skip_line_ends();
      const bool pipes = joiner.spelling != "&&" && joiner.spelling != "||";
      const bool goes_on = pipes || truth.value_or(!tests) == (joiner.spelling == "&&");
      const Token* start = next_;
      const Truth second = command(live && goes_on);
      if (live && tests && !truth && !goes_on) warn_of_skipped(start, joiner.line);
      if (goes_on) truth = second;
    }
    return truth;
  }

  Truth command(bool live) {
    bool negates = false;
    while (skip({"!"})) negates = !negates;
    Truth truth;
    if (at({"if"})) {
      branches(live);
    } else if (at({"case"})) {
      cases(live);
    } else if (at({"for", "while", "until"})) {
      loop(live);
    } else if (at({"{", "("})) {
      const Token& opener = take();
      const std::string_view closer = opener.spelling == "{" ? "}" : ")";
      truth = list(live, {closer});
      close(closer, opener);
    } else if (skip({"function"}) || (next_->kind == Word && next_[1].spelling == "(" &&
                                      next_[2].spelling == ")" && value_start(next_->spelling) == 0)) {
      define_function();
    } else {
      truth = simple_command(live);
    }
    return truth ? Truth(*truth != negates) : truth;
  }

  /// Only a branch that sets a variable or names a flag can bear on the job.
  void warn_of_skipped(const Token* start, int line) {
    const bool matters = std::any_of(start, next_, [](const Token& token) {
      return token.kind == Word && (value_start(token.spelling) > 0 || token.spelling.starts_with("--"));
    });
    std::string warning = origins_.place(line).text() +
                          ": the script alone does not decide this condition, so it is read as false; --env "
                          "NAME=VALUE sets a variable";
    if (matters && std::ranges::count(script_.warnings, warning) == 0)
      script_.warnings.push_back(std::move(warning));
  }

  void branches(bool live) {
    const Token& opener = take();
    do {
      const int line = next_->line;
      const Truth truth = list(live, {"then"});
      close("then", opener);
      const Token* start = next_;
      list(live && truth == true, {"elif", "else", "fi"});
      if (live && !truth) warn_of_skipped(start, line);
      live = live && truth != true;
    } while (skip({"elif"}));
    if (skip({"else"})) list(live, {"fi"});
    close("fi", opener);
  }

  void cases(bool live) {
    const Token& opener = take();
    const std::string subject = plain(expander_.value(take().text));
    const Token* start = next_;
    skip_line_ends();
    close("in", opener);
    bool seeking = live;
    for (skip_line_ends(); next_->kind != End && !at({"esac"}); skip_line_ends()) {
      bool fits = false;
      while (next_->kind != End && !skip({")"})) {
        const Token& pattern = take();
        fits = fits ||
               (seeking && pattern.kind == Word && matches(plain(expander_.value(pattern.text)), subject));
      }
      list(fits, {";;", "esac"});
      skip({";;"});
      seeking = seeking && !fits;
    }
    close("esac", opener);
    if (live && is_open(subject)) warn_of_skipped(start, opener.line);
  }

  /// `for` goes round once for each word. `while` goes round once at most.
  void loop(bool live) {
    const Token& opener = take();
    std::vector<Text> rounds;
    std::string variable;
    if (opener.spelling == "for") {
      variable = take().spelling;
      if (skip({"in"})) rounds = words_until({";"}, live);
      if (variable.starts_with("((")) rounds.resize(1);
      skip_line_ends();
    } else if (list(live, {"do"}) == (opener.spelling == "while")) {
      rounds.resize(1);
    }
    close("do", opener);
    const Token* body = next_;
    if (rounds.empty()) list(/*live=*/false, {"done"});
    for (const Text& round : rounds) {
      next_ = body;
      if (live) variables()[variable] = {round};
      list(live, {"done"});
    }
    close("done", opener);
  }

  void define_function() {
    const Token& name = take();
    if (skip({"("})) close(")", name);
    skip_line_ends();
    functions_[name.spelling] = next_;
    origins_.check_depth(++depth_, name.line);
    command(/*live=*/false);
    --depth_;
  }

  void call(const Token* body, std::span<const Text> arguments) {
    constexpr std::size_t kMostNumbered = 9;
    Variables outer;
    for (std::size_t i = 0; i <= kMostNumbered; ++i) {
      const std::string name = i == 0 ? "@" : std::to_string(i);
      outer.insert(variables().extract(name));
      if (i == 0) variables()[name].assign(arguments.begin(), arguments.end());
      if (i > 0) variables()[name] = {i <= arguments.size() ? arguments[i - 1] : Text()};
    }
    const Token* resume = std::exchange(next_, body);
    origins_.check_depth(++depth_, body->line);
    command(/*live=*/true);
    --depth_;
    next_ = resume;
    for (std::size_t i = 0; i <= kMostNumbered; ++i) variables().erase(i == 0 ? "@" : std::to_string(i));
    variables().merge(outer);
  }

  std::vector<Text> words_until(Names closers, bool live) {
    std::vector<Text> words;
    while (next_->kind != End && !at(closers)) {
      const Token& token = take();
      if (live && token.kind == Word)
        std::ranges::move(expander_.fields(token.text), std::back_inserter(words));
    }
    return words;
  }

  void assign(bool live) {
    const Token& token = take();
    const std::size_t start = value_start(token.spelling);
    const bool is_array = start == token.text.size() && skip({"("});
    std::vector<Text> values;
    if (is_array) {
      values = words_until({")"}, live);
      close(")", token);
    }
    if (!live) return;
    if (!is_array) values = {expander_.value(TextView(token.text).subspan(start))};
    const bool adds = token.spelling[start - 2] == '+';
    std::vector<Text>& variable = variables()[token.spelling.substr(0, start - (adds ? 2 : 1))];
    if (!adds) variable.clear();
    if (is_array || variable.empty()) {
      std::ranges::move(values, std::back_inserter(variable));
    } else {
      append(variable.front(), values.front());
    }
  }

  Truth condition(bool live) {
    const Token& opener = take();
    if (opener.spelling.starts_with("((")) {
      const auto number = live ? expander_.calculate(opener.text) : std::nullopt;
      return number ? Truth(*number != 0) : Truth();
    }
    std::vector<std::string> words;
    while (opener.spelling == "[[" ? next_->kind != End && !skip({"]]"})
                                   : next_->kind == Word && !skip({"]"})) {
      const Token& token = take();
      if (live && token.spelling != ";")
        words.push_back(token.kind == Word ? plain(expander_.value(token.text)) : token.spelling);
    }
    return test(words);
  }

  Truth simple_command(bool live) {
    if (at({"[", "[[", "test"}) || next_->spelling.starts_with("((")) return condition(live);
    const int line = next_->line;
    const bool declares = skip({"export", "local", "declare", "readonly", "typeset"});
    std::vector<Text> words;
    const Token* document = nullptr;
    std::string target;
    while (next_->kind != End && next_->kind != Operator) {
      if (next_->kind == Word && (declares || words.empty()) && value_start(next_->spelling) > 0) {
        assign(live);
      } else if (const Token& token = take(); token.kind == Redirect) {
        const Text file = next_->kind == Word ? take().text : Text();
        if (live && token.spelling == ">") target = plain(expander_.value(file));
      } else if (token.kind != Word) {
        document = &token;
      } else if (live) {
        std::ranges::move(expander_.fields(token.text), std::back_inserter(words));
      }
    }
    if (declares || words.empty()) return {};
    if (document != nullptr) feed(*document, words, target);
    return perform(words, line);
  }

  void feed(const Token& document, const std::vector<Text>& words, const std::string& target) {
    const Text body = document.kind == HereDocument ? expander_.body(document.text) : document.text;
    const std::string name = plain(words.front());
    const std::string path = name == "tee" ? plain(words.back()) : target;
    script_.files[path] = Node::text(plain(body), origins_.place(document.line + 1));
    if (is_among(name, {"bash", "sh", "sbatch", "srun"})) walk_text(body);
  }

  Truth perform(std::span<const Text> words, int line) {
    const std::string name = plain(words.front());
    if (is_among(name, {"true", ":", "false"})) return name != "false";
    if (const auto function = functions_.find(name); function != functions_.end()) {
      call(function->second, words.subspan(1));
    } else if (name == "eval") {
      Text text;
      for (const Text& word : words.subspan(1)) {
        append(text, word);
        text.push_back({' ', line});
      }
      walk_text(text);
    } else if (name == "unset") {
      for (const Text& word : words.subspan(1)) variables().erase(plain(word));
    } else if (is_among(name, {"source", "."}) && words.size() > 1) {
      const std::filesystem::path file = find_file(plain(words[1]), folder_);
      if (!file.empty()) walk_file(read_text(file, kLargestScript), Place::in(file.string()));
    } else if (!is_among(name, {"echo", "printf"})) {
      record(words, line);
    }
    return {};
  }

  void record(std::span<const Text> words, int line) {
    Words command;
    for (const Text& word : words) {
      const std::size_t count = command.size();
      if (count >= 2 && command.back().scalar().starts_with('-') && command.back().scalar().ends_with('c') &&
          is_among(std::filesystem::path(command[count - 2].scalar()).filename().string(), {"bash", "sh"})) {
        return walk_text(word);
      }
      expander_.spend(kCostOfToken, line);
      command.push_back(node_of(word, line));
    }
    script_.commands.push_back(std::move(command));
  }

  std::filesystem::path folder_;
  Origins origins_;
  Expander expander_{origins_};
  std::deque<std::vector<Token>> texts_;  // kept, as functions point into them
  std::map<std::string, const Token*> functions_;
  const Token* next_ = nullptr;
  int depth_ = 0;
  Script script_;
};

}  // namespace

Script read_script(std::string_view text, const Place& origin, const std::filesystem::path& folder,
                   const Environment& environment) {
  return Walker(folder).run(text, origin, environment);
}

std::filesystem::path find_file(std::string_view path, const std::filesystem::path& folder) {
  const std::filesystem::path named(path);
  for (const auto& file : {folder / named, named, folder / (is_open(path) ? named.filename() : named)}) {
    if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored))
      return file.lexically_normal();
  }
  return {};
}

std::string quoted(std::string_view word) {
  const auto is_safe = [](char c) {
    return is_name_letter(c) || std::string_view("-+./:,=@").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) return std::string(word);
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return text + '\'';
}

}  // namespace rankcast::shell
