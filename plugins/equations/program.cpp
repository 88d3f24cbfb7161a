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
constexpr int cached_numbers = 3072, widest_tile = 256;

}  // namespace

/// Fuses arithmetic into chains, pairs sines with cosines, and reuses each row after its last reader.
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
    for (const int id : order) note_operands(id);
    for (int i = 0; i < std::ssize(outputs); ++i) {
      Plan& plan = plans_[outputs[i].id];
      ++plan.readers;
      if (!plan.slot && !is_shared(outputs[i].id) && !plan.operands.empty()) plan.slot = home(i);
    }
    for (const int id : order) fuse(id);
    program_.shared_rows_ = clock_rows;
    for (const int id : order) emit(id);
    for (int i = 0; i < std::ssize(outputs); ++i) {
      const Slot slot = *plans_[outputs[i].id].slot;
      if (slot != home(i)) program_.per_tile_.push_back({kernel_of(Op::copy), home(i), {slot}});
    }
    const Block constants = program_.constants_.shape(static_cast<int>(constants_.size()), max_lanes);
    for (int row = 0; row < constants.rows; ++row) fill(constants.row_range(row, 1), constants_[row]);
  }

 private:
  struct Plan {
    std::vector<int> operands;
    std::vector<Link> links;
    std::optional<Slot> slot;
    int readers = 0;
    bool done = false;  ///< by another node's instruction
  };

  [[nodiscard]] bool is_shared(int id) const { return (graph_[id].reads & ~clock_sources) == 0; }

  void note_operands(int id) {
    const Node& node = graph_[id];
    plans_[id].operands.assign(node.operands.begin(), node.operands.begin() + arity(node.op));
    for (const int operand : plans_[id].operands) ++plans_[operand].readers;
    if (node.op == Op::sin || node.op == Op::cos) waves_[{node.op, node.operands[0]}] = id;
  }

  /// Continues the chain of an operand that nothing else reads.
  void fuse(int id) {
    const Op op = graph_[id].op;
    if (op != Op::add && op != Op::subtract && op != Op::multiply) return;
    const auto merit = [&](int operand) {
      const Plan& plan = plans_[operand];
      const bool is_open = plan.readers == 1 && !plan.links.empty() && plan.links.size() < longest_chain &&
                           is_shared(operand) == is_shared(id);
      return is_open ? plan.links.size() : 0;
    };
    Plan& plan = plans_[id];
    const bool swapped = merit(plan.operands[1]) > merit(plan.operands[0]);
    const int head = plan.operands[swapped ? 1 : 0], tail = plan.operands[swapped ? 0 : 1];
    if (merit(head) > 0) {
      plan.operands = plans_[head].operands;
      plan.operands.push_back(tail);
      plan.links = plans_[head].links;
      plans_[head].done = true;
    }
    const Link subtraction = swapped ? Link::taken_from : Link::minus;
    plan.links.push_back(op == Op::add ? Link::plus : op == Op::multiply ? Link::times : subtraction);
  }

  void emit(int id) {
    const Node& node = graph_[id];
    Plan& plan = plans_[id];
    if (plan.done) return;
    if (node.op == Op::constant) {
      plan.slot = {constant_bank, static_cast<int>(constants_.size())};
      return constants_.push_back(node.value);
    }
    if (node.op == Op::input) {
      plan.slot =
          is_shared(id) ? Slot{shared_bank, node.operands[0]} : Slot{node.operands[0], node.operands[1]};
      return;
    }
    Instruction instruction{plan.links.empty() ? kernel_of(node.op) : kernel_of(plan.links), {}};
    for (std::size_t i = 0; i < plan.operands.size(); ++i)
      instruction.operands.at(i) = read(plan.operands[i]);
    instruction.result = place(id);
    if (node.op == Op::sin || node.op == Op::cos) pair_wave(node, instruction);
    (is_shared(id) ? program_.once_ : program_.per_tile_).push_back(instruction);
  }

  void pair_wave(const Node& node, Instruction& instruction) {
    const auto twin = waves_.find({node.op == Op::sin ? Op::cos : Op::sin, node.operands[0]});
    if (twin == waves_.end()) return;
    read(node.operands[0]);
    plans_[twin->second].done = true;
    instruction.kernel = sine_and_cosine;
    instruction.operands[1] = place(twin->second);
    if (node.op == Op::cos) std::swap(instruction.result, instruction.operands[1]);
  }

  Slot read(int id) {
    Plan& plan = plans_[id];
    if (--plan.readers == 0 && plan.slot->bank == scratch_bank) free_rows_.push_back(plan.slot->row);
    return *plan.slot;
  }

  Slot place(int id) {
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
  const int columns = padded(first.columns);
  const int tile = std::min(columns, padded(std::min(widest_tile, 1 + cached_numbers / (scratch_rows_ + 1))));
  const Block shared = shared_storage.shape(shared_rows_, max_lanes);
  const auto bank = [](ConstBlock block, std::ptrdiff_t advance = Pack::lanes) {
    return Bank{const_cast<double*>(block.data), block.stride,
                advance};  // only outputs and scratch are written
  };
  std::array<Bank, bank_count> banks{bank(constants_.block(), 0),
                                     bank(shared, 0),
                                     bank(scratch_storage.shape(scratch_rows_, tile)),
                                     bank(inputs.state),
                                     bank(inputs.control),
                                     bank(inputs.known),
                                     bank(inputs.value_adjoint),
                                     bank(inputs.jacobian_adjoint),
                                     bank(first),
                                     bank(second)};
  for (int row = 0; const double reading : {inputs.time, inputs.index, inputs.interval})
    Pack(reading).store(shared.row(row++));
  for (const Instruction& instruction : once_) instruction.kernel(instruction, banks.data(), Pack::lanes);
  for (int done = 0; done < columns; done += tile) {
    for (Bank& moving : std::span(banks).subspan(scratch_bank + 1)) {
      if (done > 0 && moving.data != nullptr) moving.data += tile;
    }
    const int width = std::min(tile, columns - done);
    for (const Instruction& instruction : per_tile_) instruction.kernel(instruction, banks.data(), width);
  }
}

}  // namespace filterbench::equations
