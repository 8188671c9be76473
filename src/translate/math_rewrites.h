#pragma once

#include "translate/math_forms.h"

// The longer rewrites of `math_functions`.
namespace galley::translate {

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
