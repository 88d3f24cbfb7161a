// A fixed workload that is timed between blocks, to tell a slow machine from slow code.
#pragma once

namespace filterbench::host {

/// Its CPU seconds. It runs again only after a hundred times its own length.
double calibration_seconds();

}  // namespace filterbench::host
