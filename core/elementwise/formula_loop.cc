#include "core/elementwise/formula_loop.h"

#include <algorithm>
#include <cstdlib>

#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr int64_t kShortRow = 96;
constexpr int64_t kFewestTiles = 16;  // For the threads to share.
constexpr int64_t kMostLengthening = 16;

// The buffers of one tile should share the first-level cache.
int64_t TileElements(const Formula& formula) { return formula.terms().size() <= 3 ? 2048 : 512; }

Formula CastFormula(DType from, DType to) {
  Formula formula({from});
  formula.Cast(0, to);
  return formula;
}

double GatherCycles(TileSteps steps, int64_t element_size) {
  const bool vectorised = steps.row == element_size ||
                          (steps.column >= -element_size && steps.column <= 2 * element_size);
  return vectorised ? 0.4 : 1.5;
}

}  // namespace

FormulaLoop::FormulaLoop(const Layout& source, const Layout& target)
    : FormulaLoop(CastFormula(source.dtype, target.dtype), std::array{target, source}) {}

FormulaLoop::FormulaLoop(const Formula& formula, std::span<const Layout> layouts)
    : iterator_(layouts, TileElements(formula)), inputs_(formula.inputs()) {
  const std::vector<Formula::Term>& terms = formula.terms();
  Require(terms.size() <= kMaxTerms, "a formula may have at most ", kMaxTerms, " terms");
  for (const Formula::Term& term : std::span(terms).subspan(inputs_)) {
    Instruction& instruction = instructions_.emplace_back();
    const DType argument_type = terms[term.arguments.back()].dtype;
    instruction.function = term.function != nullptr
                               ? term.function->by_type[static_cast<int>(argument_type)]
                               : FindCast(argument_type, term.dtype);
    for (const int argument : term.arguments) {
      instruction.arguments[instruction.arity] = argument;
      instruction.sizes[instruction.arity++] = SizeOf(terms[argument].dtype);
    }
    instruction.sizes[instruction.arity] = SizeOf(term.dtype);
  }
  PlaceSlots(formula);
  stepped_ = CanStep();
  // With no buffer to keep in the cache, longer tiles save the steps between them.
  if (const int64_t longer = std::min(iterator_.tiles() / kFewestTiles, kMostLengthening);
      (buffer_bytes_ == 0 || stepped_) && longer > 1) {
    iterator_ = Iterator(layouts, longer * TileElements(formula));
    PlaceSlots(formula);
  }
}

void FormulaLoop::PlaceSlots(const Formula& formula) {
  const TileSize tile = iterator_.largest_tile();
  joins_rows_ = tile.rows > 1 && tile.columns < kShortRow;
  Cost element_cost = {.cycles = formula.cycles()};

  slots_.resize(formula.terms().size());
  for (int term = 0; term < std::ssize(slots_); ++term) {
    Slot& slot = slots_[term];
    slot.element_size = SizeOf(formula.terms()[term].dtype);
    slot.operand = term < inputs_ ? term + 1 : term + 1 == std::ssize(slots_) ? 0 : -1;
    const int64_t row_bytes = tile.columns * slot.element_size;
    int64_t bytes = row_bytes * (joins_rows_ ? tile.rows : 1);  // A term lasts for one call.

    if (slot.operand >= 0) {
      const TileSteps steps = iterator_.steps(slot.operand);
      if (steps.column != 0) element_cost.bytes += static_cast<double>(slot.element_size);
      if (steps.column == slot.element_size && (!joins_rows_ || steps.row == row_bytes)) {
        slot.row_step = steps.row;
        continue;
      }
      if (steps.column != 0) element_cost.cycles += GatherCycles(steps, slot.element_size);
      // The extra line keeps rows whose length is a power of two out of each other's cache sets.
      slot.row_step = joins_rows_ ? row_bytes : RoundUp(row_bytes, kAlignment) + kAlignment;
      bytes = slot.row_step * tile.rows;
    }
    slot.buffer = buffer_bytes_;
    buffer_bytes_ += RoundUp(bytes, kAlignment) + kAlignment;
  }
  if (instructions_.empty()) element_cost.bytes *= 2;
  tile_cost_ = element_cost * static_cast<double>(tile.rows * tile.columns);
}

bool FormulaLoop::CanStep() const {
  if (instructions_.size() != 1 || instructions_[0].function.stepped == nullptr) return false;
  if (joins_rows_ || iterator_.transposes() || slots_.back().buffer >= 0) return false;
  return std::ranges::any_of(std::span(slots_).first(inputs_), [&](const Slot& slot) {
    return std::abs(iterator_.steps(slot.operand).column) > slot.element_size;
  });
}

void FormulaLoop::Run(std::span<const void* const> inputs, void* output, Team& team) const {
  team.ParallelFor(iterator_.tiles(), tile_cost_, [&](int64_t begin, int64_t end) {
    stepped_ ? RunStepped(begin, end, inputs, output) : RunTiles(begin, end, inputs, output);
  });
}

