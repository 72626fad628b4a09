// Kernels that write by index into a copy of their data. The updates are applied in order, on one
// thread, since indices may repeat.

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "absl/numeric/int128.h"
#include "core/elementwise/function.h"
#include "core/tensor/storage.h"
#include "kernels/stock/indexing/indices.h"
#include "kernels/stock/indexing/kernels.h"

namespace sluice {
namespace {

using ops::ScatterReduction;

// Applies one update after another, for every reduction but the mean.
class Updater {
 public:
  Updater(ScatterReduction reduction, DType dtype) : element_(SizeOf(dtype)) {
    if (reduction == ScatterReduction::kNone) return;
    constexpr auto kFunctions = std::to_array<std::string_view>({"", "Add", "Mul", "Max", "Min"});
    const Function& function = FindFunction(kFunctions[static_cast<size_t>(reduction)]);
    combine_ = function.by_type[static_cast<size_t>(dtype)];
    if (combine_.loop == nullptr) Unsupported("this reduction on ", dtype);
  }

  template <class Indexing>
  void operator()(const Indexing& indexing, const int64_t* indices, const std::byte* updates,
                  std::byte* output) const {
    const int64_t slice = indexing.slice();
    indexing.ForEach(indices, 0, indexing.count(), [&](int64_t i, int64_t offset) {
      Update(updates + i * slice * element_, output + offset * element_, slice);
    });
  }

 private:
  void Update(const std::byte* source, std::byte* target, int64_t count) const {
    if (combine_.loop == nullptr) {
      std::memcpy(target, source, count * element_);
      return;
    }
    const std::array<const void*, 2> arguments = {target, source};
    CallFunction(combine_, std::array{element_, element_, element_}, arguments.data(), target,
                 count);
  }

  int64_t element_;
  TypedFunction combine_;
};

// Where a slice of the updates goes. Both are offsets in elements.
struct Move {
  int64_t to;
  int64_t from;
};

long double Quotient(long double sum, int64_t count) { return sum / count; }

// Rounds down.
absl::int128 Quotient(absl::int128 sum, int64_t count) {
  return (sum < 0 ? sum - (count - 1) : sum) / count;
}

// Averages a slice of the output with all the updates that go to it.
template <class T>
void Average(std::span<const Move> moves, int64_t slice, const T* updates, T* output) {
  // No sum overflows these.
  using Sum = std::conditional_t<std::is_integral_v<T>, absl::int128, long double>;
  for (int64_t i = 0; i < slice; ++i) {
    T& target = output[moves.front().to + i];
    Sum sum = target;
    for (const Move& move : moves) sum += updates[move.from + i];
    target = static_cast<T>(Quotient(sum, std::ssize(moves) + 1));
  }
}

// Groups the updates by where they go, so that each mean is rounded once.
class Averager {
 public:
  explicit Averager(DType dtype) : dtype_(dtype) {}

  template <class Indexing>
  void operator()(const Indexing& indexing, const int64_t* indices, const std::byte* updates,
                  std::byte* output) const {
    CheckAllocation(indexing.count() * static_cast<int64_t>(sizeof(Move)));
    std::vector<Move> moves(indexing.count());
    indexing.ForEach(indices, 0, indexing.count(),
                     [&](int64_t i, int64_t offset) { moves[i] = {offset, i * indexing.slice()}; });
    std::ranges::stable_sort(moves, {}, &Move::to);
    AverageGroups(moves, indexing.slice(), updates, output);
  }

 private:
  void AverageGroups(std::span<const Move> moves, int64_t slice, const void* updates,
                     void* output) const {
    while (!moves.empty()) {
      const auto end = std::ranges::upper_bound(moves, moves.front().to, {}, &Move::to);
      Visit(kNumberTypes, dtype_, [&]<class T>(T) {
        Average<T>({moves.begin(), end}, slice, static_cast<const T*>(updates),
                   static_cast<T*>(output));
      });
      moves = {end, moves.end()};
    }
  }

  DType dtype_;
};

template <class Op, class Indexing>
Kernel MakeScatter(const Op& op, const Indexing& indexing, KernelBuilder& builder) {
  const Input data = builder.ReadContiguous(op.data);
  const Input indices = builder.ReadContiguous(op.indices);
  const Input updates = builder.ReadContiguous(op.updates);
  const auto kernel_with = [&](const auto& apply) -> Kernel {
    return [=, bytes = BytesOf(builder.output())](const Call& call) {
      std::memcpy(call.output(), call.input(data), bytes);
      apply(indexing, call.input<int64_t>(indices), call.input(updates), call.output());
    };
  };
  const DType dtype = builder.dtype(op.data);
  return op.reduction == ScatterReduction::kMean ? kernel_with(Averager(dtype))
                                                 : kernel_with(Updater(op.reduction, dtype));
}

}  // namespace

Kernel MakeScatterElements(const ops::ScatterElements& op, KernelBuilder& builder) {
  return MakeScatter(op, ElementIndexing(op.data.shape(), op.indices.shape(), op.axis), builder);
}

Kernel MakeScatterNd(const ops::ScatterNd& op, KernelBuilder& builder) {
  return MakeScatter(op, RowIndexing(op.data.shape(), op.indices.shape(), 0), builder);
}

}  // namespace sluice
