#include "kernels/stock/gemm/panels.h"

#include <cstring>

#include "core/elementwise/copy.h"
#include "core/ops/standard/window.h"
#include "core/tensor/storage.h"
#include "kernels/stock/gemm/gemm_block.h"

namespace sluice {

void Unpack(const Panels& panels, const std::byte* packed, const Tensor& b, Team& team) {
  for (const Panels::Part& part : panels.Parts()) {
    CopyInto(ViewOf(Borrow({panels.dtype()}, packed), part.packed),
             ViewOf(Borrow({panels.dtype()}, b.data()), part.plain), team);
  }
}

Panels::Panels(const Layout& b, size_t matrix_axes)
    : panel_axis_(matrix_axes), columns_(b.shape.back()), source_(b) {
  const int64_t width = FindGemmLoops(SizeOf(b.dtype) < 4 ? DType::kFloat32 : b.dtype).panel_width;
  const auto at = static_cast<ptrdiff_t>(matrix_axes);
  source_.shape.back() = width;
  source_.shape.insert(source_.shape.begin() + at, CeilDiv(columns_, width));
  source_.strides.insert(source_.strides.begin() + at, b.strides.back() * width);
  target_ = Contiguous(b.dtype, source_.shape);
}

Panels Panels::InPairs(Layout b, size_t matrix_axes) {
  b.dtype = DType::kUint32;
  for (int64_t& stride : b.strides) stride /= 2;
  b.shape.end()[-2] /= 2;
  b.strides.end()[-2] = 1;
  return {b, matrix_axes};
}

std::string Panels::format() const {
  return absl::StrCat(dtype(), Dims{source_.shape}, Dims{source_.strides}, " in panels along ",
                      panel_axis_);
}

std::vector<Panels::Part> Panels::Parts() const {
  const int64_t width = target_.shape.back();
  std::vector<Part> parts;
  const auto add = [&](int64_t first, int64_t count, int64_t columns) {
    Part part = {View{source_, first * source_.strides[panel_axis_]},
                 {target_, first * target_.strides[panel_axis_]}};
    Shape& shape = part.plain.layout.shape;
    shape[panel_axis_] = count;
    shape.back() = columns;
    part.packed.layout.shape = shape;
    if (Product(shape) > 0) parts.push_back(std::move(part));
  };
  add(0, columns_ / width, width);
  add(columns_ / width, 1, columns_ % width);
  return parts;
}

Layout ConvMatrices(const Layout& weights, int64_t groups) {
  Ints order = Iota(std::ssize(weights.shape) + 1);
  order.erase(order.begin() + 1, order.begin() + 3);
  order.insert(order.end(), {2, 1});
  return Permuted(InGroups(weights, groups), order);
}

Packer::Packer(const Panels& panels) : panels_(panels) {
  for (const auto& [plain, packed] : panels.Parts()) {
    const int64_t element = SizeOf(plain.layout.dtype);
    copies_.push_back({FormulaLoop(plain.layout, packed.layout), plain.offset * element,
                       packed.offset * element});
  }
}

void Packer::Pack(const std::byte* b, std::byte* packed, Team& team) const {
  // The spare columns are multiplied too, and stray denormals there would be slow.
  if (panels_.has_spare_columns() && !copies_.empty()) {
    const auto [all, matrix, panel] =
        std::array{panels_.bytes(), panels_.matrix_bytes(), panels_.panel_bytes()};
    for (int64_t end = matrix; end <= all; end += matrix)
      std::memset(packed + end - panel, 0, panel);
  }
  for (const Copy& copy : copies_) copy.loop.Run(b + copy.source, packed + copy.target, team);
}

PackedInput::PackedInput(KernelBuilder& builder, Operand operand, const Panels& panels) {
  if (operand.is_constant()) {
    *this = PackedInput(builder, operand, builder.layout(operand), panels);
    return;
  }
  input_ = builder.Read(operand);
  packer_.emplace(panels);
  scratch_ = builder.ReserveScratch(panels.bytes());
}

PackedInput::PackedInput(KernelBuilder& builder, Operand constant, const Layout& given,
                         const Panels& panels) {
  const auto pack = [&](const Tensor& b, std::byte* packed, Team& team) {
    Packer(panels).Pack(b.data<std::byte>(), packed, team);
  };
  constant_ = builder.Packed(
      constant, given, {panels.format(), panels.bytes(), pack, std::bind_front(Unpack, panels)});
}

const std::byte* PackedInput::Get(const Call& call) const {
  if (!packer_) return constant_.get();
  packer_->Pack(call.input(input_), call.scratch + scratch_, call.team);
  return call.scratch + scratch_;
}

}  // namespace sluice
