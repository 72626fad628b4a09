// A binary of its own, since it replaces operator new.

#include <atomic>
#include <cstdlib>
#include <new>

#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace {

std::atomic<int64_t> allocations = 0;

}  // namespace

// Out of line, or GCC sees free() take what new gave.
[[gnu::noinline]] void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(std::max<size_t>(bytes, 1));
}
[[gnu::noinline]] void* operator new(size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace sluice {
namespace {

TestGraph Stack(int blocks) {
  std::mt19937 random(1);
  TestGraph g;
  const auto weights = [&](const Shape& shape) { return g.Constant(Random(shape, random)); };
  const Attributes padded = {{"pads", Ints(4, 1)}};
  std::string x = g.Input(Random({1, 16, 8, 8}, random));
  for (int block = 0; block < blocks; ++block) {
    x = g.Op("Relu", {g.Op("Conv", {x, weights({16, 16, 3, 3})}, padded)});
    x = g.Op("Conv", {x, weights({16, 1, 3, 3})}, {padded[0], {"group", 16}});
    x = g.Op("MaxPool", {x}, {padded[0], {"kernel_shape", Ints(2, 3)}});
    x = g.Op("LayerNormalization", {g.Op("MatMul", {x, weights({8, 8})}), weights({8})});
    x = g.Op("Softmax", {g.Op("Transpose", {x}, {{"perm", Ints{0, 1, 3, 2}}})});
    x = g.Op("Tanh", {g.Op("Sub", {x, g.Op("ReduceMean", {x})})});
  }
  g.Output(x);
  return g;
}

int64_t AllocationsOfAWarmRun(const TestGraph& graph) {
  const std::unique_ptr<Model> model = graph.Load({.threads = 1});
  EXPECT_EQ(Observe(*model, graph.feeds()).BackendOf("Conv"), "stock");
  const int64_t before = allocations;
  model->Run(graph.feeds());
  return allocations - before;
}

TEST(AWarmRun, AllocatesNothingForEachNode) {
  const int64_t shallow = AllocationsOfAWarmRun(Stack(1));
  EXPECT_GT(shallow, 0) << "the output at least";
  EXPECT_EQ(AllocationsOfAWarmRun(Stack(10)), shallow);
}

}  // namespace
}  // namespace sluice
