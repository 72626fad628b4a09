#include "core/session/session.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <stop_token>

#include "core/session/precision_names.h"
#include "python/core/arrays.h"
#include "python/core/bindings.h"
#include "python/core/values.h"

namespace sluice::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Seconds = std::chrono::duration<double>;

// `model` is a path, or else the contents of a file. Returns the session and its warnings.
nb::tuple Load(const nb::bytes& model, bool is_path, std::optional<int> threads,
               std::optional<bool> onednn, std::string_view placement,
               std::vector<std::string> stock_only, std::optional<int> inter_op,
               bool flush_denormals, std::optional<int64_t> cache_bytes, std::string_view precision,
               const nb::bytes& tuning) {
  std::vector<std::string> warnings;
  SessionOptions options = {.onednn = onednn,
                            .placement = PlacementNamed(placement),
                            .stock_only = std::move(stock_only),
                            .threads = threads,
                            .inter_op = inter_op,
                            .flush_denormals = flush_denormals,
                            .precision = PrecisionNamed("precision", precision),
                            .tuning = std::string_view(tuning.c_str(), tuning.size()),
                            .warn = [&](std::string_view text) { warnings.emplace_back(text); }};
  if (cache_bytes) options.cache_bytes = *cache_bytes;
  const std::string_view bytes(model.c_str(), model.size());
  Session session = WithoutGil([&] {
    return is_path ? Session::Load(bytes, options) : Session::LoadFromMemory(bytes, options);
  });
  nb::list texts;
  for (const std::string& warning : warnings) texts.append(ToText(warning));
  return nb::make_tuple(std::move(session), texts);
}

nb::object ToPython(const Dimension& dimension) {
  if (dimension.size) return nb::int_(*dimension.size);
  if (dimension.name.empty()) return nb::none();
  return ToText(dimension.name);
}

nb::list ToPython(const std::vector<TensorSpec>& specs) {
  nb::list list;
  for (const TensorSpec& spec : specs) {
    std::optional<std::vector<nb::object>> shape;
    if (spec.shape) {
      shape.emplace();
      for (const Dimension& dimension : *spec.shape) shape->push_back(ToPython(dimension));
    }
    const auto dtype = spec.has_dtype ? std::optional(Name(spec.dtype)) : std::nullopt;
    list.append(
        nb::make_tuple(ToText(spec.name), dtype, shape, spec.optional, ToPython(spec.contents)));
  }
  return list;
}

nb::tuple MetadataOf(const Session& session) {
  const ModelMetadata& metadata = session.metadata();
  nb::dict properties;
  for (const auto& [key, value] : metadata.properties) properties[ToText(key)] = ToText(value);
  return nb::make_tuple(ToText(metadata.producer), ToText(metadata.graph_name),
                        ToText(metadata.graph_description), ToText(metadata.domain),
                        ToText(metadata.description), metadata.version, properties);
}

nb::object TextOrNone(std::string_view text) {
  if (text.empty()) return nb::none();
  return ToText(text);
}

nb::tuple ToPython(const NodeReport& node) {
  nb::list fused;
  for (const std::string& name : node.fused) fused.append(ToText(name));
  nb::list candidates;
  for (const CandidateReport& candidate : node.candidates) {
    candidates.append(nb::make_tuple(ToText(candidate.backend), ToText(candidate.kernel),
                                     candidate.cost, TextOrNone(candidate.declined)));
  }
  return nb::make_tuple(ToText(node.name), ToText(node.op), node.backend, node.kernel,
                        ToText(node.reason), nb::tuple(fused), TextOrNone(node.precision),
                        candidates);
}

// Null for a name that the model lacks.
const TensorSpec* FindInput(const Session& session, std::string_view name) {
  for (const std::vector<TensorSpec>* specs : {&session.inputs(), &session.optional_inputs()}) {
    const auto found = std::ranges::find(*specs, name, &TensorSpec::name);
    if (found != specs->end()) return &*found;
  }
  return nullptr;
}

Tensor ReadInput(const Session& session, nb::handle value, std::string_view name,
                 BorrowedArrays& borrowed) {
  if (IsArrayOfNumbers(value)) return borrowed.Read(value, name);
  const TensorSpec* spec = FindInput(session, name);
  return spec != nullptr ? ReadValue(value, *spec, name, borrowed) : Tensor::None();
}

Feeds Borrow(const Session& session, const nb::dict& arrays, BorrowedArrays& borrowed) {
  Feeds feeds;
  for (const auto [key, array] : arrays) {
    std::string name;
    if (!nb::try_cast(key, name)) throw nb::type_error("the name of an input must be a str");
    Tensor tensor = ReadInput(session, nb::borrow(array), name, borrowed);
    feeds.emplace(std::move(name), std::move(tensor));
  }
  return feeds;
}

