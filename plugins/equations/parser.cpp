#include "parser.hpp"

#include <boost/spirit/home/x3.hpp>
#include <charconv>

#include "functions.hpp"

namespace filterbench::equations {
namespace {

namespace x3 = boost::spirit::x3;
using Span = boost::iterator_range<const char*>;

/// Keeps the operands that the grammar has read so far. Its methods throw a `Mistake`.
class Builder {
 public:
  Builder(std::string_view text, const Symbols& symbols, Graph& graph, Sources allowed)
      : text_(text), symbols_(symbols), graph_(graph), allowed_(allowed) {}

  Mistake mistake(const char* where, const std::string& problem, const std::string& unknown = "") const {
    const std::size_t position = text_.find_first_not_of(" \t\r\n", where - text_.data());
    return {std::min(position, text_.size()), problem, unknown};
  }

  Expression pop() {
    const Expression top = stack_.back();
    stack_.pop_back();
    return top;
  }
  void push(Expression value) { stack_.push_back(value); }

  void descend(const char* where) {
    if (++depth_ > deepest_formula)
      throw mistake(where, "is nested over " + std::to_string(deepest_formula) +
                               " deep; name a part of it in \"define\"");
  }
  void ascend() { --depth_; }

  void number(Span digits) {
    double value = 0;
    if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc())
      throw mistake(digits.begin(), "this number is out of range");
    push(graph_.constant(value));
  }

  void name(Span letters) { names_.push_back({{letters.begin(), letters.end()}, stack_.size()}); }

  void look_up() {
    const std::string_view word = take_name().word;
    const std::string name(word);
    const auto symbol = symbols_.find(name);
    if (symbol == symbols_.end()) {
      if (find_function(name) != nullptr)
        throw mistake(word.begin(), "'" + name + "' is a function; write " + name + "(...)", name);
      throw mistake(
          word.begin(),
          "there is no '" + name + "'; the names are " + list(symbols_, &Symbols::value_type::first), name);
    }
    static constexpr std::array what{"the time",  "the step's index", "dt",
                                     "the state", "the controls",     "the known inputs"};
    if (const Sources banned = symbol->second.reads() & ~allowed_; banned != 0)
      throw mistake(word.begin(), "'" + name + "' cannot be used here, since this may not depend on " +
                                      what.at(std::countr_zero(banned)));
    push(symbol->second);
  }

  void call() {
    const auto [word, first] = take_name();
    const std::string name(word);
    const Function* function = find_function(name);
    if (function == nullptr) {
      throw mistake(word.begin(),
                    "there is no function '" + name + "'; " +
                        (symbols_.contains(name) ? "write * to multiply"
                                                 : "they are " + list(functions(), &Function::name)));
    }
    const Values arguments = Values(stack_).subspan(first);
    if (arguments.size() != function->arguments) {
      throw mistake(word.begin(), name + " takes " + std::to_string(function->arguments) +
                                      (function->arguments == 1 ? " argument, not " : " arguments, not ") +
                                      std::to_string(arguments.size()));
    }
    const Expression result = function->build(arguments);
    stack_.resize(first);
    push(result);
  }

 private:
  struct Name {
    std::string_view word;
    std::size_t first_argument;
  };

  static const Function* find_function(std::string_view name) {
    const auto found = std::ranges::find(functions(), name, &Function::name);
    return found == functions().end() ? nullptr : &*found;
  }

  static std::string list(const auto& entries, auto name_of) {
    std::string names;
    for (const auto& entry : entries) {
      if (names.size() > 300) return names + ", ...";
      names.append(names.empty() ? "" : ", ").append(entry.*name_of);
    }
    return names;
  }

  Name take_name() {
    const Name last = names_.back();
    names_.pop_back();
    return last;
  }

