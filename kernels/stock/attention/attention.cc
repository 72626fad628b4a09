// A few queries of one head at a time, so that their scores stay in the cache. Keys that none of
// them can see by its position are skipped.

#include "kernels/stock/attention/attention.h"

#include <algorithm>

#include "core/iterator/loop_nest.h"
#include "core/tensor/storage.h"
#include "kernels/stock/attention/head_matrix.h"
#include "kernels/stock/attention/score_changes.h"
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

// From [..., heads, rows, columns] to [..., heads / group, group, rows, columns].
Layout InGroupsOf(int64_t group, Layout layout) {
  if (group == 1) return layout;
  const int64_t stride = layout.strides.end()[-3];
  layout.shape.end()[-3] /= group;
  layout.strides.end()[-3] *= group;
  layout.shape.insert(layout.shape.end() - 2, group);
  layout.strides.insert(layout.strides.end() - 2, stride);
  return layout;
}

// The kernel's inputs, and where each lies as [heads..., rows, columns].
struct Readings {
  Readings(const ops::AttentionBlock& attention, KernelBuilder& builder) {
    const MatMulShape& scores = attention.scores;
    const auto add = [&](Input input, int64_t rows, int64_t columns) {
      if (!input) return input;
      layouts.push_back(InGroupsOf(
          attention.group, Broadcast(builder.layout(input), scores.WithBatch(rows, columns))));
      return input;
    };
    queries = add(builder.ReadDenseRows(attention.queries), scores.m, scores.k);
    keys = builder.Read(attention.keys);
    values = builder.Read(attention.values);
    if (attention.group == 1) {
      add(keys, scores.k, scores.n);
      add(values, scores.n, attention.result.n);
    } else {
      Ints transposed = Iota(attention.keys.rank());
      std::swap(transposed.end()[-2], transposed.end()[-1]);
      layouts.insert(layouts.end(),
                     {Permuted(builder.layout(keys), transposed), builder.layout(values)});
    }
    if (const std::optional<ops::Sight>& sight = attention.sight) {
      mask = add(builder.ReadDenseRows(sight->mask), scores.m, scores.n);
      first_position = add(builder.Read(sight->first_position), scores.m, 1);
      key_counts = add(builder.Read(sight->key_counts), scores.m, 1);
      sinks = add(builder.Read(sight->sinks), scores.m, 1);
    }
    first_extra = static_cast<int>(layouts.size());
    for (const ops::ScoreChange* change : {&attention.before, &attention.after}) {
      for (const Operand extra : change->extras) add(builder.Read(extra), scores.m, scores.n);
    }

    // The heads lie as the queries' do, so that the Transpose and Reshape which join them are
    // views.
    const Ints order = AxisOrder(builder.layout(queries));
    const Shape& shape = attention.outputs[0].shape;
    if (order.size() == shape.size() && order.back() + 1 == std::ssize(shape))
      builder.Produce(Ordered(DType::kFloat32, shape, order));
    layouts.push_back(InGroupsOf(attention.group, builder.output()));
    if (scores.m == 1 && !scores.batch.empty()) MakeRowsOfSharingHeads();
  }

  // Single queries that share their keys and values then read those once between them.
  void MakeRowsOfSharingHeads() {
    const size_t axis = layouts.back().shape.size() - 3;
    if (layouts[keys.index].strides[axis] != 0 || layouts[values.index].strides[axis] != 0) return;
    for (int index = 0; index < std::ssize(layouts); ++index) {
      Layout& layout = layouts[index];
      if (index != keys.index && index != values.index) {
        layout.shape[axis + 1] = layout.shape[axis];
        layout.strides[axis + 1] = layout.strides[axis];
      }
      layout.shape[axis] = 1;
    }
    positions_per_row = 0;
  }

  Input queries;
  Input keys;
  Input values;
  Input mask;
  Input first_position;
  Input key_counts;
  Input sinks;
  int first_extra = 0;          // Those of both formulas follow.
  std::vector<Layout> layouts;  // By input, and last that of the output.
  int64_t positions_per_row = 1;
};

