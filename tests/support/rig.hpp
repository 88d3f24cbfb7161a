// Runs scenarios and builds plugins inside the test process, through the same libraries that the program
// loads.
#pragma once

#include <filesystem>

#include "platform/program.hpp"
#include "results/results.hpp"

namespace filterbench::testing {

using host::Json;

/// The built-in plugins and those of test_plugins.cpp.
const host::Registry& registry();

/// Throws `BadInput` if the plugin is refused.
host::PluginSpec plugin_spec(host::Kind kind, const Json& choice);

/// A system, and plugins built for it.
struct Rig {
  explicit Rig(const Json& choice);

  template <class Interface>
  [[nodiscard]] std::unique_ptr<Interface> build(host::Kind kind, const Json& choice) const {
    return plugin_spec(kind, choice).build<Interface>(setting);
  }

  std::unique_ptr<System> system;
  host::Setting setting;
};

/// A folder that is deleted with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(const std::string& name) const { return (folder_ / name).string(); }
  void write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path folder_;
};

/// A scenario that has run. Throws `BadInput` if it is refused.
class Run : public host::Results {
 public:
  /// `log` is the text of the file that the scenario's "data" describes.
  explicit Run(Json document, const std::string& log = "", int threads = 0);

  /// The row for the first cell that has `label` among its labels.
  [[nodiscard]] const host::SummaryRow& row(const std::string& label, const std::string& measure,
                                            const std::string& over = "final") const;
  [[nodiscard]] double mean(const std::string& label, const std::string& measure,
                            const std::string& over = "final") const {
    return row(label, measure, over).mean;
  }
  [[nodiscard]] const host::Outcome& outcome(const std::string& label) const;

  host::Scenario scenario;
  host::Plan plan;
};

/// The message with which a scenario is refused, or nothing if it runs.
std::string refusal(const Json& document, const std::string& log = "");

/// The largest absolute difference between two lists of one length; infinite if either holds a NaN.
double largest_gap(std::span<const double> a, std::span<const double> b);

inline std::span<const double> row_of(ConstBlock block, int row) {
  return {block.row(row), block.row(row) + block.columns};
}

}  // namespace filterbench::testing