std::chrono::steady_clock::time_point DeadlineAfter(double seconds) {
  Require(seconds >= 0, "timeout is ", seconds, ": expected 0 or more seconds");
  const Seconds wait = std::min<Seconds>(Seconds(seconds), std::chrono::years(100));
  return std::chrono::steady_clock::now() + std::chrono::ceil<std::chrono::nanoseconds>(wait);
}

// The steps of a run, which cannot become Python's objects until the GIL is back.
class StepLog {
 public:
  Observer observer() {
    return [this](const NodeEvent& event) {
      entries_.push_back({event.node, event.start.time_since_epoch(), event.end - event.start});
    };
  }

  void AppendTo(nb::list& list) const {
    for (const auto& [node, start, time] : entries_)
      list.append(nb::make_tuple(ToPython(node), start.count(), time.count()));
  }

 private:
  struct Entry {
    NodeReport node;
    Seconds start;  // As time.monotonic() counts.
    Seconds time;
  };

  std::vector<Entry> entries_;
};

nb::list Run(const Session& session, const nb::dict& arrays, std::optional<double> timeout,
             const std::optional<nb::dict>& buffers, const std::stop_source* stop,
             std::optional<nb::list> steps) {
  BorrowedArrays borrowed;
  const Feeds feeds = Borrow(session, arrays, borrowed);
  RunOptions options;
  if (timeout) options.limits.deadline = DeadlineAfter(*timeout);
  if (stop != nullptr) options.limits.stop = stop->get_token();
  StepLog log;
  if (steps) options.observer = log.observer();
  if (buffers) {
    for (const auto [key, array] : *buffers) {
      std::string name;
      if (!nb::try_cast(key, name)) throw nb::type_error("the name of an output must be a str");
      Tensor tensor = borrowed.Write(array, name);
      options.out.emplace(std::move(name), std::move(tensor));
    }
  }
  nb::list outputs;
  for (Tensor& output : WithoutGil([&] { return session.Run(feeds, options); })) {
    const std::string& name = session.outputs()[outputs.size()].name;
    outputs.append(buffers && options.out.contains(name)
                       ? nb::object((*buffers)[ToText(name)])
                       : InContext([&] { return absl::StrCat("the output '", name, "'"); },
                                   [&] { return ToValue(std::move(output)); }));
  }
  if (steps) log.AppendTo(*steps);
  return outputs;
}

nb::tuple StatsOf(const Session& session) {
  const CacheStats stats =
      WithoutGil([&] { return absl::StatusOr<CacheStats>(session.cache_stats()); });
  return nb::make_tuple(stats.hits, stats.misses, stats.evictions, stats.plan_bytes,
                        stats.packed_weight_bytes, stats.workspace_bytes, stats.planning_ms);
}

void Trim(const Session& session) {
  WithoutGil([&] {
    session.Trim();
    return absl::OkStatus();
  });
}

nb::list Trace(const Session& session, const nb::dict& arrays) {
  BorrowedArrays borrowed;
  const Feeds feeds = Borrow(session, arrays, borrowed);
  StepLog log;
  WithoutGil([&] { return session.Run(feeds, {.observer = log.observer()}); });
  nb::list list;
  log.AppendTo(list);
  return list;
}

}  // namespace

void BindSession(nb::module_& module) {
  nb::class_<std::stop_source>(module, "StopSource")
      .def(nb::init<>())
      .def("request_stop", [](std::stop_source& self) { self.request_stop(); })
      .def("stop_requested", [](const std::stop_source& self) { return self.stop_requested(); });
  nb::class_<Session>(module, "Session")
      .def("inputs", [](const Session& self) { return ToPython(self.inputs()); })
      .def("optional_inputs", [](const Session& self) { return ToPython(self.optional_inputs()); })
      .def("outputs", [](const Session& self) { return ToPython(self.outputs()); })
      .def("metadata", MetadataOf)
      .def("run", Run, "feeds"_a, "timeout"_a.none(), "out"_a.none(), "stop"_a = nb::none(),
           "steps"_a = nb::none())
      .def("cache_stats", StatsOf)
      .def("trim", Trim)
      .def("trace", Trace, "feeds"_a);
  module.def("load", Load, "model"_a, "is_path"_a, "threads"_a.none(), "onednn"_a.none(),
             "placement"_a, "stock_only"_a, "inter_op"_a.none(), "flush_denormals"_a,
             "cache_bytes"_a.none(), "precision"_a, "tuning"_a);
}

}  // namespace sluice::python
