#include <h3/h3api.h>

#include "base/number_text.h"
#include "functions/angles.h"
#include "functions/library.h"
#include "spi/scalar.h"

namespace galley {
namespace {

constexpr std::int32_t finest_level = 15;

H3Index cell_at(std::int32_t level, double latitude, double longitude) {
  if (level < 0 || level > finest_level) {
    throw Error(Code::data, "an H3 level must be from 0 to {}, but is {}", finest_level, level)
        .hint("the level comes first, then latitude and longitude");
  }
  const LatLng position{.lat = to_radians(latitude), .lng = to_radians(longitude)};
  H3Index cell = H3_NULL;
  if (latLngToCell(&position, level, &cell) != E_SUCCESS) {
    throw Error(Code::data, "there is no H3 cell at latitude {}, longitude {}", number_text(latitude),
                number_text(longitude));
  }
  return cell;
}

std::string_view cell_text(H3Index cell, TextArena& arena) {
  constexpr std::size_t most_digits = 2 * sizeof cell;
  char* const out = arena.begin(most_digits);
  return arena.finish(std::to_chars(out, out + most_digits, cell, 16).ptr);
}

}  // namespace

void add_h3_functions(Registry& registry) {
  registry.add(scalar({.name = "H3",
                       .doc = "The H3 cell of a level from 0 to 15 that holds a latitude and a longitude, in hex.",
                       .example = {"H3(9, 48.8584, 2.2945)", "891fb46741bffff"},
                       .effect = Effect::may_fail},
                      [](std::int32_t level, double latitude, double longitude, TextArena& arena) {
                        return cell_text(cell_at(level, latitude, longitude), arena);
                      }));
}

}  // namespace galley
