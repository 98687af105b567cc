// Every parameter that a fit may move: whose it is, what it means, and which measurements determine it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "base/names.h"
#include "cluster/cluster.h"
#include "job/behaviour.h"

namespace rankcast {

/// Who has a value of their own.
enum class Owner : std::uint8_t { Gpu, GpuFamily, AllGpus, NetworkKind, Framework, AllFrameworks };

/// The part of a job that holds a parameter, and the map of a calibration file that lists it.
enum class Component : std::uint8_t { Gpu, Network, Framework };

constexpr auto names_of(Component /*tag*/) {
  using enum Component;
  return std::to_array<Named<Component>>({{"gpus", Gpu}, {"networks", Network}, {"frameworks", Framework}});
}

/// What a parameter is fitted on.
enum class Evidence : std::uint8_t { Kernels, Collectives, RunTime, RunMemory };

constexpr auto names_of(Evidence /*tag*/) {
  using enum Evidence;
  return std::to_array<Named<Evidence>>(
      {{"kernels", Kernels}, {"collectives", Collectives}, {"run_time", RunTime}, {"run_memory", RunMemory}});
}

struct FittedParameter {
  /// A field of `Bytes` is fitted and written in MiB.
  using Field = std::variant<std::monostate, double Behaviour::*, Bytes Behaviour::*>;

  Owner owner = Owner::Gpu;
  Evidence evidence = Evidence::RunTime;
  std::string name;  // as a preset's `model` or a profile's `behaviour` has it
  double least = 0;
  double most = 0;
  double prior_width = 0;  // how far the preset may be off: a standard deviation of the logarithm
  std::string_view unit;
  std::string_view meaning;
  Field field;          // of a framework
  double off = 0;       // a profile with this value lacks the mechanism, and no fit gives it one
  std::size_t row = 0;  // of a GPU or a network: in its table of cluster/parameters.h

  [[nodiscard]] Component component() const {
    if (owner == Owner::NetworkKind) return Component::Network;
    return owner < Owner::NetworkKind ? Component::Gpu : Component::Framework;
  }
  [[nodiscard]] bool from_runs() const { return evidence >= Evidence::RunTime; }
  /// Whether all GPUs, or all frameworks, have one value.
  [[nodiscard]] bool shared() const { return owner == Owner::AllGpus || owner == Owner::AllFrameworks; }

  [[nodiscard]] double get(const Gpu& gpu) const;
  [[nodiscard]] double get(const NetworkModel& network) const;
  [[nodiscard]] double get(const Behaviour& behaviour) const;
  void set(Gpu& gpu, double value) const;
  void set(NetworkModel& network, double value) const;
  void set(Behaviour& behaviour, double value) const;
};

std::span<const FittedParameter> fitted_parameters();

/// Null where there is none.
const FittedParameter* find_fitted(Component component, std::string_view name);

}  // namespace rankcast
