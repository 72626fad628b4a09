// How many threads the machine can really run for this process.

#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace sluice {

// The CPUs that the process may use, before any binding by an OpenMP runtime.
std::vector<int> ProcessCpus();

// `root` is where /proc and /sys are found.

// Hyper-threads of one core count once.
int PhysicalCores(const std::vector<int>& cpus, const std::filesystem::path& root = "/");

// The tightest CPU quota of the process's cgroup (v1 or v2) and its ancestors. It is rounded down,
// to no less than 1, because a team larger than the quota is throttled all at once.
std::optional<int> CgroupQuota(const std::filesystem::path& root = "/");

}  // namespace sluice
