// Times the candidates where they would run: within the model, with its caches as they really are.
//
// It takes several rounds, each a new model that this steers. In a round, every step gets a
// candidate that it has not had yet.

#pragma once

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "core/tuning/timings.h"

namespace sluice {

struct Measurement {
  double ns = 0;
  std::string priced_as;  // With the next two, what bench/fit_rates.py needs. Empty without rates.
  Load load;
  double unrated_ns = 0;  // The part of its estimate that is not from the rates.
};

class Explorer final : public Steering {
 public:
  void Steer(Computation& computation) override;
  Kernel Watch(Kernel kernel, const Computation& computation, const Offer& offer,
               bool is_copy) override;

  // Whether this round's model has a candidate that is new.
  bool is_exploring() const { return !trying_.empty(); }

  // After each run of the model. `slowdown` says how busy the machine was just then, against any
  // fixed measure. Without it the run does not count.
  void EndRun(std::optional<double> slowdown);

  // Once the model is gone.
  void EndRound();

  const std::map<Trial, Measurement>& measurements() const { return measurements_; }

 private:
  struct Account {
    Measurement measurement;
    double ns = 0;  // These two are of the present run.
    int64_t calls = 0;
    std::vector<std::pair<double, double>> samples;  // The slowdown, and the time over that.
  };

  const Offer* Untried(const Computation& computation) const;
  bool HasUntriedParts(const Computation& computation) const;

  std::set<Trial> tried_;
  std::set<Trial> trying_;
  std::map<Trial, Measurement> measurements_;
  std::mutex mutex_;  // Branches may run side by side.
  std::map<Trial, Account> accounts_;
};

}  // namespace sluice
