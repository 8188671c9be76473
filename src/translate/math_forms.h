#pragma once

#include <string_view>

#include "translate/function.h"

// What the rewrites of the mathematical, bit and conditional functions share.
namespace galley::translate {

/// The result, made NULL where an argument is. It keeps its proofs.
Value null_if_any_argument_is(const Call& call, Value result);

/// An integer argument outside whose bounds Impala fails, so that Spark does too. `what` is for messages: `the bit`.
Value bounded_argument(const Call& call, std::size_t index, std::int64_t low, std::int64_t high, std::string_view what);

/// A call of Spark's function on values that `unify` has converted, with the proofs `any` that it returned.
Value call_on_unified(std::string_view name, std::vector<Value> values, Value any);

}  // namespace galley::translate
