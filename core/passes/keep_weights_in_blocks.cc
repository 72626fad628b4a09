// Brings the weights of DequantizeLinear and MatMul to the form of core/ops/standard/blocks.h.

#include <algorithm>
#include <map>

#include "core/elementwise/narrow_casts.h"
#include "core/ops/standard/blocks.h"
#include "core/ops/standard/quantization.h"
#include "core/passes/loading.h"
#include "core/passes/nibbles.h"
#include "core/tensor/storage.h"
#include "core/threading/checkpoint.h"

namespace sluice {
namespace {

// A constant matrix of 2, 4 or 8 bits, as [columns, depth].
struct Codes {
  const uint8_t* data;
  Layout layout;
  int64_t bits;
  bool is_signed;
  bool is_packed;  // Two to a byte.

  // Signed ones are moved up to start at 0.
  uint8_t At(int64_t column, int64_t place) const {
    const int64_t offset = column * layout.strides[0] + place * layout.strides[1];
    const int byte = is_packed ? data[offset / 2] >> (offset % 2 * 4) : data[offset];
    return (byte & ((1 << bits) - 1)) ^ (is_signed ? 1 << (bits - 1) : 0);
  }
};

// Block by block, since the source may lie along either axis.
Tensor Repacked(const Codes& codes, int64_t block, int64_t bits) {
  const int64_t columns = codes.layout.shape[0];
  const int64_t depth = codes.layout.shape[1];
  const Tensor packed = Zeros(DType::kUint8, {columns, RoundUp(depth, block) * bits / 8});
  for (int64_t first = 0; first < depth; first += block) {
    for (int64_t column = 0; column < columns; ++column) {
      uint8_t* const row = packed.data<uint8_t>() + column * packed.shape()[1];
      for (int64_t place = first; place < std::min(depth, first + block); ++place)
        row[place * bits / 8] |= codes.At(column, place) << (place * bits % 8);
    }
  }
  return packed;
}

class Recaster {
 public:
  Recaster(Graph& graph, const Environment& environment)
      : graph_(graph), environment_(environment), wiring_(graph) {}

  void Recast(Node& product) {
    bool transposed = Attributes(product).Flag("transB");
    ValueId right = product.inputs[1];
    if (const Node* transpose = wiring_.MadeBy(right, "Transpose")) {
      if (Attributes(*transpose).GetOr<Ints>("perm", {1, 0}) != Ints{1, 0}) return;
      transposed = !transposed;
      right = transpose->inputs[0];
    }
    const Node* conversion = wiring_.MadeBy(right, "DequantizeLinear");
    if (conversion == nullptr) return;
    const auto [known, is_new] = converted_.try_emplace({conversion, transposed});
    if (is_new) known->second = Convert(*conversion, /*depth_axis=*/transposed ? 1 : 0);
    const std::optional<Weights>& weights = known->second;
    if (!weights) return;

    const ValueId bias = InputOf(product, 2);
    product.inputs = {product.inputs[0], weights->codes, weights->scales, weights->zero_points};
    if (bias != kAbsent) product.inputs.push_back(bias);
    std::ranges::copy(weights->attributes, std::back_inserter(product.attributes));
    product.recast_as = "Block" + product.op;
  }

 private:
  struct Weights {
    ValueId codes;
    ValueId scales;
    ValueId zero_points;
    sluice::Attributes attributes;
  };

  TypedNode Attributes(const Node& node) const {
    return {environment_.ops->DefinitionOf(node), node};
  }

  static Layout ByColumns(const Layout& matrix, int64_t depth_axis) {
    return Permuted(matrix, Ints{1 - depth_axis, depth_axis});
  }

  std::optional<Codes> CodesOf(ValueId value, int64_t depth_axis) const {
    const std::optional<Nibbles> nibbles = NibblesBehind(value, wiring_, *environment_.ops);
    const std::optional<Tensor>& stored = graph_.values[nibbles ? nibbles->bytes : value].constant;
    if (!stored || !(kBytes | kNarrowIntegers).contains(stored->dtype())) return std::nullopt;
    const Layout layout = nibbles ? Contiguous(DType::kUint8, nibbles->shape) : stored->layout();
    if (layout.shape.size() != 2 || stored->size() == 0) return std::nullopt;
    environment_.weights.KeepReadable(*stored);
    constexpr DTypeSet kSignedCodes = {DType::kInt8, DType::kInt4, DType::kInt2};
    return Codes{.data = stored->data<uint8_t>(),
                 .layout = ByColumns(layout, depth_axis),
                 .bits = nibbles ? 4 : BitsOf(stored->dtype()),
                 .is_signed = nibbles ? nibbles->is_signed : kSignedCodes.contains(stored->dtype()),
                 .is_packed = nibbles.has_value()};
  }

  std::optional<Weights> Convert(const Node& conversion, int64_t depth_axis) {
    const TypedNode node = Attributes(conversion);
    const auto block = node.GetOr<int64_t>("block_size", 0);
    if (block <= 0 || block % ops::BlockMatMul::kBlockUnit != 0 ||
        (node.Int("axis") != depth_axis && node.Int("axis") != depth_axis - 2)) {
      return std::nullopt;
    }
    const std::optional<Codes> codes = CodesOf(conversion.inputs[0], depth_axis);
    const std::optional<Tensor> scales = graph_.values[conversion.inputs[1]].constant;
    if (!codes || !scales || scales->rank() != 2 || Widened(scales->dtype()) != DType::kFloat32 ||
        node.GetOr<int64_t>("output_dtype", 0) != 0) {
      return std::nullopt;
    }
    const int64_t depth = codes->layout.shape[1];
    const Layout by_columns = ByColumns(scales->layout(), depth_axis);
    if (block > 2 * depth ||
        by_columns.shape != Shape{codes->layout.shape[0], CeilDiv(depth, block)})
      return std::nullopt;

    std::optional<Tensor> zero_points;
    if (const ValueId given = InputOf(conversion, 2); given != kAbsent) {
      const std::optional<Codes> zeros = CodesOf(given, depth_axis);
      if (!zeros || zeros->layout.shape != by_columns.shape || zeros->bits != codes->bits ||
          zeros->is_signed != codes->is_signed) {
        return std::nullopt;
      }
      zero_points = Repacked(*zeros, 1, 8);
    } else if (!codes->is_signed) {
      zero_points = Zeros(DType::kUint8, by_columns.shape);
    }
    const auto add = [&](Tensor tensor) {
      return AddValue(graph_, {.constant = std::move(tensor)});
    };
    return Weights{add(Repacked(*codes, block, codes->bits)),
                   add(ViewOf(*scales, {by_columns})),
                   zero_points ? add(*zero_points) : kAbsent,
                   {{"bits", codes->bits}, {"block_size", block}, {"depth", depth}}};
  }

  Graph& graph_;
  const Environment& environment_;
  Wiring wiring_;
  std::map<std::pair<const Node*, bool>, std::optional<Weights>> converted_;
};

}  // namespace

void KeepWeightsInBlocks(Graph& graph, const Environment& environment) {
  if (std::ranges::count(graph.nodes, "DequantizeLinear", &Node::op) == 0) return;
  Recaster recaster(graph, environment);
  for (Node& node : graph.nodes) {
    if (node.recast_as.empty() && (node.op == "MatMul" || node.op == "Gemm")) recaster.Recast(node);
    OrThrow(Checkpoint());
  }
  RemoveUnused(graph);
}

}  // namespace sluice
