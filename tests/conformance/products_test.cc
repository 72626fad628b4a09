// Convolution, pooling and matmul with random shapes and attributes, against the plainest loops.

#include <cmath>

#include "core/tensor/storage.h"
#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

constexpr int kCases = 40;

struct RandomWindow {
  explicit RandomWindow(std::mt19937& random) {
    const int64_t rank = Draw(random, 1, 3);
    pads.resize(2 * rank);
    for (int64_t i = 0; i < rank; ++i) {
      kernel.push_back(Draw(random, 1, 3));
      strides.push_back(Draw(random, 1, 2));
      dilations.push_back(Draw(random, 0, 4) == 0 ? 2 : 1);
      pads[i] = Draw(random, 0, kernel[i] - 1);
      pads[rank + i] = Draw(random, 0, kernel[i] - 1);
      const int64_t extent = (kernel[i] - 1) * dilations[i] + 1;
      input.push_back(extent + Draw(random, 1, 12 / rank / rank));
      output.push_back((input[i] + pads[i] + pads[rank + i] - extent) / strides[i] + 1);
    }
  }

  Attributes attributes() const {
    return {
        {"kernel_shape", kernel}, {"strides", strides}, {"dilations", dilations}, {"pads", pads}};
  }

  // Calls body(tap, pixel) for each tap of output `at` that lies on the image.
  void ForEachTap(const Ints& at, absl::FunctionRef<void(const Ints&, const Ints&)> body) const {
    for (int64_t flat = 0; flat < Product(kernel); ++flat) {
      const Ints tap = Unravel(flat, kernel);
      Ints pixel(tap.size());
      bool inside = true;
      for (size_t i = 0; i < tap.size(); ++i) {
        pixel[i] = at[i + 2] * strides[i] + tap[i] * dilations[i] - pads[i];
        inside = inside && pixel[i] >= 0 && pixel[i] < input[i];
      }
      if (inside) body(tap, pixel);
    }
  }

  Ints kernel, strides, dilations, pads, input, output;
};

Ints With(int64_t first, int64_t second, Ints rest) {
  rest.insert(rest.begin(), {first, second});
  return rest;
}

class Products : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  // Runs `make` on new graphs, with each instruction set, and compares with what it returns.
  void CheckCases(const std::string& op, absl::FunctionRef<Tensor(TestGraph&)> make) {
    int on_onednn = 0;
    for (int index = 0; index < kCases; ++index) {
      TestGraph g;
      const Tensor expected = make(g);
      ForEachIsa([&] {
        const Outcome outcome = g.Run();
        EXPECT_EQ(Difference(expected, outcome.outputs[0], 1e-5, 2e-5), "")
            << op << " case " << index;
        on_onednn += outcome.BackendOf(op) == "onednn" ? 1 : 0;
        for (const NodeReport& step : outcome.steps)
          EXPECT_THAT(step.kernel, testing::Not(testing::HasSubstr("ref")));
      });
    }
    EXPECT_EQ(on_onednn > kCases / 2, OneDnnIsOn()) << on_onednn;
  }

  std::mt19937 random_{7};
};

TEST_F(Products, Conv) {
  CheckCases("Conv", [&](TestGraph& g) {
    const RandomWindow window(random_);
    const bool depthwise = Draw(random_, 0, 3) == 0;
    const int64_t groups = depthwise ? Draw(random_, 2, 40) : Draw(random_, 1, 2);
    const int64_t inputs = depthwise ? 1 : Draw(random_, 1, 9);
    const int64_t outputs = depthwise ? 1 : Draw(random_, 1, 20);
    const Tensor x = Scrambled(With(Draw(random_, 1, 2), groups * inputs, window.input), random_);
    const Tensor w = Scrambled(With(groups * outputs, inputs, window.kernel), random_);
    const Tensor bias = Random({groups * outputs}, random_);
    Attributes attributes = window.attributes();
    attributes.emplace_back("group", groups);
    const std::string y =
        g.Op("Conv",
             {g.Input(x), Draw(random_, 0, 5) == 0 ? g.Input(w) : g.Constant(w), g.Constant(bias)},
             attributes);
    return WithEpilogue(
        random_, g, y,
        Tabulate(With(x.shape()[0], groups * outputs, window.output), [&](const Ints& at) {
          double sum = At(bias, {at[1]});
          window.ForEachTap(at, [&](const Ints& tap, const Ints& pixel) {
            for (int64_t c = 0; c < inputs; ++c)
              sum += At(x, With(at[0], at[1] / outputs * inputs + c, pixel)) *
                     At(w, With(at[1], c, tap));
          });
          return sum;
        }));
  });
}

