#include <fmt/format.h>

#include <numeric>

#include "comparability.hpp"
#include "execute/speed_samples.hpp"
#include "gate.hpp"
#include "time_blocks.hpp"

namespace filterbench::host {
namespace {

constexpr double speed_risk = 0.005;
constexpr std::size_t fewest_timings = SpeedSamples::fewest;
/// A part that took less than this in both runs is lost in the cost of starting.
constexpr double least_seconds = 0.01;

struct LogTime {
  double mean, standard_error, count;
};

/// The mean logarithm of one run's timings without the highest and lowest fifth, which a cold start or an
/// interruption spoils. Its error comes from the winsorised variance (Yuen 1974).
LogTime log_timings(const Outcome& outcome, auto seconds_of) {
  std::vector<double> logs;
  for (const Timing& timing : outcome.timings) logs.push_back(std::log(std::max(seconds_of(timing), 1e-12)));
  std::ranges::sort(logs);
  const std::span kept = std::span(logs).subspan(logs.size() / 5, logs.size() - logs.size() / 5 * 2);
  for (double& value : logs) value = std::clamp(value, kept.front(), kept.back());
  const Tally middle = Tally::of(kept);
  return {middle.mean, std::sqrt(Tally::of(logs).squares / (middle.count * (middle.count - 1))),
          middle.count};
}

std::string why_untimed(const Outcome& outcome, const char* run) {
  if (!outcome.error.empty()) return fmt::format("it failed in the {}", run);
  if (outcome.timings.size() >= fewest_timings) return "";
  return outcome.reused_episodes > 0
             ? fmt::format("the {} reused stored work; run it with --fresh", run)
             : fmt::format("the {} has too few blocks to time; use more episodes", run);
}

/// Code slows down by other factors than the calibration does when the processor or the build differs.
double allowance_for_platform(const Results& baseline, const Results& now) {
  const auto platform = [](const Results& results) {
    const Json flat = results.provenance.flatten();
    Json facts;
    for (const char* key : {"/machine/processor", "/build/vectors", "/build/compiler"})
      facts.push_back(flat.value(key, Json()));
    return facts;
  };
  return platform(baseline) == platform(now) && platform(now)[0] != "several" ? 0 : std::numbers::ln2;
}

/// How much slower the machine itself has become, as a logarithm.
double drift_between(const Outcome& before, const Outcome& after) {
  if (before.timings.empty() || after.timings.empty()) return 0;
  const auto calibration = [](const Timing& timing) { return timing.calibration; };
  return log_timings(after, calibration).mean - log_timings(before, calibration).mean;
}

struct SpeedCheck {
  double tolerance, risk, platform_allowance;

  [[nodiscard]] Finding compare(Finding finding, const Outcome& before, const Outcome& after,
                                std::size_t part) const {
    const auto calibrated = [&](const Timing& timing) { return timing.parts[part] / timing.calibration; };
    const LogTime old_time = log_timings(before, calibrated), new_time = log_timings(after, calibrated);
    const double drift = drift_between(before, after);
    const double error = std::hypot(old_time.standard_error, new_time.standard_error);
    const double sampling = critical_t(risk, std::min(old_time.count, new_time.count) - 1) * error;
    // The machine's own change is corrected for, but touches this code more or less than the calibration. A
    // short cell meets too few calibrations to trust them at all.
    const double left_over =
        abs(drift) * std::clamp(0.1 / std::min(before.cpu_seconds, after.cpu_seconds), 0.2, 1.0);
    finding.baseline = before.part_seconds[part] / before.episodes;
    finding.now = after.part_seconds[part] / after.episodes;
    return judge(finding, new_time.mean - old_time.mean, {error, sampling, left_over}, drift);
  }

  /// A measure such as latency, whose episodes or blocks of time are paired.
  [[nodiscard]] Finding compare(Finding finding, const CellPair& cells, const Reported& measure) const {
    const TimeBlocks blocks(cells, measure);
    const auto before = blocks.suffice() ? blocks.before() : cells.old_scores(measure, "time"),
               after = blocks.suffice() ? blocks.after() : cells.new_scores(measure, "time");
    std::vector<double> ratios;
    for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i)
      ratios.push_back(std::log(after[i] / before[i]));
    const Tally tally = Tally::of(ratios);
    const double error = tally.count > 1 ? tally.standard_error() : 0;
    const double drift =
        drift_between(cells.baseline.outcomes[cells.old_cell], cells.now.outcomes[cells.new_cell]);
    finding.baseline = Tally::of(cells.old_scores(measure, "time")).mean;
    finding.now = Tally::of(cells.new_scores(measure, "time")).mean;
    // A cold cache or an interrupt adds this much to a step, which decides a high quantile and a short
    // episode.
    constexpr double jolt_seconds = 2e-5;
    const double steps = quantile_level_of(cells.now, measure) > 0.9 ? 1 : cells.after().steps + 1;
    const double jolt = std::log1p(jolt_seconds / steps / std::min(finding.baseline, finding.now));
    const double sampling = std::hypot(tally.count > 1 ? critical_t(risk, tally.count - 1) * error : 0, jolt);
    return judge(finding, std::log(finding.now / finding.baseline) - drift, {error, sampling, abs(drift)},
                 drift);
  }

