#include "kernels/stock/gemm/gemm_block.h"

#include <algorithm>
#include <vector>

#include "core/simd/isa.h"
#include "core/tensor/layout.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

// Small whole numbers, so that every order of summing gives the same result.
std::vector<float> WholeNumbers(std::mt19937& random, int64_t count) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(Draw(random, -4, 4));
  return values;
}

const std::byte* BytesAt(const float* values) { return reinterpret_cast<const std::byte*>(values); }

enum class Epilogue : uint8_t { kResidualAndClamp, kActivation };

void CheckBlock(int64_t rows, int64_t depth, int64_t columns, Epilogue epilogue,
                std::mt19937& random) {
  SCOPED_TRACE(testing::Message() << rows << " rows, depth " << depth << ", " << columns);
  const GemmLoops loops = FindGemmLoops(DType::kFloat32);
  const int64_t width = loops.panel_width;
  const int64_t c_step = columns + 3;
  const std::vector<int64_t> taps = {0, depth * 4};
  const int64_t both = 2 * depth;
  const std::vector<float> a = WholeNumbers(random, rows * both);
  const std::vector<float> panels = WholeNumbers(random, RoundUp(columns, width) * both);
  const std::vector<float> bias = WholeNumbers(random, columns);
  std::vector<float> c = WholeNumbers(random, rows * c_step);

  std::vector<float> expected = c;
  std::vector<const std::byte*> starts;
  for (int64_t row = 0; row < rows; ++row) {
    starts.push_back(BytesAt(&a[row * both]));
    for (int64_t column = 0; column < columns; ++column) {
      float sum = bias[column];
      for (int64_t k = 0; k < both; ++k)
        sum += a[row * both + k] * panels[(column / width * both + k) * width + column % width];
      float& result = expected[row * c_step + column];
      result = epilogue == Epilogue::kActivation ? -sum : std::max(sum + result, -20.0F);
    }
  }

  GemmBlock block = {.rows = starts,
                     .taps = taps,
                     .depth = depth,
                     .panels = BytesAt(panels.data()),
                     .columns = columns,
                     .c = reinterpret_cast<std::byte*>(c.data()),
                     .c_step = c_step,
                     .bias = BytesAt(bias.data())};
  if (epilogue == Epilogue::kActivation) {
    block.activation = ArrayFunction(&FindFunction("Neg"));
  } else {
    block.residual = block.c;
    block.clamp = Clamp{.low = -20};
  }
  loops.multiply(block);
  EXPECT_EQ(c, expected);
}

TEST(GemmBlock, TilesSpanTwoPanelsWhereThereAreRegistersForIt) {
  ForEachIsa([] {
    EXPECT_EQ(FindGemmLoops(DType::kFloat32).tile_panels, IsaName() == "avx512" ? 2 : 1);
    EXPECT_EQ(FindGemmLoops(DType::kFloat64).tile_panels, 1);
  });
}

TEST(GemmBlock, EveryHeightAndWidthOfTileGivesTheExactProduct) {
  std::mt19937 random(1);
  ForEachIsa([&] {
    for (const Epilogue epilogue : {Epilogue::kResidualAndClamp, Epilogue::kActivation}) {
      for (int64_t rows = 1; rows <= 13; ++rows) {
        for (const int64_t columns : {1, 16, 33, 63, 64, 65, 96, 128, 177})
          CheckBlock(rows, Draw(random, 1, 11), columns, epilogue, random);
      }
      CheckBlock(GemmLoops::kMostRows, 5, 130, epilogue, random);
      for (const int64_t depth : {1024, 1025})  // Either side of the deepest that go in pairs.
        CheckBlock(7, depth, 130, epilogue, random);
    }
  });
}

}  // namespace
}  // namespace sluice
