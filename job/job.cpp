#include "job/job.h"

#include "cluster/cluster_reader.h"
#include "cluster/timings/kernel_profile.h"
#include "job/keys/table.h"
#include "job/methods/companions.h"
#include "model/transformer_reader.h"

namespace rankcast {

Node to_node(const Job& job) {
  constexpr std::size_t kUsualKeys = 20;
  Node document = Node::map();
  document.reserve(kUsualKeys);
  document.set("format", Node::integer(kJobFormat));
  if (job.model) document.set("model", to_node(*job.model));
  if (job.program) document.set("program", *job.program);
  document.set("cluster", to_node(*job.cluster));
  document.map_at("training").reserve(settings().size());
  document.map_at("parallel").reserve(kUsualKeys);
  std::string_view path;  // of the map that the last setting went into
  Node* map = nullptr;
  for (const Setting& setting : settings()) {
    if (!setting.applies_to(job) || !setting.has_value(job)) continue;
    const std::string_view name = setting.info.name;
    const std::size_t dot = name.rfind('.');
    if (std::exchange(path, name.substr(0, dot)) != name.substr(0, dot)) map = &document.map_at(path);
    map->append(name.substr(dot + 1), setting.write(job));
  }
  if (Node models = job.models ? to_node(*job.models) : Node(); !models.is_null())
    document.set("models", std::move(models));
  if (job.run) document.set("run", *job.run);
  if (job.calibration) document.set("calibration", *job.calibration);
  if (job.kernel_times) document.set("profile", Node::text(job.kernel_times->file()));
  return document;
}

}  // namespace rankcast
