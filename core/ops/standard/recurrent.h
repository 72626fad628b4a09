// The parameters of RNN, GRU and LSTM.

#pragma once

#include <array>
#include <limits>

#include "core/ops/parameters.h"

namespace sluice {
namespace ops {

struct GateFunction {
  enum Kind : uint8_t {
    kSigmoid,
    kTanh,
    kRelu,
    kSoftsign,
    kSoftplus,
    kElu,
    kLeakyRelu,
    kThresholdedRelu,
    kHardSigmoid,
    kAffine,
    kScaledTanh,
  };

  Kind kind = kSigmoid;
  float alpha = 0;
  float beta = 0;
};

// What one direction of a layer does in a step.
struct Cell {
  enum Kind : uint8_t {
    kSimple,
    kGru,                // Its gates are in the order update, reset, candidate.
    kGruResetsProducts,  // The same, with linear_before_reset.
    kLstm,               // Its gates are in the order input, output, forget, candidate.
  };

  Kind kind = kSimple;
  std::array<GateFunction, 3> functions;
  float clip = std::numeric_limits<float>::infinity();
  bool input_forget = false;
  bool backward = false;

  int64_t gates() const { return kind == kSimple ? 1 : kind == kLstm ? 4 : 3; }

  // It has the standard's default functions, and no clip.
  bool is_usual() const {
    const auto is_tanh = [&](int which) { return functions[which].kind == GateFunction::kTanh; };
    if (clip != std::numeric_limits<float>::infinity()) return false;
    if (kind == kSimple) return is_tanh(0);
    return functions[0].kind == GateFunction::kSigmoid && is_tanh(1) &&
           (kind != kLstm || is_tanh(2));
  }
};

// Its outputs are the hidden states of all steps, [steps, directions, batch, hidden], and then the
// last states, which lie as the initial ones do.
struct Recurrent {
  Outputs outputs;
  std::vector<Cell> cells;  // One for each direction.
  Operand x;                // [steps, batch, inputs]
  Operand w;                // [directions, gates * hidden, inputs]
  Operand r;                // [directions, gates * hidden, hidden]

  // These may be left out.
  Operand bias;       // [directions, 2 * gates * hidden]: that of `w`, and then that of `r`.
  Operand lengths;    // [batch]. Past its end, a sequence gives zeros and keeps its state.
  Operand initial_h;  // [directions, batch, hidden], as is the next.
  Operand initial_c;
  Operand peepholes;  // [directions, 3 * hidden]

  double flops = 0;

  int64_t steps() const { return x.shape()[0]; }
  int64_t batch() const { return x.shape()[1]; }
  int64_t inputs() const { return x.shape()[2]; }
  int64_t hidden() const { return r.shape()[2]; }

  // Over all steps, for estimates.
  double gate_values() const {
    return static_cast<double>(cells[0].gates() * Product(outputs[0].shape));
  }
  double recalled_bytes() const {
    return 4 * static_cast<double>(steps()) * static_cast<double>(r.size());
  }
};

}  // namespace ops

class OpDefinition;

// For the LSTM of quantised weights.
OpDefinition& WithLstmAttributes(OpDefinition& definition);

}  // namespace sluice
