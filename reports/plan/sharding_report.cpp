#include "reports/plan/sharding_report.h"

#include <algorithm>

#include "base/text.h"
#include "base/values.h"
#include "job/resolve/program_outline.h"
#include "reports/estimate/figures.h"
#include "reports/plan/readings.h"

namespace rankcast {
namespace {

constexpr std::size_t kMostShardingRows = 30;

/// An annotation that splits something, in words.
struct SplitLine {
  std::string name;
  std::string kind;    // input or parameter, or an op's kind
  std::string layout;  // "[8192, 32768/tp]"; for an op, "reads x [dp, ·]"
};

class SplitLister {
 public:
  explicit SplitLister(const Node& program) : program_(program) {}

  std::vector<SplitLine> run() && {
    for (const Node& tensor : program_.find("tensors")->children()) {
      const Node* mapping = tensor.find("dims_mapping");
      const Node* kind = tensor.find("kind");
      if (mapping == nullptr || !splits(*mapping)) continue;
      lines_.push_back({tensor.key(), kind != nullptr ? kind->scalar() : "input",
                        words(tensor, *mapping, tensor.find("shape"))});
    }
    add_ops(*program_.find("ops"));
    return std::move(lines_);
  }

 private:
  static bool splits(const Node& mapping) {
    return mapping.is_list() ? std::ranges::any_of(mapping.children(), splits) : mapping.scalar() != "-1";
  }

  /// With a shape, "[64/dp, 4096]". Without, "[dp, ·]".
  [[nodiscard]] std::string words(const Node& owner, const Node& mapping, const Node* shape) const {
    const Node* meshes = program_.find("meshes");
    const Node* name = owner.find("mesh");
    std::vector<NamedAxis> axes;  // none where the mesh is one of several, and follows from the op's inputs
    if (meshes == nullptr) {
      axes = {{"dp"}};
    } else if (name != nullptr || meshes->children().size() == 1) {
      axes = axes_of_mesh(name != nullptr ? *meshes->find(name->scalar()) : meshes->children().front());
    }
    std::vector<std::string> dims;
    for (const Node& dim : mapping.children()) {
      std::vector<std::string> parts;
      if (shape != nullptr) parts.push_back(shape->children()[dims.size()].scalar());
      for (const Node& axis : one_or_many(dim)) {
        const int index = as_int(axis, -1);
        if (index >= 0) parts.push_back(index < std::ssize(axes) ? excerpt(axes[index].name) : axis.scalar());
      }
      dims.push_back(parts.empty() ? "·" : joined(parts, "/"));
    }
    return "[" + joined(dims, ", ") + "]";
  }

  void add_ops(const Node& ops) {
    for (const Node& op : ops.children()) {
      if (const Node* body = op.find("body")) add_ops(*body);
      std::vector<std::string> layouts;
      if (const Node* inputs = op.find("in_dims_mappings")) {
        for (const Node& mapping : inputs->children()) layouts.push_back(words(op, mapping, nullptr));
        layouts = {"reads " + listed(layouts, "and")};
      }
      if (const Node* mapping = op.find("dims_mapping"))
        layouts.push_back("gives " + words(op, *mapping, nullptr));
      if (layouts.empty()) continue;
      lines_.push_back(
          {one_or_many(*op.find("out")).front().scalar(), op.find("op")->scalar(), joined(layouts, ", ")});
    }
  }

  const Node& program_;
  std::vector<SplitLine> lines_;
};

}  // namespace

std::string step_batch_words(const Job& job) {
  if (job.model) return batch_words(job.training);
  return "batch " + format_count(batch_of(*job.program) * job.training.grad_accum);
}

void add_sharding(Sheet& sheet, const Job& job) {
  const std::vector<SplitLine> lines = SplitLister(*job.program).run();
  Table table{.columns = {{"tensor or op", Align::Left}, {"", Align::Left}, {"split as", Align::Left}}};
  for (const SplitLine& line : lines) {
    if (table.rows.size() < kMostShardingRows)
      table.rows.push_back({excerpt(line.name), line.kind, line.layout});
  }
  sheet.heading("How the plan splits the program");
  if (!lines.empty()) sheet.table(table);
  if (lines.size() > table.rows.size())
    sheet.line(fmt::format("and {} more", lines.size() - table.rows.size()));
  sheet.line(lines.empty() ? "Every input and parameter is whole."
                           : "Other inputs and parameters are whole, and other ops follow their inputs.");
  sheet.gap();
  sheet.line("These settings go with it, and -o FILE writes both as a job:");
  sheet.items(layout_flags(job), " ");
}

void write_sharding(JsonWriter& json, const Job& job) {
  if (!job.program) return;
  json.key("sharding").begin_array();
  for (const SplitLine& line : SplitLister(*job.program).run())
    json.begin_object()
        .field("name", line.name)
        .field("kind", line.kind)
        .field("layout", line.layout)
        .end_object();
  json.end_array();
}

}  // namespace rankcast
