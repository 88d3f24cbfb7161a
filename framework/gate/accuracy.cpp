#include <fmt/format.h>

#include "gate.hpp"
#include "results/pairing.hpp"

namespace filterbench::host {
namespace {

/// Of a false alarm in a whole check, where the two runs' paths have parted.
constexpr double accuracy_risk = 0.005;

bool is_logarithmic(const Reported& measure) {
  return measure.meaning == Meaning::log_loss || measure.meaning == Meaning::log_reward ||
         measure.unit == "bits" || measure.unit == "nats";
}

class CellCheck {
 public:
  CellCheck(const Results& baseline, std::size_t old_cell, const Results& now, std::size_t new_cell,
            double tolerance)
      : baseline_(baseline),
        now_(now),
        old_cell_(old_cell),
        new_cell_(new_cell),
        tolerance_(tolerance),
        risk_(2 * accuracy_risk / static_cast<double>(baseline.summary.size())) {}

  [[nodiscard]] Finding check(const Reported& measure, const std::string& over) const {
    Finding finding{cell().labels, baseline_.of_filters() ? measure.name + ", " + over : measure.name};
    const SummaryRow& before = baseline_.row(old_cell_, cell().find(measure.name), over);
    finding.baseline = before.mean;
    const int m = now_.cells[new_cell_].find(measure.name);
    if (m < 0) return rule(finding, Finding::regressed, "the measure has vanished");
    const SummaryRow& after = now_.row(new_cell_, m, over);
    finding.now = after.mean;
    if (const auto shared = std::min(cell().episodes, now_.cells[new_cell_].episodes);
        shared < std::max(cell().episodes, now_.cells[new_cell_].episodes)) {
      finding.baseline = Tally::of(old_scores(measure, over).first(shared)).mean;
      finding.now = Tally::of(new_scores(measure, over).first(shared)).mean;
    }
    if (before.count == 0 && after.count == 0)
      return rule(finding, Finding::unknown, "it failed in the baseline too");

    const Difference raw = paired(new_scores(measure, over), old_scores(measure, over));
    const Difference worse = worsening(measure, over);
    finding.relative = !is_logarithmic(measure) && before.mean != 0;
    const double scale = is_logarithmic(measure) || measure.meaning == Meaning::ratio ? 1 : abs(before.mean);
    const double allowed = tolerance_ * scale;
    finding.change = raw.mean / (finding.relative ? abs(before.mean) : 1);
    finding.detectable = (std::max(allowed, worse.margin(risk_)) + nine_in_ten * error_of(worse)) /
                         (finding.relative ? scale : 1);

    if (raw.only_first_failed > raw.only_second_failed)
      return rule(finding, Finding::regressed,
                  fmt::format("{} {} fail; {} did", after.failed, now_.episodes_word(), before.failed));
    const int direction = abs(worse.mean) > allowed ? worse.sign(risk_) : 0;
    if (measure.meaning == Meaning::ratio && after.mean > 1 + tolerance_ &&
        raw.mean > tolerance_ * before.mean && raw.sign(risk_) > 0)
      return rule(finding, Finding::regressed, "overconfident");
    if (direction == 0)
      return raw.only_second_failed > raw.only_first_failed ? rule(finding, Finding::improved, "fewer fail")
                                                            : finding;
    if (measure.meaning == Meaning::reference) return rule(finding, Finding::unknown, "a bound has moved");
    if (measure.meaning == Meaning::claim) return judge_claim(finding, measure, over);
    return rule(finding, direction > 0 ? Finding::regressed : Finding::improved, "");
  }

 private:
  [[nodiscard]] const CellInfo& cell() const { return baseline_.cells[old_cell_]; }

  [[nodiscard]] std::span<const double> old_scores(const Reported& measure, const std::string& over) const {
    return baseline_.outcomes[old_cell_].measures[cell().find(measure.name)].over(over);
  }
  [[nodiscard]] std::span<const double> new_scores(const Reported& measure, const std::string& over) const {
    return now_.outcomes[new_cell_].measures[now_.cells[new_cell_].find(measure.name)].over(over);
  }
  [[nodiscard]] Difference worsening(const Reported& measure, const std::string& over) const {
    return paired_badness(measure, new_scores(measure, over), old_scores(measure, over));
  }