void FormulaLoop::RunStepped(int64_t begin, int64_t end, std::span<const void* const> inputs,
                             void* output) const {
  const Instruction& only = instructions_[0];
  iterator_.ForEachTile(begin, end, [&](TileSize size, std::span<const int64_t> offsets) {
    for (int64_t row = 0; row < size.rows; ++row) {
      const auto offset = [&](int operand) {
        return offsets[operand] + row * iterator_.steps(operand).row;
      };
      const auto argument = [&](int term) -> SteppedArgument {
        return {static_cast<const std::byte*>(inputs[term]) + offset(term + 1),
                iterator_.steps(term + 1).column / slots_[term].element_size};
      };
      only.function.stepped(argument(only.arguments[0]), argument(only.arguments[1]),
                            static_cast<std::byte*>(output) + offset(0), size.columns);
    }
  });
}

void FormulaLoop::RunTiles(int64_t begin, int64_t end, std::span<const void* const> inputs,
                           void* output) const {
  std::byte* const buffer = TileBuffer(buffer_bytes_);
  std::array<std::byte*, kMaxTerms> tiles;
  for (size_t term = 0; term < slots_.size(); ++term) {
    if (slots_[term].buffer >= 0) tiles[term] = buffer + slots_[term].buffer;
  }
  // A broadcast operand's tile is often the one that its buffer already holds.
  struct Gathered {
    const std::byte* source;
    TileSize size;
  };
  absl::InlinedVector<Gathered, 8> gathered(inputs_);
  const Slot& result = slots_.back();
  std::byte*& result_tile = tiles[slots_.size() - 1];

  iterator_.ForEachTile(begin, end, [&](TileSize size, std::span<const int64_t> offsets) {
    std::byte* const target = static_cast<std::byte*>(output) + offsets[0];
    const auto source_of = [&](int term) {
      return static_cast<std::byte*>(const_cast<void*>(inputs[term])) + offsets[term + 1];
    };
    if (instructions_.empty() && (!iterator_.transposes() || result.buffer < 0)) {
      if (source_of(0) == target) return;
      return CopyTile(result.element_size, size, source_of(0), iterator_.steps(1), target,
                      iterator_.steps(0));
    }

    for (int term = 0; term < inputs_; ++term) {
      const Slot& slot = slots_[term];
      Gathered& held = gathered[term];
      if (slot.buffer < 0) {
        tiles[term] = source_of(term);
      } else if (held.source != source_of(term) || held.size.rows < size.rows ||
                 held.size.columns < size.columns) {
        held = {source_of(term), size};
        CopyTile(slot.element_size, size, held.source, iterator_.steps(slot.operand), tiles[term],
                 {slot.row_step, slot.element_size});
      }
    }
    if (result.buffer < 0) result_tile = target;
    if (joins_rows_) {
      Compute(tiles, 0, size.rows * size.columns);
    } else {
      ComputeRows(tiles, size);
    }
    if (result.buffer >= 0) {
      CopyTile(result.element_size, size, result_tile, {result.row_step, result.element_size},
               target, iterator_.steps(0));
    }
  });
}

void FormulaLoop::Compute(const std::array<std::byte*, kMaxTerms>& tiles, int64_t row,
                          int64_t count) const {
  const auto row_of = [&](int term) { return tiles[term] + row * slots_[term].row_step; };
  int term = inputs_;
  for (const Instruction& instruction : instructions_) {
    std::array<const void*, kMaxArity> arguments = {};
    for (int i = 0; i < instruction.arity; ++i) arguments[i] = row_of(instruction.arguments[i]);
    CallFunction(instruction.function, std::span(instruction.sizes).first(instruction.arity + 1),
                 arguments.data(), row_of(term++), count);
  }
}

void FormulaLoop::ComputeRows(const std::array<std::byte*, kMaxTerms>& tiles, TileSize size) const {
  if (instructions_.size() != 1 || size.columns % instructions_[0].function.lanes != 0) {
    for (int64_t row = 0; row < size.rows; ++row) Compute(tiles, row, size.columns);
    return;
  }
  // One cheap function on a short row takes little longer than Compute() takes to find that row.
  const Instruction& only = instructions_[0];
  std::array<const std::byte*, kMaxArity> firsts = {};
  std::array<int64_t, kMaxArity> steps = {};
  for (int i = 0; i < only.arity; ++i) {
    firsts[i] = tiles[only.arguments[i]];
    steps[i] = slots_[only.arguments[i]].row_step;
  }
  for (int64_t row = 0; row < size.rows; ++row) {
    std::array<const void*, kMaxArity> arguments;
    for (int i = 0; i < kMaxArity; ++i) arguments[i] = firsts[i] + row * steps[i];
    std::byte* const result = tiles[inputs_] + row * slots_.back().row_step;
    only.function.loop(arguments.data(), result, size.columns);
  }
}

}  // namespace sluice
