#include "program.hpp"

#include <map>

namespace filterbench::equations {
namespace {

/// The banks of a running program. An input's is its `Source`, unless it comes from the clock.
enum BankName : std::uint8_t {
  constant_bank,
  shared_bank,  ///< the clock, and what follows from it alone
  scratch_bank,
  first_output_bank = source_count,
  second_output_bank,
  bank_count
};

constexpr int clock_rows = 3;

}  // namespace

/// Joins arithmetic into chains that stay in the accumulator, pairs sines with cosines, and reuses each row
/// after its last reader.
class Program::Compiler {
 public:
  Compiler(const Graph& graph, Program& program) : graph_(graph), program_(program), plans_(graph.size()) {}

  void compile(const Expressions& first, const Expressions& second) {
    Expressions outputs = first;
    outputs.insert(outputs.end(), second.begin(), second.end());
    const auto home = [&](int i) {
      const auto count = static_cast<int>(first.size());
      return i < count ? Slot{first_output_bank, i} : Slot{second_output_bank, i - count};
    };
    const std::vector<int> order = graph_.ancestors(outputs);
    for (const int id : order) survey(id);
    for (int i = 0; i < std::ssize(outputs); ++i) {
      Plan& plan = plans_[outputs[i].id];
      ++plan.readers;
      if (!plan.slot && !is_shared(outputs[i].id)) plan.slot = home(i);
    }
    for (const int id : order) chain(id);
    for (const int id : order) {
      if (!plans_[id].links.empty()) plans_[plans_[id].links[0].a].followers.push_back(id);
    }
    program_.shared_rows_ = clock_rows;
    for (const int id : order) {
      for (std::optional next = id; next && !plans_[*next].done; next = ready_follower(*next)) emit(*next);
    }
    for (int i = 0; i < std::ssize(outputs); ++i) {
      if (plans_[outputs[i].id].slot != home(i))
        program_.per_tile_.emplace_back(instruction_for({Action::load, outputs[i].id})).result = home(i);
    }
    const Block constants = program_.constants_.shape(static_cast<int>(constants_.size()), max_lanes);
    for (int row = 0; row < constants.rows; ++row) fill(constants.row_range(row, 1), constants_[row]);
  }

 private:
  static constexpr int none = -1;

  /// An instruction whose operands are still nodes.
  struct Link {
    Action action;
    int a, b = none;
  };

  struct Plan {
    std::vector<Link> links;     ///< empty unless it ends a chain
    std::vector<int> followers;  ///< the chains that start from it
    std::optional<Slot> slot;
    int readers = 0;
    bool done = false;
  };

  [[nodiscard]] bool is_shared(int id) const { return (graph_[id].reads & ~clock_sources) == 0; }

  /// Counts readers, and finds the places of constants and inputs.
  void survey(int id) {
    const Node& node = graph_[id];
    for (int i = 0; i < arity(node.op); ++i) ++plans_[node.operands[i]].readers;
    if (node.op == Op::sin || node.op == Op::cos) waves_[{node.op, node.operands[0]}] = id;
    if (arity(node.op) > 0) return;
    plans_[id].done = true;
    if (node.op == Op::constant) {
      plans_[id].slot = {constant_bank, static_cast<int>(constants_.size())};
      constants_.push_back(node.value);
    } else {
      plans_[id].slot =
          is_shared(id) ? Slot{shared_bank, node.operands[0]} : Slot{node.operands[0], node.operands[1]};
    }
  }

  /// Continues the chain of an operand that nothing else reads, and takes in a lone product beside it.
  void chain(int id) {
    const Op op = graph_[id].op;
    if (op != Op::add && op != Op::subtract && op != Op::multiply) return;
    const auto open_links = [&](int operand) {
      return plans_[operand].readers == 1 && is_shared(operand) == is_shared(id)
                 ? plans_[operand].links.size()
                 : 0;
    };
    const auto merit = [&](int operand) { return std::pair(open_links(operand), !is_shared(operand)); };
    int head = graph_[id].operands[0], tail = graph_[id].operands[1];
    const bool swapped = merit(tail) > merit(head);
    if (swapped) std::swap(head, tail);

    std::vector<Link>& links = plans_[id].links;
    links = open_links(head) > 0 ? take_links(head) : std::vector<Link>{{Action::load, head}};
    const Action subtraction = swapped ? Action::taken_from : Action::minus;
    const Action action = op == Op::add ? Action::plus : op == Op::multiply ? Action::times : subtraction;
    const bool is_sum = action == Action::plus || action == Action::minus;
    if (is_sum && graph_[tail].op == Op::multiply && open_links(tail) == 2) {
      const std::vector<Link> factors = take_links(tail);
      links.push_back({action == Action::plus ? Action::plus_product : Action::minus_product, factors[1].a,
                       factors[0].a});
    } else if (is_sum && links.back().action == Action::times && !is_shared(tail)) {
      links.back() = {action == Action::plus ? Action::times_plus : Action::times_minus, links.back().a,
                      tail};
    } else {
      links.push_back({action, tail});
    }
  }

