#include <cstring>

#include "kernels/stock/indexing/kernels.h"

namespace sluice {
namespace {

// In bytes, for a [batch, heads, places, size] whose last axis is dense.
struct Steps {
  Steps() = default;
  explicit Steps(const Layout& layout)
      : entry(layout.strides[0] * SizeOf(layout.dtype)),
        head(layout.strides[1] * SizeOf(layout.dtype)),
        place(layout.strides[2] * SizeOf(layout.dtype)) {}

  int64_t entry = 0;
  int64_t head = 0;
  int64_t place = 0;
};

class CacheUpdater {
 public:
  CacheUpdater(const ops::CacheUpdate& op, KernelBuilder& builder)
      : shape_(op.outputs[0].shape),
        row_bytes_(shape_[3] * SizeOf(op.fresh.dtype())),
        fresh_places_(op.fresh.shape()[2]),
        past_places_(op.past ? op.past.shape()[2] : 0),
        longest_(op.longest),
        fresh_(builder.ReadDenseRows(op.fresh)),
        past_(builder.ReadDenseRows(op.past)),
        starts_(builder.ReadContiguous(op.starts)),
        ends_(builder.ReadContiguous(op.ends)),
        fresh_steps_(builder.layout(fresh_)),
        past_steps_(past_ ? Steps(builder.layout(past_)) : Steps()) {
    const Layout* destination = builder.destination();
    if (destination != nullptr && destination->strides.back() == 1) builder.ProduceAtDestination();
    steps_ = Steps(builder.output());
  }

  void Run(const Call& call) const {
    for (int64_t entry = 0; entry < shape_[0]; ++entry)
      Check(call.input<int64_t>(starts_)[entry], call.input<int64_t>(ends_)[entry]);
    const bool in_place = past_places_ > 0 && call.input(past_) == call.output();
    const Cost each = {
        .bytes = 2.0 * static_cast<double>((in_place ? fresh_places_ : shape_[2]) * row_bytes_)};
    call.team.ParallelFor(shape_[0] * shape_[1], each, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) Update(call, i / shape_[1], i % shape_[1], in_place);
    });
  }

 private:
  void Check(int64_t start, int64_t end) const {
    Require(start >= 0 && end > 0 && end <= longest_ && start + fresh_places_ <= longest_,
            "a sequence has ", end, " tokens: expected ", start < 0 ? fresh_places_ : 1, " to ",
            longest_, ", the total length");
    Require(start <= past_places_, "a sequence has ", start,
            " earlier tokens, but the cache holds ", past_places_);
  }

  void Update(const Call& call, int64_t entry, int64_t head, bool in_place) const {
    const int64_t start = call.input<int64_t>(starts_)[entry];
    std::byte* const target = call.output() + entry * steps_.entry + head * steps_.head;
    const auto copy = [&](Input source, const Steps& steps, int64_t first, int64_t count) {
      const std::byte* from = call.input(source) + entry * steps.entry + head * steps.head;
      const int64_t run = steps.place == row_bytes_ && steps_.place == row_bytes_ ? count : 1;
      for (int64_t i = 0; i < count; i += run)
        std::memcpy(target + (first + i) * steps_.place, from + i * steps.place, run * row_bytes_);
    };
    if (fresh_places_ > 0) copy(fresh_, fresh_steps_, start, fresh_places_);
    if (in_place) return;
    if (start > 0) copy(past_, past_steps_, 0, start);
    for (int64_t place = start + fresh_places_; place < shape_[2]; ++place)
      std::memset(target + place * steps_.place, 0, row_bytes_);
  }

  Shape shape_;
  int64_t row_bytes_;
  int64_t fresh_places_;
  int64_t past_places_;
  int64_t longest_;
  Input fresh_;
  Input past_;
  Input starts_;
  Input ends_;
  Steps fresh_steps_;
  Steps past_steps_;
  Steps steps_;
};

}  // namespace

Kernel MakeCacheUpdate(const ops::CacheUpdate& op, KernelBuilder& builder) {
  return [updater = CacheUpdater(op, builder)](const Call& call) { updater.Run(call); };
}

}  // namespace sluice
