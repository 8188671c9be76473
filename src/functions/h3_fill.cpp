#include "functions/h3_fill.h"

#include <h3/h3api.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "base/number_text.h"
#include "functions/angles.h"

namespace galley {
namespace {

using std::numbers::pi;

/// How much narrower the cells of the next level are: the root of 7.
constexpr double level_ratio = 2.6457513110645907;

/// In radians, the most that the centres of two neighbours are apart. H3's projection only ever shortens this.
double cell_width(std::int32_t level) { return 0.382 / std::pow(level_ratio, level); }

[[noreturn]] void refuse(std::int64_t most_cells, std::int32_t level) {
  throw Error(Code::limit, "the coverage of a polygon has more than {} cells of level {}", most_cells, level)
      .hint("choose a coarser level: each has a seventh of the cells");
}

/// Where the centres of all of a cell's descendants are. Its longitudes may run beyond the antimeridian.
BoundingBox reach_around(Position centre, double radius) {
  const bool holds_pole = std::abs(centre.latitude) + radius >= pi / 2;
  const double half_width = holds_pole ? 2 * pi : radius / std::cos(std::abs(centre.latitude) + radius);
  return {centre.longitude - half_width, centre.latitude - radius, centre.longitude + half_width,
          centre.latitude + radius};
}

BoundingBox moved_east(BoundingBox box, double eastwards) {
  return {box.west + eastwards, box.south, box.east + eastwards, box.north};
}

/// `south` has the lesser latitude.
double longitude_at(double latitude, Position south, Position north) {
  return south.longitude +
         (north.longitude - south.longitude) * ((latitude - south.latitude) / (north.latitude - south.latitude));
}

/// Of an edge that shares latitudes with the box.
bool passes_through(Position south, Position north, const BoundingBox& box) {
  const double from = south.latitude < box.south ? longitude_at(box.south, south, north) : south.longitude;
  const double to = north.latitude > box.north ? longitude_at(box.north, south, north) : north.longitude;
  return std::min(from, to) <= box.east && std::max(from, to) >= box.west;
}

Position centre_of(H3Cell cell) {
  LatLng centre{};
  cellToLatLng(cell, &centre);
  return {.longitude = centre.lng, .latitude = centre.lat};
}

/// A few cells in ascending order, from which all of a level descend whose centres are in the box.
std::vector<H3Cell> ancestors_of(const BoundingBox& box, std::int32_t level) {
  const double radius = std::hypot(box.east - box.west, box.north - box.south) / 2;
  // What descends from beyond a cell's neighbours stays half a width away from it, and no width is half the greatest.
  while (level >= 0 && radius > cell_width(level) / 4) --level;
  std::vector<H3Cell> cells;
  if (level < 0) {
    cells.resize(res0CellCount());
    getRes0Cells(cells.data());
    return cells;
  }
  cells.append_range(
      cell_and_neighbours(cell_at(level, {.longitude = to_degrees(std::midpoint(box.west, box.east)),
                                          .latitude = to_degrees(std::midpoint(box.south, box.north))})));
  std::ranges::sort(cells);
  cells.erase(std::ranges::unique(cells).begin(), cells.end());
  return cells;
}

/// Less than the cells that a compact coverage will have some levels on, if so many are left at its edges. Each level
/// makes the next one fill what it has left, and leave both edges of that: over four times as many. Few cells prove
/// nothing.
double forecast(std::size_t left, std::int32_t levels) {
  return left < 1000 ? 0 : 6 * static_cast<double>(left) * std::pow(4, levels - 1);
}

}  // namespace

class FillArea::Descent {
 public:
  Descent(const FillArea& area, std::int32_t level, std::int64_t most_cells)
      : area_(area), level_(level), most_cells_(most_cells) {}

  std::vector<H3Cell> run() {
    if (area_.rings_.empty()) return {};
    for (const H3Cell cell : ancestors_of(area_.rings_.front().box, level_)) {
      // A descendant is at most one cell width further off at each level, which adds up to 0.61 of the first.
      visit(cell, centre_of(cell), 0.65 * cell_width(level_of(cell)), area_.stretches_);
    }
    return std::move(found_);
  }

