// The parts of a result folder that only figures need. They may be large, so they are read for chosen cells.
#pragma once

#include "results.hpp"

namespace filterbench::host {

struct DetailedCells {
  std::vector<std::size_t> curves;  ///< for the scores at each step, or the gains
  std::vector<std::size_t> traces;  ///< for the first episode
};

/// Adds those and the policies to what `read_results` has given. A file that is absent, as in a
/// baseline, is empty. Throws `BadInput` if one is damaged.
void read_details(const std::filesystem::path& folder, const DetailedCells& cells, Results& results);

}  // namespace filterbench::host
