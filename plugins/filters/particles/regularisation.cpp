#include "regularisation.hpp"

#include "filters/filters.hpp"

namespace filterbench {
namespace {

constexpr int most_shortenings = 6, most_doublings = 20;
/// After this many implausible observations in a row it is the cloud that is wrong, and not an outlier.
constexpr int implausible_when_lost = 3;
/// Of the mean log likelihood, beyond what the widening explains.
constexpr double tolerated_fall = 0.1;

/// A Gaussian fitted to few particles is often too narrow, which loses the state.
/// So the noise has this many times the variance that would keep the covariance.
double widening(double effective) {
  return (effective + std::min(effective, 30.0)) / std::max(effective - 1, 1e-6);
}

double bandwidth(double effective, int states) {
  return std::min(1.0, std::pow(effective, -1.0 / (states + 4)));
}

}  // namespace

void Regularisation::start(int episodes) {
  y_.assign({});
  implausible_.assign(episodes, 0);
}

void Regularisation::remember(const Step& step, const Observation& y) {
  step_.assign(step);
  y_.assign(y);
}

void Regularisation::apply(const Points& cloud, int episode, std::span<const int> parents, Random& random,
                           Block children) {
  const int count = children.columns;
  present_ = y_.get().of_episode(episode, own_channels_).present;
  partition_.of(cloud);
  const Block inherited = inherited_.shape(1, count);
  for (int child = 0; child < count; ++child) inherited(0, child) = partition_.labels()(0, parents[child]);
  random.normal(normal_.shape(children.rows, count));

  find_log_likelihoods(episode, copies_.assign(children), before_.shape(1, count));
  const double deficit = log_likelihood_deficit(episode);
  const auto channels = static_cast<double>(present_.size());
  const bool is_implausible = deficit > channels / 2 + 3 * std::sqrt(channels) + 3;  // about once in 5,000
  implausible_[episode] = is_implausible ? implausible_[episode] + 1 : 0;
  implausible_[episode] < implausible_when_lost ? keep_shape(episode, children)
                                                : search(episode, deficit, children);
}

/// How far the likeliest copy falls short of a perfect fit; 0 if the likelihood's peak is not known.
double Regularisation::log_likelihood_deficit(int episode) {
  Noise& noise = observation_.linearised_noise();
  if (present_.empty() || !observation_.is_additive() || noise.depends_on_state()) return 0;
  double peak = -infinity;
  for (const Term& term : noise.terms_at(inputs_.select(step_.get(), episode), copies_.block(), present_))
    peak = std::max(peak, term.log_peak());
  return peak - largest(before_.block());
}

void Regularisation::keep_shape(int episode, Block children) {
  double allowed = tolerated_fall;
  for (const Partition::Part& part : partition_.parts()) {
    const double added_variance =
        square(bandwidth(part.effective, children.rows)) * (std::min(widening(part.effective), 10.0) - 1);
    allowed += 0.5 * static_cast<double>(present_.size()) * part.mass * added_variance;
  }
  double length = 1;
  for (int trial = 0; trial < most_shortenings; ++trial) {
    const ConstBlock before = before_.block(), after = move(episode, length, children);
    const double fall =
        sum_columns(after.columns,
                    [&](int c) { return min(1e3, Cursor{c}.load(before, 0) - Cursor{c}.load(after, 0)); }) /
        after.columns;
    if (fall <= allowed) return;
    length *= std::max(0.1, std::sqrt(0.5 * allowed / fall));  // the fall goes as its square
  }
  copy(copies_.block(), children);
}

/// Doubles the moves until the likeliest child has made up half the deficit, or no longer gains in step.
void Regularisation::search(int episode, double deficit, Block children) {
  const double start = largest(before_.block());
  double previous = 0;
  for (int doublings = 0; doublings <= most_doublings; ++doublings) {
    const double gain = largest(move(episode, std::exp2(doublings), children)) - start;
    if (gain >= deficit / 2 || !(gain > 1.2 * previous)) return;
    previous = gain;
  }
}

void Regularisation::find_log_likelihoods(int episode, ConstBlock x, Block out) {
  fill(out, 0);
  if (!present_.empty())
    observation_.add_log_density(step_.get(), y_.get(), episode, chart_.states_at(x), out);
}

/// Makes `children` the copies, moved by `length` times the usual distance, and returns their log
/// likelihoods.
ConstBlock Regularisation::move(int episode, double length, Block children) {
  const int n = children.rows, count = children.columns;
  const ConstBlock inherited = inherited_.block(), normal = normal_.block();
  copy(copies_.block(), children);
  for (int label = 0; label < std::ssize(partition_.parts()); ++label) {
    const Partition::Part& part = partition_.parts()[label];
    const double width = length * bandwidth(part.effective, n),
                 pull = 1 - std::sqrt(1 - std::min(1.0, square(width)));
    std::vector<double> deviations(n);
    for (int j = 0; j < n; ++j)
      deviations[j] = width * std::sqrt(widening(part.effective) * part.factors[lower(j, j)]);
    sweep(count, [&](Cursor at) {
      const Mask belongs = at.load(inherited, 0) == label;
      for (int i = 0; i < n && any(belongs); ++i) {
        if (!part.varies(i)) continue;
        Pack move = deviations[i] * at.load(normal, i) -
                    pull * wrap(at.load(children, i) - part.mean[i], system_.description().states.periods[i]);
        for (int j = 0; j < i; ++j) move += part.factors[lower(i, j)] * deviations[j] * at.load(normal, j);
        at.add(children, i, select(belongs, move, 0.0));
      }
    });
  }
  find_log_likelihoods(episode, children, after_.shape(1, count));
  return after_.block();
}

}  // namespace filterbench