 private:
  using Stretches = std::span<const Stretch>;

  /// `edges` are all that matter to the cell's parent.
  void visit(H3Cell cell, Position centre, double radius, Stretches edges) {
    const std::int32_t level = level_of(cell);
    if (level < level_) {
      const bool is_split = select(edges, reach_around(centre, radius), selected_[level]);
      edges = selected_[level];
      if (is_split) {
        std::array<H3Cell, 7> children{};
        cellToChildren(cell, level + 1, children.data());
        for (const H3Cell child : children) {
          if (child != H3_NULL) visit(child, centre_of(child), radius / level_ratio, edges);
        }
        return;
      }
    }
    if (!is_inside(centre, edges)) return;
    std::int64_t cells = 0;
    cellToChildrenSize(cell, level_, &cells);
    count_ += cells;
    if (count_ > most_cells_) refuse(most_cells_, level_);
    found_.push_back(cell);
  }

  std::pair<Position, Position> south_and_north(std::uint32_t edge) const {
    const Position a = area_.corners_[edge], b = area_.corners_[edge + 1];
    return a.latitude > b.latitude ? std::pair(b, a) : std::pair(a, b);
  }

  /// Keeps the edges that matter to a position in the box. Says whether some may be inside and others outside.
  bool select(Stretches edges, const BoundingBox& reach, std::vector<Stretch>& kept) const {
    kept.clear();
    bool is_split = false;
    for (const Stretch& stretch : edges) {
      // Holes do not matter outside the outline.
      if (stretch.ring > 0 && kept.empty()) break;
      const Ring& ring = area_.rings_[stretch.ring];
      const BoundingBox box = ring.is_unwrapped && reach.east < 0 ? moved_east(reach, 2 * pi) : reach;
      // Where the ring's longitudes start anew, the box is in two pieces.
      const bool is_torn = ring.is_unwrapped ? box.west < 0 : box.west < -pi || box.east > pi;
      if (!ring.box.touches(box) &&
          !(is_torn && (ring.box.touches(moved_east(box, 2 * pi)) || ring.box.touches(moved_east(box, -2 * pi)))))
        continue;
      for (std::uint32_t edge = stretch.begin; edge < stretch.end; ++edge) {
        const auto [south, north] = south_and_north(edge);
        if (south.latitude > box.north || north.latitude < box.south) continue;
        is_split = is_split || is_torn || passes_through(south, north, box);
        if (kept.empty() || kept.back().end != edge) kept.push_back({stretch.ring, edge, edge});
        ++kept.back().end;
      }
    }
    return is_split;
  }

  /// By the edges that a ray to the east crosses. A position on an edge counts as north-west of it, as in H3.
  bool is_inside(Position position, Stretches edges) const {
    if (edges.empty() || edges.front().ring > 0) return false;
    for (auto stretch = edges.begin(); stretch != edges.end();) {
      const std::uint32_t ring = stretch->ring;
      const bool is_shifted = area_.rings_[ring].is_unwrapped && position.longitude < 0;
      const double longitude = is_shifted ? position.longitude + 2 * pi : position.longitude;
      bool is_in_ring = false;
      for (; stretch != edges.end() && stretch->ring == ring; ++stretch) {
        for (std::uint32_t edge = stretch->begin; edge < stretch->end; ++edge) {
          const auto [south, north] = south_and_north(edge);
          is_in_ring ^= south.latitude <= position.latitude && position.latitude < north.latitude &&
                        longitude_at(position.latitude, south, north) >= longitude;
        }
      }
      if (is_in_ring != (ring == 0)) return false;
    }
    return true;
  }

