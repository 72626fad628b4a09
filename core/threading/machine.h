// How many threads the machine can really run for this process.

#pragma once

#include <filesystem>
#include <vector>

namespace sluice {

// The CPUs that the process may use, before any binding by an OpenMP runtime.
std::vector<int> ProcessCpus();

// Hyper-threads of one core count once. `root` is where /sys is found.
int PhysicalCores(const std::vector<int>& cpus, const std::filesystem::path& root = "/");

}  // namespace sluice
