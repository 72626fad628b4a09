#include "core/backend/kernel_builder.h"

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"
#include "core/weights/weight_store.h"

namespace sluice {
namespace {

// Packs a weight of type `stored` by way of a copy that lies as `given`.
Packing ByWayOf(const Layout& given, DType stored, const Packing& packing) {
  Packing result = {absl::StrCat(packing.format, ", from ", given.dtype), packing.bytes,
                    [&](const Tensor& weight, std::byte* packed, Team& team) {
                      const Tensor copy = NewTensor(given);
                      CopyInto(weight, copy, team);
                      packing.pack(copy, packed, team);
                    }};
  const bool rounds = given.dtype != stored && given.dtype != Widened(stored);
  if (!packing.unpack || rounds) return result;
  result.unpack = [given, unpack = packing.unpack](const std::byte* packed, const Tensor& weight,
                                                   Team& team) {
    const Tensor copy = NewTensor(given);
    unpack(packed, copy, team);
    CopyInto(copy, weight, team);
  };
  return result;
}

}  // namespace

KernelBuilder::KernelBuilder(const Site& site, const Cost& work, bool widens, bool writes_narrow)
    : site_(site), work_(work), widens_(widens) {
  needs_.inputs.reserve(4);
  for (const auto& [dtype, shape] : site.outputs) {
    const bool narrow = writes_narrow && (site.wants_narrow || dtype == DType::kBFloat16);
    needs_.outputs.push_back(Contiguous(narrow   ? DType::kBFloat16
                                        : widens ? Widened(dtype)
                                                 : dtype,
                                        shape));
  }
}

Layout KernelBuilder::layout(Operand x) const {
  const Layout& layout = site_.locate(x.value()).layout;
  if (dtype(x) == layout.dtype) return layout;
  return Ordered(dtype(x), x.shape(), AxisOrder(layout));
}

Input KernelBuilder::Read(Operand x) { return x ? Read(x, layout(x)) : Input(); }

Input KernelBuilder::Read(Operand x, Layout dense) {
  if (!x) return {};
  const Location now = site_.locate(x.value());
  const bool copies = now.layout.dtype != dense.dtype || !SameOffsets(now.layout, dense);
  needs_.inputs.push_back(
      {&x.value(), std::move(dense), copies ? !x.is_constant() : now.expendable});
  return {static_cast<int>(needs_.inputs.size()) - 1};
}

Input KernelBuilder::ReadContiguous(Operand x) {
  return x ? Read(x, Contiguous(dtype(x), x.shape())) : Input();
}

Input KernelBuilder::ReadDenseRows(Operand x) {
  if (!x) return {};
  const Layout now = layout(x);
  return x.shape().back() <= 1 || now.strides.back() == 1 ? Read(x, now) : ReadContiguous(x);
}

Input KernelBuilder::Shared(Operand x) const {
  for (int index = 0; x && index < std::ssize(needs_.inputs); ++index) {
    if (needs_.inputs[index].value == &x.value()) return {index};
  }
  return {};
}

bool KernelBuilder::ProduceAtDestination() {
  if (site_.destination == nullptr || site_.destination->dtype != output().dtype) return false;
  Produce(*site_.destination);
  return needs_.at_destination = true;
}

bool KernelBuilder::Overwrite(Input input) {
  const auto& [value, given, expendable] = needs_.inputs[input.index];
  if (!expendable || given.shape != output().shape ||
      SizeOf(given.dtype) != SizeOf(output().dtype) || !SameOffsets(given, output())) {
    return false;
  }
  needs_.overwrites = input;
  return true;
}

bool KernelBuilder::Embed(Input input, const Layout& part, int64_t offset) {
  const auto& [value, given, expendable] = needs_.inputs[input.index];
  if (!expendable || !SameOffsets(given, part)) return false;
  needs_.embeds.emplace_back(input, offset);
  return true;
}

int64_t KernelBuilder::ReserveScratch(int64_t bytes) {
  CheckAllocation(bytes);
  return std::exchange(needs_.scratch_bytes, needs_.scratch_bytes + RoundUp(bytes, kAlignment));
}

std::shared_ptr<const std::byte> KernelBuilder::Packed(Operand constant, const Packing& packing) {
  return Packed(constant, layout(constant), packing);
}

std::shared_ptr<const std::byte> KernelBuilder::Packed(Operand constant, const Layout& given,
                                                       const Packing& packing) {
  const Tensor& weight = constant.value().constant.value();
  if (!constant.value().is_fixed || !site_.weights.Owns(weight)) Account(packing.bytes);
  if (given.dtype == weight.dtype() && given.strides == weight.strides())
    return site_.weights.Packed(weight, packing, team());
  return site_.weights.Packed(weight, ByWayOf(given, weight.dtype(), packing), team());
}

EpilogueInputs ReadEpilogue(const Epilogue& epilogue, KernelBuilder& builder) {
  EpilogueInputs inputs = {builder.ReadContiguous(epilogue.bias),
                           builder.Read(epilogue.residual, builder.output())};
  inputs.in_place = inputs.residual && builder.Overwrite(inputs.residual);
  return inputs;
}

}  // namespace sluice
