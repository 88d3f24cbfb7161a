#include "parser.hpp"

#include <algorithm>
#include <boost/spirit/home/x3.hpp>
#include <charconv>
#include <functional>

namespace filterbench::equations {
namespace {

namespace x3 = boost::spirit::x3;
using Span = boost::iterator_range<const char*>;

/// Keeps what the grammar has read so far. Its methods throw a `Mistake`.
class Builder {
 public:
  explicit Builder(std::string_view text) : text_(text) {}

  [[nodiscard]] std::size_t position(const char* where) const {
    return std::min(text_.find_first_not_of(" \t\r\n", where - text_.data()), text_.size());
  }

  void descend(const char* where) {
    if (++depth_ > deepest_formula)
      throw Mistake{position(where), "is nested over " + std::to_string(deepest_formula) +
                                         " deep; name a part of it in \"define\""};
  }
  void ascend() { --depth_; }

  void number(Span digits) {
    Phrase phrase{Phrase::number, position(digits.begin())};
    if (std::from_chars(digits.begin(), digits.end(), phrase.value).ec != std::errc())
      throw Mistake{phrase.position, "this number is out of range"};
    add(std::move(phrase));
  }

  void omit(const char* where) { add({Phrase::omitted, position(where)}); }

  /// Starts the phrase of a word, which has `before` operands on its left.
  void open(Span word, std::size_t before) { open_.push_back({word, operands_.size() - before}); }

  void close(Phrase::Kind kind) {
    const auto [word, first] = open_.back();
    open_.pop_back();
    std::vector<int> operands(operands_.begin() + static_cast<std::ptrdiff_t>(first), operands_.end());
    operands_.resize(first);
    add({kind, position(word.begin()), {word.begin(), word.end()}, std::move(operands)});
  }

  Syntax finish() { return std::move(syntax_); }

 private:
  struct Opening {
    Span word;
    std::size_t first_operand;
  };

  void add(Phrase phrase) {
    operands_.push_back(static_cast<int>(syntax_.size()));
    syntax_.push_back(std::move(phrase));
  }

  std::string_view text_;
  Syntax syntax_;
  std::vector<int> operands_;  ///< the phrases that none has used yet
  std::vector<Opening> open_;
  int depth_ = 0;
};

/// Once an operator has been read its operand is expected (`>`), so no action is ever undone by backtracking.
namespace grammar {

Builder& builder(const auto& context) { return x3::get<Builder>(context); }

auto opening(const auto& word, std::size_t operands_before) {
  return x3::omit[x3::raw[word][(
      [=](const auto& context) { builder(context).open(x3::_attr(context), operands_before); })]];
}
auto prefix(const auto& word) { return opening(word, 0); }
auto infix(const auto& word) { return opening(word, 1); }

auto makes(Phrase::Kind kind) {
  return x3::eps[([=](const auto& context) { builder(context).close(kind); })];
}

const auto descend = [](const auto& context) { builder(context).descend(x3::_where(context).begin()); };
const auto ascend = [](const auto& context) { builder(context).ascend(); };
const auto take_number = [](const auto& context) { builder(context).number(x3::_attr(context)); };
const auto omit = [](const auto& context) { builder(context).omit(x3::_where(context).begin()); };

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
const x3::rule<class PrimaryRule> primary = operand;
const x3::rule<class InnerRule> inner = operand;
const auto bracket = x3::rule<class BracketRule>("an operator or ']'") = x3::lit(']');
const auto closing = x3::rule<class ClosingRule>("an operator or ')'") = x3::lit(')');
const auto ending = x3::rule<class EndingRule>("an operator, such as * to multiply") = x3::eoi;

const auto digits = +x3::digit;
const auto number = x3::lexeme[((digits >> -('.' >> *x3::digit)) | ('.' >> digits)) >>
                               -(x3::char_("eE") >> -x3::char_("+-") >> digits)];
const auto name = x3::lexeme[(x3::alpha | '_') >> *(x3::alnum | '_')];
const auto call = makes(Phrase::call);
const auto inner_def = nested(formula);
const auto several = inner > *(',' > inner);
const auto primary_def = x3::omit[x3::raw[number][take_number]] |
                         (prefix(name) >> (('(' > several > closing > call) | makes(Phrase::name))) |
                         ('(' > inner > closing) |
                         (prefix(x3::lit('[')) > several > bracket > makes(Phrase::list));
const auto bound = x3::rule<class BoundRule>(operand) = (&(x3::lit(':') | ']') >> x3::eps[omit]) | inner;
const auto subscript = infix(x3::lit('[')) > bound > -(':' > bound > -(':' > bound)) > bracket >
                       makes(Phrase::subscript);

// A power binds tighter than the sign before it, and groups to the right.
const auto factor_def = (prefix(x3::lit('-') | '!') > nested(factor) > call) | ('+' > nested(factor)) |
                        (primary >> *subscript >> -(infix(x3::lit('^') | "**") > nested(factor) > call));
const auto term_def = factor >> *(infix(x3::lit('*') | '/') > factor > call);
const auto sum_def = term >> *(infix(x3::lit('+') | '-') > term > call);
const auto comparison_def = sum >> -(infix(x3::lit("<=") | ">=" | '<' | '>' | "==" | "!=") > sum > call);
const auto conjunction_def = comparison >> *(infix(x3::lit("&&")) > comparison > call);
const auto formula_def = conjunction >> *(infix(x3::lit("||")) > conjunction > call) >>
                         -(infix(x3::lit('?')) > inner > ':' > inner > call);

const auto whole = x3::eps > formula > ending;
// NOLINTEND(bugprone-chained-comparison)

BOOST_SPIRIT_DEFINE(formula, conjunction, comparison, sum, term, factor, primary, inner)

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

Syntax parse(std::string_view text) {
  if (text.size() > longest_formula)
    throw Mistake{longest_formula, "is over " + std::to_string(longest_formula) +
                                       " characters long; name a part of it in \"define\""};
  if (const auto* odd = std::ranges::find_if_not(text, is_readable); odd != text.end())
    throw Mistake{static_cast<std::size_t>(odd - text.begin()),
                  "is not plain ASCII; spell out Greek letters, and write - and ^"};

  Builder builder(text);
  const char* start = text.data();
  try {
    x3::phrase_parse(start, text.data() + text.size(), x3::with<Builder>(builder)[grammar::whole], x3::space);
  } catch (const x3::expectation_failure<const char*>& failure) {
    const std::size_t position = builder.position(failure.where());
    throw Mistake{position, text.substr(position).starts_with('%')
                                ? "there is no %; write 10% as 0.1 or 10/100, and a remainder as mod(a, b)"
                                : "expected " + failure.which()};
  }
  return builder.finish();
}

bool is_name(std::string_view text) {
  const char *start = text.data(), *end = start + text.size();
  return std::ranges::all_of(text, is_readable) && x3::parse(start, end, grammar::name >> x3::eoi);
}

}  // namespace filterbench::equations
