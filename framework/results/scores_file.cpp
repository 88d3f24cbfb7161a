#include "scores_file.hpp"

#include <fmt/format.h>

#include <bit>
#include <fstream>

#include "manifest.hpp"

namespace filterbench::host {
namespace {

static_assert(std::endian::native == std::endian::little);

std::string npy_header(const Results& results, std::size_t columns) {
  const std::size_t rows = results.cells.size() * results.cells[0].measures.size() * results.overs.size();
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) +
         fmt::format("{:<117}\n", fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {})}}",
                                              rows, columns));
}

}  // namespace

void write_scores(const Results& results, std::ostream& out) {
  const std::size_t columns = std::ranges::max_element(results.outcomes, {}, &Outcome::episodes)->episodes;
  out << npy_header(results, columns);
  for (const Outcome& outcome : results.outcomes) {
    for (const Scores& scores : outcome.measures) {
      for (const std::string& over : results.overs) {
        std::vector<double> row = scores.over(over);
        row.resize(columns, not_a_number);  // a shard has more of some cells than of others
        out.write(reinterpret_cast<const char*>(row.data()),
                  static_cast<std::streamsize>(columns * sizeof(double)));
      }
    }
  }
}

Results read_results(const std::filesystem::path& folder) {
  Results results = read_manifest(folder);
  if (results.shard)
    throw BadInput(folder.string() + ": holds one shard; join them with 'filterbench merge' first");
  const auto file = folder / "scores.npy";
  const std::size_t episodes = results.cells[0].episodes, measures = results.cells[0].measures.size();
  const std::string expected = npy_header(results, episodes);
  std::string header(expected.size(), '\0');
  std::ifstream in(file, std::ios::binary);
  if (!in.read(header.data(), std::ssize(header)) || header != expected ||
      file_size(file) != header.size() + results.cells.size() * measures * results.overs.size() * episodes *
                                             sizeof(double)) {
    throw BadInput(file.string() +
                   ": is missing, damaged or from another run than run.json; run the scenario again");
  }
  for (Outcome& outcome : results.outcomes) {
    outcome.measures.resize(measures);
    for (Scores& scores : outcome.measures) {
      for (const std::string& over : results.overs) {
        auto& row = over == "time" ? scores.time : scores.final;
        row.resize(episodes);
        in.read(reinterpret_cast<char*>(row.data()), static_cast<std::streamsize>(episodes * sizeof(double)));
      }
    }
  }
  results.summary = summarise(results, results.cells, results.outcomes);
  return results;
}

}  // namespace filterbench::host
