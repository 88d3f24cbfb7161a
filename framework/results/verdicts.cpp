#include "verdicts.hpp"

#include <fmt/format.h>

#include <set>

namespace filterbench::host {
namespace {

using Fields = std::array<std::string, 5>;

Fields fields_of(const auto& row) {
  return {row.labels[0], row.labels[1], row.labels[2], row.measure, row.over};
}

/// Narrows the rows field by field, so that a fault can name the one that matched nothing.
std::vector<const SummaryRow*> select_rows(const Fields& wanted, const Place& place, const Summary& summary,
                                           const Labels& columns, Faults& faults) {
  const Fields keys{columns[0], columns[1], columns[2], "measure", "over"};
  std::vector<const SummaryRow*> rows;
  for (const SummaryRow& row : summary) rows.push_back(&row);
  for (std::size_t i = 0; i < keys.size() && !rows.empty(); ++i) {
    if (wanted[i].empty()) continue;
    std::set<std::string> others;
    std::erase_if(rows, [&](const SummaryRow* row) {
      const std::string field = fields_of(*row)[i];
      if (field != wanted[i]) others.insert(field);
      return field != wanted[i];
    });
    if (rows.empty() && keys[i] == "over") {
      faults.add(place / keys[i], R"(must be "final": this measure has no mean over the steps)");
    } else if (rows.empty())
      faults.add(place / keys[i], fmt::format("'{}' matches no cell; {}", wanted[i],
                                              suggest(wanted[i], std::vector(others.begin(), others.end()))));
  }
  return rows;
}

class Judge {
 public:
  Judge(const Summary& summary, const Labels& columns, Faults& faults)
      : summary_(summary), columns_(columns), faults_(faults) {}

  void check(const Expectation& expected) {
    for (const SummaryRow* row :
         select_rows(fields_of(expected.rows), expected.rows.place, summary_, columns_, faults_))
      check(expected, *row);
  }

  std::vector<Verdict> verdicts;

 private:
  void check(const Expectation& expected, const SummaryRow& row) {
    const auto statistic = [&](const SummaryRow& of) { return expected.of_median ? of.median : of.mean; };
    const auto slack = [&](double other_error) {
      const double error = std::hypot(row.standard_error, other_error);
      return expected.tolerance + (std::isnan(error) ? 0 : expected.sigmas * error);
    };
    const double found = statistic(row), allowed = slack(expected.standard_error);
    const auto rule = [&](bool met, const std::string& wish, const SummaryRow* other = nullptr) {
      const SummaryRow& frailest = other != nullptr && other->failed > row.failed ? *other : row;
      const bool fails = frailest.failed > expected.most_failed;
      verdicts.push_back(
          {met && !fails, expected.rows.place.pointer(),
           fmt::format("{}: {}{} {} is {:.10g}{}; expected {}{}", cell_name(row.labels),
                       expected.of_median ? "the median of " : "", row.over, row.measure, found,
                       row.mark().empty() ? "" : " (" + row.mark() + ")", wish,
                       fails ? fmt::format(R"(; but {} episodes of {} failed, and "max_failed" is {})",
                                           frailest.failed, cell_name(frailest.labels), expected.most_failed)
                             : "")});
    };
    if (expected.value)
      rule(abs(found - *expected.value) <= allowed,
           fmt::format("{} within {:.3g}", *expected.value, allowed));
    if (expected.at_least)
      rule(found >= *expected.at_least - allowed,
           fmt::format("at least {:.10g}", *expected.at_least - allowed));
    if (expected.at_most)
      rule(found <= *expected.at_most + allowed, fmt::format("at most {:.10g}", *expected.at_most + allowed));
    if (const SummaryRow* other = counterpart(row, expected.less_than)) {
      rule(found < statistic(*other) + slack(other->standard_error),
           "less than " + describe(*other, statistic(*other)), other);
    }
    if (const SummaryRow* other = counterpart(row, expected.near)) {
      const double margin = slack(other->standard_error);
      rule(abs(found - statistic(*other)) <= margin,
           fmt::format("within {:.3g} of {}", margin, describe(*other, statistic(*other))), other);
    }
  }

  static std::string describe(const SummaryRow& row, double value) {
    return fmt::format("{:.10g} ({}, {})", value, cell_name(row.labels), row.measure);
  }

  const SummaryRow* counterpart(const SummaryRow& row, const std::optional<Selector>& changes) {
    if (!changes) return nullptr;
    Fields wanted = fields_of(*changes);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i].empty()) wanted[i] = fields_of(row)[i];
    }
    if (wanted == fields_of(row))
      faults_.add(changes->place,
                  "compares " + cell_name(row.labels) + " with itself; select the cell to check");
    const auto rows = select_rows(wanted, changes->place, summary_, columns_, faults_);
    return rows.empty() ? nullptr : rows[0];
  }

  const Summary& summary_;
  const Labels& columns_;
  Faults& faults_;
};

}  // namespace

std::vector<Verdict> judge(const std::vector<Expectation>& expectations, const Summary& summary,
                           const Labels& columns, Faults& faults) {
  Judge judge(summary, columns, faults);
  for (const Expectation& expected : expectations) judge.check(expected);
  return judge.verdicts;
}

}  // namespace filterbench::host
