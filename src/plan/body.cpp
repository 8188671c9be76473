#include "plan/body.h"

#include <algorithm>
#include <ranges>

namespace galley {
namespace {

using Op = Instruction::Code;
using Places = std::vector<std::uint32_t>;

template <class Item>
void keep_marked(std::vector<Item>& items, const std::vector<bool>& marks) {
  std::vector<Item> kept;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (marks[i]) kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
}

/// For each item, its place once the unmarked ones are gone; for one of those, the place of the next.
Places new_places(const std::vector<bool>& marks) {
  Places places;
  for (std::uint32_t next = 0; const bool marked : marks) places.push_back(std::exchange(next, next + marked));
  return places;
}

/// For each register, the instructions that have it in `list`.
std::vector<Places> mentions(const Body& body, std::vector<Register> Instruction::* list) {
  std::vector<Places> places(body.registers.size());
  for (std::uint32_t at = 0; at < body.code.size(); ++at) {
    for (const Register reg : body.code[at].*list) places[reg].push_back(at);
  }
  return places;
}

struct Needs {
  std::vector<bool> instructions;
  std::vector<bool> registers;
};

Needs find_needs(const Body& body) {
  const std::vector<Places> writers = mentions(body, &Instruction::results);
  Needs needs{std::vector<bool>(body.code.size()), std::vector<bool>(body.registers.size())};
  Places waiting;
  for (std::uint32_t at = 0; at < body.code.size(); ++at) {
    if (body.code[at].has_effect()) waiting.push_back(at);
  }
  while (!waiting.empty()) {
    const std::uint32_t at = waiting.back();
    waiting.pop_back();
    if (needs.instructions[at]) continue;
    needs.instructions[at] = true;
    for (const Register reg : body.code[at].operands) {
      if (!needs.registers[reg]) waiting.append_range(writers[reg]);
      needs.registers[reg] = true;
    }
  }
  return needs;
}

/// Drops the jumps that have nothing left to jump over, and says whether there were any.
bool drop_idle_jumps(const Body& body, std::vector<bool>& kept) {
  bool dropped = false;
  std::size_t next_kept = body.code.size();
  for (std::size_t at = body.code.size(); at-- > 0;) {
    const Instruction& instruction = body.code[at];
    if (instruction.jumps() && instruction.code != Op::repeat && instruction.target <= next_kept) {
      kept[at] = false;
      dropped = true;
    }
    if (kept[at]) next_kept = at;
  }
  return dropped;
}

void drop_dead_code(Body& body) {
  for (bool again = true; again;) {
    Needs needs = find_needs(body);
    again = drop_idle_jumps(body, needs.instructions);
    const Places places = new_places(needs.instructions);
    keep_marked(body.code, needs.instructions);
    for (Instruction& instruction : body.code) {
      if (instruction.jumps()) instruction.target = places[instruction.target];
      if (instruction.code != Op::fetch) continue;
      std::vector loaded{true};
      for (const Register reg : instruction.results | std::views::drop(1)) loaded.push_back(needs.registers[reg]);
      keep_marked(instruction.results, loaded);
      loaded.erase(loaded.begin());
      keep_marked(instruction.inputs, loaded);
    }
  }
}

}  // namespace

std::vector<std::size_t> keep_outputs(Body& body, const std::vector<bool>& wanted) {
  keep_marked(body.outputs, wanted);
  for (Instruction& instruction : body.code) {
    if (instruction.code == Op::yield) keep_marked(instruction.operands, wanted);
  }
  drop_dead_code(body);

  std::vector<bool> loaded(body.inputs.size());
  for (const Instruction& instruction : body.code) {
    for (const std::uint32_t input : instruction.inputs) loaded[input] = true;
  }
  const Places places = new_places(loaded);
  for (Instruction& instruction : body.code) {
    for (std::uint32_t& input : instruction.inputs) input = places[input];
  }
  auto left = std::views::iota(0UZ, loaded.size()) | std::ranges::to<std::vector>();
  keep_marked(left, loaded);
  keep_marked(body.inputs, loaded);
  return left;
}

std::vector<std::vector<Register>> live_registers(const Body& body, const Places& points) {
  std::vector<Places> before(body.code.size() + 1);
  for (std::uint32_t at = 0; at < body.code.size(); ++at) {
    if (body.code[at].falls_through()) before[at + 1].push_back(at);
    if (body.code[at].jumps()) before[body.code[at].target].push_back(at);
  }
  std::vector<std::vector<Register>> live(points.size());
  std::vector<Register> last_live(body.code.size(), no_row);
  // Each register is followed back from where it is read to where it is written.
  for (Register reg = 0; Places waiting : mentions(body, &Instruction::operands)) {
    if (body.registers[reg].is_constant) waiting.clear();
    while (!waiting.empty()) {
      const std::uint32_t at = waiting.back();
      waiting.pop_back();
      if (std::exchange(last_live[at], reg) == reg) continue;
      for (const std::uint32_t earlier : before[at]) {
        if (!std::ranges::contains(body.code[earlier].results, reg)) waiting.push_back(earlier);
      }
    }
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (last_live[points[i]] == reg) live[i].push_back(reg);
    }
    ++reg;
  }
  return live;
}

}  // namespace galley
