// Spares a small operation from working out its loops again, which takes longer than running them.

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "core/eager/eager.h"
#include "core/elementwise/tables.h"
#include "core/graph/fingerprint.h"
#include "core/threading/per_thread.h"

namespace sluice::eager {

// Tests change the instruction set as they run, and each has its own tables.
inline void AddInstructionSet(Fingerprint& key) {
  key.Add({reinterpret_cast<intptr_t>(&VectorArithmetic())});
}

// What `make` returned when this thread last gave the same key and the same kind of output, unless
// another plan has taken its place since.
template <class Make, class Plan = std::invoke_result_t<Make>>
std::shared_ptr<const Plan> RecentPlan(Fingerprint& key, const Output& output, const Make& make) {
  AddInstructionSet(key);
  key.Add({output.contiguous});
  if (output.into) key.AddLayout(output.into->layout());

  using Place = std::pair<std::string, std::shared_ptr<const Plan>>;
  auto& places = PerThread<std::array<Place, 64>>();
  Place& place = places[std::hash<std::string>()(key.bytes()) % places.size()];
  if (place.first != key.bytes()) place = Place(key.bytes(), std::make_shared<Plan>(make()));
  return place.second;
}

}  // namespace sluice::eager
