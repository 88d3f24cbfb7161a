#include "ensemble/ensemble_filter.hpp"
#include "filters.hpp"
#include "rows.hpp"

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
    const double log_density = EnsembleUpdate::condition({m, joint.means, spent_.assign(z)}, gains);
    random.normal(draws);
    for (int c = 0; c < m; ++c) {
      rows::centre(draws, c);
      rows::add_multiple(1, draws, c, z, c);
    }
    subtract_gains(gains, z);
    return log_density;
  }

  /// Each row loses its gains times the channels before it, which by then hold only the part of their
  /// innovations that still earlier channels did not foresee.
  [[gnu::flatten]] static void subtract_gains(ConstBlock gains, Block z) {
    const int m = gains.columns;
    rows::in_groups(0, z.rows, [&](int first, auto count) {
      sweep(z.columns, [&](Cursor at) {
        auto group = load_rows(at, z.row_range(first, count), count);
        for (int c = 0; c < std::min(first, m); ++c)
          repeat(count, [&](int k) { group[k] -= gains(first + k, c) * at.load(z, c); });
        repeat(count, [&](int k) {
          repeat(count, 0, std::min(k, m - first),
                 [&](int j) { group[k] -= gains(first + k, first + j) * group[j]; });
        });
        store_rows(at, z.row_range(first, count), count, group);
      });
    });
  }

  Buffer gains_, draws_, spent_;
};

}  // namespace

Plugin enkf_filter() { return plugin<Enkf>(); }

}  // namespace filterbench
