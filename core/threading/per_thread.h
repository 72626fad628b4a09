// What a thread keeps from one call to the next, such as its scratch memory.

#pragma once

#include <pthread.h>

#include <memory>
#include <new>

namespace sluice {

// The calling thread's own T, of which each `Use` has one. A program may call Sluice from the
// destructors that run as a thread or the process ends, when a thread_local could be gone. This is
// destroyed after those, or else made again.
template <class T, class Use = T>
T& PerThread() {
  static const pthread_key_t key = [] {
    pthread_key_t made;
    if (pthread_key_create(&made, [](void* value) { delete static_cast<T*>(value); }) != 0)
      throw std::bad_alloc();
    return made;
  }();
  if (void* kept = pthread_getspecific(key)) return *static_cast<T*>(kept);
  auto value = std::make_unique<T>();
  if (pthread_setspecific(key, value.get()) != 0) throw std::bad_alloc();
  return *value.release();
}

}  // namespace sluice
