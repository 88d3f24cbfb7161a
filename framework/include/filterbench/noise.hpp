// The additive noise of a transition or of an observation, factorised for drawing, for densities and for the
// Kalman filter's kernels. One instance per thread.
//
// A noise that depends only on the interval is factorised once, into `Term`s. Any other is factorised at each
// point, into `VaryingTerm`s.
#pragma once

#include "filterbench/belief/weights.hpp"
#include "filterbench/sampler.hpp"

namespace filterbench {

class Noise {
 public:
  /// `linearised_process` has the covariance of any disturbance too, as a Gaussian filter needs it.
  enum Source : std::uint8_t { process, linearised_process, observation };
  /// `collapsed` replaces a mixture by the Gaussian with its moments.
  enum Shape : bool { as_given, collapsed };

  /// Stands for that of a channel which an episode lacks, so that the lanes need not part.
  static constexpr double gap_variance = 1e80;

  Noise(const System& system, Source source, Shape shape = as_given)
      : system_(system),
        space_(source == observation ? system.description().channels : system.description().states),
        source_(source),
        shape_(shape),
        all_(indices(space_.size())) {
    add_part(source == observation ? system.observation_covariance() : system.process_covariance());
    if (source == linearised_process && system.disturbance() != nullptr)
      add_part(system.disturbance()->covariance());
  }

  /// Whether it depends on more than the interval.
  [[nodiscard]] bool varies() const { return !parts_.empty(); }
  [[nodiscard]] bool depends_on_state() const {
    return std::ranges::any_of(parts_, [](const Part& part) { return part.depends_on_state; });
  }
  [[nodiscard]] std::span<const int> all_coordinates() const { return all_; }

  // Each result lasts until the next call of the same method.

  /// The part that does not vary.
  std::span<const Term> terms(double dt) { return terms(dt, all_); }
  std::span<const Term> terms(double dt, std::span<const int> coordinates) {
    if (dt == dt_ && std::ranges::equal(coordinates, coordinates_)) return terms_;
    if (dt != dt_) {
      mixture_ = source_ == observation ? system_.observation_noise(dt) : system_.process_noise(dt);
      if (shape_ == collapsed && mixture_.size() > 1) mixture_ = {collapse(mixture_, space_)};
      dt_ = dt;
    }
    coordinates_.assign(coordinates.begin(), coordinates.end());
    terms_.resize(mixture_.size());
    for (std::size_t t = 0; t < terms_.size(); ++t) terms_[t].assign(mixture_[t], coordinates);
    return terms_;
  }

  /// The whole noise at the first column of `x`.
  std::span<const Term> terms_at(const Step& step, ConstBlock x, std::span<const int> coordinates) {
    if (!varies()) return terms(step.dt, coordinates);
    evaluate_parts(step, x.column_range(0, 1), coordinates);
    at_point_ = terms_;
    for (std::size_t t = 0; t < terms_.size(); ++t) {
      at_point_[t].set_covariance(terms_[t].size(), entries_of(t),
                                  [&](int i, int j) { return entry(ColumnCursor{0}, t, i, j); });
    }
    return at_point_;
  }

  /// The whole noise at each column of `x`. A channel gets `gap_variance` where `gaps`, whose columns repeat,
  /// is NaN. For a backward pass the factors come with adjoints, which `pull_back` then passes on.
  template <Pass pass = forward>
  std::span<const VaryingTerm> varying_terms(const Step& step, ConstBlock x, std::span<const int> coordinates,
                                             ConstBlock gaps = {}) {
    evaluate_parts(step, x, coordinates);
    factors_.resize(terms_.size());
    varying_.clear();
    for (std::size_t t = 0; t < terms_.size(); ++t) {
      const Block factors = factors_[t].shape(count_of(entries_of(t), terms_[t].size()), x.columns);
      varying_.push_back({terms_[t].weight, terms_[t].log_weight, terms_[t].mean, entries_of(t),
                          pass == backward ? factors_[t].tracked() : factors});
    }
    factorise_columns<forward>(gaps);
    return varying_;
  }

  /// Adds the adjoints of the latest `varying_terms` to those of `x` and of the controls.
  void pull_back(const Step& step, ConstBlock x, ConstBlock gaps = {}) {
    for (Part& part : parts_) part.values = part.storage.tracked();
    factorise_columns<backward>(gaps);
    for (const Part& part : parts_) part.map->pull_back(step, x, part.values, {});
  }

  /// Adds to each column of `out` a draw of the noise at that column of `x`, as plain numbers.
  void add(const Step& step, ConstBlock x, Random& random, Block out) {
    varies() ? sampler_.add(varying_terms(step, x, all_), random, out)
             : sampler_.add(terms(step.dt), random, out);
  }

  /// For the draws that this `random` gives. The adjoints of `out` stay as they are.
  void pull_back_add(const Step& step, ConstBlock x, Random& random, Block out) {
    if (!varies()) return;
    sampler_.add<backward>(varying_terms<backward>(step, x, all_), random, out);
    pull_back(step, x);
  }

