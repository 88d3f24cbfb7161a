// Observations that are not h(x) plus Gaussian or mixture noise. A system that has them returns a `Sensor`
// from `System::sensor`, and only filters that weigh points by their likelihood can follow it.
#pragma once

#include <stdexcept>

#include "filterbench/filter.hpp"

namespace filterbench {

/// The law of y given x. Thread-safe.
class Sensor {
 public:
  virtual ~Sensor() = default;

  /// Draws an observation for each column of `x`.
  virtual void draw(const Step& step, ConstBlock x, Random& random, Block y) const = 0;

  /// Adds log p(y | x) to `log_weights` for every column of `x`, with the y of one episode.
  virtual void add_log_density(const Step& step, const Observation& y, int episode, ConstBlock x,
                               Block log_weights) const = 0;

  /// For the Cramer-Rao bound: vectors g, stacked for each column of `x`, such that the sum of g g' is the
  /// Fisher information in the channels `present`.
  virtual void information(const Step& /*step*/, std::span<const int> /*present*/, ConstBlock /*x*/,
                           Buffer& /*roots*/) const {
    throw std::logic_error("this system does not give the Fisher information of its observations");
  }
};

/// Independent channels y = h(x) + s(x) e, where e has a standard density of one family.
class ScaledSensor final : public Sensor {
 public:
  enum class Family : std::uint8_t { gaussian, student_t, laplace };

  /// `freedom` is that of Student's t.
  ScaledSensor(const System& system, const Map& scale, Family family, double freedom = 1)
      : system_(system), scale_(scale), family_(family), freedom_(freedom) {}

  void draw(const Step& step, ConstBlock x, Random& random, Block y) const override {
    const Outputs values = evaluate(step, x);
    thread_local Buffer storage;
    const Block uniform = storage.shape(2 * y.rows, x.columns);
    random.uniform(uniform);
    sweep(x.columns, [&](Cursor at) {
      for (int c = 0; c < y.rows; ++c) {
        const Pack error = from_uniform(at.load(uniform, 2 * c), at.load(uniform, 2 * c + 1));
        at.store(y, c, at.load(values.centre, c) + at.load(values.scale, c) * error);
      }
    });
  }

  void add_log_density(const Step& step, const Observation& y, int episode, ConstBlock x,
                       Block log_weights) const override {
    const Outputs values = evaluate(step, x);
    for (const int c : y.present) {
      const Period period = system_.description().channels.periods[c];
      sweep(x.columns, [&](Cursor at) {
        const Pack scale = abs(at.load(values.scale, c));
        const Pack error = wrap(y.values(c, episode) - at.load(values.centre, c), period) / scale;
        at.add(log_weights, 0, log_density(error) - log(scale));
      });
    }
  }

  /// The densities are symmetric, so centre and scale inform separately.
  void information(const Step& step, std::span<const int> present, ConstBlock x,
                   Buffer& roots) const override {
    const int n = x.rows, m = system_.description().channels.size();
    Buffer centre(m, x.columns), scale(m, x.columns);
    Buffer centre_slopes(m * n, x.columns), scale_slopes(m * n, x.columns);
    system_.observation().evaluate(step, x, centre.block(), centre_slopes.block());
    scale_.evaluate(step, x, scale.block(), scale_slopes.block());
    const bool heavy = family_ == Family::student_t;
    const double of_centre = heavy ? std::sqrt((freedom_ + 1) / (freedom_ + 3)) : 1;
    const double of_scale =
        family_ == Family::laplace ? 1 : std::sqrt(heavy ? 2 * freedom_ / (freedom_ + 3) : 2);
    const Block out = roots.shape(2 * n * static_cast<int>(present.size()), x.columns);
    sweep(x.columns, [&](Cursor at) {
      for (int row = 0; const int c : present) {
        const Pack inverse = 1.0 / at.load(scale.block(), c);
        for (int i = 0; i < n; ++i, ++row) {
          at.store(out, row, of_centre * inverse * at.load(centre_slopes.block(), c * n + i));
          at.store(out, out.rows / 2 + row, of_scale * inverse * at.load(scale_slopes.block(), c * n + i));
        }
      }
    });
  }

 private:
  struct Outputs {
    Block centre, scale;
  };

  [[nodiscard]] Outputs evaluate(const Step& step, ConstBlock x) const {
    thread_local Buffer storage;
    const int m = system_.description().channels.size();
    const Block both = storage.shape(2 * m, x.columns);
    system_.observation().evaluate(step, x, both.row_range(0, m), {});
    scale_.evaluate(step, x, both.row_range(m, m), {});
    return {both.row_range(0, m), both.row_range(m, m)};
  }

