#include "kernels/stock/gemm/as_gemm.h"

#include "core/tensor/storage.h"

namespace sluice {
namespace {

// The layout without its last `count` axes.
Layout Leading(Layout layout, size_t count) {
  layout.shape.resize(layout.shape.size() - count);
  layout.strides.resize(layout.shape.size());
  return layout;
}

}  // namespace

GemmShape AsGemm(const ops::Conv& conv, const Layout& image, int64_t matrix_bytes) {
  const Window& window = conv.window;
  const int64_t groups = conv.groups;
  const int64_t element = SizeOf(image.dtype);
  const int64_t outputs = conv.weights.shape()[0];
  GemmShape gemm = {.dtype = image.dtype,
                    .taps = {},
                    .depth = conv.weights.shape()[1],
                    .columns = outputs / groups,
                    .c_step = outputs,
                    .clamp = conv.epilogue.clamp,
                    .activation = conv.epilogue.activation};
  gemm.batches = {{groups, {gemm.depth * element, matrix_bytes, gemm.columns, gemm.columns}}};

  Layout pixels = {image.dtype, {image.shape[0]}, {image.strides[0]}};
  Layout taps = {image.dtype};
  for (size_t i = 0; i < window.axes.size(); ++i) {
    pixels.shape.push_back(window.axes[i].output);
    pixels.strides.push_back(
        window.axes[i].output > 1 ? image.strides[i + 2] * window.axes[i].stride : 0);
    taps.shape.push_back(window.axes[i].kernel);
    taps.strides.push_back(
        window.axes[i].kernel > 1 ? image.strides[i + 2] * window.axes[i].dilation : 0);
  }
  gemm.rows = MakeLoopNest({&pixels, 1}, Iota(std::ssize(pixels.shape)));
  if (gemm.depth == 0) return gemm;

  // Taps that lie side by side are one longer tap, which matters when there are few channels.
  LoopNest tap_loops = MakeLoopNest({&taps, 1}, Iota(std::ssize(taps.shape)));
  if (!tap_loops.empty() && tap_loops[0].steps[0] == gemm.depth * element) {
    gemm.depth *= tap_loops[0].size;
    tap_loops.erase(tap_loops.begin());
  }
  CheckAllocation(CountIterations(tap_loops) * 8);
  gemm.taps.resize(CountIterations(tap_loops));
  Odometer at(tap_loops, 1, 0);
  for (int64_t& tap : gemm.taps) {
    tap = at.offset(0);
    at.Advance();
  }
  return gemm;
}

GemmShape AsGemm(const ops::MatMul& product, const Layout& left, int64_t matrix_bytes) {
  const MatMulShape& sizes = product.sizes;
  const DType dtype = left.dtype;
  const Layout a = Broadcast(sizes.AsMatrices(left, false), sizes.WithBatch(sizes.m, sizes.k));
  const Shape matrices =
      Leading(sizes.AsMatrices(Contiguous(dtype, product.b.shape()), true), 2).shape;
  GemmShape gemm = {.dtype = dtype,
                    .depth = sizes.k,
                    .columns = sizes.n,
                    .c_step = sizes.n,
                    .clamp = product.epilogue.clamp,
                    .activation = product.epilogue.activation};
  if (Product(matrices) == 1) {  // One B for all: the batch is just more rows.
    const Layout rows = Leading(a, 1);
    gemm.rows = MakeLoopNest({&rows, 1}, Iota(std::ssize(rows.shape)));
    return gemm;
  }
  Layout packed = Contiguous(DType::kUint8, matrices);
  for (int64_t& stride : packed.strides) stride *= matrix_bytes;
  const std::array operands = {
      Leading(a, 2), Broadcast(packed, sizes.batch),
      Leading(Contiguous(DType::kUint8, sizes.WithBatch(sizes.m, sizes.n)), 2),
      Broadcast({dtype}, sizes.batch)};
  gemm.batches = MakeLoopNest(operands, Iota(std::ssize(sizes.batch)));
  gemm.rows = {{sizes.m, {a.strides[sizes.batch.size()] * SizeOf(dtype)}}};
  return gemm;
}

}  // namespace sluice
