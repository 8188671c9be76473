#include "functions/h3.h"

#include "data/value_text.h"
#include "functions/centroids.h"
#include "functions/h3_cells.h"
#include "functions/library.h"
#include "functions/operators.h"
#include "spi/scalar.h"

namespace galley {
namespace {

Position centre_of_spatial(const Value& spatial) {
  if (!spatial.is_spatial()) {
    throw Error(Code::data, "expected a Point, a Polygon or a Track, but found {}", shown(spatial))
        .hint("H3(level, latitude, longitude) gives the cell of two numbers");
  }
  if (const std::optional<Spot> centroid = centroid_of(spatial)) return centroid->position;
  throw Error(Code::data, "a {} without positions is in no H3 cell", type_name(spatial.tag()));
}

}  // namespace

const FunctionPtr& kernels::cell_of_position() {
  return once([] {
    return scalar({.name = "H3",
                   .doc = "The H3 cell of a level from 0 to 15 that holds a latitude and a longitude, in hex.",
                   .example = {"H3(9, 48.8584, 2.2945)", "891fb46741bffff"},
                   .effect = Effect::may_fail},
                  [](std::int32_t level, double latitude, double longitude, TextArena& arena) {
                    try {
                      return cell_text(cell_at(level, {.longitude = longitude, .latitude = latitude}), arena);
                    } catch (Error& error) {
                      error.hint("H3 takes the level first, then latitude and longitude");
                      throw;
                    }
                  });
  });
}

const FunctionPtr& kernels::cell_of_centroid() {
  return once([] {
    return scalar({.name = "GEO_H3",
                   .doc = "The H3 cell that holds the centroid of a Point, a Polygon, a Track or a segment, at a level "
                          "from 0 to 15.",
                   .example = {"GEO_H3(POINT_MAKE(48.8584, 2.2945, NULL), 9)", "891fb46741bffff"},
                   .effect = Effect::may_fail},
                  [](const Value& spatial, std::int32_t level, TextArena& arena) {
                    return cell_text(cell_at(level, centre_of_spatial(spatial)), arena);
                  });
  });
}

void add_h3_functions(Registry& registry) {
  registry.add(kernels::cell_of_position());
  registry.add(kernels::cell_of_centroid());
}

}  // namespace galley
