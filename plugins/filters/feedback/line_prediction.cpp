#include "line_prediction.hpp"

namespace filterbench::feedback {
namespace {

/// The share of a substep's variance that smooths over the nodes of its Gauss-Hermite rule.
constexpr std::array smoothing{0.0, 0.1, 0.2, 0.35};
constexpr std::array orders{1, 21, 7, 5};

bool is_random(const Substep& substep) { return substep.normals > 0 || !substep.noise.empty(); }

/// Whether two nodes of a rule end at one place, as at a bound or a switch. Smoothing would
/// move that mass to where the state cannot be.
bool has_point_mass(std::span<const std::vector<Kernel>> moved) {
  for (std::size_t k = 0; k < moved[0].size(); ++k) {
    if (moved[0][k].mass < 1e-6) continue;
    for (std::size_t node = 1; node < moved.size(); ++node) {
      if (moved[node][k].centre == moved[node - 1][k].centre) return true;
    }
  }
  return false;
}

}  // namespace

LinePrediction::LinePrediction(const System& system)
    : system_(system),

      period_(system.description().states.periods[0]),
      noise_(system, Noise::process) {
  for (int normals = 0; normals <= most_normals && system.disturbance() != nullptr; ++normals) {
    rules_[normals] = gauss_hermite(normals, orders[normals]);
    std::erase_if(rules_[normals], [](const QuadratureNode& node) { return node.weight < 1e-6; });
  }
}

/// Each kernel goes through `map(x, next)` by its two sigma points. An angle stays on the turn that is
/// nearest to the heaviest kernel's.
void LinePrediction::move(auto map, std::vector<Kernel>& out) {
  const auto count = static_cast<int>(kernels_.size());
  const Block sources = sources_.shape(2, count), images = images_.shape(2, count);
  for (int k = 0; k < count; ++k) sources(0, k) = kernels_[k].centre, sources(1, k) = kernels_[k].variance;
  sweep(count, [&](Cursor at) {
    const Pack centre = at.load(sources, 0), deviation = sqrt(at.load(sources, 1));
    at.store(sources, 0, centre - deviation);
    at.store(sources, 1, centre + deviation);
  });
  for (const int side : {0, 1}) map(sources.row_range(side, 1), images.row_range(side, 1));
  const auto heaviest = std::ranges::max_element(kernels_, {}, &Kernel::mass) - kernels_.begin();
  const double anchor = period_ == 0 ? 0 : wrap(images(0, static_cast<int>(heaviest)), period_);
  out.resize(count);
  for (int k = 0; k < count; ++k) {
    const double half = 0.5 * wrap(images(1, k) - images(0, k), period_);
    out[k] = {kernels_[k].mass, anchor + wrap(images(0, k) + half - anchor, period_), square(half)};
  }
}

void LinePrediction::add_with_noise(std::span<const Kernel> kernels, double weight, double mean,
                                    auto variance) {
  noisy_.resize(kernels.size());
  for (int k = 0; k < std::ssize(kernels); ++k)
    noisy_[k] = {weight * kernels[k].mass, kernels[k].centre + mean, kernels[k].variance + variance(k)};
  sum_.add(noisy_);
}

/// The model may be undefined in the tails, but not where a particle is.
bool LinePrediction::tabulate() { return sum_.mass() > 1 - 1e-3 && sum_.tabulate(); }

bool LinePrediction::of_prior(LineDensity& out) {
  const Description& system = system_.description();
  if (system.uniform_prior) {
    constexpr int cells = 128;
    const double width = period_.length / cells, level = -std::log(period_.length);
    out.cells.clear();
    for (int k = 0; k < cells; ++k) out.cells.push_back({k * width, width, {level, level}});
    return true;
  }
  sum_.clear();
  for (const Gaussian& term : system.prior)
    sum_.add(std::array{Kernel{term.weight, term.mean[0], term.covariance(0, 0)}});
  if (!tabulate()) return false;
  sum_.density(out);
  return true;
}

bool LinePrediction::has_additive_noise(const Step& step, ConstBlock x) {
  return noise_.depends_on_state() ||
         std::ranges::any_of(noise_.terms_at(step, x, noise_.all_coordinates()),
                             [](const Term& term) { return term.pivots[0] > 0; });
}

/// A noise that follows a disturbance cannot be given the state from before it.
bool LinePrediction::has_noise(const Step& step, ConstBlock x) {
  return system_.disturbance() != nullptr ? !noise_.depends_on_state() : has_additive_noise(step, x);
}

bool LinePrediction::advance(const Step& step, ConstBlock x, LineDensity& density) {
  const Disturbance* disturbance = system_.disturbance();
  density.as_kernels(kernels_);
  std::erase_if(kernels_, [](const Kernel& kernel) { return kernel.mass < 1e-12; });
  if (disturbance == nullptr) {
    move([&](ConstBlock from, Block next) { system_.transition().evaluate(step, from, next, {}); }, kernels_);
  } else {
    const std::vector<Substep> substeps = disturbance->substeps(step, x);
    if (substeps.empty() || !std::ranges::all_of(substeps, [&](const Substep& one) { return follow(one); }))
      return false;
    if (!has_additive_noise(step, x) && is_random(substeps.back())) return sum_.density(density), true;
  }

  sum_.clear();
  if (noise_.depends_on_state()) {
    const Block centres = sources_.block().row_range(0, 1);
    sweep(centres.columns, [&](Cursor at) {
      at.store(centres, 0, 0.5 * (at.load(centres, 0) + at.load(sources_.block(), 1)));
    });
    for (const VaryingTerm& term : noise_.varying_terms(step, centres, noise_.all_coordinates()))
      add_with_noise(kernels_, term.weight, term.mean[0], [&](int k) { return term.factors(0, k); });
  } else {
    for (const Term& term : noise_.terms_at(step, x, noise_.all_coordinates()))
      add_with_noise(kernels_, term.weight, term.mean[0], [&](int) { return term.pivots[0]; });
  }
  if (!tabulate()) return false;
  sum_.density(density);
  return true;
}

bool LinePrediction::follow(const Substep& substep) {
  if (substep.normals > most_normals) return false;
  const Quadrature& rule = rules_[substep.normals];
  moved_.resize(rule.size());
  for (std::size_t node = 0; node < rule.size(); ++node)
    move([&](ConstBlock from, Block next) { substep.move(from, rule[node].x, next); }, moved_[node]);
  if (!is_random(substep)) return std::swap(kernels_, moved_[0]), true;

  if (substep.normals == 1 && has_point_mass(moved_)) return false;

  // Drawing the nodes toward their mean makes room for a kernel about each, and keeps two moments.
  const double kept = std::sqrt(1 - smoothing[substep.normals]);
  for (std::size_t k = 0; k < kernels_.size() && substep.normals > 0; ++k) {
    const double origin = moved_[rule.size() / 2][k].centre;
    const auto moment = [&](auto term) {
      double sum = 0;
      for (std::size_t node = 0; node < rule.size(); ++node)
        sum += rule[node].weight * term(wrap(moved_[node][k].centre - origin, period_));
      return sum;
    };
    const double mean = moment([](double gap) { return gap; }),
                 variance = moment([&](double gap) { return square(gap - mean); });
    for (std::vector<Kernel>& kernels : moved_) {
      kernels[k].centre = origin + mean + kept * (wrap(kernels[k].centre - origin, period_) - mean);
      kernels[k].variance += smoothing[substep.normals] * variance;
    }
  }
  sum_.clear();
  for (const Gaussian& term : substep.noise.empty() ? white_noise({0}) : substep.noise) {
    for (std::size_t node = 0; node < rule.size(); ++node) {
      add_with_noise(moved_[node], term.weight * rule[node].weight, term.mean[0],
                     [&](int) { return term.covariance(0, 0); });
    }
  }
  if (!tabulate()) return false;
  sum_.atoms(kernels_);
  return true;
}

}  // namespace filterbench::feedback
