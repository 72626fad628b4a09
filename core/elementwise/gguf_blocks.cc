#include "core/elementwise/gguf_blocks.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "core/error/error.h"

namespace sluice {
namespace {

// Its functions take the offset of a field, in bytes.
struct Block {
  const uint8_t* bytes;

  template <class T>
  T Read(int offset) const {
    T value;
    std::memcpy(&value, bytes + offset, sizeof(T));
    return value;
  }

  float Half(int offset) const {
    return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(Read<uint16_t>(offset)));
  }

  int Signed(int offset) const { return Read<int8_t>(offset); }

  // Codes fill the lowest bits of `run` bytes, then their next bits, and at last the next bytes.
  int Code(int offset, int bits, int run, int index) const {
    const int plane = index / run;
    const int planes = 8 / bits;
    return bytes[offset + plane / planes * run + index % run] >> (plane % planes * bits) &
           ((1 << bits) - 1);
  }
};

constexpr std::array<float, 16> kUnevenSteps = {-127, -104, -83, -65, -49, -35, -22, -10,
                                                1,    13,   25,  38,  53,  69,  89,  113};

// Twice the values of float4e2m1, with no negative zero.
constexpr std::array<float, 16> kFloat4Steps = {0, 1,  2,  3,  4,  6,  8,  12,
                                                0, -1, -2, -3, -4, -6, -8, -12};

// Each function from here on gives the value of element `i`.

int FiveBits(Block b, int offset, int i) {
  return b.Code(offset + 4, 4, 16, i) | b.Code(offset, 1, 1, i) << 4;
}

float Q10(Block b, int i) { return b.Code(2, 1, 1, i) != 0 ? b.Half(0) : -b.Half(0); }
float Q20(Block b, int i) { return b.Half(0) * (b.Code(2, 2, 1, i) - 1); }
float Q40(Block b, int i) { return b.Half(0) * (b.Code(2, 4, 16, i) - 8); }
float Q41(Block b, int i) { return b.Half(0) * b.Code(4, 4, 16, i) + b.Half(2); }
float Q50(Block b, int i) { return b.Half(0) * (FiveBits(b, 2, i) - 16); }
float Q51(Block b, int i) { return b.Half(0) * FiveBits(b, 4, i) + b.Half(2); }
float Q80(Block b, int i) { return b.Half(0) * b.Signed(2 + i); }
float Q81(Block b, int i) { return b.Half(0) * b.Signed(4 + i); }
float Q8K(Block b, int i) { return b.Read<float>(0) * b.Signed(4 + i); }

float Q2K(Block b, int i) {
  const int factors = b.bytes[i / 16];
  return b.Half(80) * (factors & 15) * b.Code(16, 2, 32, i) - b.Half(82) * (factors >> 4);
}

float Q3K(Block b, int i) {
  const int factor = b.Code(96, 4, 8, i / 16) | b.Code(104, 2, 4, i / 16) << 4;
  const int code = b.Code(32, 2, 32, i) | b.Code(0, 1, 32, i) << 2;
  return b.Half(108) * (factor - 32) * (code - 4);
}

// Each 32 elements have six bits for their scale, and six for their minimum.
float ScaledByParts(Block b, int i, int code) {
  const int part = i / 32;
  const auto factor = [&](int which) {
    const int own = b.bytes[4 + 4 * which + part % 4];
    return part < 4 ? own & 63 : b.Code(12, 4, 4, 4 * which + part % 4) | (own >> 6) << 4;
  };
  return b.Half(0) * factor(0) * code - b.Half(2) * factor(1);
}

float Q4K(Block b, int i) { return ScaledByParts(b, i, b.Code(16, 4, 32, i)); }

float Q5K(Block b, int i) {
  return ScaledByParts(b, i, b.Code(48, 4, 32, i) | b.Code(16, 1, 32, i) << 4);
}

float Q6K(Block b, int i) {
  const int code = b.Code(0, 4, 64, i) | b.Code(128, 2, 32, i) << 4;
  return b.Half(208) * b.Signed(192 + i / 16) * (code - 32);
}

float Iq4Nl(Block b, int i) { return b.Half(0) * kUnevenSteps[b.Code(2, 4, 16, i)]; }

float Iq4Xs(Block b, int i) {
  const int factor = b.Code(4, 4, 1, i / 32) | b.Code(2, 2, 1, i / 32) << 4;
  return b.Half(0) * (factor - 32) * kUnevenSteps[b.Code(8, 4, 16, i)];
}

// A byte is a fraction with five digits in base 3. They lie in runs of 32, 16 and 4 bytes.
float Tq10(Block b, int i) {
  constexpr std::array kPowers = {1, 3, 9, 27, 81};
  const int offset = i < 160 ? 0 : i < 240 ? 32 : 48;
  const int run = i < 160 ? 32 : i < 240 ? 16 : 4;
  const int place = i - 5 * offset;
  const int fraction = b.bytes[offset + place % run] * kPowers[place / run] % 256;
  const int digit = fraction * 3 / 256;
  return b.Half(52) * (digit - 1);
}

float Tq20(Block b, int i) { return b.Half(64) * (b.Code(0, 2, 32, i) - 1); }

float Mxfp4(Block b, int i) {
  return std::ldexp(1.0F, b.bytes[0] - 128) * kFloat4Steps[b.Code(1, 4, 16, i)];
}

// Each 16 elements have the magnitude of a float8e4m3fn as their scale. Its NaN stands for 0.
float Nvfp4(Block b, int i) {
  const int scale = b.bytes[i / 16] == 127 ? 0 : b.bytes[i / 16] & 127;
  const int exponent = std::max(scale / 8, 1);
  return std::ldexp(static_cast<float>(scale - 8 * (exponent - 1)), exponent - 11) *
         kFloat4Steps[b.Code(4, 4, 8, i)];
}

// With no aliasing, a block's scales are read once.
template <float (*kValue)(Block, int)>
void Decode(const uint8_t* __restrict block, float* __restrict values, int64_t elements) {
  for (int i = 0; i < elements; ++i) values[i] = kValue({block}, i);
}

constexpr auto kFormats = std::to_array<GgufFormat>({
    {"gguf:q1_0", 128, 18, Decode<Q10>},    {"gguf:q2_0", 64, 18, Decode<Q20>},
    {"gguf:q4_0", 32, 18, Decode<Q40>},     {"gguf:q4_1", 32, 20, Decode<Q41>},
    {"gguf:q5_0", 32, 22, Decode<Q50>},     {"gguf:q5_1", 32, 24, Decode<Q51>},
    {"gguf:q8_0", 32, 34, Decode<Q80>},     {"gguf:q8_1", 32, 36, Decode<Q81>},
    {"gguf:q2_k", 256, 84, Decode<Q2K>},    {"gguf:q3_k", 256, 110, Decode<Q3K>},
    {"gguf:q4_k", 256, 144, Decode<Q4K>},   {"gguf:q5_k", 256, 176, Decode<Q5K>},
    {"gguf:q6_k", 256, 210, Decode<Q6K>},   {"gguf:q8_k", 256, 292, Decode<Q8K>},
    {"gguf:iq4_nl", 32, 18, Decode<Iq4Nl>}, {"gguf:iq4_xs", 256, 136, Decode<Iq4Xs>},
    {"gguf:tq1_0", 256, 54, Decode<Tq10>},  {"gguf:tq2_0", 256, 66, Decode<Tq20>},
    {"gguf:mxfp4", 32, 17, Decode<Mxfp4>},  {"gguf:nvfp4", 64, 36, Decode<Nvfp4>},
});

constexpr auto kWithCodebooks =
    std::to_array<std::string_view>({"gguf:iq1_s", "gguf:iq1_m", "gguf:iq2_xxs", "gguf:iq2_xs",
                                     "gguf:iq2_s", "gguf:iq3_xxs", "gguf:iq3_s"});

}  // namespace

const GgufFormat& FindGgufFormat(std::string_view name) {
  if (std::ranges::count(kWithCodebooks, name) > 0)
    Unsupported("the format ", name, ", which needs a codebook");
  const auto* found = std::ranges::find(kFormats, name, &GgufFormat::name);
  Require(found != kFormats.end(), "the format is '", name, "': expected one such as 'gguf:q4_0'");
  return *found;
}

}  // namespace sluice
