// One combination in the matrix. Its unit of work is a block of episodes, whose outcome depends on nothing
// else.
#pragma once

#include <memory>
#include <variant>

#include "filterbench/measure.hpp"
#include "free_parameters.hpp"
#include "scenario/expectation.hpp"
#include "score/outcome.hpp"
#include "training_job.hpp"

namespace filterbench::host {

struct Estimate {
  double mean, standard_error;
};

struct Reported {
  std::string name, unit;
  Meaning meaning = Meaning::loss;
  bool cumulative = false;
  bool root = false;  ///< an episode's score is a root, and it is the squares that are averaged
  bool proper = false;
  std::string doubt{};  ///< as in `MeasureTraits`
  /// How the files of an earlier format spell it, if otherwise, and what their numbers are multiplied by.
  std::string stored_name{};
  double stored_factor = 1;
  Scored belief = Scored::filtered;
  bool timed = false;  ///< as in `MeasureTraits`

  static Reported of(const std::string& label, const MeasureTraits& traits, Scored belief) {
    Reported measure{prefix_of(belief) + label,
                     traits.unit,
                     traits.meaning,
                     traits.cumulative,
                     traits.root,
                     traits.proper,
                     traits.doubt};
    measure.belief = belief;
    measure.timed = traits.timed;
    return measure;
  }

  /// As the scenario has it, whichever belief is scored.
  [[nodiscard]] std::string label() const { return name.substr(prefix_of(belief).size()); }

  /// A sum up to the step has no mean over the steps.
  [[nodiscard]] bool has(const std::string& over) const { return !cumulative || over == "final"; }

  [[nodiscard]] bool is_logarithmic() const {
    return meaning == Meaning::log_loss || meaning == Meaning::log_reward || unit == "bits" || unit == "nats";
  }
  /// What a change is measured against: the mean, or one unit of a logarithm or a ratio.
  [[nodiscard]] double scale(double mean) const {
    return is_logarithmic() || meaning == Meaning::ratio ? 1 : std::abs(mean);
  }

  /// The numbers that are averaged.
  [[nodiscard]] std::vector<double> terms(std::span<const double> scores) const {
    std::vector<double> all(scores.begin(), scores.end());
    if (root) std::ranges::transform(all, all.begin(), [](double score) { return score * score; });
    return all;
  }
  /// From the tally of those; for a root, by the delta method.
  [[nodiscard]] Estimate estimate(const Tally& terms) const {
    if (!root) return {terms.mean, terms.standard_error()};
    const double mean = std::sqrt(terms.mean);
    return {mean, terms.standard_error() * (mean > 0 ? 0.5 / mean : 0)};
  }

  /// The reverse.
  [[nodiscard]] Tally tally_of(Estimate estimate, double count) const {
    if (root) estimate = {square(estimate.mean), 2 * estimate.mean * estimate.standard_error};
    return {count, estimate.mean, square(estimate.standard_error) * count * (count - 1)};
  }

  /// Lower is better.
  [[nodiscard]] double badness(double mean) const {
    return meaning == Meaning::ratio        ? std::abs(std::log(mean))
           : meaning == Meaning::log_reward ? -mean
                                            : mean;
  }
  [[nodiscard]] std::string title() const { return unit.empty() ? name : name + " (" + unit + ")"; }
};

/// What the results record of a cell.
struct CellInfo {
  Labels labels;
  std::vector<Reported> measures;
  Space states;           ///< of its filter's model
  std::string advantage;  ///< what it knows that other cells do not
  std::string tuned;      ///< the values that tuning chose
  Identity identity;
  int episodes = 0, steps = 0;
  int batch = 1;                ///< a block is a whole number of batches
  bool plain = false;           ///< as in `FilterTraits`
  double training_seconds = 0;  ///< of CPU time, a fit's too; NaN if its policy was trained elsewhere
  /// What sets its task and is not in the scenario: the system's own choice of states to score, and a
  /// fingerprint of the log and of the files that the system reads.
  std::vector<std::string> scored_states{};
  std::string inputs{};
  bool ran_teacher = false;  ///< in place of a policy that training left worse
  /// The only states that are scored, if some filter's model lacks the others; or empty.
  std::vector<std::string> shared_states{};
  bool smooths = false;    ///< its scores are of beliefs that have seen the whole episode
  bool is_random = false;  ///< on a log: other draws give other scores
  bool per_row = true;     ///< it has rows in the files that hold every step
  bool is_in_large_sweep = false;
  std::vector<FittedValue> fitted{};

  /// The place of a measure, or -1.
  [[nodiscard]] int find(const std::string& measure) const {
    const auto found = std::ranges::find(measures, measure, &Reported::name);
    return found == measures.end() ? -1 : static_cast<int>(found - measures.begin());
  }
};

struct FilterWork {
  std::shared_ptr<const TestbedSpec> testbed;
  PluginSpec filter;
  Form form = Form::mixture;               ///< of its belief
  std::optional<PluginSpec> controller{};  ///< recorded data has none
  /// If there are any, each takes the place of `filter` in one recorded episode, and was chosen without it.
  std::vector<PluginSpec> filter_by_episode{};
  std::vector<FreeParameter> free{};  ///< until they are fitted, `filter` has their starting values

  [[nodiscard]] const PluginSpec& filter_of(int episode) const {
    return filter_by_episode.empty() ? filter : filter_by_episode[episode];
  }
};

struct GainWork {
  std::shared_ptr<const PluginSpec> problem{};
  PluginSpec gain{};
  std::vector<PluginSpec> measures{};
  int particles = 0;
  std::uint64_t seed = 0;
};

/// Of a cell one of whose plugins crashed while it was being built, or whose fit failed.
struct BrokenWork {
  std::string cause;
};

struct Cell : CellInfo {
  std::variant<BrokenWork, FilterWork, GainWork> work;
  std::shared_ptr<const TrainingJob> training{};  ///< of a controller that learns

  [[nodiscard]] bool is_to_be_fitted() const {
    return std::holds_alternative<FilterWork>(work) && !std::get<FilterWork>(work).free.empty();
  }
};

/// "system / filter / controller".
inline std::string cell_name(const Labels& labels) {
  return labels[0] + " / " + labels[1] + " / " + labels[2];
}

}  // namespace filterbench::host
