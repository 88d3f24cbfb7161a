#include "kernels.hpp"

#include <utility>

namespace filterbench::equations {
namespace {

double* row_of(Slot slot, const Bank* banks) {
  return banks[slot.bank].data + slot.row * banks[slot.bank].stride;
}

/// Walks along a row.
class Reader {
 public:
  Reader(Slot slot, const Bank* banks) : at_(row_of(slot, banks)), advance_(banks[slot.bank].advance) {}

  Pack next() { return Pack::load(std::exchange(at_, at_ + advance_)); }

 private:
  const double* at_;
  std::ptrdiff_t advance_;
};

template <Op op>
void elementwise(const Instruction& instruction, const Bank* banks, int columns) {
  double* out = row_of(instruction.result, banks);
  const auto reader = [&](int i) {
    return Reader(instruction.operands[std::min(i, std::max(arity(op) - 1, 0))], banks);
  };
  Reader a = reader(0), b = reader(1), c = reader(2);
  for (int column = 0; column < columns; column += Pack::lanes)
    compute(op, a.next(), b.next(), c.next()).store(out + column);
}

constexpr int link_kinds = 4;

[[gnu::always_inline]] inline Pack join(Link link, Pack total, Pack operand) {
  if (link == Link::times) return total * operand;
  return link == Link::plus ? total + operand : link == Link::minus ? total - operand : operand - total;
}

/// `code` lists the links as digits, lowest first.
template <int length, int code>
void chain(const Instruction& instruction, const Bank* banks, int columns) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    double* out = row_of(instruction.result, banks);
    Reader start(instruction.operands[0], banks);
    std::array operands{Reader(instruction.operands[I + 1], banks)...};
    for (int column = 0; column < columns; column += Pack::lanes) {
      Pack total = start.next();
      ((total = join(static_cast<Link>((code >> 2 * I) % link_kinds), total, operands[I].next())), ...);
      total.store(out + column);
    }
  }(std::make_integer_sequence<int, length>());
}

template <int length>
constexpr auto chains = []<int... Code>(std::integer_sequence<int, Code...>) {
  return std::array<Instruction::Kernel, sizeof...(Code)>{chain<length, Code>...};
}(std::make_integer_sequence<int, 1 << 2 * length>());

}  // namespace

Instruction::Kernel kernel_of(Op op) {
  static constexpr auto kernels = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array<Instruction::Kernel, sizeof...(I)>{elementwise<static_cast<Op>(I)>...};
  }(std::make_integer_sequence<int, static_cast<int>(Op::select) + 1>());
  return kernels.at(static_cast<int>(op));
}

Instruction::Kernel kernel_of(std::span<const Link> chain) {
  int code = 0;
  for (auto link = chain.rbegin(); link != chain.rend(); ++link)
    code = code * link_kinds + static_cast<int>(*link);
  return chain.size() == 1 ? chains<1>.at(code) : chain.size() == 2 ? chains<2>.at(code) : chains<3>.at(code);
}

void sine_and_cosine(const Instruction& instruction, const Bank* banks, int columns) {
  double *sines = row_of(instruction.result, banks), *cosines = row_of(instruction.operands[1], banks);
  Reader angle(instruction.operands[0], banks);
  for (int column = 0; column < columns; column += Pack::lanes) {
    const auto [sine, cosine] = sincos(angle.next());
    sine.store(sines + column);
    cosine.store(cosines + column);
  }
}

}  // namespace filterbench::equations
