#include "tests/threading/probe.h"

#include <dlfcn.h>

#include <filesystem>
#include <thread>

namespace sluice {
namespace {

thread_local int depth = 0;

void Enter() {
  if (depth++ == 0) ComputingThreads().Enter();
}

void Leave() {
  if (--depth == 0) ComputingThreads().Leave();
}

}  // namespace

void PeakCounter::Enter() {
  const int now = ++now_;
  for (int peak = peak_; peak < now && !peak_.compare_exchange_weak(peak, now);) {
  }
  // Lets in any thread that is able to come, even when there are more of them than cores.
  std::this_thread::sleep_for(std::chrono::microseconds(20));
}

PeakCounter& ComputingThreads() {
  static PeakCounter counter;
  return counter;
}

int LiveThreads() {
  return static_cast<int>(
      std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}));
}

}  // namespace sluice

// NOLINTBEGIN: the linker dictates these names.
extern "C" {

// ScopedRole's constructor and destructor.
void __real__ZN6sluice10ScopedRoleC1ENS_4RoleE(void* self, unsigned char role);
void __real__ZN6sluice10ScopedRoleD1Ev(void* self);

void __wrap__ZN6sluice10ScopedRoleC1ENS_4RoleE(void* self, unsigned char role) {
  __real__ZN6sluice10ScopedRoleC1ENS_4RoleE(self, role);
  sluice::Enter();
}

void __wrap__ZN6sluice10ScopedRoleD1Ev(void* self) {
  sluice::Leave();
  __real__ZN6sluice10ScopedRoleD1Ev(self);
}

void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags) {
  static const auto real =
      reinterpret_cast<decltype(&GOMP_parallel)>(dlsym(RTLD_NEXT, "GOMP_parallel"));
  const bool computing = sluice::depth > 0;
  auto counted = [&] {
    // The region that puts a team to sleep comes after its run, and computes nothing.
    if (!computing) return body(data);
    sluice::Enter();
    body(data);
    sluice::Leave();
  };
  real([](void* closure) { (*static_cast<decltype(counted)*>(closure))(); }, &counted, threads,
       flags);
}

}  // extern "C"
// NOLINTEND
