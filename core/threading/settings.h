// Resolves thread options against the environment and the machine.

#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/threading/threads.h"

namespace sluice {

inline constexpr int kMaxThreads = 1024;

// An error names `setting`.
absl::StatusOr<int> ParseThreadCount(std::string_view setting, std::string_view text);
absl::Status CheckThreadCount(std::string_view setting, int64_t count);

absl::StatusOr<ThreadSettings> ResolveThreadSettings(const ThreadOptions& options,
                                                     const std::vector<int>& cpus,
                                                     const std::filesystem::path& root = "/");

}  // namespace sluice
