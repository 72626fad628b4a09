// Random shapes, strides, types and aliasing, against loops that visit one index at a time.

#include <cmath>
#include <numeric>

#include "core/eager/eager.h"
#include "core/tensor/storage.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice::eager {
namespace {

// Small whole numbers are exact in every type, so the reference can work in double.
class Strided : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    GetParam() ? ForceParallelLoops() : OrThrow(ConfigureThreads({.budget = 3}));
  }

  void Repeat(int cases, absl::FunctionRef<void()> body) {
    ForEachIsa([&] {
      for (int i = 0; i < cases && !HasFailure(); ++i) body();
    });
  }

  int64_t Pick(int64_t least, int64_t most) { return Draw(random_, least, most); }
  DType AnyOf(DTypeSet set) { return set.members()[Pick(0, std::ssize(set.members()) - 1)]; }

  // Mostly small; at times empty, or large enough for several tiles.
  Shape AnyShape() {
    const int64_t kind = Pick(0, 19);
    if (kind == 0) return {Pick(60, 140), Pick(250, 300)};
    if (kind == 3) return {Pick(2, 9), 64 * Pick(2, 5)};  // Rows of whole vectors.
    if (kind == 1) return {Pick(1, 3), Pick(8000, 30000)};
    Shape shape(Pick(0, 4));
    for (int64_t& size : shape)
      size = Pick(kind == 2 ? 0 : 1, std::array{1, 200, 40, 12, 6}[shape.size()]);
    return shape;
  }

  // A view in any order, with steps, reversals and, if allowed, axes of stride 0.
  Tensor AnyView(DType dtype, const Shape& shape, bool may_repeat, int64_t least = 0,
                 int64_t most = 7) {
    Ints order = Iota(std::ssize(shape));
    if (Pick(0, 1) == 0) std::ranges::shuffle(order, random_);
    Ints steps(shape.size());
    Shape whole = shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      steps[axis] = std::array{1, 1, 1, 1, 2, 3, -1, -2, may_repeat ? 0 : 1}[Pick(0, 8)];
      whole[axis] = shape[axis] == 0 ? 0 : (shape[axis] - 1) * std::abs(steps[axis]) + 1;
    }
    const Tensor memory = NewTensor(dtype, {sluice::Product(whole)});
    for (int64_t i = 0; i < memory.size(); ++i)
      Store(memory, i,
            static_cast<double>(
                Pick(dtype == DType::kBool ? 0 : least, dtype == DType::kBool ? 1 : most)));
    View view = {Ordered(dtype, whole, order)};
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (steps[axis] < 0 && whole[axis] > 0)
        view.offset += (whole[axis] - 1) * view.layout.strides[axis];
      view.layout.strides[axis] *= steps[axis];
    }
    view.layout.shape = shape;
    return ViewOf(memory, view);
  }

  // Broadcasts to `shape`.
  Tensor AnyOperand(DType dtype, Shape shape, int64_t least = 0) {
    if (Pick(0, 2) == 0) shape.erase(shape.begin(), shape.begin() + Pick(0, std::ssize(shape)));
    for (int64_t& size : shape) size = Pick(0, 7) == 0 ? 1 : size;
    return AnyView(dtype, shape, true, least);
  }

  Output AnyOutput(DType dtype, const Shape& shape) {
    if (Pick(0, 1) == 0) return {.into = AnyView(dtype, shape, false)};
    return {.contiguous = Pick(0, 1) == 0};
  }

  static void Store(const Tensor& tensor, int64_t offset, double value) {
    const uint32_t bits = std::bit_cast<uint32_t>(static_cast<float>(value));
    if (tensor.dtype() == DType::kBFloat16) {
      tensor.data<uint16_t>()[offset] = bits >> 16;
    } else if (tensor.dtype() == DType::kFloat16) {
      tensor.data<uint16_t>()[offset] = value == 0 ? 0 : (bits >> 13) - (112 << 10);
    } else {
      Visit(kNumberTypes + TypeList<bool>(), tensor.dtype(),
            [&]<class T>(T) { tensor.data<T>()[offset] = static_cast<T>(value); });
    }
  }

  static double Load(const Tensor& tensor, int64_t offset) {
    if (!kHalves.contains(tensor.dtype())) {
      return Visit(kNumberTypes + TypeList<bool>(), tensor.dtype(),
                   [&]<class T>(T) { return static_cast<double>(tensor.data<T>()[offset]); });
    }
    const uint32_t bits = tensor.data<uint16_t>()[offset];
    if (tensor.dtype() == DType::kBFloat16) return std::bit_cast<float>(bits << 16);
    return bits == 0 ? 0 : std::bit_cast<float>((bits + (112 << 10)) << 13);
  }

  // A reduction's result, for an input of `dtype`. Load() reads float16's infinity as 2^16.
  static double Rounded(double exact, DType dtype) {
    if (!kFloats.contains(dtype) || dtype == DType::kFloat64) return exact;
    const double single = static_cast<float>(exact);
    if (dtype == DType::kFloat32 || single == 0) return single;
    const int shift = (dtype == DType::kFloat16 ? 10 : 7) - std::ilogb(single);
    const double half = std::ldexp(std::nearbyint(std::ldexp(single, shift)), -shift);
    return dtype == DType::kFloat16 ? std::min(half, 65536.0) : half;
  }

  // The elements in row-major order, broadcast to `shape`.
  static std::vector<double> Read(const Tensor& tensor, const Shape& shape) {
    std::vector<double> values(sluice::Product(shape));
    for (int64_t flat = 0; flat < std::ssize(values); ++flat) {
      int64_t offset = 0;
      for (int64_t back = 1, rest = flat; back <= tensor.rank();
           rest /= shape.end()[-back], ++back) {
        offset +=
            rest % shape.end()[-back] % tensor.shape().end()[-back] * tensor.strides().end()[-back];
      }
      values[flat] = Load(tensor, offset);
    }
    return values;
  }

  static void Expect(const Result& result, const Shape& shape, const std::vector<double>& expected,
                     const Output& output) {
    ASSERT_TRUE(result.ok()) << result.status().message();
    ASSERT_EQ(result->shape(), shape);
    ASSERT_EQ(Read(*result, shape), expected)
        << Name(result->dtype()) << testing::PrintToString(shape);
    EXPECT_TRUE(!output.contiguous || result->is_contiguous());
    EXPECT_TRUE(!output.into || output.into->data() == result->data());
  }

  std::mt19937 random_{11};
};

