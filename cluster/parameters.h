// The fitted parameters of GPUs and networks by name, for the files that set them and the fits that find
// them.
#pragma once

#include <span>
#include <string_view>

#include "base/node.h"
#include "cluster/gpu.h"
#include "cluster/links.h"

namespace rankcast {

template <class Owner>
struct Parameter {
  std::string_view name;  // below the owner's `model` key: "gemm.efficiency"
  double least = 0;
  double most = 0;
  double& (*in)(Owner&) = nullptr;
  double (*of)(const Owner&) = nullptr;
};

std::span<const Parameter<Gpu>> gpu_parameters();
std::span<const Parameter<NetworkModel>> network_parameters();

/// Sets the parameters that a `model` map names, by nested or by dotted keys, and returns which they are.
ParameterSet read_parameters(const Node& model, Gpu& gpu);
ParameterSet read_parameters(const Node& model, NetworkModel& network);

/// The `model` map of the parameters that a job stated.
Node stated_parameters(const Gpu& gpu);
Node stated_parameters(const Network& network);

/// The fitted model of a kind of fabric.
const NetworkModel& network_model(NetworkKind kind);

}  // namespace rankcast
