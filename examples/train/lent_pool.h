// Stands for the threads that a host program already has: here, a queue and its workers.

#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <queue>
#include <thread>
#include <vector>

#include "core/threading/threads.h"

namespace train {

class LentPool final : public sluice::HostPool {
 public:
  explicit LentPool(int threads) {
    for (int i = 0; i < threads; ++i)
      workers_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
  }

  int NumThreads() const override { return static_cast<int>(workers_.size()); }

  void Schedule(std::function<void()> task) override {
    const std::scoped_lock lock(mutex_);
    tasks_.push(std::move(task));
    ++tasks_given_;
    wake_.notify_one();
  }

  int64_t tasks_given() const { return tasks_given_; }

 private:
  void Work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::queue<std::function<void()>> tasks_;
  std::atomic<int64_t> tasks_given_ = 0;
  std::vector<std::jthread> workers_;  // Last, so that they end first.
};

}  // namespace train
