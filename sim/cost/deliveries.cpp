#include "sim/cost/deliveries.h"

#include <algorithm>
#include <set>

#include "sim/cost/prices.h"

namespace rankcast {
namespace {

bool crosses_network(const Cluster& cluster, const Parcel& parcel) {
  return parcel.from / cluster.intra_node.domain_gpus != parcel.to / cluster.intra_node.domain_gpus;
}

/// The links that parcels of one kind find, when as many of them as can run at once do.
Footprint shared_links(const Cluster& cluster, const std::vector<Parcel>& parcels, bool crossing) {
  std::set<std::int64_t> sending;
  std::set<std::int64_t> receiving;
  std::vector<std::vector<std::int64_t>> pairs;
  for (const Parcel& parcel : parcels) {
    if (crosses_network(cluster, parcel) != crossing || sending.contains(parcel.from) ||
        receiving.contains(parcel.to))
      continue;
    sending.insert(parcel.from);
    receiving.insert(parcel.to);
    pairs.push_back({parcel.from, parcel.to});
  }
  return pairs.empty() ? Footprint{} : footprint(cluster, pairs);
}

Delivery plan_delivery(const Job& job, const Program& program, OpId id) {
  const Cluster& cluster = *job.cluster;
  const Op& op = program.ops[id];
  const Tensor& source = program.tensors[op.input()];
  const std::vector<Parcel> parcels =
      plan_parcels(source.shape, program.mesh_of(op.input()), source.layout, program.mesh_of(op.output()),
                   program.tensors[op.output()].layout);
  const std::array links{shared_links(cluster, parcels, false), shared_links(cluster, parcels, true)};
  Delivery delivery{id};
  std::map<std::int64_t, Seconds> sending;
  for (const Parcel& parcel : parcels) {
    const Footprint link = degraded(links[crosses_network(cluster, parcel) ? 1 : 0],
                                    worse(cluster.traits(parcel.from), cluster.traits(parcel.to)));
    const Bytes bytes = bytes_of(source.dtype, parcel.elements());
    const Seconds time = collective_time(job, link, {CollectiveOp::Send, bytes});
    delivery.parcels.push_back({parcel.from, parcel.to, bytes, time});
    sending[parcel.from] += time;
    delivery.receipts[parcel.to].duration += time;
    delivery.receipts[parcel.to].senders.push_back(parcel.from);
  }
  for (auto& [rank, receipt] : delivery.receipts) {
    for (const std::int64_t sender : receipt.senders)
      receipt.duration = std::max(receipt.duration, sending[sender]);
  }
  return delivery;
}

}  // namespace

std::vector<Delivery> plan_deliveries(const Job& job, const Lowered& lowered) {
  std::vector<Delivery> deliveries;
  const Program& program = lowered.program;
  if (program.meshes.size() == 1) return deliveries;
  for (OpId id = 0; id < std::ssize(program.ops); ++id) {
    if (program.ops[id].kernel == KernelClass::Reshard && program.ops[id].move == Move::Send) {
      deliveries.push_back(plan_delivery(job, program, id));
    }
  }
  return deliveries;
}

const Delivery& delivery_of(const std::vector<Delivery>& deliveries, OpId op) {
  return *std::ranges::lower_bound(deliveries, op, {}, &Delivery::op);
}

}  // namespace rankcast
