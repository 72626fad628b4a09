#include "core/threading/team.h"

#include <algorithm>
#include <exception>

#include "core/threading/thread_state.h"

namespace sluice {
namespace {

// Enough that a thread which is late or slow leaves little for the others to wait on.
constexpr int64_t kPiecesPerThread = 8;

}  // namespace

void Team::Configure(const Settings& settings) {
  settings_ = settings;
  if (settings.width > 1 && std::ssize(stretches_) < settings.width) {
    stretches_ = std::vector<Stretch>(settings.width);
  }
}

int Team::width() const { return CurrentRole() == Role::kInLoop ? 1 : settings_.width; }

int Team::WidthFor(const Cost& work) const {
  return ThreadsWorth(work.nanoseconds(), settings_.threshold, width());
}

void Team::ParallelFor(int64_t count, const Cost& each,
                       absl::FunctionRef<void(int64_t, int64_t)> body) {
  if (count <= 0) return;
  const Cost work = each * static_cast<double>(count);
  const int threads = WidthFor(work);
  if (threads == 1) return body(0, count);

  const int64_t worthwhile =
      ThreadsWorth(work.nanoseconds() / threads, 4 * settings_.threshold, kPiecesPerThread);
  const int64_t pieces = std::min(count, threads * worthwhile);
  const auto start = [&](int64_t piece) {
    return count / pieces * piece + std::min(piece, count % pieces);
  };
  ForEach(pieces, threads, [&](int64_t piece, int) { body(start(piece), start(piece + 1)); });
}

void Team::ForEach(int64_t pieces, int threads, absl::FunctionRef<void(int64_t, int)> body) {
  threads = static_cast<int>(std::min<int64_t>({threads, width(), pieces}));
  if (threads <= 1) {
    for (int64_t piece = 0; piece < pieces; ++piece) body(piece, 0);
    return;
  }
  for (int thread = 0; thread < threads; ++thread) {
    stretches_[thread].next.store(pieces * thread / threads, std::memory_order_relaxed);
    stretches_[thread].end = pieces * (thread + 1) / threads;
  }

  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  Fork(threads, [&](int thread) {
    const ScopedRole role(Role::kInLoop);
    const ScopedFloatMode float_mode(settings_.flush_denormals);
    try {
      for (int step = 0; step < threads; ++step) {
        Stretch& stretch = stretches_[(thread + step) % threads];
        while (stretch.next.load(std::memory_order_relaxed) < stretch.end &&
               !failed.load(std::memory_order_relaxed)) {
          const int64_t piece = stretch.next.fetch_add(1, std::memory_order_relaxed);
          if (piece < stretch.end) body(piece, thread);
        }
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace sluice
