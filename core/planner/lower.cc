#include "core/planner/lower.h"

#include <algorithm>
#include <ranges>

#include "absl/container/inlined_vector.h"
#include "core/elementwise/copy.h"
#include "core/elementwise/formula_loop.h"
#include "core/ops/restride.h"
#include "core/planner/arena.h"
#include "core/planner/making.h"
#include "core/planner/narrow_values.h"
#include "core/planner/reporting.h"
#include "core/planner/schedule.h"
#include "core/planner/steering.h"
#include "core/tensor/storage.h"
#include "core/threading/checkpoint.h"

namespace sluice {
namespace {

constexpr int64_t kBytesPerStep = 2048;
constexpr int64_t kBytesPerExplanation = 1024;

struct Buffer {
  int base = Plan::kArena;
  Block block;
  int readers = 0;         // Of the values that lie in it, among the steps still to come.
  Buffer* host = nullptr;  // If it is part of another buffer, `block.offset` bytes in.
};

struct BufferView {
  Buffer* buffer = nullptr;
  View view;
};

class Lowering {
 public:
  Lowering(const TypedGraph& graph, std::span<const Layout> inputs,
           std::span<const Destination> destinations, const Environment& environment, Team& team,
           bool explains)
      : graph_(graph),
        destinations_(destinations),
        environment_(environment),
        team_(team),
        explains_(explains),
        choices_(Choose(graph.computations, environment, team, explains)),
        readers_(CountReaders(graph, choices_)),
        narrow_(FindNarrowValues(graph, choices_)),
        views_(graph.values.size()),
        first_output_(Plan::kFirstInput + static_cast<int>(inputs.size())) {
    for (int i = 0; i < std::ssize(inputs); ++i) {
      Bind(graph.inputs[i], {&buffers_.emplace_back(Plan::kFirstInput + i), {inputs[i]}});
    }
  }

  Plan Build() && {
    SerialTeam alone;
    for (const Wave& wave : Schedule(graph_, choices_, team_, environment_.inter_op)) {
      side_by_side_ = wave.size() > 1;
      std::vector<size_t> bounds = {plan_.steps.size()};
      for (const Branch& branch : wave) {
        for (const int index : branch) {
          OrThrow(Checkpoint());
          Choice& choice = choices_[index];
          InContext([&] { return Describe(*choice.computation->origin); },
                    [&] { Add(std::move(choice), side_by_side_ ? alone : team_); });
          if (!side_by_side_) ++now_;  // Whatever a side-by-side wave touches lives through it.
        }
        if (plan_.steps.size() > bounds.back()) bounds.push_back(plan_.steps.size());
      }
      ++now_;
      if (bounds.size() > 1) plan_.waves.push_back({std::move(bounds)});  // Views take no step.
    }
    const size_t first_copy = plan_.steps.size();
    AddOutputs();
    plan_.waves.push_back({{first_copy, plan_.steps.size()}});
    plan_.branches_at_once = environment_.inter_op.value_or(team_.width());
    ResolveAddresses();
    return std::move(plan_);
  }

 private:
  void Bind(ValueId value, BufferView location) {
    location.buffer->readers += readers_[value];
    views_[value] = std::move(location);
  }

  BufferView AddConstant(const Tensor& constant) {
    const auto base =
        static_cast<int>(first_output_ + graph_.outputs.size() + plan_.constants.size());
    plan_.constants.push_back(constant);
    return {&buffers_.emplace_back(base), {constant.layout()}};
  }

  // A constant enters the plan only if some kernel reads it as it is.
  const BufferView& Find(const TypedValue& value) {
    if (value.constant && views_[value.id].buffer == nullptr) {
      const Tensor& constant = Operand(&value).values();
      if (!environment_.weights.Owns(constant)) plan_.own_bytes += SpannedBytes(constant);
      Bind(value.id, AddConstant(constant));
    }
    return views_[value.id];
  }

