#pragma once

#include "plan/expr.h"

// How TDL's values reach code that has SQL's types, as that of plug-ins does. Unlike in TDL's own library, NULL stays
// NULL, so the code means the same in both languages.
namespace galley {

/// As a Boolean, a number or a text by TDL's rules, and as any other type by casting its text.
ExprPtr as_type(const ExprPtr& value, SqlType type, const Span& span);

/// A call of a function whose result has an SQL type. A parameter's `reader` is a cast from STRING.
ExprPtr call_typed(const FunctionPtr& function, std::vector<ExprPtr> arguments, const Span& span);

}  // namespace galley
