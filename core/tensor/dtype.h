// Element types.

#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace sluice {

enum class DType : uint8_t {
  kFloat32,
  kFloat64,
  kFloat16,
  kBFloat16,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kBool,  // One byte, 0 or 1.

  // Each of these has a byte to itself, and lies in its low bits.
  kFloat8E4M3FN,
  kFloat8E4M3FNUZ,
  kFloat8E5M2,
  kFloat8E5M2FNUZ,
  kFloat8E8M0,
  kFloat6E2M3,
  kFloat6E3M2,
  kFloat4E2M1,
  kInt4,
  kUint4,
  kInt2,
  kUint2,

  // Tensor has functions to make and read these. Their bytes are private.
  kString,
  kSequence,
  kMap,
  kNone,  // An optional that is empty. One that is not is just its value.
};

// As NumPy spells it: "float32".
std::string_view Name(DType dtype);

int64_t SizeOf(DType dtype);

template <class T>
constexpr DType DTypeOf() {
  constexpr bool kSigned = std::is_signed_v<T>;
  if constexpr (std::is_same_v<T, bool>) return DType::kBool;
  if constexpr (std::is_same_v<T, float>) return DType::kFloat32;
  if constexpr (std::is_same_v<T, double>) return DType::kFloat64;
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8);
  if constexpr (sizeof(T) == 1) return kSigned ? DType::kInt8 : DType::kUint8;
  if constexpr (sizeof(T) == 2) return kSigned ? DType::kInt16 : DType::kUint16;
  if constexpr (sizeof(T) == 4) return kSigned ? DType::kInt32 : DType::kUint32;
  return kSigned ? DType::kInt64 : DType::kUint64;
}

template <class Sink>
void AbslStringify(Sink& sink, DType dtype) {
  sink.Append(Name(dtype));
}

}  // namespace sluice
