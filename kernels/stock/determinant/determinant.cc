#include "kernels/stock/determinant/determinant.h"

#include <algorithm>
#include <cmath>

#include "core/ops/standard/determinant.h"

namespace sluice {
namespace {

// By Gaussian elimination with partial pivoting, which destroys the matrix.
double Eliminate(double* matrix, int64_t order) {
  const auto row = [&](int64_t index) { return matrix + index * order; };
  long double product = 1;  // Its range lets small pivots make up for large ones.
  for (int64_t column = 0; column < order; ++column) {
    int64_t pivot = column;
    for (int64_t i = column; i < order; ++i) {
      if (std::isnan(row(i)[column])) return row(i)[column];
      if (std::abs(row(i)[column]) > std::abs(row(pivot)[column])) pivot = i;
    }
    double* const top = row(column);
    if (pivot != column) {
      std::swap_ranges(top + column, top + order, row(pivot) + column);
      product = -product;
    }
    product *= top[column];
    for (int64_t i = column + 1; i < order; ++i) {
      const double factor = top[column] != 0 ? row(i)[column] / top[column] : 0;
      for (int64_t j = column + 1; j < order; ++j) row(i)[j] -= factor * top[j];
    }
  }
  return static_cast<double>(product);
}

Cost CostOfMatrix(const ops::Determinant& op) {
  const auto order = static_cast<double>(op.matrices.shape().back());
  return {.cycles = 20 + order * order * (4 + order / 4), .bytes = 16 * order * order};
}

Estimate EstimateDeterminant(const ops::Determinant& op) {
  return {.work = CostOfMatrix(op) * static_cast<double>(Product(op.outputs[0].shape))};
}

Kernel MakeDeterminant(const ops::Determinant& op, KernelBuilder& builder) {
  const Shape& batch = op.outputs[0].shape;
  builder.Produce(Contiguous(DType::kFloat64, batch));
  return [matrices = builder.Read(op.matrices, Contiguous(DType::kFloat64, op.matrices.shape())),
          scratch = builder.ReserveScratch(8 * op.matrices.size()), count = Product(batch),
          order = op.matrices.shape().back(), each = CostOfMatrix(op)](const Call& call) {
    call.team.ParallelFor(count, each, [&](int64_t begin, int64_t end) {
      const int64_t size = order * order;
      for (int64_t i = begin; i < end; ++i) {
        double* const copy = reinterpret_cast<double*>(call.scratch + scratch) + i * size;
        std::copy_n(call.input<double>(matrices) + i * size, size, copy);
        call.output<double>()[i] = Eliminate(copy, order);
      }
    });
  };
}

}  // namespace

void OfferDeterminant(Backend& backend) {
  backend.Offer<ops::Determinant>(
      {.name = "Gaussian elimination", .estimate = EstimateDeterminant, .make = MakeDeterminant});
}

}  // namespace sluice
