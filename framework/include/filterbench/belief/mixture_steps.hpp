// The steps of expectation maximisation, for a Gaussian mixture on weighted points.
#pragma once

#include <utility>
#include <vector>

#include "filterbench/belief/moments.hpp"
#include "filterbench/belief/thinning.hpp"

namespace filterbench {

struct FittedComponent {
  double weight = 1;
  double effective_points = 0;
  double misfit = 0;  ///< how far its points are from Gaussian: their negentropy, in nats
  std::vector<double> mean{}, factors{};
};

class MixtureSteps {
 public:
  using Component = FittedComponent;

  /// Turns to other points, which must outlive the later calls, and gives them all to one component.
  void use(const Points& points, Periods periods) {
    x_ = points.x;
    weights_ = points.weights;
    periods_ = periods;
    shares.assign(weights_);
  }

  [[nodiscard]] double enough_points() const { return 2.0 * dimension() + 4; }

  /// The least gain in mean log density that is worth another component.
  [[nodiscard]] double penalty(double count) const {
    return Mixture::rows(dimension()) * std::log(std::log(count)) / count;
  }

  /// Expectation maximisation. Returns the mean log density, or NaN if a component collapsed.
  double refine(std::vector<Component>& components) {
    const double settled = std::max(3e-4, 0.02 * penalty(effective_count(weights_)));
    double score = share_out(components);
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
      estimate(components);
      const double previous = std::exchange(score, share_out(components));
      if (!(score > previous + settled)) break;
    }
    return score;
  }

  /// The points in a component's standard coordinates.
  Block whiten(const Component& component) {
    const Block z = whitened_.shape(dimension(), x_.columns);
    for_each_standardised(component, [&](Cursor at, auto n, const auto& gap) { store_rows(at, z, n, gap); });
    return z;
  }

  /// Divides each point's weight among the components, into `shares`. Returns the mean log density.
  double share_out(const std::vector<Component>& components) {
    const Block parts = shares.shape(static_cast<int>(components.size()), x_.columns);
    for (int c = 0; c < parts.rows; ++c) {
      const double peak =
          std::log(components[c].weight) - 0.5 * log_volume(dimension(), components[c].factors);
      for_each_standardised(components[c], [&](Cursor at, auto n, const auto& z) {
        Pack value = peak;
        repeat(n, [&](int i) { value -= 0.5 * square(z[i]); });
        at.store(parts, c, value);
      });
    }
    return sum_columns(x_.columns, [&](int column) {
      const Cursor at{column};
      Pack top = at.load(parts, 0), sum = 0.0;
      for (int c = 1; c < parts.rows; ++c) top = max(top, at.load(parts, c));
      for (int c = 0; c < parts.rows; ++c) {
        at.store(parts, c, exp(at.load(parts, c) - top));
        sum += at.load(parts, c);
      }
      const Pack scale = at.load(weights_, 0) / sum;
      for (int c = 0; c < parts.rows; ++c) at.store(parts, c, at.load(parts, c) * scale);
      return at.load(weights_, 0) * (top + log(sum));
    });
  }

  void start_from_shares(std::vector<Component>& components) {
    for (int c = 0; c < std::ssize(components); ++c) {
      const Points points{x_, shares.block().row_range(c, 1)};
      components[c].mean.resize(dimension());
      const double weight =
          sum_columns(x_.columns, [&](int column) { return Cursor{column}.load(points.weights, 0); });
      for (int i = 0; i < dimension(); ++i)
        components[c].mean[i] = mean_of(points, i, periods_[i]) / (periods_[i] == 0 ? weight : 1);
    }
    estimate(components);
  }

  /// The weight and moments of component `c` under `shares`, with a covariance in place of the factors.
  void take_moments(int c, Component& component) const {
    with_size<2>(dimension(), [&](auto n) { take_moments(n, shares.block().row_range(c, 1), component); });
  }

  /// Each component's moments under `shares`. One with few points borrows the average covariance.
  void estimate(std::vector<Component>& components) {
    pooled_.assign(triangle(dimension()), 0);
    for (int c = 0; c < std::ssize(components); ++c) {
      Component& component = components[c];
      take_moments(c, component);
      for (std::size_t k = 0; k < pooled_.size(); ++k) pooled_[k] += component.weight * component.factors[k];
    }
    for (Component& component : components) {
      const double borrowed = std::max(0.0, 1 - component.effective_points / enough_points());
      for (std::size_t k = 0; k < pooled_.size(); ++k)
        component.factors[k] = std::lerp(component.factors[k], pooled_[k], borrowed);
      factorise(dimension(), component.factors);
      // Copies of one particle would otherwise pass for a spike of density.
      for (int i = 0; i < dimension(); ++i) {
        if (component.factors[lower(i, i)] < 1e-24 * square(component.mean[i]))
          component.factors[lower(i, i)] = 0;
      }
    }
  }

  Buffer shares;  ///< a row for each component: its part of each point's weight

 private:
  static constexpr int most_iterations = 25;

  [[nodiscard]] int dimension() const { return x_.rows; }

  void for_each_standardised(const Component& component, auto visit) const {
    with_size<2>(dimension(), [&](auto n) {
      auto scales = small<double>(n);
      auto gap = small<Pack>(n);
      repeat(n, [&](int i) { scales[i] = 1 / std::sqrt(component.factors[lower(i, i)]); });
      sweep(x_.columns, [&](Cursor at) {
        repeat(n, [&](int i) { gap[i] = wrap(at.load(x_, i) - component.mean[i], periods_[i]); });
        decorrelate(n, component.factors, gap);
        repeat(n, [&](int i) { gap[i] *= scales[i]; });
        visit(at, n, gap);
      });
    });
  }

  /// In one pass, about the old mean.
  void take_moments(auto n, ConstBlock weights, Component& component) const {
    Pack squares = 0.0;
    auto gap = small<Pack>(n), first = zeros<Pack>(n);
    auto second = zeros<Pack>(triangle(n));
    component.weight = sum_columns(x_.columns, [&](int column) {
      const Mask real = Pack::columns(column) < x_.columns;
      const Pack weight = select(real, Cursor{column}.load(weights, 0), 0.0);
      squares += square(weight);
      repeat(n, [&](int i) {
        gap[i] = select(real, wrap(Cursor{column}.load(x_, i) - component.mean[i], periods_[i]), 0.0);
        const Pack weighted = weight * gap[i];
        first[i] += weighted;
        repeat(n, 0, i + 1, [&](int j) { second[lower(i, j)] += weighted * gap[j]; });
      });
      return weight;
    });
    component.effective_points = square(component.weight) / sum_of_lanes(squares);
    component.factors.resize(triangle(n));
    auto shift = small<double>(n);
    repeat(n, [&](int i) {
      component.mean[i] += shift[i] = sum_of_lanes(first[i]) / component.weight;
      repeat(n, 0, i + 1, [&](int j) {
        component.factors[lower(i, j)] =
            sum_of_lanes(second[lower(i, j)]) / component.weight - shift[i] * shift[j];
      });
    });
  }

  ConstBlock x_, weights_;
  Periods periods_;
  std::vector<double> pooled_;
  Buffer whitened_;
};

}  // namespace filterbench
