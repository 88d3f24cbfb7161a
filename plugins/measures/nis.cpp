#include "chosen_states.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

class Nis : public Measure {
 public:
  static Declaration declare() {
    return {
        "nis",
        "Normalised innovation squared per channel; 1 on average for a consistent filter, and needs no truth",
        "Bar-Shalom, Li and Kirubarajan (2001), Estimation with Applications to Tracking and Navigation",
        {{"channels", Type::texts, optional, "The channels to score; if left out, all"}}};
  }

  explicit Nis(const Arguments& arguments) {
    const Space& channels = arguments.system().description().channels;
    require_dense_size(arguments, channels.size(), "channels", "leave it out");
    chosen_ = arguments.has("channels") ? named_coordinates(arguments, channels, "channel")
                                        : indices(channels.size());
  }

  [[nodiscard]] MeasureTraits traits() const override {
    return {.meaning = Meaning::ratio, .needs_innovations = true, .intermittent = true};
  }

  /// A step has no score if none of the channels reports, or if a gate rejects them.
  void score(const Scene& scene, Block out) override {
    const Innovations& innovations = scene.innovations;
    rows_.clear();
    for (int c = 0; c < innovations.values.rows; ++c) {
      if (std::ranges::binary_search(chosen_, scene.present[c])) rows_.push_back(c);
    }
    if (rows_.empty()) return fill(out, 0), fill(scene.skipped, 1);
    const Size<dynamic> m{static_cast<int>(rows_.size())};
    sweep(out.columns, [&](Cursor at) {
      const auto is_there = [&](int i) { return is_number(at.load(innovations.values, rows_[i])); };
      auto values = small<Pack>(m), factors = small<Pack>(triangle(m));
      Pack count = 0.0;
      for (int i = 0; i < m; ++i) {
        values[i] = select(is_there(i), at.load(innovations.values, rows_[i]), 0.0);
        count += select(is_there(i), 1.0, 0.0);
      }
      for_each_entry(m, Entries::all, [&](int row, int i, int j) {
        factors[row] = select(is_there(i) && is_there(j),
                              at.load(innovations.covariance, lower(rows_[i], rows_[j])), i == j ? 1.0 : 0.0);
      });
      factorise(m, factors);
      at.store(out, 0, mahalanobis(m, factors, values) / max(count, 1.0));
      if (!scene.skipped.empty())
        at.store(scene.skipped, 0, select(count == 0.0, 1.0, at.load(innovations.rejected, 0)));
    });
  }

 private:
  std::vector<int> chosen_, rows_;
};

}  // namespace

Plugin nis_measure() { return plugin<Nis>(); }

}  // namespace filterbench