  // The value, converted or copied if it does not lie as a kernel wants.
  BufferView Provide(const TypedValue& value, const Layout& wanted, const std::string& reader) {
    if (value.constant && value.type.dtype != wanted.dtype)
      return AddConstant(Converted(value, wanted));
    const BufferView& found = Find(value);
    const Layout& now = found.view.layout;
    if (now.dtype == wanted.dtype && SameOffsets(now, wanted)) return found;
    return Copy(found, wanted, reader);
  }

  // Through the store, or each plan would hold the weight anew.
  Tensor Converted(const TypedValue& value, const Layout& dense) {
    const Tensor& constant = value.constant.value();
    const Packing packing = {absl::StrCat(dense.dtype, Dims{dense.strides}), BytesOf(dense),
                             [&](const Tensor& source, std::byte* target, Team& team) {
                               CopyInto(source, Borrow(dense, target), team);
                             }};
    if (!value.is_fixed || !environment_.weights.Owns(constant)) plan_.own_bytes += packing.bytes;
    auto data =
        std::const_pointer_cast<std::byte>(environment_.weights.Packed(constant, packing, team_));
    return TensorAccess::Make(dense, data.get(), data);
  }

  KernelBuilder::Location LocationOf(const TypedValue& value) const {
    if (value.constant) return {value.constant->layout()};
    const auto& [buffer, view] = views_[value.id];
    return {view.layout, buffer->base == Plan::kArena && buffer->readers == 1 &&
                             buffer->block.bytes == BytesOf(view.layout) && !side_by_side_};
  }

  // Past the last if it is no output, or if none has a buffer.
  size_t OutputIndexOf(ValueId value) const {
    if (destinations_.empty()) return 0;
    return std::ranges::find(graph_.outputs, value) - graph_.outputs.begin();
  }

  Destination DestinationOf(size_t output) const {
    return output < destinations_.size() ? destinations_[output] : Destination();
  }

  int BaseOfOutput(size_t output) const { return first_output_ + static_cast<int>(output); }

  void CountReadings(const Computation& computation, int change) {
    for (const Operand input : computation.inputs) {
      Buffer* buffer = views_[input.id()].buffer;
      (buffer != nullptr ? buffer->readers : readers_[input.id()]) += change;
    }
  }

  BufferView Allocate(const Layout& dense) {
    CheckAllocation(BytesOf(dense));
    return {&buffers_.emplace_back(Plan::kArena, Block{BytesOf(dense), now_, now_}), {dense}};
  }

  void Add(Choice choice, Team& team) {
    const Computation& computation = *choice.computation;
    if (AllEmpty(computation.parameters.outputs())) {
      for (const ValueId output : computation.outputs) {
        const TensorType& type = graph_.values[output].type;
        Bind(output, Allocate(Contiguous(type.dtype, type.shape)));
      }
    } else if (const auto* view = computation.parameters.As<Restride>()) {
      AddView(computation, *view);
    } else {
      const ValueId result = computation.outputs[0];
      const Tensor* buffer = DestinationOf(OutputIndexOf(result)).buffer;
      const Surroundings surroundings = {
          .locate = [this](const TypedValue& value) { return LocationOf(value); },
          .destination = buffer != nullptr ? &buffer->layout() : nullptr,
          .wants_narrow = narrow_[result]};
      Made made = MakeKernel(computation, Rank(computation, environment_, team), surroundings,
                             environment_, team);
      if (made.failure) return AddPartsInstead(computation, made, team);
      std::optional<NodeReport> report;
      if (explains_) {
        report = ReportStep(computation, made, environment_, team);
        std::ranges::move(choice.losers, std::back_inserter(report->candidates));
      }
      AddKernel(computation, std::move(made), std::move(report));
    }
    CountReadings(computation, -1);
  }

