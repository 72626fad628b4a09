#include "core/passes/scale_products.h"

#include "core/graph/onnx_types.h"
#include "core/passes/stored_weights.h"

namespace sluice {
namespace {

class ProductScaler {
 public:
  ProductScaler(Graph& graph, const Environment& environment)
      : environment_(environment), weights_(graph, environment) {}

  void AbsorbDequantizing(Node& product) {
    const Conversion left = Dequantizing(product.inputs[0]);
    const Conversion right = weights_.Behind(product.inputs[1]);
    if (!left.is_per_tensor() || !right || !weights_.VariesByColumnAtMost(right, product)) return;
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

  const Environment& environment_;
  StoredWeights weights_;
  const Wiring& wiring_ = weights_.wiring();
  const Conversions& conversions_ = weights_.conversions();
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
