// MatMulInteger. Bytes less their zero points fit int16, whose products add up exactly in int32.

#include "core/elementwise/copy.h"
#include "core/ops/standard/quantization.h"
#include "core/tensor/storage.h"
#include "kernels/stock/gemm/gemm.h"
#include "kernels/stock/gemm/panels.h"
#include "kernels/stock/matmul/matmul.h"

namespace sluice {
namespace {

// It takes activations times a matrix of weights, as quantisers write it.
Estimate EstimateDenseLayer(const ops::QuantizedMatMul& op) {
  const Operand b = op.product.b;
  if (op.result.scale) return Decline("it gives int32");
  if (!b.is_constant() || b.rank() != 2 || b.size() == 0)
    return Decline("the weights are not one constant matrix");
  if (op.left.zero_point && op.left.zero_point.size() != 1)
    return Decline("the rows differ in their zero points");
  if (const Operand zero = op.right.zero_point;
      zero && (!zero.is_constant() || (zero.size() != 1 && zero.shape() != Shape{b.shape()[1]}))) {
    return Decline("the weights' zero points are not constant along each column");
  }
  return {.work = GemmCost(DType::kInt32, op.flops / 2, 2 * static_cast<double>(b.size())),
          .precision = "int16"};
}

// B less its zero points, as int32[depth / 2, columns] whose elements are pairs of int16.
Tensor PairedRows(const Tensor& b, const std::vector<int16_t>& zeros) {
  const auto [depth, columns] = std::pair(b.shape()[0], b.shape()[1]);
  const Tensor wide = AsContiguous(b, DType::kInt16);
  Tensor pairs = Zeros(DType::kInt32, {CeilDiv(depth, 2), columns});
  for (int64_t row = 0; row < depth; ++row) {
    const int16_t* source = wide.data<int16_t>() + row * columns;
    int16_t* target = pairs.data<int16_t>() + row / 2 * 2 * columns + row % 2;
    for (int64_t i = 0; i < columns; ++i)
      target[2 * i] = static_cast<int16_t>(source[i] - zeros[i]);
  }
  return pairs;
}

void UnpairRows(const Tensor& pairs, const std::vector<int16_t>& zeros, const Tensor& b) {
  for (int64_t row = 0; row < b.shape()[0]; ++row) {
    const int16_t* source = pairs.data<int16_t>() + row / 2 * 2 * b.shape()[1] + row % 2;
    for (int64_t i = 0; i < b.shape()[1]; ++i) {
      b.data<uint8_t>()[row * b.strides()[0] + i * b.strides()[1]] =
          static_cast<uint8_t>(source[2 * i] + zeros[i]);
    }
  }
}

std::shared_ptr<const std::byte> PackPairs(const ops::QuantizedMatMul& op, const Layout& pairs,
                                           KernelBuilder& builder) {
  std::vector<int16_t> zeros = {0};
  if (op.right.zero_point) zeros = ValuesAs<int16_t>(op.right.zero_point.values());
  const Panels panels(pairs, 0);
  std::string format = absl::StrCat(panels.format(), " paired, less ");
  format.append(reinterpret_cast<const char*>(zeros.data()), zeros.size() * sizeof(int16_t));
  zeros.resize(pairs.shape[1], int16_t{zeros[0]});
  const auto pack = [&](const Tensor& b, std::byte* packed, Team& team) {
    Packer(panels).Pack(PairedRows(b, zeros).data<std::byte>(), packed, team);
  };
  const auto unpack = [pairs, panels, zeros](const std::byte* packed, const Tensor& b, Team& team) {
    const Tensor paired = NewTensor(pairs);
    Unpack(panels, packed, paired, team);
    UnpairRows(paired, zeros, b);
  };
  return builder.Packed(op.product.b, {std::move(format), panels.bytes(), pack, unpack});
}

Kernel MakeDenseLayer(const ops::QuantizedMatMul& op, KernelBuilder& builder) {
  const int64_t depth = op.product.sizes.k;
  const int64_t columns = op.product.sizes.n;
  const int64_t rows = op.product.a.size() / depth;
  const int64_t pairs = CeilDiv(depth, 2);
  const int64_t scratch = builder.ReserveScratch(rows * pairs * 4);

  // An odd depth leaves half of the last pair unset, which meets a zero in B.
  const DType dtype = op.product.a.dtype();
  Formula centre({dtype, dtype});
  centre.Apply("Sub", {centre.Cast(0, DType::kInt16), centre.Cast(1, DType::kInt16)});
  const Shape shape = {rows, depth};
  const std::array layouts = {Layout{DType::kInt16, shape, {2 * pairs, 1}},
                              Contiguous(dtype, shape), Broadcast({dtype}, shape)};

  return [a = builder.ReadContiguous(op.product.a), zero = builder.Read(op.left.zero_point),
          scratch, centre = FormulaLoop(centre, layouts),
          weights = PackPairs(op, Contiguous(DType::kInt32, {pairs, columns}), builder),
          gemm = Gemm({.dtype = DType::kInt32,
                       .rows = {{rows, {pairs * 4}}},
                       .depth = pairs,
                       .columns = columns,
                       .c_step = columns,
                       .pairs = true},
                      builder.threads())](const Call& call) {
    constexpr std::byte kNone{0};
    centre.Run(std::array<const void*, 2>{call.input(a), zero ? call.input(zero) : &kNone},
               call.scratch + scratch, call.team);
    gemm.Run({call.scratch + scratch, weights.get(), call.output()}, call.team);
  };
}

}  // namespace

void OfferIntegerMatMul(Backend& backend) {
  backend.Offer<ops::QuantizedMatMul>(
      {.name = "packed int16 matmul", .estimate = EstimateDenseLayer, .make = MakeDenseLayer});
}

}  // namespace sluice