class AttentionKernel {
 public:
  AttentionKernel(const ops::AttentionBlock& attention, KernelBuilder& builder)
      : in_(attention, builder),
        queries_(in_.layouts.back().shape.end()[-2]),
        depth_(attention.scores.k),
        length_(attention.scores.n),
        width_(attention.result.n),
        rows_(std::min(queries_, std::clamp(kScoresInCache / length_ / GemmLoops::kTileRows *
                                                GemmLoops::kTileRows,
                                            4 * GemmLoops::kTileRows, kMostRows))),
        threads_(builder.team().WidthFor(builder.work())),
        keys_(MatrixOf(in_.layouts[in_.keys.index]), queries_),
        values_(MatrixOf(in_.layouts[in_.values.index]), queries_),
        thread_bytes_(RoundUp(keys_.scratch_bytes() + values_.scratch_bytes() + rows_ * length_ * 4,
                              kAlignment)),
        scratch_(builder.ReserveScratch(threads_ * thread_bytes_)) {
    if (attention.sight) {
      logits_ = {
          .scale = attention.sight->scale, .cap = attention.sight->cap, .hidden_row_is_zero = true};
      window_ = attention.sight->window;
      mask_is_flags_ = in_.mask && attention.sight->mask.dtype() == DType::kBool;
    } else {
      AddFormulas(attention);
    }
    std::vector<Layout> layouts = std::move(in_.layouts);
    const size_t head_axes = layouts.back().shape.size() - 2;
    for (Layout& layout : layouts) {
      row_steps_.push_back(layout.strides.end()[-2] * SizeOf(layout.dtype));
      layout.shape.resize(head_axes);
      layout.strides.resize(head_axes);
    }
    heads_ = MakeLoopNest(layouts, Iota(static_cast<int64_t>(head_axes)));
    // Each part of a head packs the keys and values anew, so heads are cut only to feed the
    // threads.
    if (threads_ > 1) {
      parts_ = std::min(CeilDiv(kPiecesPerThread * threads_, CountIterations(heads_)),
                        CeilDiv(queries_, rows_));
    }
  }

  void Run(const Call& call) const {
    call.team.ForEach(CountIterations(heads_) * parts_, threads_, [&](int64_t piece, int thread) {
      RunPart(call, Odometer(heads_, row_steps_.size(), piece / parts_), piece % parts_,
              call.scratch + scratch_ + thread * thread_bytes_);
    });
  }

 private:
  // Some neighbouring queries of one head.
  struct Block {
    const Call& call;
    const Odometer& head;
    int64_t first_row;
    int64_t rows;
  };

  void AddFormulas(const ops::AttentionBlock& attention) {
    std::vector<Layout> extras;
    for (size_t i = in_.first_extra; i + 1 < in_.layouts.size(); ++i)
      extras.push_back(MatrixOf(in_.layouts[i]));
    const Shape block = {rows_, length_};
    const int64_t last_rows = (queries_ - 1) % rows_ + 1;
    if (const std::optional<ScaleAndMask> simple = AsScaleAndMask(attention.before, extras)) {
      logits_.scale = simple->scale;
      if (simple->mask) in_.mask = {in_.first_extra + *simple->mask};
    } else {
      before_ = ScoreLoop(attention.before.formula, extras, block, last_rows);
    }
    const size_t skipped = attention.before.extras.size();
    first_after_ = in_.first_extra + static_cast<int>(skipped);
    after_ =
        ScoreLoop(attention.after.formula, std::span(extras).subspan(skipped), block, last_rows);
  }

  int64_t OffsetOf(const Block& block, size_t index) const {
    return block.head.offset(index) + block.first_row * row_steps_[index];
  }

  template <class T = std::byte>
  const T* RowsOf(const Block& block, Input input) const {
    return reinterpret_cast<const T*>(block.call.input(input) + OffsetOf(block, input.index));
  }

  void RunPart(const Call& call, const Odometer& head, int64_t part, std::byte* scratch) const {
    const std::byte* keys =
        keys_.Prepare(call.input(in_.keys) + head.offset(in_.keys.index), scratch);
    scratch += keys_.scratch_bytes();
    const std::byte* values =
        values_.Prepare(call.input(in_.values) + head.offset(in_.values.index), scratch);
    auto* scores = reinterpret_cast<float*>(scratch + values_.scratch_bytes());

    const int64_t blocks = CeilDiv(queries_, rows_);
    for (int64_t index = blocks * part / parts_; index < blocks * (part + 1) / parts_; ++index) {
      const Block block = {call, head, index * rows_, std::min(rows_, queries_ - index * rows_)};
      const HeadMatrix::Range of_first = SeenByFirst(block);
      const HeadMatrix::Range seen = SeenByAny(block, of_first);
      keys_.Multiply({RowsOf<float>(block, in_.queries), row_steps_[in_.queries.index] / 4}, keys,
                     {scores, length_}, block.rows, {0, depth_}, seen);
      Weigh(block, of_first, seen, scores);
      std::byte* const result = call.output() + OffsetOf(block, row_steps_.size() - 1);
      values_.Multiply({scores, length_}, values,
                       {reinterpret_cast<float*>(result), row_steps_.back() / 4}, block.rows, seen,
                       {0, width_});
    }
  }

