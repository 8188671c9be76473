#pragma once

#include "spi/function.h"

// An operator of TDL makes NULL of an operand that is not a number. These kernels mark where that can happen, and
// whoever runs them counts such values. Their last parameter is the operand.
namespace galley::kernels {

/// `number`, with the mark.
const FunctionPtr& use_as_number(Kind from);
/// The same from (number(v), v), so that the parsing can be shared or done ahead.
const FunctionPtr& use_parsed_number(Kind from);

/// Whether it is one of the two, in this process or in another.
bool is_number_use(const Function& function);

/// Whether to use the value as a number is likely a mistake. NULL and blank texts only stand for a missing one.
bool is_doubtful_number(const Value& value);

}  // namespace galley::kernels
