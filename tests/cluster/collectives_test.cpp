// Collective prices against the ring formulas, published nccl-tests results and their invariants.
#include "cluster/collectives.h"

#include <gtest/gtest.h>

#include "clusters.h"

namespace rankcast {
namespace {

using enum CollectiveOp;

Groups first_ranks(std::int64_t ranks) { return {0, {{ranks, 1}}, {}}; }

double isolated(std::string_view yaml, const Groups& groups, const Collective& collective) {
  const Cluster cluster = cluster_of(yaml);
  return isolated_time(cluster, footprint(cluster, groups), collective).value;
}

TEST(Collectives, IdealTimesAreTheRingFormulas) {
  const Cluster cluster = cluster_of(
      "{gpu: h100, nodes: 2, intra_node: {bandwidth: 100 GB/s}, network: {nics_per_node: 2, nic_bandwidth: "
      "10 GB/s}}");
  const auto time = [&](const Groups& groups, CollectiveOp op) {
    return ideal_time(footprint(cluster, groups), {op, Bytes{1'000'000'000}}).value;
  };
  EXPECT_DOUBLE_EQ(time(first_ranks(4), AllReduce), 2 * 0.75 / 100);
  for (const CollectiveOp op : {AllGather, ReduceScatter, AllToAll})
    EXPECT_DOUBLE_EQ(time(first_ranks(4), op), 0.75 / 100);
  EXPECT_DOUBLE_EQ(time(first_ranks(16), AllGather), 15.0 / 16 / 20);
  EXPECT_DOUBLE_EQ(time({0, {{2, 8}}, {{8, 1}}}, AllGather), 0.5 / (20.0 / 8));
  EXPECT_DOUBLE_EQ(time(first_ranks(2), Send), 1.0 / 100);
  EXPECT_DOUBLE_EQ(time({0, {{2, 8}}, {}}, Recv), 1.0 / 10);
  // In a ring of sends one rank of each node crosses, on its own NIC.
  EXPECT_DOUBLE_EQ(time(first_ranks(16), Send), 1.0 / 10);
  EXPECT_EQ(time(first_ranks(1), AllReduce), 0);
}

// Bus bandwidths that nccl-tests prints for large buffers.
TEST(Collectives, LargeBuffersReachPublishedBusBandwidths) {
  const Bytes size = 8 * kGiB;
  const auto bus = [&](std::string_view yaml, std::int64_t ranks, CollectiveOp op) {
    const double share = (op == AllReduce ? 2 : 1) * (1 - (1 / static_cast<double>(ranks)));
    return share * size.real() / isolated(yaml, first_ranks(ranks), {op, size}) / 1e9;
  };
  EXPECT_NEAR(bus("{gpu: a100-sxm-80gb}", 8, AllReduce), 230, 15);
  EXPECT_NEAR(bus("{gpu: h100}", 8, AllGather), 360, 20);
  EXPECT_NEAR(bus("{gpu: h100}", 8, AllReduce), 480, 25);  // above the links' rate: the switch reduces
  EXPECT_NEAR(bus("{gpu: h100, nodes: 10}", 80, AllGather), 317, 25);
  EXPECT_NEAR(bus("{gpu: h100, nodes: 10}", 80, AllToAll), 50, 4);
}

TEST(Collectives, SmallAllReducesTakeATreeAndGrowSlowly) {
  const auto time = [](std::int64_t nodes, CollectiveOp op) {
    return isolated("{gpu: h100, nodes: 512}", first_ranks(8 * nodes), {op, kKiB});
  };
  EXPECT_LT(time(512, AllReduce), 2 * time(16, AllReduce));
  EXPECT_GT(time(512, AllGather), 25 * time(16, AllGather));
}

TEST(Collectives, AStatedLatencyIsThatOfOneHopOfARing) {
  const auto time = [](const std::string& links, const Groups& groups) {
    return isolated("{gpu: h100, nodes: 4, " + links + "}", groups, {AllGather, Bytes{}});
  };
  EXPECT_NEAR(time("intra_node: {latency: 11 us}", first_ranks(8)) -
                  time("intra_node: {latency: 1 us}", first_ranks(8)),
              7 * 10e-6, 1e-12);
  const Groups rail{0, {{4, 8}}, {}};
  EXPECT_NEAR(time("network: {latency: 11 us}", rail) - time("network: {latency: 1 us}", rail), 3 * 10e-6,
              1e-12);
}

TEST(Collectives, OversubscriptionHitsAllToAllBeforeRings) {
  const auto slowdown = [](CollectiveOp op) {
    return isolated("{gpu: h100, nodes: 32, network: {nodes_per_leaf: 4, oversubscription: 4}}",
                    first_ranks(256), {op, kGiB}) /
           isolated("{gpu: h100, nodes: 32, network: {nodes_per_leaf: 4}}", first_ranks(256), {op, kGiB});
  };
  EXPECT_DOUBLE_EQ(slowdown(AllGather), 1);
  EXPECT_GT(slowdown(AllToAll), 3);
}

TEST(Collectives, TrafficBetweenRailsCrossesTheSpines) {
  const auto hop = [](std::int64_t distance) {
    return isolated("{base: dgx-h100, nodes: 2, network: {oversubscription: 2}}", {0, {{2, distance}}, {}},
                    {Send, kGiB});
  };
  EXPECT_NEAR(hop(9) / hop(8), 2, 0.01);
}

TEST(Collectives, ForwardingSendsLessOverTheNetwork) {
  const std::string_view yaml = "{gpu: h100, nodes: 8}";
  const double direct = isolated(yaml, first_ranks(64), {AllToAll, kGiB});
  EXPECT_NEAR(isolated(yaml, first_ranks(64), {AllToAll, kGiB, 7.0 / 16}) / direct, 0.5, 0.02);
}

TEST(Collectives, ATrainingStepGetsItsShareOfTheNetwork) {
  const Cluster cluster =
      cluster_of("{gpu: h100, nodes: 2, network: {model: {sustained_bandwidth: 0.5, sustained_latency: 2}}}");
  const Footprint rail = footprint(cluster, Groups{0, {{2, 8}}, {}});
  EXPECT_NEAR(
      sustained_time(cluster, rail, {AllGather, kGiB}) / isolated_time(cluster, rail, {AllGather, kGiB}), 2,
      1e-9);
}

void expect_no_slower(const Cluster& slow, const Cluster& fast) {
  for (const Groups& groups :
       {first_ranks(2), first_ranks(8), first_ranks(96), Groups{0, {{3, 1}}, {{32, 3}}},
        Groups{0, {{24, 4}}, {{4, 1}}}, Groups{0, {{2, 44}}, {{44, 1}}}}) {
    for (const auto& [name, op] : names_of(CollectiveOp{})) {
      for (const Bytes size : {kKiB, kMiB, kGiB}) {
        const Footprint before = footprint(slow, groups);
        const Footprint after = footprint(fast, groups);
        ASSERT_GT(ideal_time(after, {op, size}), Seconds{}) << name;
        ASSERT_LE(ideal_time(after, {op, size}), ideal_time(before, {op, size})) << name;
        ASSERT_LE(sustained_time(fast, after, {op, size}), sustained_time(slow, before, {op, size})) << name;
      }
    }
  }
}

TEST(Collectives, AFasterLinkNeverCostsTime) {
  for (const std::string gpu : {"h100", "gb200", "v100-32gb", "mi300x", "l40s", "h100-nvl"}) {
    SCOPED_TRACE(gpu);
    Cluster slow = cluster_of(
        "{gpus: 96, gpu: " + gpu + ", intra_node: {bandwidth: 5 GB/s}, network: {nics_per_node: 16," +
        " nic_bandwidth: 10 Gb/s, nodes_per_leaf: 3, oversubscription: 2, rail_optimized: true}}");
    for (int step = 0; step < 10; ++step) {
      Cluster fast = slow;
      BytesPerSecond& rate = step % 2 == 0 ? fast.intra_node.bandwidth : fast.network.nic_bandwidth;
      rate = rate * 2.7;
      connect(fast);
      expect_no_slower(slow, fast);
      slow = fast;
    }
  }
}

}  // namespace
}  // namespace rankcast