  // It may reach beyond the keys.
  HeadMatrix::Range SeenByFirst(const Block& block) const {
    int64_t position = block.first_row * in_.positions_per_row;
    if (in_.first_position)
      position +=
          std::clamp(*RowsOf<int64_t>(block, in_.first_position), -kMaxElements, kMaxElements);
    return {position - window_.left, position + window_.right + 1};
  }

  HeadMatrix::Range SeenByAny(const Block& block, HeadMatrix::Range of_first) const {
    const int64_t count = in_.key_counts ? *RowsOf<int64_t>(block, in_.key_counts) : length_;
    const int64_t last_end = of_first.end + (block.rows - 1) * in_.positions_per_row;
    const int64_t end = std::clamp<int64_t>(std::min(last_end, count), 0, length_);
    return {std::clamp<int64_t>(of_first.begin, 0, end), end};
  }

  void Weigh(const Block& block, HeadMatrix::Range of_first, HeadMatrix::Range seen,
             float* scores) const {
    Logits logits = logits_;
    logits.values = scores + seen.begin;
    logits.row_step = length_;
    logits.begin = of_first.begin - seen.begin;
    logits.end = of_first.end - seen.begin;
    logits.shift = in_.positions_per_row;
    if (mask_is_flags_) {
      logits.visible = RowsOf<uint8_t>(block, in_.mask) + seen.begin;
    } else if (in_.mask) {
      logits.mask = RowsOf<float>(block, in_.mask) + seen.begin;
    }
    if (in_.mask) logits.mask_step = row_steps_[in_.mask.index] / (mask_is_flags_ ? 1 : 4);
    if (in_.sinks) {
      logits.sinks = RowsOf<float>(block, in_.sinks);
      logits.sink_step = row_steps_[in_.sinks.index] / 4;
    }
    before_.Run(scores, block.rows, [&](int i) { return RowsOf(block, {in_.first_extra + i}); });
    ScaledSoftmaxRows(logits, scores + seen.begin, block.rows, seen.end - seen.begin);
    after_.Run(scores, block.rows, [&](int i) { return RowsOf(block, {first_after_ + i}); });
  }

  Readings in_;
  int64_t queries_;
  int64_t depth_;
  int64_t length_;
  int64_t width_;
  int64_t rows_;  // Of a block.
  int threads_;
  HeadMatrix keys_;
  HeadMatrix values_;
  int64_t thread_bytes_;
  int64_t scratch_;
  Logits logits_;  // What is the same for every block.
  ops::KeyWindow window_;
  bool mask_is_flags_ = false;
  ScoreLoop before_;
  ScoreLoop after_;
  int first_after_ = 0;
  Offsets row_steps_;
  LoopNest heads_;
  int64_t parts_ = 1;
};

// The scores never leave the cache, so only their arithmetic counts.
Estimate EstimateAttention(const ops::AttentionBlock& attention) {
  const MatMulShape& sizes = attention.scores;
  const auto scores = static_cast<double>(Product(sizes.WithBatch(sizes.m, sizes.n)));
  const auto bytes = 4 * static_cast<double>(attention.keys.size() + attention.values.size());
  const bool packs = sizes.m > HeadMatrix::kMostUnpackedQueries;
  const double formulas = attention.before.formula.cycles() + attention.after.formula.cycles();
  return {.work = {.bytes = packs ? 0 : bytes},
          .load = Load{.flops = attention.flops,
                       .elements = scores * (1 + formulas / kSoftmaxCycles),
                       .data_bytes = packs ? bytes : 0},
          .reluctance = kSparesMemory};
}

Kernel MakeAttention(const ops::AttentionBlock& attention, KernelBuilder& builder) {
  return [kernel = AttentionKernel(attention, builder)](const Call& call) { kernel.Run(call); };
}

}  // namespace

void OfferAttention(Backend& backend) {
  backend.Offer<ops::AttentionBlock>({.name = "attention by blocks",
                                      .estimate = EstimateAttention,
                                      .make = MakeAttention,
                                      .traits = {.widens = true}});
}

}  // namespace sluice
