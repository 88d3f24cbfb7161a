#include "filterbench/forecast.hpp"
#include "filters.hpp"
#include "grid/prediction.hpp"
#include "grid/update.hpp"

namespace filterbench {
namespace {

/// Bayes' rule by quadrature, on a grid that moves with the density and is refined wherever it is too coarse.
class Grid : public Filter {
 public:
  static Declaration declare() {
    return {"grid",
            "Point-mass filter on a grid that follows the belief and refines itself, for one or two states",
            "Bucy and Senne (1971), Digital synthesis of non-linear filters",
            {{"points", Type::integer, optional,
              "Fewest nodes per axis; if left out, 512 for one state and 64 for two", between(16, 1e6)},
             {"max_nodes", Type::integer, optional,
              "Most nodes that refining may reach; if left out, 2^18 for one state and 2^21 for two",
              between(16, 1e8)}}};
  }

  explicit Grid(const Arguments& arguments)
      : system_(arguments.system()),
        refining_(system_, layout_of(arguments)),
        fixed_(system_, refining_.layout.fixed()),
        schedule_(system_) {
    const Description& system = system_.description();
    arguments.require(is_definite(system.prior), "", "needs a prior whose covariance is positive definite");
    prior_.place(refining_.layout.cover(system.prior));
    fill(prior_.weights.block(), system.uniform_prior ? 1 : 0);
    if (!system.uniform_prior) add_prior_terms();
    grid::clip_and_normalise(prior_.weights.block());
    const grid::PerAxis deviations = grid::narrowest_deviations(system.prior, prior_.lattice.shear);
    for (int axis = 0; axis < system.states.size(); ++axis)
      prior_.resolved = prior_.resolved && prior_.lattice.spacing[axis] < deviations[axis];
    require_integrable_noise(arguments);
  }

  [[nodiscard]] FilterTraits traits() const override {
    return {.form = Form::grid,
            .batch = std::clamp(16384 / prior_.lattice.nodes(), 1, max_lanes),
            .any_model = true,
            .gives_innovations = forecast_.is_possible()};
  }

  void start(int episodes, Random /*random*/) override {
    sheets_.assign(episodes, prior_);
    updated_ = false;
  }

  void predict(const Step& step, Random /*random*/) override {
    for (int e = 0; e < std::ssize(sheets_); ++e) {
      if (!sheets_[e].has_failed()) predict(sheets_[e], inputs_.select(step, e));
    }
    updated_ = false;
  }

  void update(const Step& step, const Observation& y, Random /*random*/, Block log_likelihood) override {
    for (int e = 0; e < std::ssize(sheets_); ++e) {
      const Observation own = y.of_episode(e, channels_);
      const grid::Update::Reading reading{step, own, e};
      const double log_total =
          stages_for(sheets_[e]).update.apply(sheets_[e], own.present.empty() ? nullptr : &reading);
      log_likelihood(0, e) = own.present.empty() ? 0 : log_total;
    }
    updated_ = true;
  }

  [[nodiscard]] Belief belief() override {
    points_.clear();
    for (const grid::Sheet& sheet : sheets_) points_.push_back(sheet.points());
    return {.form = Form::grid, .episodes = static_cast<int>(sheets_.size()), .points = points_};
  }

  void innovations(const Step& step, const Observation& y, const Innovations& out) override {
    forecast_.innovations(step, y, belief(), out);
  }

 private:
  struct Stages {
    Stages(const System& system, const grid::Layout& limits)
        : layout(limits), prediction(layout), update(system, layout) {}

    grid::Layout layout;
    grid::Prediction prediction;
    grid::Update update;
  };

  /// No number of nodes resolves a pole.
  Stages& stages_for(const grid::Sheet& sheet) { return sheet.has_pole ? fixed_ : refining_; }

