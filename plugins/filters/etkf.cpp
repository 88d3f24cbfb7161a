#include "ensemble/ensemble_filter.hpp"
#include "filters.hpp"
#include "rows.hpp"

namespace filterbench {
namespace {

/// The anomalies are multiplied by the symmetric root of (I + Y' Y / (N - 1))^-1, where Y holds those of the
/// whitened channels.
class Etkf : public EnsembleFilter {
 public:
  static Declaration declare() {
    std::vector<Parameter> parameters = shared_parameters();
    parameters.push_back({"rotate", Type::flag, "false",
                          "Mix the members after each update by a random rotation that keeps their moments"});
    return {"etkf", "Ensemble transform Kalman filter, with the symmetric square root",
            "Hunt, Kostelich and Szunyogh (2007), Efficient data assimilation for spatiotemporal chaos",
            parameters};
  }

  explicit Etkf(const Arguments& arguments) : EnsembleFilter(arguments), rotates_(arguments.flag("rotate")) {
    arguments.require(
        !rotates_ || particles_ <= most_rotated, "rotate",
        "takes time in the cube of the members, and allows at most " + std::to_string(most_rotated));
  }

 private:
  static constexpr int most_rotated = 1000, most_sweeps = 30;

  double analyse(const Joint& joint, Random& random) override {
    if (!rotates_) separate_channels(joint);  // a random rotation makes every root alike
    const double log_density = EnsembleUpdate::condition(joint, {});
    if (rotates_) rotate(joint.states(), random);
    return log_density;
  }

  /// Turns the channels until their anomalies are orthogonal (one-sided Jacobi), which leaves their noise
  /// white. Their updates then commute, and so multiply to the symmetric root.
  void separate_channels(const Joint& joint) {
    const Block z = joint.anomalies;
    squares_.resize(joint.channels);
    for (int pass = 0, turns = 1; pass < most_sweeps && turns > 0; ++pass) {
      turns = 0;
      for (int i = 0; i < joint.channels; ++i) {
        squares_[i] = rows::dot(z, i, i);
        for (int j = 0; j < i; ++j) {
          const double overlap = rows::dot(z, i, j);
          if (!(square(overlap) > 1e-20 * (squares_[i] + z.columns) * (squares_[j] + z.columns))) continue;
          const double lean = 0.5 * (squares_[j] - squares_[i]);
          const double tangent =
              overlap / (lean + std::copysign(std::sqrt(square(lean) + square(overlap)), lean));
          turn(joint, i, j, tangent);
          squares_[i] -= tangent * overlap;
          squares_[j] += tangent * overlap;
          ++turns;
        }
      }
    }
  }

  static void turn(const Joint& joint, int i, int j, double tangent) {
    const double c = 1 / std::sqrt(1 + square(tangent)), s = c * tangent;
    const auto turned = [&](auto a, auto b) { return std::pair(c * a - s * b, s * a + c * b); };
    std::tie(joint.means[i], joint.means[j]) = turned(joint.means[i], joint.means[j]);
    const Block z = joint.anomalies;
    sweep(z.columns, [&](Cursor at) {
      const auto [first, second] = turned(at.load(z, i), at.load(z, j));
      at.store(z, i, first);
      at.store(z, j, second);
    });
  }

  /// Reads each row in Helmert's basis of the vectors that sum to zero, and writes it in a random one.
  void rotate(Block anomalies, Random& random) {
    const Block basis = basis_.shape(particles_ - 1, particles_), old = old_.assign(anomalies);
    random.normal(basis);
    for (int k = 0; k < basis.rows; ++k) rows::centre(basis, k);
    for (int k = 0; k < basis.rows; ++k) {
      rows::scale(basis, k, 1 / std::sqrt(rows::dot(basis, k, k)));
      rows::reflect_later_rows(basis, k, basis.row_range(k, 1), 1, [](int, double) {});
    }
    fill(anomalies, 0);
    for (int k = 1; k < particles_; ++k) {
      const double norm = 1 / std::sqrt(k * (k + 1.0));
      for (int i = 0; i < old.rows; ++i) {
        const double earlier = old(i, k - 1);  // the sum of the first k members, by now
        rows::add_multiple(norm * (earlier - k * old(i, k)), basis, k - 1, anomalies, i);
        old(i, k) += earlier;
      }
    }
  }

  bool rotates_;
  std::vector<double> squares_;
  Buffer basis_, old_;
};

}  // namespace

Plugin etkf_filter() { return plugin<Etkf>(); }

}  // namespace filterbench
