// A back end is a list of candidates: kernels that it offers for the parameters of an op or of a
// fused group. It knows no other back end, and the planner chooses among them all.
//
//   backend.Offer("gather", MakeGather);
//   backend.Offer<Conv>({.name = "Winograd", .estimate = EstimateWinograd, .make = MakeWinograd});

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/backend/kernel_builder.h"
#include "core/backend/precision.h"
#include "core/backend/rates.h"
#include "core/ops/typed_node.h"

namespace sluice {

// What a candidate expects a node to cost, or why it will not take it.
struct Estimate {
  Cost work;  // Threads share it.

  // Of a kernel that has rates, from which the planner adds to `work` and `call_ns`.
  std::optional<Load> load;
  std::string_view priced_as;  // If it shares the rates of another kernel.

  double call_ns = 0;     // On top, in each run.
  double making_ns = 0;   // Once for each plan.
  double reluctance = 1;  // It must be so many times faster to win, for the memory that it takes.

  Precision needs = Precision::kHighest;  // It declines in a session that allows less.
  std::string_view precision;  // Of its arithmetic, where that is not the type of its result.

  // It rounds its first operand to bfloat16, so that may as well be stored so.
  bool reads_narrow = false;

  std::string_view declined;
};

// `why` is a literal, and follows the word "declines:" in a report.
inline Estimate Decline(std::string_view why) { return {.declined = why}; }

// For a product with bfloat16 operands and float32 sums. Those of a bfloat16 model lose nothing by
// it but their denormals.
inline Estimate InBFloat16(Estimate estimate, Operand left) {
  estimate.needs = left.dtype() == DType::kBFloat16 ? Precision::kHigh : Precision::kBFloat16;
  estimate.precision = "bfloat16";
  estimate.reads_narrow = true;
  return estimate;
}

// What a kernel may ask of the run, when the data decides the sizes of its outputs.
class DynamicContext {
 public:
  virtual ~DynamicContext() = default;
  virtual Team& team() = 0;

  // The values that the body captures are supplied.
  virtual std::vector<Tensor> Run(const Subgraph& body, std::vector<Tensor> inputs) = 0;
};

struct CandidateTraits {
  // It computes in float32 where the node is of half precision, and pays for the conversions.
  bool widens = false;

  // It can give its result as bfloat16, and does where KernelBuilder::output() has that type.
  bool writes_narrow = false;

  // Preparing its weights does not pay in a model that runs once.
  bool needs_reuse = false;

  // A failure to make it is the user's to see, unless it is Unsupported(). Otherwise any failure
  // passes the node to the next candidate.
  bool reports_failure = false;

  // The only ops that it is offered for, among those that have its parameters. Empty for all.
  std::vector<std::string_view> ops;
};

// `P` is the struct of parameters.
template <class P>
struct CandidateFor {
  std::string_view name;

  // Unset: the cost of reading and writing each operand once.
  std::function<Estimate(const P&)> estimate;

  // It may still decline, by throwing, where that takes asking a library.
  std::function<Kernel(const P&, KernelBuilder&)> make;

  // In place of `make`, for an op that is SizedByData().
  std::function<std::vector<Tensor>(const P&, DynamicContext&)> compute;

  CandidateTraits traits;
};

using Candidate = CandidateFor<Parameters>;

class Backend {
 public:
  // `name` is for programs to read and `title` for people.
  Backend(std::string name, std::string title) : name_(std::move(name)), title_(std::move(title)) {}

  template <class P>
  void Offer(CandidateFor<P> candidate) {
    Add(typeid(P),
        {candidate.name, Untyped(std::move(candidate.estimate)), Untyped(std::move(candidate.make)),
         Untyped(std::move(candidate.compute)), std::move(candidate.traits)});
  }

  template <class P>
  void Offer(std::string_view name, Kernel (*make)(const P&, KernelBuilder&),
             const CandidateTraits& traits = {}) {
    Offer<P>({.name = name, .make = make, .traits = traits});
  }

  template <class P>
  void Offer(std::string_view name, std::vector<Tensor> (*compute)(const P&, DynamicContext&)) {
    Offer<P>({.name = name, .compute = compute});
  }

  void SetRates(RateTable rates) { rates_ = rates; }

  // Null if that class of CPU has none for the kernel.
  const Rate* RateOf(std::string_view kernel, CpuClass cpu) const;

  const std::string& name() const { return name_; }
  const std::string& title() const { return title_; }

  // In the order offered, which breaks ties.
  absl::InlinedVector<const Candidate*, 8> CandidatesFor(std::type_index kind,
                                                         std::string_view op) const;

 private:
  template <class Result, class P, class... Rest>
  static std::function<Result(const Parameters&, Rest...)> Untyped(
      std::function<Result(const P&, Rest...)> typed) {
    if (!typed) return nullptr;
    return [typed = std::move(typed)](const Parameters& parameters, Rest... rest) {
      return typed(*parameters.As<P>(), rest...);
    };
  }

  void Add(std::type_index kind, Candidate candidate);

  std::string name_;
  std::string title_;
  RateTable rates_ = nullptr;
  std::multimap<std::type_index, Candidate> candidates_;
};

}  // namespace sluice
