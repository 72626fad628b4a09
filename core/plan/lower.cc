#include "core/plan/lower.h"

#include <algorithm>
#include <ranges>

#include "core/elementwise/formula_loop.h"
#include "core/plan/arena.h"
#include "core/plan/placement.h"
#include "core/plan/schedule.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr int64_t kBytesPerStep = 2560;

struct Buffer {
  int base = Plan::kArena;
  Block block;
  int readers = 0;         // Of the values that lie in it, among the operations still to come.
  Buffer* host = nullptr;  // If it is part of another buffer, `block.offset` bytes in.
};

struct Location {
  Buffer* buffer = nullptr;
  View view;
};

class Lowering {
 public:
  Lowering(const TypedGraph& graph, std::span<const Layout> inputs, const Environment& environment,
           Team& team)
      : graph_(graph),
        environment_(environment),
        team_(team),
        readers_(graph.CountReaders()),
        locations_(graph.values.size()),
        first_output_(Plan::kFirstInput + static_cast<int>(inputs.size())) {
    for (int i = 0; i < std::ssize(inputs); ++i) {
      Bind(graph.inputs[i], {&buffers_.emplace_back(Plan::kFirstInput + i), {inputs[i]}});
    }
  }

  Plan Build() && {
    SerialTeam alone;
    for (const Wave& wave : Schedule(graph_, team_, environment_.inter_op)) {
      side_by_side_ = wave.size() > 1;
      std::vector<size_t> bounds = {plan_.steps.size()};
      for (const Branch& branch : wave) {
        for (const int index : branch) {
          const Operation& operation = graph_.operations[index];
          InContext([&] { return Describe(*operation.origin); },
                    [&] { Add(operation, side_by_side_ ? alone : team_); });
          if (!side_by_side_) ++now_;  // Whatever a side-by-side wave touches lives through it.
        }
        if (plan_.steps.size() > bounds.back()) bounds.push_back(plan_.steps.size());
      }
      ++now_;
      plan_.waves.push_back({std::move(bounds)});
    }
    const size_t first_copy = plan_.steps.size();
    AddOutputs();
    plan_.waves.push_back({{first_copy, plan_.steps.size()}});
    plan_.branches_at_once = environment_.inter_op.value_or(team_.width());
    ResolveAddresses();
    return std::move(plan_);
  }

 private:
  void Bind(ValueId value, Location location) {
    location.buffer->readers += readers_[value];
    locations_[value] = std::move(location);
  }

  // A constant enters the plan only if some kernel reads it as it is.
  const Location& Locate(ValueId value) {
    if (const std::optional<Tensor>& constant = graph_.values[value].constant;
        constant && locations_[value].buffer == nullptr) {
      const auto base =
          static_cast<int>(first_output_ + graph_.outputs.size() + plan_.constants.size());
      environment_.weights.Pin(*constant, team_);
      plan_.constants.push_back(*constant);
      if (TensorAccess::Owner(*constant).use_count() <= 2)
        plan_.own_bytes += BytesOf(constant->layout());
      Bind(value, {&buffers_.emplace_back(base), {constant->layout()}});
    }
    return locations_[value];
  }

  const Layout& LayoutOf(ValueId value) const {
    const std::optional<Tensor>& constant = graph_.values[value].constant;
    return constant ? constant->layout() : locations_[value].view.layout;
  }

  Location Allocate(const Layout& dense) {
    CheckAllocation(BytesOf(dense));
    return {&buffers_.emplace_back(Plan::kArena, Block{BytesOf(dense), now_, now_}), {dense}};
  }

  void Add(const Operation& operation, Team& team) {
    if (HasNothingToCompute(operation.analysis)) {
      for (const ValueId output : operation.outputs) {
        const TensorType& type = graph_.values[output].type;
        Bind(output, Allocate(Contiguous(type.dtype, type.shape)));
      }
    } else if (operation.analysis.view) {
      AddView(operation);
    } else {
      AddKernel(operation, team);
    }
    for (const ValueId input : operation.inputs) {
      if (input != kAbsent && locations_[input].buffer != nullptr)
        --locations_[input].buffer->readers;
    }
  }

  void AddView(const Operation& operation) {
    Location source = Locate(operation.inputs[0]);
    std::optional<View> view = operation.analysis.view(source.view.layout);
    if (!view) {
      const Layout& layout = source.view.layout;
      source = Copy(source, Contiguous(layout.dtype, layout.shape), operation.origin->name);
      view = operation.analysis.view(source.view.layout);
    }
    view.value().offset += source.view.offset;
    Bind(operation.outputs[0], {source.buffer, *std::move(view)});
  }