  /// Adds to `out` the log density of `value(c)` less row c of `predicted`, over the `coordinates` c. The
  /// columns of `x` are points of one episode.
  void add_log_density(const Step& step, ConstBlock x, std::span<const int> coordinates, auto value,
                       ConstBlock predicted, Block out) {
    depends_on_state() ? add_log_density(varying_terms(step, x, coordinates), value, predicted, out)
                       : add_log_density(terms_at(step, x, coordinates), value, predicted, out);
  }

  /// The variance of each coordinate at each column of `x`, for a noise of one term.
  void variances(const Step& step, ConstBlock x, Block out) {
    evaluate_parts(step, x, all_);
    sweep(x.columns, [&](Cursor at) {
      for (int i = 0; i < out.rows; ++i) at.store(out, i, entry(at, 0, i, i));
    });
  }

 private:
  struct Part : CovarianceMap {
    Buffer storage{};
    Block values{};
  };

  void add_part(CovarianceMap part) {
    if (part.map != nullptr) parts_.push_back({part});
  }

  void evaluate_parts(const Step& step, ConstBlock x, std::span<const int> coordinates) {
    terms(step.dt, coordinates);
    for (Part& part : parts_) {
      part.values = part.storage.shape(count_of(part.entries, space_.size()), x.columns);
      part.map->evaluate(step, x, part.values, {});
    }
  }

  [[nodiscard]] Entries entries_of(std::size_t term) const {
    const bool is_dense =
        !terms_[term].is_diagonal() || std::ranges::count(parts_, Entries::all, &Part::entries) > 0;
    return is_dense ? Entries::all : Entries::variances;
  }

  /// Of a term's whole covariance, among the latest coordinates, for j <= i.
  template <class At>
  [[nodiscard]] NumberOf<At> entry(At at, std::size_t term, int i, int j) const {
    const auto [column, row] = std::minmax(coordinates_[i], coordinates_[j]);
    NumberOf<At> total = mixture_[term].covariance(row, column);
    for (const Part& part : parts_) {
      if (part.entries == Entries::all || i == j)
        total += at.load(part.values, part.entries == Entries::all ? lower(row, column) : row);
    }
    return total;
  }

  template <Pass pass>
  void factorise_columns(ConstBlock gaps) const {
    for (std::size_t t = 0; t < varying_.size(); ++t) {
      const VaryingTerm& term = varying_[t];
      const Size<dynamic> rows{term.factors.rows};
      const int columns = padded(term.factors.columns), width = gaps.empty() ? columns : padded(gaps.columns);
      sweep<pass>(columns / width, width, [&](auto at, auto episode) {
        using T = NumberOf<decltype(at)>;
        const auto is_there = [&](int i) { return is_number(episode.constant(gaps, coordinates_[i])); };
        auto factors = small<T>(rows);
        for_each_entry(term.size(), term.entries, [&](int row, int i, int j) {
          factors[row] = entry(at, t, i, j);
          if (!gaps.empty())
            factors[row] = select(is_there(i) && is_there(j), factors[row], T(i == j ? gap_variance : 0));
        });
        if (!term.is_diagonal()) factorise(term.size(), factors);
        store_rows(at, term.factors, rows, factors);
      });
    }
  }

  template <class AnyTerm>
  void add_log_density(std::span<const AnyTerm> terms, auto value, ConstBlock predicted, Block out) {
    const Block total = total_.shape(1, out.columns);
    const int* coordinates = coordinates_.data();
    const Period* periods = space_.periods.data();
    for (const AnyTerm& term : terms) {
      with_size<varies_by_column<AnyTerm> ? 0 : 2>(term.size(), [&](auto m) {
        using Number = decltype(term.pivot(Cursor{0}, 0));
        auto centre = small<double>(m);
        auto precision = small<Number>(m);
        auto residual = small<Pack>(m);
        Number log_peak = 0.0;
        const auto read_pivots = [&](Cursor at) {
          log_peak = term.log_weight - 0.5 * m * log_two_pi;
          for (int i = 0; i < m; ++i) {
            precision[i] = 1.0 / term.pivot(at, i);
            log_peak -= 0.5 * log(term.pivot(at, i));
          }
        };
        for (int i = 0; i < m; ++i) centre[i] = value(coordinates[i]) - term.mean[i];
        if constexpr (!varies_by_column<AnyTerm>) read_pivots(Cursor{0});
        sweep(out.columns, [&](Cursor at) {
          if constexpr (varies_by_column<AnyTerm>) read_pivots(at);
          for (int i = 0; i < m; ++i)
            residual[i] = wrap(centre[i] - at.load(predicted, coordinates[i]), periods[coordinates[i]]);
          decorrelate(m, at, term, residual);
          Pack density = log_peak;
          for (int i = 0; i < m; ++i) density -= 0.5 * precision[i] * square(residual[i]);
          if (&term != &terms.front()) density = log_sum(density, at.load(total, 0));
          &term == &terms.back() ? at.add(out, 0, density) : at.store(total, 0, density);
        });
      });
    }
  }

  const System& system_;
  const Space& space_;
  Source source_;
  Shape shape_;
  std::vector<int> all_, coordinates_;
  std::vector<Part> parts_;
  double dt_ = not_a_number;
  Gaussians mixture_;
  std::vector<Term> terms_, at_point_;
  std::vector<VaryingTerm> varying_;
  std::vector<Buffer> factors_;
  Sampler sampler_;
  Buffer total_;
};

}  // namespace filterbench
