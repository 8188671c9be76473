#pragma once

#include "tdl/term.h"

namespace galley::tdl {

/// Whether the term calls a function that looks at no attribute of the geometries that it is given, and keeps none.
bool reads_only_geometry(const Term& term);

/// A new record with the geometry of one record and the attributes of another. Neither may be NULL.
Term with_other_attributes(Term geometry, Term attributes);

}  // namespace galley::tdl
