#include "kernels/onednn/onednn.h"

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"
#include "kernels/onednn/rates.h"

namespace sluice {

void OfferOneDnn(Backend& backend) {
  OrThrow(CheckOneDnnLibrary());
  backend.SetRates(OneDnnRates);
  OfferOneDnnProducts(backend);
  OfferOneDnnQuantized(backend);
  OfferOneDnnGuarded(backend);
  OfferOneDnnRecurrent(backend);
}

// On a CPU with AMX, the vector instruction for bfloat16 is no faster than float32.
CpuClass OneDnnCpuClass() {
  const CpuClass cpu = ThisCpuClass();
  const dnnl::cpu_isa whole =
      cpu == CpuClass::kAmx ? dnnl::cpu_isa::avx512_core_amx : dnnl::cpu_isa::avx512_core_bf16;
  if (OneDnnMayUse(whole)) return cpu;
  return std::min(cpu,
                  OneDnnMayUse(dnnl::cpu_isa::avx512_core) ? CpuClass::kAvx512 : CpuClass::kAvx2);
}

}  // namespace sluice
