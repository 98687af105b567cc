// Kernel times, profiles, and logs of nccl-tests.
#include <gmock/gmock.h>

#include "base/document.h"
#include "cluster/gpu_reader.h"
#include "cluster/timings/cells.h"
#include "cluster/timings/collective_times.h"
#include "cluster/timings/kernel_profile.h"
#include "cluster/timings/kernel_times.h"
#include "support/errors.h"
#include "support/scratch.h"

namespace rankcast::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

const Gpu& hopper() { return gpu_preset("h100-sxm-80gb"); }

std::vector<KernelTime> kernel_times(std::string_view csv) {
  std::vector<std::string> warnings;
  return read_kernel_times(parse_timings(csv, Place::in("times.csv")), warnings);
}

KernelProfile profile_of(std::string_view csv) {
  const Scratch scratch;
  std::vector<std::string> warnings;
  return {scratch.write("times.csv", csv), hopper(), warnings};
}

Gemm matmul(std::int64_t m) {
  return {DType::Bf16, 1, m, 4096, 1024, Bytes{2 * (m * 1024 + 1024 * 4096 + m * 4096)}};
}

TEST(KernelTimes, OneFileHoldsEveryKindOfKernel) {
  const auto rows = kernel_times(
      "m,n,k,impl,pass,heads,seq,head_dim,causal,op,bytes,time_us\n"
      "512,4096,1024,,,,,,,,,20\n"
      ",,,flash2,fwd_bwd,8,2048,128,1,,,300\n"
      ",,,,,,,,,rmsnorm_fwd_bwd,500,7\n");
  const FusedAttention forward{
      AttentionKernel::Flash2, DType::Bf16, false, 1, 8, 8, 2048, 2048, 128, 128, 0.5};
  FusedAttention backward = forward;
  backward.backward = true;
  ASSERT_EQ(rows.size(), 3);
  EXPECT_THAT(rows[0].kernels, ElementsAre(Kernel(matmul(512))));
  EXPECT_THAT(rows[1].kernels, ElementsAre(Kernel(forward), Kernel(backward)));
  EXPECT_THAT(rows[2].kernels, ElementsAre(Kernel(Streaming{Access::Rows, DType::Bf16, Bytes{200}}),
                                           Kernel(Streaming{Access::RowsBackward, DType::Bf16, Bytes{300}})));
  EXPECT_DOUBLE_EQ(rows[1].time.value, 300e-6);
}

TEST(KernelTimes, AKernelsDescriptionIsARowThatReadsBack) {
  const FusedAttention attention{
      AttentionKernel::Cudnn, DType::Fp16, true, 2, 16, 4, 1024, 512, 192, 128, 0.75};
  for (const Kernel& kernel :
       {Kernel(matmul(96)), Kernel(attention), Kernel(Streaming{Access::Scattered, DType::Fp32, kMiB})}) {
    const Node cells = to_node(kernel);
    std::string header;
    std::string row;
    for (const Node& cell : cells.children()) {
      header += cell.key() + ',';
      row += cell.scalar() + ',';
    }
    EXPECT_THAT(kernel_times(fmt::format("{}time_us\n{}1\n", header, row)).front().kernels,
                ElementsAre(kernel));
  }
}

TEST(KernelTimes, BadRowsAreNamed) {
  EXPECT_REFUSED(kernel_times("m,n,k,time_us\n8,8,8,0\n"), "times.csv:2", "time_us = 0");
  EXPECT_REFUSED(kernel_times("m,n,time_us\n8,8,3\n"), "times.csv:2", "no k");
  EXPECT_REFUSED(kernel_times("op,bytes,time_us\nfft,8,3\n"), "fft", "access");
  EXPECT_REFUSED(kernel_times("op;bytes;time_us\nadd;1.024;3\n"), "bytes = 1.024 is not a whole number");
  EXPECT_REFUSED(kernel_times("m;n;k;time_us\n4.000;8;8;2,5\n"), "m = 4.000", "thousands");
  EXPECT_REFUSED(kernel_times("name,time_us\nx,3\n"), "no kernel");
  EXPECT_REFUSED(kernel_times("m,n,k,time_ms\n8,8,8,1\n"), "time_us");
}

