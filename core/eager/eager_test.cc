#include "core/eager/eager.h"

#include <cmath>
#include <limits>

#include "core/elementwise/copy.h"
#include "core/simd/isa.h"
#include "core/tensor/storage.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice::eager {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Bound {
  std::string_view function;
  long double (*exact)(long double);
  double ulps;
};

// The table in docs/eager.md.
constexpr auto kBounds = std::to_array<Bound>({
    {"Exp", expl, 2},
    {"Expm1", expm1l, 4},
    {"Log", logl, 4},
    {"Log1p", log1pl, 4},
    {"Sin", sinl, 4},
    {"Cos", cosl, 4},
    {"Tan", tanl, 6},
    {"Asin", asinl, 4},
    {"Acos", acosl, 4},
    {"Atan", atanl, 4},
    {"Sinh", sinhl, 4},
    {"Cosh", coshl, 4},
    {"Tanh", tanhl, 7},
    {"Asinh", asinhl, 4},
    {"Acosh", acoshl, 4},
    {"Atanh", atanhl, 4},
    {"Erf", erfl, 8},
    {"Sqrt", sqrtl, 0.5},
    {"Sigmoid", [](long double x) { return 1 / (1 + expl(-x)); }, 4},
    {"Softplus", [](long double x) { return std::max(x, 0.0L) + log1pl(expl(-fabsl(x))); }, 4},
});

// Any bit pattern, the ranges that models use, the zeros of sine and cosine, and the special
// values.
template <class T>
std::vector<T> Samples() {
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  std::vector<T> samples = {0,
                            1,
                            -1,
                            static_cast<T>(0.3486448856819828),  // Hard for Expm1.
                            Limits::infinity(),
                            -Limits::infinity(),
                            Limits::quiet_NaN(),
                            Limits::denorm_min(),
                            Limits::max(),
                            Limits::lowest()};
  std::mt19937_64 random(3);
  for (int i = 0; i < 4000; ++i) {
    samples.push_back(std::bit_cast<T>(static_cast<Bits>(random())));
    for (const T range : {1, 10, 110, 750})
      samples.push_back(std::uniform_real_distribution<T>(-range, range)(random));
  }
  for (int quarter = -80; quarter <= 80; ++quarter)
    samples.push_back(static_cast<T>(quarter * std::numbers::pi / 2));
  return samples;
}

template <class T>
void CheckBounds() {
  const std::vector<T> samples = Samples<T>();
  const Tensor x = VectorOf(samples);
  for (const Bound& bound : kBounds) {
    std::vector<long double> exact(samples.size());
    std::ranges::transform(samples, exact.begin(), bound.exact);
    ForEachIsa([&] {
      const Tensor y = OrThrow(Apply(bound.function, {&x}));
      std::pair<double, T> worst = {0, 0};
      for (size_t i = 0; i < samples.size(); ++i) {
        const T actual = y.data<T>()[i];
        const T rounded = static_cast<T>(exact[i]);
        if (actual == rounded || (std::isnan(actual) && std::isnan(rounded))) continue;
        const auto ulps = static_cast<double>(
            fabsl(actual - exact[i]) /
            (std::nextafter(std::abs(rounded), T{INFINITY}) - std::abs(rounded)));
        worst = std::max(worst, {std::isnan(ulps) ? HUGE_VAL : ulps, samples[i]});
      }
      EXPECT_LE(worst.first, bound.ulps) << bound.function << "(" << worst.second << ") in "
                                         << Name(x.dtype()) << " on " << IsaName();
    });
  }
}

TEST(Functions, StayWithinTheirBoundsInFloat32) { CheckBounds<float>(); }
TEST(Functions, StayWithinTheirBoundsInFloat64) { CheckBounds<double>(); }

TEST(Functions, TanhSettlesAtExactlyOne) {
  ForEachIsa([] {
    EXPECT_THAT(Values(*Tanh(Floats({4}, {10, -11, 1e30F, -INFINITY}))), ElementsAre(1, -1, 1, -1));
  });
}

TEST(Functions, ZeroHasTheRightSign) {
  ForEachIsa([] {
    const Tensor zero = Floats({1}, {-0.0F});
    for (const Result& result :
         {Sin(zero), Tan(zero), Expm1(zero), Mod(Filled({1}, 4), Filled({1}, -2))})
      EXPECT_TRUE(std::signbit(Values(*result)[0]));
    EXPECT_FALSE(std::signbit(Values(*Mod(Filled({1}, -4), Filled({1}, 2)))[0]));
  });
}

