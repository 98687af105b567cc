// Tells a row's kind of kernel from the columns that it fills.
#include "cluster/timings/kernel_times.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/values.h"
#include "cluster/cluster_reader.h"
#include "cluster/timings/cells.h"

namespace rankcast {
namespace {

enum class Pass : std::uint8_t { Forward, Backward, Both };

constexpr auto names_of(Pass /*tag*/) {
  using enum Pass;
  return std::to_array<Named<Pass>>(
      {{"fwd", Forward}, {"bwd", Backward}, {"fwd_bwd", Both}, {"forward", Forward}, {"backward", Backward}});
}

/// The words for an access, then common ops by how they go through their data.
constexpr auto kAccesses = [] {
  using enum Access;
  return std::to_array<Named<Access>>({{"elementwise", Elementwise},
                                       {"rows", Rows},
                                       {"rows_backward", RowsBackward},
                                       {"scattered", Scattered},
                                       {"add", Elementwise},
                                       {"mul", Elementwise},
                                       {"relu", Elementwise},
                                       {"gelu", Elementwise},
                                       {"silu", Elementwise},
                                       {"swiglu", Elementwise},
                                       {"rope", Elementwise},
                                       {"dropout", Elementwise},
                                       {"cast", Elementwise},
                                       {"layernorm", Rows},
                                       {"rmsnorm", Rows},
                                       {"softmax", Rows},
                                       {"cross_entropy", Rows},
                                       {"embedding", Scattered}});
}();

DType dtype_of(const Cells& cells) { return as_enum<DType>(cells.node("dtype", "bf16")); }

std::vector<Kernel> read_gemm(const Cells& cells) {
  Gemm gemm{dtype_of(cells), cells.count("batch", 1), cells.count("m"), cells.count("n"), cells.count("k")};
  const Bytes operands = bytes_of(gemm.dtype, (gemm.m + gemm.n) * gemm.k);
  const Bytes result = bytes_of(gemm.dtype == DType::Fp8 ? DType::Bf16 : gemm.dtype, gemm.m * gemm.n);
  if ((operands + result).real() * real(gemm.batch) > kLargestTraffic.real()) {
    fail(cells.place(), "no GPU holds {} matmuls of {} x {} x {}; check the columns batch, m, n and k",
         gemm.batch, gemm.m, gemm.n, gemm.k);
  }
  gemm.traffic = (operands + result) * gemm.batch;
  gemm.transposed = as_bool(cells.node("transposed", "false"));
  return {gemm};
}

std::vector<Kernel> read_attention(const Cells& cells) {
  constexpr auto kKernels = names_of(AttentionKernel{});
  const Node impl = cells.node("impl");
  const auto* const known =
      std::ranges::find_if(kKernels, [&](const auto& entry) { return same_word(entry.name, impl.scalar()); });
  if (known == kKernels.end() || keeps_scores(known->value)) return {};
  FusedAttention forward{
      .kernel = known->value == AttentionKernel::Sdpa ? AttentionKernel::Flash2 : known->value,
      .dtype = dtype_of(cells),
      .batch = cells.count("batch", 1),
      .heads = cells.count("heads"),
      .queries = cells.count("seq"),
      .head_dim = cells.count("head_dim")};
  forward.kv_heads = cells.count("kv_heads", forward.heads);
  forward.keys = cells.count("keys", forward.queries);
  forward.value_dim = cells.count("value_dim", forward.head_dim);
  if (cells.has("scored_share")) {
    forward.scored_share = cells.amount("scored_share", 1);
  } else if (as_bool(cells.node("causal"))) {
    forward.scored_share = 0.5;
  }
  FusedAttention backward = forward;
  backward.backward = true;
  const auto pass = as_enum<Pass>(cells.node("pass"));
  if (pass == Pass::Both) return {forward, backward};
  return {pass == Pass::Forward ? forward : backward};
}

std::vector<Kernel> read_streaming(const Cells& cells) {
  const Node named = cells.node(cells.has("access") ? "access" : "op");
  std::string op = lower(named.scalar());
  if (op.find("_unfused") != std::string::npos) return {};
  const auto strip = [&](std::string_view ending) {
    const bool is_there = op.ends_with(ending);
    if (is_there) op.resize(op.size() - ending.size());
    return is_there;
  };
  const bool has_backward = strip("_bwd");
  const bool has_forward = strip("_fwd") || !has_backward;
  const auto* const known = std::ranges::find(kAccesses, op, &Named<Access>::name);
  if (known == kAccesses.end()) {
    refuse_value(named, "is no known memory-bound kernel",
                 "give the row an access: elementwise, rows, rows_backward or scattered");
  }
  const Streaming forward{known->value, dtype_of(cells), cells.bytes()};
  Streaming backward = forward;
  if (forward.access == Access::Rows) backward.access = Access::RowsBackward;
  if (has_forward != has_backward) return {has_forward ? forward : backward};
  // The forward moves two tensors and the backward three.
  backward.traffic = forward.traffic * 3 / 5;
  return {Streaming{forward.access, forward.dtype, forward.traffic - backward.traffic}, backward};
}

std::vector<Kernel> read_kernels(const Cells& cells) {
  if (cells.has("m")) return read_gemm(cells);
  if (cells.has("heads")) return read_attention(cells);
  if (cells.has("bytes")) return read_streaming(cells);
  fail(cells.place(),
       "this row is no kernel; a matmul fills the columns m, n and k, attention heads, seq and head_dim, and "
       "any other kernel bytes");
}

Node word(std::string_view text) { return Node::text(std::string(text)); }

void describe(const Gemm& gemm, Node& row) {
  for (const auto& [column, count] :
       {std::pair{"batch", gemm.batch}, {"m", gemm.m}, {"n", gemm.n}, {"k", gemm.k}})
    row.set(column, Node::integer(count));
  row.set("transposed", Node::boolean(gemm.transposed));
}

void describe(const FusedAttention& attention, Node& row) {
  row.set("impl", word(name_of(attention.kernel)));
  row.set("pass", word(name_of(attention.backward ? Pass::Backward : Pass::Forward)));
  for (const auto& [column, count] : {std::pair{"batch", attention.batch},
                                      {"heads", attention.heads},
                                      {"kv_heads", attention.kv_heads},
                                      {"seq", attention.queries},
                                      {"keys", attention.keys},
                                      {"head_dim", attention.head_dim},
                                      {"value_dim", attention.value_dim}}) {
    row.set(column, Node::integer(count));
  }
  row.set("scored_share", Node::number(attention.scored_share));
}

void describe(const Streaming& kernel, Node& row) {
  row.set("access", word(std::ranges::find(kAccesses, kernel.access, &Named<Access>::value)->name));
  row.set("bytes", Node::integer(kernel.traffic.value));
}

}  // namespace

std::vector<KernelTime> read_kernel_times(const CsvTable& table, std::vector<std::string>& warnings) {
  std::vector<KernelTime> times;
  std::map<std::string_view, std::string> presets{{"", ""}};
  constexpr std::size_t kMostNamed = 10;
  std::vector<std::string> unmodelled;
  for (const CsvRow& row : table.rows) {
    const Cells cells(table, row);
    const auto [preset, is_new] = presets.try_emplace(cells.text("gpu"));
    if (is_new) preset->second = read_gpu(cells.node("gpu")).name;
    KernelTime time{preset->second, std::string(cells.text("source")), read_kernels(cells), cells.time()};
    if (!time.kernels.empty()) {
      times.push_back(std::move(time));
    } else if (const std::string name = excerpt(cells.text(cells.has("heads") ? "impl" : "op"));
               unmodelled.size() < kMostNamed && std::ranges::count(unmodelled, name) == 0) {
      unmodelled.push_back(name);
    }
  }
  if (!unmodelled.empty()) {
    warnings.push_back(fmt::format("{}: {} rows are left out, as there is no model of {} as one kernel",
                                   table.header.place.at_line(0).text(), table.rows.size() - times.size(),
                                   listed(unmodelled)));
  }
  return times;
}

Node to_node(const Kernel& kernel) {
  constexpr std::array<std::string_view, std::variant_size_v<Kernel>> kKinds{"gemm", "attention",
                                                                             "streaming"};
  Node row = Node::map();
  row.set("kind", word(kKinds.at(kernel.index())));
  std::visit(
      [&](const auto& each) {
        row.set("dtype", word(name_of(each.dtype)));
        describe(each, row);
      },
      kernel);
  return row;
}

}  // namespace rankcast
