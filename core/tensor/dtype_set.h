// Sets of element types, and the step from a DType to a C++ type.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "core/error/error.h"
#include "core/tensor/dtype.h"

namespace sluice {

inline constexpr int kDTypeCount = static_cast<int>(DType::kNone) + 1;

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) bits_ |= 1U << static_cast<int>(dtype);
  }

  constexpr bool contains(DType dtype) const { return (bits_ >> static_cast<int>(dtype) & 1) != 0; }

  constexpr DTypeSet operator|(DTypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }

  std::vector<DType> members() const {
    std::vector<DType> result;
    for (int i = 0; i < kDTypeCount; ++i) {
      if (contains(static_cast<DType>(i))) result.push_back(static_cast<DType>(i));
    }
    return result;
  }

  template <class Sink>
  friend void AbslStringify(Sink& sink, DTypeSet set) {
    std::string_view separator;
    for (const DType dtype : set.members()) {
      sink.Append(std::exchange(separator, ", "));
      sink.Append(Name(dtype));
    }
  }

 private:
  uint32_t bits_ = 0;
};

inline constexpr DTypeSet kHalves = {DType::kFloat16, DType::kBFloat16};
inline constexpr DTypeSet kFloats = kHalves | DTypeSet{DType::kFloat32, DType::kFloat64};
inline constexpr DTypeSet kSigned = {DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt64};
inline constexpr DTypeSet kUnsigned = {DType::kUint8, DType::kUint16, DType::kUint32,
                                       DType::kUint64};
inline constexpr DTypeSet kIntegers = kSigned | kUnsigned;
inline constexpr DTypeSet kNumbers = kFloats | kIntegers;
inline constexpr DTypeSet kBools = {DType::kBool};
inline constexpr DTypeSet kAllTypes = kNumbers | kBools;  // All that there is arithmetic for.

inline constexpr DTypeSet kNarrowFloats = {
    DType::kFloat8E4M3FN, DType::kFloat8E4M3FNUZ, DType::kFloat8E5M2, DType::kFloat8E5M2FNUZ,
    DType::kFloat8E8M0,   DType::kFloat6E2M3,     DType::kFloat6E3M2, DType::kFloat4E2M1};
inline constexpr DTypeSet kNarrowIntegers = {DType::kInt4, DType::kUint4, DType::kInt2,
                                             DType::kUint2};
inline constexpr DTypeSet kNarrowTypes = kNarrowFloats | kNarrowIntegers;
inline constexpr DTypeSet kStrings = {DType::kString};
inline constexpr DTypeSet kTensorTypes = kAllTypes | kNarrowTypes | kStrings;

inline constexpr DTypeSet kSequences = {DType::kSequence};
inline constexpr DTypeSet kMaps = {DType::kMap};
inline constexpr DTypeSet kContainers = kSequences | kMaps | DTypeSet{DType::kNone};
inline constexpr DTypeSet kBoxed = kStrings | kContainers;  // See boxed.h.
inline constexpr DTypeSet kAnyValue = kTensorTypes | kContainers;

// The type that arithmetic on `dtype` is done in.
inline DType Widened(DType dtype) { return kHalves.contains(dtype) ? DType::kFloat32 : dtype; }

template <class... T>
struct TypeList {};

template <class... A, class... B>
constexpr TypeList<A..., B...> operator+(TypeList<A...>, TypeList<B...>) {
  return {};
}

inline constexpr TypeList<float, double> kFloatTypes;
inline constexpr TypeList<int8_t, int16_t, int32_t, int64_t> kSignedTypes;
inline constexpr TypeList<uint8_t, uint16_t, uint32_t, uint64_t> kUnsignedTypes;
inline constexpr auto kIntegerTypes = kSignedTypes + kUnsignedTypes;
inline constexpr auto kNumberTypes = kFloatTypes + kIntegerTypes;

// Returns body(T{}) for the T in the list that `dtype` names.
template <class First, class... Rest, class Body>
auto Visit(TypeList<First, Rest...>, DType dtype, const Body& body) {
  if (dtype == DTypeOf<First>()) return body(First{});
  if constexpr (sizeof...(Rest) > 0) {
    return Visit(TypeList<Rest...>{}, dtype, body);
  } else {
    Unsupported("element type ", dtype);
  }
}

// Returns body(T{}) for the unsigned T of `bytes` bytes, for code that only moves elements.
template <class Body>
auto VisitBySize(int64_t bytes, const Body& body) {
  if (bytes == 4) return body(uint32_t{});
  if (bytes == 8) return body(uint64_t{});
  if (bytes == 2) return body(uint16_t{});
  return body(uint8_t{});
}

}  // namespace sluice