TEST_F(Products, ConvTransposeReadsWeightsOfAnyStrides) {
  const Tensor w = Scrambled({4, 3, 2, 2}, random_);
  const Tensor x = Random({1, 4, 3, 3}, random_);
  TestGraph g;
  g.Output(g.Op("ConvTranspose", {g.Input(x), g.Constant(w)}, {{"strides", Ints{2, 2}}}));
  const Tensor expected = Tabulate({1, 3, 6, 6}, [&](const Ints& at) {
    double sum = 0;
    for (int64_t c = 0; c < 4; ++c)
      sum += At(x, {0, c, at[2] / 2, at[3] / 2}) * At(w, {c, at[1], at[2] % 2, at[3] % 2});
    return sum;
  });
  ASSERT_FALSE(w.is_contiguous());
  EXPECT_EQ(Difference(expected, g.Run().outputs[0], 1e-5, 2e-5), "");
}

TEST_F(Products, Pools) {
  for (const std::string op : {"MaxPool", "AveragePool"}) {
    CheckCases(op, [&](TestGraph& g) {
      const RandomWindow window(random_);
      const Tensor x =
          Scrambled(With(Draw(random_, 1, 2), Draw(random_, 1, 40), window.input), random_);
      const int64_t counts_padding = Draw(random_, 0, 1);
      Attributes attributes = window.attributes();
      if (op == "AveragePool") attributes.emplace_back("count_include_pad", counts_padding);
      g.Output(g.Op(op, {g.Input(x)}, attributes));
      return Tabulate(With(x.shape()[0], x.shape()[1], window.output), [&](const Ints& at) {
        double sum = 0;
        double largest = -HUGE_VAL;
        int64_t taps = 0;
        window.ForEachTap(at, [&](const Ints&, const Ints& pixel) {
          sum += At(x, With(at[0], at[1], pixel));
          largest = std::max<double>(largest, At(x, With(at[0], at[1], pixel)));
          ++taps;
        });
        return op == "MaxPool"
                   ? largest
                   : sum / static_cast<double>(counts_padding != 0 ? Product(window.kernel) : taps);
      });
    });
  }
}

TEST_F(Products, MatMul) {
  CheckCases("MatMul", [&](TestGraph& g) {
    const auto [m, k, n] =
        std::array{Draw(random_, 1, 30), Draw(random_, 1, 40), Draw(random_, 1, 70)};
    const auto matrices = [&](int64_t rows, int64_t columns) {
      const Shape full = {Draw(random_, 0, 1) == 0 ? 1 : 2, Draw(random_, 0, 1) == 0 ? 1 : 3, rows,
                          columns};
      return Scrambled({full.begin() + Draw(random_, 0, 2), full.end()}, random_);
    };
    const Tensor a = matrices(m, k);
    const Tensor b = matrices(k, n);
    const Tensor bias = Random({n}, random_);
    const std::string product =
        g.Op("MatMul", {g.Input(a), Draw(random_, 0, 1) == 0 ? g.Input(b) : g.Constant(b)});
    Shape shape = BroadcastShapes({a.shape().begin(), a.shape().end() - 2},
                                  {b.shape().begin(), b.shape().end() - 2});
    shape.insert(shape.end(), {m, n});
    return WithEpilogue(random_, g, g.Op("Add", {product, g.Constant(bias)}),
                        Tabulate(shape, [&](const Ints& at) {
                          double sum = At(bias, at);
                          Ints left = at;
                          Ints right = at;
                          for (int64_t i = 0; i < k; ++i) {
                            left.back() = right.end()[-2] = i;
                            sum += At(a, left) * At(b, right);
                          }
                          return sum;
                        }));
  });
}

