// What ONNX Runtime's quantiser writes. Most are a float op between DequantizeLinear and
// QuantizeLinear, and so get the kernels of a QDQ model.

#include "core/ops/compose.h"
#include "core/ops/microsoft/families.h"
#include "core/ops/standard/quantization.h"
#include "core/ops/standard/recurrent.h"

namespace sluice::microsoft {
namespace {

constexpr DTypeSet kReal = {DType::kFloat32};

void RequirePerTensor(Operand scale, Operand zero_point) {
  scale.RequireType(kReal);
  scale.RequireBroadcastsTo({1});
  if (zero_point) zero_point.RequireBroadcastsTo({1});
}

Operand Real(Operand x, Operand scale, Operand zero_point) {
  x.RequireType(kBytes);
  RequirePerTensor(scale, zero_point);
  if (zero_point) zero_point.RequireTypeOf(x);
  return Apply("DequantizeLinear", {x, scale, zero_point});
}

Operand StoredLike(Operand like, Operand y, Operand scale, Operand zero_point) {
  RequirePerTensor(scale, zero_point);
  if (zero_point) zero_point.RequireTypeOf(like);
  return Apply("QuantizeLinear", {y, scale, zero_point ? zero_point : Scalar(like, 0)});
}

bool AreEqualConstants(Operand a, Operand b) {
  return a && b && a.is_constant() && b.is_constant() && a.number() == b.number();
}

Operand Requantized(Operand x, const ops::Quantization& from, const ops::Quantization& to) {
  const Operand y = StoredLike(x, Real(x, from.scale, from.zero_point), to.scale, to.zero_point);
  const bool same =
      AreEqualConstants(from.scale, to.scale) && AreEqualConstants(from.zero_point, to.zero_point);
  return same ? x : y;
}

Operand QLinearConcat(const TypedNode& node, Operand scale, Operand zero_point,
                      const Operands& triples) {
  Require(triples.size() % 3 == 0, "it has ", triples.size(),
          " inputs after the first two: expected values, scale and zero point for each part");
  Operands parts;
  for (size_t i = 0; i < triples.size(); i += 3)
    parts.push_back(Requantized(triples[i], {triples[i + 1], triples[i + 2]}, {scale, zero_point}));
  return Apply("Concat", parts, {{"axis", node.Int("axis")}});
}

Operand QLinearWhere(const TypedNode& /*node*/, Operand condition, Operand x, Operand x_scale,
                     Operand x_zero, Operand y, Operand y_scale, Operand y_zero, Operand scale,
                     Operand zero_point) {
  return Where(condition, Requantized(x, {x_scale, x_zero}, {scale, zero_point}),
               Requantized(y, {y_scale, y_zero}, {scale, zero_point}));
}

Operand Softmax(const TypedNode& node, Operand x) {
  const int64_t axis = node.Axis(x);
  if (node.Int("opset") >= 13) return Apply("Softmax", {x}, {{"axis", axis}});
  const Shape matrix = {Product(x.shape(), 0, axis), Product(x.shape(), axis, x.rank())};
  return Reshape(Apply("Softmax", {Reshape(x, matrix)}), x.shape());
}

Operand MoveAxis(Operand x, int64_t from, int64_t to) {
  x.RequireRank(3, kMaxRank);
  Ints order = Iota(x.rank());
  from = NormalizeAxis(from, x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + NormalizeAxis(to, x.rank()), from);
  return Transpose(x, order);
}

// The standard's op of that name, with the attributes that it shares with the node.
Operand AsStandard(std::string_view op, const TypedNode& node, const Operands& inputs) {
  Attributes attributes = node.attributes();
  std::erase_if(attributes, [](const auto& each) { return each.first == "channels_last"; });
  return Apply(op, inputs, std::move(attributes));
}

auto Standard(std::string_view op) {
  return
      [op](const TypedNode& node, const Operands& inputs) { return AsStandard(op, node, inputs); };
}

Operand QLinearConv(const TypedNode& node, Operands inputs) {
  if (!node.Flag("channels_last")) return AsStandard("QLinearConv", node, inputs);
  inputs[0] = MoveAxis(inputs[0], -1, 1);
  return MoveAxis(AsStandard("QLinearConv", node, inputs), 1, -1);
}

Operand NhwcMaxPool(const TypedNode& node, Operand x) {
  return MoveAxis(AsStandard("MaxPool", node, {MoveAxis(x, -1, 1)}), 1, -1);
}

// Unlike the standard's op, it counts what ceil_mode adds as padding.
Operand AveragePool(const TypedNode& node, Operand x) {
  const Operand standard = AsStandard("AveragePool", node, {x});
  if (!node.Flag("ceil_mode") || !node.Flag("count_include_pad")) return standard;
  const Window window =
      ParseWindow(node, std::span(x.shape()).subspan(2), node.Get<Ints>("kernel_shape"));
  Ints pads = window.Each(&WindowAxis::pad_before);
  for (const WindowAxis& axis : window.axes)
    pads.push_back(std::max<int64_t>(axis.Position(axis.output - 1, axis.kernel) - axis.input, 0));
  return Apply("AveragePool", {x},
               {{"count_include_pad", 1},
                {"kernel_shape", window.Each(&WindowAxis::kernel)},
                {"pads", pads},
                {"strides", window.Each(&WindowAxis::stride)}});
}

template <class Function>
OpDefinition& DefineUnary(OpRegistry& ops, std::string_view name, Function function) {
  const auto expand = [function](const TypedNode& node, Operand x, Operand x_scale, Operand x_zero,
                                 Operand y_scale, Operand y_zero) {
    const bool moves = node.Flag("channels_last");
    const Operand real = function(node, {Real(moves ? MoveAxis(x, -1, 1) : x, x_scale, x_zero)});
    const Operand y = StoredLike(x, real, y_scale, y_zero);
    return moves ? MoveAxis(y, 1, -1) : y;
  };
  return ops.Define(absl::StrCat("com.microsoft.", name))
      .Input("X", kBytes)
      .Input("x_scale")
      .Input("x_zero_point", kOptional)
      .Input("y_scale")
      .Input("y_zero_point", kOptional)
      .Output("Y")
      .Expand(expand);
}

void DefineBinary(OpRegistry& ops, std::string_view op) {
  const auto expand = [op](const TypedNode&, Operand a, Operand a_scale, Operand a_zero, Operand b,
                           Operand b_scale, Operand b_zero, Operand scale, Operand zero_point) {
    b.RequireTypeOf(a);
    return StoredLike(a, Apply(op, {Real(a, a_scale, a_zero), Real(b, b_scale, b_zero)}), scale,
                      zero_point);
  };
  ops.Define(absl::StrCat("com.microsoft.QLinear", op))
      .Input("A", kBytes)
      .Input("A_scale")
      .Input("A_zero_point", kOptional)
      .Input("B")
      .Input("B_scale")
      .Input("B_zero_point", kOptional)
      .Input("C_scale")
      .Input("C_zero_point", kOptional)
      .Output("C")
      .Expand(expand);
}

// C counts in steps of the sums.
Operand QGemm(const TypedNode& node, Operand a, Operand a_scale, Operand a_zero, Operand b,
              Operand b_scale, Operand b_zero, Operand c, Operand y_scale, Operand y_zero) {
  const auto [left, right] = GemmOperands(node, a, b);
  const Shape columns = {right.shape()[1]};
  RequirePerTensor(a_scale, a_zero);
  b_scale.RequireBroadcastsTo(columns);
  const Operand scale = a_scale * node.Float("alpha");
  const bool is_bias = c && c.shape() == columns;
  Operand y =
      Apply("ScaledMatMul", {left, scale, a_zero, right, b_scale, b_zero, is_bias ? c : Operand()});
  if (c && !is_bias) {
    c.RequireBroadcastsTo(y.shape());
    y = y + Cast(c, DType::kFloat32) * (scale * b_scale);
  }
  Require(!y_scale == !y_zero, "expected both y_scale and y_zero_point, or neither");
  return y_scale ? StoredLike(y_zero, y, y_scale, y_zero) : y;
}

Operand MatMulIntegerToFloat(const TypedNode& node, Operand a, Operand b, Operand a_scale,
                             Operand b_scale, Operand a_zero, Operand b_zero, Operand bias) {
  if (a_zero) a_zero.RequireBroadcastsTo({1});
  if (a_scale.size() == 1)
    return Apply("ScaledMatMul", {a, Reshape(a_scale, {}), a_zero, b, b_scale, b_zero, bias});
  const Operand y =
      MatMulIntegerToFloat(node, a, b, Scalar(a_scale, 1), b_scale, a_zero, b_zero, {});
  a_scale.RequireBroadcastsTo(y.shape());
  return bias ? y * a_scale + bias : y * a_scale;
}

Operand DynamicQuantizeMatMul(const TypedNode& /*node*/, Operand a, Operand b, Operand b_scale,
                              Operand b_zero, Operand bias) {
  const Operands left = ApplyForAll("DynamicQuantizeLinear", {a}, 3);
  return Apply("ScaledMatMul", {left[0], left[1], left[2], b, b_scale, b_zero, bias});
}

// From [directions, depth, gates] to the float32 that LSTM takes.
Operand LstmWeights(Operand weights, Operand scale, Operand zero_point) {
  weights.RequireRank(3);
  zero_point.RequireTypeOf(weights);
  const Shape& shape = weights.shape();
  const auto by_column = [&](Operand x) {
    x.RequireShape(x.rank() == 2 ? Shape{shape[0], shape[2]} : Shape{shape[0]});
    return Cast(Reshape(x, {shape[0], 1, x.rank() == 2 ? shape[2] : 1}), DType::kFloat32);
  };
  const Operand real = Derive("dequantised", {weights, scale, zero_point}, [&] {
    return (Cast(weights, DType::kFloat32) - by_column(zero_point)) * by_column(scale);
  });
  return Transpose(real, {0, 2, 1});
}

// ONNX Runtime also rounds the inputs and each hidden state to 8 bits. This is nearer the original.
Operands DynamicQuantizeLstm(const TypedNode& node, Operand x, Operand w, Operand r, Operand bias,
                             Operand lengths, Operand initial_h, Operand initial_c,
                             Operand peepholes, Operand w_scale, Operand w_zero, Operand r_scale,
                             Operand r_zero) {
  return ApplyForAll("LSTM",
                     {x, LstmWeights(w, w_scale, w_zero), LstmWeights(r, r_scale, r_zero), bias,
                      lengths, initial_h, initial_c, peepholes},
                     3, node.attributes());
}

void DefineLstm(OpRegistry& ops) {
  WithLstmAttributes(ops.Define("com.microsoft.DynamicQuantizeLSTM"))
      .Input("X", kReal)
      .Input("W", kBytes)
      .Input("R", kBytes)
      .Input("B", kOptional)
      .Input("sequence_lens", kOptional)
      .Input("initial_h", kOptional)
      .Input("initial_c", kOptional)
      .Input("P", kOptional)
      .Input("W_scale", kReal)
      .Input("W_zero_point")
      .Input("R_scale", kReal)
      .Input("R_zero_point")
      .Output("Y", kOptional)
      .Output("Y_h", kOptional)
      .Output("Y_c", kOptional)
      .Expand(DynamicQuantizeLstm)
      .ComputedBy("LSTM");
}

void DefineProducts(OpRegistry& ops) {
  ops.Define("com.microsoft.QGemm")
      .Input("A", kBytes)
      .Input("a_scale")
      .Input("a_zero_point")
      .Input("B", kBytes)
      .Input("b_scale", kReal)
      .Input("b_zero_point")
      .Input("C", kOptional | DTypeSet{DType::kInt32})
      .Input("y_scale", kOptional)
      .Input("y_zero_point", kOptional | kBytes)
      .Output("Y", {.input = "y_zero_point", .dtype = DType::kFloat32})
      .Attribute("alpha", 1.0F)
      .Attribute("transA", 0)
      .Attribute("transB", 0)
      .Expand(QGemm)
      .ComputedBy("QLinearMatMul");
  ops.Define("com.microsoft.MatMulIntegerToFloat")
      .Input("A", kBytes)
      .Input("B", kBytes)
      .Input("a_scale", kReal)
      .Input("b_scale", kReal)
      .Input("a_zero_point", kOptional)
      .Input("b_zero_point", kOptional)
      .Input("bias", kOptional | kReal)
      .Output("Y", DType::kFloat32)
      .Expand(MatMulIntegerToFloat)
      .ComputedBy("QLinearMatMul");
  ops.Define("com.microsoft.DynamicQuantizeMatMul")
      .Input("A", kReal)
      .Input("B", kBytes)
      .Input("b_scale", kReal)
      .Input("b_zero_point", kOptional)
      .Input("bias", kOptional | kReal)
      .Output("Y")
      .Expand(DynamicQuantizeMatMul)
      .ComputedBy("QLinearMatMul");
}

// They gave older opsets the types of 4 and 16 bits. The standard's ops check the types.
void DefineConversions(OpRegistry& ops) {
  ops.Define("com.microsoft.QuantizeLinear")
      .Input("x", kFloats)
      .Input("y_scale")
      .Input("y_zero_point", kOptional | kTensorTypes)
      .Output("y", {.input = "y_zero_point", .dtype = DType::kUint8})
      .Attribute("axis", 1)
      .Expand(Standard("QuantizeLinear"));
  ops.Define("com.microsoft.DequantizeLinear")
      .Input("x", kTensorTypes)
      .Input("x_scale", kFloats)
      .Input("x_zero_point", kOptional | kTensorTypes)
      .Output("y", TypeSource{.input = "x_scale"})
      .Attribute("axis", 1)
      .Expand(Standard("DequantizeLinear"));
}

void DefineChannelsLast(OpRegistry& ops) {
  WithConvAttributes(ops.Define("com.microsoft.QLinearConv"))
      .Input("x", kBytes)
      .Input("x_scale")
      .Input("x_zero_point")
      .Input("w")
      .Input("w_scale")
      .Input("w_zero_point")
      .Input("y_scale")
      .Input("y_zero_point")
      .Input("B", kOptional)
      .Output("y", TypeSource{.input = "y_zero_point"})
      .Attribute("channels_last", 0)
      .Expand(QLinearConv)
      .ComputedBy("QLinearConv");
  ops.Define("com.microsoft.NhwcMaxPool")
      .Input("x", kBytes)
      .Output("y")
      .Attribute("auto_pad", "NOTSET")
      .Attribute("ceil_mode", 0)
      .Attribute("dilations", AttributeKind::kInts)
      .Attribute("kernel_shape", AttributeKind::kInts, kRequired)
      .Attribute("pads", AttributeKind::kInts)
      .Attribute("strides", AttributeKind::kInts)
      .Expand(NhwcMaxPool)
      .ComputedBy("MaxPool");
}

}  // namespace

void DefineQuantized(OpRegistry& ops) {
  DefineConversions(ops);
  DefineChannelsLast(ops);
  DefineProducts(ops);
  DefineLstm(ops);
  DefineBinary(ops, "Add");
  DefineBinary(ops, "Mul");
  DefineUnary(ops, "QLinearSigmoid", Standard("Sigmoid"));
  DefineUnary(ops, "QLinearLeakyRelu", Standard("LeakyRelu")).Attribute("alpha", 0.01F);
  DefineUnary(ops, "QLinearSoftmax", Softmax)
      .Attribute("axis", -1)
      .Attribute("opset", AttributeKind::kInt, kRequired);
  DefineUnary(ops, "QLinearGlobalAveragePool", Standard("GlobalAveragePool"))
      .Attribute("channels_last", 0);
  DefineUnary(ops, "QLinearAveragePool", AveragePool)
      .Attribute("auto_pad", "NOTSET")
      .Attribute("ceil_mode", 0)
      .Attribute("channels_last", 0)
      .Attribute("count_include_pad", 0)
      .Attribute("kernel_shape", AttributeKind::kInts, kRequired)
      .Attribute("pads", AttributeKind::kInts)
      .Attribute("strides", AttributeKind::kInts);
  ops.Define("com.microsoft.QLinearConcat")
      .Input("Y_scale")
      .Input("Y_zero_point", kBytes)
      .Input("inputs", kVariadic)
      .Output("Y")
      .Attribute("axis", AttributeKind::kInt, kRequired)
      .Expand(QLinearConcat);
  ops.Define("com.microsoft.QLinearWhere")
      .Input("condition")
      .Input("X", kBytes)
      .Input("x_scale")
      .Input("x_zero_point")
      .Input("Y")
      .Input("y_scale")
      .Input("y_zero_point")
      .Input("z_scale")
      .Input("z_zero_point")
      .Output("Z")
      .Expand(QLinearWhere);
}

}  // namespace sluice::microsoft
