#pragma once

#include <string_view>

#include "translate/function.h"

// What the rewrites of the mathematical, bit and conditional functions share, and those too long for their tables.
namespace galley::translate {

/// The result, made NULL where an argument is. It keeps its proofs.
Value null_if_any_argument_is(const Call& call, Value result);

/// An integer argument outside whose bounds Impala fails, so that Spark does too. `what` is for messages: `the bit`.
Value bounded_argument(const Call& call, std::size_t index, std::int64_t low, std::int64_t high, std::string_view what);

/// A call of Spark's function on values that `unify` has converted, with the proofs `any` that it returned.
Value call_on_unified(std::string_view name, std::vector<Value> values, Value any);

// In real_functions.cpp.
/// A trigonometric or hyperbolic function that C and Spark have under the same name.
Value elementary(Call& call);
Value angle_of_point(Call& call);
Value cotangent(Call& call);
Value converted_angle(Call& call);
Value exponential(Call& call);
Value logarithm(Call& call);
Value logarithm_to_base(Call& call);
Value power(Call& call);
Value square_root(Call& call);
Value sign(Call& call);

// In rounding.cpp.
Value round_double(Call& call);
Value truncate_double(Call& call);
Value ceil_double(Call& call);
Value floor_double(Call& call);
Value round_decimal(Call& call);
Value truncate_decimal(Call& call);
Value ceil_or_floor_decimal(Call& call);

// In number_bases.cpp.
Value convert_base(Call& call);
Value bytes_of_hex(Call& call);

// In width_bucket.cpp.
Value width_bucket(Call& call);

}  // namespace galley::translate