TEST(KernelProfile, IsExactOnAMeasuredShapeAndTakesTheMedianOfRepeats) {
  const KernelProfile profile = profile_of(
      "m,n,k,time_us\n2048,4096,1024,50\n2048,4096,1024,900\n2048,4096,1024,40\n4096,4096,1024,7\n");
  EXPECT_DOUBLE_EQ(profile.time(hopper(), matmul(2048)).value_or(Seconds{}).value, 50e-6);
}

TEST(KernelProfile, FollowsTheModelBetweenNeighboursAndEndsBeyondThem) {
  const auto modelled = [](std::int64_t m) { return isolated_time(hopper(), matmul(m)).value; };
  const KernelProfile profile = profile_of(fmt::format(
      "m,n,k,time_us\n2048,4096,1024,{}\n8192,4096,1024,{}\n", 1e6 * modelled(2048), 4e6 * modelled(8192)));
  EXPECT_NEAR(profile.time(hopper(), matmul(4096)).value_or(Seconds{}).value / modelled(4096), 2, 1e-9);
  EXPECT_FALSE(profile.time(hopper(), matmul(65536)));
  EXPECT_FALSE(profile.time(hopper(), Streaming{Access::Rows, DType::Bf16, kMiB}));
}

TEST(KernelProfile, OneOfAnotherGpuIsRefused) {
  EXPECT_REFUSED(profile_of("gpu,m,n,k,time_us\nl40s,8,8,8,3\n"), "are of l40s", "h100-sxm-80gb");
}

TEST(CollectiveTimes, EachRowDescribesItsCluster) {
  const auto read = [](std::string_view rows) {
    return read_collective_times(parse_timings(
        fmt::format("gpu,nodes,gpus_per_node,ranks,network,nics_per_node,nic_gbps,op,bytes,time_us\n{}",
                    rows),
        Place::in("times.csv")));
  };
  const auto times =
      read("h100,2,4,8,roce,2,200,alltoall,4096,30\nh100,1,8,,,,,reduce,8,1\nl40s,1,2,,,,,all_gather,8,9\n");
  ASSERT_EQ(times.size(), 2);
  EXPECT_EQ(times[0].collective.op, CollectiveOp::AllToAll);
  EXPECT_EQ(times[0].collective.bytes, 4 * kKiB);
  EXPECT_EQ(times[0].cluster->network.node_bandwidth().value, 2 * 25e9);
  EXPECT_EQ(times[1].cluster->ranks(), 2);
  EXPECT_REFUSED(read("h100,2,4,16,,,,all_reduce,8,1\n"), "times.csv:2", "ranks = 16");
}

struct Log {
  std::string device = "NVIDIA H100 80GB HBM3";
  std::string row = "1048576 262144 float sum -1 100.0 10.49 15.73 0 99.0 10.59 15.89 0";
  std::string preamble;
  std::string site = "null";
  std::string file = "nccl.log";
  std::vector<std::string> warnings;

  /// Four ranks on two nodes.
  std::vector<CollectiveTime> read() {
    std::string text = preamble + "\n# nThread 1 nGpus 1 minBytes 8\n# Using devices\n";
    for (int rank = 0; rank < 4; ++rank)
      text += fmt::format("#  Rank {} Pid 7 on node{} device 0 [0x07] {}\n", rank, rank / 2, device);
    text +=
        "node0:7:7 [0] NCCL INFO comm 0x1 rank 0 nranks 4 cudaDev 0 busId 7000 - Init COMPLETE\n0 0 float "
        "sum -1 9 0 0 0 9 0 0 0\n" +
        row + '\n';
    return read_nccl_tests(text, Place::in(file),
                           site == "null" ? Node() : parse_document(site, Place::flag("--set")), warnings);
  }
};

TEST(NcclTests, TellsTheClusterAndTheOutOfPlaceTime) {
  Log log;
  const auto times = log.read();
  ASSERT_EQ(times.size(), 1);
  EXPECT_EQ(times[0].collective.bytes, kMiB);
  EXPECT_DOUBLE_EQ(times[0].time.value, 100e-6);
  EXPECT_EQ(times[0].cluster->nodes, 2);
  EXPECT_EQ(times[0].cluster->gpus_per_node, 2);
  EXPECT_THAT(log.warnings, Contains(mentions("network is assumed")));
}

