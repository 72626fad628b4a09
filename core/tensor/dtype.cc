#include "core/tensor/dtype.h"

#include <array>

#include "core/tensor/dtype_set.h"

namespace sluice {
namespace {

struct Traits {
  std::string_view name;
  int64_t size;
};

constexpr std::array<Traits, kDTypeCount> kTraits = {{
    {"float32", 4},
    {"float64", 8},
    {"float16", 2},
    {"bfloat16", 2},
    {"int8", 1},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"uint8", 1},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {"bool", 1},
    {"float8e4m3fn", 1},
    {"float8e4m3fnuz", 1},
    {"float8e5m2", 1},
    {"float8e5m2fnuz", 1},
    {"float8e8m0", 1},
    {"float6e2m3", 1},
    {"float6e3m2", 1},
    {"float4e2m1", 1},
    {"int4", 1},
    {"uint4", 1},
    {"int2", 1},
    {"uint2", 1},
    {"string", sizeof(void*)},
    {"sequence", sizeof(void*)},
    {"map", sizeof(void*)},
    {"none", sizeof(void*)},
}};

}  // namespace

std::string_view Name(DType dtype) { return kTraits[static_cast<size_t>(dtype)].name; }

int64_t SizeOf(DType dtype) { return kTraits[static_cast<size_t>(dtype)].size; }

}  // namespace sluice
