#include "core/threading/openmp_room.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <latch>
#include <thread>
#include <vector>

namespace sluice {
namespace {

// glibc maps 128 MB to align a new thread's heap, which may take the room of the next one's stack.
// The rest is for OpenMP's own records.
constexpr size_t kHeapBytes = size_t{136} << 20;

struct TrialThread {
  std::latch* all_tried = nullptr;
  pthread_t handle = {};
  int64_t kernel_id = 0;
};

void* WaitForTheOthers(void* argument) {
  auto& thread = *static_cast<TrialThread*>(argument);
  thread.kernel_id = syscall(SYS_gettid);
  thread.all_tried->wait();
  return nullptr;
}

// A thread still counts against the limits for a moment after pthread_join() returns.
void JoinUntilGone(const TrialThread& thread) {
  pthread_join(thread.handle, nullptr);
  while (syscall(SYS_tgkill, getpid(), thread.kernel_id, 0) == 0) std::this_thread::yield();
}

bool TryThreads(int count, size_t stack_bytes) {
  std::latch all_tried(1);
  std::vector<TrialThread> threads(count, {&all_tried});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  int started = 0;
  for (TrialThread& thread : threads) {
    if (pthread_create(&thread.handle, &attributes, WaitForTheOthers, &thread) != 0) break;
    ++started;
  }
  all_tried.count_down();
  for (int i = 0; i < started; ++i) JoinUntilGone(threads[i]);
  pthread_attr_destroy(&attributes);
  return started == count;
}

}  // namespace

std::unique_lock<std::mutex> LockThreadStarts() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

bool HasMemoryForThreads(int count, size_t stack_bytes) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, stack_bytes + kHeapBytes, &bytes)) return false;
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) return false;
  munmap(room, bytes);
  return true;
}

// In this order, since glibc keeps the stacks of the trial.
bool CanStartThreads(int count, size_t stack_bytes) {
  return TryThreads(count, stack_bytes) && HasMemoryForThreads(count, stack_bytes);
}

}  // namespace sluice
