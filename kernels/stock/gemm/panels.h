// Rearranges the right operand of a matrix product into the panels that GemmBlock describes.

#pragma once

#include <optional>
#include <string>

#include "core/backend/kernel_builder.h"
#include "core/elementwise/formula_loop.h"

namespace sluice {

// Where the elements go. Cheap to make.
class Panels {
 public:
  // `b` is [matrices..., depth..., columns], with any strides; `matrix_axes` says how many come
  // first.
  Panels(const Layout& b, size_t matrix_axes);

  int64_t bytes() const { return matrix_bytes() * Product(target_.shape, 0, panel_axis_); }
  int64_t matrix_bytes() const { return panel_bytes() * target_.shape[panel_axis_]; }
  int64_t panel_bytes() const {
    return SizeOf(target_.dtype) * Product(target_.shape, panel_axis_ + 1, target_.shape.size());
  }

  // For bfloat16. The last axis of depth is dense and even, and `b`'s other strides are even.
  static Panels InPairs(Layout b, size_t matrix_axes);

  // Names the view as well as the panels, since nodes may read one weight in different ways.
  std::string format() const;

  // The whole panels, and then the narrow one at the end, where there are any.
  struct Part {
    View plain;
    View packed;
  };
  std::vector<Part> Parts() const;

  DType dtype() const { return target_.dtype; }
  bool has_spare_columns() const { return columns_ % target_.shape.back() != 0; }

 private:
  size_t panel_axis_;
  int64_t columns_;
  Layout source_;
  Layout target_;
};

// The weights of a convolution, as matrices [groups, kernel..., input channels, output channels].
Layout ConvMatrices(const Layout& weights, int64_t groups);

class Packer {
 public:
  explicit Packer(const Panels& panels);
  void Pack(const std::byte* b, std::byte* packed, Team& team) const;

 private:
  struct Copy {
    FormulaLoop loop;
    int64_t source;
    int64_t target;
  };

  Panels panels_;
  std::vector<Copy> copies_;
};

// The reverse, for a rare path.
void Unpack(const Panels& panels, const std::byte* packed, const Tensor& b, Team& team);

// A kernel's input in packed form: made once if it is a constant, or else in each run's scratch.
class PackedInput {
 public:
  // `panels` are of its own layout, or of a constant's as `given`.
  PackedInput(KernelBuilder& builder, Operand operand, const Panels& panels);
  PackedInput(KernelBuilder& builder, Operand constant, const Layout& given, const Panels& panels);

  const std::byte* Get(const Call& call) const;

 private:
  Input input_;
  std::shared_ptr<const std::byte> constant_;
  std::optional<Packer> packer_;
  int64_t scratch_ = 0;
};

}  // namespace sluice
