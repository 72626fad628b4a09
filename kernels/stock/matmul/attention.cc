// Attention, a few queries of one head at a time, so that their scores stay in the cache.

#include <algorithm>
#include <cmath>

#include "core/iterator/loop_nest.h"
#include "core/ops/standard/groups.h"
#include "core/tensor/storage.h"
#include "kernels/stock/gemm/gemm.h"
#include "kernels/stock/gemm/panels.h"
#include "kernels/stock/matmul/matmul.h"
#include "kernels/stock/normalization/row_loops.h"

namespace sluice {
namespace {

constexpr int64_t kMostRows = 8 * GemmLoops::kTileRows;
constexpr int64_t kScoresInCache = 4096;
constexpr int64_t kPiecesPerThread = 4;
constexpr double kSparesMemory = 0.85;  // Separate steps hold all the scores at once.

// The last two axes.
Layout MatrixOf(const Layout& layout) {
  return {layout.dtype,
          {layout.shape.end() - 2, layout.shape.end()},
          {layout.strides.end() - 2, layout.strides.end()}};
}

// The order in which the kernel reads its operands. The extras of both formulas come last.
enum Reading : uint8_t { kQueries, kKeys, kValues, kFirstExtra };

// Reads each input. Returns them, and last the output, as [heads..., rows, columns].
std::vector<Layout> ReadOperands(const ops::AttentionBlock& attention, KernelBuilder& builder) {
  const MatMulShape& scores = attention.scores;
  std::vector<Layout> layouts;
  const auto add = [&](Input input, int64_t rows, int64_t columns) {
    layouts.push_back(Broadcast(builder.layout(input), scores.WithBatch(rows, columns)));
  };
  const Input queries = builder.layout(attention.queries).strides.back() == 1
                            ? builder.Read(attention.queries)
                            : builder.ReadContiguous(attention.queries);
  add(queries, scores.m, scores.k);
  add(builder.Read(attention.keys), scores.k, scores.n);
  add(builder.Read(attention.values), scores.n, attention.result.n);
  for (const ops::ScoreChange* change : {&attention.before, &attention.after}) {
    for (const Operand extra : change->extras) add(builder.Read(extra), scores.m, scores.n);
  }

  // The heads lie as the queries' do, so that the Transpose and Reshape which join them are views.
  const Ints order = AxisOrder(builder.layout(queries));
  const Shape& shape = attention.outputs[0].shape;
  if (order.size() == shape.size() && order.back() + 1 == std::ssize(shape))
    builder.Produce(Ordered(DType::kFloat32, shape, order));
  layouts.push_back(builder.output());
  return layouts;
}

// The usual formula before the softmax, which the softmax can apply as it reads.
struct ScaleAndMask {
  float scale = 1;
  std::optional<int> mask;  // Among the operands.
};

std::optional<ScaleAndMask> AsScaleAndMask(const ops::ScoreChange& change,
                                           std::span<const Layout> operands) {
  const Formula& formula = change.formula;
  ScaleAndMask result;
  int scores = 0;
  for (int index = formula.inputs(); index < std::ssize(formula.terms()); scores = index++) {
    const Formula::Term& term = formula.terms()[index];
    if (result.mask || term.function == nullptr || term.arguments.size() != 2) return std::nullopt;
    const std::string_view name = term.function->name;
    const size_t side = name != "Div" && term.arguments[1] == scores ? 1 : 0;
    const int other = term.arguments[1 - side];
    if (term.arguments[side] != scores || other == 0 || other >= formula.inputs())
      return std::nullopt;

    const int input = kFirstExtra + other - 1;
    const Operand extra = change.extras[other - 1];
    if (name == "Add" && operands[input].strides.back() == 1) {
      result.mask = input;
    } else if ((name == "Mul" || name == "Div") && scores == 0 && extra.is_constant() &&
               extra.size() == 1) {
      result.scale = static_cast<float>(name == "Mul" ? extra.number() : 1 / extra.number());
      if (!std::isnormal(result.scale)) return std::nullopt;
    } else {
      return std::nullopt;
    }
  }
  return result;
}

// A formula that changes a block of scores in place.
class ScoreLoop {
 public:
  // Its other inputs are the operands from `first` on. Blocks have `rows`, or else `last_rows`.
  ScoreLoop(const Formula& formula, std::span<const Layout> operands, int first, const Shape& block,
            int64_t last_rows)
      : first_(first), count_(formula.inputs() - 1), rows_(block[0]) {
    if (std::ssize(formula.terms()) == formula.inputs()) return;
    std::vector<Layout> layouts(2, Contiguous(DType::kFloat32, block));
    for (const Layout& extra : operands.subspan(first, count_)) layouts.push_back(MatrixOf(extra));
    for (const int64_t rows : {rows_, last_rows}) {
      for (Layout& layout : layouts) layout.shape[0] = rows;
      loops_.emplace_back(formula, layouts);
      if (last_rows == rows_) break;
    }
  }

