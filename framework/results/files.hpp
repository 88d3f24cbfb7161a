// Writes the result files, whose formats docs/results.md describes.
#pragma once

#include "folder.hpp"
#include "ranking.hpp"

namespace filterbench::host {

void write_results(const Results& results, std::span<const Ranking> rankings, ResultFolder& folder);

/// A trace's tables, by their names in traces.jsonl.
auto buffers_of(auto& trace) {
  return std::array{std::pair{"truth", &trace.truth},       std::pair{"observations", &trace.observations},
                    std::pair{"controls", &trace.controls}, std::pair{"known", &trace.known},
                    std::pair{"mean", &trace.mean},         std::pair{"sd", &trace.sd}};
}

void write_traces(const Results& results, std::ostream& out);

/// How the line of traces.jsonl for a cell's episode starts.
std::string trace_opening(const Results& results, const Labels& labels, int episode);

}  // namespace filterbench::host
