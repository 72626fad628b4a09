#include "core/ops/ml/predictors.h"

#include <numeric>

#include "kernels/stock/ml/families.h"
#include "kernels/stock/ml/scores.h"

namespace sluice::ml {
namespace {

Estimate EstimateDecide(const Decide& op) {
  return {.work = CostOfRow(op.scoring) * op.raw_scores.shape()[0]};
}

Kernel MakeDecide(const Decide& op, KernelBuilder& builder) {
  const Input raw_scores = builder.ReadContiguous(op.raw_scores);
  const Input labels = builder.ReadContiguous(op.labels);
  return [=, scoring = op.scoring, rows = op.raw_scores.shape()[0]](const Call& call) {
    call.team.ParallelFor(rows, CostOfRow(scoring), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const float* raw = call.input<float>(raw_scores) + row * scoring.columns;
        WriteScores(scoring, raw, call.output<float>(0) + row * scoring.final_columns());
        if (labels) CopyLabel(call.input(labels), ChooseClass(scoring, raw), call.output(1), row);
      }
    });
  };
}

// Turns the chance of each class against each other into one probability for each class: the second
// method of Wu, Lin and Weng (2004), which minimises pQp. It stops as early as LIBSVM does.
class Coupling {
 public:
  explicit Coupling(int64_t classes)
      : classes_(classes), q_(classes * classes), p_(classes), qp_(classes) {}

  // For each two classes in order, the chance that the first wins.
  void Solve(const double* chances, float* probabilities) {
    constexpr int kMostSweeps = 100;
    std::ranges::fill(q_, 0);
    for (int64_t i = 0; i < classes_; ++i) {
      for (int64_t j = i + 1; j < classes_; ++j) {
        const double wins = *chances++;
        const double loses = 1 - wins;
        Q(i)[i] += loses * loses;
        Q(j)[j] += wins * wins;
        Q(i)[j] = Q(j)[i] = -wins * loses;
      }
    }
    std::ranges::fill(p_, 1.0 / classes_);
    for (int sweep = 0; sweep < kMostSweeps && !Converged(); ++sweep) {
      for (int64_t i = 0; i < classes_; ++i) Improve(i);
    }
    std::ranges::copy(p_, probabilities);
  }

 private:
  double* Q(int64_t row) { return &q_[row * classes_]; }
  double TimesP(const double* row) const {
    return std::inner_product(p_.begin(), p_.end(), row, 0.0);
  }

  // At the minimum, every element of Qp is pQp.
  bool Converged() {
    for (int64_t i = 0; i < classes_; ++i) qp_[i] = TimesP(Q(i));
    const double pqp = TimesP(qp_.data());
    return std::ranges::none_of(qp_,
                                [&](double x) { return std::abs(x - pqp) >= 0.005 / classes_; });
  }

  void Improve(int64_t i) {
    const double step = (TimesP(qp_.data()) - qp_[i]) / Q(i)[i];
    p_[i] += step;
    for (int64_t j = 0; j < classes_; ++j) {
      qp_[j] = (qp_[j] + step * Q(i)[j]) / (1 + step);
      p_[j] /= 1 + step;
    }
  }

  int64_t classes_;
  std::vector<double> q_;
  std::vector<double> p_;
  std::vector<double> qp_;
};

Cost CostOfVoting(const Vote& op) {
  const double coupling = op.slopes ? 100.0 * op.intercepts.size() : 0;
  return {.cycles = 2.0 * op.coefficients.size() + coupling};
}

Estimate EstimateVote(const Vote& op) {
  return {.work = CostOfVoting(op) * op.similarities.shape()[0]};
}

class VoteKernel {
 public:
  VoteKernel(const Vote& op, KernelBuilder& builder)
      : similarities_(builder.ReadContiguous(op.similarities)),
        coefficients_(builder.ReadContiguous(op.coefficients)),
        labels_(builder.ReadContiguous(op.labels)),
        intercepts_(builder.ReadContiguous(op.intercepts)),
        slopes_(builder.ReadContiguous(op.slopes)),
        offsets_(builder.ReadContiguous(op.offsets)),
        starts_(op.starts),
        rows_(op.similarities.shape()[0]),
        classes_(op.labels.size()),
        contests_(op.intercepts.size()),
        cost_(CostOfVoting(op)) {}

  void operator()(const Call& call) const {
    call.team.ParallelFor(rows_, cost_, [&](int64_t begin, int64_t end) {
      std::vector<double> margins(contests_);
      Ints wins(classes_);
      Coupling coupling(slopes_ ? classes_ : 0);
      for (int64_t row = begin; row < end; ++row) {
        HoldContests(call, row, margins, wins);
        CopyLabel(call.input(labels_), std::ranges::max_element(wins) - wins.begin(),
                  call.output(0), row);
        if (slopes_) {
          ToChances(call, margins);
          coupling.Solve(margins.data(), call.output<float>(1) + row * classes_);
        } else {
          std::ranges::copy(margins, call.output<float>(1) + row * contests_);
        }
      }
    });
  }

 private:
  void HoldContests(const Call& call, int64_t row, std::span<double> margins, Ints& wins) const {
    const int64_t vectors = starts_.back();
    const float* similarities = call.input<float>(similarities_) + row * vectors;
    // A class's vectors have a coefficient against each other class, in order.
    const auto evidence = [&](int64_t of, int64_t against) {
      const float* coefficients =
          call.input<float>(coefficients_) + (against > of ? against - 1 : against) * vectors;
      return std::transform_reduce(similarities + starts_[of], similarities + starts_[of + 1],
                                   coefficients + starts_[of], 0.0, std::plus<double>(),
                                   std::multiplies<double>());
    };
    std::ranges::fill(wins, 0);
    int64_t contest = 0;
    for (int64_t i = 0; i < classes_; ++i) {
      for (int64_t j = i + 1; j < classes_; ++j, ++contest) {
        margins[contest] =
            evidence(i, j) + evidence(j, i) + call.input<float>(intercepts_)[contest];
        ++wins[margins[contest] > 0 ? i : j];
      }
    }
  }

  // Platt's scaling.
  void ToChances(const Call& call, std::span<double> margins) const {
    constexpr double kLeastChance = 1e-7;
    for (int64_t i = 0; i < contests_; ++i) {
      const double x = margins[i] * call.input<float>(slopes_)[i] + call.input<float>(offsets_)[i];
      margins[i] = std::clamp(Logistic(-x), kLeastChance, 1 - kLeastChance);
    }
  }

  Input similarities_;
  Input coefficients_;
  Input labels_;
  Input intercepts_;
  Input slopes_;
  Input offsets_;
  Ints starts_;
  int64_t rows_;
  int64_t classes_;
  int64_t contests_;
  Cost cost_;
};

Kernel MakeVote(const Vote& op, KernelBuilder& builder) { return VoteKernel(op, builder); }

}  // namespace

void OfferPredictors(Backend& backend) {
  backend.Offer<Decide>({.name = "scores", .estimate = EstimateDecide, .make = MakeDecide});
  backend.Offer<Vote>({.name = "votes", .estimate = EstimateVote, .make = MakeVote});
}

}  // namespace sluice::ml
