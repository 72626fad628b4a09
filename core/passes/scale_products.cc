#include "core/passes/scale_products.h"

#include "core/graph/onnx_types.h"
#include "core/ops/standard/quantization.h"
#include "core/passes/conversions.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

class ProductScaler {
 public:
  ProductScaler(Graph& graph, const Environment& environment)
      : graph_(graph),
        environment_(environment),
        wiring_(graph),
        conversions_(graph, environment) {}

  void AbsorbDequantizing(Node& product) {
    const Conversion left = Dequantizing(product.inputs[0]);
    const Conversion right = Weights(product.inputs[1]);
    if (!left.is_per_tensor() || !right || !VariesByColumnAtMost(right, product)) return;
    product.inputs = {left.source, left.scale,       left.zero_point,    right.source,
                      right.scale, right.zero_point, InputOf(product, 2)};
    product.recast_as = "Scaled" + product.op;
  }

  // Cast(product) * (left scale * right scale)
  void AbsorbScaling(Node& mul) const {
    for (const size_t side : {0, 1}) {
      const Node* product = IntegerProductCastTo(mul.inputs[side]);
      const Node* scales = wiring_.MadeBy(mul.inputs[1 - side], "Mul");
      if (product == nullptr || scales == nullptr) continue;
      const Node* dynamic = wiring_.MadeBy(product->inputs[0], "DynamicQuantizeLinear");
      if (dynamic == nullptr || dynamic->outputs.size() != 3 ||
          InputOf(*product, 2) != dynamic->outputs[2]) {
        continue;
      }
      const ValueId left_scale = dynamic->outputs[1];
      const size_t right_side = scales->inputs[0] == left_scale ? 1 : 0;
      const ValueId right_scale = scales->inputs[right_side];
      if (scales->inputs[1 - right_side] != left_scale || !ScalesColumns(right_scale, *product))
        continue;

      Node scaled = *product;
      scaled.inputs = {product->inputs[0], left_scale,  InputOf(*product, 2),
                       product->inputs[1], right_scale, InputOf(*product, 3)};
      scaled.outputs = mul.outputs;
      scaled.recast_as = product->op == "ConvInteger" ? "ScaledConv" : "ScaledMatMul";
      mul = std::move(scaled);
      return;
    }
  }

 private:
  Conversion Dequantizing(ValueId value) const {
    return conversions_.Read(wiring_.MadeBy(value, "DequantizeLinear"));
  }

  // PyTorch transposes a dense layer's weights after it has dequantised them.
  Conversion Weights(ValueId value) {
    const Node* transpose = wiring_.MadeBy(value, "Transpose");
    if (transpose == nullptr) return Dequantizing(value);
    Conversion found = Dequantizing(transpose->inputs[0]);
    const Tensor* matrix = conversions_.Constant(found.source);
    const Ints swapped = {1, 0};
    const TypedNode attributes(environment_.ops->DefinitionOf(*transpose), *transpose);
    if (matrix == nullptr || matrix->rank() != 2 || attributes.GetOr("perm", swapped) != swapped ||
        (found.axis && (*found.axis < -2 || *found.axis > 1))) {
      return {};
    }
    found.source =
        AddValue(graph_, {.constant = ViewOf(*matrix, {Permuted(matrix->layout(), swapped)})});
    if (found.axis) found.axis = 1 - NormalizeAxis(*found.axis, 2);
    return found;
  }

  bool VariesByColumnAtMost(const Conversion& weights, const Node& product) const {
    const Tensor* values = conversions_.Constant(weights.source);
    if (values == nullptr) return !weights.axis;
    if (!kBytes.contains(values->dtype()) || values->rank() < 2) return false;
    const TypedNode attributes(environment_.ops->DefinitionOf(product), product);
    const int64_t axis = product.op == "Conv" || attributes.Flag("transB") ? 0 : values->rank() - 1;
    return !weights.axis || ((weights.axis == axis || weights.axis == axis - values->rank()) &&
                             conversions_.Constant(weights.scale)->size() == values->shape()[axis]);
  }

  const Node* IntegerProductCastTo(ValueId value) const {
    const Node* cast = wiring_.MadeBy(value, "Cast");
    if (cast == nullptr || wiring_.SoleReader(value) == nullptr ||
        wiring_.SoleReader(cast->inputs[0]) == nullptr ||
        TypedNode(environment_.ops->DefinitionOf(*cast), *cast).Int("to") !=
            OnnxCode(DType::kFloat32)) {
      return nullptr;
    }
    const Node* matmul = wiring_.MadeBy(cast->inputs[0], "MatMulInteger");
    return matmul != nullptr ? matmul : wiring_.MadeBy(cast->inputs[0], "ConvInteger");
  }

  // A vector would be broadcast along an image's last axis, and not along its channels.
  bool ScalesColumns(ValueId value, const Node& product) const {
    const Tensor* scale = conversions_.Constant(value);
    const Tensor* weights = conversions_.Constant(product.inputs[1]);
    const Tensor* zero = conversions_.Constant(InputOf(product, 3));
    if (scale == nullptr || scale->dtype() != DType::kFloat32 || scale->rank() > 1 ||
        weights == nullptr || weights->rank() < 2 || (zero != nullptr && zero->rank() > 1)) {
      return false;
    }
    return scale->size() == 1 ||
           (product.op == "MatMulInteger" && scale->size() == weights->shape().back());
  }

  Graph& graph_;
  const Environment& environment_;
  Wiring wiring_;
  Conversions conversions_;
};

}  // namespace

void ScaleProducts(Graph& graph, const Environment& environment) {
  ProductScaler scaler(graph, environment);
  for (Node& node : graph.nodes) {
    if (node.op == "Conv" || node.op == "MatMul" || node.op == "Gemm") {
      scaler.AbsorbDequantizing(node);
    } else if (node.op == "Mul") {
      scaler.AbsorbScaling(node);
    }
  }
  RemoveUnused(graph);
}

}  // namespace sluice
