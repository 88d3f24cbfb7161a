#include "machine.hpp"

#include <utility>

#include "filterbench/algebra/small.hpp"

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
void elementwise(const Instruction& instruction, const Bank* banks, int packs) {
  double* out = row_of(*instruction.result, banks);
  const auto reader = [&](int i) { return Reader(instruction.operands[i < arity(op) ? i : 0], banks); };
  Reader a = reader(0), b = reader(1), c = reader(2);
  for (int p = 0; p < packs; ++p) compute(op, a.next(), b.next(), c.next()).store(out + p * Pack::lanes);
}

constexpr auto elementwise_kernels = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{&elementwise<static_cast<Op>(I)>...};
}(std::make_integer_sequence<int, static_cast<int>(Op::select) + 1>());

[[gnu::noinline]] void call(const Instruction& instruction, const Bank* banks, int packs) {
  if (instruction.action == Action::call)
    return elementwise_kernels[static_cast<int>(instruction.op)](instruction, banks, packs);
  double *sines = row_of(*instruction.result, banks), *cosines = row_of(instruction.operands[1], banks);
  Reader angle(instruction.operands[0], banks);
  for (int p = 0; p < packs; ++p) {
    const auto [sine, cosine] = sincos(angle.next());
    sine.store(sines + p * Pack::lanes);
    cosine.store(cosines + p * Pack::lanes);
  }
}

template <int Packs>
[[gnu::flatten]] void execute_on(std::span<const Instruction> code, const Bank* banks) {
  constexpr Size<Packs> packs;
  auto total = zeros<Pack>(packs);
  const auto load = [&](Slot slot) {
    const double* row = row_of(slot, banks);
    repeat(packs, [&](int p) { total[p] = Pack::load(row + p * Pack::lanes); });
  };
  for (const Instruction& instruction : code) {
    const auto join = [&](auto rule) {
      const double *a = row_of(instruction.operands[0], banks), *b = row_of(instruction.operands[1], banks);
      const auto with = [&](auto first) {
        repeat(packs, [&](int p) {
          if constexpr (std::invocable<decltype(rule), Pack, Pack>) {
            total[p] = rule(total[p], first(p));
          } else {
            total[p] = rule(total[p], first(p), Pack::load(b + p * Pack::lanes));
          }
        });
      };
      if (instruction.shared) return with([number = Pack(*a)](int) { return number; });
      with([&](int p) { return Pack::load(a + p * Pack::lanes); });
    };
    if (instruction.start) load(*instruction.start);
    // clang-format off
    switch (instruction.action) {
      case Action::load:          join([](Pack, Pack a) { return a; }); break;
      case Action::plus:          join([](Pack sum, Pack a) { return sum + a; }); break;
      case Action::minus:         join([](Pack sum, Pack a) { return sum - a; }); break;
      case Action::taken_from:    join([](Pack sum, Pack a) { return a - sum; }); break;
      case Action::times:         join([](Pack sum, Pack a) { return sum * a; }); break;
      case Action::times_plus:    join([](Pack sum, Pack a, Pack b) { return sum * a + b; }); break;
      case Action::times_minus:   join([](Pack sum, Pack a, Pack b) { return sum * a - b; }); break;
      case Action::plus_product:  join([](Pack sum, Pack a, Pack b) { return sum + a * b; }); break;
      case Action::minus_product: join([](Pack sum, Pack a, Pack b) { return sum - a * b; }); break;
      // clang-format on
      case Action::call:
      case Action::sine_and_cosine:
        call(instruction, banks, Packs);
        load(*instruction.result);
        continue;
    }
    if (!instruction.result) continue;
    double* out = row_of(*instruction.result, banks);
    repeat(packs, [&](int p) { total[p].store(out + p * Pack::lanes); });
  }
}

}  // namespace

void execute(std::span<const Instruction> code, const Bank* banks, int packs) {
  static constexpr auto machines = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{&execute_on<I + 1>...};
  }(std::make_integer_sequence<int, widest_tile>());
  machines[packs - 1](code, banks);
}

}  // namespace filterbench::equations
