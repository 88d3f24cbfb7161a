#include <fmt/format.h>

#include "rare_events.hpp"
#include "time_blocks.hpp"

namespace filterbench::host {
namespace {

/// Of a false alarm in a whole check, where the two runs' paths have parted.
constexpr double accuracy_risk = 0.001;

/// A row is called unchanged only if a worsening by this many tolerances would have shown.
constexpr double resolution = 3;

class CellCheck {
 public:
  CellCheck(const CellPair& cells, double tolerance)
      : cells_(cells),
        tolerance_(tolerance),
        risk_(2 * accuracy_risk / static_cast<double>(cells.baseline.summary.size())) {
    std::ranges::copy_if(cells.before().measures, std::back_inserter(comparable_),
                         [&](const Reported& measure) {
                           return !measure.timed && cells.after().find(measure.name) >= 0 &&
                                  other_measure(cells, measure).empty();
                         });
  }

  void add_findings(std::vector<Finding>& findings) const {
    const auto earlier = std::ssize(findings);
    add_rows(findings);
    const auto first = std::find_if(findings.begin() + earlier, findings.end(), [](const Finding& finding) {
      return finding.status == Finding::regressed;
    });
    if (first == findings.end()) return;
    if (const std::string place = where_runs_part(cells_, comparable_); !place.empty())
      first->note += (first->note.empty() ? "" : "; ") + place;
  }

 private:
  void add_rows(std::vector<Finding>& findings) const {
    const Results& baseline = cells_.baseline;
    const CellInfo& cell = cells_.before();
    const RareEvents rare(cells_, comparable_, risk_);
    baseline.for_each_row(cell, [&](std::size_t m, const std::string& over) {
      const Reported& measure = cell.measures[m];
      // One row of a log is mere luck, and a time is judged as speed.
      if ((baseline.recorded && over == "final" && measure.has("time")) || measure.timed) return;
      const Finding finding{cell.labels, baseline.of_filters() ? measure.name + ", " + over : measure.name};
      if (const std::string reason = other_measure(cells_, measure); !reason.empty()) {
        findings.push_back(rule(finding, Finding::incomparable, reason));
      } else if (cells_.after().find(measure.name) < 0) {
        findings.push_back(rule(finding, Finding::regressed, "the measure has vanished"));
      } else {
        findings.push_back(check(finding, measure, over, rare));
      }
    });
    const int before = baseline.outcomes[cells_.old_cell].diverged,
              after = cells_.now.outcomes[cells_.new_cell].diverged;
    if (before == 0 && after == 0) return;
    const auto [status, note] = rare.divergences();
    findings.push_back({cell.labels, "diverged", status, note, 1.0 * before, 1.0 * after});
    findings.back().is_suspect = status == Finding::unknown && after > before;
  }

  [[nodiscard]] Finding check(Finding finding, const Reported& measure, const std::string& over,
                              const RareEvents& rare) const {
    const SummaryRow &before = cells_.baseline.row(cells_.old_cell, cells_.before().find(measure.name), over),
                     &after = cells_.now.row(cells_.new_cell, cells_.after().find(measure.name), over);
    if (before.count == 0 && after.count == 0)
      return rule(finding, Finding::unknown, "it failed in the baseline too");
    const auto old_scores = cells_.old_scores(measure, over), new_scores = cells_.new_scores(measure, over);
    const auto mean_of_shared = [&](std::span<const double> own, std::span<const double> other) {
      return measure.estimate(Tally::of(measure.terms(shared_with(own, other)))).mean;
    };
    finding.baseline = mean_of_shared(old_scores, new_scores);
    finding.now = mean_of_shared(new_scores, old_scores);

    const Difference raw = paired(measure, new_scores, old_scores), worse = worsening(measure, over);
    finding.relative = !measure.is_logarithmic() && finding.baseline != 0;
    const double scale = measure.scale(finding.baseline), allowed = tolerance_ * scale;
    const double detectable = std::max(allowed, worse.margin(risk_)) + nine_in_ten * error_of(worse);
    finding.change = raw.mean / (finding.relative ? abs(finding.baseline) : 1);
    finding.detectable = detectable / (finding.relative ? scale : 1);

    const std::array rare_ones{rare.failures(raw, before.failed), rare.blow_ups(measure, over)};
    for (const auto& [status, note] : rare_ones) {
      if (status == Finding::regressed) return rule(finding, status, note);
    }
    if (measure.meaning == Meaning::ratio && after.mean > 1 + tolerance_ &&
        raw.mean > tolerance_ * before.mean && rise_is_clear(measure, raw))
      return rule(finding, Finding::regressed, "overconfident");
    if (const int direction = abs(worse.mean) > allowed ? direction_of(measure, worse) : 0; direction != 0) {
      if (measure.meaning == Meaning::reference) return rule(finding, Finding::unknown, "a bound has moved");
      finding = measure.meaning == Meaning::claim
                    ? judge_claim(finding, measure, over)
                    : rule(finding, direction > 0 ? Finding::regressed : Finding::improved, "");
    }
    if (finding.fails()) return finding;
    for (const auto& [status, note] : rare_ones) {
      finding.is_suspect = status == Finding::unknown;
      if (finding.is_suspect) return rule(finding, status, note);
    }
    if (!after.doubt.empty() && raw.mean != 0) return rule(finding, Finding::unknown, after.doubt);
    if (finding.status != Finding::same || !finding.note.empty()) return finding;
    if (outnumber(raw.only_second_failed, raw.only_first_failed, 1))
      return rule(finding, Finding::improved, "fewer fail");
    return detectable <= resolution * allowed
               ? finding
               : rule(finding, Finding::unknown,
                      cells_.now.is_on_one_log()
                          ? "the log is too short to see a small change"
                          : "too few " + cells_.now.episodes_word() + " to see a small change");
  }

