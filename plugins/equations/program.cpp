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
    // An output's row in the table is its place among the outputs.
    for (int i = 0; i < std::ssize(first); ++i) add_row(first_output_bank, i);
    for (int i = 0; i < std::ssize(second); ++i) add_row(second_output_bank, i);
    const std::vector<int> order = graph_.ancestors(outputs);
    for (const int id : order) survey(id);
    for (Row home = 0; home < std::ssize(outputs); ++home) {
      Plan& plan = plans_[outputs[home].id];
      ++plan.readers;
      if (plan.row == no_row && !is_shared(outputs[home].id)) plan.row = home;
    }
    for (const int id : order) chain(id);
    for (const int id : order) {
      if (!plans_[id].links.empty()) plans_[plans_[id].links[0].a].followers.push_back(id);
    }
    program_.shared_rows_ = clock_rows;
    for (const int id : order) {
      for (std::optional next = id; next && !plans_[*next].done; next = ready_follower(*next)) emit(*next);
    }
    for (Row home = 0; home < std::ssize(outputs); ++home) {
      if (plans_[outputs[home].id].row != home)
        program_.per_tile_.emplace_back(instruction_for({Action::load, outputs[home].id})).result = home;
    }
    lay_out_constants();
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
    Row row = no_row;
    int readers = 0;
    bool done = false;
  };

  [[nodiscard]] bool is_shared(int id) const { return (graph_[id].reads & ~clock_sources) == 0; }

  /// A row for each, and then the graph's stored numbers, without gaps.
  void lay_out_constants() {
    const auto count = static_cast<int>(constants_.size());
    const auto stored = stored_row_ == no_row ? std::span<const double>() : graph_.stored_numbers();
    const Block constants =
        program_.constants_.shape(count + padded(static_cast<int>(stored.size())) / max_lanes, max_lanes);
    for (int row = 0; row < count; ++row) fill(constants.row_range(row, 1), constants_[row]);
    std::ranges::copy(stored, constants.row(count));
  }

  /// Counts readers, and finds the places of constants and inputs.
  void survey(int id) {
    const Node& node = graph_[id];
    for (int i = 0; i < arity(node.op); ++i) ++plans_[node.operands[i]].readers;
    if (node.op == Op::sin || node.op == Op::cos) waves_[{node.op, node.operands[0]}] = id;
    if (arity(node.op) > 0) return;
    plans_[id].done = true;
    if (node.op == Op::constant) {
      plans_[id].row = add_row(constant_bank, static_cast<int>(constants_.size()));
      constants_.push_back(node.value);
    } else {
      plans_[id].row = is_shared(id) ? add_row(shared_bank, node.operands[0])
                                     : add_row(node.operands[0], node.operands[1]);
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
    Row start = read(links[0].a);
    if (!code.empty() && code.back().result == start) start = no_row;  // the accumulator still holds it
    for (const Link& link : std::span(links).subspan(1))
      code.emplace_back(instruction_for(link)).start = std::exchange(start, no_row);
    code.back().result = place(id);
  }

  Instruction instruction_for(const Link& link) {
    return {.action = link.action,
            .shared = {is_shared(link.a)},
            .operands = {read(link.a), link.b == none ? 0 : read(link.b)}};
  }

  Instruction call_for(int id) {
    const Node& node = graph_[id];
    Instruction call{.action = Action::call, .op = node.op};
    for (int i = 0; i < arity(node.op); ++i) {
      call.operands.at(i) = read(node.operands[i]);
      call.shared.at(i) = is_shared(node.operands[i]);
    }
    if (node.op == Op::stored) {
      if (stored_row_ == no_row) stored_row_ = add_row(constant_bank, static_cast<int>(constants_.size()));
      call.operands[1] = stored_row_;
    }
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

  Row read(int id) {
    Plan& plan = plans_[id];
    if (--plan.readers == 0 && program_.slots_[plan.row].bank == scratch_bank) free_rows_.push_back(plan.row);
    return plan.row;
  }

  Row place(int id) {
    Plan& plan = plans_[id];
    plan.done = true;
    if (plan.row != no_row) return plan.row;
    if (is_shared(id)) return plan.row = add_row(shared_bank, program_.shared_rows_++);
    if (free_rows_.empty()) return plan.row = add_row(scratch_bank, program_.scratch_rows_++);
    plan.row = free_rows_.back();
    free_rows_.pop_back();
    return plan.row;
  }

  Row add_row(int bank, int row) {
    program_.slots_.push_back({bank, row});
    return static_cast<Row>(program_.slots_.size()) - 1;
  }

  const Graph& graph_;
  Program& program_;
  std::vector<Plan> plans_;
  std::map<std::pair<Op, int>, int> waves_;  ///< sines and cosines, by their operand
  std::vector<double> constants_;
  std::vector<Row> free_rows_;
  Row stored_row_ = no_row;
};

Program::Program(const Graph& graph, const Expressions& first, const Expressions& second) {
  Compiler(graph, *this).compile(first, second);
  encode(once_);
  encode(per_tile_);
}

void Program::run(const Inputs& inputs, Block first, Block second) const {
  struct Storage {
    Buffer shared, scratch;
    std::vector<double*> rows;
  };
  thread_local Storage of_thread;
  Storage& storage = of_thread;
  const int packs = padded(first.columns) / Pack::lanes, tile = std::min(packs, widest_tile);
  const Block shared = storage.shared.shape(shared_rows_, max_lanes);
  const ConstBlock constants = constants_.block(), clock = shared,
                   scratch = storage.scratch.shape(scratch_rows_, tile * Pack::lanes), first_output = first,
                   second_output = second;
  const std::array<const ConstBlock*, bank_count> banks{&constants,
                                                        &clock,
                                                        &scratch,
                                                        &inputs.state,
                                                        &inputs.control,
                                                        &inputs.known,
                                                        nullptr,
                                                        &inputs.value_adjoint,
                                                        &inputs.jacobian_adjoint,
                                                        &first_output,
                                                        &second_output};
  storage.rows.resize(slots_.size());
  double** rows = storage.rows.data();
  for (std::size_t i = 0; i < slots_.size(); ++i)
    rows[i] = const_cast<double*>(banks[slots_[i].bank]->row(slots_[i].row));  // inputs are only read

  for (int row = 0; const double reading : {inputs.time, inputs.index, inputs.interval})
    Pack(reading).store(shared.row(row++));
  execute(once_, rows, 1);
  for (int done = 0; done < packs; done += tile) {
    for (std::size_t i = 0; done > 0 && i < slots_.size(); ++i)
      rows[i] += slots_[i].bank > scratch_bank ? tile * Pack::lanes : 0;
    execute(per_tile_, rows, std::min(tile, packs - done));
  }
}

}  // namespace filterbench::equations
