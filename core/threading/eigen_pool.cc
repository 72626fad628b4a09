#include "core/threading/eigen_pool.h"

#include <pthread.h>

#include <Eigen/ThreadPool>
#include <future>
#include <system_error>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/threading/thread_state.h"

namespace sluice {
namespace {

// Eigen's workers leave only when all of them are idle, so one that cannot start would keep the
// others for ever. Here none enters the pool until all have started. Cancel() is no way out: it
// misses a worker that is just going to sleep.
struct Environment : Eigen::StlThreadEnvironment {
  struct EnvThread {
    std::jthread thread;
    void OnCancel() {}
  };

  EnvThread* CreateThread(std::function<void()> loop) const {
    try {
      return new EnvThread{std::jthread([loop = std::move(loop), cpus = *cpus, go = all_started] {
        pthread_setname_np(pthread_self(), "sluice-pool");
        SetAffinity(cpus);  // Rather than the mask of whichever caller came first.
        if (go.get()) loop();
      })};
    } catch (const std::system_error& error) {
      *failure = error.code();
    } catch (const std::bad_alloc&) {
      *failure = std::make_error_code(std::errc::not_enough_memory);
    }
    return nullptr;
  }

  const std::vector<int>* cpus = nullptr;
  std::error_code* failure = nullptr;
  std::shared_future<bool> all_started;
};

class EigenPool final : public HostPool {
 public:
  // Eigen bounds its spinning by a count; PoolTeam does the spinning instead, bounded by time.
  EigenPool(int threads, const Environment& environment)
      : pool_(threads, /*allow_spinning=*/false, environment) {}

  int NumThreads() const override { return pool_.NumThreads(); }
  void Schedule(std::function<void()> task) override { pool_.Schedule(std::move(task)); }

 private:
  Eigen::ThreadPoolTempl<Environment> pool_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<HostPool>> StartEigenPool(int threads,
                                                         const std::vector<int>& cpus) {
  std::error_code failure;
  std::promise<bool> all_started;
  auto pool = std::make_shared<EigenPool>(
      threads, Environment{{}, &cpus, &failure, all_started.get_future()});
  all_started.set_value(!failure);
  if (failure)
    return absl::ResourceExhaustedError(absl::StrCat("cannot start a thread: ", failure.message()));
  return pool;
}

}  // namespace sluice
