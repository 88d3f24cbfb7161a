#include "inner_noise.hpp"

#include "filterbench/algebra/sweep.hpp"
#include "filterbench/random.hpp"
#include "formula_map.hpp"
#include "lazy.hpp"
#include "roots.hpp"

namespace filterbench::equations {
namespace {

/// Only a linearising filter needs the covariance, which may be far larger than the formulas.
class LazyCovariance final : public Map {
 public:
  LazyCovariance(const NoisyFormulas& noisy, int controls)
      : map_([graph = *noisy.next[0].graph, formulas = noisy, controls]() mutable {
          move_to(graph, formulas.next);
          move_to(graph, formulas.variances);
          const FormulaCovariance covariance = formulas.covariance();
          return std::make_unique<FormulaMap>(graph, covariance.values, covariance.texts, covariance.rows,
                                              controls);
        }) {}

  void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
    map_->evaluate(step, x, value, jacobian);
  }
  void pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
    map_->pull_back(step, x, value, jacobian);
  }
  [[nodiscard]] std::string formula(int output) const override { return map_->formula(output); }

 private:
  Lazy<Map> map_;
};

}  // namespace

Expressions NoisyFormulas::noises() const {
  return next[0].graph->inputs(Source::noise, static_cast<int>(variances.size()));
}

Expressions NoisyFormulas::without_noise(const Expressions& formulas) const {
  Graph& graph = *next[0].graph;
  return variances.empty()
             ? formulas
             : graph.substitute(formulas, noises(), Expressions(variances.size(), graph.constant(0)));
}

/// A rotation's formula is never affine in a noise that it reads.
bool NoisyFormulas::are_additive() const { return is_affine_in(*next[0].graph, next, noises()); }

FormulaCovariance NoisyFormulas::covariance() const {
  const int n = states.size();
  if (static_cast<std::size_t>(n) * n > largest_jacobian)
    throw std::length_error(
        R"(the covariance that "noises" give so many states is too large; use a filter that draws them, such as enkf or etkf)");
  Graph& graph = *next[0].graph;
  const Expressions centre = without_noise(next), w = noises();
  const Expressions smooth = with_flat_products(graph, without_even_roots(graph, next));
  FormulaCovariance total{n, Entries::all, Expressions(triangle(n), graph.constant(0)),
                          Quotations(triangle(n))};
  std::vector<Sources> most_read(triangle(n));
  for (std::size_t k = 0; k < w.size(); ++k) {
    Expressions slopes = without_noise(graph.derivatives(smooth, w[k]));
    for (const int first : states.rotations) right_jacobian(three_of(centre, first)).apply(&slopes[first], 1);
    const Expression variance = checked_variance(variances[k]);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i && !is_zero(slopes[i]); ++j) {
        if (is_zero(slopes[j])) continue;
        const int entry = lower(i, j);
        total.values[entry] = total.values[entry] + variance * slopes[i] * slopes[j];
        if (variance.reads() < most_read[entry]) continue;
        most_read[entry] = variance.reads();
        total.texts[entry] = as_variance(texts[k]);
      }
    }
  }
  return total;
}

InnerNoise::InnerNoise(const NoisyFormulas& formulas, int controls)
    : normals_(static_cast<int>(formulas.variances.size())),
      covariance_(std::make_unique<LazyCovariance>(formulas, controls)) {
  Graph& graph = *formulas.next[0].graph;
  const int n = formulas.states.size();
  Expressions draws;
  for (int k = 0; k < normals_; ++k)
    draws.push_back(standard_deviation(formulas.variances[k]) * graph.input(Source::state, n + k));
  Quotations texts = formulas.next_texts;
  for (Quotation& typed : texts)
    typed = typed.followed_by(" has a noise whose variance is negative, or with its noises");
  draw_ = std::make_unique<FormulaMap>(graph, graph.substitute(formulas.next, formulas.noises(), draws),
                                       std::move(texts), n + normals_, controls);
}

Buffer& InnerNoise::with_room_for_normals(ConstBlock x) const {
  thread_local Buffer storage;
  copy(x, storage.shape(x.rows + normals_, x.columns));
  return storage;
}

void InnerNoise::draw(const Step& step, ConstBlock x, Random& random, Block next) const {
  const Block inputs = with_room_for_normals(x).block();
  random.normal(inputs.row_range(x.rows, normals_));
  draw_->evaluate(step, inputs, next, {});
}

void InnerNoise::pull_back(const Step& step, ConstBlock x, Random& random, Block next) const {
  const Block inputs = with_room_for_normals(x).tracked();
  random.normal(inputs.row_range(x.rows, normals_));
  draw_->pull_back(step, inputs, next, {});
  add_to_adjoints(inputs.adjoints(), x);
}

std::vector<Substep> InnerNoise::substeps(const Step& step, ConstBlock /*typical*/) const {
  const auto move = [this, step](ConstBlock x, std::span<const double> normals, Block next) {
    const Block inputs = with_room_for_normals(x).block();
    for (int k = 0; k < normals_; ++k) fill(inputs.row_range(x.rows + k, 1), normals[k]);
    draw_->evaluate(step, inputs, next, {});
  };
  return {{move, normals_}};
}

}  // namespace filterbench::equations