INSTANTIATE_TEST_SUITE_P(Threshold, Strided, testing::Bool(),
                         [](const auto& test) { return test.param ? "Zero" : "Default"; });

TEST_P(Strided, CopyAndCast) {
  Repeat(400, [&] {
    const Tensor x = AnyView(AnyOf(kAllTypes), AnyShape(), true);
    const DType dtype = Pick(0, 1) == 0 ? x.dtype() : AnyOf(kAllTypes);
    std::vector<double> expected = Read(x, x.shape());
    for (double& value : expected) value = dtype == DType::kBool ? std::min(value, 1.0) : value;
    const Output output = AnyOutput(dtype, x.shape());
    Expect(Cast(x, dtype, output), x.shape(), expected, output);
  });
}

TEST_P(Strided, BinaryFunctions) {
  struct Row {
    std::string_view name;
    DTypeSet types;
    bool predicate;
    int64_t (*reference)(int64_t, int64_t);
  };
  using I = int64_t;
  const std::vector<Row> rows = {
      {"Add", kNumbers, false, [](I a, I b) { return a + b; }},
      {"Sub", kSigned | DTypeSet{DType::kFloat32, DType::kFloat64}, false,
       [](I a, I b) { return a - b; }},
      {"Mul", kNumbers, false, [](I a, I b) { return a * b; }},
      {"Div", kIntegers, false, [](I a, I b) { return a / b; }},
      {"Mod", kNumbers, false, [](I a, I b) { return a % b; }},
      {"Fmod", kNumbers, false, [](I a, I b) { return a % b; }},
      {"Min", kAllTypes, false, [](I a, I b) { return std::min(a, b); }},
      {"Max", kAllTypes, false, [](I a, I b) { return std::max(a, b); }},
      {"And", kIntegers | kBools, false, [](I a, I b) { return a & b; }},
      {"Or", kIntegers | kBools, false, [](I a, I b) { return a | b; }},
      {"Xor", kIntegers | kBools, false, [](I a, I b) { return a ^ b; }},
      {"ShiftRight", kIntegers, false, [](I a, I b) { return a >> b; }},
      {"ShiftLeft",
       {DType::kInt16, DType::kUint32, DType::kInt64},
       false,
       [](I a, I b) { return a << b; }},
      {"Equal", kAllTypes, true, [](I a, I b) -> I { return a == b ? 1 : 0; }},
      {"NotEqual", kAllTypes, true, [](I a, I b) -> I { return a != b ? 1 : 0; }},
      {"Greater", kNumbers, true, [](I a, I b) -> I { return a > b ? 1 : 0; }},
      {"LessOrEqual", kNumbers, true, [](I a, I b) -> I { return a <= b ? 1 : 0; }},
      {"Less", kNumbers, true, [](I a, I b) -> I { return a < b ? 1 : 0; }},
      {"GreaterOrEqual", kNumbers, true, [](I a, I b) -> I { return a >= b ? 1 : 0; }},
  };
  Repeat(600, [&] {
    const Row& row = rows[Pick(0, std::ssize(rows) - 1)];
    SCOPED_TRACE(row.name);
    const Tensor a = AnyOperand(AnyOf(row.types), AnyShape());
    const Tensor b = AnyOperand(a.dtype(), a.shape(), 1);
    const std::vector<double> right = Read(b, a.shape());
    std::vector<double> expected = Read(a, a.shape());
    for (size_t i = 0; i < expected.size(); ++i) {
      expected[i] =
          static_cast<double>(row.reference(static_cast<I>(expected[i]), static_cast<I>(right[i])));
    }
    const Output output = AnyOutput(row.predicate ? DType::kBool : a.dtype(), a.shape());
    Expect(Apply(row.name, {&a, &b}, output), a.shape(), expected, output);
  });
}

