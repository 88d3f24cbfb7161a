// A spec's parameters and setting, as a plugin's constructor reads them.
#pragma once

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

#include "logs/csv.hpp"
#include "named_files.hpp"
#include "plugin_spec.hpp"
#include "scenario/distributions.hpp"
#include "scenario/formulas.hpp"

namespace filterbench::host {

/// Leaves a plugin's constructor once its faults are on record.
struct Refusal {};

class SpecArguments final : public Arguments {
 public:
  SpecArguments(const PluginSpec& spec, const Setting& setting, Faults& faults)
      : spec_(spec), setting_(setting), faults_(faults), earlier_faults_(faults.count()) {}

  [[nodiscard]] bool has(const std::string& name) const override { return !value(name).is_null(); }
  [[nodiscard]] bool flag(const std::string& name) const override { return value(name); }
  [[nodiscard]] double number(const std::string& name) const override { return value(name); }
  [[nodiscard]] std::vector<double> numbers(const std::string& name) const override { return value(name); }
  [[nodiscard]] std::string text(const std::string& name) const override {
    return is_file(name) && has(name) ? spec_.path(name).string() : value(name).get<std::string>();
  }
  [[nodiscard]] std::vector<std::string> texts(const std::string& name) const override { return value(name); }
  [[nodiscard]] Matrix matrix(const std::string& name) const override {
    return read_matrix(value(name), spec_.place / name, faults_);
  }
  [[nodiscard]] Gaussians mixture(const std::string& name, int size) const override {
    return read_mixture(value(name), spec_.place / name, faults_, size);
  }
  [[nodiscard]] Formula formula(const std::string& name) const override {
    return has(name) ? formula_of(value(name), name) : Formula{"", name, "", Formula::list};
  }
  [[nodiscard]] std::vector<Formula> formulas(const std::string& name) const override {
    return formulas_in(value(name), name);
  }
  [[nodiscard]] std::vector<FormulaTerm> formula_mixture(const std::string& name) const override {
    auto terms = read_formula_mixture(value(name), spec_.place / name, name, faults_);
    stop_at_faults();
    return terms;
  }
  [[nodiscard]] Gaussians checked_mixture(const std::string& name, Gaussians values) const override {
    values = check_mixture(std::move(values), value(name), spec_.place / name, faults_);
    stop_at_faults();
    return values;
  }
  [[nodiscard]] std::unique_ptr<Gain> gain(const std::string& name) const override {
    return nested<Gain>(name);
  }
  [[nodiscard]] std::unique_ptr<Measure> measure(const std::string& name,
                                                 const std::vector<std::string>& states) const override {
    auto inner = spec_.nested.at(name);
    if (!states.empty() && inner.parameters.value("states", Json(false)).is_null())
      inner.parameters["states"] = states;
    auto built = inner.try_build<Measure>(setting_, faults_);
    if (!built) throw Refusal();
    return built;
  }

  [[nodiscard]] std::unique_ptr<Filter> filter(const std::string& name) const override {
    return nested<Filter>(name);
  }
  [[nodiscard]] std::vector<std::unique_ptr<Filter>> filters(const std::string& name) const override {
    std::vector<std::unique_ptr<Filter>> all;
    for (std::size_t i = 0; i < value(name).size(); ++i) {
      const std::string key = fmt::format("{}/{}", name, i);
      const PluginSpec& inner = spec_.nested.at(key);
      require(inner.model.is_null() || inner.assumed, key + "/model",
              "belongs within a cell's own filter or the referee");
      all.push_back(nested<Filter>(key));
    }
    return all;
  }
  [[nodiscard]] std::unique_ptr<Controller> controller(const std::string& name) const override {
    return nested<Controller>(name);
  }

