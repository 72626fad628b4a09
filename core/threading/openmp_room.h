// OpenMP aborts the process when it cannot start a thread or allocate for one, so we find out
// beforehand whether it can.

#pragma once

#include <cstddef>
#include <mutex>

namespace sluice {

// Hold it from a check until the threads have started, so that no two callers count the same room.
std::unique_lock<std::mutex> LockThreadStarts();

// Whether the address space has room for the stacks of `count` more threads, and their heaps.
bool HasMemoryForThreads(int count, size_t stack_bytes);

// The same, and whether the system lets that many start.
bool CanStartThreads(int count, size_t stack_bytes);

}  // namespace sluice