  const FillArea& area_;
  std::int32_t level_;
  std::int64_t most_cells_;
  /// For the cell that is being visited at each level.
  std::array<std::vector<Stretch>, finest_h3_level> selected_;
  std::vector<H3Cell> found_;
  std::int64_t count_ = 0;
};

void FillArea::add_ring(const auto& ring, std::size_t size) {
  if (size == 0) return;
  Ring added{.is_unwrapped = crosses_antimeridian(ring, size)};
  const auto first = static_cast<std::uint32_t>(corners_.size());
  for (std::size_t i = 0; i < size; ++i) {
    const Position degrees = ring[i];
    if (!std::isfinite(degrees.longitude) || !std::isfinite(degrees.latitude)) {
      throw Error(Code::data, "a polygon with a corner at latitude {}, longitude {} cannot be covered with cells",
                  number_text(degrees.latitude), number_text(degrees.longitude));
    }
    const double turn = added.is_unwrapped && degrees.longitude < 0 ? 2 * pi : 0;
    corners_.push_back({.longitude = to_radians(degrees.longitude) + turn, .latitude = to_radians(degrees.latitude)});
    added.box.add(corners_.back());
  }
  stretches_.push_back(
      {static_cast<std::uint32_t>(rings_.size()), first, static_cast<std::uint32_t>(corners_.size() - 1)});
  rings_.push_back(added);
}

FillArea::FillArea(std::string_view wkb) {
  RingReader rings(wkb);
  for (rings.next_polygon(); rings.has_ring();) {
    const PathView ring = rings.next_ring();
    add_ring(ring, ring.size);
  }
  for (const Stretch& stretch : stretches_) {
    for (std::uint32_t edge = stretch.begin; edge < stretch.end; ++edge) {
      const Position a = corners_[edge], b = corners_[edge + 1];
      border_ += std::hypot(b.latitude - a.latitude,
                            (b.longitude - a.longitude) * std::cos(std::midpoint(a.latitude, b.latitude)));
    }
  }
}

void FillArea::add_hole(const Positions& ring) { add_ring(ring, ring.size()); }

std::vector<H3Cell> FillArea::fill(std::int32_t level, std::int64_t most_cells) const {
  check_h3_level(level);
  if (border_ > longest_border * cell_width(level)) {
    throw Error(Code::limit, "the rings of a polygon are more than {:.0f} cells of level {} long", longest_border,
                level)
        .hint("choose a coarser level");
  }
  return Descent(*this, level, most_cells).run();
}

void cover_uniformly(std::string_view wkb, std::int32_t level, const std::function<void(H3Cell)>& take) {
  for_each_descendant(FillArea(wkb).fill(level, max_uniform_cells), level, take);
}

void cover_compactly(std::string_view wkb, std::int32_t coarsest, std::int32_t finest,
                     const std::function<void(H3Cell)>& take) {
  FillArea area(wkb);
  std::vector<H3Cell> cells;
  const auto fill = [&](std::int32_t level) {
    cells.clear();
    for_each_descendant(area.fill(level, max_compact_cells), level, [&](H3Cell cell) { cells.push_back(cell); });
  };
  const auto is_filled = [&](H3Cell cell) { return std::ranges::binary_search(cells, cell); };

  for (std::int32_t level = coarsest; level < finest; ++level) {
    fill(level);

    std::vector<H3Cell> inner;
    for (const H3Cell cell : cells) {
      if (std::ranges::all_of(cell_and_neighbours(cell), is_filled)) inner.push_back(cell);
    }
    if (forecast(cells.size() - inner.size(), finest - level) > max_compact_cells) refuse(max_compact_cells, finest);
    for (const H3Cell cell : inner) {
      take(cell);
      area.add_hole(cell_ring(cell));
    }
  }

  fill(finest);
  std::vector<H3Cell> rim;
  for (const H3Cell cell : cells) {
    take(cell);
    std::ranges::remove_copy_if(cell_and_neighbours(cell), std::back_inserter(rim), is_filled);
  }
  std::ranges::sort(rim);
  std::for_each(rim.begin(), std::ranges::unique(rim).begin(), take);
}

}  // namespace galley