  void Run(float* scores, int64_t rows, absl::FunctionRef<const std::byte*(int)> operand) const {
    if (loops_.empty()) return;
    std::array<const void*, FormulaLoop::kMaxTerms> inputs;
    inputs[0] = scores;
    for (int i = 0; i < count_; ++i) inputs[1 + i] = operand(first_ + i);
    SerialTeam alone;
    loops_[rows == rows_ ? 0 : 1].Run(std::span(inputs).first(1 + count_), scores, alone);
  }

 private:
  int first_;
  int count_;
  int64_t rows_;
  std::vector<FormulaLoop> loops_;
};

class AttentionKernel {
 public:
  AttentionKernel(const ops::AttentionBlock& attention, KernelBuilder& builder,
                  std::vector<Layout> operands)
      : sizes_(attention.scores),
        width_(attention.result.n),
        rows_(std::min(sizes_.m, std::clamp(kScoresInCache / sizes_.n / GemmLoops::kTileRows *
                                                GemmLoops::kTileRows,
                                            4 * GemmLoops::kTileRows, kMostRows))),
        threads_(builder.team().WidthFor(builder.work())),
        key_panels_(MatrixOf(operands[kKeys]), 0),
        value_panels_(MatrixOf(operands[kValues]), 0),
        key_packer_(key_panels_),
        value_packer_(value_panels_),
        simple_(AsScaleAndMask(attention.before, operands)),
        before_(simple_ ? Formula({DType::kFloat32}) : attention.before.formula, operands,
                kFirstExtra, {rows_, sizes_.n}, (sizes_.m - 1) % rows_ + 1),
        after_(attention.after.formula, operands,
               kFirstExtra + attention.before.formula.inputs() - 1, {rows_, sizes_.n},
               (sizes_.m - 1) % rows_ + 1),
        thread_bytes_(RoundUp(key_panels_.bytes() + value_panels_.bytes() + rows_ * sizes_.n * 4,
                              kAlignment)),
        scratch_(builder.ReserveScratch(threads_ * thread_bytes_)) {
    for (Layout& layout : operands) {
      row_steps_.push_back(layout.strides.end()[-2] * SizeOf(layout.dtype));
      layout.shape.resize(sizes_.batch.size());
      layout.strides.resize(sizes_.batch.size());
    }
    heads_ = MakeLoopNest(operands, Iota(std::ssize(sizes_.batch)));
    // Each part of a head packs the keys and values anew, so heads are cut only to feed the
    // threads.
    if (threads_ > 1)
      parts_ = std::min(CeilDiv(kPiecesPerThread * threads_, CountIterations(heads_)),
                        CeilDiv(sizes_.m, rows_));
  }

  void Run(const Call& call) const {
    call.team.ForEach(CountIterations(heads_) * parts_, threads_, [&](int64_t piece, int thread) {
      RunPart(call, Odometer(heads_, row_steps_.size(), piece / parts_), piece % parts_,
              call.scratch + scratch_ + thread * thread_bytes_);
    });
  }

