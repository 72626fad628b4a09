#include "core/ops/standard/strings.h"

#include "core/graph/onnx_types.h"
#include "core/ops/compose.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

DType WidestLike(DType dtype) {
  if (dtype == DType::kUint64) return dtype;
  return kIntegers.contains(dtype) ? DType::kInt64 : DType::kFloat64;
}

Operand CastStrings(Operand x, DType dtype) {
  return Apply("CastStrings", {x}, {{"to", OnnxCode(dtype)}});
}

ops::CastStrings InferCast(const TypedNode& node, Operand x) {
  return {.outputs = {{node.Type("to", x.dtype(), kTensorTypes), x.shape()}}, .source = x};
}

ops::EqualStrings InferEqual(const TypedNode& /*node*/, Operand a, Operand b) {
  return {.outputs = {{DType::kBool, a.shape()}}, .a = a, .b = b};
}

}  // namespace

Operand ToStrings(Operand numbers) {
  return CastStrings(Cast(numbers, WidestLike(numbers.dtype())), DType::kString);
}

Operand ToNumbers(Operand strings, DType dtype) { return CastStrings(strings, WidestLike(dtype)); }

Operand EqualStrings(Operand a, Operand b) {
  b.RequireTypeOf(a);
  const Shape shape = BroadcastShapes(a.shape(), b.shape());
  return Apply("EqualStrings", {Expand(a, shape), Expand(b, shape)});
}

void DefineStrings(OpRegistry& ops) {
  ops.DefinePrivate("CastStrings")
      .Input("input", kTensorTypes)
      .Output("output", TypeSource{.attribute = "to"})
      .Attribute("to", AttributeKind::kInt, kRequired)
      .Rule(InferCast);
  ops.DefinePrivate("EqualStrings")
      .Input("A", kStrings)
      .Input("B", kStrings)
      .Output("C", DType::kBool)
      .Rule(InferEqual);
}

}  // namespace sluice
