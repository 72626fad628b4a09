// Convolution and matmul of bytes, as matrix products.

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"
#include "kernels/stock/gemm/as_gemm.h"
#include "kernels/stock/gemm/padder.h"
#include "kernels/stock/quantized/byte_panels.h"
#include "kernels/stock/quantized/families.h"
#include "kernels/stock/quantized/scaling.h"

namespace sluice {
namespace {

// In whole vectors. Without VNNI they take four times the instructions.
double FlopsAsWithVnni(double flops, int64_t columns) {
  const ByteGemmLoops loops = FindByteGemmLoops();
  const double padding =
      static_cast<double>(RoundUp(columns, loops.lanes)) / static_cast<double>(columns);
  return flops * padding * (loops.run == 4 ? 1 : 4);
}

// `columns` are those of one matrix of weights.
template <class Product>
Estimate EstimateByteGemm(const ops::Quantized<Product>& op, Operand left, Operand right,
                          int64_t columns, int64_t all_columns) {
  if (right.size() == 0) return Decline("the sums are empty");
  if (const std::string_view why = op.WhyNotScaled(all_columns); !why.empty()) return Decline(why);
  const auto results = static_cast<double>(sluice::Product(op.outputs[0].shape));
  const auto weights = static_cast<double>(right.size());
  return {.work = {.cycles = right.is_constant() ? 0 : weights},
          .load = Load{FlopsAsWithVnni(op.flops, columns), results, weights,
                       StreamedBytes(left.shape(), left.dtype()) +
                           StreamedBytes(op.outputs[0].shape, op.outputs[0].dtype)},
          .precision = "int8"};
}

Estimate EstimateProduct(const ops::QuantizedConv& op) {
  const int64_t filters = op.product.weights.shape()[0];
  return EstimateByteGemm(op, op.product.image, op.product.weights, filters / op.product.groups,
                          filters);
}

Estimate EstimateProduct(const ops::QuantizedMatMul& op) {
  const int64_t columns = op.product.sizes.n;
  return EstimateByteGemm(op, op.product.a, op.product.b, columns, columns);
}

// The zero points of the weights' signed form.
class RightZeros {
 public:
  RightZeros(Operand weights, Operand zero_point, int64_t columns, KernelBuilder& builder)
      : shift_(weights.dtype() == DType::kUint8 ? 128 : 0), columns_(columns) {
    const auto is_shift = [&](int32_t zero) { return zero == shift_; };
    if (zero_point ? zero_point.is_constant() &&
                         std::ranges::all_of(ValuesAs<int32_t>(zero_point.values()), is_shift)
                   : shift_ == 0) {
      return;
    }
    given_.emplace(zero_point, builder);
    scratch_ = builder.ReserveScratch(columns * 4);
  }

  // Null if all are 0, as they mostly are.
  const int32_t* Get(const Call& call) const {
    if (!given_) return nullptr;
    const std::span zeros(reinterpret_cast<int32_t*>(call.scratch + scratch_), columns_);
    given_->Spread(call, 0, zeros, [shift = shift_](int32_t zero) { return zero - shift; });
    return zeros.data();
  }

 private:
  int32_t shift_;
  int64_t columns_;
  std::optional<ByColumn<int32_t>> given_;
  int64_t scratch_ = 0;
};

class ByteGemm {
 public:
  template <class Product>
  ByteGemm(const ops::Quantized<Product>& op, Operand weights, const ByteGemmLoops& loops,
           BytePanels panels, GemmShape shape, KernelBuilder& builder)
      : loops_(loops),
        panels_(std::move(panels)),
        zeros_(weights, op.right.zero_point, shape.c_step, builder),
        scaling_(op.right.scale, op.product.epilogue, op.result, shape.c_step, builder),
        blocks_(std::move(shape), loops.panel_width, builder.threads()),
        work_(builder.work()) {}

