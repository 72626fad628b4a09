#include "core/elementwise/formula_loop.h"

#include <sys/mman.h>

#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

// Random bytes between two pages that cannot be read.
class FencedMemory {
 public:
  explicit FencedMemory(std::mt19937& random)
      : block_(static_cast<uint8_t*>(
            mmap(nullptr, 3 * kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mprotect(block_ + kBytes, kBytes, PROT_READ | PROT_WRITE);
    for (uint8_t& byte : std::span(block_ + kBytes, kBytes)) byte = Draw(random, 1, 63);
  }
  FencedMemory(const FencedMemory&) = delete;
  FencedMemory& operator=(const FencedMemory&) = delete;
  ~FencedMemory() { munmap(block_, 3 * kBytes); }

  // The first element of a view whose last is against a fence.
  template <class T>
  const T* ViewOf(int64_t count, int64_t step) const {
    const T* last = step < 0 ? reinterpret_cast<const T*>(block_ + kBytes)
                             : reinterpret_cast<const T*>(block_ + 2 * kBytes) - 1;
    return last - (count - 1) * step;
  }

 private:
  static constexpr int64_t kBytes = 64 << 10;

  uint8_t* block_;
};

template <class T>
void CheckSubtraction(int64_t count, int64_t left_step, int64_t right_step,
                      const std::array<FencedMemory, 2>& memory) {
  constexpr DType kType = DTypeOf<T>();
  const FormulaLoop loop(FormulaOf("Sub", {kType, kType}),
                         std::array{Contiguous(kType, {count}), Layout{kType, {count}, {left_step}},
                                    Layout{kType, {count}, {right_step}}});
  EXPECT_EQ(loop.is_stepped(), std::abs(left_step) > 1 || std::abs(right_step) > 1);

  const T* left = memory[0].ViewOf<T>(count, left_step);
  const T* right = memory[1].ViewOf<T>(count, right_step);
  std::vector<T> expected(count);
  for (int64_t i = 0; i < count; ++i)
    expected[i] = static_cast<T>(left[i * left_step] - right[i * right_step]);
  std::vector<T> actual(count);
  SerialTeam team;
  loop.Run(std::array<const void*, 2>{left, right}, actual.data(), team);
  EXPECT_EQ(actual, expected) << Name(kType) << " in steps of " << left_step << ", " << right_step;
}

TEST(FormulaLoop, ReadsOperandsThatSkipElementsWhereTheyLieAndNoFurther) {
  std::mt19937 random(5);
  const std::array memory = {FencedMemory(random), FencedMemory(random)};
  ForEachIsa([&] {
    for (const DType dtype : kNumbers.members()) {
      if (kHalves.contains(dtype)) continue;
      for (int64_t left = -2; left <= 3; ++left) {
        for (int64_t right = -2; right <= 3; ++right) {
          for (const int64_t count : {int64_t{128}, Draw(random, 2, 2500)})
            Visit(kNumberTypes, dtype,
                  [&]<class T>(T) { CheckSubtraction<T>(count, left, right, memory); });
        }
      }
    }
  });
}

}  // namespace
}  // namespace sluice
