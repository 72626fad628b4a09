// Sluice's own kernels, which cover every op on every CPU.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

const Backend& StockBackend();

}  // namespace sluice