  [[nodiscard]] Difference worsening(const Reported& measure, const std::string& over) const {
    const std::string own = measure.has(over) ? over : "final";
    const Difference of_episodes =
        paired_badness(measure, cells_.new_scores(measure, own), cells_.old_scores(measure, own));
    const auto blocks = blocks_of(measure);
    return blocks ? with_blocks(of_episodes, blocks->worsening()) : of_episodes;
  }

  [[nodiscard]] bool is_random() const { return cells_.before().is_random || cells_.after().is_random; }

  /// A random filter that loses its way spoils many blocks at once, so where there are several drives only
  /// those can judge it.
  [[nodiscard]] std::optional<TimeBlocks> blocks_of(const Reported& measure) const {
    const TimeBlocks blocks(cells_, measure);
    return blocks.suffice() && (cells_.now.is_on_one_log() || !is_random()) ? std::optional(blocks)
                                                                            : std::nullopt;
  }

  /// On one log a change must stand out both from the luck of the log and from that of any replicates. On
  /// several, either interval will do.
  [[nodiscard]] Difference with_blocks(const Difference& of_episodes, Difference of_blocks) const {
    if (const double ratio = of_episodes.mean / of_blocks.mean; std::isfinite(ratio)) {
      of_blocks = scaled(of_blocks, ratio);  // they differ for a quantile, and for drives of unequal length
      if (ratio < 0) of_blocks.standard_error = of_blocks.clipped.standard_error = abs(of_episodes.mean);
    }
    const bool is_wider = of_blocks.margin(risk_) >= of_episodes.margin(risk_);
    return is_wider == cells_.now.is_on_one_log() ? of_blocks : of_episodes;
  }

  [[nodiscard]] int direction_of(const Reported& measure, const Difference& worse) const {
    const auto blocks = blocks_of(measure);
    if (worse.sign(risk_) != 0 || !blocks || is_random()) return worse.sign(risk_);
    const int side = worse.mean > 0 ? 1 : -1;
    return blocks->direction_since_parting(risk_) == side || (side > 0 && blocks->has_breakdown()) ? side : 0;
  }

  [[nodiscard]] bool rise_is_clear(const Reported& measure, const Difference& raw) const {
    const auto blocks = blocks_of(measure);
    return (blocks ? with_blocks(raw, paired(measure, blocks->after(), blocks->before())) : raw).sign(risk_) >
           0;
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
    constexpr std::array meanings{Meaning::log_loss, Meaning::log_reward, Meaning::ratio, Meaning::loss};
    const Reported* best = nullptr;
    const auto rank = [&](const Reported& other) {
      return std::pair(states_of(cells_.baseline, other) != states_of(cells_.baseline, claim),
                       std::ranges::find(meanings, other.meaning));
    };
    for (const Reported& other : comparable_) {
      if (rank(other).second != meanings.end() && (other.meaning != Meaning::loss || !other.cumulative) &&
          other.belief == claim.belief && (best == nullptr || rank(other) < rank(*best)))
        best = &other;
    }
    return best;
  }

  /// A claim that has moved is only as good as its witness. A true change in entropy moves nll by as much,
  /// whereas a rise that only cures overconfidence, as more particles do, leaves it no worse.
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
    const Finding open =
        rule(finding, Finding::unknown, fmt::format("{} neither bears it out nor belies it", witness->name));
    if (!fell)
      return testimony.sign(risk_) > 0 || claim.belief == Scored::referee
                 ? rule(finding, Finding::regressed, "")
                 : open;
    const double promised = finding.relative ? finding.change / 2 : finding.change;
    const bool is_belied = witness->meaning == Meaning::log_loss
                               ? testimony.mean - promised > testimony.margin(risk_)
                               : !(testimony.mean < 0);
    return is_belied ? rule(finding, Finding::regressed,
                            fmt::format("overconfident: {} is no better", witness->name))
                     : open;
  }

  const CellPair& cells_;
  std::vector<Reported> comparable_;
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
    const auto rule = [&](Finding::Status status, const std::string& note) {
      findings.push_back({baseline.cells[c].labels, "all", status, note});
    };
    if (!places[c]) {
      rule(Finding::regressed, "the cell has vanished");
      continue;
    }
    const CellPair cells{baseline, now, c, *places[c]};
    const std::string &error = now.outcomes[cells.new_cell].error, task = other_task(cells),
                      few = too_few_episodes(cells);
    if (!error.empty() && !baseline.outcomes[c].error.empty()) {
      rule(Finding::unknown, "it failed in the baseline too");
    } else if (!error.empty()) {
      rule(Finding::regressed, "the cell failed: " + error);
    } else if (!task.empty() || !few.empty()) {
      rule(Finding::incomparable, task.empty() ? few : task);
    } else {
      CellCheck(cells, tolerance).add_findings(findings);
    }
  }
  return findings;
}

}  // namespace filterbench::host
