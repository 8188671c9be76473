#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/expr.h"

// Procedural code as typed register bytecode, with every call inlined. This is what a function or a transform means;
// native code is only a faster way to run it.
namespace galley {

/// A register holds a `Value`, which is NULL or of the register's kind. So a narrower one can be read as a wider.
using Register = std::uint32_t;

struct Instruction {
  enum class Code : std::uint8_t {
    move,              ///< `results[0]` = `operands[0]`
    call,              ///< `results[0]` = `function(operands)`
    jump,              ///< Forward, as are the next two.
    jump_unless,       ///< If `operands[0]` is FALSE or NULL.
    jump_unless_null,  ///< If `operands[0]` is not NULL.
    repeat,            ///< Back to `target`. A run can be interrupted here.
    /// Makes the next row current, or waits for one. `results[0]` says whether the input has ended, and each further
    /// result gets the input that `inputs` names, or at the end NULL.
    fetch,
    yield,  ///< An output row of `operands`.
    print,  ///< `operands[0]`, a String, as for the next two.
    warn,
    fail,
    stop,
  };

  /// What kind of loop a `repeat` closes.
  enum class Loop : std::uint8_t {
    outer,  ///< Native code can take over at its start.
    inner,
    brief,  ///< It has few rounds and no loop in it, so it need not look for an interruption.
  };

  Code code;
  std::vector<Register> results;
  std::vector<Register> operands;
  FunctionPtr function;
  std::vector<std::uint32_t> inputs;
  std::uint32_t target = 0;
  Loop loop = Loop::outer;
  Span span;

  bool jumps() const { return code >= Code::jump && code <= Code::repeat; }
  bool falls_through() const { return code != Code::jump && code != Code::repeat && code < Code::fail; }
  bool mutates() const { return function && function->effect == Effect::mutates; }
  /// Whether it matters even if nothing reads its results.
  bool has_effect() const {
    return code > Code::call || mutates() || (function && function->effect == Effect::may_fail);
  }
};

/// Why a body lacks a quality.
struct Obstacle {
  std::string reason;
  Span span;
};

struct Body {
  struct RegisterInfo {
    Kind kind = Kind::any;
    Value initial;
    /// No instruction writes it.
    bool is_constant = false;
  };

  /// `Transform NAME`, or the like.
  std::string title;
  std::vector<RegisterInfo> registers;
  std::vector<Instruction> code;
  std::vector<Kind> inputs;
  std::vector<Kind> outputs;
  /// It starts as the number of the partition.
  Register partition = 0;
  /// Whether it changes any array or record.
  bool mutates = false;
  /// If not, it is one call at script level, which works on the script's own arrays and records.
  bool per_record = true;

  /// Empty if the rows of one partition can be shared out among threads.
  std::optional<Obstacle> not_parallel;
  /// Empty if a yielded row can be passed on at once.
  std::optional<Obstacle> not_streaming;
};

/// Drops the outputs that are not `wanted`, and all the code and inputs that nothing needs. Gives the old place of each
/// input that is left.
std::vector<std::size_t> keep_outputs(Body& body, const std::vector<bool>& wanted);

/// For each of `points`, the registers whose values on arriving at that instruction may still be read.
std::vector<std::vector<Register>> live_registers(const Body& body, const std::vector<std::uint32_t>& points);

}  // namespace galley
