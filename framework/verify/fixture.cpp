#include "fixture.hpp"

#include "filterbench/model.hpp"
#include "filterbench/noise.hpp"

namespace filterbench::host {
namespace {

Matrix plain_matrix(const Eigen::MatrixXd& matrix) {
  Matrix plain(static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols()));
  Eigen::Map<RowMatrix>(plain.values.data(), plain.rows, plain.columns) = matrix;
  return plain;
}

class FixtureSystem : public Model<FixtureSystem> {
 public:
  explicit FixtureSystem(FixtureModel model) : Model(describe(model)), model_(std::move(model)) {}

  [[nodiscard]] Gaussians process_noise(double dt) const override {
    return zero_mean(plain_matrix(dt * model_.q));
  }

  [[nodiscard]] CovarianceMap process_covariance() const override {
    return {.map = model_.noise_varies ? Model::process_covariance().map : nullptr,
            .depends_on_state = false};
  }
  [[nodiscard]] CovarianceMap observation_covariance() const override { return process_covariance(); }

  template <class T>
  void process_variances(const Point<T>& at, std::span<T> variances) const {
    std::ranges::fill(variances, T(0.0));
    variances[0] = square(at.u[0]);
  }

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    for (int i = 0; i < std::ssize(x); ++i) x[i] = row_times(model_.f, i, at.x) + model_.bend * sin(at.x[i]);
    if (model_.steered) x[0] += at.u[0] + at.known(0);
    x[0] = wrap(x[0], description().states.periods[0]);
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    Vector3<T> turn;
    if (const auto& origin = model_.origin)
      turn = rotation_minus(three_of(at.x, 0), {T((*origin)[0]), T((*origin)[1]), T((*origin)[2])});
    const std::span<const T> x = model_.origin ? turn : at.x;
    for (int i = 0; i < std::ssize(y); ++i) y[i] = row_times(model_.h, i, x) + model_.bend * sin(x[0]);
    y[0] = wrap(y[0], description().channels.periods[0]);
  }

 private:
  template <class T>
  static T row_times(const Eigen::MatrixXd& matrix, int row, std::span<const T> x) {
    T total = 0.0;
    for (int j = 0; j < std::ssize(x); ++j) total += matrix(row, j) * x[j];
    return total;
  }

  static Description describe(const FixtureModel& model) {
    Description description{
        .states = Space::numbered("x", static_cast<int>(model.f.rows())),
        .channels = Space::numbered("y", static_cast<int>(model.h.rows())),
        .controls = {{"u"}},
        .bound = {{1}},
        .known = {"drift"},
        .prior = {{1, {model.mean.begin(), model.mean.end()}, plain_matrix(model.covariance)}},
        .process_noise = zero_mean(plain_matrix(model.q)),
        .observation_noise = zero_mean(plain_matrix(model.r))};
    if (!model.steered) description.controls = {}, description.bound = {}, description.known = {};
    if (model.first_is_angle) description.states.periods[0] = description.channels.periods[0] = 2 * pi;
    if (model.has_gaps) description.detection_probability = 0.5;
    if (model.origin) {
      description.states.rotations = {0};
      description.prior[0].mean.assign(model.origin->begin(), model.origin->end());
    }
    return description;
  }

  FixtureModel model_;
};

}  // namespace

FixtureModel FixtureModel::scalar() {
  const Eigen::MatrixXd one = Eigen::MatrixXd::Ones(1, 1);
  return {one, one, one, one, Eigen::VectorXd::Zero(1), one};
}

FixtureModel FixtureModel::planar(double bend) {
  using Eigen::MatrixXd;
  return {MatrixXd{{0.9, 0.3}, {-0.1, 0.8}},
          MatrixXd{{1, 0}, {0.5, 1}},
          MatrixXd{{0.3, 0.1}, {0.1, 0.2}},
          MatrixXd{{1, 0.3}, {0.3, 1.5}},
          Eigen::Vector2d(0.5, -0.5),
          MatrixXd{{1, 0.4}, {0.4, 0.8}},
          bend};
}

FixtureModel FixtureModel::attitude(double scale) {
  using Eigen::MatrixXd;
  const MatrixXd one = MatrixXd::Identity(3, 3), spread{{1, 0.4, 0}, {0.4, 0.8, -0.2}, {0, -0.2, 0.5}};
  const double variance = scale * scale;
  FixtureModel model{
      one, one, 0.3 * variance * spread, variance * one, Eigen::Vector3d::Zero(), variance * spread};
  model.origin = scaled(pi - 0.2 * scale, Vector3<double>{0.6, -0.48, 0.64});
  return model;
}

Fixture::Fixture(const FixtureModel& model) : system(std::make_unique<FixtureSystem>(model)) {
  const int n = system->description().states.size();
  setting = {system.get(), "the test system", n, indices(n)};
}

}  // namespace filterbench::host