  void AddKernel(const Operation& operation, Team& team) {
    const std::vector<ValueId>& inputs = operation.inputs;
    std::vector<Layout> layouts(inputs.size());
    std::vector<bool> expendable(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == kAbsent) continue;
      layouts[i] = LayoutOf(inputs[i]);
      const Buffer* buffer = locations_[inputs[i]].buffer;
      expendable[i] = buffer != nullptr && buffer->base == Plan::kArena && buffer->readers == 1 &&
                      buffer->block.bytes == BytesOf(layouts[i]) && !side_by_side_;
    }
    const Task task(graph_.OpFor(operation), operation.analysis, team.width());
    Placed placed = Place(
        operation, {task, std::move(layouts), std::move(expendable), team, environment_.weights},
        environment_);
    const KernelBuilder::Needs& needs = placed.needs;

    std::vector<Location> sources(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == kAbsent || !needs.reads[i]) continue;
      sources[i] = Locate(inputs[i]);
      if (!SameOffsets(sources[i].view.layout, needs.inputs[i])) {
        sources[i] = Copy(sources[i], needs.inputs[i], operation.origin->name);
      }
    }
    std::vector<Location> targets;
    for (const Layout& layout : needs.outputs) {
      if (targets.empty() && needs.overwrites) {
        const Location& source = sources[*needs.overwrites];
        targets.push_back({source.buffer, {layout, source.view.offset}});
      } else {
        targets.push_back(Allocate(layout));
      }
      Bind(operation.outputs[targets.size() - 1], targets.back());
    }
    for (const auto& [input, offset] : needs.embeds) {
      Buffer& part = *sources[input].buffer;
      part.host = targets[0].buffer;
      part.block.offset = offset;
      part.host->block.born = std::min(part.host->block.born, part.block.born);
    }
    plan_.own_bytes += needs.own_bytes;
    AddStep(std::move(placed.kernel), std::move(placed.report), sources, targets,
            needs.scratch_bytes);
  }

  Location Copy(const Location& source, const Layout& dense, const std::string& reader) {
    Location target = Allocate(dense);
    AddStep([map = FormulaLoop(source.view.layout, dense)](
                const Call& call) { map.Run(call.inputs[0], call.outputs[0], call.team); },
            {.name = reader + "/copy",
             .op = "Copy",
             .backend = "stock",
             .kernel = "copy",
             .reason = absl::StrCat("'", reader, "' needs another layout"),
             .output_bytes = BytesOf(dense)},
            {&source, 1}, {&target, 1}, 0);
    return target;
  }

  void AddStep(Kernel kernel, NodeReport report, std::span<const Location> sources,
               std::span<const Location> targets, int64_t scratch_bytes) {
    Plan::Step& step =
        plan_.steps.emplace_back(std::move(kernel), operands_.size(), sources.size());
    step.report = std::move(report);
    const auto use = [&](const Location& location) {
      const Layout& layout = location.view.layout;
      if (location.buffer != nullptr) location.buffer->block.dies = now_;
      operands_.emplace_back(location.buffer, location.view.offset * SizeOf(layout.dtype));
    };
    std::ranges::for_each(sources, use);
    std::ranges::for_each(targets, use);
    use(scratch_bytes > 0 ? Allocate(Contiguous(DType::kUint8, {scratch_bytes})) : Location());
    for (const Location& target : targets) step.outputs.push_back(target.view.layout);
    plan_.own_bytes += kBytesPerStep;
  }

  // An output that fills a buffer is computed straight into the tensor that the caller gets.
  void AddOutputs() {
    for (const ValueId value : graph_.outputs) {
      Location location = Locate(value);
      const Layout dense = Contiguous(location.view.layout.dtype, location.view.layout.shape);
      if (location.buffer->base != Plan::kArena || !IsContiguous(location.view.layout) ||
          location.buffer->block.bytes != BytesOf(dense)) {
        location = Copy(location, dense, absl::StrCat("output ", plan_.outputs.size()));
      }
      location.buffer->base = first_output_ + static_cast<int>(plan_.outputs.size());
      plan_.outputs.push_back(dense);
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
    for (const auto& [buffer, offset] : operands_) {
      plan_.operands.push_back(buffer == nullptr
                                   ? Plan::Address()
                                   : Plan::Address{buffer->base, buffer->block.offset + offset});
    }
  }

  const TypedGraph& graph_;
  const Environment& environment_;
  Team& team_;
  const std::vector<int> readers_;
  std::deque<Buffer> buffers_;
  std::vector<Location> locations_;
  std::vector<std::pair<const Buffer*, int64_t>> operands_;
  const int first_output_;
  int now_ = 0;
  bool side_by_side_ = false;
  Plan plan_;
};

}  // namespace

Plan Lower(const TypedGraph& graph, std::span<const Layout> inputs, const Environment& environment,
           Team& team) {
  return Lowering(graph, inputs, environment, team).Build();
}

}  // namespace sluice
