#include "core/plan/placement.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

// How many runs share the cost of making a primitive, in a model whose shapes vary.
constexpr double kRunsPerShape = 50;

struct Verdict {
  bool onednn = false;
  std::string reason;
};

std::string_view OpOf(const Operation& operation) {
  return operation.op.empty() ? operation.origin->op : operation.op;
}

Verdict Judge(const Operation& operation, const KernelBuilder& task,
              const Environment& environment) {
  if (environment.onednn_off) return {false, absl::StrCat("oneDNN is ", *environment.onednn_off)};
  if (!operation.row->onednn) return {false, "there is no oneDNN kernel for this op"};
  for (const std::string& name : {std::string(OpOf(operation)), operation.origin->name}) {
    if (environment.stock_only.contains(name)) {
      return {false, absl::StrCat("oneDNN is barred from '", name, "' by option")};
    }
  }
  const absl::StatusOr<Estimate> estimate = operation.row->onednn->estimate(task);
  if (!estimate.ok())
    return {false, absl::StrCat("oneDNN declines: ", estimate.status().message())};
  if (environment.placement == Placement::kOneDnn) return {true, "placement is onednn"};

  const Cost& cost = task.analysis().cost;
  const double stock_ns = cost.nanoseconds() / task.team().WidthFor(cost);
  const double creation_ns = environment.shapes_vary ? estimate->creation / kRunsPerShape : 0;
  std::string reason = absl::StrFormat("estimated %.1f us with stock, %.1f us with oneDNN",
                                       stock_ns / 1000, estimate->run / 1000);
  if (creation_ns > 0)
    absl::StrAppendFormat(&reason, " + %.1f us for making it", creation_ns / 1000);
  return {estimate->run + creation_ns < stock_ns, std::move(reason)};
}

Placed Finish(const Operation& operation, Kernel kernel, KernelBuilder& builder, Verdict verdict) {
  NodeReport report = {.name = operation.origin->name,
                       .op = std::string(OpOf(operation)),
                       .backend = verdict.onednn ? "onednn" : "stock",
                       .kernel = std::move(builder.needs().description),
                       .reason = std::move(verdict.reason),
                       .flops = operation.analysis.flops};
  if (report.kernel.empty()) report.kernel = operation.row->name;
  for (const Node* node : operation.fused) report.fused.push_back(node->name);
  for (const Layout& output : builder.needs().outputs) report.output_bytes += BytesOf(output);
  return {std::move(kernel), std::move(builder.needs()), std::move(report)};
}

}  // namespace

Placed Place(const Operation& operation, KernelBuilder builder, const Environment& environment) {
  Verdict verdict = Judge(operation, builder, environment);
  if (const auto& onednn = operation.row->onednn; verdict.onednn && onednn) {
    KernelBuilder attempt = builder;
    try {
      Kernel kernel = onednn->make
                          ? onednn->make(attempt)
                          : onednn->wrap(attempt, MakeStockKernel(*operation.row, attempt));
      return Finish(operation, std::move(kernel), attempt, std::move(verdict));
    } catch (const Error& error) {
      if (error.code() != absl::StatusCode::kUnimplemented) throw;
      verdict = {false, absl::StrCat("oneDNN declines: ", error.what())};
    }
  }
  Kernel kernel = MakeStockKernel(*operation.row, builder);
  return Finish(operation, std::move(kernel), builder, std::move(verdict));
}

Kernel MakeStockKernel(const OpRow& row, KernelBuilder& builder) {
  if (!builder.analysis().kernel) return row.stock(builder);
  for (int input = 0; input < builder.inputs(); ++input) {
    if (builder.has(input)) builder.DemandContiguous(input);
  }
  return builder.analysis().kernel;
}

bool HasNothingToCompute(const Analysis& analysis) {
  return std::ranges::all_of(analysis.outputs,
                             [](const TensorType& output) { return Product(output.shape) == 0; });
}

}  // namespace sluice
