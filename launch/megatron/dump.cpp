// Reads lines such as "[host:0]:  num_layers ...... 32".
#include "launch/megatron/dump.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/lines.h"
#include "base/text.h"
#include "launch/shell/text.h"

namespace rankcast::launch {
namespace {

constexpr std::string_view kStart = "--- arguments ---";
constexpr std::string_view kEnd = "--- end of arguments ---";
/// Only a list of data files is longer.
constexpr std::size_t kLongestLine = 1 << 16;
constexpr std::string_view kVocabulary = "padded vocab (size: ";

/// The dump has a positive name where the flag switches something off.
constexpr auto kNegatingFlags = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"add_bias_linear", "disable_bias_linear"},
    {"add_position_embedding", "no_position_embedding"},
    {"create_attention_mask_in_dataloader", "no_create_attention_mask_in_dataloader"},
    {"overlap_p2p_comm", "no_overlap_p2p_communication"},
    {"masked_softmax_fusion", "no_masked_softmax_fusion"},
    {"gradient_accumulation_fusion", "no_gradient_accumulation_fusion"},
    {"apply_rope_fusion", "no_rope_fusion"},
    {"bias_swiglu_fusion", "no_bias_swiglu_fusion"},
    {"bias_gelu_fusion", "no_bias_gelu_fusion"},
    {"yarn_correction_range_round_to_int", "no_yarn_correction_range_round_to_int"},
    {"torch_fsdp2_reshard_after_forward", "torch_fsdp2_no_reshard_after_forward"},
});

/// Python prints torch.float32 and AttnBackend.auto, where the flags take the last word.
std::string_view without_scope(std::string_view value) {
  const std::size_t dot = value.find('.');
  const bool is_scoped = dot != std::string_view::npos &&
                         (value.starts_with("torch.") || (value.front() >= 'A' && value.front() <= 'Z')) &&
                         std::ranges::all_of(value.substr(dot + 1), shell::is_name_letter);
  return is_scoped ? value.substr(dot + 1) : value;
}

void read_line(std::string_view line, const Place& place, Settings& settings) {
  // A name of 48 letters or more leaves no room for dots, and none that long bears on cost.
  const std::size_t dots = line.find(" ..");
  if (dots == std::string_view::npos) return;
  const std::string_view name = line.substr(0, dots).substr(line.substr(0, dots).find_last_of(" :]") + 1);
  const std::size_t after = line.find(' ', dots + 1);
  const std::string_view value = after == std::string_view::npos ? "" : trim(line.substr(after));
  if (name.empty() || !std::ranges::all_of(name, shell::is_name_letter)) return;
  const auto* negated = std::ranges::find(kNegatingFlags, name, [](const auto& pair) { return pair.first; });
  if (negated != kNegatingFlags.end()) {
    settings.set(negated->second, Node::plain(value == "False" ? "True" : "False", place), /*dumped=*/true);
  } else {
    const bool is_none = value.empty() || value == "None";
    settings.set(name, is_none ? Node::null(place) : Node::plain(std::string(without_scope(value)), place),
                 /*dumped=*/true);
  }
}

int line_at(std::string_view log, std::size_t at) {
  return static_cast<int>(std::ranges::count(log.substr(0, at), '\n')) + 1;
}

}  // namespace

bool has_argument_dump(std::string_view log) {
  const std::size_t start = log.find(kStart);
  return start != std::string_view::npos && log.find(" ......", start) != std::string_view::npos;
}

Settings read_argument_dump(std::string_view log, const Place& file) {
  const std::size_t start = log.find(kStart);
  const std::size_t end = log.find(kEnd, start);
  const int line = line_at(log, start);
  if (end == std::string_view::npos) {
    fail(file.at_line(line),
         "the list of arguments that starts here has no end; give the log down to \"end of arguments\"");
  }
  Settings settings;
  for (const auto [row, number] : NumberedLines(log.substr(start, end - start))) {
    if (row.empty() || row.size() > kLongestLine) continue;
    read_line(row, file.at_line(line + number - 1), settings);
  }
  if (const std::size_t at = log.find(kVocabulary, end); at != std::string_view::npos) {
    const std::string_view rest = log.substr(at + kVocabulary.size());
    settings.set("vocab_size",
                 Node::plain(std::string(rest.begin(), std::ranges::find_if_not(rest, is_digit)),
                             file.at_line(line_at(log, at))));
  }
  return settings;
}

}  // namespace rankcast::launch
