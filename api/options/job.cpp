// Makes options of the job's keys, and overrides of their values.
#include "api/options/job.h"

#include <algorithm>

#include "base/document.h"
#include "base/text.h"
#include "job/keys.h"

namespace rankcast::api {
namespace {

/// The flags that --help lists; most jobs need no others.
constexpr std::string_view kCommonFlags =
    " model calibration cluster gpu gpus nodes price-per-gpu-hour framework method seq-len mean-seq-len "
    "global-batch micro-batch "
    "grad-accum tokens steps precision optimizer offload lora-rank recompute tp pp cp ep sequence-parallel "
    "zero ";

const std::vector<JobFlag>& all_job_flags() {
  static const std::vector<JobFlag> all = job_flags();
  return all;
}

std::string placeholder(const KeyInfo& key) {
  using Kind = KeyInfo::Kind;
  std::string choices = joined(std::vector<std::string>(key.choices.begin(), key.choices.end()), "|");
  if (key.kind == Kind::Choice && !choices.empty()) return choices;
  if (key.kind == Kind::Boolean) return choices.empty() ? "" : "true|false|" + choices;
  if (key.kind == Kind::Integer || key.kind == Kind::Count) return "N";
  if (key.kind == Kind::Number) return "X";
  if (key.kind == Kind::Quantity) return "'X UNIT'";
  return key.kind == Kind::List ? "A,B" : "VALUE";
}

std::string heading(std::string_view key) {
  if (key.starts_with("model.")) return "Keys of the model";
  if (key.starts_with("cluster")) return "Keys of the cluster";
  if (key.starts_with("run.")) return "Keys of the whole run";
  if (key.starts_with("training.")) return "Keys of training";
  if (key.starts_with("rollout.") || key.starts_with("models."))
    return "Keys of the rollout and of further models";
  return key.starts_with("parallel.") ? "Keys of the layout" : "The job";
}

Option option_of(const JobFlag& flag) {
  const bool is_common = kCommonFlags.find(' ' + flag.names.front() + ' ') != std::string_view::npos;
  return {.name = flag.names.front(),
          .kind = flag.key->kind == KeyInfo::Kind::Boolean ? Option::Kind::Negatable : Option::Kind::Value,
          .placeholder = placeholder(*flag.key),
          .help = std::string(flag.key->help),
          .aliases = {flag.names.begin() + 1, flag.names.end()},
          .group = heading(flag.key->name),
          .scope = is_common ? Option::Scope::Job : Option::Scope::JobDetail,
          .is_key = true};
}

/// As in --set 'cluster={gpu: h100}'.
bool sets_whole_section(const Override& change) {
  if (!change.value.is_map()) return false;
  const KeyInfo* key = find_key(change.key);
  return key != nullptr && key->name.find('.') == std::string_view::npos;
}

/// The lists of `training` and `parallel` have notations of their own, which their readers know.
bool needs_brackets(std::string_view key, std::string_view text) {
  const KeyInfo* info = find_key(key);
  return info != nullptr && info->kind == KeyInfo::Kind::List && !text.starts_with('[') &&
         (info->name.starts_with("model.") || info->name.starts_with("cluster."));
}

std::vector<Override> overrides_of(const Arguments& arguments) {
  std::vector<Override> overrides;
  for (const JobFlag& flag : arguments.has_keys ? std::span(all_job_flags()) : std::span<const JobFlag>()) {
    if (const Node* typed = arguments.find(flag.names.front()))
      overrides.push_back({std::string(flag.key->name), typed_value(flag.key->name, *typed)});
  }
  for (const Node& assignment : arguments.all("set")) {
    const auto [key, typed] = split_assignment(assignment);
    overrides.push_back({key, typed_value(key, typed)});
  }
  // So that a flag refines a section, and is not lost under it.
  std::ranges::stable_partition(overrides, sets_whole_section);
  return overrides;
}

}  // namespace

std::vector<Option> job_options() {
  using enum Option::Kind;
  std::vector<Option> options = in_group(
      heading(""),
      {{"set", Repeated, "KEY=VALUE", "Set any key, such as parallel.tp=4; the value null removes it"},
       {"with", Repeated, "FILE", "Merge a launch file into each job, such as DeepSpeed's JSON"},
       {"env", Repeated, "NAME=VALUE", "Set a variable that a launch script takes from its surroundings"},
       {"ignore", Repeated, "NAME",
        "Go on without a method or setting of a launch file that is not modelled"}});
  for (Option& option : options) option.scope = Option::Scope::Job;
  return options;
}

std::vector<Option> with_key_flags(std::vector<Option> options) {
  if (!takes_job(options)) return options;
  options.reserve(options.size() + all_job_flags().size());
  for (const bool of_model : {false, true}) {  // the model has the most keys, and the least used ones
    for (const JobFlag& flag : all_job_flags()) {
      if (flag.key->name.starts_with("model.") == of_model) options.push_back(option_of(flag));
    }
  }
  return options;
}

Option option_for(std::string_view flag, std::string_view command, const std::vector<Option>& own) {
  for (const Option& option : own) {
    if (option.is_spelt(flag)) return option;
  }
  for (const JobFlag& key : takes_job(own) ? std::span(all_job_flags()) : std::span<const JobFlag>()) {
    // Making an option of every key would take longer than an estimate.
    const auto ends_flag = [&](const std::string& name) { return flag.ends_with(name); };
    if (std::ranges::any_of(key.names, ends_flag) && option_of(key).is_spelt(flag)) return option_of(key);
  }
  refuse_flag(flag, command, with_key_flags(own));
}

std::vector<Option> log_job_options() {
  return in_group(heading(""),
                  {{"job", Option::Kind::Value, "JOB",
                    "The job file or launch script (default: the arguments that the log lists)"}}) +
         job_options();
}

JobRequest job_request(const Arguments& arguments) {
  JobRequest request{arguments.operands, arguments.texts("with"), overrides_of(arguments)};
  for (const Node& assignment : arguments.all("env")) {
    const std::string& text = assignment.scalar();
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
      fail(assignment.place(), "'{}' is not a variable and a value; write NAME=VALUE, such as TP=4",
           excerpt(text));
    request.environment[text.substr(0, equals)] = text.substr(equals + 1);
  }
  for (const Node& list : arguments.all("ignore")) {
    const std::vector<std::string_view> names = split_words(list.scalar(), ", ");
    if (names.empty()) fail(list.place(), "this names nothing; give a name from the error, such as dpo");
    request.ignore.insert(request.ignore.end(), names.begin(), names.end());
  }
  return request;
}

JobRequest log_job_request(const Arguments& arguments) {
  JobRequest request = job_request(arguments);
  request.files = arguments.texts("job");
  return request;
}

Override split_assignment(const Node& assignment) {
  const std::string_view text = assignment.scalar();
  const std::size_t equals = text.find('=');
  const std::string_view key = trim(text.substr(0, equals));
  if (equals == std::string_view::npos || key.empty() || trim(text.substr(equals + 1)).empty()) {
    fail(assignment.place(), "'{}' is not a key and a value; write KEY=VALUE, such as parallel.tp=4",
         excerpt(text));
  }
  const Place place = Place::flag(fmt::format("{} {}", assignment.place().text(), excerpt(key)));
  return {std::string(key), Node::plain(std::string(trim(text.substr(equals + 1))), place)};
}

Node typed_value(std::string_view key, const Node& typed) {
  const std::string& text = typed.scalar();
  if (text == "null") return Node::null(typed.place());
  if (needs_brackets(key, text)) return parse_document('[' + text + ']', typed.place(), Syntax::Yaml);
  return text.find_first_of("[{\"'") == 0 ? parse_document(text, typed.place(), Syntax::Yaml) : typed;
}

std::vector<Option> export_options() {
  using enum Option::Kind;
  return std::vector<Option>{{"to", Value, target_choices(), "The framework that is to run the job"},
                             {"output", Value, "FILE", "Write to this file, not to standard output", {"o"}}} +
         job_options();
}

Target export_target(const Arguments& arguments, std::string_view option) {
  if (!arguments.has(option)) fail({}, "--{0} is missing; write --{0} {1}", option, target_choices());
  const Target target = target_named(arguments.required(option));
  const Format format = arguments.has("format") ? arguments.format : Format::Table;
  if (format != Format::Table && (format != Format::Json || !target->writes_json)) {
    fail(Place::flag("--format"), "what launches a job on {} has no {} form; leave out --format",
         target->name, name_of(format));
  }
  return target;
}

}  // namespace rankcast::api
