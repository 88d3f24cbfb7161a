#include "evaluator.hpp"

#include <stdexcept>

namespace filterbench::equations {
namespace {

/// As many as suit a message.
std::string listed(const auto& entries, auto name_of) {
  std::string names;
  for (const auto& entry : entries) {
    if (names.size() > 400) return names + ", ...";
    const std::string& name = entry.*name_of;
    if (is_name(name) && !names.ends_with(" " + name)) names.append(names.empty() ? "" : ", ").append(name);
  }
  return names;
}

int cyclic(int index, int size) { return (index % size + size) % size; }

std::string range_of_indices(int size) {
  return "the indices of a vector of " + std::to_string(size) + " run from 0 to " + std::to_string(size - 1);
}

}  // namespace

Evaluator::Evaluator(std::string_view text, const Scope& scope, Graph& graph, Sources allowed,
                     std::string variable)
    : syntax_(parse(text)),
      scope_(scope),
      graph_(graph),
      allowed_(allowed),
      variable_(std::move(variable)),
      values_(syntax_.size()),
      results_(syntax_.size()) {
  for (const Phrase& phrase : syntax_) {
    varies_.push_back(
        (phrase.kind == Phrase::name && phrase.word == variable_) ||
        std::ranges::any_of(phrase.operands, [&](int operand) -> bool { return varies_[operand]; }));
  }
}

const Value& Evaluator::evaluate(const Value& variable) {
  for (std::size_t i = 0; i < syntax_.size(); ++i) {
    const Phrase& phrase = syntax_[i];
    if (phrase.kind == Phrase::omitted || (values_[i] != nullptr && !varies_[i])) continue;
    if (phrase.kind == Phrase::name) {
      values_[i] = varies_[i] ? &variable : &look_up(phrase);
      continue;
    }
    try {
      values_[i] = &(results_[i] = result_of(phrase));
    } catch (const std::invalid_argument& misuse) {
      const std::string subject = phrase.kind == Phrase::list ? "a vector"
                                  : is_name(phrase.word)      ? phrase.word
                                                              : "'" + phrase.word + "'";
      throw Mistake{phrase.position, subject + " " + misuse.what()};
    } catch (const std::length_error& excess) {
      throw Mistake{phrase.position, excess.what()};
    }
  }
  return *values_.back();
}

const Value& Evaluator::look_up(const Phrase& name) const {
  const std::string& word = name.word;
  const auto symbol = scope_.symbols.find(word);
  if (symbol == scope_.symbols.end()) {
    if (std::ranges::count(functions(), word, &Function::name) +
            std::ranges::count(scope_.tables, word, &Function::name) >
        0)
      throw Mistake{name.position, "'" + word + "' is a function; write " + word + "(...)"};
    const char* hint = word == "i" ? R"(; a key names an index, as in {"x[i]": "x[i+1]"})" : "";
    throw Mistake{name.position, "there is no '" + word + "'; the names are " +
                                     listed(scope_.symbols, &decltype(Scope::symbols)::value_type::first) +
                                     hint};
  }
  static constexpr std::array what{"the time",     "the step's index", "dt",        "the state",
                                   "the controls", "the known inputs", "the noises"};
  if (const Sources banned = symbol->second.reads & ~allowed_; banned != 0) {
    throw Mistake{name.position, "'" + word + "' cannot be used here, since this may not depend on " +
                                     what.at(std::countr_zero(banned))};
  }
  return symbol->second;
}

const Function& Evaluator::function_for(const Phrase& call) const {
  const std::size_t given = call.operands.size();
  std::string counts;
  for (const std::span<const Function> list : {std::span(scope_.tables), functions()}) {
    for (const Function& function : list) {
      if (function.name != call.word) continue;
      if (function.arguments == given) return function;
      counts += (counts.empty() ? "" : " or ") + std::to_string(function.arguments);
    }
  }
  if (!counts.empty()) {
    throw Mistake{call.position, call.word + " takes " + counts +
                                     (counts == "1" ? " argument, not " : " arguments, not ") +
                                     std::to_string(given)};
  }
  const auto symbol = scope_.symbols.find(call.word);
  const std::string tables = scope_.tables.empty() ? "" : listed(scope_.tables, &Function::name) + ", ";
  throw Mistake{call.position, "there is no function '" + call.word + "'; " +
                                   (symbol == scope_.symbols.end()
                                        ? "they are " + tables + listed(functions(), &Function::name)
                                    : symbol->second.kind == Value::vector
                                        ? "write " + call.word + "[0] for its first entry, or * to multiply"
                                        : "write * to multiply")};
}

Value Evaluator::result_of(const Phrase& phrase) const {
  if (phrase.kind == Phrase::number) return graph_.constant(phrase.value);
  std::vector<const Value*> operands;
  for (const int operand : phrase.operands) operands.push_back(values_[operand]);
  if (phrase.kind == Phrase::call) return function_for(phrase).build(operands);
  if (phrase.kind == Phrase::list) return joined(operands);

  const Value& vector = *operands[0];
  if (vector.kind == Value::rotation)
    throw Mistake{
        phrase.position,
        "a rotation has no entries; take them from rotation_vector(...), or use roll, pitch or yaw"};
  if (vector.kind == Value::number)
    throw Mistake{phrase.position,
                  R"(a number has no entries; a vector is declared with its length, as in "x[3]")"};
  return operands.size() == 2 ? entry_of(vector, phrase.operands[1]) : slice_of(vector, phrase);
}

/// An index that moves is cyclic. A fixed one past the end is more likely to be counted from 1.
Value Evaluator::entry_of(const Value& vector, int index) const {
  const int n = vector.size();
  if (const Value* given = values_[index];
      given != nullptr && given->kind == Value::number && given->reads != 0) {
    const Expression whole = floor((*given)[0] + 0.5), place = whole - n * floor((whole + 0.5) * (1.0 / n));
    Expression entry = graph_.constant(not_a_number);
    for (int i = 0; i < n; ++i) entry = select(binary(Op::equal, place, i), vector[i], entry);
    return entry;
  }
  const int i = whole_number(index);
  if (!varies_[index] && (i < -n || i >= n))
    throw Mistake{syntax_[index].position,
                  "there is no entry " + std::to_string(i) + "; " + range_of_indices(n)};
  return vector[cyclic(i, n)];
}

Value Evaluator::slice_of(const Value& vector, const Phrase& subscript) const {
  const int n = vector.size();
  const bool is_cyclic = varies_[subscript.operands[1]] || varies_[subscript.operands[2]];
  const auto given = [&](std::size_t operand, int otherwise) {
    const bool is_given =
        operand < subscript.operands.size() && values_[subscript.operands[operand]] != nullptr;
    return is_given ? whole_number(subscript.operands[operand]) : otherwise;
  };
  const auto from_start = [&](int i) { return i < 0 && !is_cyclic ? i + n : i; };
  const int start = from_start(given(1, 0)), stop = from_start(given(2, n)), step = given(3, 1);
  if (step < 1 || stop <= start || stop - start > n || (!is_cyclic && (start < 0 || stop > n))) {
    throw Mistake{
        subscript.position,
        "a slice start:stop:step must run upward, and ends just before its stop; " + range_of_indices(n)};
  }
  Expressions entries;
  for (int i = start; i < stop; i += step) entries.push_back(vector[cyclic(i, n)]);
  return {Value::vector, std::move(entries)};
}

int Evaluator::whole_number(int phrase) const {
  const Value* value = values_[phrase];
  const double number = value != nullptr && value->kind == Value::number
                            ? (*value)[0].constant().value_or(not_a_number)
                            : not_a_number;
  const bool is_whole = std::abs(number) < 1e8 && std::abs(number - std::round(number)) < 1e-9;
  if (!is_whole) throw Mistake{syntax_[phrase].position, "needs a whole number here; floor(...) makes one"};
  return static_cast<int>(std::lround(number));
}

}  // namespace filterbench::equations
