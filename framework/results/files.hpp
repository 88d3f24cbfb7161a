// Writes the result files, whose formats docs/results.md describes.
#pragma once

#include "folder.hpp"
#include "ranking.hpp"

namespace filterbench::host {

void write_results(const Results& results, std::span<const Ranking> rankings, ResultFolder& folder);

void write_traces(const Results& results, std::ostream& out);

/// How the line of traces.jsonl for a cell's episode starts.
std::string trace_opening(const Results& results, const Labels& labels, int episode);

}  // namespace filterbench::host
