// Reads the files of a request, and hands them to runs/.
#include "api/runs.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace rankcast::api {

Scalars scalars(const ScalarsRequest& request, const Context& context) {
  std::set<std::string> others;
  Scalars found = read_scalars(context.folder / request.run, [&](std::string_view tag) {
    const bool keep = request.tags.empty() || std::ranges::count(request.tags, tag, &Node::scalar) > 0;
    if (!keep) others.emplace(tag);
    return keep;
  });
  for (const Node& tag : request.tags) {
    if (found.find(tag.scalar()) != nullptr) continue;
    const std::vector<std::string_view> known(others.begin(), others.end());
    const auto near = nearest(tag.scalar(), known);
    fail(tag.place(), "the run has no scalar \"{}\"; {}", excerpt(tag.scalar()),
         near ? fmt::format("did you mean \"{}\"?", excerpt(*near)) : "leave out --tag to see those it has");
  }
  for (const EventFile& file : found.files) {
    if (file.end != FileEnd::Clean) context.warn(file.damage());
  }
  if (found.by_tag.empty()) context.warn("the event files hold no scalars");
  return found;
}

RunCheck check(const GoldenRequest<CheckSettings>& request, const Context& context) {
  if (request.run == "-" && request.golden == "-")
    fail({}, "the run and --golden are both standard input; give a file");
  const GoldenValues golden = read_golden_values(context.folder / request.golden);
  RunCheck result = check_run(read_run_history(context.folder / request.run), golden, request.settings);
  context.warn_of(result.warnings);
  return result;
}

GoldenValues update(const GoldenRequest<UpdateSettings>& request, const Context& context) {
  const RunHistory history = read_run_history(context.folder / request.run);
  // Read, so that a file which is not golden values is never overwritten.
  const Path golden = context.folder / request.golden;
  const bool exists = request.golden != "-" && golden.status().size > Bytes{};
  GoldenUpdate result = update_golden_values(
      history, exists ? std::optional(read_golden_values(golden)) : std::nullopt, request.settings);
  context.warn_of(result.warnings);
  return std::move(result.golden);
}

ShardsReport shards(ShardsRequest request, const Context& context) {
  std::vector<std::string> warnings;
  if (!request.release.is_null()) request.question.loader.rule = as_shard_rule(request.release, warnings);
  context.warn_of(warnings);
  const auto* path = std::get_if<std::string>(&request.dataset);
  ChunkIndex index = path != nullptr ? read_chunk_index(context.folder / *path)
                                     : std::get<ChunkIndex>(std::move(request.dataset));
  if (request.block_size) index = index.in_token_blocks(*request.block_size);
  ShardPlan plan = plan_shards(index, request.question);
  return {std::move(index), std::move(plan)};
}

}  // namespace rankcast::api
