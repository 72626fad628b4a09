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

// Where the leader posts a loop, with one seat for each helper.
class PoolTeam::Board {
 public:
  Board(int seats, std::chrono::microseconds spin) : seats_(seats), spin_(spin) {}

  // Returns true if the seat has no helper, in which case the caller must send one or Vacate() it.
  bool Offer(int seat, const absl::FunctionRef<void(int)>& work) {
    seats_[seat].work = &work;
    seats_[seat].state = kOffered;
    return !seats_[seat].taken && !seats_[seat].taken.exchange(true);
  }

  void Vacate(int seat) { seats_[seat].taken = false; }

  // Withdraws the offer or, if a helper accepted it, waits for the helper to finish.
  void Close(int seat) {
    std::atomic<State>& state = seats_[seat].state;
    if (State expected = kOffered; state.compare_exchange_strong(expected, kIdle)) return;
    if (!SpinUntil([&] { return state == kIdle; }, spin_)) state.wait(kWorking);
  }

  void Help(int index) {
    Seat& seat = seats_[index];
    do {
      while (SpinUntil([&] { return seat.state == kOffered || disbanded_; }, spin_)) {
        if (disbanded_) return;
        if (State expected = kOffered; !seat.state.compare_exchange_strong(expected, kWorking)) {
          continue;
        }
        (*seat.work)(index);
        seat.state = kIdle;
        seat.state.notify_one();
      }
      Vacate(index);
      // An offer made just before that sent for nobody, so look once more.
    } while (seat.state == kOffered && !seat.taken.exchange(true));
  }

  void Disband() { disbanded_ = true; }

 private:
  enum State : int { kIdle, kOffered, kWorking };  // NOLINT(performance-enum-size): a futex word.

  struct alignas(64) Seat {
    std::atomic<State> state = kIdle;
    std::atomic<bool> taken = false;  // A helper is here, or on its way.
    const absl::FunctionRef<void(int)>* work = nullptr;
  };

  std::vector<Seat> seats_;
  const std::chrono::microseconds spin_;
  std::atomic<bool> disbanded_ = false;
};

PoolTeam::PoolTeam(HostPool& pool, int max_width, std::chrono::microseconds spin)
    : pool_(pool), board_(std::make_shared<Board>(max_width, spin)) {}

PoolTeam::~PoolTeam() { board_->Disband(); }

void PoolTeam::Fork(int threads, absl::FunctionRef<void(int)> work) {
  const absl::Cleanup close = [&] {
    for (int seat = 1; seat < threads; ++seat) board_->Close(seat);
  };
  for (int seat = 1; seat < threads; ++seat) {
    if (!board_->Offer(seat, work)) continue;
    absl::Cleanup vacate_if_refused = [&] { board_->Vacate(seat); };
    pool_.Schedule([board = board_, seat] { board->Help(seat); });
    std::move(vacate_if_refused).Cancel();
  }
  work(0);
}

}  // namespace sluice
