#include "core/threading/thread_state.h"

#include <sched.h>

#include <array>
#include <utility>

namespace sluice {
namespace {

thread_local Role current_role = Role::kOutside;

#ifdef __x86_64__
constexpr uint64_t kDefaultFloatMode = 0x1F80;  // MXCSR with every exception masked.
constexpr uint64_t kFlushDenormals = 0x8040;    // Its FTZ and DAZ bits.
uint64_t GetFloatMode() { return __builtin_ia32_stmxcsr(); }
void SetFloatMode(uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }
void Pause() { __builtin_ia32_pause(); }
#elif defined(__aarch64__)
constexpr uint64_t kDefaultFloatMode = 0;
constexpr uint64_t kFlushDenormals = 1 << 24;  // FPCR's FZ bit.
uint64_t GetFloatMode() {
  uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void SetFloatMode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
void Pause() { asm volatile("yield"); }
#else
#error "Sluice needs to know this CPU's floating-point control register"
#endif

// One cpu_set_t stops at 1,024 CPUs, and the kernel refuses a mask smaller than its own.
using CpuMask = std::array<cpu_set_t, 8>;

}  // namespace

Role CurrentRole() { return current_role; }

ScopedRole::ScopedRole(Role role) : previous_(std::exchange(current_role, role)) {}

ScopedRole::~ScopedRole() { current_role = previous_; }

ScopedFloatMode::ScopedFloatMode(bool flush_denormals) : previous_(GetFloatMode()) {
  SetFloatMode(kDefaultFloatMode | (flush_denormals ? kFlushDenormals : 0));
}

ScopedFloatMode::~ScopedFloatMode() { SetFloatMode(previous_); }

std::vector<int> Affinity(int thread) {
  CpuMask mask{};
  std::vector<int> cpus;
  if (sched_getaffinity(thread, sizeof(mask), mask.data()) != 0) return cpus;
  const int count = CPU_COUNT_S(sizeof(mask), mask.data());
  for (int cpu = 0; std::ssize(cpus) < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof(mask), mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

void SetAffinity(const std::vector<int>& cpus) {
  if (cpus.empty()) return;
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof(mask), mask.data());
  sched_setaffinity(0, sizeof(mask), mask.data());
}

void Relax() { Pause(); }

}  // namespace sluice
