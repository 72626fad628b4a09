// RNN, GRU and LSTM with the usual activations. Those mishandle NaN and infinity, so the primitive
// gets only moderate numbers, and a fallback takes the rest.

#include "core/ops/standard/recurrent.h"

#include <algorithm>

#include "core/elementwise/copy.h"
#include "core/elementwise/formula_loop.h"
#include "core/tensor/storage.h"
#include "kernels/onednn/kernels.h"
#include "kernels/onednn/magnitude.h"
#include "kernels/onednn/packed_weights.h"

namespace sluice {
namespace {

using ops::Cell;

constexpr auto kInference = dnnl::prop_kind::forward_inference;

// A call cannot be stopped, and holds the gates of all its steps.
constexpr int64_t kMostRows = 1 << 14;

// For each of oneDNN's gates, which of ONNX's it is.
Ints GatesOf(const Cell& cell) {
  return cell.kind == Cell::kLstm ? Ints{0, 2, 3, 1} : Iota(cell.gates());
}

Descriptor Dense(const Shape& shape) { return DescriptorOf(Contiguous(DType::kFloat32, shape)); }

// [1, directions, depth, gates, hidden]
Shape ShapeOfWeights(const ops::Recurrent& layer, Operand weights) {
  return {1, std::ssize(layer.cells), weights.shape()[2], layer.cells[0].gates(), layer.hidden()};
}

std::shared_ptr<const std::byte> PackGates(const ops::Recurrent& layer, Operand weights,
                                           const Descriptor& chosen, KernelBuilder& builder) {
  const Layout plain = Contiguous(DType::kFloat32, ShapeOfWeights(layer, weights));
  const Ints gates = GatesOf(layer.cells[0]);
  const auto pack = [&](const Tensor& stored, std::byte* packed, Team& team) {
    const Tensor ordered = NewTensor(plain);
    const Shape one_gate = {plain.shape[1], plain.shape[2], layer.hidden()};
    const Strides& from = stored.strides();
    for (int64_t gate = 0; gate < std::ssize(gates); ++gate) {
      CopyInto(ViewOf(stored, {Layout{DType::kFloat32, one_gate, {from[0], from[2], from[1]}},
                               gates[gate] * layer.hidden() * from[1]}),
               ViewOf(ordered,
                      {Layout{DType::kFloat32, one_gate, {plain.strides[1], plain.strides[2], 1}},
                       gate * layer.hidden()}),
               team);
    }
    if (!AllModerate(ordered.data<float>(), ordered.size(), team))
      Fail(absl::StatusCode::kUnimplemented, "a weight is huge or not finite");
    Reorder(DescriptorOf(plain), ordered.data(), chosen, packed, team);
  };
  return builder.Packed(weights, {absl::StrCat("gates ", Dims{gates}, FormatOf(plain, chosen)),
                                  static_cast<int64_t>(chosen.get_size()), pack});
}

// [1, directions, gates, hidden], with the two biases of each gate summed. A candidate that is
// reset after its product has the second apart, as a further gate.
Tensor BiasOf(const ops::Recurrent& layer) {
  const Ints gates = GatesOf(layer.cells[0]);
  const int64_t count = std::ssize(gates);
  const int64_t apart = layer.cells[0].kind == Cell::kGruResetsProducts ? 1 : 0;
  const int64_t hidden = layer.hidden();
  Tensor bias = Zeros(DType::kFloat32, {1, std::ssize(layer.cells), count + apart, hidden});
  if (!layer.bias) return bias;
  const std::vector<float> given = ValuesAs<float>(layer.bias.values());
  for (int64_t row = 0; row < std::ssize(layer.cells) * count; ++row) {
    const int64_t direction = row / count;
    const int64_t gate = row % count;
    const float* first = &given[(2 * direction * count + gates[gate]) * hidden];
    float* sum = bias.data<float>() + (row + direction * apart) * hidden;
    std::copy_n(first, hidden, sum);
    if (gate + 1 == count) sum += apart * hidden;
    std::transform(sum, sum + hidden, first + count * hidden, sum, std::plus());
  }
  return bias;
}

// The weights are in a layout that the primitive chooses, or else in the plain one.
dnnl::primitive_desc Describe(const ops::Recurrent& layer, const Shape& bias_shape, bool chooses) {
  const Cell& cell = layer.cells[0];
  const int64_t directions = std::ssize(layer.cells);
  const auto direction = directions == 2 ? dnnl::rnn_direction::bidirectional_concat
                         : cell.backward ? dnnl::rnn_direction::unidirectional_right2left
                                         : dnnl::rnn_direction::unidirectional_left2right;
  const auto weights = [&](Operand each) {
    const Shape shape = ShapeOfWeights(layer, each);
    return chooses ? AnyLayout(DType::kFloat32, shape) : Dense(shape);
  };
  const Descriptor state = Dense({1, directions, layer.batch(), layer.hidden()});
  const Descriptor h = layer.initial_h ? state : Descriptor();
  const Descriptor x = Dense(layer.x.shape());
  const Descriptor y = Dense({layer.steps(), layer.batch(), directions * layer.hidden()});
  const Descriptor w = weights(layer.w);
  const Descriptor r = weights(layer.r);
  const Descriptor bias = Dense(bias_shape);
  const dnnl::engine& engine = OneDnnEngine();
  const dnnl::primitive_attr attributes = PrimitiveAttributes();
  switch (cell.kind) {
    case Cell::kSimple:
      return dnnl::vanilla_rnn_forward::primitive_desc(engine, kInference,
                                                       dnnl::algorithm::eltwise_tanh, direction, x,
                                                       h, w, r, bias, y, state, attributes, true);
    case Cell::kGru:
      return dnnl::gru_forward::primitive_desc(engine, kInference, direction, x, h, w, r, bias, y,
                                               state, attributes, true);
    case Cell::kGruResetsProducts:
      return dnnl::lbr_gru_forward::primitive_desc(engine, kInference, direction, x, h, w, r, bias,
                                                   y, state, attributes, true);
    default:
      return dnnl::lstm_forward::primitive_desc(engine, kInference, direction, x, h, h, w, r, bias,
                                                y, state, state, attributes, true);
  }
}

class RecurrentKernel {
 public:
  RecurrentKernel(const ops::Recurrent& layer, KernelBuilder& builder)
      : fallback_(builder.MakeFallback()), bias_(BiasOf(layer)) {
    for (const Operand operand : {layer.x, layer.initial_h, layer.initial_c}) {
      if (operand) inputs_.emplace_back(builder.Shared(operand), operand.size());
    }
    if (!AllModerate(bias_.data<float>(), bias_.size(), builder.team()))
      Fail(absl::StatusCode::kUnimplemented, "a bias is huge or not finite");
    builder.Account(BytesOf(bias_.layout()));
    const dnnl::primitive_desc descriptor = MakePrimitive(layer, builder);
    w_ = PackGates(layer, layer.w, descriptor.weights_desc(0), builder);
    r_ = PackGates(layer, layer.r, descriptor.weights_desc(1), builder);

    // It gives the directions side by side for each sequence.
    const Layout y = Ordered(DType::kFloat32, builder.output().shape, Ints{0, 2, 1, 3});
    if (SameOffsets(y, builder.output())) return;
    scratch_ = builder.ReserveScratch(BytesOf(y));
    copy_result_.emplace(y, builder.output());
  }

