// Sums over every pair of particles. An expansion is simply its heights, followed by any slopes.
#include "filterbench/algebra/small.hpp"
#include "kernel_sums.hpp"

namespace filterbench {
namespace {

class PairwiseSums final : public KernelSums {
 public:
  PairwiseSums(ConstBlock particles, double epsilon) : KernelSums(particles, epsilon) {}

  void expand(ConstBlock heights, ConstBlock slopes, Buffer& expansion) const override {
    const Block terms = expansion.shape(1 + slopes.rows, particles().columns);
    heights.empty() ? fill(terms.row_range(0, 1), 0) : copy(heights, terms);
    copy(slopes, terms.row_range(1, slopes.rows));
  }

  void evaluate(const Buffer& expansion, ConstBlock x, Block value, Block gradient) const override {
    const ConstBlock terms = expansion.block();
    if (terms.rows == 1 && x.columns <= most_stored && are_particles(x))
      return from_gram(terms, value, gradient);
    with_size<6>(x.rows, [&](auto d) { from_scratch(d, terms, x, value, gradient); });
  }

  void solve_for_slopes(double ridge, Block right) const override {
    if (particles().columns > most_stored) return KernelSums::solve_for_slopes(ridge, right);
    if (gram_.block().empty()) store_gram();
    with_size<6>(right.rows, [&](auto d) {
      conjugate_gradients([&](ConstBlock slopes, Block image) { apply_to_slopes(d, ridge, slopes, image); },
                          right);
    });
  }

 private:
  static constexpr int most_stored = 6000;  // 144 MB
  static constexpr Size<4> band{};

  /// Fills `gap` with the points minus particle j, and returns S.
  Pack similarity(auto d, const auto& point, int j, auto& gap) const {
    Pack squares = 0.0;
    repeat(d, [&](int a) { squares += square(gap[a] = point[a] - particles()(a, j)); });
    return exp(squares * (-0.25 / epsilon_));
  }

  void from_scratch(auto d, ConstBlock terms, ConstBlock x, Block value, Block gradient) const {
    const double rate = 0.5 / epsilon_;
    sweep(x.columns, [&](Cursor at) {
      const auto point = load_rows(at, x, d);
      auto gap = small<Pack>(d), slope = zeros<Pack>(d);
      Pack total = 0.0;
      for (int j = 0; j < terms.columns; ++j) {
        const Pack kernel = similarity(d, point, j, gap);
        Pack lean = 0.0;
        if (terms.rows > 1)
          repeat(d, [&](int a) { lean += terms(1 + a, j) * gap[a], slope[a] += kernel * terms(1 + a, j); });
        const Pack term = kernel * (terms(0, j) + rate * lean);
        total += term;
        repeat(d, [&](int a) { slope[a] -= term * gap[a]; });
      }
      if (!value.empty()) at.store(value, 0, total);
      if (!gradient.empty()) repeat(d, [&](int a) { at.store(gradient, a, rate * slope[a]); });
    });
  }

  /// Calls `visit(first, entries)` for each band of rows of S below the diagonal. A band is padded with zeros
  /// to whole packs, and the packs of its rows alternate, so that it is read as one stream.
  [[gnu::flatten]] void for_each_band(auto visit) const {
    double* entries = gram_.block().data;
    for (int first = 0; first < particles().columns; first += band) {
      visit(first, [=](Cursor at, int k) { return entries + band * at.column + k * Pack::lanes; });
      entries += band * padded(first + band);
    }
  }

  void store_gram() const {
    const ConstBlock x = particles();
    int size = 0;
    for (int first = 0; first < x.columns; first += band) size += band * padded(first + band);
    gram_.shape(1, size);
    with_size<6>(x.rows, [&](auto d) {
      auto gap = small<Pack>(d), point = small<Pack>(d);
      for_each_band([&](int first, auto entries) {
        sweep(first + band, [&](Cursor at) {
          repeat(d, [&](int a) { point[a] = at.load(x, a); });
          for (int k = 0, j = first; k < band && j < x.columns; ++k, ++j)
            select(Pack::columns(at.column) < j, similarity(d, point, j, gap), 0.0).store(entries(at, k));
        });
      });
    });
  }

  /// The gradient is (S (h x) - x S h) / (2 epsilon), so one pass over the stored kernel gives everything.
  void from_gram(ConstBlock heights, Block value, Block gradient) const {
    if (gram_.block().empty()) store_gram();
    const auto x = as_matrix(particles());
    const RowMatrix centred = x.topRows(gradient.rows).colwise() - x.topRows(gradient.rows).rowwise().mean();
    Buffer in_storage(1 + gradient.rows, heights.columns), out_storage;
    const Block in = in_storage.block();
    as_matrix(in).row(0) = as_matrix(heights);
    as_matrix(in).bottomRows(gradient.rows) = centred.array().rowwise() * as_matrix(heights).row(0).array();
    const Block out = out_storage.assign(in);  // the diagonal is 1

    for_each_band([&](int first, auto entries) {
      for (int row = 0; row < in.rows; ++row) {
        auto totals = zeros<Pack>(band), own = small<Pack>(band);
        repeat(band, [&](int k) { own[k] = in(row, first + k); });
        sweep(first + band, [&](Cursor at) {
          Pack sum = at.load(out, row);
          repeat(band, [&](int k) {
            const Pack entry = Pack::load(entries(at, k));
            totals[k] += entry * at.load(in, row);
            sum += entry * own[k];
          });
          at.store(out, row, sum);
        });
        repeat(band, [&](int k) { out(row, first + k) += sum_of_lanes(totals[k]); });
      }
    });
    if (!value.empty()) copy(out.row_range(0, 1), value);
    for (int a = 0; a < gradient.rows; ++a) {
      as_matrix(gradient).row(a) =
          (as_matrix(out).row(1 + a) - centred.row(a).cwiseProduct(as_matrix(out).row(0))) / (2 * epsilon_);
    }
  }

  /// S_xy + ridge I, from the stored kernel. Each pair is visited once, for both of its particles.
  void apply_to_slopes(auto d, double ridge, ConstBlock slopes, Block image) const {
    const ConstBlock x = particles();
    const double rate = 0.5 / epsilon_;
    fill(image, 0);
    auto gap = small<Pack>(d), totals = small<Pack>(d);
    for_each_band([&](int first, auto entries) {
      for (int j = first; j < std::min(first + band, x.columns); ++j) {
        repeat(d, [&](int a) { totals[a] = 0.0; });
        sweep(j, [&](Cursor at) {
          const Pack entry = Pack::load(entries(at, j - first));
          Pack own_lean = 0.0, other_lean = 0.0;
          repeat(d, [&](int a) {
            gap[a] = at.load(x, a) - x(a, j);
            own_lean += slopes(a, j) * gap[a];
            other_lean += at.load(slopes, a) * gap[a];
          });
          own_lean *= rate * entry, other_lean *= rate * entry;
          repeat(d, [&](int a) {
            at.store(image, a, at.load(image, a) + entry * slopes(a, j) - own_lean * gap[a]);
            totals[a] = totals[a] + entry * at.load(slopes, a) - other_lean * gap[a];
          });
        });
        repeat(d, [&](int a) { image(a, j) += sum_of_lanes(totals[a]); });
      }
    });
    as_matrix(image) = rate * as_matrix(image) + (rate + ridge) * as_matrix(slopes);
  }

  mutable Buffer gram_;
};

}  // namespace

std::unique_ptr<KernelSums> pairwise_sums(ConstBlock particles, double epsilon) {
  return std::make_unique<PairwiseSums>(particles, epsilon);
}

}  // namespace filterbench