  std::vector<Link> take_links(int id) {
    plans_[id].done = true;
    return std::exchange(plans_[id].links, {});
  }

  /// A chain that can go on from this node while the accumulator still holds it.
  [[nodiscard]] std::optional<int> ready_follower(int id) const {
    const auto is_ready = [&](const Link& link) {
      return plans_[link.a].done && (link.b == none || plans_[link.b].done);
    };
    for (const int follower : plans_[id].followers) {
      if (!plans_[follower].done && std::ranges::all_of(plans_[follower].links, is_ready)) return follower;
    }
    return std::nullopt;
  }

  void emit(int id) {
    std::vector<Instruction>& code = is_shared(id) ? program_.once_ : program_.per_tile_;
    if (plans_[id].links.empty()) return code.push_back(call_for(id));
    const std::vector<Link>& links = plans_[id].links;
    std::optional start = read(links[0].a);
    if (!code.empty() && code.back().result == start) start.reset();  // the accumulator still holds it
    for (const Link& link : std::span(links).subspan(1))
      code.emplace_back(instruction_for(link)).start = std::exchange(start, std::nullopt);
    code.back().result = place(id);
  }

  Instruction instruction_for(const Link& link) {
    return {.action = link.action,
            .shared = is_shared(link.a),
            .operands = {read(link.a), link.b == none ? Slot() : read(link.b)}};
  }

  Instruction call_for(int id) {
    const Node& node = graph_[id];
    Instruction call{.action = Action::call, .op = node.op};
    for (int i = 0; i < arity(node.op); ++i) call.operands.at(i) = read(node.operands[i]);
    const auto sine = waves_.find({Op::sin, node.operands[0]}),
               cosine = waves_.find({Op::cos, node.operands[0]});
    if ((node.op == Op::sin || node.op == Op::cos) && sine != waves_.end() && cosine != waves_.end()) {
      read(node.operands[0]);  // for the other of the two
      call.action = Action::sine_and_cosine;
      call.operands[1] = place(cosine->second);
      id = sine->second;
    }
    call.result = place(id);
    return call;
  }

  Slot read(int id) {
    Plan& plan = plans_[id];
    if (--plan.readers == 0 && plan.slot->bank == scratch_bank) free_rows_.push_back(plan.slot->row);
    return *plan.slot;
  }

  Slot place(int id) {
    plans_[id].done = true;
    std::optional<Slot>& slot = plans_[id].slot;
    if (slot) return *slot;
    if (is_shared(id)) return slot.emplace(Slot{shared_bank, program_.shared_rows_++});
    if (free_rows_.empty()) free_rows_.push_back(program_.scratch_rows_++);
    slot = {scratch_bank, free_rows_.back()};
    free_rows_.pop_back();
    return *slot;
  }

  const Graph& graph_;
  Program& program_;
  std::vector<Plan> plans_;
  std::map<std::pair<Op, int>, int> waves_;  ///< sines and cosines, by their operand
  std::vector<double> constants_;
  std::vector<int> free_rows_;
};

Program::Program(const Graph& graph, const Expressions& first, const Expressions& second) {
  Compiler(graph, *this).compile(first, second);
}

void Program::run(const Inputs& inputs, Block first, Block second) const {
  thread_local Buffer shared_storage, scratch_storage;
  const int packs = padded(first.columns) / Pack::lanes, tile = std::min(packs, widest_tile);
  const Block shared = shared_storage.shape(shared_rows_, max_lanes);
  const auto bank = [](ConstBlock block, std::ptrdiff_t advance = Pack::lanes) {
    return Bank{const_cast<double*>(block.data), block.stride,
                advance};  // only outputs and scratch are written
  };
  std::array<Bank, bank_count> banks{bank(constants_.block(), 0),
                                     bank(shared, 0),
                                     bank(scratch_storage.shape(scratch_rows_, tile * Pack::lanes)),
                                     bank(inputs.state),
                                     bank(inputs.control),
                                     bank(inputs.known),
                                     bank(inputs.value_adjoint),
                                     bank(inputs.jacobian_adjoint),
                                     bank(first),
                                     bank(second)};
  for (int row = 0; const double reading : {inputs.time, inputs.index, inputs.interval})
    Pack(reading).store(shared.row(row++));
  execute(once_, banks.data(), 1);
  for (int done = 0; done < packs; done += tile) {
    for (Bank& moving : std::span(banks).subspan(scratch_bank + 1)) {
      if (done > 0 && moving.data != nullptr) moving.data += tile * Pack::lanes;
    }
    execute(per_tile_, banks.data(), std::min(tile, packs - done));
  }
}

}  // namespace filterbench::equations
