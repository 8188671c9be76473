#pragma once

#include <vector>

#include "functions/h3_cells.h"

// The H3 cells that cover a polygon.
namespace galley {

/// A polygon for one fill after another. Its edges are straight in longitude and latitude, and a ring that crosses the
/// antimeridian is read the short way round.
///
/// A fill has the cells of H3's `polygonToCells`. That function takes memory for the whole bounding box, and tests each
/// cell against every hole. This one goes down from the coarsest cells, and splits only those that an edge comes near.
class FillArea {
 public:
  /// The most cell widths that the rings of a polygon may be long, which is what the work of a fill grows with.
  static constexpr double longest_border = 10'000'000;

  /// Of the plain WKB of a Polygon. It is an error if a coordinate is not finite.
  explicit FillArea(std::string_view wkb);

  void add_hole(const Positions& ring);

  /// The cells of a level whose centres are inside, in ascending order once `for_each_descendant` has opened the
  /// coarser cells that stand for all of theirs. It is an error if there are more than `most_cells`.
  std::vector<H3Cell> fill(std::int32_t level, std::int64_t most_cells) const;

 private:
  class Descent;

  struct Ring {
    BoundingBox box;
    bool is_unwrapped = false;
  };

  /// The edges of a ring that start at the corners from `begin` up to `end`.
  struct Stretch {
    std::uint32_t ring, begin, end;
  };

  void add_ring(const auto& ring, std::size_t size);

  // All in radians. The outline is the first ring.
  Positions corners_;
  std::vector<Ring> rings_;
  std::vector<Stretch> stretches_;
  double border_ = 0;
};

inline constexpr std::int64_t max_uniform_cells = 1'000'000'000;
/// At one level. They are held in memory.
inline constexpr std::int64_t max_compact_cells = 5'000'000;

/// Gives each cell whose centre is inside a Polygon.
void cover_uniformly(std::string_view wkb, std::int32_t level, const std::function<void(H3Cell)>& take);

/// Gives the cells of each level that are inside with all their neighbours, and then fills only what those leave. Of
/// the finest level it gives the fill with its neighbours.
void cover_compactly(std::string_view wkb, std::int32_t coarsest, std::int32_t finest,
                     const std::function<void(H3Cell)>& take);

}  // namespace galley
