#include "parting.hpp"

#include <charconv>
#include <fstream>

#include "csv_writer.hpp"

namespace filterbench::host {
namespace {

/// One cell's rows of an estimates.csv.
class EstimateRows {
 public:
  EstimateRows(const std::filesystem::path& folder, const Labels& cell) : opening_(CsvWriter::opening(cell)) {
    if (!folder.empty()) in_.open(folder / "estimates.csv");
  }

  bool next() {
    while (std::getline(in_, line_)) {
      if (line_.starts_with(opening_) &&
          std::count(line_.begin() + std::ssize(opening_), line_.end(), ',') >= 5)
        return true;
    }
    return false;
  }

  /// A state's name may hold commas, so these count from the end.
  [[nodiscard]] double sd() const { return number_after(line_.rfind(',')); }
  [[nodiscard]] double mean() const { return number_after(line_.rfind(',', line_.rfind(',') - 1)); }

  [[nodiscard]] Parting place() const {
    Parting at;
    const char* end = line_.data() + line_.size();
    const char* step = std::from_chars(line_.data() + opening_.size(), end, at.episode).ptr + 1;
    std::from_chars(std::from_chars(step, end, at.step).ptr + 1, end, at.time);
    return at;
  }

 private:
  /// An empty cell is a belief that is not finite.
  [[nodiscard]] double number_after(std::size_t comma) const {
    double number = std::numeric_limits<double>::max();
    std::from_chars(line_.data() + comma + 1, line_.data() + line_.size(), number);
    return number;
  }

  std::ifstream in_;
  std::string opening_, line_;
};

}  // namespace

std::optional<Parting> first_other_estimate(const std::filesystem::path& one,
                                            const std::filesystem::path& other, const Labels& cell) {
  for (EstimateRows first(one, cell), second(other, cell); first.next() && second.next();) {
    const double size = abs(first.mean()) + first.sd();
    if (abs(first.mean() - second.mean()) > 1e-7 * size || !is_nearly(first.sd(), second.sd()))
      return second.place();
  }
  return std::nullopt;
}

}  // namespace filterbench::host
