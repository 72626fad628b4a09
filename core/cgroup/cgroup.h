// The tightest limits of the process's cgroup (v1 or v2) and its ancestors. `root` is where /proc
// and /sys are found.

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace sluice {

// In CPUs. It is rounded down, to no less than 1, because a team larger than the quota is throttled
// all at once.
std::optional<int> CgroupQuota(const std::filesystem::path& root = "/");

// In bytes.
std::optional<int64_t> CgroupMemory(const std::filesystem::path& root = "/");

}  // namespace sluice
