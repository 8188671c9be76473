#pragma once

#include <span>

#include "plan/expr.h"
#include "tdl/syntax.h"

// What TDL's operators mean, as typed expressions.
namespace galley::tdl {

std::size_t operand_count(Operator op);

ExprPtr apply_operator(const Piece::Operation& operation, std::span<const ExprPtr> operands, const Span& span);

}  // namespace galley::tdl
