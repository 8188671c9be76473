#pragma once

#include "base/cancellation.h"
#include "eval/machine.h"

namespace galley {

/// A body as a scalar function of its inputs. It must yield once for each row, with the result first, and keep no
/// state.
FunctionPtr function_of(const std::shared_ptr<const Body>& body, Type result, JitPolicy jit, std::size_t batch_rows,
                        Console& console, const Cancellation& cancellation);

}  // namespace galley