 private:
  void RunPart(const Call& call, const Odometer& head, int64_t part, std::byte* keys) const {
    std::byte* values = keys + key_panels_.bytes();
    std::byte* scores = values + value_panels_.bytes();
    SerialTeam alone;
    key_packer_.Pack(call.input({kKeys}) + head.offset(kKeys), keys, alone);
    value_packer_.Pack(call.input({kValues}) + head.offset(kValues), values, alone);

    const int64_t blocks = CeilDiv(sizes_.m, rows_);
    for (int64_t block = blocks * part / parts_; block < blocks * (part + 1) / parts_; ++block) {
      const int64_t first = block * rows_;
      const int64_t rows = std::min(rows_, sizes_.m - first);
      const auto offset = [&](size_t index) {
        return head.offset(index) + first * row_steps_[index];
      };
      const auto input = [&](int index) { return call.input({index}) + offset(index); };

      MultiplyRows(loops_, input(kQueries), row_steps_[kQueries], rows,
                   {.depth = sizes_.k,
                    .panels = keys,
                    .columns = sizes_.n,
                    .c = scores,
                    .c_step = sizes_.n});
      auto* weights = reinterpret_cast<float*>(scores);
      Logits logits = {.values = weights};
      if (const std::optional<ScaleAndMask>& simple = simple_) {
        logits.scale = simple->scale;
        logits.mask = simple->mask ? reinterpret_cast<const float*>(input(*simple->mask)) : nullptr;
        logits.mask_step = simple->mask ? row_steps_[*simple->mask] / 4 : 0;
      }
      before_.Run(weights, rows, input);
      ScaledSoftmaxRows(logits, weights, rows, sizes_.n);
      after_.Run(weights, rows, input);
      MultiplyRows(loops_, scores, sizes_.n * 4, rows,
                   {.depth = sizes_.n,
                    .panels = values,
                    .columns = width_,
                    .c = call.output() + offset(row_steps_.size() - 1),
                    .c_step = row_steps_.back() / 4});
    }
  }

  MatMulShape sizes_;
  int64_t width_;
  int64_t rows_;  // Of a block.
  int threads_;
  Panels key_panels_;
  Panels value_panels_;
  Packer key_packer_;
  Packer value_packer_;
  std::optional<ScaleAndMask> simple_;
  ScoreLoop before_;
  ScoreLoop after_;
  int64_t thread_bytes_;
  int64_t scratch_;
  GemmLoops loops_ = FindGemmLoops(DType::kFloat32);
  Offsets row_steps_;
  LoopNest heads_;
  int64_t parts_ = 1;
};

// The scores never leave the cache, so only their arithmetic counts.
Estimate EstimateAttention(const ops::AttentionBlock& attention) {
  const MatMulShape& sizes = attention.scores;
  const auto scores = static_cast<double>(Product(sizes.WithBatch(sizes.m, sizes.n)));
  const auto packed = static_cast<double>(attention.keys.size() + attention.values.size());
  const double formulas = attention.before.formula.cycles() + attention.after.formula.cycles();
  return {.load = Load{.flops = attention.flops,
                       .elements = scores * (1 + formulas / kSoftmaxCycles),
                       .data_bytes = 4 * packed},
          .reluctance = kSparesMemory};
}

Kernel MakeAttention(const ops::AttentionBlock& attention, KernelBuilder& builder) {
  return [kernel = AttentionKernel(attention, builder, ReadOperands(attention, builder))](
             const Call& call) { kernel.Run(call); };
}

}  // namespace

void OfferAttention(Backend& backend) {
  backend.Offer<ops::AttentionBlock>({.name = "attention by blocks",
                                      .estimate = EstimateAttention,
                                      .make = MakeAttention,
                                      .traits = {.widens = true}});
}

}  // namespace sluice
