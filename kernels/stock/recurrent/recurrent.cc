// The inputs of many steps are projected in one product. Each step is then one product with the
// packed recurrent weights, and one pass over the gates. The states live in their outputs.

#include "kernels/stock/recurrent/recurrent.h"

#include <algorithm>
#include <cstring>

#include "core/tensor/storage.h"
#include "core/threading/checkpoint.h"
#include "kernels/stock/gemm/gemm.h"
#include "kernels/stock/gemm/panels.h"
#include "kernels/stock/recurrent/gates.h"

namespace sluice {
namespace {

using ops::Cell;

// Of one projection. A longer sequence takes several, which bounds the memory and lets a run end.
constexpr int64_t kMostRows = 512;

constexpr double kGateCycles = 1;

// The weights [directions, gates * hidden, depth] as [directions, parts, depth, columns].
Panels PanelsOf(const Layout& weights, int64_t parts) {
  const int64_t columns = weights.shape[1] / parts;
  const Strides& strides = weights.strides;
  return {{weights.dtype,
           {weights.shape[0], parts, weights.shape[2], columns},
           {strides[0], strides[1] * columns, strides[2], strides[1]}},
          2};
}

// A product of dense rows, `a_step` elements apart.
Gemm ProductOf(DType dtype, int64_t rows, int64_t a_step, int64_t depth, int64_t columns,
               int64_t c_step, int threads) {
  return {{.dtype = dtype,
           .rows = {{rows, {a_step * SizeOf(dtype)}}},
           .depth = depth,
           .columns = columns,
           .c_step = c_step},
          threads};
}

const std::byte* Offset(const std::byte* start, int64_t bytes) {
  return start == nullptr ? nullptr : start + bytes;
}

class RecurrentKernel {
 public:
  RecurrentKernel(const ops::Recurrent& layer, KernelBuilder& builder)
      : cells_(layer.cells),
        dtype_(builder.dtype(layer.x)),
        steps_(layer.steps()),
        batch_(layer.batch()),
        hidden_(layer.hidden()),
        width_(cells_[0].gates() * hidden_),
        input_bytes_(layer.inputs() * SizeOf(dtype_)),
        state_bytes_(hidden_ * SizeOf(dtype_)),
        gate_bytes_(width_ * SizeOf(dtype_)),
        steps_at_once_(std::max<int64_t>(std::min(steps_, kMostRows / batch_), 1)),
        parts_(cells_[0].kind == Cell::kGru ? 3 : 1),
        x_(builder.ReadContiguous(layer.x)),
        bias_(builder.ReadContiguous(layer.bias)),
        lengths_(builder.Read(layer.lengths, Contiguous(DType::kInt64, {batch_}))),
        initial_{builder.ReadContiguous(layer.initial_h), builder.ReadContiguous(layer.initial_c)},
        peepholes_(builder.ReadContiguous(layer.peepholes)),
        w_panels_(PanelsOf(builder.layout(layer.w), 1)),
        r_panels_(PanelsOf(builder.layout(layer.r), parts_)),
        w_(builder, layer.w, w_panels_),
        r_(builder, layer.r, r_panels_),
        direction_bytes_(RoundUp((steps_at_once_ + 1) * batch_ * gate_bytes_, kAlignment)),
        scratch_(builder.ReserveScratch(std::ssize(cells_) * direction_bytes_)) {
    // Directions need each other in no step, which the threads of one product do.
    const double steps = static_cast<double>(std::max<int64_t>(steps_, 1));
    const int for_a_step = builder.team().WidthFor(builder.work() * (0.5 / steps));
    const bool apart = cells_.size() == 2 && for_a_step <= 2;
    at_once_ = apart ? builder.team().WidthFor(builder.work()) : 1;
    const int threads = at_once_ > 1 ? 1 : builder.threads();

    for (const int64_t count :
         {steps_at_once_, (steps_ + steps_at_once_ - 1) % steps_at_once_ + 1}) {
      projections_.push_back(ProductOf(dtype_, count * batch_, layer.inputs(), layer.inputs(),
                                       width_, width_, threads));
    }
    for (const int64_t a_step : {hidden_, width_})
      recalls_.push_back(
          ProductOf(dtype_, batch_, a_step, hidden_, width_ / parts_, width_, threads));
  }

  void Run(const Call& call) const {
    for (const int64_t length : std::span(call.input<int64_t>(lengths_), lengths_ ? batch_ : 0))
      Require(length >= 0 && length <= steps_, "sequence_lens has ", length, ": expected 0 to ",
              steps_);
    const int64_t all_bytes = std::ssize(cells_) * batch_ * state_bytes_;
    for (size_t state = 0; state + 1 < call.outputs.size(); ++state) {
      std::byte* const target = call.output(1 + state);
      initial_[state] ? std::memcpy(target, call.input(initial_[state]), all_bytes)
                      : std::memset(target, 0, all_bytes);
    }
    const std::byte* const w = w_.Get(call);
    const std::byte* const r = r_.Get(call);
    for (int64_t done = 0; done < steps_; done += steps_at_once_) {
      if (done > 0) OrThrow(Checkpoint());
      call.team.ForEach(std::ssize(cells_), at_once_, [&](int64_t direction, int) {
        RunSteps(call, direction, done, w + direction * w_panels_.matrix_bytes(),
                 r + direction * parts_ * r_panels_.matrix_bytes());
      });
    }
  }

