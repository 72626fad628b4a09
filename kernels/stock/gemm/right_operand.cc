#include "kernels/stock/gemm/right_operand.h"

#include "kernels/stock/gemm/gemm_block.h"

namespace sluice {
namespace {

// Of one weight in each run, in the time that storing one result takes.
constexpr double kWidening = 0.25;
constexpr double kPacking = 3;

// `as_matrices` gives a view [matrices..., depth..., columns] of any layout of the weights.
RightOperand Pack(Operand weights, const WeightSteps& steps, DType dtype, int64_t depth_axis,
                  size_t matrix_axes, absl::FunctionRef<Layout(const Layout&)> as_matrices,
                  KernelBuilder& builder) {
  if (dtype == DType::kBFloat16) {
    const Layout given = WithInnermost(dtype, weights.shape(), depth_axis);
    const Panels panels = Panels::InPairs(as_matrices(given), matrix_axes);
    return {PackedInput(builder, weights, given, panels), panels.matrix_bytes()};
  }
  if (AreCompact(weights)) {
    const Layout& given = weights.value().constant.value().layout();
    const Layout matrices = as_matrices(given);
    const Panels panels(matrices, matrix_axes);
    PanelWidener widener(given.dtype, steps, matrices.shape.back());
    builder.Account(widener.own_bytes());
    return {PackedInput(builder, weights, given, panels), panels.matrix_bytes(),
            std::move(widener)};
  }
  const Panels panels(as_matrices(builder.layout(weights)), matrix_axes);
  return {PackedInput(builder, weights, panels), panels.matrix_bytes()};
}

}  // namespace

RightOperand PackRight(const ops::Conv& conv, DType dtype, KernelBuilder& builder) {
  const auto as_matrices = [&](const Layout& weights) {
    return ConvMatrices(weights, conv.groups);
  };
  return Pack(conv.weights, conv.steps, dtype, 1, 1, as_matrices, builder);
}

RightOperand PackRight(const ops::MatMul& product, DType dtype, KernelBuilder& builder) {
  const auto as_matrices = [&](const Layout& b) { return product.sizes.AsMatrices(b, true); };
  return Pack(product.b, product.steps, dtype, std::max<int64_t>(product.b.rank() - 2, 0),
              product.sizes.batch.size(), as_matrices, builder);
}

Load LoadOfProduct(double flops, Operand weights, const Shape& result, int64_t columns,
                   DType dtype) {
  const int64_t computed = RoundUp(columns, FindGemmLoops(dtype).panel_width / 2);
  const double padding = static_cast<double>(computed) / static_cast<double>(columns);
  const double width = std::max(1.0, static_cast<double>(SizeOf(dtype)) / 4);
  const auto count = static_cast<double>(weights.size());
  const bool compact = AreCompact(weights) && dtype == DType::kFloat32;
  const double rewritten = count * (compact ? kWidening : weights.is_constant() ? 0 : kPacking);
  return {.flops = flops * padding * width,
          .elements = static_cast<double>(Product(result)) + rewritten,
          .weight_bytes = count * static_cast<double>(SizeOf(compact ? weights.dtype() : dtype))};
}

std::string_view WhyNotInPairs(Operand weights, int64_t depth) {
  if (Widened(weights.dtype()) != DType::kFloat32)
    return "the weights are not float32 or narrower floats";
  if (!weights.is_constant()) return "the weights are not constant";
  if (AreCompact(weights) && weights.dtype() != DType::kBFloat16)
    return "it would hold the weights at twice their size";
  return depth % 2 != 0 || depth == 0 ? "it takes the terms of a sum in pairs" : "";
}

void RequirePairs() {
  if (FindGemmLoops(DType::kBFloat16).multiply == nullptr)
    Fail(absl::StatusCode::kUnimplemented, "this CPU has no instruction for it");
}

}  // namespace sluice
