#include "core/registry/kernel.h"

#include "core/registry/weight_cache.h"
#include "core/tensor/storage.h"

namespace sluice {

KernelBuilder::KernelBuilder(const Task& task, std::vector<Layout> inputs,
                             std::vector<bool> expendable, Team& team, WeightCache& weights)
    : Task(task), expendable_(std::move(expendable)), team_(team), weights_(weights) {
  needs_.reads.assign(inputs.size(), true);
  needs_.inputs = std::move(inputs);
  for (const TensorType& type : analysis().outputs) {
    needs_.outputs.push_back(Contiguous(type.dtype, type.shape));
  }
}

void KernelBuilder::Demand(int index, Layout dense) {
  if (!SameOffsets(input(index), dense)) expendable_[index] = !operand(index).constant;
  needs_.inputs[index] = std::move(dense);
}

bool KernelBuilder::Overwrite(int index) {
  const bool fits = input(index).shape == output().shape &&
                    SizeOf(dtype(index)) == SizeOf(output().dtype) &&
                    SameOffsets(input(index), output());
  if (!fits || !expendable_[index]) return false;
  needs_.overwrites = index;
  return true;
}

bool KernelBuilder::Embed(int index, const Layout& part, int64_t offset) {
  if (!expendable_[index] || !SameOffsets(input(index), part)) return false;
  needs_.embeds.emplace_back(index, offset);
  return true;
}

int64_t KernelBuilder::ReserveScratch(int64_t bytes) {
  CheckAllocation(bytes);
  return std::exchange(needs_.scratch_bytes, needs_.scratch_bytes + RoundUp(bytes, kAlignment));
}

std::shared_ptr<const std::byte> KernelBuilder::Packed(int index, const Packing& packing) {
  needs_.reads[index] = false;
  return weights_.Packed(constant(index), packing, team_);
}

}  // namespace sluice