  /// Box and Muller's transform, and Bailey's (1994) extension of it to Student's t.
  [[nodiscard]] Pack from_uniform(Pack u, Pack v) const {
    if (family_ == Family::laplace) return log(u / v);
    const Pack squared = -2.0 * log(u);
    return cos(2 * pi * v) *
           sqrt(family_ == Family::gaussian ? squared : freedom_ * (exp(squared / freedom_) - 1.0));
  }

  [[nodiscard]] Pack log_density(Pack error) const {
    if (family_ == Family::gaussian) return -0.5 * (square(error) + log_two_pi);
    if (family_ == Family::laplace) return -abs(error) - std::numbers::ln2;
    return student_peak_ - 0.5 * (freedom_ + 1) * log(1.0 + square(error) * (1 / freedom_));
  }

  const System& system_;
  const Map& scale_;
  Family family_;
  double freedom_;
  double student_peak_ =
      log_gamma(0.5 * (freedom_ + 1)) - log_gamma(0.5 * freedom_) - 0.5 * std::log(pi * freedom_);
};

/// Independent counts whose means are h(x). A negative mean counts as 0.
class CountSensor : public Sensor {
 public:
  explicit CountSensor(const System& system) : system_(system) {}

  /// The information about a mean is the inverse of the count's variance.
  void information(const Step& step, std::span<const int> present, ConstBlock x, Buffer& roots) const final {
    const int n = x.rows, m = system_.description().channels.size();
    Buffer means(m, x.columns), slopes(m * n, x.columns);
    system_.observation().evaluate(step, x, means.block(), slopes.block());
    const Block out = roots.shape(n * static_cast<int>(present.size()), x.columns);
    sweep(x.columns, [&](Cursor at) {
      for (int row = 0; const int c : present) {
        const Pack inverse = sqrt(inverse_or_zero(variance(c, max(at.load(means.block(), c), 0.0))));
        for (int i = 0; i < n; ++i) at.store(out, row++, inverse * at.load(slopes.block(), c * n + i));
      }
    });
  }

 protected:
  [[nodiscard]] virtual Pack variance(int channel, Pack mean) const = 0;

  [[nodiscard]] ConstBlock means_at(const Step& step, ConstBlock x) const {
    thread_local Buffer means;
    system_.observation().evaluate(step, x, means.shape(system_.description().channels.size(), x.columns),
                                   {});
    return means.block();
  }

  static double count_in(const Step& step, const Observation& y, int channel, int episode) {
    const double count = y.values(channel, episode);
    if (count < 0) throw std::domain_error("a count is negative at step " + std::to_string(step.index));
    return count;
  }

 private:
  const System& system_;
};

class PoissonSensor final : public CountSensor {
 public:
  using CountSensor::CountSensor;

  void draw(const Step& step, ConstBlock x, Random& random, Block y) const override {
    const ConstBlock means = means_at(step, x);
    random.uniform(y);
    for (int c = 0; c < y.rows; ++c) {
      for (int e = 0; e < x.columns; ++e) y(c, e) = quantile(means(c, e), y(c, e));
    }
  }

  void add_log_density(const Step& step, const Observation& y, int episode, ConstBlock x,
                       Block log_weights) const override {
    const ConstBlock means = means_at(step, x);
    for (const int c : y.present) {
      const double count = count_in(step, y, c, episode), log_factorial = log_gamma(count + 1);
      sweep(x.columns, [&](Cursor at) {
        const Pack mean = max(at.load(means, c), 0.0);
        at.add(log_weights, 0, (count == 0 ? 0.0 : count * log(mean)) - mean - log_factorial);
      });
    }
  }

  /// Sums the masses within 9 standard deviations, whose total also cancels the first one's rounding.
  static double quantile(double mean, double probability) {
    if (mean <= 0) return 0;
    if (!(mean <= largest_mean)) return not_a_number;
    const double reach = 9 * std::sqrt(mean), first = std::max(0.0, std::floor(mean - reach));
    const auto sum_until = [&](double enough) {
      double count = first, mass = 1, total = 1;
      while (total < enough && count < mean + reach + 20) total += mass *= mean / ++count;
      return std::pair(count, total);
    };
    return sum_until(probability * sum_until(infinity).second).first;
  }

 private:
  static constexpr double largest_mean = 1e12;

  [[nodiscard]] Pack variance(int /*channel*/, Pack mean) const override { return mean; }
};

}  // namespace filterbench
