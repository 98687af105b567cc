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
};

std::span<const Parameter<Gpu>> gpu_parameters();
std::span<const Parameter<NetworkModel>> network_parameters();

/// Sets the parameters that a `model` map names, by nested or by dotted keys.
void read_parameters(const Node& model, Gpu& gpu);
void read_parameters(const Node& model, NetworkModel& network);

/// The `model` map that turns `base` into `changed`.
Node changed_parameters(Gpu base, Gpu changed);
Node changed_parameters(NetworkModel base, NetworkModel changed);

/// The fitted model of a kind of fabric.
const NetworkModel& network_model(NetworkKind kind);

}  // namespace rankcast
