#include "machine.hpp"

#include <utility>

#include "filterbench/algebra/small.hpp"

namespace filterbench::equations {
namespace {

/// Walks along a row.
class Reader {
 public:
  Reader(const Instruction& instruction, int operand, double* const* rows)
      : at_(rows[instruction.operands[operand]]), advance_(instruction.shared[operand] ? 0 : Pack::lanes) {}

  Pack next() { return Pack::load(std::exchange(at_, at_ + advance_)); }

 private:
  const double* at_;
  std::ptrdiff_t advance_;
};

template <Op op>
void elementwise(const Instruction& instruction, double* const* rows, int packs) {
  double* out = rows[instruction.result];
  const auto reader = [&](int i) { return Reader(instruction, i < arity(op) ? i : 0, rows); };
  Reader a = reader(0), b = reader(1), c = reader(2);
  for (int p = 0; p < packs; ++p) {
    const Pack result = op == Op::stored ? gather(rows[instruction.operands[1]], a.next())
                                         : compute(op, a.next(), b.next(), c.next());
    result.store(out + p * Pack::lanes);
  }
}

constexpr auto elementwise_kernels = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{&elementwise<static_cast<Op>(I)>...};
}(std::make_integer_sequence<int, static_cast<int>(Op::select) + 1>());

[[gnu::noinline]] void call(const Instruction& instruction, double* const* rows, int packs) {
  if (instruction.action == Action::call)
    return elementwise_kernels[static_cast<int>(instruction.op)](instruction, rows, packs);
  double *sines = rows[instruction.result], *cosines = rows[instruction.operands[1]];
  Reader angle(instruction, 0, rows);
  for (int p = 0; p < packs; ++p) {
    const auto [sine, cosine] = sincos(angle.next());
    sine.store(sines + p * Pack::lanes);
    cosine.store(cosines + p * Pack::lanes);
  }
}

/// `b` is read only by the actions that have it.
[[gnu::always_inline]] inline Pack act(Action action, Pack total, Pack a, const double* b) {
  switch (action) {
    case Action::plus:
      return total + a;
    case Action::minus:
      return total - a;
    case Action::taken_from:
      return a - total;
    case Action::times:
      return total * a;
    case Action::times_plus:
      return total * a + Pack::load(b);
    case Action::times_minus:
      return total * a - Pack::load(b);
    case Action::plus_product:
      return total + a * Pack::load(b);
    case Action::minus_product:
      return total - a * Pack::load(b);
    default:
      return a;
  }
}

// An opcode is an action followed by these bits.
constexpr int starts = 1, shares = 2, stores = 4, forms = 8;
constexpr int call_opcode = static_cast<int>(Action::call) * forms;

template <int opcode>
void perform(const Instruction& instruction, double* const* rows, auto packs, auto& total) {
  const auto load = [&](Row from) {
    const double* row = rows[from];
    repeat(packs, [&](int p) { total[p] = Pack::load(row + p * Pack::lanes); });
  };
  if constexpr (opcode == call_opcode) {
    call(instruction, rows, packs);
    load(instruction.result);
  } else {
    if constexpr ((opcode & starts) != 0) load(instruction.start);
    const double *a = rows[instruction.operands[0]], *b = rows[instruction.operands[1]];
    repeat(packs, [&](int p) {
      const Pack operand = (opcode & shares) != 0 ? Pack(*a) : Pack::load(a + p * Pack::lanes);
      total[p] = act(static_cast<Action>(opcode / forms), total[p], operand, b + p * Pack::lanes);
    });
    if constexpr ((opcode & stores) != 0) {
      double* out = rows[instruction.result];
      repeat(packs, [&](int p) { total[p].store(out + p * Pack::lanes); });
    }
  }
}

/// The compiler turns the comparisons into one jump table.
template <int Packs>
[[gnu::flatten]] void execute_on(std::span<const Instruction> code, double* const* rows) {
  auto total = zeros<Pack>(Size<Packs>{});
  for (const Instruction& instruction : code) {
    [&, opcode = instruction.opcode]<int... I>(std::integer_sequence<int, I...>) {
      return ((opcode == I && (perform<I>(instruction, rows, Size<Packs>{}, total), true)) || ...);
    }(std::make_integer_sequence<int, call_opcode + 1>());
  }
}

}  // namespace

void encode(std::span<Instruction> code) {
  for (Instruction& instruction : code) {
    const int form = (instruction.start != no_row ? starts : 0) | (instruction.shared[0] ? shares : 0) |
                     (instruction.result != no_row ? stores : 0);
    instruction.opcode = std::min(call_opcode, static_cast<int>(instruction.action) * forms + form);
  }
}

void execute(std::span<const Instruction> code, double* const* rows, int packs) {
  static constexpr auto machines = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{&execute_on<I + 1>...};
  }(std::make_integer_sequence<int, widest_tile>());
  machines[packs - 1](code, rows);
}

}  // namespace filterbench::equations
