// rankcast completion: a script for bash, zsh or fish, which asks the program what may come next.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/values.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cluster/cluster_reader.h"
#include "job/loader.h"
#include "model/transformer_reader.h"

namespace rankcast::cli {
namespace {

// Where no word fits, each script leaves the shell to complete the name of a file.
constexpr std::array<std::string_view, 3> kShells{"bash", "zsh", "fish"};
constexpr std::array kScripts{R"sh(_rankcast() {
  local line="${COMP_WORDS[*]:0:COMP_CWORD+1}"
  COMPREPLY=($("${COMP_WORDS[0]/#\~/$HOME}" completion bash --line="$line" 2>/dev/null | cut -f1))
}
complete -o default -F _rankcast rankcast
)sh",
                              R"sh(#compdef rankcast
_rankcast() {
  local -a found=(${(f)"$(${~words[1]} completion zsh --line="${words[1,CURRENT]}" 2>/dev/null)"})
  found=(${found/$'\t'/:})
  _describe word found || _files
}
if [[ $funcstack[1] == _rankcast ]]; then _rankcast "$@"; else compdef _rankcast rankcast; fi
)sh",
                              R"sh(function __rankcast_finds
  set -l words (commandline -opc) (commandline -ct | string collect --allow-empty)
  set -g __rankcast_found ($words[1] completion fish --line="$words" 2>/dev/null)
  set -q __rankcast_found[1]
end
complete -c rankcast -n __rankcast_finds -f -a '$__rankcast_found'
)sh"};

/// The presets that an option takes, or else the choices of its placeholder.
std::vector<std::string> values_for(const Option& option) {
  if (option.name == "model") return model_presets();
  if (option.name == "gpu") return gpu_presets();
  if (option.name == "cluster") return cluster_presets();
  std::vector<std::string> names;
  if (option.name == "framework") {
    for (const FrameworkPreset& preset : framework_presets()) names.push_back(preset.name);
  } else if (option.placeholder.find('|') != std::string::npos) {
    for (const std::string_view choice : split(option.placeholder, '|')) names.emplace_back(choice);
  }
  return names;
}

struct Offer {
  std::string word;
  std::string meaning;
};

/// What may stand in place of the word `last`, after `previous`: an option's values, flags, or operands.
std::vector<Offer> offers_of(const Command& command, std::string_view previous, std::string_view last) {
  const bool is_joined = last.find('=') != std::string_view::npos;
  const std::string_view flag = is_joined ? last.substr(0, last.find('=')) : previous;
  const std::vector<Option> options = options_of(command);
  const auto open = std::ranges::find_if(options, [&](const Option& option) {
    return flag.starts_with('-') && option.is_spelt(flag) && (is_joined || option.takes_value());
  });
  std::vector<Offer> offers;
  if (open == options.end() && last.starts_with('-')) {
    for (const Option& option : options) {
      for (const std::string& spelling : option.spellings()) offers.push_back({spelling, option.help});
    }
    return offers;
  }
  for (const std::string& value :
       values_for(open != options.end() ? *open : Option{.placeholder = command.operands}))
    offers.push_back({is_joined ? fmt::format("{}={}", flag, value) : value});
  return offers;
}

/// The words that may complete the last one of `line`, each on a line with a tab and its meaning.
std::string completions(std::string line) {
  replace_all(line, " = ", " ");  // bash parts --format=json at its "="
  if (line.ends_with(" =")) line.pop_back();
  std::vector<std::string_view> words = split_words(line);
  if (words.empty() || line.ends_with(' ')) words.emplace_back();
  std::vector<Offer> offers;
  for (const Command& command : commands()) {
    if (words.size() <= 2) offers.push_back({command.name, command.summary});
    if (words.size() > 2 && words[1] == command.name)
      offers = offers_of(command, words[words.size() - 2], words.back());
  }
  if (words.size() <= 2) offers.insert(offers.end(), {Offer{"--help"}, Offer{"--version"}});
  std::string text;
  for (const Offer& offer : offers) {
    if (offer.word.starts_with(words.back()))
      text += offer.word + (offer.meaning.empty() ? "" : '\t' + offer.meaning) + '\n';
  }
  return text;
}

}  // namespace

std::vector<Option> completion_options() {
  return {{"line", Option::Kind::Value, "TEXT",
           "Print the words that may complete this command line, as the script asks"}};
}

Status run_completion(const Arguments& arguments) {
  const std::size_t shell =
      as_choice(Node::text(arguments.operands.front(), Place::in("completion")), kShells);
  const Node* line = arguments.find("line");
  print(line != nullptr ? completions(line->scalar()) : kScripts.at(shell));
  return Status::Done;
}

}  // namespace rankcast::cli
