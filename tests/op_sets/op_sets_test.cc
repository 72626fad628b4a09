// Each set of ops is in the builds that claim it, and in no other.

#include <link.h>

#include <cstdlib>

#include "core/op_sets/op_sets.h"
#include "core/ops/standard/standard.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

bool CellHas(const char* variable, std::string_view variant) {
  const char* claimed = std::getenv(variable);
  Require(claimed != nullptr, variable, " is not set");
  return claimed == variant;
}

bool HasVendorOps() { return CellHas("SLUICE_CELL_VARIANT_VENDOR", "vendor"); }
bool HasClassicalOps() { return CellHas("SLUICE_CELL_VARIANT_CLASSICAL", "classical"); }

bool IsLoaded(std::string_view library) {
  const auto has_name = [](dl_phdr_info* info, size_t, void* name) {
    const std::string_view path = info->dlpi_name;
    return path.find(*static_cast<std::string_view*>(name)) != std::string_view::npos ? 1 : 0;
  };
  return dl_iterate_phdr(has_name, &library) != 0;
}

// Without the set, it expects a refusal that names the flag.
std::optional<Tensor> ResultOf(const TestGraph& graph, bool has_set, std::string_view flag) {
  const absl::StatusOr<Outcome> outcome = Catching([&] { return graph.Run(); });
  if (has_set) return OrThrow(outcome).outputs[0];
  EXPECT_EQ(outcome.status().code(), absl::StatusCode::kUnimplemented);
  EXPECT_THAT(outcome.status().message(), HasSubstr(flag));
  return std::nullopt;
}

constexpr std::string_view kVendorFlag = "--//core/op_sets:vendor_ops=vendor";
constexpr std::string_view kClassicalFlag = "--//core/op_sets:classical_ops=classical";

TEST(OpSets, Vendor) {
  TestGraph g;
  const std::string x = g.Input(Floats({1, 1, 2}, {1, 3}));
  g.Output(g.Op("com.microsoft.SkipLayerNormalization", {x, x, g.Constant(Floats({2}, {1, 2}))}));
  if (const std::optional<Tensor> y = ResultOf(g, HasVendorOps(), kVendorFlag)) {
    EXPECT_EQ(Difference(Floats({1, 1, 2}, {-1, 2}), *y, 1e-6, 0), "");
  }
}

TEST(OpSets, Text) {
  TestGraph g;
  g.Output(g.Op("com.microsoft.Tokenizer", {g.Input(OrThrow(Tensor::FromStrings({1}, {"a bc"})))},
                {{"mark", 0}, {"mincharnum", 1}, {"pad_value", "#"}, {"tokenexp", "[a-z]+"}}));
  if (const std::optional<Tensor> y = ResultOf(g, HasClassicalOps(), kClassicalFlag)) {
    EXPECT_THAT(y->strings(), ElementsAre("a", "bc"));
  }
}

TEST(OpSets, TheLibrariesForTextGoWithIt) {
  EXPECT_EQ(IsLoaded("libre2"), HasClassicalOps());
  EXPECT_EQ(IsLoaded("libutf8proc"), HasClassicalOps());
}

TEST(OpSets, Classical) {
  TestGraph g;
  g.Output(g.Op("ai.onnx.ml.Binarizer", {g.Input(Floats({2}, {-1, 3}))}));
  if (const std::optional<Tensor> y = ResultOf(g, HasClassicalOps(), kClassicalFlag)) {
    EXPECT_THAT(Values(*y), ElementsAre(0, 1));
  }
}

// So a build that lacks one of these would name the right flag.
TEST(OpSets, EachOpIsKnownByNameAsOneOfItsSet) {
  for (const OpDefinition* op : BuiltinOps().All()) {
    const std::optional<OpSetOption> set = OpSetOf(op->name());
    EXPECT_EQ(set && set->is_built, StandardOps().Find(op->name()) == nullptr) << op->name();
  }
}

TEST(OpSets, TheStandardNeedsNeither) {
  const Outcome outcome = SmallResNet(8).Run();
  EXPECT_EQ(outcome.BackendOf("Conv"), ForcedBackend());
}

}  // namespace
}  // namespace sluice
