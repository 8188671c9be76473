#pragma once

#include "data/geometry.h"
#include "spi/function.h"

// The tests that a spatial join can index. Both languages use them, so their results have SQL's types too. None fails,
// and each is NULL if an argument is.
namespace galley::kernels {

/// (plain WKB, latitude, longitude): whether the position is in the geometry's interior. A polygon whose outline
/// crosses the 180th meridian is read the short way round.
const FunctionPtr& covers_point();

/// (latitude, longitude, latitude, longitude): the metres from the first position to the second on the ellipsoid.
const FunctionPtr& distance();

/// The same four, and metres: whether `distance` is at most those.
const FunctionPtr& within_distance();

}  // namespace galley::kernels

namespace galley {

/// `covers_point` for one position. For many, a `Region` prepares the geometry once.
bool covers(std::string_view wkb, Position position);

}  // namespace galley
