// The beliefs of a batch of plain filters, copied into the blocks that the host reads.
#pragma once

#include <stdexcept>

#include "filterbench/belief.hpp"
#include "filterbench/episode/values.hpp"

namespace filterbench {

inline std::span<const Normal> components_of(const Normal& normal) { return {&normal, 1}; }
inline std::span<const Normal> components_of(const std::vector<Normal>& mixture) { return mixture; }

inline void require_shape(bool holds) {
  if (!holds) throw std::logic_error("its belief does not have the size of the state");
}

/// Each result lasts until the next call.
class GatheredBelief {
 public:
  explicit GatheredBelief(int states) : n_(states) {}

  Belief of_particles(auto& filters, bool is_ensemble) {
    clouds_.resize(filters.size());
    points_.clear();
    for (auto& filter : filters) {
      const Particles& own = filter.belief();
      require_shape(own.x.rows() == n_ && own.x.cols() == own.weights.size() && own.x.cols() > 0);
      const Block cloud = clouds_[points_.size()].shape(n_ + 1, static_cast<int>(own.x.cols()));
      as_matrix(cloud) << own.x, own.weights.transpose();
      points_.push_back(
          {.x = cloud.row_range(0, n_), .weights = cloud.row_range(n_, 1), .is_ensemble = is_ensemble});
    }
    return {Form::particles, static_cast<int>(filters.size()), {}, points_};
  }

  Belief of_normals(auto& filters) {
    const auto episodes = static_cast<int>(filters.size());
    std::size_t most = 1;
    if constexpr (requires { filters[0].belief().size(); }) {
      for (auto& filter : filters) most = std::max(most, filter.belief().size());
    }
    const Mixture mixture = Mixture::in(storage_, n_, static_cast<int>(most), padded(episodes));
    fill(mixture.data, 1);
    fill(mixture.log_weights(), -infinity);
    for (int e = 0; e < episodes; ++e) {
      const auto& own = filters[e].belief();
      for (int column = e; const Normal& normal : components_of(own)) {
        store(normal, mixture, column);
        column += mixture.width;
      }
    }
    const Size<dynamic> size{n_};
    sweep(n_ > 1 ? mixture.data.columns : 0, [&](Cursor at) {
      auto factors = load_rows(at, mixture.factors(), triangle(size));
      factorise(size, factors);
      store_rows(at, mixture.factors(), triangle(size), factors);
    });
    return {Form::mixture, episodes, mixture};
  }

 private:
  /// With the covariance in place of its factors.
  void store(const Normal& normal, const Mixture& mixture, int column) const {
    require_shape(normal.mean.size() == n_ && normal.covariance.rows() == n_ &&
                  normal.covariance.cols() == n_);
    mixture.log_weights()(0, column) = normal.weight == 1 ? 0 : std::log(normal.weight);
    for (int i = 0; i < n_; ++i) {
      mixture.means()(i, column) = normal.mean[i];
      for (int j = 0; j <= i; ++j) mixture.factors()(lower(i, j), column) = normal.covariance(i, j);
    }
  }

  int n_;
  Buffer storage_;
  std::vector<Buffer> clouds_;
  std::vector<Points> points_;
};

}  // namespace filterbench
