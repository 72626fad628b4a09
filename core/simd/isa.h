// The instruction sets that stock kernels are compiled for. Include it before any Highway header.
//
// No build flag chooses one: Highway compiles a file once for each, and picks at run time.

#pragma once

#include <cstdint>
#include <string_view>

#include "hwy/detect_compiler_arch.h"

// Each further target would add a third to the compile time, for few users. The kernels keep
// vectors in arrays, which rules out those whose vectors have no size.
#if HWY_ARCH_X86
#define HWY_DISABLED_TARGETS (~(HWY_SSE2 | HWY_AVX2 | HWY_AVX3))
#else
#define HWY_COMPILE_ONLY_STATIC
#endif

namespace sluice {

// The one in use: "sse2", "avx2" or "avx512".
std::string_view IsaName();

// The width of its vectors.
int VectorBytes();

// Whether the CPU sums products of bytes in one instruction, on vectors of that width.
bool HasVnni(int vector_bytes);

// Whether it sums products of bfloat16 in one instruction, on vectors of 64 bytes; and on tiles.
bool HasBFloat16Products();
bool HasAmx();

bool IsAmd();

// So that tests and benchmarks reach the loops for lesser CPUs.
enum class Extension : uint8_t { kNone, kVnni, kAll };
void CapExtensionsForTest(Extension most);

}  // namespace sluice