 private:
  /// Of the logarithm of a change.
  struct Doubts {
    double standard_error, sampling, of_machine;
  };

  [[nodiscard]] Finding judge(Finding finding, double change, const Doubts& doubts, double drift) const {
    const auto [error, sampling, left_over] = doubts;
    const double doubt = std::hypot(sampling, left_over) + platform_allowance,
                 allowed = std::log1p(tolerance);
    const double threshold = std::max(allowed, allowed / 2 + doubt);
    finding.change = std::expm1(change);
    finding.detectable = std::expm1(threshold + nine_in_ten * error);
    if (abs(change) > threshold) {
      finding.status = change > 0 ? Finding::regressed : Finding::improved;
    } else if (change + doubt > 1.5 * allowed) {
      finding.status = Finding::unknown;
      finding.note = platform_allowance > 0 ? "another processor or build"
                     : left_over > sampling ? fmt::format("the machine's own speed changed by {:+.0f}%",
                                                          100 * std::expm1(-drift))
                                            : "the timings are too uneven";
    }
    return finding;
  }
};

}  // namespace

std::vector<Finding> check_speed(const Results& baseline, const Results& now, double tolerance) {
  const SpeedCheck check{tolerance,
                         2 * speed_risk / static_cast<double>(baseline.cells.size() * baseline.parts.size()),
                         allowance_for_platform(baseline, now)};
  std::vector<Finding> findings;
  const auto places = counterparts(baseline, now);
  for (std::size_t c = 0; c < places.size(); ++c) {
    const Labels& labels = baseline.cells[c].labels;
    if (!places[c]) {
      findings.push_back({labels, "all", Finding::regressed, "the cell has vanished"});
      continue;
    }
    if (const std::string reason = other_task({baseline, now, c, *places[c]}); !reason.empty()) {
      findings.push_back({labels, "all", Finding::incomparable, reason});
      continue;
    }
    const Outcome &before = baseline.outcomes[c], &after = now.outcomes[*places[c]];
    std::string obstacle = why_untimed(after, "new run");
    if (obstacle.empty()) obstacle = why_untimed(before, "baseline");

    const std::size_t earlier = findings.size();
    for (std::size_t p = 0; p < baseline.parts.size() && obstacle.empty(); ++p) {
      const auto matters = [&](const Outcome& run) {
        // A log has been replayed for as long as its larger parts need.
        const double total = std::reduce(run.part_seconds.begin(), run.part_seconds.end());
        return run.part_seconds[p] > std::max(least_seconds, 0.01 * run.cpu_seconds) ||
               (now.recorded && run.part_seconds[p] > 0.1 * total);
      };
      if (matters(before) || matters(after))
        findings.push_back(check.compare({labels, baseline.parts[p]}, before, after, p));
    }
    if (findings.size() == earlier)
      findings.push_back({labels, "all", Finding::unknown,
                          obstacle.empty() ? "it is too quick to time; use more episodes" : obstacle});
    const CellPair cells{baseline, now, c, *places[c]};
    for (const Reported& measure : cells.before().measures) {
      if (!measure.timed || !before.error.empty() || !after.error.empty()) continue;
      if (const std::string reason = other_measure(cells, measure); !reason.empty()) {
        findings.push_back({labels, measure.name, Finding::incomparable, reason});
      } else if (cells.after().find(measure.name) < 0) {
        findings.push_back({labels, measure.name, Finding::regressed, "the measure has vanished"});
      } else if (after.reused_episodes > 0) {
        findings.push_back({labels, measure.name, Finding::unknown, obstacle});
      } else {
        findings.push_back(check.compare({labels, measure.name}, cells, measure));
      }
    }
  }
  return findings;
}

}  // namespace filterbench::host
