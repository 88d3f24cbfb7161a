#include "filter_smoother.hpp"
#include "filterbench/history.hpp"
#include "filters/filters.hpp"
#include "filters/gaussian_sum/gaussian_sum.hpp"

namespace filterbench {
namespace {

/// Each prediction leaves its reversal, and the backward pass is a chain of predictions through those.
class Rts final : public FilterSmoother {
 public:
  static Declaration declare() {
    return {"rts",
            "Rauch-Tung-Striebel smoother over a Gaussian filter",
            "Rauch, Tung and Striebel (1965), Maximum likelihood estimates of linear dynamic systems",
            {{"filter", Type::filter, R"("ekf")",
              "The forward pass: ekf, ukf, ckf, gauss-hermite, or any other filter of one Gaussian"}}};
  }

  explicit Rts(const Arguments& arguments)
      : FilterSmoother(arguments.filter("filter")),
        states_(with_few_states(arguments).description().states),
        predictor_(dynamic_cast<GaussianSum*>(filter_.get())),
        periods_(states_.size()) {
    const System& system = arguments.system();
    const bool is_own = predictor_ != nullptr;
    arguments.require(
        is_own ? predictor_->options().noise == Noise::collapsed : filter_->traits().form == Form::mixture,
        "filter",
        "must keep one Gaussian, as ekf, ukf, ckf and gauss-hermite do; for an ensemble use enks, "
        "and for particles particle-smoother");
    if (!is_own) {
      predictor_ = &stand_in_.emplace(
          arguments, GaussianSum::Options{.prior = {collapse(system.description().prior, states_)},
                                          .noise = Noise::collapsed});
      periods_ = states_.periods;
    }
    predictor_->reverse_into(reversal_);
  }

  void start(int episodes, Random random) override {
    episodes_ = episodes;
    steps_.clear();
    filter_->start(episodes, random);
  }

  void predict(const Step& step, Random random) override {
    if (stand_in_) {
      stand_in_->adopt(one_gaussian());
      stand_in_->predict(step, random);
    }
    filter_->predict(step, random);
    copy(predictor_->belief().mixture.means(), reversal().predicted());
    steps_.push_back(reversal().data);
  }

  void smooth(Random /*random*/) override {
    copy(one_gaussian().mixture.data, shaped_result().data);
    steps_.push_back(moments());
    with_size<4>(states_.size(), [&](auto n) {
      for (int k = steps_.size() - 2; k >= 0; --k) {
        steps_.load(k, reversal().data);
        step_back(n, reversal());
        steps_.store(k, moments());
      }
    });
  }

  [[nodiscard]] Belief smoothed(int step) override {
    steps_.load(step, moments());
    return {Form::mixture, episodes_, result_};
  }

 private:
  [[nodiscard]] double stored_per_step() const override { return kalman::Reversal::rows(states_.size()); }

  Belief one_gaussian() {
    const Belief belief = filter_->belief();
    if (belief.mixture.components() > 1)
      throw std::domain_error("rts needs a filter that keeps one Gaussian");
    return belief;
  }

  kalman::Reversal reversal() { return {reversal_.block(), states_.size()}; }
  const Mixture& shaped_result() {
    return result_ = Mixture::in(storage_, states_.size(), 1, padded(episodes_));
  }
  /// The result's mean and factors, without the padding.
  [[nodiscard]] Block moments() const {
    return result_.data.row_range(1, result_.data.rows - 1).column_range(0, episodes_);
  }

  void step_back(auto n, const kalman::Reversal& back) {
    const Block means = result_.means();
    const VaryingTerm given_next{1, 0, {}, Entries::all, back.factors()};
    if (states_.is_curved()) states_.to_chart(back.predicted(), means, means);
    predictor_->walk().over<forward>(result_, n, [&](auto at, auto /*episode*/) {
      auto surprise = load_rows(at, means, n);
      repeat(n, [&](int i) { surprise[i] = wrap(surprise[i] - at.load(back.predicted(), i), periods_[i]); });
      repeat(n, [&](int i) {
        auto mean = at.load(back.mean(), i);
        repeat(n, [&](int j) { mean += at.load(back.gain(), n * i + j) * surprise[j]; });
        at.store(means, i, mean);
      });
      auto factors = load_rows(at, result_.factors(), triangle(n));
      kalman::propagate(n, at, [&](int entry) { return at.load(back.gain(), entry); }, given_next, factors);
      store_rows(at, result_.factors(), triangle(n), factors);
    });
    if (states_.is_curved()) states_.from_chart(back.mean(), means, means);
  }

  const Space& states_;
  /// Reverses the predictions of a filter that is not built in, by linearising f.
  std::optional<GaussianSum> stand_in_;
  GaussianSum* predictor_;
  /// A built-in filter's update leaves an angle on the turn of its prediction, so a correction may be many
  /// turns long and must not wrap. Any other filter may have wrapped its mean.
  std::vector<Period> periods_;
  int episodes_ = 0;
  PackedBlocks steps_;  ///< reversals, whose first rows the backward pass replaces by its result
  Mixture result_;
  Buffer reversal_, storage_;
};

}  // namespace

Plugin rts_smoother() { return plugin<Rts>(); }

}  // namespace filterbench