TEST_F(Products, ATransposedInputIsReadWhereItLies) {
  for (int index = 0; index < kCases; ++index) {
    const auto [m, k, n] =
        std::array{Draw(random_, 2, 9), Draw(random_, 30, 60), Draw(random_, 40, 90)};
    const Tensor a = Scrambled({m, k}, random_);
    const Tensor b = Random({n, k}, random_);
    TestGraph g;
    std::string y = g.Op("Gemm", {g.Input(a), g.Input(b)}, {{"transB", 1}});
    const Tensor expected = Activated(random_, g, y, Tabulate({m, n}, [&](const Ints& at) {
                                        double sum = 0;
                                        for (int64_t i = 0; i < k; ++i)
                                          sum += At(a, {at[0], i}) * At(b, {at[1], i});
                                        return sum;
                                      }));
    g.Output(y);
    ForEachIsa([&] {
      const Outcome outcome = g.Run({.onednn = false});
      EXPECT_EQ(outcome.Count("packed matmul, operands swapped"), 1);
      EXPECT_EQ(Difference(expected, outcome.outputs[0], 1e-5, 2e-5), "") << index;
    });
  }
}

TEST_F(Products, BatchedMatMulInEveryOrderOfAxes) {
  const Shape shape = {1, 2, 30, 30};
  const Tensor memory = Random({Product(shape)}, random_);
  Ints order = Iota(4);
  do {
    const Tensor x = ViewOf(memory, {Ordered(DType::kFloat32, shape, order)});
    TestGraph g;
    g.Output(g.Op("MatMul", {g.Input(x), g.Input(x)}));
    const Tensor expected = Tabulate(shape, [&](const Ints& at) {
      double sum = 0;
      for (int64_t i = 0; i < 30; ++i)
        sum += At(x, {0, at[1], at[2], i}) * At(x, {0, at[1], i, at[3]});
      return sum;
    });
    const Outcome outcome = g.Run();
    EXPECT_EQ(Difference(expected, outcome.outputs[0], 1e-5, 2e-5), "")
        << testing::PrintToString(order);
    EXPECT_EQ(outcome.BackendOf("MatMul"), ForcedBackend());
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(Products, AResNetIsFusedAndStaysChannelsLast) {
  const TestGraph graph = SmallResNet(16);
  const std::unique_ptr<Model> model = graph.Load();
  const Outcome outcome = Observe(*model, graph.feeds());
  std::vector<std::string> ops;
  for (const NodeReport& step : outcome.steps) {
    if (step.op != "Copy" || !ops.empty()) ops.push_back(step.op);  // The image may be copied once.
    if (step.op != "Copy" && step.op != "GlobalAveragePool") {
      EXPECT_EQ(step.backend, ForcedBackend()) << step.reason;
    }
  }
  EXPECT_THAT(ops, testing::ElementsAre("Conv", "MaxPool", "Conv", "Conv", "Conv", "Conv", "Conv",
                                        "GlobalAveragePool", "Gemm"));

  const int64_t packed = model->cache_stats().packed_weight_bytes;
  model->Run({{graph.feeds().begin()->first, Filled({1, 8, 16, 16}, 1)}});
  EXPECT_EQ(model->cache_stats().packed_weight_bytes, packed);
  EXPECT_GT(packed, 0);
}

}  // namespace
}  // namespace sluice
