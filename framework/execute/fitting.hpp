// Settles the numbers that filters' models leave to be fitted.
#pragma once

#include "scheduler.hpp"

namespace filterbench::host {

/// The plan with these of its cells or candidates fitted. Where there are several recorded episodes, each is
/// then filtered with values that were fitted without it. A cell whose fit fails is broken.
Plan fit(const Plan& plan, std::span<const Cell* const> cells, const Resources& resources, Store* store,
         const Listener& listener);

}  // namespace filterbench::host
