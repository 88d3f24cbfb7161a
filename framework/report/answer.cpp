#include "answer.hpp"

#include <fmt/format.h>

#include "tables.hpp"

namespace filterbench::host {
namespace {

class Answer {
 public:
  Answer(const Results& results, const Ranking& ranking)
      : results_(results),
        ranking_(ranking),
        standings_(ranking.standings),
        ranked_(standings_.first(standings_.size() - std::ranges::count(standings_, 0, &Standing::rank))),
        leaders_(standings_.first(std::ranges::count(standings_, 1, &Standing::rank))),
        unit_(results.cells[0].measures[results.objective_measure()].unit) {
    if (!unit_.empty()) unit_.insert(0, " ");
  }

  [[nodiscard]] std::string text() const {
    if (std::ranges::all_of(standings_, [&](const Standing& of) { return row(of).count == 0; }))
      return fmt::format("On {}, every cell failed.", ranking_.name);
    if (ranked_.empty())
      return fmt::format("On {}, no cell can be ranked by {}.{}", ranking_.name, objective_in_words(results_),
                         unranked());
    return lead() + runner_up() + unranked() + luck() + costs();
  }

 private:
  [[nodiscard]] const SummaryRow& row(const Standing& of) const { return results_.objective_row(of.cell); }

  [[nodiscard]] std::string named(const Standing& standing) const {
    const CellInfo& cell = results_.cells[standing.cell];
    return contender_name(results_, standing.cell) +
           (cell.advantage.empty() ? "" : " (which " + cell.advantage + ")") + casualties(row(standing));
  }

  [[nodiscard]] std::string listed(std::span<const Standing> cells) const {
    Row names;
    for (const Standing& standing : cells.first(std::min<std::size_t>(cells.size(), 4)))
      names.push_back(named(standing));
    if (cells.size() > names.size()) names.push_back(fmt::format("{} more", cells.size() - names.size()));
    const std::string last = names.back();
    names.pop_back();
    return names.empty() ? last : fmt::format("{} and {}", fmt::join(names, ", "), last);
  }

  [[nodiscard]] std::string lead() const {
    const SummaryRow& best = row(leaders_[0]);
    std::vector<Standing> unbeaten;
    std::ranges::copy_if(ranked_.subspan(leaders_.size()), std::back_inserter(unbeaten),
                         std::not_fn(&Standing::is_beaten));
    std::string who = listed(leaders_);
    if (leaders_.size() > 1) {
      who = leaders_[0].place == Standing::tie ? who + " tie for first"
                                               : "first place is undetermined between " + who;
    } else if (ranked_.size() > 1) {
      who += unbeaten.empty() && !results_.is_on_one_log() && best.count > 1 ? " wins" : " scores best";
    }
    return fmt::format(
        "On {}, {}: {}{} is {}{}{}.{}", ranking_.name, who, leaders_.size() > 1 ? "the best " : "",
        objective_in_words(results_), estimate(best.mean, best.standard_error), unit_,
        best.rests_on_few ? ", a mean that rests on a few " + results_.episodes_word() : "",
        unbeaten.empty() ? "" : fmt::format(" The lead over {} is undetermined.", listed(unbeaten)));
  }

  [[nodiscard]] std::string runner_up() const {
    if (leaders_.size() == ranked_.size()) return "";
    const Standing& next = ranked_[leaders_.size()];
    if (next.fails_more || next.behind.pairs == 0)
      return fmt::format(" Next is {}, which fails more often.", named(next));
    if (!next.is_beaten) return "";
    const double gap = abs(next.behind.mean), margin = next.behind.margin(ranking_.risk());
    const auto [low, high] = next.behind.interval(ranking_.risk());
    return fmt::format(" Next is {}, behind by {}{}{}.", named(next),
                       margin > 0 ? rounded(gap, margin) : fmt::format("{:.3g}", gap), unit_,
                       margin > 0 ? fmt::format(" (95% interval {})",
                                                interval_text(next.behind.mean > 0 ? Interval{low, high}
                                                                                   : Interval{-high, -low}))
                                  : "");
  }

  [[nodiscard]] std::string unranked() const {
    std::map<std::string, std::vector<Standing>> by_reason;
    for (const Standing& of : standings_.subspan(ranked_.size()))
      by_reason[row(of).count == 0 ? "no score is left" : row(of).doubt].push_back(of);
    std::string text;
    for (const auto& [reason, cells] : by_reason)
      text += fmt::format(" Not ranked: {}, since {}.", listed(cells), reason);
    return text;
  }

  [[nodiscard]] std::string luck() const {
    if (ranked_.size() < 2 || (!results_.is_on_one_log() && results_.episodes() > 1)) return "";
    return results_.episodes() > 1 ? " That is one log, so luck may have decided it: the error bars cover "
                                     "only the filters' own draws."
                                   : " That is one run without error bars, so luck may have decided it.";
  }

  /// The cheapest of the leaders, and the runner-up.
  [[nodiscard]] std::string costs() const {
    const Standing& cheapest = *std::ranges::min_element(leaders_, {}, [&](const Standing& of) {
      return std::pair(std::isnan(results_.cells[of.cell].training_seconds), cost_of(results_, of.cell));
    });
    const Standing* next = leaders_.size() < ranked_.size() && !ranked_[leaders_.size()].fails_more
                               ? &ranked_[leaders_.size()]
                               : nullptr;
    const auto compared = ranked_.first(leaders_.size() + (next != nullptr ? 1 : 0));
    const auto is_plain = [&](const Standing& of) { return results_.cells[of.cell].plain; };
    const bool mixed = std::ranges::any_of(compared, is_plain) && !std::ranges::all_of(compared, is_plain);
    const auto name = [&](const Standing& of) {
      return contender_name(results_, of.cell) + (!mixed ? "" : is_plain(of) ? " (plain)" : " (batched)");
    };
    const auto cost = [&](const Standing& of) { return format_seconds(cost_of(results_, of.cell)); };
    const auto training = [&](const Standing& of) -> std::string {
      const double seconds = results_.cells[of.cell].training_seconds;
      return std::isnan(seconds) ? ", without its training, whose time is not known"
             : seconds > 0       ? ", with its " + format_seconds(seconds) + " of training shared out"
                                 : "";
    };
    std::string text = fmt::format(
        " {} takes {} of CPU time per {}{}",
        leaders_.size() > 1 ? "Of the leaders, " + name(cheapest) + " is cheapest and" : name(cheapest),
        cost(cheapest), results_.of_filters() ? "episode" : "trial", training(cheapest));
    if (next != nullptr) text += fmt::format("; {} takes {}{}", name(*next), cost(*next), training(*next));
    return text + (mixed ? ". A plain filter runs one episode at a time, and a batched one many with vector "
                           "instructions, so these costs compare the code more than the methods."
                         : ".");
  }

  const Results& results_;
  const Ranking& ranking_;
  std::span<const Standing> standings_, ranked_, leaders_;
  std::string unit_;
};

}  // namespace

std::string answer_for(const Results& results, const Ranking& ranking) {
  return Answer(results, ranking).text();
}

double cost_of(const Results& results, std::size_t cell) {
  const CellInfo& info = results.cells[cell];
  return (results.outcomes[cell].method_seconds() + std::fmax(info.training_seconds, 0)) / info.episodes;
}

}  // namespace filterbench::host
