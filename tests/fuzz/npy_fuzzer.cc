#include <cstring>

#include "core/error/error.h"
#include "core/formats/npy.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto read = [&](void* into, int64_t bytes) {
    std::memcpy(into, std::exchange(data, data + bytes), bytes);
  };
  sluice::Catching([&] {
    sluice::WriteNpy(sluice::ReadNpy(static_cast<int64_t>(size), read));
  }).IgnoreError();
  return 0;
}
