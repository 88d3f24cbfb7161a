// The numbers that a filter's model leaves to be fitted, by writing {"fit": [low, high]} in their place.
#pragma once

#include "registry/plugin_spec.hpp"

namespace filterbench::host {

/// Recorded episodes are held out of a fit in turn, a fold at a time.
inline constexpr int most_folds = 10;
inline int fold_of(int episode) { return episode % most_folds; }

struct FreeParameter {
  std::string name;  ///< its path in the model, as in "constants.r"
  double low = 0, high = 0, start = 0;
  std::vector<std::string> places{};  ///< pointers to what it sets in the resolved models

  /// Positive ranges are searched on a logarithmic scale, on which 0 stands for ten decades below `high`.
  [[nodiscard]] bool is_logarithmic() const { return low >= 0; }
  /// The value at a share of the range, from 0 to 1; the reverse; and the slope of the first.
  [[nodiscard]] double value_at(double share) const;
  [[nodiscard]] double share_of(double value) const;
  [[nodiscard]] double slope_at(double share) const;

 private:
  [[nodiscard]] double least() const { return low > 0 ? low : 1e-10 * high; }
};

/// Those in the models of a filter and of the filters that it holds, without their places. Each starts at the
/// system's own value, if that is within its range, and otherwise in the middle.
std::vector<FreeParameter> free_parameters_of(const PluginSpec& filter, const PluginSpec& system,
                                              Faults& faults);
std::vector<double> starting_values(std::span<const FreeParameter> parameters);

/// Before its models are resolved: the filter as if it had been written with these numbers.
PluginSpec written_with(PluginSpec filter, std::span<const double> values);
/// Where the resolved models of two such filters differ.
std::vector<std::string> differing_places(const PluginSpec& one, const PluginSpec& other);
/// After they have been resolved. Throws `BadInput` for a value that a system's declaration forbids.
PluginSpec with_values(PluginSpec filter, std::span<const FreeParameter> parameters,
                       std::span<const double> values);

}  // namespace filterbench::host
