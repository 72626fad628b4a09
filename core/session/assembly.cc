#include "core/session/assembly.h"

#include "config/onednn.h"
#include "core/op_sets/op_sets.h"
#include "core/ops/standard/standard.h"
#include "core/session/custom_ops.h"
#include "kernels/onednn/onednn.h"
#include "kernels/stock/stock.h"

namespace sluice {
namespace {

const Backend& StockWithOpSets() {
  static const auto* const whole = [] {
    Backend backend = StockBackend();
    OfferOpSets(backend);
    return new Backend(std::move(backend));
  }();
  return *whole;
}

// With the switch off it offers nothing, and no oneDNN code has run to make it.
const Backend& OneDnnBackend(bool on) {
  static const auto* const empty = new Backend("onednn", "oneDNN");
  if (!on) return *empty;
  static const auto* const full = [] {
    Backend backend = *empty;
    OfferOneDnn(backend);
    return new Backend(std::move(backend));
  }();
  return *full;
}

}  // namespace

const OpRegistry& BuiltinOps() {
  static const OpRegistry* const builtin = [] {
    auto* ops = new OpRegistry(StandardOps());
    DefineOpSets(*ops);
    return ops;
  }();
  return *builtin;
}

Assembly::Assembly(const SessionOptions& options, const OpRegistry& builtin,
                   std::span<const Backend* const> more)
    : ops_(&builtin) {
  const SwitchState state = OrThrow(ResolveSwitch(OneDnnFeature(), options.onednn));
  const Backend* stock = &StockWithOpSets();
  const Backend* onednn = &OneDnnBackend(state.enabled);
  if (!options.custom_ops.empty()) {
    Customised& own = customised_.emplace(builtin, *stock, *onednn);
    AddCustomOps(options.custom_ops, own.ops, own.stock, state.enabled ? &own.onednn : nullptr);
    ops_ = &own.ops;
    stock = &own.stock;
    onednn = &own.onednn;
  }
  const CpuClass onednn_cpu = state.enabled ? OneDnnCpuClass() : ThisCpuClass();
  // Where AMX is out of reach, both are priced as on a CPU without it, so that they still compare.
  const CpuClass cpu =
      ThisCpuClass() == CpuClass::kAmx ? std::max(onednn_cpu, CpuClass::kAvx512) : ThisCpuClass();
  contenders_ = {{.backend = stock, .cpu = cpu},
                 {.backend = onednn,
                  .absence = state.enabled ? "" : state.reason,
                  .preferred = state.enabled && options.placement == Placement::kOneDnn,
                  .cpu = onednn_cpu}};
  for (const Backend* backend : more) contenders_.push_back({.backend = backend, .cpu = cpu});
}

}  // namespace sluice
