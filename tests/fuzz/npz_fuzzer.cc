#include "core/error/error.h"
#include "core/formats/npz.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sluice::Catching([&] {
    sluice::WriteNpz(sluice::ReadNpz({reinterpret_cast<const char*>(data), size}));
  }).IgnoreError();
  return 0;
}
