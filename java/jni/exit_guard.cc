#include "java/jni/exit_guard.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace sluice::jni {
namespace {

constexpr std::chrono::milliseconds kPatience(200);

std::atomic<int> calls = 0;
std::atomic<bool> exiting = false;

void AwaitCalls(int status, void* /*unused*/) {
  exiting = true;
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (calls > 0) {
    if (std::chrono::steady_clock::now() > deadline) {
      std::fflush(stdout);
      _exit(status);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

Busy::Busy() {
  ++calls;
  if (!exiting) return;
  --calls;
  while (true) pause();
}

Busy::~Busy() { --calls; }

void GuardExit() { on_exit(AwaitCalls, nullptr); }

int SluiceNeverDestroy(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}

}  // namespace sluice::jni
