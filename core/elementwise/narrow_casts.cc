#include "core/elementwise/narrow_casts.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "core/tensor/dtype_set.h"

namespace sluice {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kDoubleMantissa = 52;
constexpr int kDoubleBias = 1023;

enum class Kind : uint8_t {
  kUnsignedInteger,
  kSignedInteger,
  kPowerOfTwo,  // No sign and no zero. The last code is NaN.

  // The rest are a sign and a magnitude, with subnormal numbers.
  kFinite,
  kNanIsLast,
  kNanIsNegativeZero,
  kLikeIeee,  // The last exponent is for infinity and NaN.
};

struct Format {
  Kind kind;
  int bits;
  int mantissa_bits = 0;
  int bias = 0;

  int mask() const { return (1 << bits) - 1; }
  int sign() const { return 1 << (bits - 1); }

  // The code of its largest finite number.
  int largest() const {
    if (kind == Kind::kUnsignedInteger) return mask();
    if (kind == Kind::kPowerOfTwo) return mask() - 1;
    if (kind == Kind::kLikeIeee) return sign() - 1 - (1 << mantissa_bits);
    return sign() - (kind == Kind::kNanIsLast ? 2 : 1);
  }
};

// In the order of DType.
constexpr auto kFormats = std::to_array<Format>({
    {Kind::kNanIsLast, 8, 3, 7},           // float8e4m3fn
    {Kind::kNanIsNegativeZero, 8, 3, 8},   // float8e4m3fnuz
    {Kind::kLikeIeee, 8, 2, 15},           // float8e5m2
    {Kind::kNanIsNegativeZero, 8, 2, 16},  // float8e5m2fnuz
    {Kind::kPowerOfTwo, 8, 0, 127},        // float8e8m0
    {Kind::kFinite, 6, 3, 1},              // float6e2m3
    {Kind::kFinite, 6, 2, 3},              // float6e3m2
    {Kind::kFinite, 4, 1, 1},              // float4e2m1
    {Kind::kSignedInteger, 4},
    {Kind::kUnsignedInteger, 4},
    {Kind::kSignedInteger, 2},
    {Kind::kUnsignedInteger, 2},
});

constexpr size_t RowOf(DType narrow) {
  return static_cast<size_t>(narrow) - static_cast<size_t>(DType::kFloat8E4M3FN);
}
static_assert(RowOf(DType::kUint2) + 1 == kFormats.size());

double MagnitudeOf(const Format& format, int code) {
  const int one = 1 << format.mantissa_bits;
  if (code > format.largest())
    return format.kind == Kind::kLikeIeee && code % one == 0 ? kInfinity : kNan;
  const int exponent = std::max(code / one, 1);
  return std::ldexp(code - (exponent - 1) * one, exponent - format.bias - format.mantissa_bits);
}

double ValueOf(const Format& format, int code) {
  const int sign = code & format.sign();
  if (format.kind == Kind::kUnsignedInteger) return code;
  if (format.kind == Kind::kSignedInteger) return code - 2 * sign;
  if (format.kind == Kind::kPowerOfTwo)
    return code > format.largest() ? kNan : std::ldexp(1, code - format.bias);
  if (format.kind == Kind::kNanIsNegativeZero && code == format.sign()) return kNan;
  return std::copysign(MagnitudeOf(format, code - sign), -sign);
}

// By the whole byte, whose high bits mean nothing.
const std::array<float, 256>& ValuesOf(DType narrow) {
  static const auto tables = [] {
    std::array<std::array<float, 256>, kFormats.size()> all;
    for (size_t row = 0; row < all.size(); ++row) {
      for (int byte = 0; byte < 256; ++byte)
        all[row][byte] = static_cast<float>(ValueOf(kFormats[row], byte & kFormats[row].mask()));
    }
    return all;
  }();
  return tables[RowOf(narrow)];
}

int64_t AsBits(double value) { return std::bit_cast<int64_t>(value); }
int ExponentOf(double magnitude) { return (AsBits(magnitude) >> kDoubleMantissa) - kDoubleBias; }

double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(int64_t{exponent + kDoubleBias} << kDoubleMantissa);
}