// Orders and widens by value, not by bits, at both ends of the type's range.
template <class T>
void CheckExtremes() {
  constexpr T kLow = std::numeric_limits<T>::lowest();
  constexpr T kHigh = std::numeric_limits<T>::max();
  std::vector<T> values(67, kLow + 1);
  values[40] = kLow;
  values[66] = kHigh;
  const Tensor x = VectorOf(values);
  const Tensor one = Tensor::Scalar<T>(1);
  const auto at = [](const Result& result, int index) { return result->data<T>()[index]; };
  EXPECT_EQ(at(Min(x), 0), kLow);
  EXPECT_EQ(at(Max(x), 0), kHigh);
  EXPECT_EQ(at(Max(*Slice(x, 0, {0, 66})), 0), T{kLow + 1});
  EXPECT_EQ(at(Minimum(x, one), 40), kLow);
  EXPECT_EQ(at(Maximum(x, one), 66), kHigh);
  EXPECT_THAT(Values(*ArgMax(x)), ElementsAre(66));
  EXPECT_EQ(Values(*Less(x, one))[40], 1);
  EXPECT_EQ(Values(*Greater(x, one))[66], 1);
  const Tensor wide = *Cast(x, DType::kInt64);
  EXPECT_EQ(wide.data<int64_t>()[40], static_cast<int64_t>(kLow));
  EXPECT_EQ(wide.data<int64_t>()[66], static_cast<int64_t>(kHigh));
}

TEST(Functions, HoldAtTheEndsOfEachIntegerType) {
  ForEachIsa([] {
    CheckExtremes<int8_t>();
    CheckExtremes<uint8_t>();
    CheckExtremes<int16_t>();
    CheckExtremes<uint16_t>();
    CheckExtremes<int32_t>();
    CheckExtremes<uint32_t>();
    CheckExtremes<int64_t>();
    CheckExtremes<uint64_t>();
  });
}

TEST(Functions, IntegersWrapAndCastsSaturate) {
  ForEachIsa([] {
    using Bytes = std::vector<int8_t>;
    const Tensor x = VectorOf(Bytes{-128, 127, -7});
    EXPECT_THAT(Values(*Add(x, Tensor::Scalar<int8_t>(1))), ElementsAre(-127, -128, -6));
    EXPECT_THAT(Values(*Div(x, VectorOf(Bytes{-1, -2, 2}))), ElementsAre(-128, -63, -3));
    EXPECT_THAT(Values(*Mod(x, VectorOf(Bytes{-1, -2, 2}))), ElementsAre(0, -1, 1));
    EXPECT_THAT(Values(*ShiftLeft(x, VectorOf(Bytes{1, 8, -1}))), ElementsAre(0, 0, 0));
    EXPECT_THAT(Values(*ShiftRight(x, VectorOf(Bytes{100, 8, 1}))), ElementsAre(-1, 0, -4));
    EXPECT_THAT(Div(x, Tensor::Scalar<int8_t>(0)).status().message(),
                HasSubstr("division by zero"));

    const Tensor floats = Floats({5}, {NAN, -1e20F, INFINITY, -2.7F, 70000});
    EXPECT_THAT(Values(*Cast(floats, DType::kUint8)), ElementsAre(0, 0, 255, 0, 255));
    EXPECT_THAT(Values(*Cast(floats, DType::kInt32)),
                ElementsAre(0, -0x1p31, 0x1p31 - 1, -2, 70000));
    EXPECT_THAT(Values(*Cast(floats, DType::kInt64)), ElementsAre(0, -0x1p63, 0x1p63, -2, 70000));
    EXPECT_EQ(Difference(Floats({5}, {NAN, -INFINITY, INFINITY, -2.69921875F, INFINITY}),
                         AsContiguous(*Cast(floats, DType::kFloat16), DType::kFloat32), 0, 0),
              "");
    EXPECT_THAT(Values(*Cast(Floats({2}, {0x1.01p0F, 0x1.03p0F}), DType::kBFloat16)),
                ElementsAre(1, 0x1.04p0));  // Ties go to even.
  });
}

