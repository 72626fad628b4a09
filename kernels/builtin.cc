#include "kernels/builtin.h"

#include "kernels/onednn/register.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

Registry StockRegistry() {
  Registry registry;
  for (const auto add : {AddActivations,
                         AddAttention,
                         AddBottleneck,
                         AddConcatAndPad,
                         AddControlFlow,
                         AddConv,
                         AddConvTranspose,
                         AddEinsum,
                         AddElementwise,
                         AddGathers,
                         AddGenerators,
                         AddMatMul,
                         AddMatMulInteger,
                         AddNormalizations,
                         AddPools,
                         AddQuantization,
                         AddRecurrent,
                         AddReductions,
                         AddResize,
                         AddSampling,
                         AddScatters,
                         AddSelections,
                         AddStandardFunctions,
                         AddViews}) {
    add(registry);
  }
  return registry;
}

Registry WithOneDnn(Registry registry) {
  AddOneDnnKernels(registry);
  return registry;
}

}  // namespace

const Registry& BuiltinRegistry(bool onednn) {
  static const auto* const stock = new Registry(StockRegistry());
  if (!onednn) return *stock;
  static const auto* const accelerated = new Registry(WithOneDnn(*stock));
  return *accelerated;
}

}  // namespace sluice
