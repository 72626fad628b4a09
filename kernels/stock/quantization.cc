// The quantisation ops. Integer products are exact, in int32, and never go to oneDNN, whose
// int8 kernels saturate on CPUs without VNNI.

#include "kernels/stock/quantization.h"

#include "kernels/stock/compose.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

constexpr DTypeSet kQuantized = kBytes | DTypeSet{DType::kInt16, DType::kUint16};

// Shapes a scale or zero point by the node's attributes, which may ask for one for each block.
Ref Parameter(Expander& op, int input, DType dtype) {
  Ref parameter = Cast(op[input], dtype);
  const int64_t block = op.Int("block_size", 0);
  if (block > 0) {
    const int64_t axis = op.Axis(1);
    Ref blocks = Reshape(Positions(op[0], axis), {-1});
    blocks = blocks / op.Constant(Tensor::Scalar(block));
    parameter = Apply("Gather", {parameter, blocks}, {{"axis", axis}});
  } else {
    parameter = PerAxis(parameter, op.Int("axis", 1), op.rank(0));
  }
  Broadcast(Contiguous(dtype, parameter.shape()), op.shape(0));  // It may not enlarge the result.
  return parameter;
}

// Rounds half to even, and saturates.
Ref ToQuantized(Ref steps, Ref zero_point, DType dtype) {
  const Ref rounded = Cast(Apply("Round", {steps}), DType::kFloat32);
  return Cast(zero_point ? rounded + Cast(zero_point, DType::kFloat32) : rounded, dtype);
}

void Quantize(Expander& op) {
  const DType dtype = op.has(2) ? op.dtype(2) : op.Type("output_dtype", DType::kUint8);
  if (!kQuantized.contains(dtype)) Unsupported("quantising to ", dtype);
  const DType precision =
      op.Type("precision", kFloats.contains(op.dtype(1)) ? op.dtype(1) : DType::kFloat32);
  op.Return(ToQuantized(Cast(op[0], precision) / Parameter(op, 1, precision),
                        op.has(2) ? Parameter(op, 2, dtype) : Ref(), dtype));
}

void Dequantize(Expander& op) {
  Ref steps = Cast(op[0], DType::kFloat32);
  if (op.has(2)) steps = steps - Parameter(op, 2, DType::kFloat32);
  op.Return(Cast(steps * Parameter(op, 1, DType::kFloat32), op.Type("output_dtype", op.dtype(1))));
}

void DynamicQuantize(Expander& op) {
  const Ref x = op[0];
  const Ref zero = Scalar(x, 0);
  const auto extreme = [&](std::string_view reduce, std::string_view with_zero) {
    return Apply(with_zero, {Apply(reduce, {x}, {{"keepdims", 0}}), zero});
  };
  const Ref low = extreme("ReduceMin", "Min");
  const Ref range = extreme("ReduceMax", "Max") - low;
  const Ref scale = Where(Apply("Equal", {range, zero}), Scalar(x, 1), range / Scalar(x, 255));
  const Ref zero_point = ToQuantized(zero - low / scale, {}, DType::kUint8);
  op.Return(ToQuantized(x / scale, zero_point, DType::kUint8));
  op.Return(scale);
  op.Return(zero_point);
}

// Inputs 6 and 7 are the result's scale and zero point.
Ref Requantize(Expander& op, Ref sums, Ref left_scale, Ref right_scale) {
  op.RequireType(7, kBytes);
  const Ref scale = Cast(left_scale * right_scale / Reshape(op[6], {}), DType::kFloat64);
  return ToQuantized(Cast(sums, DType::kFloat64) * scale, Reshape(op[7], {}), op.dtype(7));
}

void QLinearMatMul(Expander& op) {
  const Ref sums = Apply("MatMulInteger", {op[0], op[3], op[2], op[5]});
  op.Return(Requantize(op, sums, PerAxis(op[1], -2, sums.rank()), PerAxis(op[4], -1, sums.rank())));
}

void ConvInteger(Expander& op) {
  op.Return(Apply("Conv", {Centred(op, 0, 2, 1), Centred(op, 1, 3, 0)}, op.node().attributes));
}

void QLinearConv(Expander& op) {
  const Ref sums = Apply("Conv", {Centred(op, 0, 2, 1), Centred(op, 3, 5, 0), op.Optional(8)},
                         op.node().attributes);
  op.Return(Requantize(op, sums, Reshape(op[1], {}), PerAxis(op[4], 1, sums.rank())));
}

}  // namespace

void AddQuantization(Registry& registry) {
  registry.Add({.name = "QuantizeLinear",
                .inputs = {2, 3},
                .types = kFloats | DTypeSet{DType::kInt32},
                .composite = Quantize});
  registry.Add({.name = "DequantizeLinear",
                .inputs = {2, 3},
                .types = kQuantized | DTypeSet{DType::kInt32},
                .composite = Dequantize});
  registry.Add(
      {.name = "DynamicQuantizeLinear", .types = {DType::kFloat32}, .composite = DynamicQuantize});

  registry.Add(
      {.name = "QLinearMatMul", .inputs = {8}, .types = kBytes, .composite = QLinearMatMul});
  registry.Add(
      {.name = "ConvInteger", .inputs = {2, 4}, .types = kBytes, .composite = ConvInteger});
  registry.Add(
      {.name = "QLinearConv", .inputs = {8, 9}, .types = kBytes, .composite = QLinearConv});
}

}  // namespace sluice