TEST(Reductions, NanWinsAndAnEmptyAxisHasNoMaximum) {
  const Tensor x = Floats({4}, {1, NAN, 3, NAN});
  for (const Result& result : {Min(x), Max(x), Sum(x), Maximum(x, Tensor::Scalar(0.0F))})
    EXPECT_TRUE(std::isnan(Values(*result).back()));
  EXPECT_THAT(Values(*ArgMax(x)), ElementsAre(1));
  EXPECT_THAT(Values(*ArgMin(x)), ElementsAre(1));
  EXPECT_THAT(Max(Filled({2, 0}, 0)).status().message(), HasSubstr("axis 1 is empty"));
}

TEST(Reductions, SumsArePairwiseAndTheSameOnAnyNumberOfThreads) {
  std::mt19937 random(5);
  const Tensor x = Random({700, 900}, random);
  const Tensor tall = *Reshape(x, {-1, 3});
  const auto sums = [&] {
    std::vector<std::vector<double>> all;
    for (const Tensor& view :
         {x, *Permute(x, {1, 0}), *Slice(x, 1, {.step = -2}), tall, *Slice(tall, 1, {.stop = 2}),
          *Cast(x, DType::kFloat64), *Cast(x, DType::kFloat16)}) {
      for (const Ints& axes : {Ints{0}, Ints{1}, Ints{0, 1}})
        all.push_back(Values(*Sum(view, {axes})));
    }
    return all;
  };
  ForEachIsa([&] {
    ForceParallelLoops(1);
    const auto expected = sums();
    for (const int threads : {2, 3, 8}) {
      ForceParallelLoops(threads);
      EXPECT_TRUE(sums() == expected) << threads;
    }
  });
  // One running total in float32 would be out by several per cent.
  for (const Shape& shape : {Shape{1 << 22, 1}, Shape{1 << 18, 32}}) {
    const double exact = static_cast<double>(0.1F) * static_cast<double>(shape[0]);
    EXPECT_NEAR(Values(*Sum(Filled(shape, 0.1F), {Ints{0}}))[0], exact, exact * 3e-7);
  }
}

TEST(Reductions, EveryElementOfManyShortRowsCountsOnce) {
  ForceParallelLoops(3);
  for (const int64_t columns : {2, 3, 100, 256, 257}) {
    const Shape shape = {3, 1001, columns + 1};
    std::vector<int32_t> values(sluice::Product(shape));
    int64_t sum = 0;
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      const bool is_cut_off = i % shape[2] == columns || i / shape[2] % shape[1] == 1000;
      values[i] = is_cut_off ? 1000 : static_cast<int32_t>(i % 13);
      if (!is_cut_off) sum += values[i];
    }
    for (const DType dtype : {DType::kInt16, DType::kInt64, DType::kFloat32, DType::kFloat64}) {
      const Tensor whole = *Reshape(*Cast(VectorOf(values), dtype), shape);
      const Tensor x = *Slice(*Slice(whole, 2, {.stop = columns}), 1, {.stop = 1000});
      ForEachIsa([&] {
        EXPECT_THAT(Values(*Sum(x)), ElementsAre(sum)) << columns << " " << Name(dtype);
        EXPECT_THAT(Values(*Max(x)), ElementsAre(12)) << columns << " " << Name(dtype);
      });
    }
  }
}

TEST(Functions, GiveTheSameBitsInPlaceAndAtEveryLength) {
  std::mt19937 random(6);
  const Tensor x = Random({700}, random);
  ForEachIsa([&] {
    for (const char* name : {"Exp", "Tanh", "Sigmoid", "Erf", "Gelu", "GeluTanh", "Swish"}) {
      std::vector<double> one_by_one;
      for (int64_t length = 1; length <= x.size(); ++length) {
        const Tensor last = *Slice(x, 0, {.start = length - 1, .stop = length});
        one_by_one.push_back(Values(*Apply(name, {&last}))[0]);
        const Tensor head = *Copy(*Slice(x, 0, {.stop = length}));
        ASSERT_EQ(Values(*Apply(name, {&head}, {.into = head})), one_by_one) << name;
      }
    }
  });
}

TEST(Sizes, ATransposingCopyTooLargeForTheCache) {
  const int64_t rows = 333;
  const int64_t columns = 4100;
  const Tensor x = *Reshape(*Cast(VectorOf(Iota(rows * columns)), DType::kInt32), {rows, columns});
  std::vector<double> expected(x.size());
  for (int64_t i = 0; i < x.size(); ++i) {
    const int64_t source = i % rows * columns + i / rows;
    expected[i] = static_cast<double>(source);
  }
  ForEachIsa(
      [&] { EXPECT_TRUE(Values(*Copy(*Permute(x, {1, 0}), {.contiguous = true})) == expected); });
}

