#include "kernels/stock/gemm/padder.h"

#include <cstring>

#include "core/iterator/tile.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr int64_t kSlack = 4;

void Fill(std::span<std::byte> bytes, std::byte fill) {
  std::memset(bytes.data(), std::to_integer<int>(fill), bytes.size());
}

}  // namespace

Padder::Padder(Layout source, Window window, KernelBuilder& builder)
    : source_(std::move(source)), window_(std::move(window)) {
  Shape shape = {source_.shape[0], source_.shape[1]};
  for (const WindowAxis& axis : window_.axes) shape.push_back(axis.padded());
  CheckShape(shape);
  padded_ = ChannelsLast(source_.dtype, std::move(shape));
  if (padded_.shape != source_.shape || !SameOffsets(source_, padded_))
    scratch_ = builder.ReserveScratch(BytesOf(padded_) + kSlack);
}

const std::byte* Padder::Run(const std::byte* images, const Call& call, std::byte fill) const {
  const int64_t line_bytes = padded_.shape.back() * padded_.shape[1] * SizeOf(padded_.dtype);
  if (!scratch_ || line_bytes == 0) return images;
  std::byte* target = call.scratch + *scratch_;
  call.team.ParallelFor(
      BytesOf(padded_) / line_bytes, {.bytes = 2 * static_cast<double>(line_bytes)},
      [&](int64_t begin, int64_t end) {
        for (int64_t line = begin; line < end; ++line) {
          PadLine(images, line, {target + line * line_bytes, static_cast<size_t>(line_bytes)},
                  fill);
        }
      });
  return target;
}

void Padder::PadLine(const std::byte* images, int64_t line, std::span<std::byte> target,
                     std::byte fill) const {
  const int64_t element = SizeOf(source_.dtype);
  int64_t offset = 0;
  for (size_t i = window_.axes.size() - 1; i-- > 0;) {
    const WindowAxis& axis = window_.axes[i];
    const int64_t position = line % axis.padded() - axis.pad_before;
    if (position < 0 || position >= axis.input) return Fill(target, fill);
    offset += position * source_.strides[i + 2];
    line /= axis.padded();
  }
  offset += line * source_.strides[0];

  const WindowAxis& last = window_.axes.back();
  const int64_t channels = source_.shape[1];
  const int64_t pixel = channels * element;
  Fill(target.first(last.pad_before * pixel), fill);
  Fill(target.last(last.pad_after * pixel), fill);
  CopyTile(element, {last.input, channels}, images + offset * element,
           {source_.strides.back() * element, source_.strides[1] * element},
           target.data() + last.pad_before * pixel, {pixel, element});
}

}  // namespace sluice
