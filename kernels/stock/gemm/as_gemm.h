// Convolutions and matmuls as batches of matrix products whose rows are read in place.

#pragma once

#include "core/ops/standard/convolutions.h"
#include "core/ops/standard/matmuls.h"
#include "kernels/stock/gemm/gemm.h"

namespace sluice {

// `image` is channels-last and already padded. Each group's weights take `matrix_bytes`, packed.
GemmShape AsGemm(const ops::Conv& conv, const Layout& image, int64_t matrix_bytes);

// `left` has dense rows. Each of the right operand's matrices takes `matrix_bytes`, packed.
GemmShape AsGemm(const ops::MatMul& product, const Layout& left, int64_t matrix_bytes);

}  // namespace sluice