  void AddPartsInstead(const Computation& group, const Made& failed, Team& team) {
    if (group.parts.empty()) std::rethrow_exception(failed.failure);
    std::vector<Choice> parts = Choose(group.parts, environment_, team, explains_);
    std::ranges::move(ReportCandidates(failed, environment_, team),
                      std::back_inserter(parts.back().losers));
    CountReadings(group, -1);
    for (const Choice& part : parts) CountReadings(*part.computation, 1);
    for (Choice& part : parts) Add(std::move(part), team);
  }

  void AddView(const Computation& computation, const Restride& op) {
    const auto bind = [&](const BufferView& source) {
      std::optional<View> view = op.view(source.view.layout);
      if (!view) return false;
      view->offset += source.view.offset;
      Bind(computation.outputs[0], {source.buffer, *std::move(view)});
      return true;
    };
    const BufferView& source = Find(op.source.value());
    if (bind(source)) return;
    bind(Copy(source, Contiguous(source.view.layout.dtype, op.source.shape()),
              computation.origin->name));
  }

  void AddKernel(const Computation& computation, Made made, std::optional<NodeReport> report) {
    const KernelBuilder::Needs& needs = made.needs;
    const std::string& name = computation.origin->name;
    const size_t first_step = plan_.steps.size();
    absl::InlinedVector<BufferView, 8> sources;
    for (const auto& input : needs.inputs)
      sources.push_back(Provide(*input.value, input.layout, name));
    absl::InlinedVector<BufferView, 2> targets;
    for (const Layout& layout : needs.outputs) {
      if (targets.empty() && needs.overwrites) {
        const BufferView& source = sources[needs.overwrites.index];
        targets.push_back({source.buffer, {layout, source.view.offset}});
      } else if (targets.empty() && needs.at_destination) {
        const int base = BaseOfOutput(OutputIndexOf(computation.outputs[0]));
        targets.push_back({&buffers_.emplace_back(base), {layout}});
      } else {
        targets.push_back(Allocate(layout));
      }
    }
    for (const auto& [input, offset] : needs.embeds) {
      Buffer& part = *sources[input.index].buffer;
      part.host = targets[0].buffer;
      part.block.offset = offset;
      part.host->block.born = std::min(part.host->block.born, part.block.born);
    }
    plan_.own_bytes += needs.own_bytes;
    const size_t own_step = plan_.steps.size();
    AddStep({.kernel = std::move(made.kernel),
             .origin = computation.origin,
             .op = computation.shown_op()},
            sources, targets, needs.scratch_bytes);
    if (report) Explain(*std::move(report), targets);

    for (size_t i = 0; i < targets.size(); ++i) {
      const auto& [computed, shape, strides] = needs.outputs[i];
      const DType dtype = computation.parameters.outputs()[i].dtype;
      const bool stays = computed == dtype || narrow_[computation.outputs[i]];
      Bind(computation.outputs[i],
           stays ? std::move(targets[i]) : Copy(targets[i], {dtype, shape, strides}, name));
    }
    if (environment_.steering == nullptr) return;
    for (size_t step = first_step; step < plan_.steps.size(); ++step) {
      Kernel& kernel = plan_.steps[step].kernel;
      kernel = environment_.steering->Watch(std::move(kernel), computation, *made.offer,
                                            /*is_copy=*/step != own_step);
    }
  }

  BufferView Copy(const BufferView& source, const Layout& dense, const std::string& reader) {
    BufferView target = Allocate(dense);
    FormulaLoop loop(source.view.layout, dense);
    if (explains_) {
      const bool converts = source.view.layout.dtype != dense.dtype;
      Explain(ReportCopy(reader, dense, converts, loop.cost(), environment_), {&target, 1});
    }
    auto copy = [loop = std::move(loop)](const Call& call) {
      loop.Run(call.inputs[0], call.outputs[0], call.team);
    };
    AddStep({.kernel = std::move(copy), .op = "Copy"}, {&source, 1}, {&target, 1}, 0);
    return target;
  }

