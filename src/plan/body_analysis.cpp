#include "plan/body_analysis.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "functions/records.h"

namespace galley {
namespace {

using Op = Instruction::Code;

/// The instructions that can be reached from `start`, without going on from those where `ends` holds.
std::vector<std::uint32_t> reachable(const Body& body, std::uint32_t start, auto ends) {
  std::vector<bool> seen(body.code.size());
  std::vector<std::uint32_t> found;
  for (std::vector waiting{start}; !waiting.empty();) {
    const std::uint32_t at = waiting.back();
    waiting.pop_back();
    if (seen[at]) continue;
    seen[at] = true;
    found.push_back(at);
    if (ends(body.code[at])) continue;
    if (body.code[at].falls_through()) waiting.push_back(at + 1);
    if (body.code[at].jumps()) waiting.push_back(body.code[at].target);
  }
  return found;
}

bool holds_objects(const Body& body, Register reg) { return body.registers[reg].kind == Kind::any; }

/// Puts registers in one class if an array or record of one may be, or be inside, one of the other.
class Aliases {
 public:
  explicit Aliases(const Body& body) : parents_(body.registers.size()) {
    std::ranges::iota(parents_, 0U);
    std::optional<Register> first_initial;
    for (Register reg = 0; reg < parents_.size(); ++reg) {
      if (body.registers[reg].initial.is_object())
        unite(reg, first_initial ? *first_initial : first_initial.emplace(reg));
    }
    for (const Instruction& instruction : body.code) {
      if (instruction.code > Op::call || instruction.function == kernels::deep_copy()) continue;
      std::vector<Register> objects = objects_of(body, instruction.operands);
      if (holds_objects(body, instruction.results[0])) {
        objects.push_back(instruction.results[0]);
      } else if (!instruction.mutates()) {
        continue;
      }
      for (const Register reg : objects) unite(reg, objects.front());
    }
  }

  /// Those of the registers that can hold an array or a record.
  static std::vector<Register> objects_of(const Body& body, std::vector<Register> registers) {
    std::erase_if(registers, [&](Register reg) {
      return !holds_objects(body, reg) || (body.registers[reg].is_constant && !body.registers[reg].initial.is_object());
    });
    return registers;
  }

  Register class_of(Register reg) {
    while (parents_[reg] != reg) reg = parents_[reg] = parents_[parents_[reg]];
    return reg;
  }

 private:
  void unite(Register a, Register b) { parents_[class_of(a)] = class_of(b); }

  std::vector<Register> parents_;
};

/// Follows the code after a FETCH for as long as only values that are known before the run decide what happens, and
/// gives the first instruction at which that is no longer so.
std::uint32_t follow_known(const Body& body, std::uint32_t fetch, bool input_has_ended) {
  std::map<Register, Value> known;
  for (Register reg = 0; reg < body.registers.size(); ++reg) {
    if (body.registers[reg].is_constant) known[reg] = body.registers[reg].initial;
  }
  if (input_has_ended) {
    for (const Register reg : body.code[fetch].results) known[reg] = Value();
  }
  known[body.code[fetch].results[0]] = Value(input_has_ended);
  for (std::uint32_t at = fetch + 1;;) {
    const Instruction& instruction = body.code[at];
    std::vector<Value> operands;
    for (const Register reg : instruction.operands) {
      if (known.contains(reg)) operands.push_back(known[reg]);
    }
    const bool all_known = operands.size() == instruction.operands.size();
    if (!instruction.has_effect()) {
      Random unused;
      if (!all_known || (instruction.function && instruction.function->effect != Effect::none)) {
        known.erase(instruction.results[0]);
      } else {
        known[instruction.results[0]] =
            instruction.function ? instruction.function->make_kernel()->call(operands, unused) : operands[0];
      }
      ++at;
    } else if (instruction.jumps() && instruction.code != Op::repeat && all_known) {
      const bool jumps = instruction.code == Op::jump ||
                         (instruction.code == Op::jump_unless ? operands[0].is_null() || !operands[0].as_bool()
                                                              : !operands[0].is_null());
      at = jumps ? instruction.target : at + 1;
    } else {
      return at;
    }
  }
}

std::optional<Obstacle> first_odd_use_of_input(const Body& body) {
  const auto is_fetch = [](const Instruction& instruction) { return instruction.code == Op::fetch; };
  const auto first_effect = std::ranges::find_if(body.code, &Instruction::has_effect);
  if (std::ranges::none_of(body.code, is_fetch)) return Obstacle{"it has no FETCH", first_effect->span};
  if (!is_fetch(*first_effect)) return Obstacle{"it does something before its FETCH", first_effect->span};
  const auto fetch = static_cast<std::uint32_t>(first_effect - body.code.begin());
  for (const Instruction& later : std::span(body.code).subspan(fetch + 1)) {
    if (is_fetch(later) || (later.code == Op::repeat && later.target <= fetch && &later != &body.code.back())) {
      return Obstacle{"it fetches more than once in a pass", later.span};
    }
    if (later.code == Op::print || later.code == Op::warn) return Obstacle{"it prints", later.span};
  }
  if (const Instruction& at_end = body.code[follow_known(body, fetch, true)]; at_end.code != Op::stop) {
    return Obstacle{"it has work to do after the last record", at_end.span};
  }
  for (const std::uint32_t at : reachable(body, follow_known(body, fetch, false), is_fetch)) {
    if (body.code[at].code == Op::stop) return Obstacle{"it may return before the last record", body.code[at].span};
  }
  return std::nullopt;
}

/// Follows, from each YIELD on, the registers that may lead to what it yielded. A register that is written anew with
/// something fresh drops out, so a body may fetch, change and yield one record after another.
class LateChanges {
 public:
  explicit LateChanges(const Body& body) : body_(body), aliases_(body), yielded_(body.code.size()) {
    for (Register reg = 0; reg < body.registers.size(); ++reg) {
      if (holds_objects(body, reg)) members_[aliases_.class_of(reg)].push_back(reg);
    }
  }