  void Run(const Call& call) const {
    std::byte* const y = copy_result_ ? call.scratch + scratch_ : call.output();
    std::array<const void*, 9> data = {w_.get(), r_.get(), bias_.data(), y};
    auto* next = std::copy(call.outputs.begin() + 1, call.outputs.end(), &data[4]);
    for (const auto& [input, size] : inputs_) {
      if (!AllModerate(call.input<float>(input), size, call.team)) return fallback_(call);
      *next++ = call.input(input);
    }
    primitive_->Execute(OneDnnThreads(call.team), call, {data.data(), next});
    if (copy_result_) copy_result_->Run(y, call.output(), call.team);
  }

 private:
  dnnl::primitive_desc MakePrimitive(const ops::Recurrent& layer, KernelBuilder& builder) {
    const OneDnnThreads threads(builder.team());
    dnnl::primitive_desc descriptor = Describe(layer, bias_.shape(), /*chooses=*/true);
    RequireOptimized(descriptor);
    // An opaque layout is for one batch size, so each plan would hold a form of its own.
    for (const int index : {0, 1}) {
      if (descriptor.weights_desc(index).get_format_kind() != dnnl::memory::format_kind::blocked)
        descriptor = Describe(layer, bias_.shape(), /*chooses=*/false);
      RequireOptimized(descriptor);
    }
    std::vector<Argument> arguments;
    for (const int id : {DNNL_ARG_WEIGHTS_LAYER, DNNL_ARG_WEIGHTS_ITER, DNNL_ARG_BIAS,
                         DNNL_ARG_DST_LAYER, DNNL_ARG_DST_ITER, DNNL_ARG_DST_ITER_C,
                         DNNL_ARG_SRC_LAYER, DNNL_ARG_SRC_ITER, DNNL_ARG_SRC_ITER_C}) {
      const Descriptor each = descriptor.query_md(dnnl::query::exec_arg_md, id);
      if (!each.is_zero()) arguments.push_back({id, each});
    }
    primitive_ = std::make_shared<const Primitive>(builder, descriptor, std::move(arguments));
    return descriptor;
  }

