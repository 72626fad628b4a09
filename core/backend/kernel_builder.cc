#include "core/backend/kernel_builder.h"

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"
#include "core/weights/weight_store.h"

namespace sluice {
namespace {

// Packs a weight of half precision by way of a copy that lies as `wide`.
Packing ByWayOf(const Layout& wide, const Packing& packing) {
  Packing result = {packing.format + ", widened", packing.bytes,
                    [&](const Tensor& weight, std::byte* packed, Team& team) {
                      const Tensor copy = NewTensor(wide);
                      CopyInto(weight, copy, team);
                      packing.pack(copy, packed, team);
                    }};
  if (!packing.unpack) return result;
  result.unpack = [wide, unpack = packing.unpack](const std::byte* packed, const Tensor& weight,
                                                  Team& team) {
    const Tensor copy = NewTensor(wide);
    unpack(packed, copy, team);
    CopyInto(copy, weight, team);
  };
  return result;
}

}  // namespace

KernelBuilder::KernelBuilder(const Site& site, const Cost& work, bool widens)
    : site_(site), work_(work), widens_(widens) {
  for (const TensorType& type : site.outputs)
    needs_.outputs.push_back(Contiguous(widens ? Widened(type.dtype) : type.dtype, type.shape));
}

Layout KernelBuilder::layout(Operand x) const {
  Layout layout = site_.locate(x.value()).layout;
  if (dtype(x) == layout.dtype) return layout;
  return Ordered(dtype(x), x.shape(), AxisOrder(layout));
}

Input KernelBuilder::Read(Operand x) { return x ? Read(x, layout(x)) : Input(); }

Input KernelBuilder::Read(Operand x, Layout dense) {
  if (!x) return {};
  const Location now = site_.locate(x.value());
  const bool copies = now.layout.dtype != dense.dtype || !SameOffsets(now.layout, dense);
  needs_.inputs.push_back(
      {&x.value(), {std::move(dense), copies ? !x.is_constant() : now.expendable}});
  return {static_cast<int>(needs_.inputs.size()) - 1};
}

Input KernelBuilder::ReadContiguous(Operand x) {
  return x ? Read(x, Contiguous(dtype(x), x.shape())) : Input();
}

Input KernelBuilder::Shared(Operand x) const {
  for (int index = 0; x && index < std::ssize(needs_.inputs); ++index) {
    if (needs_.inputs[index].value == &x.value()) return {index};
  }
  return {};
}

bool KernelBuilder::Overwrite(Input input) {
  const auto& [given, expendable] = needs_.inputs[input.index].location;
  if (!expendable || given.shape != output().shape ||
      SizeOf(given.dtype) != SizeOf(output().dtype) || !SameOffsets(given, output())) {
    return false;
  }
  needs_.overwrites = input;
  return true;
}

bool KernelBuilder::Embed(Input input, const Layout& part, int64_t offset) {
  const auto& [given, expendable] = needs_.inputs[input.index].location;
  if (!expendable || !SameOffsets(given, part)) return false;
  needs_.embeds.emplace_back(input, offset);
  return true;
}

int64_t KernelBuilder::ReserveScratch(int64_t bytes) {
  CheckAllocation(bytes);
  return std::exchange(needs_.scratch_bytes, needs_.scratch_bytes + RoundUp(bytes, kAlignment));
}

std::shared_ptr<const std::byte> KernelBuilder::Packed(Operand constant, const Packing& packing) {
  const Tensor& weight = constant.value().constant.value();
  if (!site_.weights.Owns(weight)) Account(packing.bytes);
  if (dtype(constant) == constant.dtype()) return site_.weights.Packed(weight, packing, team());
  const Layout wide = layout(constant);
  return site_.weights.Packed(weight, ByWayOf(wide, packing), team());
}

EpilogueInputs ReadEpilogue(const Epilogue& epilogue, KernelBuilder& builder) {
  EpilogueInputs inputs = {builder.ReadContiguous(epilogue.bias),
                           builder.Read(epilogue.residual, builder.output())};
  inputs.in_place = inputs.residual && builder.Overwrite(inputs.residual);
  return inputs;
}

}  // namespace sluice
