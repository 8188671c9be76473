#pragma once

#include "plan/builder.h"

// SQL's spatial tests, in the form that joins can index and scans can skip by.
namespace galley {

/// `st_contains`, `st_dwithin`, `st_distance` and a bound on that, over the kernels of spatial_predicates.h. Null for
/// any other call. It is no work of the binder's, where GROUP BY must still know `st_point(x, y)` inside them.
ExprPtr in_coordinates(const Expr& call);

/// The boxes that the scan's GEOMETRY fields touch where the conditions are TRUE. A condition that can fail counts too,
/// since no row outside them could pass it.
std::vector<FieldBox> boxes_of(const Conditions& conditions, const op::Scan& scan);

}  // namespace galley
