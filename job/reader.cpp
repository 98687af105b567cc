// Reads what a job file states, and fills in nothing.
#include <utility>

#include "base/document.h"
#include "base/text.h"
#include "base/values.h"
#include "cluster/cluster_reader.h"
#include "cluster/timings/kernel_profile.h"
#include "job/calibration/file.h"
#include "job/keys.h"
#include "job/keys/notation.h"
#include "job/loader.h"
#include "job/methods/companions.h"
#include "job/profile/profile.h"
#include "job/run.h"
#include "model/transformer_reader.h"

namespace rankcast {
namespace {

constexpr std::string_view kDefaultFramework = "megatron";

/// Where a path in `value` starts.
Path folder_of(const Node& value, const Path& folder) {
  const Node* base = value.is_map() ? value.find("base") : nullptr;
  return is_override(base != nullptr ? *base : value) ? folder.working_folder() : folder;
}

std::shared_ptr<const Node> shared(const Node* node) {
  return node != nullptr ? std::make_shared<const Node>(*node) : nullptr;
}

/// A program's file may hold it at the top, or under `program` as a job does.
std::shared_ptr<const Node> read_program(const Node& program, const Path& folder) {
  if (!program.is_scalar()) {
    as_map(program);
    return shared(&program);
  }
  const Node file = load_document(existing_file(program, folder));
  as_map(file);
  const Node* inner = file.find("program");
  return shared(inner != nullptr ? inner : &file);
}

/// A path is made absolute, so that the job can be written out and loaded from anywhere.
std::shared_ptr<const Node> locate_calibration(const Node& value, const Path& folder) {
  if (!value.is_scalar()) return shared(&value);
  const std::string path = std::filesystem::absolute(existing_file(value, folder).name).string();
  return std::make_shared<const Node>(called(value.key(), Node::text(path, value.place())));
}

struct Sections {
  const Node* model = nullptr;
  const Node* program = nullptr;
  const Node* cluster = nullptr;
  const Node* training = nullptr;
  const Node* parallel = nullptr;
  const Node* search = nullptr;
  const Node* run = nullptr;
  const Node* calibration = nullptr;
  const Node* profile = nullptr;
  const Node* rollout = nullptr;
  const Node* models = nullptr;
};

void refuse_misplaced_keys(const Node& document) {
  for (const Node& value : document.children()) {
    const KeyInfo* key = find_key(value.key());
    const std::size_t dot = key != nullptr ? key->name.rfind('.') : std::string_view::npos;
    if (dot != std::string_view::npos) {
      fail(value.place(), "{} is not a top-level key; move it under {}", value.key(),
           key->name.substr(0, dot));
    }
  }
}

Sections read_sections(const Node& document) {
  if (!document.is_map()) {
    fail(document.place(),
         "this is not a job; write a map with the keys model, cluster, training and parallel");
  }
  Fields fields(document);
  if (const Node* format = fields.optional("format")) check_format(*format, kJobFormat);
  const Sections sections{
      fields.optional("model"),    fields.optional("program"),     fields.optional("cluster"),
      fields.optional("training"), fields.optional("parallel"),    fields.optional("search"),
      fields.optional("run"),      fields.optional("calibration"), fields.optional("profile"),
      fields.optional("rollout"),  fields.optional("models")};
  try {
    fields.finish();
  } catch (const InputError&) {
    refuse_misplaced_keys(document);
    throw;
  }
  return sections;
}

void check_sections(const Sections& sections, const Place& document) {
  if (sections.model == nullptr && sections.program == nullptr) {
    fail(document,
         "the job has no model; name a preset such as llama-3-8b or a config.json, or give a program");
  }
  if (sections.cluster == nullptr)
    fail(document, "the job has no cluster; name a gpu such as h100, and how many gpus");
  if (sections.program == nullptr) return;
  if (sections.models != nullptr)
    fail(sections.models->place(), "a program is the whole job, and takes no further models; remove models");
  if (sections.model != nullptr)
    fail(sections.program->place(), "the job has both a model and a program; keep one");
}

/// Returns the value of `framework`, if there is one.
const Node* read_settings(const Node* section, std::string_view name, JobSpec& spec, SpecOrigin& origin) {
  const Node* framework = nullptr;
  if (section == nullptr) return framework;
  for (const auto& [key, value] : stated_values(*section, name)) {
    const Setting& setting = settings()[key];
    // To pass over either would count less memory than the job takes.
    const bool adds_memory =
        key == key_of<&Training::recompute_layers>() || key == key_of<&Training::method>();
    if (!setting.applies_to(spec.job) && name == "training" && !adds_memory) {
      origin.warnings.push_back(
          fmt::format("{} has no effect on a program, whose tensors and ops say that", setting.info.name));
      continue;
    }
    if (!setting.applies_to(spec.job)) {
      fail(value->place(),
           "{} does not apply to a program, whose loops, meshes and dims mappings say that; remove it",
           setting.info.name);
    }
    setting.read(setting, *value, folder_of(*value, origin.folder), spec.job);
    spec.stated.set(key);
    origin.places[key] = value->place();
    if (key == key_of<&Training::framework>()) framework = value;
  }
  return framework;
}

void choose_profile(JobSpec& spec, std::shared_ptr<const FrameworkProfile> profile) {
  Training& training = spec.job.training;
  const auto other =
      std::ranges::find(profile->engines, training.engine, &std::pair<Engine, std::string>::first);
  if (other != profile->engines.end() && profile->file.empty()) profile = preset_profile(other->second);
  training.framework = profile->name();
  training.framework_chain = profile->chain;
  training.framework_file = profile->file;
  spec.profile = std::move(profile);
}

}  // namespace

JobSpec read_job(const Node& document, const Path& folder) {
  const Sections sections = read_sections(document);
  check_sections(sections, document.place());
  SpecOrigin origin{.document = document.place(), .folder = folder};
  origin.places.assign(settings().size(), document.place());

  JobSpec spec;
  Job& job = spec.job;
  if (sections.program != nullptr)
    job.program = read_program(*sections.program, folder_of(*sections.program, folder));
  if (sections.calibration != nullptr) {
    job.calibration = locate_calibration(*sections.calibration, folder_of(*sections.calibration, folder));
  }
  spec.calibration = job.calibration ? read_calibration(*job.calibration, folder) : shipped_calibration();
  Cluster cluster =
      read_cluster(*sections.cluster, folder_of(*sections.cluster, folder), origin.defaults, origin.warnings);
  spec.calibration->apply(cluster);
  job.cluster = std::make_shared<const Cluster>(std::move(cluster));
  if (sections.profile != nullptr) {
    job.kernel_times = std::make_shared<const KernelProfile>(
        existing_file(*sections.profile, folder_of(*sections.profile, folder)), job.cluster->gpu(),
        origin.warnings);
  }
  job.search = shared(sections.search);
  job.run = shared(sections.run);
  read_run(sections.run);

  const Node* framework = read_settings(sections.training, "training", spec, origin);
  read_settings(sections.parallel, "parallel", spec, origin);
  read_settings(sections.rollout, "rollout", spec, origin);
  choose_profile(spec, framework != nullptr ? load_profile(*framework, folder_of(*framework, folder))
                                            : preset_profile(kDefaultFramework));
  if (sections.model != nullptr) {
    job.model = std::make_shared<const Transformer>(
        read_transformer(*sections.model, folder_of(*sections.model, folder), origin.warnings,
                         spec.profile->plain_behaviours.front().builds_mtp_layers));
  }
  if (sections.models != nullptr)
    job.models =
        std::make_shared<const Companions>(read_companions(*sections.models, folder, origin.warnings));
  spec.origin = std::make_shared<const SpecOrigin>(std::move(origin));
  return spec;
}

void JobSpec::state(JobKey key, const Node& value) {
  const Setting& setting = settings()[key];
  setting.read(setting, value, origin->folder, job);
  stated.set(key);
  if (key == key_of<&Training::framework>()) choose_profile(*this, load_profile(value, origin->folder));
}

void JobSpec::forget(JobKey key) {
  static const Job blank;
  if (!stated.test(key)) return;
  settings()[key].copy(blank, job);
  stated.reset(key);
  if (key == key_of<&Lora::rank>()) job.training.lora.reset();
  if (key == key_of<&Training::framework>()) choose_profile(*this, preset_profile(kDefaultFramework));
}

Job load_job(const Node& document, const Path& folder) { return resolve(read_job(document, folder)); }

}  // namespace rankcast
