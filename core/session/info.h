// How this binary was built, and what it would do on this machine.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "config/feature.h"
#include "core/tensor/dtype.h"
#include "core/threading/threads.h"

namespace sluice {

struct RuntimeInfo {
  Feature onednn;
  SwitchState onednn_switch;
  ThreadSettings threads;
  std::string isa;        // Of the stock kernels: "sse2", "avx2" or "avx512".
  std::string cpu_class;  // Whose rates place the steps: "avx2", "avx512", "avx512_bf16" or "amx".
};

// `onednn` is as in SessionOptions. Fails wherever making a session would, before its model.
absl::StatusOr<RuntimeInfo> GetRuntimeInfo(std::optional<bool> onednn = std::nullopt);

struct OpInfo {
  std::string name;
  std::vector<DType> types;  // Of its main input.
  std::vector<std::string> backends;
};

// What the registry holds, in alphabetical order.
absl::StatusOr<std::vector<OpInfo>> ListOps(std::optional<bool> onednn = std::nullopt);

}  // namespace sluice
