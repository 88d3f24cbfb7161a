#include "typed_noise.hpp"

#include "formula_map.hpp"

namespace filterbench::equations {
namespace {

bool varies(const Expressions& entries) { return (read_by(entries) & ~sources(Source::interval)) != 0; }

FormulaCovariance covariance_of(const FormulaReader& reader, const TypedTerm& term, const Formula& typed,
                                int n) {
  if (term.is_diagonal) return {n, Entries::variances, term.covariance, reader.texts(typed.place)};
  FormulaCovariance covariance{n, Entries::all};
  for_each_entry(n, Entries::all, [&](int, int i, int j) {
    covariance.values.push_back(term.covariance[i * n + j]);
    covariance.texts.emplace_back(typed.parts.empty() ? typed : typed.parts[i].parts[j]);
  });
  return covariance;
}

/// A mixture whose entries depend on the interval alone.
class MixtureOfInterval {
 public:
  MixtureOfInterval(const Graph& graph, NoiseTerms terms) : terms_(std::move(terms)) {
    Expressions entries;
    for (const NoiseTerm& term : terms_) {
      entries.push_back(term.weight);
      entries.insert(entries.end(), term.mean.begin(), term.mean.end());
      entries.insert(entries.end(), term.covariance.values.begin(), term.covariance.values.end());
    }
    rows_ = static_cast<int>(entries.size());
    is_constant_ = read_by(entries) == 0;
    program_ = Program(graph, entries);
  }

  [[nodiscard]] bool is_constant() const { return is_constant_; }

  Gaussians operator()(double dt) const {
    Buffer storage(rows_, 1);
    const Block entries = storage.block();
    program_.run({.interval = dt}, entries);
    Gaussians noise;
    double total = 0;
    for (int row = 0; const NoiseTerm& term : terms_) {
      const FormulaCovariance& covariance = term.covariance;
      Gaussian& numbers =
          noise.emplace_back(Gaussian{entries(row++, 0), std::vector<double>(covariance.rows), {}});
      total += numbers.weight;
      for (double& entry : numbers.mean) entry = entries(row++, 0);
      const ConstBlock values = entries.row_range(row, static_cast<int>(covariance.values.size()));
      row += values.rows;
      numbers.covariance = covariance.numbers(values);
      for (int i = 0; i < covariance.rows; ++i) {
        if (values(covariance.place(i, i), 0) >= 0) continue;
        throw std::domain_error(covariance.texts[covariance.place(i, i)].text() +
                                " makes a variance negative or undefined when dt is " + std::to_string(dt));
      }
    }
    for (Gaussian& term : noise) term.weight /= total;
    return noise;
  }

 private:
  NoiseTerms terms_;  ///< for their sizes and texts
  Program program_;
  int rows_;
  bool is_constant_;
};

}  // namespace

NoiseTerms read_noise(FormulaReader& reader, const std::string& parameter, const Coordinates& coordinates,
                      Sources allowed) {
  const TypedMixture mixture = read_mixture(reader, parameter, coordinates, {allowed});
  const std::vector<FormulaTerm> typed = reader.arguments.formula_mixture(parameter);
  NoiseTerms terms;
  for (std::size_t t = 0; t < typed.size(); ++t) {
    const TypedTerm& term = mixture.terms[t];
    terms.push_back(
        {term.weight, term.mean, covariance_of(reader, term, typed[t].covariance, coordinates.size())});
    reader.arguments.check(!varies(term.mean), typed[t].mean.place,
                           R"(may depend only on dt; put any other offset in "next", "drift" or "observe")");
    const Expressions &own = terms.back().covariance.values, &first = terms[0].covariance.values;
    reader.arguments.check(!(varies(own) || varies(first)) ||
                               std::ranges::equal(own, first, {}, &Expression::id, &Expression::id),
                           typed[t].covariance.place,
                           "differs from the first, but a mixture's covariances may depend on more than dt "
                           "only if they are all the same");
  }
  reader.arguments.stop_at_faults();
  return terms;
}

NoiseTerms with_zero_mean(FormulaCovariance covariance) {
  Graph& graph = *covariance.values[0].graph;
  return {{graph.constant(1), Expressions(covariance.rows, graph.constant(0)), std::move(covariance)}};
}

AdditiveNoise additive_noise(const FormulaReader& reader, NoiseTerms terms,
                             const std::optional<FormulaCovariance>& more) {
  std::optional<FormulaCovariance> varying;
  if (const FormulaCovariance shared = terms[0].covariance; varies(shared.values)) {
    varying = shared.compact().checked();
    for (NoiseTerm& term : terms) term.covariance = FormulaCovariance::zero(*term.weight.graph, shared.rows);
  }
  if (more && varies(more->values)) {
    varying = varying ? *varying + *more : *more;
  } else if (more) {
    for (NoiseTerm& term : terms) term.covariance = term.covariance + *more;
  }

  MixtureOfInterval mixture(reader.graph, std::move(terms));
  AdditiveNoise noise =
      mixture.is_constant() ? AdditiveNoise::constant(mixture(1)) : AdditiveNoise{std::move(mixture)};
  if (varying) {
    noise.map = std::make_unique<FormulaMap>(reader.graph, varying->values, varying->texts,
                                             reader.states.size(), reader.controls.size());
    noise.covariance = {noise.map.get(), varying->entries,
                        (read_by(varying->values) & sources(Source::state)) != 0};
  }
  return noise;
}

}  // namespace filterbench::equations
