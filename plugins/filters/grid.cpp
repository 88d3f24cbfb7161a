#include "filterbench/belief/weights.hpp"
#include "filterbench/likelihood.hpp"
#include "filters.hpp"
#include "grid/layout.hpp"
#include "grid/transport.hpp"

namespace filterbench {
namespace {

/// Bayes' rule by quadrature, on a grid that moves with the density and zooms in as it narrows.
class Grid : public Filter {
 public:
  static Declaration declare() {
    return {"grid",
            "Point-mass filter on a grid that follows the belief, for one or two states",
            "Bucy and Senne (1971), Digital synthesis of non-linear filters",
            {{"points", Type::integer, optional,
              "Nodes per axis; if left out, 512 for one state and 64 for two", between(16, 1e6)}}};
  }

  explicit Grid(const Arguments& arguments) : system_(arguments.system()), likelihood_(system_) {
    const Description& system = system_.description();
    const int n = system.states.size();
    const int points = arguments.has("points") ? arguments.integer("points") : n == 1 ? 512 : 64;
    arguments.require(n <= 2, "", "needs a system with one or two states, not " + std::to_string(n));
    arguments.require(n == 1 || points <= 4096, "points",
                      "counts nodes per axis, and is at most 4096 for two states");
    arguments.require(is_definite(system.prior), "", "needs a prior whose covariance is positive definite");
    prior_.place(grid::cover_prior(grid::blank_lattice(system.states, points), system));
    fill(prior_.weights.block(), system.uniform_prior ? 1 : 0);
    if (!system.uniform_prior) add_prior_terms();
    prior_.clean();
  }

  [[nodiscard]] FilterTraits traits() const override {
    return {.form = Form::grid, .batch = std::clamp(16384 / prior_.lattice.nodes(), 1, max_lanes)};
  }

  void start(int episodes, Random /*random*/) override {
    sheets_.assign(episodes, prior_);
    updated_ = true;
  }

  void predict(const Step& step, Random /*random*/) override {
    if (step.dt != noise_dt_) noise_ = system_.process_noise(noise_dt_ = step.dt);
    for (int e = 0; e < std::ssize(sheets_); ++e) {
      Sheet& sheet = sheets_[e];
      if (!updated_) reweigh(sheet, [](ConstBlock, Block) {});
      const Block moved = moved_.shape(sheet.lattice.dimension, sheet.lattice.nodes());
      system_.transition().evaluate(inputs_.select(step, e), sheet.nodes.block(), moved, {});
      const Points masses{moved, sheet.weights.block(), sheet.lattice};
      spare_.place(grid::cover_moved(masses, noise_));
      fill(spare_.weights.block(), 0);
      if (std::isfinite(spare_.lattice.shear / spare_.lattice.cell_volume())) {
        for (const Gaussian& term : noise_)
          transport_.add(masses, term, spare_.lattice, spare_.weights.block());
      }
      spare_.clean();
      std::swap(sheet, spare_);
    }
    updated_ = false;
  }

  void update(const Step& step, const Observation& y, Random /*random*/, Block log_likelihood) override {
    for (int e = 0; e < std::ssize(sheets_); ++e) {
      log_likelihood(0, e) = reweigh(sheets_[e], [&](ConstBlock nodes, Block log_weights) {
        likelihood_.add(step, y, e, nodes, log_weights);
      });
    }
    updated_ = true;
  }

  [[nodiscard]] Belief belief() override {
    points_.clear();
    for (const Sheet& sheet : sheets_) points_.push_back(sheet.points());
    return {.form = Form::grid, .episodes = static_cast<int>(sheets_.size()), .points = points_};
  }

 private:
  static constexpr int most_zooms = 20;

  /// One episode's grid.
  struct Sheet {
    Lattice lattice;
    Buffer nodes, weights;

    void place(const Lattice& at) {
      lattice = at;
      grid::place_nodes(lattice, nodes.shape(lattice.dimension, lattice.nodes()));
      weights.shape(1, lattice.nodes());
    }

    /// Drops the negative ripples that interpolation leaves in the far tails, and normalises.
    void clean() {
      const Block w = weights.block();
      const double total = sum_columns(w.columns, [&](int c) { return max(Cursor{c}.load(w, 0), 0.0); });
      sweep(w.columns, [&](Cursor at) { at.store(w, 0, max(at.load(w, 0), 0.0) * (1 / total)); });
    }

    [[nodiscard]] Points points() const { return {nodes.block(), weights.block(), lattice}; }
  };

  void add_prior_terms() {
    const Lattice& lattice = prior_.lattice;
    const ConstBlock nodes = prior_.nodes.block();
    const Size<dynamic> n{lattice.dimension};
    const auto turns = [&](int axis) { return lattice.periods[axis] > 0 ? 12 : 0; };
    for (const Term& term : terms_of(system_.description().prior)) {
      const double peak = term.log_weight - 0.5 * log_volume(n, term.factors);
      for (int first = -turns(0); first <= turns(0); ++first) {
        for (int second = -turns(1); second <= turns(1); ++second) {
          sweep(nodes.columns, [&](Cursor at) {
            auto gap = load_rows(at, nodes, n);
            for (int i = 0; i < n; ++i) {
              gap[i] = wrap(gap[i] - term.mean[i], lattice.periods[i]) +
                       (i == 0 ? first : second) * lattice.periods[i];
            }
            at.add(prior_.weights.block(), 0, exp(peak - 0.5 * mahalanobis(n, term.factors, gap)));
          });
        }
      }
    }
  }

  /// Multiplies a sheet by a likelihood and returns the log of its integral. While the product fills less
  /// than half of the grid, it is computed again on a finer one.
  double reweigh(Sheet& sheet, auto add_log_likelihood) {
    const Lattice coarse = sheet.lattice;
    const Block weights = sheet.weights.block(), prior = coarse_weights_.assign(weights),
                log_weights = log_weights_.assign(weights);
    const double floor = largest(weights) * std::exp(-grid_depth);
    const ConstBlock nodes = sheet.nodes.block();
    for (int zoom = 0;; ++zoom) {
      sweep(nodes.columns,
            [&](Cursor at) { at.store(log_weights, 0, log(max(at.load(log_weights, 0), floor))); });
      add_log_likelihood(nodes, log_weights);
      const double log_total = normalise(log_weights, weights);
      const Lattice finer = grid::cover_mass(sheet.points());
      if (zoom == most_zooms || !std::isfinite(log_total) ||
          !(finer.cell_volume() < 0.5 * sheet.lattice.cell_volume())) {
        return log_total + std::log(sheet.lattice.cell_volume() / coarse.cell_volume());
      }
      sheet.place(finer);
      sweep(nodes.columns, [&](Cursor at) {
        const auto place = coarse.locate(at.load(nodes, 0), at.load(nodes, nodes.rows - 1));
        const auto i = place[0].values(), j = place[1].values();
        for (int lane = 0; lane < Pack::lanes; ++lane) {
          log_weights(0, at.column + lane) =
              coarse.interpolate({i[lane], j[lane]}, 0, [&](int node) { return prior(0, node); });
        }
      });
    }
  }

  const System& system_;
  Likelihood likelihood_;
  EpisodeInputs inputs_;
  grid::Transport transport_;
  Gaussians noise_;
  double noise_dt_ = not_a_number;
  bool updated_ = true;
  Sheet prior_, spare_;
  std::vector<Sheet> sheets_;
  std::vector<Points> points_;
  Buffer moved_, coarse_weights_, log_weights_;
};

}  // namespace

Plugin grid_filter() { return plugin<Grid>(); }

}  // namespace filterbench
