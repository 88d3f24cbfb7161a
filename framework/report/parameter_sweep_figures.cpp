// The objective against each number that the scenario varies, such as the particle count.
#include <fmt/format.h>

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>

#include "figures.hpp"
#include "tables.hpp"

namespace filterbench::host {
namespace {

/// One swept number of a cell.
struct SweptValue {
  std::string parameter;
  double value;
  Labels family;  ///< the cell's labels without it
};

/// From labels such as "fpf[particles=100,gain.epsilon=0.1]".
void add_swept_values(const Labels& labels, std::size_t column, std::vector<SweptValue>& values) {
  const std::string& label = labels[column];
  for (auto equals = label.find('='); label.ends_with(']') && equals != std::string::npos;
       equals = label.find('=', equals + 1)) {
    const std::size_t start = label.find_last_of("[,", equals);
    double value = 0;
    const auto [end, error] = std::from_chars(&label[equals + 1], &label.back(), value);
    if (start == std::string::npos || error != std::errc() || (*end != ',' && *end != ']')) continue;
    Labels family = labels;
    std::string& rest = family[column];
    rest.erase(start + 1, end - &label[start + 1]);
    for (const auto& [gap, closed] : {std::pair{"[]", ""}, {"[,", "["}, {",,", ","}, {",]", "]"}})
      boost::replace_first(rest, gap, closed);
    values.push_back({label.substr(start + 1, equals - start - 1), value, family});
  }
}

std::vector<SweptValue> swept_values(const Results& results, Labels labels) {
  std::vector<SweptValue> values;
  for (std::size_t column = 0; column < labels.size(); ++column) add_swept_values(labels, column, values);
  if (!results.of_filters()) {
    const double particles = std::strtod(labels[2].c_str(), nullptr);
    labels[2].clear();
    values.push_back({"particles", particles, labels});
  }
  return values;
}

struct Family {
  Labels labels;
  std::vector<Mark> marks{};
  double best = infinity;
  SummaryRow losses{};
};

Figure parameter_sweep_figure(const FigureGroup& group, const std::string& parameter,
                              const std::string& subject, std::vector<Family> families) {
  const Results& results = group.results;
  Figure figure{"Sweeps",
                fmt::format("sweep {} {}", parameter, subject),
                fmt::format("The {} against {} on {}, with 95% intervals.", objective_in_words(results),
                            parameter, subject),
                {parameter, true},
                group.axis_of(results.cells[0].measures[results.objective_measure()])};
  std::ranges::stable_sort(families, {}, &Family::best);
  if (families.size() > most_series) {
    figure.caption += fmt::format(" The best {} of {} curves are shown.", most_series, families.size());
    families.resize(most_series);
  }
  const bool last_varies = std::ranges::any_of(
      families, [&](const Family& family) { return family.labels[2] != families[0].labels[2]; });
  for (Family& family : families) {
    std::ranges::sort(family.marks, {}, &Mark::x);
    figure.series.push_back(
        {family.labels[1] + (last_varies ? " / " + family.labels[2] : "") + casualties(family.losses),
         Series::joined_bars, static_cast<int>(figure.series.size()), family.marks});
  }
  return figure;
}

}  // namespace

void add_parameter_sweep_figures(const FigureGroup& group, std::vector<Figure>& figures) {
  const Results& results = group.results;
  const Reported& measure = results.cells[0].measures[results.objective_measure()];
  std::map<std::pair<std::string, std::string>, std::map<Labels, Family>> sweeps;  // by subject and parameter
  for (std::size_t cell = 0; cell < results.cells.size(); ++cell) {
    const SummaryRow& row = results.objective_row(cell);
    for (const auto& [parameter, value, labels] : swept_values(results, results.cells[cell].labels)) {
      if (!std::isfinite(value)) continue;
      Family& family = sweeps[{labels[0], parameter}].try_emplace(labels, labels).first->second;
      family.marks.push_back({value, row.mean, interval_of(row.standard_error, row.count)});
      family.best = std::fmin(family.best, measure.badness(row.mean));
      family.losses.failed = static_cast<int>(std::min(2e9, 1.0 * family.losses.failed + row.failed));
      family.losses.diverged = static_cast<int>(std::min(2e9, 1.0 * family.losses.diverged + row.diverged));
    }
  }
  std::map<std::string, std::size_t> shown;
  for (const auto& [key, by_labels] : sweeps) {
    std::vector<Family> families;
    for (const auto& [labels, family] : by_labels) {
      if (family.marks.size() > 1) families.push_back(family);
    }
    if (!families.empty() && shown[key.second]++ < most_figure_groups)
      figures.push_back(parameter_sweep_figure(group, key.second, key.first, std::move(families)));
  }
}

}  // namespace filterbench::host
