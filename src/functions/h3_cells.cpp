#include "functions/h3_cells.h"

#include <h3/h3api.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/number_text.h"
#include "data/value_text.h"
#include "functions/angles.h"

namespace galley {

void check_h3_level(std::int32_t level) {
  if (level < 0 || level > finest_h3_level)
    throw Error(Code::data, "an H3 level must be from 0 to {}, but is {}", finest_h3_level, level);
}

H3Cell cell_at(std::int32_t level, Position position) {
  const LatLng radians{.lat = to_radians(position.latitude), .lng = to_radians(position.longitude)};
  H3Cell cell = H3_NULL;
  if (latLngToCell(&radians, level, &cell) == E_SUCCESS) return cell;
  check_h3_level(level);
  throw Error(Code::data, "there is no H3 cell at latitude {}, longitude {}", number_text(position.latitude),
              number_text(position.longitude));
}

std::string_view cell_text(H3Cell cell, TextArena& arena) {
  constexpr std::size_t most_digits = 2 * sizeof cell;
  char* const out = arena.begin(most_digits);
  return arena.finish(std::to_chars(out, out + most_digits, cell, 16).ptr);
}

H3Cell parse_cell(std::string_view text) {
  H3Cell cell = H3_NULL;
  const auto [end, failure] = std::from_chars(text.begin() + text.starts_with('+'), text.end(), cell, 16);
  if (failure == std::errc() && end == text.end() && isValidCell(cell)) return cell;
  throw Error(Code::data, "{} is not an H3 cell", shown(Value(text)))
      .hint("a cell is 15 hex digits, such as 891fb46741bffff");
}

std::int32_t level_of(H3Cell cell) { return getResolution(cell); }

Positions cell_ring(H3Cell cell) {
  CellBoundary boundary{};
  cellToBoundary(cell, &boundary);
  Positions ring;
  ring.reserve(boundary.numVerts + 1);
  for (const LatLng corner : std::span(boundary.verts, boundary.numVerts))
    ring.push_back({.longitude = to_degrees(corner.lng), .latitude = to_degrees(corner.lat)});
  ring.push_back(ring.front());
  return ring;
}

std::array<H3Cell, 7> cell_and_neighbours(H3Cell cell) {
  std::array<H3Cell, 7> disk{};
  gridDisk(cell, 1, disk.data());
  std::ranges::replace(disk, H3Cell{H3_NULL}, cell);
  return disk;
}

void for_each_descendant(std::span<const H3Cell> cells, std::int32_t level, const std::function<void(H3Cell)>& take) {
  for (const H3Cell cell : cells) {
    if (level_of(cell) == level) {
      take(cell);
      continue;
    }
    std::array<H3Cell, 7> children{};
    cellToChildren(cell, level_of(cell) + 1, children.data());
    for_each_descendant(std::span(children).first(isPentagon(cell) ? 6 : 7), level, take);
  }
}

}  // namespace galley