  void Explain(NodeReport report, std::span<const BufferView> targets) {
    Plan::Explanation& explanation = plan_.explanations.emplace_back(std::move(report));
    for (const BufferView& target : targets) explanation.outputs.push_back(target.view.layout);
    plan_.own_bytes += kBytesPerExplanation;
  }

  void AddStep(Plan::Step step, std::span<const BufferView> sources,
               std::span<const BufferView> targets, int64_t scratch_bytes) {
    step.first_operand = operands_.size();
    step.inputs = sources.size();
    step.outputs = targets.size();
    plan_.steps.push_back(std::move(step));
    const auto use = [&](const BufferView& location) {
      const Layout& layout = location.view.layout;
      if (location.buffer != nullptr) location.buffer->block.dies = now_;
      operands_.emplace_back(location.buffer, location.view.offset * SizeOf(layout.dtype));
    };
    std::ranges::for_each(sources, use);
    std::ranges::for_each(targets, use);
    use(scratch_bytes > 0 ? Allocate(Contiguous(DType::kUint8, {scratch_bytes})) : BufferView());
    plan_.own_bytes += kBytesPerStep;
  }

  // An output that fills a buffer is computed straight into the tensor that the caller gets, unless
  // that holds an input which the steps before have yet to read.
  void AddOutputs() {
    for (size_t output = 0; output < graph_.outputs.size(); ++output) {
      BufferView location = Find(graph_.values[graph_.outputs[output]]);
      const Layout& now = location.view.layout;
      const auto [given, holds_input] = DestinationOf(output);
      plan_.outputs.push_back(given != nullptr ? given->layout()
                                               : Contiguous(now.dtype, now.shape));
      if (location.buffer->base == BaseOfOutput(output)) continue;
      const Layout& wanted = plan_.outputs.back();
      if (location.buffer->base != Plan::kArena || holds_input || !IsContiguous(wanted) ||
          !IsContiguous(now) || location.buffer->block.bytes != BytesOf(wanted)) {
        location = Copy(location, wanted, absl::StrCat("output ", output));
      }
      location.buffer->base = BaseOfOutput(output);
    }
  }

  void ResolveAddresses() {
    std::vector<Block*> blocks;
    for (Buffer& buffer : buffers_) {
      if (buffer.base == Plan::kArena && buffer.host == nullptr) blocks.push_back(&buffer.block);
    }
    std::ranges::stable_sort(blocks, {}, &Block::born);
    plan_.arena_bytes = LayOutArena(blocks);
    for (Buffer& buffer : std::views::reverse(buffers_)) {  // A host is made after its parts.
      if (buffer.host == nullptr) continue;
      buffer.base = buffer.host->base;
      buffer.block.offset += buffer.host->block.offset;
    }
    plan_.operands.reserve(operands_.size());
    for (const auto& [buffer, offset] : operands_) {
      plan_.operands.push_back(buffer == nullptr
                                   ? Plan::Address()
                                   : Plan::Address{buffer->base, buffer->block.offset + offset});
    }
  }

  const TypedGraph& graph_;
  std::span<const Destination> destinations_;
  const Environment& environment_;
  Team& team_;
  bool explains_;
  std::vector<Choice> choices_;
  std::vector<int> readers_;
  std::vector<bool> narrow_;
  std::deque<Buffer> buffers_;
  std::vector<BufferView> views_;
  std::vector<std::pair<const Buffer*, int64_t>> operands_;
  const int first_output_;
  int now_ = 0;
  bool side_by_side_ = false;
  Plan plan_;
};

}  // namespace

Plan Lower(const TypedGraph& graph, std::span<const Layout> inputs,
           std::span<const Destination> destinations, const Environment& environment, Team& team,
           bool explains) {
  return Lowering(graph, inputs, destinations, environment, team, explains).Build();
}

}  // namespace sluice