TEST(Sizes, MoreElementsThanAnInt32Counts) {
  OrThrow(ConfigureThreads({}));
  const int64_t rows = (1 << 15) + 1;
  const Tensor row = Zeros(DType::kUint8, {1 << 16});
  const Tensor column = Zeros(DType::kUint8, {rows, 1});
  row.data<uint8_t>()[77] = 3;
  column.data<uint8_t>()[rows - 1] = 4;
  const Tensor sum = *Add(row, column);
  EXPECT_EQ(sum.data<uint8_t>()[((rows - 1) << 16) + 77], 7);
  EXPECT_THAT(Values(*Max(sum)), ElementsAre(7));
  EXPECT_THAT(Values(*ArgMax(sum)), ElementsAre(((rows - 1) << 16) + 77));
}

TEST(Outputs, ANewResultKeepsItsInputsOrder) {
  const Tensor x = *Permute(Filled({2, 3, 4}, 1), {2, 0, 1});
  EXPECT_EQ(Mul(Tensor::Scalar(2.0F), x)->strides(), x.strides());
  EXPECT_THAT(Copy(x, {.contiguous = true})->strides(), ElementsAre(6, 3, 1));
  EXPECT_THAT(Sum(x, {Ints{1}})->strides(), ElementsAre(1, 4));
}

TEST(Outputs, WrappedMemoryIsUsedInPlace) {
  std::vector<float> memory = {0, 1, 2, 3};
  const Tensor a = *Tensor::Wrap(memory.data(), DType::kFloat32, {2, 2});
  ASSERT_TRUE(Add(a, *Permute(a, {1, 0}), {.into = a}).ok());
  EXPECT_THAT(memory, ElementsAre(0, 3, 3, 6));
}

TEST(Outputs, AReductionOrACastMayOverlapItsInput) {
  const Tensor x = Floats({2, 3}, {1, 2, 3, 4, 5, 6});
  ASSERT_TRUE(Sum(x, {Ints{1}}, {.into = *Tensor::Wrap(x.data<float>() + 4, x.dtype(), {2})}).ok());
  EXPECT_THAT(Values(x), ElementsAre(1, 2, 3, 4, 6, 15));

  const Tensor wide = Zeros(DType::kInt32, {20'000});
  const Tensor narrow = *Tensor::Wrap(wide.data(), DType::kInt8, wide.shape());
  std::ranges::fill(narrow.values<int8_t>(), -3);
  ASSERT_TRUE(Cast(narrow, DType::kInt32, {.into = wide}).ok());
  EXPECT_THAT(Values(wide), testing::Each(-3));
}

TEST(Errors, NameTheirCause) {
  const Tensor x = Filled({2, 3}, 1);
  const auto message = [](const Result& result) { return std::string(result.status().message()); };
  EXPECT_THAT(message(Neg(x, {.into = *Expand(Filled({3}, 0), {2, 3})})),
              HasSubstr("overlaps itself"));
  EXPECT_THAT(message(Neg(x, {.into = *Tensor::Wrap(x.data(), DType::kFloat32, {2, 3}, {2, 1})})),
              HasSubstr("overlaps itself"));
  EXPECT_THAT(message(Neg(x, {.into = Filled({3, 2}, 0)})), HasSubstr("expected float32[2, 3]"));
  EXPECT_THAT(message(Add(x, Filled({2}, 0))), HasSubstr("[2, 3] and [2] do not broadcast"));
  EXPECT_THAT(message(Add(x, Tensor::Scalar(1.0))), HasSubstr("float32 and float64"));
  EXPECT_THAT(message(And(x, x)), HasSubstr("does not take float32"));
  EXPECT_THAT(message(Sum(x, {Ints{2}})), HasSubstr("axis 2 is out of range"));
  EXPECT_THAT(message(Slice(x, 0, {.step = 0})), HasSubstr("step"));
  EXPECT_THAT(message(Permute(x, {0, 0})), HasSubstr("repeat"));
  EXPECT_THAT(message(Reshape(x, {4, -1})), HasSubstr("cannot give 6 elements"));
  EXPECT_THAT(message(Tensor::Allocate(DType::kInt8, {-1})), HasSubstr("negative"));
}

}  // namespace
}  // namespace sluice::eager
