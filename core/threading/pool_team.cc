#include "core/threading/pool_team.h"

#include <atomic>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/threading/thread_state.h"

namespace sluice {
namespace {

// Returns whether `ready` came true within `limit`.
bool SpinUntil(absl::FunctionRef<bool()> ready, std::chrono::microseconds limit) {
  if (ready()) return true;
  const auto end = std::chrono::steady_clock::now() + limit;
  while (std::chrono::steady_clock::now() < end) {
    for (int i = 0; i < 16; ++i) {
      if (ready()) return true;
      Relax();
    }
  }
  return false;
}

}  // namespace

// Where the leader posts a loop, with one slot for each helper.
class PoolTeam::Board {
 public:
  Board(int slots, std::chrono::microseconds spin) : slots_(slots), spin_(spin) {}

  // Returns true if the slot has no helper, in which case the caller must send one or Vacate() it.
  bool Offer(int slot, const absl::FunctionRef<void(int)>& work) {
    slots_[slot].work = &work;
    slots_[slot].state = kOffered;
    return !slots_[slot].taken && !slots_[slot].taken.exchange(true);
  }

  void Vacate(int slot) { slots_[slot].taken = false; }

  // Withdraws the offer or, if a helper accepted it, waits for the helper to finish.
  void Close(int slot) {
    std::atomic<State>& state = slots_[slot].state;
    if (State expected = kOffered; state.compare_exchange_strong(expected, kIdle)) return;
    if (!SpinUntil([&] { return state == kIdle; }, spin_)) state.wait(kWorking);
  }

  void Help(int index) {
    Slot& slot = slots_[index];
    do {
      while (SpinUntil([&] { return slot.state == kOffered || disbanded_; }, spin_)) {
        if (disbanded_) return;
        if (State expected = kOffered; !slot.state.compare_exchange_strong(expected, kWorking)) {
          continue;
        }
        (*slot.work)(index);
        slot.state = kIdle;
        slot.state.notify_one();
      }
      Vacate(index);
      // An offer made just before that sent for nobody, so look once more.
    } while (slot.state == kOffered && !slot.taken.exchange(true));
  }

  void Disband() { disbanded_ = true; }

 private:
  enum State : int { kIdle, kOffered, kWorking };  // NOLINT(performance-enum-size): a futex word.

  struct alignas(64) Slot {
    std::atomic<State> state = kIdle;
    std::atomic<bool> taken = false;  // A helper is here, or on its way.
    const absl::FunctionRef<void(int)>* work = nullptr;
  };

  std::vector<Slot> slots_;
  const std::chrono::microseconds spin_;
  std::atomic<bool> disbanded_ = false;
};

PoolTeam::PoolTeam(HostPool& pool, int max_width, std::chrono::microseconds spin)
    : pool_(pool), board_(std::make_shared<Board>(max_width, spin)) {}

PoolTeam::~PoolTeam() { board_->Disband(); }

void PoolTeam::Fork(int threads, absl::FunctionRef<void(int)> work) {
  const absl::Cleanup close = [&] {
    for (int slot = 1; slot < threads; ++slot) board_->Close(slot);
  };
  for (int slot = 1; slot < threads; ++slot) {
    if (!board_->Offer(slot, work)) continue;
    absl::Cleanup vacate_if_refused = [&] { board_->Vacate(slot); };
    pool_.Schedule([board = board_, slot] { board->Help(slot); });
    std::move(vacate_if_refused).Cancel();
  }
  work(0);
}

}  // namespace sluice