  void Run(const Call& call, const std::byte* a, const Steps& left, bool has_slack = false) const {
    const GemmShape& shape = blocks_.shape();
    const std::byte* panels = panels_.Get(call);
    const int32_t* zeros = zeros_.Get(call);
    const Rescaling rescaling = scaling_.Prepare(call, left.scale);
    blocks_.ForEach(a, work_, call.team, [&](const GemmBlocks::Block& block) {
      loops_.multiply({.rows = block.rows,
                       .taps = shape.taps,
                       .depth = shape.depth,
                       .has_slack = has_slack,
                       .left = left,
                       .panels = panels + block.batch[1] + panels_.OffsetOf(block.column),
                       .columns = block.columns,
                       .column = block.batch[3] + block.column,
                       .place = block.batch[2] + block.first_row * shape.c_step + block.column,
                       .right_zeros = zeros,
                       .bias = scaling_.integer_bias(call),
                       .rescaling = rescaling,
                       .rescale = rescale_});
    });
  }

 private:
  ByteGemmLoops loops_;
  decltype(RoundingLoops::rescale) rescale_ = FindRoundingLoops().rescale;
  BytePanels panels_;
  RightZeros zeros_;
  Scaling scaling_;
  GemmBlocks blocks_;
  Cost work_;
};

// `x` is the left operand, or the floats that it is made of.
Kernel MakeProduct(const ops::QuantizedConv& op, Operand x, KernelBuilder& builder) {
  const ops::Conv& conv = op.product;
  const Shape& filters = conv.weights.shape();
  builder.Produce(ChannelsLast(op.outputs[0].dtype, op.outputs[0].shape));
  const Layout image = DenseAsItLies(x, conv.image.dtype(), builder);
  Padder padder(image, conv.window, builder);
  const ByteGemmLoops loops = FindByteGemmLoops();
  GemmShape shape = AsGemm(conv, padder.padded(), /*matrix_bytes=*/1);
  BytePanels panels(conv.weights, ChannelsLast(conv.weights.dtype(), filters), shape.columns,
                    std::ssize(shape.taps), shape.depth, loops, builder);
  shape.batches[0].steps[1] = panels.matrix_bytes();  // Which follows from the taps.
  return [source = ByteSource(x, op.left, image, builder), padder = std::move(padder),
          gemm = ByteGemm(op, conv.weights, loops, std::move(panels), std::move(shape), builder)](
             const Call& call) {
    const auto [values, steps] = source.Get(call);
    gemm.Run(call, padder.Run(values, call, static_cast<std::byte>(steps.zero)), steps,
             padder.copies());
  };
}

Kernel MakeProduct(const ops::QuantizedMatMul& op, Operand x, KernelBuilder& builder) {
  const ops::MatMul& product = op.product;
  const Operand b = product.b;
  const Layout left = Contiguous(product.a.dtype(), x.shape());
  const ByteGemmLoops loops = FindByteGemmLoops();
  BytePanels panels(b, WithInnermost(b.dtype(), b.shape(), std::max<int64_t>(b.rank() - 2, 0)),
                    product.sizes.n, 1, product.sizes.k, loops, builder);
  GemmShape shape = AsGemm(product, left, panels.matrix_bytes());
  return [source = ByteSource(x, op.left, left, builder),
          gemm = ByteGemm(op, b, loops, std::move(panels), std::move(shape), builder)](
             const Call& call) {
    const auto [values, steps] = source.Get(call);
    gemm.Run(call, values, steps);
  };
}

template <class Product>
void Offer(Backend& backend, Operand Product::* left, std::string_view name,
           std::string_view dynamic_name) {
  using Given = ops::Quantized<Product>;
  using Dynamic = ops::DynamicallyQuantized<Product>;
  backend.Offer<Given>({.name = name,
                        .estimate = [](const Given& op) { return EstimateProduct(op); },
                        .make =
                            [left](const Given& op, KernelBuilder& builder) {
                              return MakeProduct(op, op.product.*left, builder);
                            }});
  const auto estimate = [name](const Dynamic& op) {
    Estimate whole = EstimateProduct(op.quantized);
    whole.work = whole.work + CostOfQuantizing(op.x.size());
    whole.priced_as = name;
    return whole;
  };
  backend.Offer<Dynamic>({.name = dynamic_name,
                          .estimate = estimate,
                          .make = [](const Dynamic& op, KernelBuilder& builder) {
                            return MakeProduct(op.quantized, op.x, builder);
                          }});
}

}  // namespace

void OfferQuantizedProducts(Backend& backend) {
  Offer(backend, &ops::Conv::image, "8-bit convolution", "dynamic 8-bit convolution");
  Offer(backend, &ops::MatMul::a, "8-bit matmul", "dynamic 8-bit matmul");
}

}  // namespace sluice
