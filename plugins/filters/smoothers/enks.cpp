#include "cloud_history.hpp"
#include "filter_smoother.hpp"
#include "filterbench/belief/chart.hpp"
#include "filters/ensemble/anomalies.hpp"
#include "filters/filters.hpp"

namespace filterbench {
namespace {

/// The ensemble Kalman smoother in its backward form, whose cost is linear in the steps. Each member of an
/// analysis moves by the regression of the analysis on the next forecast, times its own correction there.
class Enks final : public FilterSmoother {
 public:
  static Declaration declare() {
    return {"enks", "Ensemble Kalman smoother: enkf, and then a backward pass over its members",
            "Raanes (2016), On the ensemble Rauch-Tung-Striebel smoother and its equivalence to the ensemble "
            "Kalman smoother",
            enkf_filter().declaration.parameters};
  }

  explicit Enks(const Arguments& arguments)
      : FilterSmoother(build(enkf_filter(), arguments)),
        states_(arguments.system().description().states),
        members_(arguments.integer("members")),
        inflation_(arguments.number("inflation")),
        chart_(states_) {}

  void start(int episodes, Random random) override {
    analyses_.clear();
    forecasts_.clear();
    inflations_.assign(1, std::vector(episodes, 1.0));
    filter_->start(episodes, random);
  }

  void predict(const Step& step, Random random) override {
    analyses_.push_back(filter_->belief());
    filter_->predict(step, random);
    forecasts_.push_back(filter_->belief());
    inflations_.emplace_back(analyses_.episodes(), 1.0);
  }

  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override {
    filter_->update(step, y, random, log_likelihood);
    for (int e = 0; e < std::ssize(inflations_.back()); ++e) {
      if (!y.of_episode(e, channels_).present.empty()) inflations_.back()[e] = inflation_;
    }
  }

  void smooth(Random /*random*/) override {
    analyses_.push_back(filter_->belief());
    for (int e = 0; e < analyses_.episodes(); ++e) {
      for (int k = analyses_.steps() - 2; k >= 0; --k) step_back(k, e);
    }
  }

  [[nodiscard]] Belief smoothed(int step) override { return analyses_.belief(step); }

 private:
  [[nodiscard]] double stored_per_step() const override {
    return 2.0 * (states_.size() + 1) * padded(members_);
  }

  void step_back(int step, int episode) {
    const int n = states_.size();
    const auto [x, weights] = analyses_.at(step, episode);
    const Block forecast = forecasts_.at(step, episode).x, z = anomalies_.shape(2 * n, members_),
                corrections = corrections_.assign(analyses_.at(step + 1, episode).x);
    chart_.enter(forecast, weights);
    if (states_.is_curved()) states_.to_chart(chart_.origin(), corrections, corrections);
    chart_.enter(x, weights);
    for (int i = 0; i < n; ++i) {
      const Period period = states_.periods[i];
      take_anomalies({forecast, weights}, i, period, z, i);
      const double mean = take_anomalies({x, weights}, i, period, z, n + i);
      rows::scale(z, n + i, 1 / inflations_[step][episode]);  // inflation counts as process noise
      sweep(members_, [&](Cursor at) {
        at.store(corrections, i, wrap(at.load(corrections, i) - at.load(forecast, i), period));
        at.store(x, i, mean + at.load(z, n + i));
      });
    }
    add_regression(z, corrections, x);
    chart_.leave(x);
  }

  /// By Gram-Schmidt on the anomalies `z` of the forecast and then of the analysis. It skips a state that the
  /// earlier ones determine, as they do once they are as many as the members.
  void add_regression(Block z, Block corrections, Block x) {
    const int n = x.rows;
    lengths_.clear();
    for (int j = 0; j < n; ++j) lengths_.push_back(rows::dot(z, j, j));
    for (int j = 0, rank = 0; j < n && rank < members_ - 1; ++j) {
      const double length = rows::dot(z, j, j);
      if (length <= 1e-16 * lengths_[j]) continue;
      ++rank;
      rows::reflect_later_rows(z, j, z.row_range(j, 1), 1 / length, [&](int i, double overlap) {
        i < n ? rows::add_multiple(-overlap / length, corrections, j, corrections, i)
              : rows::add_multiple(overlap / length, corrections, j, x, i - n);
      });
    }
  }

  const Space& states_;
  int members_;
  double inflation_;
  CloudChart chart_;
  CloudHistory analyses_, forecasts_;            ///< the backward pass works in place on the first
  std::vector<std::vector<double>> inflations_;  ///< of each step's analysis, by episode
  std::vector<int> channels_;
  std::vector<double> lengths_;
  Buffer anomalies_, corrections_;
};

}  // namespace

Plugin ensemble_smoother() { return plugin<Enks>(); }

}  // namespace filterbench
