// The ops and back ends of one session. Only this layer knows which back ends there are.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/planner/environment.h"
#include "core/session/session.h"

namespace sluice {

// ONNX's ops, and the op sets that this build has.
const OpRegistry& BuiltinOps();

class Assembly {
 public:
  // `options` gives the switch, the placement and the custom ops. `more` are back ends besides
  // Sluice's two. Throws Error, also if the switch is on and the loaded oneDNN is the wrong build.
  Assembly(const SessionOptions& options, const OpRegistry& builtin,
           std::span<const Backend* const> more = {});
  Assembly(const Assembly&) = delete;
  Assembly& operator=(const Assembly&) = delete;

  const OpRegistry& ops() const { return *ops_; }
  const std::vector<Contender>& contenders() const { return contenders_; }

 private:
  // Copies of what all sessions share, with this one's own ops added.
  struct Customised {
    OpRegistry ops;
    Backend stock;
    Backend onednn;
  };

  std::optional<Customised> customised_;
  const OpRegistry* ops_;
  std::vector<Contender> contenders_;
};

}  // namespace sluice
