// What a run wrote or is to read: its scalars, its golden values and its data shards.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "api/context.h"
#include "runs/golden/check.h"
#include "runs/golden/update.h"
#include "runs/shards/shard_plan.h"

namespace rankcast::api {

struct ScalarsRequest {
  std::string run;         // an event file, or a folder of them
  std::vector<Node> tags;  // none for all
};

Scalars scalars(const ScalarsRequest& request, const Context& context);

template <class Settings>
struct GoldenRequest {
  std::string run;  // events as above, or a text log
  std::string golden;
  Settings settings;
};

RunCheck check(const GoldenRequest<CheckSettings>& request, const Context& context);
/// The values that are to replace those of the golden file, which need not exist yet.
GoldenValues update(const GoldenRequest<UpdateSettings>& request, const Context& context);

struct ShardsRequest {
  std::variant<std::string, ChunkIndex> dataset;  // the path of an index, or its chunks
  std::optional<std::int64_t> block_size;         // of tokens, where those are the items
  Node release;                                   // of litdata, or "fair"; null for the loader's rule
  ShardRequest question;
};

struct ShardsReport {
  ChunkIndex index;
  ShardPlan plan;  // with its warnings
};

ShardsReport shards(ShardsRequest request, const Context& context);

}  // namespace rankcast::api