  std::optional<Obstacle> find() {
    for (std::uint32_t at = 0; at < body_.code.size(); ++at) {
      if (body_.code[at].code == Op::yield) waiting_.push_back(at);
    }
    while (!waiting_.empty()) {
      const std::uint32_t at = waiting_.back();
      waiting_.pop_back();
      const Instruction& instruction = body_.code[at];
      if (instruction.mutates() && std::ranges::binary_search(yielded_[at], instruction.operands[0])) {
        return Obstacle{"it may change what it has yielded", instruction.span};
      }
      const Registers after = step(instruction, yielded_[at]);
      if (instruction.falls_through()) pass_on(after, at + 1);
      if (instruction.jumps()) pass_on(after, instruction.target);
    }
    return std::nullopt;
  }

 private:
  /// Sorted.
  using Registers = std::vector<Register>;

  static Registers united(const Registers& a, const Registers& b) {
    Registers both;
    std::ranges::set_union(a, b, std::back_inserter(both));
    return both;
  }

  Registers step(const Instruction& instruction, Registers yielded) {
    const Registers objects = Aliases::objects_of(body_, instruction.operands);
    const bool reads_yielded =
        instruction.function != kernels::deep_copy() &&
        std::ranges::any_of(objects, [&](Register reg) { return std::ranges::binary_search(yielded, reg); });
    for (const Register result : instruction.results) {
      std::erase(yielded, result);
      if (reads_yielded && holds_objects(body_, result)) yielded = united(yielded, {result});
    }
    // Putting what was yielded into something else makes it reachable from all that may lead there.
    if (instruction.code == Op::yield || (instruction.mutates() && reads_yielded)) {
      for (const Register reg : objects) yielded = united(yielded, members_[aliases_.class_of(reg)]);
    }
    return yielded;
  }

  void pass_on(const Registers& yielded, std::uint32_t to) {
    if (std::ranges::includes(yielded_[to], yielded)) return;
    yielded_[to] = united(yielded_[to], yielded);
    waiting_.push_back(to);
  }

  const Body& body_;
  Aliases aliases_;
  std::map<Register, Registers> members_;
  std::vector<Registers> yielded_;
  std::vector<std::uint32_t> waiting_;
};

}  // namespace

std::optional<Obstacle> first_state(const Body& body) {
  const std::uint32_t pass = body.code.back().target;
  Aliases aliases(body);
  const std::vector<Register> live = live_registers(body, {pass}).front();
  std::vector<bool> written(body.registers.size());
  for (const Instruction& instruction : std::span(body.code).subspan(pass)) {
    for (const Register reg : instruction.results) written[reg] = true;
  }
  const auto first_object =
      std::ranges::find_if(body.registers, [](const auto& info) { return info.initial.is_object(); });
  for (const Instruction& instruction : body.code) {
    for (const Register reg : instruction.operands) {
      if (reg == body.partition) return Obstacle{"it reads the number of its partition", instruction.span};
      if (written[reg] && std::ranges::binary_search(live, reg))
        return Obstacle{"a variable may keep its value from the record before", instruction.span};
    }
    if (instruction.mutates() && first_object != body.registers.end() &&
        aliases.class_of(instruction.operands[0]) == aliases.class_of(first_object - body.registers.begin())) {
      return Obstacle{"it may change an array or a record that outlives the pass", instruction.span};
    }
  }
  return first_odd_use_of_input(body);
}

std::optional<Obstacle> first_late_change(const Body& body) {
  return body.mutates ? LateChanges(body).find() : std::nullopt;
}

std::optional<Obstacle> first_boxed(const Body& body) {
  for (const Instruction& instruction : body.code) {
    if (std::ranges::none_of(instruction.results, [&](Register reg) { return holds_objects(body, reg); })) continue;
    if (instruction.code == Op::fetch)
      return Obstacle{"it reads a whole record, or a value of any type", instruction.span};
    if (instruction.code == Op::move) {
      if (holds_objects(body, instruction.operands[0])) continue;
      return Obstacle{"a variable holds values of several types", instruction.span};
    }
    // A call on constants is left only to raise its error, or to make a new array.
    if (std::ranges::all_of(instruction.operands, [&](Register reg) { return body.registers[reg].is_constant; }))
      continue;
    if (instruction.function->result.kind != Kind::any)
      return Obstacle{"a variable holds values of several types", instruction.span};
    // An array is no obstacle by itself, only an element whose type is not known.
    const std::string& name = instruction.function->name;
    if (name == "ARR_ITEM") return Obstacle{"an array holds values of several types", instruction.span};
    if (!name.starts_with("ARR_") && name != "STR_SPLIT")
      return Obstacle{name + " gives a boxed value", instruction.span};
  }
  return std::nullopt;
}

bool can_stop(const Body& body) {
  return std::ranges::any_of(reachable(body, 0, [](const Instruction&) { return false; }),
                             [&](std::uint32_t at) { return body.code[at].code == Op::stop; });
}

}  // namespace galley
