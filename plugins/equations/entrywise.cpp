// Parameters that give an entry for each coordinate, in any of their forms:
//
//   "0.1" or "v*dt"                 one number for all, or a vector of them all
//   ["a", "v", 0]                   in order; or one formula for each name that was declared
//   {"x[i]": "x[i+1]", "x[0]": 1}   by name, index or slice, where the narrower key holds
#include <numeric>

#include "formula_reader.hpp"
#include "rotations.hpp"

namespace filterbench::equations {
namespace {

using Rows = std::vector<int>;

Rows rows_from(int first, int count) {
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

/// Works out which formula gives each coordinate its entry.
class Assignment {
 public:
  Assignment(FormulaReader& reader, const Coordinates& coordinates, const Entrywise& how,
             const Formula& whole)
      : entries(coordinates.size(), reader.graph.constant(how.otherwise.value_or(1))),
        origins(coordinates.size()),
        reader_(reader),
        coordinates_(coordinates),
        how_(how) {
    const std::vector<Group>& groups = coordinates.groups;
    if (whole.form == Formula::object) {
      assign_by_key(whole);
    } else if (whole.parts.size() == groups.size() && groups.size() > 1) {
      for (std::size_t i = 0; i < groups.size(); ++i)
        assign(rows_from(groups[i].first, groups[i].size), whole.parts[i]);
    } else {
      assign(rows_from(0, coordinates.size()), whole);
    }
  }

  Expressions entries;
  std::vector<const Formula*> origins;  ///< null where none has been given

 private:
  /// A part of an object, and the coordinates that its key names.
  struct Keyed {
    const Formula* formula;
    Rows rows{};
    std::string index{};  ///< the i of x[i]
  };

  void refuse(const Formula& formula, const std::string& problem) const {
    reader_.arguments.check(false, formula.place, problem);
  }

  [[nodiscard]] bool takes_rotation(const Rows& rows) const {
    if (rows.size() != 3 || how_.rotations == Entrywise::refused) return false;
    const Group& group = coordinates_.group_of(rows[0]);
    return group.kind == Value::rotation && rows[0] == group.first;
  }

  /// Leaves alone the rows that have their entry already.
  bool put(const Rows& rows, Value value, const Formula& formula) {
    const auto refused = [&](const std::string& problem) { return refuse(formula, problem), false; };
    if (takes_rotation(rows) && value.kind == Value::vector && value.size() == 4)
      value = rotation_of_quaternion(value);
    if (!value.is_finite()) return refused("is not a finite number");
    if (value.kind == Value::rotation) {
      if (!takes_rotation(rows))
        return refused(
            "is a rotation, where numbers are needed; take them with rotation_vector, rotate, roll, pitch or "
            "yaw");
      value = vector_of_rotation(value);
    } else if (how_.rotations == Entrywise::required) {
      for (const int row : rows) {
        if (const Group& group = coordinates_.group_of(row); group.kind == Value::rotation) {
          return refused("is " + value.description() + ", but '" + group.name +
                         "' needs a rotation, such as " + group.name + "*rotation(rate*dt)");
        }
      }
    }
    if (value.kind == Value::vector && value.size() != std::ssize(rows)) {
      return refused("is " + value.description() + " but needs " + std::to_string(rows.size()) +
                     (rows.size() == 1 ? " number, for '" + coordinates_.name_of(rows[0]) + "'"
                                       : " numbers, one for each " + coordinates_.noun + " that it sets"));
    }
    for (int i = 0; i < std::ssize(rows); ++i) {
      if (origins[rows[i]] == nullptr) entries[rows[i]] = value[i], origins[rows[i]] = &formula;
    }
    return true;
  }

  void assign(const Rows& rows, const Formula& formula) {
    const bool is_quaternion = takes_rotation(rows) && formula.parts.size() == 4;
    if (formula.form == Formula::list && !is_quaternion) return assign_in_order(rows, formula);
    if (auto value = reader_.value(formula, how_.allowed)) put(rows, std::move(*value), formula);
  }

  void assign_in_order(const Rows& rows, const Formula& list) {
    std::size_t given = 0;
    bool is_sound = true;
    for (const Formula& part : list.parts) {
      auto value = reader_.value(part, how_.allowed);
      const int size = !value ? 1 : value->kind == Value::rotation ? 3 : value->size();
      given += size;
      const auto end = rows.begin() + static_cast<std::ptrdiff_t>(std::min(given, rows.size()));
      if (!value || (given <= rows.size() && !put({end - size, end}, std::move(*value), part)))
        is_sound = false;
    }
    if (!is_sound || given == rows.size()) return;
    refuse(list, "has " + std::to_string(given) + (given == list.parts.size() ? " formulas" : " entries") +
                     " but needs " + std::to_string(rows.size()) + ", one for each " + coordinates_.noun);
  }

  void assign_by_index(const Keyed& keyed) {
    const Formula& formula = *keyed.formula;
    if (formula.form != Formula::single)
      return refuse(formula, "must be one formula, which may use " + keyed.index);
    reader_.evaluate(formula, how_.allowed, keyed.index, [&](Evaluator& evaluator) {
      for (int i = 0; i < std::ssize(keyed.rows); ++i) {
        const int row = keyed.rows[i];
        if (origins[row] == nullptr && !put({row}, evaluator.evaluate(reader_.graph.constant(i)), formula))
          return;
      }
    });
  }

  /// No rows after a mistake.
  Keyed select(const Formula& formula) {
    const std::vector<Group>& groups = coordinates_.groups;
    if (const auto named = std::ranges::find(groups, formula.name, &Group::name); named != groups.end())
      return {&formula, rows_from(named->first, named->size)};
    const Subscripted key(formula.name);
    const auto group = std::ranges::find(groups, key.name, &Group::name);
    if (group == groups.end() || !is_name(key.name)) {
      std::string names;
      for (std::size_t i = 0; i < groups.size() && names.size() < 300; ++i)
        names += (i > 0 ? ", " : "; choose from ") + groups[i].name;
      refuse(formula, "'" + key.name + "' is not a " + coordinates_.noun + names);
      return {&formula};
    }
    if (group->kind != Value::number && is_name(*key.subscript)) {
      if (!reader_.check_free(*key.subscript, formula.place)) return {&formula};
      return {&formula, rows_from(group->first, group->size), *key.subscript};
    }
    // The key is itself a formula, if the name stands for the numbers of its rows.
    Value& numbers = row_numbers_[group->name];
    numbers.kind = group->kind == Value::number ? Value::number : Value::vector;
    for (int i = numbers.size(); i < group->size; ++i)
      numbers.entries.push_back(reader_.graph.constant(group->first + i));
    Keyed keyed{&formula};
    reader_.evaluate({formula.name, formula.place}, sources(), group->name, [&](Evaluator& evaluator) {
      for (const Expression& number : evaluator.evaluate(numbers).entries) {
        keyed.rows.push_back(static_cast<int>(*number.constant()));
      }
    });
    return keyed;
  }

  void assign_by_key(const Formula& object) {
    std::vector<Keyed> all;
    for (const Formula& part : object.parts) all.push_back(select(part));
    if (std::ranges::any_of(all, [](const Keyed& keyed) { return keyed.rows.empty(); })) return;
    std::ranges::stable_sort(all, {}, [](const Keyed& keyed) { return keyed.rows.size(); });
    std::vector<const Keyed*> narrowest(entries.size());
    for (const Keyed& keyed : all) {
      for (const int row : keyed.rows) {
        if (narrowest[row] == nullptr) {
          narrowest[row] = &keyed;
        } else if (narrowest[row]->rows.size() == keyed.rows.size()) {
          return refuse(*keyed.formula, "gives '" + coordinates_.name_of(row) + "', and so does \"" +
                                            narrowest[row]->formula->name + "\"; remove one");
        }
      }
      keyed.index.empty() ? assign(keyed.rows, *keyed.formula) : assign_by_index(keyed);
    }
    const auto missing = std::ranges::find(narrowest, nullptr);
    if (missing != narrowest.end() && !how_.otherwise) {
      refuse(object, "has no entry for '" +
                         coordinates_.name_of(static_cast<int>(missing - narrowest.begin())) +
                         "'; give one for each " + coordinates_.noun);
    }
  }

  FormulaReader& reader_;
  const Coordinates& coordinates_;
  const Entrywise& how_;
  std::map<std::string, Value> row_numbers_;
};

}  // namespace

Expressions FormulaReader::read(const Formula& part, const Coordinates& coordinates, const Entrywise& how) {
  const Assignment assignment(*this, coordinates, how, part);
  Quotations& texts = texts_[part.place] = {};
  std::map<const Formula*, Quotation> quoted{{nullptr, Quotation({"", part.place})}};
  for (const Formula* origin : assignment.origins) {
    if (!quoted.contains(origin)) quoted.emplace(origin, *origin);
    texts.push_back(quoted.at(origin));
  }
  return assignment.entries;
}

Expressions FormulaReader::read(const std::string& parameter, const Coordinates& coordinates,
                                const Entrywise& how) {
  return read(arguments.formula(parameter), coordinates, how);
}

Expressions FormulaReader::read_declared(const std::string& parameter, const Coordinates& coordinates,
                                         Sources allowed) {
  Formula whole = arguments.formula(parameter);
  for (Formula& part : whole.parts) part.name = Subscripted(part.name).name;  // without its length
  return read(whole, coordinates, {allowed});
}

}  // namespace filterbench::equations
