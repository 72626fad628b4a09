// Gives images of any strides as a convolution's product reads them: channels-last, with a border.

#pragma once

#include "core/backend/kernel_builder.h"
#include "core/ops/standard/window.h"

namespace sluice {

class Padder {
 public:
  Padder(Layout source, Window window, KernelBuilder& builder);

  const Layout& padded() const { return padded_; }

  // If so, a few bytes past the end of what Run() returns may be read.
  bool copies() const { return scratch_.has_value(); }

  // Returns the images themselves if they lie so already. Each byte of the border is `fill`.
  const std::byte* Run(const std::byte* images, const Call& call, std::byte fill = {}) const;

 private:
  void PadLine(const std::byte* images, int64_t line, std::span<std::byte> target,
               std::byte fill) const;

  Layout source_;
  Window window_;
  Layout padded_;
  std::optional<int64_t> scratch_;
};

}  // namespace sluice
