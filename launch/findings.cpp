// Weighs stated values against defaults and against each other.
#include "launch/findings.h"

#include <algorithm>

#include "base/text.h"
#include "base/values.h"
#include "job/keys.h"
#include "job/keys/table.h"
#include "job/tool_default.h"
#include "launch/settings.h"
#include "model/transformer_reader.h"

namespace rankcast::launch {
namespace {

/// The value checked, and in the job's own spelling: AdamW is adam, and 5e8 is 500000000.
Node canonical(std::string_view key, const Node& value) {
  const auto index = find_setting(key);
  const KeyInfo* info = find_key(key);
  if (index && key != "training.framework" && key != "parallel.schedule") {
    const Setting& setting = settings()[*index];
    Job job;
    setting.read(setting, value, {}, job);
    if (const Node written = setting.write(job); !written.is_null()) return placed(written, value.place());
  } else if (info != nullptr && info->kind == KeyInfo::Kind::Integer) {
    return Node::plain(std::to_string(as_integer(value)), value.place());
  } else if (info != nullptr && info->kind == KeyInfo::Kind::Count) {
    return Node::plain(std::to_string(as_length(value, 0)), value.place());
  }
  return value;
}

/// Keys of a model that leave its shape alone, so that two files may differ in them.
bool is_label(std::string_view key) { return key == "model.name" || key == "model.constants"; }

/// Those that `plan` tries where a job leaves them out.
bool is_searched(std::string_view key) {
  // A tool's micro_batch stays, since the global batch may follow from it. The planner frees it after that.
  return (key.starts_with("parallel.") && key != "parallel.moe_dispatcher") || key == "training.recompute";
}

/// A value that names a file beside a job file, as a path from the working folder.
Node rebased(const Node& value, const Path& folder) {
  if (!value.is_scalar() || !(folder / value.scalar()).is_regular_file()) return value;
  return Node::text((folder / value.scalar()).name.string(), value.place());
}

const KeyInfo& known_key(std::string_view section, const Node& value) {
  const std::string path = section.empty() ? value.key() : fmt::format("{}.{}", section, value.key());
  const KeyInfo* info = find_key(path);
  if (info != nullptr && (!section.empty() || info->name.find('.') == std::string_view::npos)) return *info;
  std::vector<std::string_view> known;
  for (const KeyInfo& key : job_keys()) known.push_back(key.name);
  const auto near = info != nullptr ? info->name : nearest(path, known);
  fail(value.place(), "{} is not a key of a job, and this is no launch file of a known kind; {}",
       excerpt(path), near ? fmt::format("did you mean {}?", *near) : "see rankcast import --help");
}

}  // namespace

void Findings::fix(std::string_view key, const Node& value) {
  if (is_tool_default(value.place())) return assume(key, value);
  Finding finding{std::string(key), canonical(key, value), true};
  const auto old = std::ranges::find(found_, key, &Finding::key);
  if (old == found_.end()) {
    found_.push_back(std::move(finding));
  } else if (!old->stated) {
    *old = std::move(finding);
  } else if (!is_label(key) && !same_value(old->value, finding.value)) {
    fail(value.place(), "{0} = {1} conflicts with {0} = {2} from {3}; make the two agree, or remove one", key,
         excerpt(text_of(finding.value)), excerpt(text_of(old->value)), old->value.place().text());
  }
}

void Findings::assume(std::string_view key, const Node& value) {
  if (in_files(key) == nullptr && std::ranges::count(open, key, &OpenKey::key) == 0)
    found_.push_back({std::string(key), canonical(key, value)});
}

void Findings::revise(std::string_view key, std::string value, const Node& source) {
  const Node revised = called(source.key(), Node::plain(std::move(value), source.place()));
  std::erase_if(found_, [&](const Finding& finding) { return finding.key == key; });
  fix(key, revised);
}

void Findings::extend(std::string_view key, const Node& items) {
  extensions_.push_back({std::string(key), items});
}

void Findings::keep_unmodelled(std::size_t count) { unmodelled_.resize(std::min(count, unmodelled_.size())); }

void Findings::leave_open(std::string_view key, std::string reason) {
  std::erase_if(found_, [&](const Finding& finding) { return finding.key == key && !finding.stated; });
  if (const Node* answer = overrides.find_path(key); answer != nullptr && key != "model") {
    if (in_files(key) == nullptr) found_.push_back({std::string(key), canonical(key, *answer), true});
  } else if (std::ranges::count(open, key, &OpenKey::key) == 0) {
    open.push_back({std::string(key), std::move(reason)});
  }
}

void Findings::unmodelled(std::string_view name, const Place& place, std::string what) {
  name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
  const auto is_same = [&](const Unmodelled& old) { return same_word(old.name, name) && old.what == what; };
  if (std::ranges::none_of(unmodelled_, is_same))
    unmodelled_.push_back({std::string(name), place, std::move(what)});
}

void Findings::fix_all(std::string_view section, const Node& map, const Path& folder) {
  for (const Node& value : as_map(map)) {
    if (value.is_null()) continue;
    const KeyInfo* info = &known_key(section, value);
    const std::string_view key = info->name;
    if (key == "model" &&
        (!value.is_map() || value.find("base") != nullptr || value.find("model_type") != nullptr)) {
      fix_model(value, folder);
    } else if (value.is_map() && (key == "model" || key == "cluster" ||
                                  (info->kind == KeyInfo::Kind::Map && key != "search" && key != "run"))) {
      fix_all(key, value, folder);
    } else {
      fix(key == "cluster" ? "cluster.base" : key, rebased(value, folder));
    }
  }
}

void Findings::fix_model(const Node& model, const Path& folder) {
  fix_all("model", placed(to_node(read_transformer(model, folder, warnings)), model.place()));
}

void Findings::give_model(const Node& model) {
  std::vector<std::string> repeated_later;  // by the loader of the finished job
  given_ = Node::map();
  given_.set("model",
             placed(to_node(read_transformer(model, working_folder, repeated_later)), model.place()));
}

bool Findings::refines_model(std::string_view key) const {
  if (!key.starts_with("model.") || !is_stated(key) || overrides.find_path(key) != nullptr) return false;
  // Multi-token prediction is a choice of the run, which no preset makes.
  if (key == "model.mtp_layers") return in_files(key)->scalar() != "0";
  return !is_stated("model.layers") || !is_stated("model.hidden");
}

Node Findings::model_refinements() const {
  Node job = Node::map();
  for (const Finding& finding : found_) {
    if (refines_model(finding.key)) job.set_path(finding.key, finding.value);
  }
  const Node* model = job.find("model");
  return model != nullptr ? *model : Node::map();
}

const Node* Findings::overruled_shape() const {
  const auto found = std::ranges::find_if(found_, [&](const Finding& finding) {
    const Node* taken = find(finding.key);
    return finding.stated && !is_label(finding.key) &&
           (taken == nullptr || !same_value(*taken, finding.value));
  });
  return found != found_.end() ? &found->value : nullptr;
}

const Node* Findings::find(std::string_view key) const {
  const bool is_given = !given_.is_null() && key.starts_with("model.") && !refines_model(key);
  return is_given ? given_.find_path(key) : in_files(key);
}

const Node* Findings::in_files(std::string_view key) const {
  const auto found = std::ranges::find(found_, key, &Finding::key);
  return found != found_.end() ? &found->value : nullptr;
}

std::optional<std::int64_t> Findings::integer(std::string_view key) const {
  const Node* value = find(key);
  return value != nullptr ? parse_integer(value->scalar()) : std::nullopt;
}

bool Findings::is(std::string_view key, std::string_view word) const {
  const Node* value = find(key);
  return value != nullptr && same_word(value->scalar(), word);
}

bool Findings::is_stated(std::string_view key) const {
  return std::ranges::any_of(found_,
                             [&](const Finding& finding) { return finding.key == key && finding.stated; });
}

Node Findings::document(bool frees_defaults) const {
  const auto first =
      std::ranges::find_if(found_, [](const Finding& one) { return !is_tool_default(one.value.place()); });
  Node job = Node::map(first == found_.end() ? Place() : first->value.place().at_line(0));
  // In the order of the reference, whatever the order of the files.
  for (const std::string_view section : {"format", "model", "program", "cluster", "training", "parallel",
                                         "rollout", "models", "search", "run", "profile", "calibration"}) {
    for (const KeyInfo& key : job_keys()) {
      const Node* value = key.name.substr(0, key.name.find('.')) == section ? in_files(key.name) : nullptr;
      if (value != nullptr && section == "models" && is(key.name.substr(0, key.name.rfind('.')), "false"))
        continue;
      if (value != nullptr && (!frees_defaults || !is_searched(key.name) || is_stated(key.name)))
        job.set_path(key.name, *value);
    }
  }
  // A further model's layout has the keys of the job's.
  for (const Finding& one : found_) {
    const std::size_t layout = one.key.find(".parallel.");
    if (layout != std::string::npos && !is(one.key.substr(0, layout), "false"))
      job.set_path(one.key, one.value);
  }
  for (const Finding& more : extensions_) {
    const Node* old = job.find_path(more.key);
    const std::string items = (old != nullptr ? text_of(*old) + ',' : "") + text_of(more.value);
    job.set_path(more.key, placed(list_of(items_of(Node::plain(items))), more.value.place()));
  }
  return job;
}

std::string word_of(const Findings& findings, std::string_view key) {
  const Node* value = findings.overrides.find_path(key);
  if (value == nullptr) value = findings.find(key);
  return value != nullptr ? lower(text_of(*value)) : "";
}

bool has_lora(const Findings& findings) { return !word_of(findings, "training.lora.rank").empty(); }

}  // namespace rankcast::launch
