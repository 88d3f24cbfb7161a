#include "ensemble/ensemble_filter.hpp"
#include "ensemble/rows.hpp"
#include "filters.hpp"

namespace filterbench {
namespace {

/// Each member moves by K (y + v - h(x)), with its own draw v of the noise. The draws are centred, so the
/// mean is the Kalman filter's.
class Enkf : public EnsembleFilter {
 public:
  static Declaration declare() {
    return {"enkf", "Ensemble Kalman filter with perturbed observations",
            "Burgers, van Leeuwen and Evensen (1998), Analysis scheme in the ensemble Kalman filter",
            shared_parameters()};
  }

  explicit Enkf(const Arguments& arguments) : EnsembleFilter(arguments) {}

 private:
  double analyse(const Joint& joint, Random& random) override {
    const int m = joint.channels;
    const Block z = joint.anomalies, gains = gains_.shape(z.rows, m), draws = draws_.shape(m, z.columns);
    const double log_density = condition({m, joint.means, spent_.assign(z)}, gains);
    random.normal(draws);
    for (int c = 0; c < m; ++c) {
      ensemble::centre(draws, c);
      ensemble::add_multiple(1, draws, c, z, c);
    }
    // A channel's row becomes the part of its innovation that earlier channels did not foresee.
    for (int i = 1; i < z.rows; ++i) {
      sweep(z.columns, [&](Cursor at) {
        Pack anomaly = at.load(z, i);
        for (int c = 0; c < std::min(i, m); ++c) anomaly -= gains(i, c) * at.load(z, c);
        at.store(z, i, anomaly);
      });
    }
    return log_density;
  }

  Buffer gains_, draws_, spent_;
};

}  // namespace

Plugin enkf_filter() { return plugin<Enkf>(); }

}  // namespace filterbench
