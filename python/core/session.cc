#include "core/session/session.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/core/arrays.h"
#include "python/core/bindings.h"

namespace sluice::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Seconds = std::chrono::duration<double>;

Session Load(const nb::bytes& path, std::optional<int> threads, std::optional<bool> onednn,
             std::string_view placement, std::vector<std::string> stock_only,
             std::optional<int> inter_op, bool flush_denormals,
             std::optional<int64_t> cache_bytes) {
  SessionOptions options = {.onednn = onednn,
                            .placement = PlacementNamed(placement),
                            .stock_only = std::move(stock_only),
                            .threads = threads,
                            .inter_op = inter_op,
                            .flush_denormals = flush_denormals};
  if (cache_bytes) options.cache_bytes = *cache_bytes;
  const std::string name(path.c_str(), path.size());
  return WithoutGil([&] { return Session::Load(name, options); });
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
    list.append(nb::make_tuple(ToText(spec.name), Name(spec.dtype), shape));
  }
  return list;
}

Feeds Borrow(const nb::dict& arrays, BorrowedArrays& borrowed) {
  Feeds feeds;
  for (const auto [key, array] : arrays) {
    std::string name;
    if (!nb::try_cast(key, name)) throw nb::type_error("the name of an input must be a str");
    Tensor tensor = borrowed.Read(nb::borrow(array), name);
    feeds.emplace(std::move(name), std::move(tensor));
  }
  return feeds;
}

std::chrono::steady_clock::time_point DeadlineAfter(double seconds) {
  Require(seconds >= 0, "timeout is ", seconds, ": expected 0 or more seconds");
  const Seconds wait = std::min<Seconds>(Seconds(seconds), std::chrono::years(100));
  return std::chrono::steady_clock::now() + std::chrono::ceil<std::chrono::nanoseconds>(wait);
}

nb::list Run(const Session& session, const nb::dict& arrays, std::optional<double> timeout) {
  BorrowedArrays borrowed;
  const Feeds feeds = Borrow(arrays, borrowed);
  RunOptions options;
  if (timeout) options.limits.deadline = DeadlineAfter(*timeout);
  nb::list outputs;
  for (Tensor& output : WithoutGil([&] { return session.Run(feeds, options); })) {
    outputs.append(ToNumpy(std::move(output)));
  }
  return outputs;
}

nb::list Trace(const Session& session, const nb::dict& arrays) {
  BorrowedArrays borrowed;
  const Feeds feeds = Borrow(arrays, borrowed);
  std::vector<std::pair<NodeReport, Seconds>> steps;
  const auto record = [&](const NodeEvent& event) {
    steps.emplace_back(event.node, event.end - event.start);
  };
  WithoutGil([&] { return session.Run(feeds, {.observer = record}); });

  nb::list list;
  for (const auto& [node, time] : steps) {
    nb::list fused;
    for (const std::string& name : node.fused) fused.append(ToText(name));
    const nb::tuple step = nb::make_tuple(ToText(node.name), ToText(node.op), node.backend,
                                          node.kernel, ToText(node.reason), nb::tuple(fused));
    list.append(nb::make_tuple(step, time.count()));
  }
  return list;
}

}  // namespace

void BindSession(nb::module_& module) {
  nb::class_<Session>(module, "Session")
      .def("inputs", [](const Session& self) { return ToPython(self.inputs()); })
      .def("optional_inputs", [](const Session& self) { return ToPython(self.optional_inputs()); })
      .def("outputs", [](const Session& self) { return ToPython(self.outputs()); })
      .def("run", Run, "feeds"_a, "timeout"_a.none())
      .def("trace", Trace, "feeds"_a);
  module.def("load", Load, "path"_a, "threads"_a.none(), "onednn"_a.none(), "placement"_a,
             "stock_only"_a, "inter_op"_a.none(), "flush_denormals"_a, "cache_bytes"_a.none());
}

}  // namespace sluice::python
