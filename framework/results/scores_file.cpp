#include "scores_file.hpp"

#include <fmt/format.h>

#include <bit>
#include <fstream>

#include "manifest.hpp"

namespace filterbench::host {
namespace {

static_assert(std::endian::native == std::endian::little);

std::string npy_header(std::size_t rows, std::size_t columns) {
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) +
         fmt::format("{:<117}\n", fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {})}}",
                                              rows, columns));
}

void add_to_checksum(const std::vector<double>& row, std::string& checksum) {
  checksum = fingerprint(checksum + fingerprint(bytes_in(row)));
}

}  // namespace

std::string write_scores(const Results& results, std::ostream& out) {
  const std::size_t columns = std::ranges::max_element(results.outcomes, {}, &Outcome::episodes)->episodes;
  out << npy_header(results.summary.size(), columns);
  std::string checksum;
  for (std::size_t c = 0; c < results.cells.size(); ++c) {
    results.for_each_row(results.cells[c], [&](std::size_t m, const std::string& over) {
      std::vector<double> row = results.scores(c, m, over);
      // A filter that is not random scores the same in every replicate. A shard has more of some cells.
      row.resize(columns, results.shard || row.empty() ? not_a_number : row[0]);
      out << bytes_in(row);
      add_to_checksum(row, checksum);
    });
  }
  return checksum;
}

Results read_results(const std::filesystem::path& folder) {
  Results results = read_manifest(folder);
  if (results.shard)
    throw BadInput(folder.string() + ": holds one shard; join them with 'filterbench merge' first");
  results.folder = folder;
  const auto file = folder / "scores.npy";
  const auto require = [&](bool holds) {
    if (!holds)
      throw BadInput(file.string() +
                     ": is missing, damaged or from another run than run.json; run the scenario again");
  };
  // Format 1 also has the time averages of cumulative measures, and no checksum.
  const auto is_stored = [&](const Reported& measure, const std::string& over) {
    return results.version == 1 || measure.has(over);
  };
  std::size_t rows = 0;
  for (const Reported& measure : results.cells[0].measures) {
    for (const std::string& over : results.overs) rows += is_stored(measure, over) ? results.cells.size() : 0;
  }
  const std::size_t columns = results.episodes();
  std::string header(npy_header(rows, columns).size(), '\0'), checksum;
  std::ifstream in(file, std::ios::binary);
  require(in.read(header.data(), std::ssize(header)) && header == npy_header(rows, columns) &&
          file_size(file) == header.size() + rows * columns * sizeof(double));

  for (std::size_t c = 0; c < results.cells.size(); ++c) {
    const CellInfo& cell = results.cells[c];
    for (std::size_t m = 0; m < cell.measures.size(); ++m) {
      for (const std::string& over : results.overs) {
        if (!is_stored(cell.measures[m], over)) continue;
        Scores& scores = results.outcomes[c].measures[m];
        auto& row = over == "time" ? scores.time : scores.final;
        row.resize(columns);
        in.read(reinterpret_cast<char*>(row.data()), std::ssize(bytes_in(row)));
        add_to_checksum(row, checksum);
        row.resize(cell.episodes);
        for (double& score : row) score *= cell.measures[m].stored_factor;
      }
    }
  }
  require(results.version == 1 || checksum == results.scores_checksum);
  results.summary = summarise(results, results.cells, results.outcomes);
  return results;
}

}  // namespace filterbench::host
