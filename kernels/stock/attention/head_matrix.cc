#include "kernels/stock/attention/head_matrix.h"

#include <algorithm>

#include "kernels/stock/attention/unpacked_product.h"
#include "kernels/stock/gemm/gemm.h"

namespace sluice {

HeadMatrix::HeadMatrix(const Layout& matrix, int64_t queries)
    : depth_(matrix.shape[0]), depth_step_(matrix.strides[0]), column_step_(matrix.strides[1]) {
  if (queries <= kMostUnpackedQueries && (depth_step_ == 1 || column_step_ == 1)) return;
  const Panels panels(matrix, 0);
  packed_bytes_ = panels.bytes();
  packer_.emplace(panels);
}

const std::byte* HeadMatrix::Prepare(const std::byte* matrix, std::byte* scratch) const {
  if (!packer_) return matrix;
  SerialTeam alone;
  packer_->Pack(matrix, scratch, alone);
  return scratch;
}

void HeadMatrix::Multiply(Rows<const float> a, const std::byte* prepared, Rows<float> c,
                          int64_t rows, Range depth, Range columns) const {
  const int64_t terms = depth.end - depth.begin;
  a.data += depth.begin;
  if (!packer_) {
    const float* b = reinterpret_cast<const float*>(prepared) + depth.begin * depth_step_ +
                     columns.begin * column_step_;
    return sluice::Multiply({a.data, a.step, b, depth_step_, column_step_, c.data + columns.begin,
                             c.step, rows, terms, columns.end - columns.begin});
  }
  // Only with all of the depth does one panel follow where the last ended.
  const int64_t width = loops_.panel_width;
  const int64_t at_once = terms == depth_ ? columns.end : width;
  for (int64_t column = columns.begin / width * width; column < columns.end; column += at_once) {
    MultiplyRows(loops_, reinterpret_cast<const std::byte*>(a.data), a.step * 4, rows,
                 {.depth = terms,
                  .panels = prepared + (column * depth_ + depth.begin * width) * 4,
                  .columns = std::min(at_once, columns.end - column),
                  .c = reinterpret_cast<std::byte*>(c.data + column),
                  .c_step = c.step});
  }
}

}  // namespace sluice