  static double error_of(const Difference& difference) {
    return difference.pairs > 1 ? difference.standard_error : 0;
  }

  static Finding rule(Finding finding, Finding::Status status, std::string note) {
    finding.status = status;
    finding.note = std::move(note);
    return finding;
  }

  /// The measure of the same belief that can best tell whether a claim is true.
  [[nodiscard]] const Reported* witness_for(const Reported& claim) const {
    for (const Meaning meaning : {Meaning::log_loss, Meaning::log_reward, Meaning::ratio, Meaning::loss}) {
      for (const Reported& other : cell().measures) {
        if (other.meaning == meaning && (meaning != Meaning::loss || !other.cumulative) &&
            other.name.starts_with("referee-") == claim.name.starts_with("referee-") &&
            now_.cells[new_cell_].find(other.name) >= 0)
          return &other;
      }
    }
    return nullptr;
  }

  /// A claim that has moved is only as good as its witness. A true fall in entropy lowers nll by as much.
  [[nodiscard]] Finding judge_claim(const Finding& finding, const Reported& claim,
                                    const std::string& over) const {
    const Reported* witness = witness_for(claim);
    const bool fell = finding.change < 0;
    if (witness == nullptr)
      return rule(finding, Finding::regressed,
                  fell ? "overconfident, unless nll shows otherwise; measure it" : "");
    const Difference testimony = worsening(*witness, over);
    if (testimony.sign(0.05) < 0)
      return rule(finding, fell ? Finding::improved : Finding::same,
                  fmt::format("{} bears it out", witness->name));
    if (!fell) return rule(finding, Finding::regressed, "");
    const double promised = finding.relative ? finding.change / 2 : finding.change;
    const bool in_step = witness->meaning == Meaning::log_loss &&
                         testimony.mean - promised < testimony.margin(0.05) && testimony.mean < 0;
    return in_step ? rule(finding, Finding::improved, "")
                   : rule(finding, Finding::regressed,
                          fmt::format("overconfident: {} is no better", witness->name));
  }

  const Results &baseline_, &now_;
  std::size_t old_cell_, new_cell_;
  double tolerance_, risk_;
};

}  // namespace

std::vector<std::optional<std::size_t>> counterparts(const Results& baseline, const Results& now) {
  std::map<Labels, std::optional<std::size_t>> places;
  for (std::size_t c = 0; c < now.cells.size() && now.columns == baseline.columns; ++c)
    places[now.cells[c].labels] = c;
  std::vector<std::optional<std::size_t>> all;
  for (const CellInfo& cell : baseline.cells) all.push_back(places[cell.labels]);
  return all;
}

std::vector<Finding> check_accuracy(const Results& baseline, const Results& now, double tolerance) {
  std::vector<Finding> findings;
  const auto places = counterparts(baseline, now);
  for (std::size_t c = 0; c < places.size(); ++c) {
    const CellInfo& cell = baseline.cells[c];
    const auto fail = [&](const std::string& note) {
      findings.push_back({cell.labels, "all", Finding::regressed, note});
    };
    if (!places[c]) {
      fail("the cell has vanished");
    } else if (const std::string& error = now.outcomes[*places[c]].error; !error.empty()) {
      fail("the cell failed: " + error);
      if (!baseline.outcomes[c].error.empty())
        findings.back() = {cell.labels, "all", Finding::unknown, "it failed in the baseline too"};
    } else if (const int steps = now.cells[*places[c]].steps; steps != cell.steps) {
      fail(fmt::format("it has {} steps and the baseline {}, so they cannot be compared; renew the baseline",
                       steps, cell.steps));
    } else {
      const CellCheck check(baseline, c, now, *places[c], tolerance);
      for (const Reported& measure : cell.measures) {
        for (const std::string& over : baseline.overs) findings.push_back(check.check(measure, over));
      }
    }
  }
  return findings;
}

}  // namespace filterbench::host
