#include "kernels/onednn/packed_weights.h"

#include <algorithm>
#include <cmath>

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"
#include "kernels/onednn/magnitude.h"
#include "kernels/onednn/split.h"

namespace sluice {
namespace {

using Type = dnnl::memory::data_type;

void RequireFinite(const std::byte* packed, const Descriptor& chosen) {
  const auto bytes = static_cast<int64_t>(chosen.get_size());
  bool finite = true;
  if (chosen.get_data_type() == Type::f32) {
    finite = AllBelow(reinterpret_cast<const float*>(packed), bytes / 4, INFINITY);
  } else if (chosen.get_data_type() == Type::bf16) {
    constexpr uint16_t kExponent = 0x7F80;
    finite = std::ranges::none_of(std::span(reinterpret_cast<const uint16_t*>(packed), bytes / 2),
                                  [](uint16_t bits) { return (bits & kExponent) == kExponent; });
  }
  if (!finite) Fail(absl::StatusCode::kUnimplemented, "a weight is not finite");
}

// oneDNN has no reorder from weights that carry sums, so each block becomes an axis of a view.
void UnpackBytes(const std::byte* packed, const Descriptor& chosen, const Tensor& plain,
                 Team& team) {
  const Shape padded = chosen.get_padded_dims();
  const Ints blocks = chosen.get_inner_blks();
  const Ints axes = chosen.get_inner_idxs();
  Layout source = {plain.dtype()};
  for (int64_t axis = 0; axis < std::ssize(padded); ++axis) {
    const size_t outer = source.shape.size();
    source.shape.push_back(padded[axis]);
    source.strides.push_back(chosen.get_strides()[axis]);
    for (size_t block = 0; block < blocks.size(); ++block) {
      if (axes[block] != axis) continue;
      source.shape[outer] /= blocks[block];
      source.shape.push_back(blocks[block]);
      source.strides.push_back(Product(blocks, block + 1, blocks.size()));
    }
  }
  const Tensor whole = CopyAs(Borrow(source, packed), plain.dtype(), team);
  const Layout unpadded = {plain.dtype(), plain.shape(), Contiguous(plain.dtype(), padded).strides};
  CopyInto(ViewOf(whole, {unpadded}), plain, team);
}

}  // namespace

// The size tells whether sums for a zero point follow the weights.
std::string FormatOf(const Layout& plain, const Descriptor& chosen) {
  return absl::StrCat(Dims{plain.shape}, Dims{plain.strides}, " for oneDNN as ",
                      chosen.get_data_type(), Dims{chosen.get_padded_dims()},
                      Dims{chosen.get_strides()}, Dims{chosen.get_inner_blks()},
                      Dims{chosen.get_inner_idxs()}, chosen.get_size());
}

std::string_view WhyNotPacked(Operand weights) {
  const std::optional<Tensor>& constant = weights.value().constant;
  if (!constant) return "the weights are not constant";
  const auto is_forward = [](int64_t stride) { return stride > 0; };
  if (MayOverlapItself(constant->layout()) || !std::ranges::all_of(constant->strides(), is_forward))
    return "the weights are a broadcast or reversed view";
  return "";
}

std::shared_ptr<const std::byte> PackWeights(KernelBuilder& builder, Operand weights,
                                             const Layout& plain, const Descriptor& chosen) {
  const Descriptor given = DescriptorOf(plain);
  Packing packing = {FormatOf(plain, chosen), static_cast<int64_t>(chosen.get_size()),
                     [&](const Tensor& tensor, std::byte* packed, Team& team) {
                       Reorder(given, tensor.data(), chosen, packed, team);
                       RequireFinite(packed, chosen);
                     }};
  if (chosen.get_data_type() == Type::s8) {
    packing.unpack = [plain, chosen](const std::byte* packed, const Tensor& tensor, Team& team) {
      UnpackBytes(packed, chosen, ViewOf(tensor, {plain}), team);
    };
  } else if (chosen.get_data_type() == Type::f32 || weights.dtype() == DType::kBFloat16) {
    packing.unpack = [given, chosen](const std::byte* packed, const Tensor& tensor, Team& team) {
      Reorder(chosen, packed, given, tensor.data(), team);
    };
  }
  return builder.Packed(weights, packing);
}

std::shared_ptr<const std::byte> PackSplitWeights(KernelBuilder& builder, Operand weights,
                                                  const Layout& plain, int64_t depth_axis,
                                                  const Descriptor& chosen) {
  const auto pack = [&](const Tensor& tensor, std::byte* packed, Team& team) {
    const Tensor rows = NewTensor(WithInnermost(DType::kFloat32, plain.shape, depth_axis));
    CopyInto(ViewOf(tensor, {plain}), rows, team);
    const Tensor parts = NewTensor(WithInnermost(DType::kBFloat16, chosen.get_dims(), depth_axis));
    const int64_t depth = plain.shape[depth_axis];
    SplitRows(Side::kWeights, rows.data<float>(), rows.size() / depth, depth, parts.data());
    Reorder(DescriptorOf(parts.layout()), parts.data(), chosen, packed, team);
    RequireFinite(packed, chosen);
  };
  return builder.Packed(weights,
                        {FormatOf(plain, chosen), static_cast<int64_t>(chosen.get_size()), pack});
}

}  // namespace sluice