  Kernel fallback_;
  Tensor bias_;
  std::vector<std::pair<Input, int64_t>> inputs_;  // With their sizes.
  std::shared_ptr<const Primitive> primitive_;
  std::shared_ptr<const std::byte> w_;
  std::shared_ptr<const std::byte> r_;
  int64_t scratch_ = 0;
  std::optional<FormulaLoop> copy_result_;
};

Estimate EstimateRecurrent(const ops::Recurrent& layer) {
  if (layer.x.dtype() != DType::kFloat32) return Decline(kFloat32Only);
  for (const std::string_view why :
       {WhyNotSizes({layer.x, layer.w, layer.r}), WhyNotPacked(layer.w), WhyNotPacked(layer.r)}) {
    if (!why.empty()) return Decline(why);
  }
  if (layer.bias && !layer.bias.is_constant()) return Decline("the bias is not constant");
  if (!std::ranges::all_of(layer.cells, &Cell::is_usual) || layer.cells[0].input_forget ||
      layer.peepholes) {
    return Decline("it is used for the usual cells only");
  }
  if (layer.lengths) return Decline("it takes no sequence_lens");
  if (layer.cells[0].kind == Cell::kLstm && !layer.initial_h != !layer.initial_c)
    return Decline("it takes both initial states or neither");
  if (layer.steps() * layer.batch() > kMostRows) return Decline("the sequences are too long");
  return EstimateCall({.flops = layer.flops,
                       .elements = layer.gate_values(),
                       .weight_bytes = static_cast<double>(layer.w.bytes()),
                       .data_bytes = layer.recalled_bytes()},
                      "recurrent layer");
}

Kernel MakeRecurrent(const ops::Recurrent& layer, KernelBuilder& builder) {
  return [kernel = RecurrentKernel(layer, builder)](const Call& call) { kernel.Run(call); };
}

}  // namespace

void OfferOneDnnRecurrent(Backend& backend) {
  backend.Offer<ops::Recurrent>({.name = "recurrent layer",
                                 .estimate = EstimateRecurrent,
                                 .make = MakeRecurrent,
                                 .traits = {.needs_reuse = true}});
}

}  // namespace sluice
