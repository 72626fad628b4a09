// MatMulInteger. Bytes less their zero points fit int16, whose products add up exactly in int32.

#include <cstring>

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"
#include "kernels/stock/compute/gemm.h"
#include "kernels/stock/compute/panels.h"
#include "kernels/stock/families.h"
#include "kernels/stock/quantization.h"

namespace sluice {
namespace {

enum Input : uint8_t { kA, kB, kZeroOfA, kZeroOfB };

// Activations times a matrix of weights, as quantisers write it.
bool IsDenseLayer(const Op& op) {
  if (!op.operand(kB).constant || op.rank(kB) != 2 || op.size(kB) == 0 || op.rank(kA) == 0 ||
      op.shape(kA).back() != op.shape(kB)[0] || !kBytes.contains(op.dtype(kB))) {
    return false;
  }
  if (op.has(kZeroOfA) && (op.dtype(kZeroOfA) != op.dtype(kA) || op.size(kZeroOfA) != 1))
    return false;
  return !op.has(kZeroOfB) ||
         (op.operand(kZeroOfB).constant && op.dtype(kZeroOfB) == op.dtype(kB) &&
          (op.size(kZeroOfB) == 1 || op.shape(kZeroOfB) == Shape{op.shape(kB)[1]}));
}

bool RewritesInInt32(Expander& op) {
  if (IsDenseLayer(op)) return false;
  op.Return(MatMul(Centred(op, kA, kZeroOfA, -2), Centred(op, kB, kZeroOfB, -1)));
  return true;
}

Analysis DenseLayerRule(const Op& op) {
  Shape shape = op.shape(kA);
  shape.back() = op.shape(kB)[1];
  CheckShape(shape);
  const double flops = 2 * static_cast<double>(op.size(kA)) * static_cast<double>(shape.back());
  return {.outputs = {{DType::kInt32, shape}},
          .cost = GemmCost(DType::kInt32, flops / 2, 2 * static_cast<double>(op.size(kB))),
          .flops = flops};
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

std::shared_ptr<const std::byte> PackPairs(KernelBuilder& builder, const Layout& pairs) {
  std::vector<int16_t> zeros = {0};
  if (builder.has(kZeroOfB)) zeros = ValuesAs<int16_t>(builder.constant(kZeroOfB));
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
  return builder.Packed(kB, {std::move(format), panels.bytes(), pack, unpack});
}

Kernel MakeDenseLayer(KernelBuilder& builder) {
  builder.DemandContiguous(kA);
  const auto [depth, columns] = std::pair(builder.shape(kB)[0], builder.shape(kB)[1]);
  const int64_t rows = builder.size(kA) / depth;
  const int64_t pairs = CeilDiv(depth, 2);
  const int64_t scratch = builder.ReserveScratch(rows * pairs * 4);

  // An odd depth leaves half of the last pair unset, which meets a zero in B.
  const DType dtype = builder.dtype(kA);
  Formula centre({dtype, dtype});
  centre.Apply("Sub", {centre.Cast(0, DType::kInt16), centre.Cast(1, DType::kInt16)});
  const Shape shape = {rows, depth};
  const std::array layouts = {Layout{DType::kInt16, shape, {2 * pairs, 1}},
                              Contiguous(dtype, shape), Broadcast({dtype}, shape)};

  builder.Describe("packed int16 matmul");
  return [scratch, centre = FormulaLoop(centre, layouts),
          weights = PackPairs(builder, Contiguous(DType::kInt32, {pairs, columns})),
          gemm = Gemm({.dtype = DType::kInt32,
                       .rows = {{rows, {pairs * 4}}},
                       .depth = pairs,
                       .columns = columns,
                       .c_step = columns,
                       .pairs = true},
                      builder.threads())](const Call& call) {
    constexpr std::byte kNone{0};
    const std::byte* zero = call.input(kZeroOfA);
    centre.Run(std::array<const void*, 2>{call.input(kA), zero != nullptr ? zero : &kNone},
               call.scratch + scratch, call.team);
    gemm.Run({call.scratch + scratch, weights.get(), call.output()}, call.team);
  };
}

}  // namespace

void AddMatMulInteger(Registry& registry) {
  registry.Add({.name = "MatMulInteger",
                .inputs = {2, 4},
                .types = kBytes,
                .rewrite = RewritesInInt32,
                .rule = DenseLayerRule,
                .stock = MakeDenseLayer});
}

}  // namespace sluice
