// The table of ops.
#include "graph/ops.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <stdexcept>

#include "graph/signatures.h"

namespace rankcast {
namespace {

using enum KernelClass;
using enum Derivative;
namespace sig = signatures;

constexpr Saves kOutput = saves_output(0);
constexpr Saves kSideOutput = saves_output(1);  // a mask, indices or row statistics
constexpr bool kLinear = true;

constexpr OpKind with(Purpose purpose, OpKind kind) {
  kind.purpose = purpose;
  return kind;
}

// What each op saves follows PyTorch's derivative formulas.
constexpr auto kKinds = std::to_array<OpKind>({
    {"matmul", sig::matmul, Contraction, PerInput, Contraction},
    with(Purpose::Sum, {"add", sig::binary, Elementwise, PassThrough, Rows, 0, kLinear}),
    with(Purpose::Relayout, {"identity", sig::unary, View, PassThrough, View}),
    with(Purpose::Hold, {"hold", nullptr, Marker, None}),
    with(Purpose::Accumulate, {"accumulate", nullptr, Elementwise, None, Elementwise, 0, kLinear}),
    with(Purpose::Update, {"update", nullptr, Elementwise, None}),
    {"reshard", nullptr, Reshard, None},
    with(Purpose::Convert, {"cast", sig::cast, Elementwise}),
    {"bmm", sig::matmul, Contraction, PerInput, Contraction},
    with(Purpose::Affine, {"linear", sig::linear, Contraction, PerInput, Contraction}),
    {"einsum", sig::einsum, Contraction, PerInput, Contraction},
    with(Purpose::Affine, {"conv2d", sig::conv2d, Convolution, PerInput, Convolution}),
    {"embedding", sig::embedding, Scattered, Joint, Scattered, kSavesInputs},
    {"attention", sig::attention, Attention, Joint, Attention, kSavesInputs | kOutput | kSideOutput},

    {"sub", sig::binary, Elementwise, PassThrough, Rows, 0, kLinear},
    {"mul", sig::binary, Elementwise, PerInput},
    {"div", sig::binary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"maximum", sig::binary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"minimum", sig::binary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"where", sig::where, Elementwise, Joint, Elementwise, saves_input(0)},
    {"scale", sig::unary, Elementwise, Joint, Elementwise, 0, kLinear},
    {"neg", sig::unary, Elementwise, Joint, Elementwise, 0, kLinear},
    {"clone", sig::unary, Elementwise, PassThrough, View, 0, kLinear},
    {"detach", sig::unary, View, None},
    {"relu", sig::unary, Elementwise, Joint, Elementwise, kOutput},
    {"sigmoid", sig::unary, Elementwise, Joint, Elementwise, kOutput},
    {"tanh", sig::unary, Elementwise, Joint, Elementwise, kOutput},
    {"exp", sig::unary, Elementwise, Joint, Elementwise, kOutput},
    {"sqrt", sig::unary, Elementwise, Joint, Elementwise, kOutput},
    {"rsqrt", sig::unary, Elementwise, Joint, Elementwise, kOutput},
    {"reciprocal", sig::unary, Elementwise, Joint, Elementwise, kOutput},
    {"gelu", sig::unary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"silu", sig::unary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"square", sig::unary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"pow", sig::unary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"log", sig::unary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"abs", sig::unary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"sin", sig::unary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"cos", sig::unary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"erf", sig::unary, Elementwise, Joint, Elementwise, kSavesInputs},
    {"dropout", sig::dropout, Elementwise, Joint, Elementwise, kSideOutput},
    {"gated_activation", sig::binary, Elementwise, Joint, Elementwise, kSavesInputs},
    with(Purpose::Rotary, {"rope", sig::unary, Elementwise}),
    {"clamp", nullptr, Elementwise, Joint, Elementwise, kSavesInputs},
    {"scatter", nullptr, Elementwise, Joint, Elementwise},  // copies its inputs' elements to other places
    {"repeat_heads", nullptr, Elementwise},
    {"keep", nullptr, View, Joint, View, kSideOutput},

    {"sum", sig::reduction, Rows, Joint, Elementwise, 0, kLinear},
    {"mean", sig::reduction, Rows, Joint, Elementwise, 0, kLinear},
    {"max", sig::extremum, Rows, Joint, Elementwise, kSavesInputs | kOutput},
    {"min", sig::extremum, Rows, Joint, Elementwise, kSavesInputs | kOutput},
    {"softmax", sig::softmax, Rows, Joint, Rows, kOutput},
    {"log_softmax", sig::softmax, Rows, Joint, Rows, kOutput},
    {"layer_norm", sig::layer_norm, Rows, Joint, Rows, kSavesInputs | kSideOutput},
    {"rms_norm", sig::rms_norm, Rows, Joint, Rows, kSavesInputs | kSideOutput},
    {"batch_norm", sig::batch_norm, Rows, Joint, Rows, kSavesInputs},
    {"max_pool2d", sig::max_pool2d, Elementwise, Joint, Scattered, kSavesInputs | kSideOutput},
    {"avg_pool2d", sig::avg_pool2d, Elementwise, Joint, Elementwise, kSavesInputs},
    {"adaptive_avg_pool2d", sig::adaptive_avg_pool2d, Rows, Joint, Elementwise, kSavesInputs},
    {"cross_entropy", sig::cross_entropy, Rows, Joint, Elementwise, kSavesInputs},
    {"mse_loss", sig::mse_loss, Rows, Joint, Elementwise, kSavesInputs},

    with(Purpose::Reshape, {"reshape", sig::reshape, View, Joint, View, 0, kLinear}),
    {"flatten", sig::flatten, View, Joint, View, 0, kLinear},
    {"squeeze", sig::squeeze, View, Joint, View, 0, kLinear},
    {"unsqueeze", sig::unsqueeze, View, Joint, View, 0, kLinear},
    {"transpose", sig::transpose, View, Joint, View, 0, kLinear},
    {"permute", sig::permute, View, Joint, View, 0, kLinear},
    {"expand", sig::expand, View, Joint, Rows, 0, kLinear},
    {"slice", sig::slice, View, Joint, Elementwise, 0, kLinear},
    {"concat", sig::concat, Elementwise, Joint, View, 0, kLinear},
    with(Purpose::Pieces, {"split", sig::split, View, Joint, Elementwise, 0, kLinear}),

    // Expert layers. `regroup` reads each rank's tokens as a block of the other factoring of the mesh.
    {"regroup", nullptr, View, Joint, View},
    {"dispatch", nullptr, Scattered, Joint, Scattered, 0, kLinear},
    {"combine", nullptr, Scattered, Joint, Scattered, 0, kLinear},

    with(Purpose::Pieces, {"custom", sig::custom, Stated, Joint, Stated, kSavesInputs}),
    {"scan", nullptr, Scan, Joint, Scan, kSavesInputs},
    {"sparse_attention", nullptr, Gathering, Joint, Gathering, kSavesInputs},
    {"scratch", nullptr, Elementwise, None},
    {"fill", nullptr, Elementwise, None},
    {"host_copy", nullptr, HostCopy, None},
    {"border", nullptr, Border, Joint, Border},
    with(Purpose::LoopBegin, {"loop_begin", nullptr, Marker, None}),
    with(Purpose::LoopEnd, {"loop_end", nullptr, Marker, None}),
});

}  // namespace

std::span<const OpKind> op_kinds() { return kKinds; }

const OpKind& op_kind(std::string_view name) {
  static const auto kByInitial = [] {
    std::array<boost::container::small_vector<const OpKind*, 8>, 32> lists;
    for (const OpKind& kind : kKinds) lists[kind.name.front() % lists.size()].push_back(&kind);
    return lists;
  }();
  for (const OpKind* kind : kByInitial[name.front() % kByInitial.size()]) {
    if (kind->name == name) return *kind;
  }
  throw std::logic_error("no op is called " + std::string(name));
}

}  // namespace rankcast
