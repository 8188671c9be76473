#pragma once

#include <span>

#include "operations/stream.h"
#include "tdl/term.h"

// What TDL's operators mean, as typed expressions.
namespace galley::tdl {

/// An operation, a call of a built-in function or a text, on its operands.
ExprPtr apply_term(const Term& term, std::vector<ExprPtr> operands, const Span& span);

/// A function of a boxed record of the stream, other than its key.
ExprPtr apply_record_function(RecordFunction function, const Stream& stream, const ExprPtr& record,
                              std::span<const ExprPtr> operands, const Span& span);

}  // namespace galley::tdl