  std::string_view text_;
  const Symbols& symbols_;
  Graph& graph_;
  Sources allowed_;
  Expressions stack_;
  std::vector<Name> names_;
  int depth_ = 0;
};

/// Once an operator has been read its operand is expected (`>`), so no action is ever undone by backtracking.
namespace grammar {

Builder& builder(const auto& context) { return x3::get<Builder>(context); }

auto on_one(auto rule) {
  return [rule](const auto& context) { builder(context).push(rule(builder(context).pop())); };
}

auto on_two(auto rule) {
  return [rule](const auto& context) {
    const Expression second = builder(context).pop(), first = builder(context).pop();
    builder(context).push(rule(first, second));
  };
}

auto operation(Op op) {
  return on_two([op](Expression a, Expression b) { return binary(op, a, b); });
}
auto mirrored(Op op) {
  return on_two([op](Expression a, Expression b) { return binary(op, b, a); });
}

Expression truth(Expression x) { return select(x, 1.0, 0.0); }
Expression denial(Expression x) { return select(x, 0.0, 1.0); }

const auto both = on_two([](Expression a, Expression b) { return truth(a) * truth(b); });
const auto either = on_two([](Expression a, Expression b) { return denial(denial(a) * denial(b)); });
const auto unequal = on_two([](Expression a, Expression b) { return denial(binary(Op::equal, a, b)); });
const auto choose = [](const auto& context) {
  const Expression no = builder(context).pop(), yes = builder(context).pop();
  builder(context).push(select(builder(context).pop(), yes, no));
};
const auto descend = [](const auto& context) { builder(context).descend(x3::_where(context).begin()); };
const auto ascend = [](const auto& context) { builder(context).ascend(); };
const auto take_number = [](const auto& context) { builder(context).number(x3::_attr(context)); };
const auto take_name = [](const auto& context) { builder(context).name(x3::_attr(context)); };
const auto look_up = [](const auto& context) { builder(context).look_up(); };
const auto call = [](const auto& context) { builder(context).call(); };

// NOLINTBEGIN(bugprone-chained-comparison): in Spirit, a > b is a sequence

/// Every recursion passes through here, which bounds the stack.
auto nested(const auto& rule) { return x3::eps[descend] > rule > x3::eps[ascend]; }

constexpr const char* operand = "a number, a name or '('";
const x3::rule<class FormulaRule> formula = operand;
const x3::rule<class ConjunctionRule> conjunction = operand;
const x3::rule<class ComparisonRule> comparison = operand;
const x3::rule<class SumRule> sum = operand;
const x3::rule<class TermRule> term = operand;
const x3::rule<class FactorRule> factor = operand;
const auto closing = x3::rule<class ClosingRule>("an operator or ')'") = x3::lit(')');
const auto ending = x3::rule<class EndingRule>("an operator, such as * to multiply") = x3::eoi;

const auto digits = +x3::digit;
const auto number = x3::lexeme[((digits >> -('.' >> *x3::digit)) | ('.' >> digits)) >>
                               -(x3::char_("eE") >> -x3::char_("+-") >> digits)];
const auto name = x3::lexeme[(x3::alpha | '_') >> *(x3::alnum | '_')];
const auto arguments = '(' > nested(formula) > *(',' > nested(formula)) > closing;
const auto primary = x3::raw[number][take_number] |
                     (x3::raw[name][take_name] >> (arguments[call] | x3::eps[look_up])) |
                     ('(' > nested(formula) > closing);

// A power binds tighter than the sign before it, and groups to the right.
const auto factor_def = ('-' > nested(factor))[on_one(std::negate())] |
                        ('!' > nested(factor))[on_one(denial)] | ('+' > nested(factor)) |
                        (primary >> -((x3::lit('^') | "**") > nested(factor))[operation(Op::power)]);
const auto term_def = factor >>
                      *(('*' > factor)[operation(Op::multiply)] | ('/' > factor)[operation(Op::divide)]);
const auto sum_def = term >> *(('+' > term)[operation(Op::add)] | ('-' > term)[operation(Op::subtract)]);
const auto comparison_def = sum >> -(("<=" > sum)[operation(Op::less_or_equal)] |
                                     (">=" > sum)[mirrored(Op::less_or_equal)] |
                                     ('<' > sum)[operation(Op::less)] | ('>' > sum)[mirrored(Op::less)] |
                                     ("==" > sum)[operation(Op::equal)] | ("!=" > sum)[unequal]);
const auto conjunction_def = comparison >> *("&&" > comparison)[both];
const auto formula_def = conjunction >> *("||" > conjunction)[either] >>
                         -('?' > nested(formula) > ':' > nested(formula))[choose];

const auto whole = x3::eps > formula > ending;
// NOLINTEND(bugprone-chained-comparison)

BOOST_SPIRIT_DEFINE(formula, conjunction, comparison, sum, term, factor)

}  // namespace grammar

bool is_readable(char letter) {
  return (letter >= ' ' && letter <= '~') || letter == '\t' || letter == '\n' || letter == '\r';
}

}  // namespace

std::string Mistake::shown_in(std::string_view text) const {
  constexpr std::size_t reach = 50;
  const std::size_t first = position > reach ? position - reach : 0;
  std::string line = (first > 0 ? "..." : "") + std::string(text.substr(first, position - first + reach));
  std::ranges::replace_if(line, std::not_fn(is_readable), '?');
  std::ranges::replace_if(line, [](char letter) { return letter < ' '; }, ' ');
  return "character " + std::to_string(position + 1) + ": " + problem + "\n    " + line + "\n    " +
         std::string(position - first + (first > 0 ? 3 : 0), ' ') + "^";
}

std::variant<Expression, Mistake> parse(std::string_view text, const Symbols& symbols, Graph& graph,
                                        Sources allowed) {
  if (text.size() > longest_formula)
    return Mistake{longest_formula, "is over " + std::to_string(longest_formula) +
                                        " characters long; name a part of it in \"define\""};
  if (const auto* odd = std::ranges::find_if_not(text, is_readable); odd != text.end())
    return Mistake{static_cast<std::size_t>(odd - text.begin()),
                   "is not plain ASCII; spell out Greek letters, and write - and ^"};

  Builder builder(text, symbols, graph, allowed);
  const char* start = text.data();
  try {
    x3::phrase_parse(start, text.data() + text.size(), x3::with<Builder>(builder)[grammar::whole], x3::space);
    return builder.pop();
  } catch (const x3::expectation_failure<const char*>& failure) {
    return builder.mistake(failure.where(), "expected " + failure.which());
  } catch (const Mistake& mistake) {
    return mistake;
  } catch (const std::length_error& error) {
    return Mistake{0, error.what()};
  }
}

bool is_name(std::string_view text) {
  const char *start = text.data(), *end = start + text.size();
  return std::ranges::all_of(text, is_readable) && x3::parse(start, end, grammar::name >> x3::eoi);
}

}  // namespace filterbench::equations
