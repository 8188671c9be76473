#pragma once

#include <cstdint>

#include "data/value.h"

namespace galley {

/// How an instruction, or a run of them, has ended.
enum class Status : std::int32_t { running, needs_input, stopped, failed };

/// The state of a running body, as bytecode and native code share it. So either can go on where the other left off.
struct Frame {
  struct Column {
    void* cells;

    bool* validity;
  };

  Value* registers = nullptr;
  Column* inputs = nullptr;
  Column* outputs = nullptr;
  /// For each output row, the input row that was current.
  std::uint32_t* sources = nullptr;
  /// The current row of the input batch, or -1.
  std::int64_t row = -1;
  std::int64_t rows = 0;
  std::int64_t produced = 0;
  std::int64_t room = 0;
  /// Runs one instruction as bytecode, on the registers in memory. Native code leaves to it all that is rare or long.
  Status (*step)(Frame* frame, std::uint32_t at) = nullptr;
};

/// Runs from `at`, which is 0, a FETCH or the start of an outer loop, until the body cannot go on.
using NativeCode = Status (*)(Frame* frame, std::uint32_t at);

}  // namespace galley
