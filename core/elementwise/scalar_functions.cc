// Functions for which vector instructions offer nothing.

#include <cmath>
#include <type_traits>

#include "core/elementwise/tables.h"

namespace sluice {
namespace {

template <class T, class Body>
void BinaryLoop(const void* const* arguments, void* result, int64_t count) {
  const auto* a = static_cast<const T*>(arguments[0]);
  const auto* b = static_cast<const T*>(arguments[1]);
  for (int64_t i = 0; i < count; ++i)
    static_cast<T*>(result)[i] = static_cast<T>(Body()(a[i], b[i]));
}

template <class Body, class... T>
void Row(FunctionTable& table, std::string_view name, TypeList<T...>, double cycles,
         Body /*body*/) {
  (table.Add({name, 2, FunctionKind::kUniform, cycles}, DTypeOf<T>(), {&BinaryLoop<T, Body>}), ...);
}

// The least value divided by -1 would trap, so -1 is set apart. Refuses 0.
template <class T>
bool IsMinusOne(T divisor) {
  Require(divisor != 0, "integer division by zero");
  return std::is_signed_v<T> && divisor == static_cast<T>(-1);
}

template <class T>
T Quotient(T a, T b) {
  return static_cast<T>(IsMinusOne(b) ? 0 - static_cast<uint64_t>(a) : a / b);
}

// Has the sign of the dividend, as in C.
template <class T>
T TruncatedRemainder(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else {
    return static_cast<T>(IsMinusOne(b) ? 0 : a % b);
  }
}

// Has the sign of the divisor, as in Python.
template <class T>
T FlooredRemainder(T a, T b) {
  const T remainder = TruncatedRemainder(a, b);
  if constexpr (std::is_floating_point_v<T>) {
    if (remainder == 0) return std::copysign(T{0}, b);
  }
  if constexpr (std::is_signed_v<T>) {
    if (remainder != 0 && (remainder < 0) != (b < 0)) return static_cast<T>(remainder + b);
  }
  return remainder;
}

template <class T>
T IntegerPower(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0) {  // A fraction, which truncates to 0 unless the base is 1 or -1.
      if (IsMinusOne(base)) return exponent % 2 == 0 ? 1 : -1;
      return base == 1 ? 1 : 0;
    }
  }
  uint64_t power = 1;
  for (auto square = static_cast<uint64_t>(base); exponent != 0; exponent /= 2, square *= square) {
    if (exponent % 2 != 0) power *= square;
  }
  return static_cast<T>(power);
}

FunctionTable BuildTable() {
  FunctionTable t;
  Row(t, "Div", kIntegerTypes, 8, [](auto a, auto b) { return Quotient(a, b); });
  Row(t, "Fmod", kNumberTypes, 12, [](auto a, auto b) { return TruncatedRemainder(a, b); });
  Row(t, "Mod", kNumberTypes, 12, [](auto a, auto b) { return FlooredRemainder(a, b); });
  Row(t, "Pow", kFloatTypes, 25, [](auto a, auto b) { return std::pow(a, b); });
  Row(t, "Pow", kIntegerTypes, 25, [](auto a, auto b) { return IntegerPower(a, b); });
  return t;
}

}  // namespace

const FunctionTable& ScalarFunctions() {
  static const auto* const table = new FunctionTable(BuildTable());
  return *table;
}

}  // namespace sluice
