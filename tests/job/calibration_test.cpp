// Calibrations: their files, and which value reaches which job.
#include <gmock/gmock.h>

#include "base/embedded.h"
#include "cluster/gpu_reader.h"
#include "job/calibration/file.h"
#include "job/jobs.h"
#include "job/profile/profile.h"
#include "support/errors.h"
#include "support/scratch.h"

namespace rankcast::test {
namespace {

using testing::Contains;
using testing::Not;

Job calibrated(std::string_view calibration, std::string_view cluster = kFourNodes,
               std::string_view training = "") {
  Node document = job_file(training, "", kDense, cluster);
  document.set("calibration", yaml(calibration));
  return load(document);
}

double matmul_of(const Job& job) { return job.cluster->gpu().sustained.matmul; }

TEST(FittedParameters, EachHasBoundsAPriorAndWords) {
  for (const FittedParameter& parameter : fitted_parameters()) {
    SCOPED_TRACE(parameter.name);
    EXPECT_EQ(find_fitted(parameter.component(), parameter.name), &parameter);
    EXPECT_TRUE(0 < parameter.least && parameter.least < parameter.most && parameter.prior_width > 0);
    EXPECT_FALSE(parameter.unit.empty() || parameter.meaning.empty());
  }
}

TEST(FittedParameters, AFrameworksBearTheNamesThatProfilesUse) {
  for (const FittedParameter& parameter : fitted_parameters()) {
    if (parameter.component() != Component::Framework) continue;
    const bool is_size = std::holds_alternative<Bytes Behaviour::*>(parameter.field);
    Behaviour behaviour;
    apply_behaviour(yaml(parameter.name + (is_size ? ": 0.5 MiB" : ": 0.5")), behaviour);
    EXPECT_EQ(parameter.get(behaviour), 0.5) << parameter.name;
  }
}

TEST(CalibrationFile, TheShippedOneReadsTheSameThroughTheStrictLoader) {
  const auto strict = read_calibration(yaml(embedded_text("configs/calibration.yaml").value_or("")));
  EXPECT_FALSE(strict->owners(Component::Gpu).empty());
  EXPECT_EQ(to_yaml(*strict, ""), to_yaml(*shipped_calibration(), ""));
}

TEST(CalibrationFile, IsWrittenWithUnitsAndReadsBack) {
  const auto first = read_calibration(
      yaml("{gpus: {h200: {sustained: {matmul: 0.7}}}, frameworks: {megatron: {step_host_us: 900}}}"));
  const std::string text = to_yaml(*first, "Ours");
  EXPECT_THAT(text, mentions("# Ours\nformat: 1\n", "  h200-sxm-141gb:\n    sustained.matmul: 0.7 ",
                             "# us: host time"));
  EXPECT_EQ(to_yaml(*read_calibration(yaml(text)), "Ours"), text);
}

TEST(StoredNames, OfFormatOneStandForTodays) {
  const Scratch scratch;
  const std::string profile = scratch.write("own.yaml", "{base: megatron, behaviour: {stranded_usual: 0.7}}");
  const Job job = calibrated("{frameworks: {megatron: {stranded_resting: 0.05, stranded_large: 0.9}}}",
                             kFourNodes, "framework: " + profile);
  EXPECT_EQ(job.behaviour.fragmentation_usual, 0.7);
  EXPECT_EQ(job.behaviour.fragmentation_persistent, 0.05);
  EXPECT_EQ(job.behaviour.fragmentation_large, 0.9);
}

TEST(CalibrationFile, MistakesAreNamed) {
  EXPECT_REFUSED(calibrated("{gpus: {h100: {sustained.matmull: 0.7}}}"), "did you mean sustained.matmul?");
  EXPECT_REFUSED(calibrated("{gpus: {h100: {sustained.matmul: 70}}}"), "70");
  EXPECT_REFUSED(calibrated("{gpus: {h1000: {sustained.matmul: 0.7}}}"), "unknown gpu h1000");
  EXPECT_REFUSED(calibrated("{networks: {infinibnd: {ramp: 1}}}"), "infiniband");
  EXPECT_REFUSED(calibrated("{format: 4}"), "newer rankcast");
  const Scratch scratch;
  EXPECT_REFUSED(calibrated(scratch.write("job.yaml", "model: llama-3-8b\n")), "is not a calibration");
}

TEST(Calibration, AUsersLiesOverTheShippedOne) {
  const Job plain = load("");
  const Job job =
      calibrated("{gpus: {h100: {sustained.matmul: 0.5}}, networks: {infiniband: {sustained_latency: 7}}}");
  EXPECT_EQ(matmul_of(job), 0.5);
  EXPECT_EQ(job.cluster->network.model.sustained_latency, 7);
  EXPECT_EQ(job.cluster->gpu().sustained.attention, plain.cluster->gpu().sustained.attention);
  EXPECT_EQ(job.behaviour.kernel_launch_us, plain.behaviour.kernel_launch_us);
  EXPECT_EQ(job.warnings, plain.warnings);
}

TEST(Calibration, WhatTheJobStatesWinsEvenWhereItIsThePresetsValue) {
  const double preset = gpu_preset("h100-sxm-80gb").sustained.matmul;
  const std::string cluster = fmt::format(
      "{{gpu: {{base: h100, model: {{sustained.matmul: {}}}}}, nodes: 4, network: {{model: "
      "{{sustained_latency: 1}}}}}}",
      preset);
  const Job job = calibrated(
      "{gpus: {h100: {sustained.matmul: 0.5}}, networks: {infiniband: {sustained_latency: 7}}}", cluster);
  for (const Job& each : {job, load(to_node(job))}) {
    EXPECT_EQ(matmul_of(each), preset);
    EXPECT_EQ(each.cluster->network.model.sustained_latency, 1);
  }
}

TEST(Calibration, AWrittenJobHoldsNoFittedValuesAndLoadsToTheSame) {
  const Job job = calibrated("{gpus: {h100: {sustained.matmul: 0.5}}}");
  EXPECT_THAT(text_of(job), mentions("gpu: h100-sxm-80gb\n"));
  EXPECT_EQ(*load(to_node(job)).cluster, *job.cluster);
}

TEST(Calibration, RelativesMoveByTheSameFactor) {
  const double own = gpu_preset("h100-pcie-80gb").sustained.matmul;
  const double head = gpu_preset("h100-sxm-80gb").sustained.matmul;
  const Job card =
      calibrated("{complete: true, gpus: {h100: {sustained.matmul: 0.6}}}", "{gpu: h100-pcie-80gb}");
  EXPECT_DOUBLE_EQ(matmul_of(card), own * 0.6 / head);

  const auto launch_of = [](std::string_view name) {
    return preset_profile(name)->plain_behaviours.front().kernel_launch_us;
  };
  const Job legacy = calibrated("{complete: true, frameworks: {megatron: {kernel_launch_us: 20}}}",
                                kFourNodes, "framework: megatron-legacy");
  EXPECT_DOUBLE_EQ(legacy.behaviour.kernel_launch_us,
                   launch_of("megatron-legacy") * 20 / launch_of("megatron"));
}

TEST(Calibration, AFrameworkWithoutAValueMovesWithAllAndGainsNoMechanism) {
  const auto behaviour = [](std::string_view training) {
    return calibrated(
               "{complete: true, frameworks: {all: {host_update_gbps: 260}, megatron: {elementwise_passes: "
               "2},"
               " megatron-legacy: {publish_copy_us: 7}}}",
               kFourNodes, training)
        .behaviour;
  };
  const auto stated = [](std::string_view name) { return preset_profile(name)->plain_behaviours; };
  EXPECT_DOUBLE_EQ(
      behaviour("framework: deepspeed").host_update_gbps,
      stated("deepspeed").front().host_update_gbps * 260 / stated("deepspeed").back().host_update_gbps);
  EXPECT_EQ(behaviour("framework: megatron-legacy").elementwise_passes, 1);
  EXPECT_EQ(behaviour("framework: megatron-legacy").publish_copy_us, 0);
}

TEST(Calibration, ABenchmarksFigureReachesOnlyRelativesWithoutTheirOwn) {
  const std::string_view calibration = "{complete: true, gpus: {a100-sxm-80gb: {gemm.efficiency: 0.5}}}";
  EXPECT_EQ(calibrated(calibration, "{gpu: a800-sxm-80gb}").cluster->gpu().gemm.efficiency, 0.5);
  EXPECT_EQ(calibrated(calibration, "{gpu: a100-pcie-80gb}").cluster->gpu().gemm,
            gpu_preset("a100-pcie-80gb").gemm);
}

TEST(Calibration, OneForAnotherGpuIsSaidToBeAndChangesNothing) {
  const std::string_view calibration = "{gpus: {h100-sxm-80gb: {sustained.matmul: 0.5}}}";
  const Job job = calibrated(calibration, "{gpu: h200}");
  EXPECT_THAT(job.warnings, Contains(mentions("is for h100-sxm-80gb", "h200-sxm-141gb keeps")));
  EXPECT_EQ(matmul_of(job), matmul_of(load("", "", kDense, "{gpu: h200}")));
  EXPECT_THAT(calibrated(calibration).warnings, Not(Contains(mentions("calibration is for"))));
}

TEST(Calibration, AUsersProfileWinsUnlessItIsNamed) {
  const Scratch scratch;
  const std::string training =
      "framework: " + scratch.write("ours.yaml", "base: megatron\nbehaviour: {kernel_launch_us: 33}\n");
  const Job inherited =
      calibrated("{frameworks: {megatron: {kernel_launch_us: 20, step_host_us: 900}}}", kFourNodes, training);
  EXPECT_EQ(inherited.behaviour.kernel_launch_us, 33);
  EXPECT_EQ(inherited.behaviour.step_host_us, 900);
  EXPECT_EQ(calibrated("{frameworks: {ours: {kernel_launch_us: 20}}}", kFourNodes, training)
                .behaviour.kernel_launch_us,
            20);
}

TEST(Calibration, AFrameworksNameIsReadAsAJobReadsIt) {
  const Job job = calibrated("{frameworks: {Megatron_Legacy: {step_host_us: 900}}}", kFourNodes,
                             "framework: megatron-legacy");
  EXPECT_EQ(job.behaviour.step_host_us, 900);
}

TEST(Calibration, TheIdealFrameworkGetsNone) {
  EXPECT_EQ(calibrated("{frameworks: {ideal: {step_host_us: 900}}}", kFourNodes, "framework: ideal")
                .behaviour.step_host_us,
            0);
}

}  // namespace
}  // namespace rankcast::test