// The nearest multiple of 2^exponent, as a count. The sum has no bits left for anything finer.
int64_t StepsIn(double magnitude, int exponent) {
  const double large = PowerOfTwo(exponent + kDoubleMantissa);
  return AsBits(magnitude + large) - AsBits(large);
}

int IntegerCode(const Format& format, double value) {
  if (!std::isfinite(value)) return 0;
  const double magnitude = std::abs(value);
  const int64_t whole = StepsIn(magnitude < 0x1p51 ? magnitude : std::fmod(magnitude, 256), 0);
  return (value < 0 ? -whole : whole) & format.mask();
}

int PowerCode(const Format& format, double value) {
  const bool fits =
      value >= PowerOfTwo(-format.bias) && value <= PowerOfTwo(format.largest() - format.bias);
  return fits ? ExponentOf(value) + format.bias : format.mask();
}

int NanCode(const Format& format, int sign) {
  if (format.kind == Kind::kFinite) return 0;
  if (format.kind == Kind::kNanIsNegativeZero) return format.sign();
  // A quiet one, where there is a choice.
  return sign | (format.sign() - (format.kind == Kind::kLikeIeee ? 2 : 1));
}

int FloatCode(const Format& format, double value) {
  const int sign = std::signbit(value) ? format.sign() : 0;
  if (std::isnan(value)) return NanCode(format, sign);
  const double magnitude = std::min(std::abs(value), 0x1p32);
  const int least_exponent = 1 - format.bias;
  const int exponent = std::max(ExponentOf(magnitude), least_exponent);
  const int64_t code = ((exponent - least_exponent) << format.mantissa_bits) +
                       StepsIn(magnitude, exponent - format.mantissa_bits);
  if (code == 0 && format.kind == Kind::kNanIsNegativeZero) return 0;
  if (code <= format.largest()) return sign | code;
  if (format.kind == Kind::kFinite) return sign | format.largest();
  return format.kind == Kind::kLikeIeee ? sign | (format.largest() + 1) : NanCode(format, sign);
}

}  // namespace

int64_t BitsOf(DType dtype) {
  return kNarrowTypes.contains(dtype) ? kFormats[RowOf(dtype)].bits : 8 * SizeOf(dtype);
}

FiniteRange RangeOfNarrow(DType narrow) {
  const Format& format = kFormats[RowOf(narrow)];
  const double most = ValueOf(format, format.largest());
  if (format.kind == Kind::kUnsignedInteger || format.kind == Kind::kPowerOfTwo)
    return {ValueOf(format, 0), most};
  return {format.kind == Kind::kSignedInteger ? -most - 1 : -most, most};
}

template <class Real>
void DecodeNarrow(DType narrow, const uint8_t* codes, Real* values, int64_t count) {
  const std::array<float, 256>& table = ValuesOf(narrow);
  for (int64_t i = 0; i < count; ++i) values[i] = table[codes[i]];
}

template <class Real>
void EncodeNarrow(DType narrow, const Real* values, uint8_t* codes, int64_t count) {
  const Format format = kFormats[RowOf(narrow)];
  if (kNarrowIntegers.contains(narrow)) {
    for (int64_t i = 0; i < count; ++i) codes[i] = IntegerCode(format, values[i]);
  } else if (format.kind == Kind::kPowerOfTwo) {
    for (int64_t i = 0; i < count; ++i) codes[i] = PowerCode(format, values[i]);
  } else {
    for (int64_t i = 0; i < count; ++i) codes[i] = FloatCode(format, values[i]);
  }
}

template void DecodeNarrow(DType, const uint8_t*, float*, int64_t);
template void DecodeNarrow(DType, const uint8_t*, double*, int64_t);
template void EncodeNarrow(DType, const float*, uint8_t*, int64_t);
template void EncodeNarrow(DType, const double*, uint8_t*, int64_t);

}  // namespace sluice
