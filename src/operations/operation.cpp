#include "operations/operation.h"

namespace galley {

void add_all(Operations& operations, std::initializer_list<Operation> family) {
  for (const Operation& operation : family) operations.add(operation.name, operation);
}

Operations builtin_operations() {
  Operations operations;
  add_conversions(operations);
  add_grouping(operations);
  add_keyed_math(operations);
  add_populations(operations);
  add_series(operations);
  add_point_conversions(operations);
  add_geojson_conversions(operations);
  add_track_conversions(operations);
  add_track_stats(operations);
  add_polygon_makers(operations);
  add_coverages(operations);
  add_spatial_joins(operations);
  return operations;
}

}  // namespace galley
