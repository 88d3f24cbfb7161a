#include "tables.hpp"

#include <charconv>

#include "interpolation.hpp"

namespace filterbench::equations {
namespace {

/// A column of numbers for each axis, and then one of the values.
using Columns = std::vector<std::vector<double>>;

std::string shortest(double number) {
  std::array<char, 32> text{};
  return {text.begin(), std::to_chars(text.begin(), text.end(), number).ptr};
}

class TableReader {
 public:
  TableReader(FormulaReader& reader, const Formula& table) : reader_(reader), table_(table) {
    require(table.form != Formula::list, table, R"(must be {"x": [...], "y": [...]}, or the name of a file)");
    for (const Formula& part : table.parts) {
      constexpr std::array<std::string_view, 7> keys{"x",      "y", "z", "file", "decimal", "interpolation",
                                                     "outside"};
      require(std::ranges::count(keys, part.name) > 0, part,
              "unknown key; choose from x, y, z, file, decimal, interpolation, outside");
    }
  }

  Function read() {
    const bool is_cubic = is_second("interpolation", "linear", "cubic"),
               is_held = is_second("outside", "extend", "hold");
    require_either("decimal", ".", ",");
    const Formula* file = table_.form == Formula::single ? &table_ : find("file");
    const Samples samples = on_grid(file != nullptr ? columns_of(*file) : typed_columns());
    return elementwise(
        table_.name, samples.axes.size(),
        Interpolant(reader_.graph, samples, is_cubic ? Interpolant::cubic : Interpolant::linear,
                    is_held ? Interpolant::hold : Interpolant::extend));
  }

 private:
  void require(bool holds, const Formula& where, const std::string& problem) const {
    if (!holds) reader_.arguments.require(false, where.place, problem);
  }

  [[nodiscard]] const Formula* find(const std::string& key) const {
    const auto found = std::ranges::find(table_.parts, key, &Formula::name);
    return found == table_.parts.end() ? nullptr : &*found;
  }

  void require_either(const std::string& key, const std::string& first, const std::string& second) const {
    if (const Formula* word = find(key))
      require(word->text == first || word->text == second, *word,
              "must be \"" + first + "\" or \"" + second + '"');
  }

  /// Of two words, the first being the default.
  [[nodiscard]] bool is_second(const std::string& key, const std::string& first,
                               const std::string& second) const {
    require_either(key, first, second);
    return find(key) != nullptr && find(key)->text == second;
  }

  std::vector<double> numbers_in(const Formula& list) {
    require(list.form == Formula::list, list, R"(must be a list of numbers, or name a column of "file")");
    std::vector<double> numbers;
    for (const Formula& part : list.parts) numbers.push_back(*reader_.number(part, sources()).constant());
    reader_.arguments.stop_at_faults();
    return numbers;
  }

  Columns typed_columns() {
    const Formula *x = find("x"), *y = find("y"), *z = find("z");
    require(x != nullptr && y != nullptr, table_, R"(needs "x" and "y", or a "file")");
    const std::vector<double> xs = numbers_in(*x), ys = numbers_in(*y);
    const auto require_count = [&](const Formula& list, const char* things, std::size_t count,
                                   const char* each) {
      require(list.parts.size() == count, list,
              "has " + std::to_string(list.parts.size()) + things + " but needs " + std::to_string(count) +
                  ", one for each of \"" + each + '"');
    };
    if (z == nullptr) return require_count(*y, " numbers", xs.size(), "x"), Columns{xs, ys};
    require_count(*z, " rows", xs.size(), "x");
    Columns columns(3);
    for (std::size_t i = 0; i < xs.size(); ++i) {
      const std::vector<double> row = numbers_in(z->parts[i]);
      require_count(z->parts[i], " numbers", ys.size(), "y");
      for (std::size_t j = 0; j < ys.size(); ++j) add(columns, xs[i], ys[j], row[j]);
    }
    return columns;
  }

  static void add(Columns& columns, double x, double y, double z) {
    columns[0].push_back(x), columns[1].push_back(y), columns[2].push_back(z);
  }

  Columns columns_of(const Formula& file) {
    require(file.form == Formula::single, file, "must be the name of a file");
    std::vector<std::string> names;
    for (const char* key : {"x", "y", "z"}) {
      const Formula* name = find(key);
      if (name == nullptr) continue;
      require(name->form == Formula::single, *name, R"(must name a column of "file")");
      names.push_back(name->text);
    }
    require(names.empty() || (find("x") != nullptr && find("y") != nullptr), table_,
            R"(must name the columns of both "x" and "y", or of neither)");
    const Matrix read = reader_.arguments.table(file.place, names);
    const int first = names.empty() ? 1 : 0;  // after the headings
    bool is_grid = names.empty() && read.rows > 2;
    for (int j = 1; j < read.rows; ++j) is_grid = is_grid && !std::isnan(read(j, 0));
    require(is_grid || read.rows == 2 || read.rows == 3, file,
            "has " + std::to_string(read.rows) +
                R"( columns, whose headings are not all numbers as a grid's are; )"
                R"(name those to use, as in {"file": ..., "x": "soc", "y": "volts"})");

    Columns columns(is_grid ? 3 : read.rows);
    for (int i = first; i < read.columns; ++i) {
      for (int j = is_grid ? 1 : 0; j < read.rows; ++j)
        is_grid ? add(columns, read(0, i), read(j, 0), read(j, i)) : columns[j].push_back(read(j, i));
    }
    return columns;
  }

  /// The points may come in any order.
  [[nodiscard]] Samples on_grid(const Columns& columns) const {
    Samples samples{{columns.begin(), columns.end() - 1}, {}};
    const std::vector<double>& values = columns.back();
    std::size_t nodes = 1;
    for (std::vector<double>& knots : samples.axes) {
      std::ranges::sort(knots);
      knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
      require(knots.size() > 1, table_, "needs at least two different numbers on each axis");
      nodes *= knots.size();
    }
    require(
        nodes <= values.size(), table_,
        "has " + std::to_string(values.size()) + " values for a grid of " + std::to_string(nodes) +
            R"( points; give z at every pair of x and y, or for one dimension name just the columns "x" and "y")");
    samples.values.assign(nodes, not_a_number);
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::size_t node = 0;
      for (std::size_t a = 0; const std::vector<double>& knots : samples.axes)
        node = node * knots.size() + (std::ranges::lower_bound(knots, columns[a++][i]) - knots.begin());
      if (!std::isnan(std::exchange(samples.values[node], values[i]))) {
        require(false, table_,
                "has two values at x = " + shortest(columns[0][i]) +
                    (columns.size() > 2 ? ", y = " + shortest(columns[1][i]) : "") + "; remove one");
      }
    }
    return samples;
  }

  FormulaReader& reader_;
  const Formula& table_;
};

}  // namespace

Function read_table(FormulaReader& reader, const Formula& table) { return TableReader(reader, table).read(); }

}  // namespace filterbench::equations
