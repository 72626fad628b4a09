// The kinds of CPU that placement tells apart. Each has its own rates for every kernel.

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace sluice {

enum class CpuClass : uint8_t {
  kAvx2,  // And anything less.
  kAvx512,
  kAvx512Bf16,  // With VNNI and bfloat16.
  kAmx,
};

inline constexpr std::array kCpuClasses = {CpuClass::kAvx2, CpuClass::kAvx512,
                                           CpuClass::kAvx512Bf16, CpuClass::kAmx};

// "avx2", "avx512", "avx512_bf16" or "amx".
std::string_view Name(CpuClass cpu);

// By what the CPU says of itself. Linux may still refuse AMX to the process.
CpuClass ThisCpuClass();

// Tells one model of CPU from another, even where a hypervisor gives both one name.
std::string ThisCpuName();

}  // namespace sluice
