#include "filterbench/gain.hpp"
#include "problems.hpp"

namespace filterbench {
namespace {

class Samples : public Problem {
 public:
  static Declaration declare() {
    return {"samples",
            "Your own particles and forcing values, from a CSV file; the gains go to gains.csv",
            "",
            {{"file", Type::file, required, "The CSV file, with a row per particle"},
             {"coordinates", Type::texts, required, "The columns that hold a particle"},
             {"forcing", Type::text, required, "The column that holds the forcing"},
             {"decimal", Type::text, optional, "The decimal mark, if the file leaves it in doubt",
              one_of({".", ","})}}};
  }

  explicit Samples(const Arguments& arguments) {
    std::vector<std::string> columns = arguments.texts("coordinates");
    columns.push_back(arguments.text("forcing"));
    table_ = arguments.table("file", columns);
    arguments.require(table_.columns >= 2, "file", "needs at least two particles");
  }

  [[nodiscard]] int dimension() const override { return table_.rows - 1; }
  [[nodiscard]] int fixed_particles() const override { return table_.columns; }

  void sample(Random /*random*/, Block particles, Block forcing) const override {
    for (int column = 0; column < table_.columns; ++column) {
      for (int i = 0; i < dimension(); ++i) particles(i, column) = table_(i, column);
      forcing(0, column) = table_(dimension(), column);
    }
  }

 private:
  Matrix table_;
};

}  // namespace

Plugin samples_problem() { return plugin<Samples>(); }

}  // namespace filterbench