TEST_P(Strided, UnaryFunctions) {
  const std::vector<std::pair<std::string_view, double (*)(double)>> rows = {
      {"Neg", [](double x) { return -x; }},
      {"Abs", [](double x) { return std::abs(x); }},
      {"Relu", [](double x) { return std::max(x, 0.0); }},
      {"Sign", [](double x) { return std::clamp(x, -1.0, 1.0); }},
  };
  Repeat(150, [&] {
    const auto& [name, reference] = rows[Pick(0, std::ssize(rows) - 1)];
    const DType dtype =
        AnyOf(kSigned | DTypeSet{DType::kFloat32, DType::kFloat64, DType::kBFloat16});
    const Tensor x = AnyView(dtype, AnyShape(), true, -100, 100);
    std::vector<double> expected = Read(x, x.shape());
    std::ranges::transform(expected, expected.begin(), reference);
    const Output output = AnyOutput(dtype, x.shape());
    Expect(Apply(name, {&x}, output), x.shape(), expected, output);
  });
}

TEST_P(Strided, Where) {
  Repeat(150, [&] {
    const Tensor other = AnyView(AnyOf(kAllTypes), AnyShape(), true);
    const Tensor chosen = AnyOperand(other.dtype(), other.shape());
    const Tensor condition = AnyOperand(DType::kBool, other.shape());
    const std::vector<double> flags = Read(condition, other.shape());
    const std::vector<double> values = Read(chosen, other.shape());
    std::vector<double> expected = Read(other, other.shape());
    for (size_t i = 0; i < expected.size(); ++i)
      expected[i] = flags[i] != 0 ? values[i] : expected[i];
    const Output output = AnyOutput(other.dtype(), other.shape());
    Expect(Where(condition, chosen, other, output), other.shape(), expected, output);
  });
}

