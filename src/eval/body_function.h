#pragma once

#include "eval/machine.h"

namespace galley {

/// A body as a scalar function of its inputs. It must yield once for each row, with the result first, and keep no
/// state.
FunctionPtr function_of(std::shared_ptr<const Body> body, Type result, JitPolicy jit,
                        Machine::Surroundings surroundings);

}  // namespace galley
