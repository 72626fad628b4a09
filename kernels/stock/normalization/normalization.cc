#include "kernels/stock/normalization/normalization.h"

#include "core/elementwise/array_function.h"
#include "core/iterator/tile.h"
#include "core/ops/standard/normalizations.h"
#include "kernels/stock/normalization/row_loops.h"

namespace sluice {
namespace {

constexpr Cost kSoftmaxElement = {.cycles = kSoftmaxCycles, .bytes = 8};
constexpr Cost kLayerNormElement = {.cycles = 0.5, .bytes = 8};

Estimate EstimateRows(Operand input) {
  if (Widened(input.dtype()) != DType::kFloat32) return Decline("it computes in float32");
  return {.load = Load{.elements = static_cast<double>(input.size()),
                       .data_bytes = StreamedBytes(input.shape(), DType::kFloat32)}};
}

Estimate EstimateSoftmax(const ops::Softmax& op) { return EstimateRows(op.input); }

Kernel MakeSoftmax(const ops::Softmax& op, KernelBuilder& builder) {
  builder.Produce(WithInnermost(DType::kFloat32, op.input.shape(), op.axis));
  const Input input = builder.Read(op.input, builder.output());
  builder.Overwrite(input);
  return [input, rows = op.rows(), length = op.length(),
          loop = op.logarithm ? LogSoftmaxRows : SoftmaxRows](const Call& call) {
    call.team.ParallelFor(rows, kSoftmaxElement * static_cast<double>(length),
                          [&](int64_t begin, int64_t end) {
                            loop(call.input<float>(input) + begin * length,
                                 call.output<float>() + begin * length, end - begin, length);
                          });
  };
}

Estimate EstimateLayerNorm(const ops::LayerNorm& op) {
  if (!op.is_plain()) return Decline("it gives one output, and takes a scale for a whole row");
  return EstimateRows(op.input);
}

Estimate EstimateRmsNorm(const ops::RmsNorm& op) {
  return op.in_float64 ? Decline("it computes in float32") : EstimateLayerNorm(op.rows);
}

Kernel NormalizeRows(const ops::LayerNorm& op, bool centres, KernelBuilder& builder) {
  const Input input = builder.ReadContiguous(op.input);
  builder.Overwrite(input);
  return [input, scale = builder.ReadContiguous(op.scale), bias = builder.ReadContiguous(op.bias),
          rows = op.rows(), length = op.length(), epsilon = op.epsilon, centres,
          narrow = ArrayFunction(DType::kFloat32, builder.output().dtype)](const Call& call) {
    const auto normalize = [&](int64_t begin, int64_t end) {
      for (int64_t at = begin * length; at < end * length; at += length) {
        float* row =
            narrow ? reinterpret_cast<float*>(TileBuffer(length * 4)) : call.output<float>() + at;
        LayerNormRow({call.input<float>(input) + at, call.input<float>(scale),
                      call.input<float>(bias), row, centres},
                     length, epsilon);
        if (narrow) narrow(row, call.output<uint16_t>() + at, length);
      }
    };
    call.team.ParallelFor(rows, kLayerNormElement * static_cast<double>(length), normalize);
  };
}

Kernel MakeLayerNorm(const ops::LayerNorm& op, KernelBuilder& builder) {
  return NormalizeRows(op, /*centres=*/true, builder);
}

Kernel MakeRmsNorm(const ops::RmsNorm& op, KernelBuilder& builder) {
  return NormalizeRows(op.rows, /*centres=*/false, builder);
}

}  // namespace

void OfferNormalizations(Backend& backend) {
  backend.Offer<ops::Softmax>({.name = "softmax by rows",
                               .estimate = EstimateSoftmax,
                               .make = MakeSoftmax,
                               .traits = {.widens = true}});
  backend.Offer<ops::LayerNorm>({.name = "normalisation by rows",
                                 .estimate = EstimateLayerNorm,
                                 .make = MakeLayerNorm,
                                 .traits = {.widens = true, .writes_narrow = true}});
  backend.Offer<ops::RmsNorm>({.name = "normalisation by rows",
                               .estimate = EstimateRmsNorm,
                               .make = MakeRmsNorm,
                               .traits = {.widens = true, .writes_narrow = true}});
}

}  // namespace sluice