TEST_P(Strided, AnOutputMayOverlapItsInputs) {
  Repeat(200, [&] {
    const int64_t side = Pick(1, 70);
    const Tensor square = AnyView(AnyOf(kNumbers), {side + 1, side + 1}, false);
    const auto part = [&] {
      Tensor view = Pick(0, 1) == 0 ? square : *Permute(square, {1, 0});
      for (const int64_t axis : {0, 1})
        view =
            *Slice(view, axis, std::array<Range, 3>{{{0, -1}, {1, {}}, {{}, 0, -1}}}[Pick(0, 2)]);
      return view;
    };
    const Tensor a = part();
    const Tensor b = Pick(0, 3) == 0 ? *Slice(part(), 0, {0, 1}) : part();
    const std::vector<double> right = Read(b, a.shape());
    std::vector<double> expected = Read(a, a.shape());
    for (size_t i = 0; i < expected.size(); ++i) expected[i] += right[i];
    const Output output = {.into = Pick(0, 1) == 0 ? a : part()};
    Expect(Add(a, b, output), a.shape(), expected, output);
  });
}

TEST_P(Strided, Reshape) {
  Repeat(100, [&] {
    const Tensor x = AnyView(DType::kInt32, AnyShape(), true);
    Shape shape;
    for (int64_t left = x.size(); left > 1 || shape.empty();
         left /= std::max<int64_t>(shape.back(), 1)) {
      int64_t size = std::min(Pick(1, 12), left);
      while (size != 0 && left % size != 0) ++size;
      shape.push_back(size);
    }
    Expect(eager::Reshape(x, shape), shape, Read(x, x.shape()), {});
  });
}

TEST_P(Strided, Reductions) {
  Repeat(250, [&] {
    const Tensor x = AnyView(AnyOf(kAllTypes), AnyShape(), true, 1);
    Axes over = {Ints(), true};
    Shape kept = x.shape();
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      if (Pick(0, 1) == 0) continue;
      over.axes->push_back(axis - Pick(0, 1) * x.rank());
      kept[axis] = 1;
    }
    // Each result's elements, in row-major order.
    std::vector<std::vector<double>> groups(sluice::Product(kept));
    const std::vector<double> group_of = Read(
        ViewOf(VectorOf(Iota(std::ssize(groups))), {Contiguous(DType::kInt64, kept)}), x.shape());
    const std::vector<double> values = Read(x, x.shape());
    for (size_t i = 0; i < values.size(); ++i)
      groups[static_cast<size_t>(group_of[i])].push_back(values[i]);
    const auto each = [&](const auto& fold) {
      std::vector<double> results(groups.size());
      std::ranges::transform(groups, results.begin(),
                             [&](const auto& group) { return static_cast<double>(fold(group)); });
      return results;
    };
    const auto sum = [](const auto& group) { return std::reduce(group.begin(), group.end()); };

    Expect(Sum(x, over), kept,
           each([&](const auto& group) { return Rounded(sum(group), x.dtype()); }), {});
    if (x.size() == 0) return;
    const Output output = AnyOutput(x.dtype(), kept);
    Expect(Max(x, over, output), kept, each(std::ranges::max), output);
    Expect(Min(x, over), kept, each(std::ranges::min), {});
    Expect(ArgMax(x, over), kept,
           each([](const auto& group) { return std::ranges::max_element(group) - group.begin(); }),
           {});
    Expect(ArgMin(x, over), kept,
           each([](const auto& group) { return std::ranges::min_element(group) - group.begin(); }),
           {});
    Expect(Mean(x, over), kept, each([&](const auto& group) {
             return Rounded(sum(group) / static_cast<double>(group.size()), x.dtype());
           }),
           {});
    if (groups[0].size() > (kFloats.contains(x.dtype()) ? 8 : 16)) return;  // No longer exact.
    Expect(eager::Product(x, over), kept, each([&](const auto& group) {
             return Rounded(std::reduce(group.begin(), group.end(), 1.0, std::multiplies()),
                            x.dtype());
           }),
           {});
  });
}

}  // namespace
}  // namespace sluice::eager
