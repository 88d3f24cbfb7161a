// Bayes' rule on a grid, repeated on finer ones until the posterior is resolved.
#pragma once

#include <deque>

#include "filterbench/observation_model.hpp"
#include "sheet.hpp"

namespace filterbench::grid {

class Update {
 public:
  struct Reading {
    const Step& step;
    const Observation& y;  ///< with no gaps in this episode
    int episode;
  };

  Update(const System& system, const Layout& layout);

  /// Returns log p(y | the past). Without a reading, it only fits the grid to its density.
  double apply(Sheet& sheet, const Reading* reading);

 private:
  /// The system with only one term of its observation noise, whose peak a wider term could hide.
  class OneTerm : public System {
   public:
    OneTerm(const System& whole, std::size_t term)
        : System(whole.description()), whole_(whole), term_(term) {}
    [[nodiscard]] const Map& transition() const override { return whole_.transition(); }
    [[nodiscard]] const Map& observation() const override { return whole_.observation(); }
    [[nodiscard]] Gaussians observation_noise(double dt) const override {
      return {whole_.observation_noise(dt)[term_]};
    }

    [[nodiscard]] CovarianceMap observation_covariance() const override {
      return whole_.observation_covariance();
    }

   private:
    const System& whole_;
    std::size_t term_;

   public:
    ObservationModel likelihood{*this};  // last, since it asks this system for h
  };

  double weigh(Sheet& sheet, const Reading* reading, double floor);
  Extent inspect(Sheet& sheet, const Reading* reading, double log_total);
  void add_hidden_peaks(Sheet& sheet, const Reading& reading, double log_total, Block weights);

  std::vector<double> log_peaks(const Sheet& sheet, const Reading& reading);

  const System& system_;
  const Layout& layout_;
  ObservationModel likelihood_;
  std::deque<OneTerm> terms_;
  EpisodeInputs inputs_;
  Inspection inspection_;
  Buffer prior_, log_prior_, log_likelihood_, peaks_, scratch_;
};

}  // namespace filterbench::grid
