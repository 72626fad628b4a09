#include "core/elementwise/function.h"

#include <cstring>

#include "core/elementwise/tables.h"

namespace sluice {

DTypeSet Function::types() const {
  DTypeSet set;
  for (const DType dtype : kAllTypes.members()) {
    if (by_type[static_cast<int>(Widened(dtype))].loop != nullptr) set = set | DTypeSet{dtype};
  }
  return set;
}

const Function& FindFunction(std::string_view name) {
  for (const FunctionTable* table : {&VectorArithmetic(), &VectorMath(), &ScalarFunctions()}) {
    if (const auto row = table->rows().find(name); row != table->rows().end()) return row->second;
  }
  Unsupported("elementwise function ", name);
}

TypedFunction FindCast(DType from, DType to) {
  const TypedFunction vectorised = VectorCast(from, to);
  return vectorised.loop != nullptr ? vectorised : ScalarCast(from, to);
}

// Finishing the last vector here, once, halves the code that each function compiles to.
void CallFunction(TypedFunction function, std::span<const int64_t> sizes,
                  const void* const* arguments, void* result, int64_t count) {
  const int64_t whole = count & -function.lanes;
  if (whole > 0) function.loop(arguments, result, whole);
  if (whole == count) return;

  constexpr int kVectorBytes = 64;
  constexpr int kHarmless = 0x3F;  // In every type, a number that is normal and not zero.
  alignas(kVectorBytes) std::array<std::array<std::byte, kVectorBytes>, kMaxArity + 1> padded;
  std::memset(padded.data(), kHarmless, sizeof(padded));
  const std::array<const void*, kMaxArity> tails = {&padded[0], &padded[1], &padded[2]};
  for (size_t i = 0; i + 1 < sizes.size(); ++i) {
    std::memcpy(&padded[i], static_cast<const std::byte*>(arguments[i]) + whole * sizes[i],
                (count - whole) * sizes[i]);
  }
  function.loop(tails.data(), &padded.back(), function.lanes);
  std::memcpy(static_cast<std::byte*>(result) + whole * sizes.back(), &padded.back(),
              (count - whole) * sizes.back());
}

}  // namespace sluice