  [[nodiscard]] Matrix table(const std::string& name,
                             const std::vector<std::string>& columns) const override {
    std::vector<CsvColumn> wanted;
    for (const std::string& column : columns) wanted.push_back({column, false});
    const Json::json_pointer pointer("/" + name);
    const std::string file =
        spec_.parameters.at(pointer).is_string() ? spec_.parameters[pointer].get<std::string>() : "";
    const Json decimal = spec_.parameters[pointer.parent_pointer()].value("decimal", Json());
    CsvTable read;
    try {
      read = read_csv(spec_.folder / file, wanted, {decimal == "." ? '.' : decimal == "," ? ',' : '\0'});
    } catch (const BadInput& error) {
      require(false, name,
              error.what() + std::string(columns.empty() ? " (no columns are named, so all are read)" : ""));
    }
    require_same_files(name.substr(0, name.find('/')));
    if (columns.empty()) require_values_last(name, file, read.names);
    const int first = columns.empty() ? 1 : 0, rows = static_cast<int>(read.lines.size());
    Matrix matrix(static_cast<int>(read.columns.size()), first + rows);
    for (int c = 0; c < matrix.rows; ++c) {
      if (columns.empty()) matrix(c, 0) = read.headings[c];
      for (int row = 0; row < rows; ++row) {
        matrix(c, first + row) = read.columns[c][row];
        if (std::isnan(read.columns[c][row]))
          require(false, name,
                  fmt::format("{}, line {}: column '{}' is empty; fill it or delete the row", file,
                              read.lines[row], read.names[c]));
      }
    }
    return matrix;
  }

  [[nodiscard]] bool has_system() const override { return setting_.system != nullptr; }
  [[nodiscard]] const System& system() const override {
    require(has_system(), "", "needs a system, and there is none here");
    return *setting_.system;
  }
  [[nodiscard]] const Problem* problem() const override { return setting_.problem; }
  [[nodiscard]] int dimension() const override { return setting_.dimension; }
  [[nodiscard]] std::vector<int> states_with_truth() const override { return setting_.states_with_truth; }

  void check(bool holds, const std::string& name, const std::string& problem) const override {
    if (holds) return;
    const std::string where = setting_.label.empty() ? "" : fmt::format(" (on {})", setting_.label);
    Place place = spec_.place;
    for (const std::filesystem::path& key : std::filesystem::path(name)) place = place / key.string();
    faults_.add(place, (name.empty() ? spec_.entry->plugin.declaration.name + " " : "") + problem + where);
  }

  void stop_at_faults() const override {
    if (faults_.count() > earlier_faults_) throw Refusal();
  }

  /// Each worker reads a plugin's files for itself, and must find what was checked.
  void require_same_files(const std::string& name) const {
    if (!spec_.files_by_parameter.contains(name)) return;
    Faults notes;
    Identity now;
    for (const Identity& named : identify_named_files(value(name), spec_.folder, is_file(name), {}, notes))
      now.add(named);
    require(now.name() == spec_.files_by_parameter.at(name).name(), name,
            "its file has changed since the run began; run it again");
  }

 private:
  [[nodiscard]] bool is_file(const std::string& name) const {
    return std::ranges::any_of(spec_.entry->plugin.declaration.parameters, [&](const Parameter& own) {
      return own.name == name && own.type == Type::file;
    });
  }

  /// Columns that are not named are taken in order, with the values last. One that is headed with the table's
  /// own name, as "ocv" or "OCV (V)" is for "tables/ocv", holds the values.
  void require_values_last(const std::string& name, const std::string& file,
                           const std::vector<std::string>& headings) const {
    const std::filesystem::path path(name);
    const std::string table = (path.filename() == "file" ? path.parent_path() : path).filename();
    const auto is_of_values = [&](const std::string& heading) {
      return !table.empty() && boost::istarts_with(heading, table) &&
             std::isalnum(static_cast<unsigned char>(heading[table.size()])) == 0;
    };
    const auto found = std::ranges::find_if(headings, is_of_values);
    if (found == headings.end() || headings.size() > 3 || is_of_values(headings.back())) return;
    require(
        false, name,
        fmt::format(
            R"({} has the column '{}' before '{}', but a table's values come last; name the columns, as in {{"file": "{}", "x": "{}", {}}})",
            file, *found, headings.back(), file, headings[found == headings.begin() ? 1 : 0],
            headings.size() == 2 ? fmt::format(R"("y": "{}")", *found)
                                 : fmt::format(R"("y": "{}", "z": "{}")", headings.back(), *found)));
  }

  [[nodiscard]] const Json& value(const std::string& name) const {
    if (!spec_.parameters.contains(name)) throw std::logic_error("it reads the undeclared parameter " + name);
    return spec_.parameters[name];
  }

  template <class Interface>
  [[nodiscard]] std::unique_ptr<Interface> nested(const std::string& name) const {
    auto built = spec_.nested.at(name).try_build<Interface>(setting_, faults_);
    if (!built) throw Refusal();
    return built;
  }

  const PluginSpec& spec_;
  const Setting& setting_;
  Faults& faults_;
  int earlier_faults_;
};

}  // namespace filterbench::host