TEST(NcclTests, TellsTheCollectiveFromTheColumnsOfEachVersion) {
  using enum CollectiveOp;
  for (const auto& [row, op] : std::vector<std::pair<std::string, CollectiveOp>>{
           {"4096 1024 float sum 100 10.00 15.00 5e-07 99 10.1 15.1 5e-07", AllReduce},
           {"[1,0]<stdout>: 4096 1024 float sum -1 100 10.00 15.00 0 99 10.1 15.1 0", AllReduce},
           {"4096 256 float 100 10.00 7.50 N/A 99 10.1 7.6 N/A", AllGather},
           {"4096 256 float none -1 100 10.00 7.50 0 99 10.1 7.6 0", AllGather},
           {"4096 256 float sum -1 100 10.00 7.50 0 99 10.1 7.6 0", ReduceScatter},
           {"4096 256 float none -1 100 10.00 7.50 0 99 10.1 7.6 N/A", AllToAll},
           {"4096 1024 float none 0 100 10.00 10.00 0 99 10.1 10.1 0", Broadcast},
           {"0: 4096 1024 float sum -1 100 10.00 10.00 0 99 10.1 10.1 N/A", Send}}) {
    const CollectiveTime time = Log{.row = row}.read().at(0);
    EXPECT_EQ(time.collective.op, op) << row;
    EXPECT_DOUBLE_EQ(time.time.value, 100e-6) << row;
  }
}

TEST(NcclTests, AsksForANameWhereTheColumnsLeaveItOpen) {
  const std::string row = "4096 256 float none -1 100 10.00 7.50 N/A 99 10.1 7.6 N/A";
  EXPECT_REFUSED(Log{.row = row}.read(), "all_gather or alltoall");
  EXPECT_EQ((Log{.row = row, .file = "alltoall.log"}.read().at(0).collective.op), CollectiveOp::AllToAll);
  EXPECT_EQ(
      (Log{.row = row, .preamble = "# Collective test starting: all_gather_perf"}.read().at(0).collective.op),
      CollectiveOp::AllGather);
}

TEST(NcclTests, KnowsGpusByTheNamesOfTheirDrivers) {
  for (const auto& [device, preset] :
       {std::pair{"NVIDIA H100 80GB HBM3", "h100-sxm-80gb"},
        {"NVIDIA H100 PCIe", "h100-pcie-80gb"},
        {"A100-SXM4-40GB", "a100-sxm-40gb"},
        {"NVIDIA A100 80GB PCIe", "a100-pcie-80gb"},
        {"Tesla V100-SXM2-32GB", "v100-sxm-32gb"},
        {"NVIDIA GH200 120GB", "gh200"},
        {"NVIDIA A100-PCIE-40GB", "a100-pcie-40gb"},
        {"NVIDIA RTX PRO 6000 Blackwell Server Edition", "rtx-pro-6000-server"},
        {"NVIDIA GeForce RTX 4090", "rtx-4090"},
        {"AMD Instinct MI300X", "mi300x"}}) {
    EXPECT_EQ(Log{.device = device}.read().at(0).cluster->gpu().name, preset);
  }
  for (const char* device : {"Quadro RTX 6000", "NVIDIA A30", "Tesla V100-PCIE-32GB", "NVIDIA H200 NVL"})
    EXPECT_REFUSED(Log{.device = device}.read(), device, "--gpu");
}

TEST(NcclTests, TakesTheNetworkFromTheSiteOrElseFromTheLog) {
  EXPECT_EQ(Log{.site = "aws-p5"}.read().at(0).cluster->network.kind, NetworkKind::Efa);
  EXPECT_EQ(Log{.site = "{network: {kind: roce}}"}.read().at(0).cluster->network.kind, NetworkKind::Roce);
  EXPECT_EQ(Log{.preamble = "NCCL INFO NET/OFI Selected Provider is efa"}.read().at(0).cluster->network.kind,
            NetworkKind::Efa);
  EXPECT_REFUSED(Log{.site = "dgx-a100"}.read(), "ran on h100-sxm-80gb", "a100");
}

}  // namespace
}  // namespace rankcast::test
