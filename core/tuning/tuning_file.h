// The file that `sluice tune` writes. docs/placement.md describes it.

#pragma once

#include <filesystem>
#include <string>

#include "core/tuning/timings.h"

namespace sluice {

// What times hold for.
struct Conditions {
  std::string cpu;
  std::string cpu_class;
  int threads = 1;
  std::string precision;
  bool onednn = false;
};

std::string FormatTuning(const Conditions& conditions, const Timings& timings);

struct LoadedTuning {
  Timings timings;
  std::string warning;  // If it is for other conditions. Then there are no timings.
};

// Throws an Error that names the file, if it is no tuning file.
LoadedTuning LoadTuning(const std::filesystem::path& path, const Conditions& here);

}  // namespace sluice