  static grid::Layout layout_of(const Arguments& arguments) {
    const int n = arguments.dimension();
    arguments.require(n <= 2, "", "needs a system with one or two states, not " + std::to_string(n));
    const auto points = static_cast<int>(arguments.given("points").value_or(n == 1 ? 512 : 64));
    arguments.require(n == 1 || points <= 4096, "points",
                      "counts nodes per axis, and is at most 4096 for two states");
    const int least = n == 1 ? points : points * points, usual = n == 1 ? 262144 : 2097152;
    const auto most = static_cast<int>(arguments.given("max_nodes").value_or(std::max(least, usual)));
    arguments.require(most >= least, "max_nodes",
                      "is below the " + std::to_string(least) + R"( nodes that "points" asks for)");
    return {arguments.system().description().states, points, most};
  }

  void predict(grid::Sheet& sheet, const Step& step) {
    const std::vector<Substep>& substeps = schedule_.substeps(step, sheet);
    sheet.has_pole = sheet.has_pole && !sheet.roughness.is_slight();
    for (bool is_fitted = updated_; const Substep& substep : substeps) {
      if (substep.normals > grid::Schedule::most_normals)
        throw std::domain_error("grid " + too_many(substep));
      if (!std::exchange(is_fitted, false)) stages_for(sheet).update.apply(sheet, nullptr);
      stages_for(sheet).prediction.apply(sheet, substep, substeps.size() > 1);
      if (sheet.has_failed()) return;
    }
  }

  static std::string too_many(const Substep& substep) {
    return "integrates over at most " + std::to_string(grid::Schedule::most_normals) +
           " noises that are not additive, and this system has " + std::to_string(substep.normals) +
           "; use bootstrap";
  }

  /// By a trial with inputs of 1.
  void require_integrable_noise(const Arguments& arguments) {
    const Description& system = system_.description();
    if (system_.disturbance() == nullptr) return;
    Buffer controls(system.controls.size(), 1), known(static_cast<int>(system.known.size()), 1);
    fill(controls.block(), 1);
    fill(known.block(), 1);
    const Step step{0, 0, system.dt, controls.block(), known.block()};
    const std::vector<Substep>& substeps = schedule_.substeps(step, prior_);
    arguments.require(!substeps.empty(), "",
                      "cannot integrate over the noise inside this system's f; use bootstrap");
    for (const Substep& substep : substeps)
      arguments.require(substep.normals <= grid::Schedule::most_normals, "", too_many(substep));
  }

  void add_prior_terms() {
    const Lattice& lattice = prior_.lattice;
    const ConstBlock nodes = prior_.nodes.block();
    const Size<dynamic> n{lattice.dimension};
    const auto turns = [&](int axis) { return lattice.periods[axis] > 0 ? 12 : 0; };
    for (const Term& term : terms_of(system_.description().prior)) {
      const double peak = term.log_peak();
      const std::vector<double> factors = term.factors();
      for (int first = -turns(0); first <= turns(0); ++first) {
        for (int second = -turns(1); second <= turns(1); ++second) {
          sweep(nodes.columns, [&](Cursor at) {
            auto gap = load_rows(at, nodes, n);
            for (int i = 0; i < n; ++i) {
              gap[i] = wrap(gap[i] - term.mean[i], lattice.periods[i]) +
                       (i == 0 ? first : second) * lattice.periods[i];
            }
            at.add(prior_.weights.block(), 0, exp(peak - 0.5 * mahalanobis(n, factors, gap)));
          });
        }
      }
    }
  }

  const System& system_;
  Forecast forecast_{system_};
  Stages refining_, fixed_;
  grid::Schedule schedule_;
  EpisodeInputs inputs_;
  std::vector<int> channels_;
  bool updated_ = false;
  grid::Sheet prior_;
  std::vector<grid::Sheet> sheets_;
  std::vector<Points> points_;
};

}  // namespace

Plugin grid_filter() { return plugin<Grid>(); }

}  // namespace filterbench
