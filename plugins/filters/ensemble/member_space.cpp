// The update in the space of the N members, whose cost is linear in the channels and in the states.
//
// The anomalies of any number of whitened channels span at most N - 1 directions. A QR factorisation turns
// the channels, which leaves their noise white, until only that many vary among the members. The analysis is
// linear in the states' anomalies, so it is applied to the identity, and they are multiplied by the result.
#include <Eigen/QR>

#include "ensemble_update.hpp"
#include "filterbench/eigen.hpp"
#include "rows.hpp"

namespace filterbench {

double EnsembleUpdate::analyse_in_member_space(const Joint& joint, const Analysis& analyse) {
  const int members = joint.anomalies.columns, m = joint.channels, rank = members - 1;
  const Block states = joint.states();
  Eigen::Map<Eigen::VectorXd> means(joint.means.data(), joint.anomalies.rows);

  // The last member's anomaly is minus the sum of the others, so the mean takes its column.
  Eigen::MatrixXd channels(m, members);
  channels << as_matrix(joint.anomalies).topLeftCorner(m, rank), means.head(m);
  const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXd>> in_place(channels);

  reduced_means_.assign(rank + members, 0);
  const Joint reduced{rank, reduced_means_, reduced_.shape(rank + members, members)};
  fill(reduced.anomalies, 0);
  for (int c = 0; c < rank; ++c) {
    reduced.means[c] = channels(c, rank);
    for (int k = c; k < rank; ++k) {
      reduced.anomalies(c, k) = channels(c, k);
      reduced.anomalies(c, rank) -= channels(c, k);
    }
  }
  const Block transform = reduced.states();
  for (int k = 0; k < members; ++k) {
    transform(k, k) = 1;
    rows::centre(transform, k);
  }
  const double log_density = analyse(reduced);

  const Eigen::Map<Eigen::VectorXd> shift(&reduced.means[rank], members);
  means.tail(states.rows).noalias() += as_matrix(states) * shift;
  const Block moved = moved_.shape(states.rows, members);
  as_matrix(moved).noalias() = as_matrix(states) * as_matrix(transform);
  copy(moved, states);
  // The other channels are noise alone, and the last pivot is the length of their residual.
  return log_density - 0.5 * (square(channels(rank, rank)) + (m - rank) * log_two_pi);
}

}  // namespace filterbench