 private:
  void RunSteps(const Call& call, int64_t direction, int64_t done, const std::byte* w,
                const std::byte* r) const {
    const bool backward = cells_[direction].backward;
    const int64_t count = std::min(steps_at_once_, steps_ - done);
    const int64_t first = backward ? steps_ - done - count : done;
    const std::byte* const bias = Offset(call.input(bias_), 2 * direction * gate_bytes_);
    std::byte* const recalled = call.scratch + scratch_ + direction * direction_bytes_;
    std::byte* const projected = recalled + batch_ * gate_bytes_;
    projections_[count == steps_at_once_ ? 0 : 1].Run(
        {call.input(x_) + first * batch_ * input_bytes_, w, projected, bias}, call.team);

    const int64_t states = direction * batch_ * state_bytes_;
    GateRows rows = {.recalled = recalled,
                     .h = call.output(1) + states,
                     .c = call.outputs.size() > 2 ? call.output(2) + states : nullptr,
                     .peepholes = Offset(call.input(peepholes_), 3 * direction * state_bytes_),
                     .hidden = hidden_};
    for (int64_t i = 0; i < count; ++i) {
      const int64_t step = backward ? count - 1 - i : i;
      rows.projected = projected + step * batch_ * gate_bytes_;
      Recall(cells_[direction], rows, r, Offset(bias, gate_bytes_), call.team);
      Advance(call, direction, first + step, rows);
    }
  }

  // `rows` are those of the first sequence, here and below.
  GateRows OfSequence(GateRows rows, int64_t sequence) const {
    rows.projected += sequence * gate_bytes_;
    rows.recalled += sequence * gate_bytes_;
    rows.h += sequence * state_bytes_;
    if (rows.c != nullptr) rows.c += sequence * state_bytes_;
    return rows;
  }

  void Recall(const Cell& cell, const GateRows& rows, const std::byte* r, const std::byte* bias,
              Team& team) const {
    const auto multiply = [&](const Gemm& gemm, const std::byte* a, int64_t part) {
      gemm.Run({a, r + part * r_panels_.matrix_bytes(), rows.recalled + part * state_bytes_,
                Offset(bias, part * state_bytes_)},
               team);
    };
    multiply(recalls_[0], rows.h, 0);
    if (cell.kind != Cell::kGru) return;
    multiply(recalls_[0], rows.h, 1);
    for (int64_t sequence = 0; sequence < batch_; ++sequence)
      gates_.reset(cell, OfSequence(rows, sequence));
    multiply(recalls_[1], rows.recalled + state_bytes_, 2);
  }

  void Advance(const Call& call, int64_t direction, int64_t step, const GateRows& rows) const {
    const auto* const lengths = call.input<int64_t>(lengths_);
    std::byte* const y =
        call.output() + (step * std::ssize(cells_) + direction) * batch_ * state_bytes_;
    const Cost each = {kGateCycles * static_cast<double>(width_)};
    call.team.ParallelFor(batch_, each, [&](int64_t begin, int64_t end) {
      for (int64_t sequence = begin; sequence < end; ++sequence) {
        if (lengths != nullptr && step >= lengths[sequence]) {
          std::memset(y + sequence * state_bytes_, 0, state_bytes_);
          continue;
        }
        const GateRows own = OfSequence(rows, sequence);
        gates_.advance(cells_[direction], own);
        std::memcpy(y + sequence * state_bytes_, own.h, state_bytes_);
      }
    });
  }

  std::vector<Cell> cells_;
  DType dtype_;
  int64_t steps_;
  int64_t batch_;
  int64_t hidden_;
  int64_t width_;
  int64_t input_bytes_;  // These three are of one sequence in one step.
  int64_t state_bytes_;
  int64_t gate_bytes_;
  int64_t steps_at_once_;
  int64_t parts_;  // Of the recurrent weights, which are multiplied apart.
  Input x_;
  Input bias_;
  Input lengths_;
  std::array<Input, 2> initial_;
  Input peepholes_;
  Panels w_panels_;
  Panels r_panels_;
  PackedInput w_;
  PackedInput r_;
  int64_t direction_bytes_;
  int64_t scratch_;
  int at_once_ = 1;                // Directions.
  std::vector<Gemm> projections_;  // Of steps_at_once_ steps, and of the last ones.
  std::vector<Gemm> recalls_;      // Of the states, and of those that were reset.
  GateLoops gates_ = FindGateLoops(dtype_);
};

Estimate EstimateRecurrent(const ops::Recurrent& layer) {
  return {.load = Load{.flops = layer.flops,
                       .elements = layer.gate_values(),
                       .weight_bytes = 4 * static_cast<double>(layer.w.size()),
                       .data_bytes = layer.recalled_bytes()}};
}

Kernel MakeRecurrent(const ops::Recurrent& layer, KernelBuilder& builder) {
  return [kernel = RecurrentKernel(layer, builder)](const Call& call) { kernel.Run(call); };
}

}  // namespace

void OfferRecurrent(Backend& backend) {
  backend.Offer<ops::Recurrent>({.name = "recurrent layer",
                                 .estimate = EstimateRecurrent,
                                 .make = MakeRecurrent,
                                 .traits = {.widens = true}});
}

}  // namespace sluice
