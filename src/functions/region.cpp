// A position is inside a ring if the ray from it to the east crosses an odd number of edges.
#include "functions/region.h"

#include <bit>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/number.h"
#include "functions/box_tree.h"
#include "functions/planar.h"

namespace galley {
namespace {

using Form = Geometry::Form;

/// What a ray meets of some edges.
struct Crossings {
  bool is_odd = false;
  bool starts_on_edge = false;

  void add(Crossings other) { *this = {is_odd != other.is_odd, starts_on_edge || other.starts_on_edge}; }
  bool is_inside() const { return is_odd && !starts_on_edge; }
  bool is_outside() const { return !is_odd && !starts_on_edge; }
};

Position read_as(Position position, bool is_unwrapped) {
  if (is_unwrapped) position.longitude = unwrapped(position.longitude);
  return position;
}

/// For a position so near the line of the edge that doubles cannot tell its side.
[[gnu::cold]] Crossings meet_closely(Position a, Position b, Position from) {
  const bool spans = (a.latitude > from.latitude) != (b.latitude > from.latitude);
  if (from.longitude > std::max(a.longitude, b.longitude)) return {};
  if (from.longitude < std::min(a.longitude, b.longitude)) return {.is_odd = spans};
  const int side = side_of_line(a, b, from);
  return {spans && (side > 0) == (b.latitude > a.latitude), side == 0};
}

/// Of an edge that reaches the latitude of the ray. A vertex on the ray counts as south of it.
inline Crossings meet_edge(Position a, Position b, Position from) {
  constexpr double most_rounding = 1e-15;
  const double first = (a.longitude - from.longitude) * (b.latitude - from.latitude);
  const double second = (a.latitude - from.latitude) * (b.longitude - from.longitude);
  const double doubt = most_rounding * (std::abs(first) + std::abs(second)) + std::numeric_limits<double>::min();
  if (!(std::abs(first - second) > doubt)) return meet_closely(a, b, from);
  const int northward = int{b.latitude > from.latitude} - int{a.latitude > from.latitude};
  return {.is_odd = northward == 2 * int{first > second} - 1};
}

// Few edges reach the latitude. Finding them as bits spares a branch for each vertex that could not be foreseen.
Crossings meet_path(PathView path, Position from, bool is_unwrapped) {
  constexpr std::uint32_t most_edges = 63;
  Crossings crossings;
  for (std::uint32_t first = 0; first + 1 < path.size; first += most_edges) {
    const std::uint32_t edges = std::min(most_edges, path.size - 1 - first);
    std::uint64_t north = 0;
    double least_gap = infinity;
    for (std::uint32_t vertex = first + edges + 1; vertex-- > first;) {
      const double gap = from.latitude - path[vertex].latitude;
      north = north << 1 | std::bit_cast<std::uint64_t>(gap) >> 63;
      least_gap = std::min(least_gap, std::abs(gap));
    }
    std::uint64_t reaching = (north ^ north >> 1) & ((std::uint64_t{1} << edges) - 1);
    for (std::uint32_t edge = 0; least_gap == 0 && edge < edges; ++edge) {
      const bool ends_on_ray =
          path[first + edge].latitude == from.latitude || path[first + edge + 1].latitude == from.latitude;
      reaching |= std::uint64_t{ends_on_ray} << edge;
    }
    for (; reaching != 0; reaching &= reaching - 1) {
      const std::uint32_t vertex = first + std::countr_zero(reaching);
      crossings.add(meet_edge(read_as(path[vertex], is_unwrapped), read_as(path[vertex + 1], is_unwrapped), from));
    }
  }
  return crossings;
}

/// Empty if a coordinate is not finite.
BoundingBox box_of_path(PathView path, bool is_unwrapped) {
  BoundingBox box;
  bool is_finite = true;
  for (std::size_t vertex = 0; vertex < path.size; ++vertex) {
    const auto [x, y] = read_as(path[vertex], is_unwrapped);
    box = {std::min(box.west, x), std::min(box.south, y), std::max(box.east, x), std::max(box.north, y)};
    is_finite &= std::isfinite(x) && std::isfinite(y);
  }
  return is_finite ? box : BoundingBox();
}

/// Takes the polygons that cross the 180th meridian out of a collection, and says whether one covers the position.
bool covers_across_meridian(Geometry& geometry, Position position) {
  if (geometry.form == Form::polygon && !geometry.paths.empty() &&
      crosses_antimeridian(geometry.paths[0], geometry.paths[0].size())) {
    const std::string wkb = wkb_of(std::exchange(geometry, Geometry::polygon({})));
    return Region(wkb).covers(position);
  }
  return std::ranges::any_of(geometry.parts, [&](Geometry& part) { return covers_across_meridian(part, position); });
}

bool covers_in_general(std::string_view wkb, Position position) {
  try {
    Geometry geometry = parse_wkb(wkb);
    return covers_across_meridian(geometry, position) || planar_contains(geometry, Geometry::point(position));
  } catch (const Error&) {
    // What GEOS refuses has no interior.
    return false;
  }
}

}  // namespace

/// Stretches of successive edges, by their boxes.
class Region::Edges {
 public:
  explicit Edges(std::string_view wkb) {
    constexpr std::uint32_t stretch_edges = 24;
    std::array<std::vector<Tree::Box>, 2> boxes;
    std::uint32_t number = 0;
    for (RingReader reader(wkb); reader.next_polygon();) {
      bool crosses = false;
      for (const std::uint32_t outline = number; reader.has_ring(); ++number) {
        const PathView ring = reader.next_ring();
        if (number == outline) crosses = crosses_antimeridian(ring, ring.size);
        for (std::uint32_t first = 0; first + 1 < ring.size; first += stretch_edges) {
          const PathView path{ring.bytes + first * sizeof(Position), std::min(stretch_edges + 1, ring.size - first)};
          const BoundingBox box = box_of_path(path, crosses);
          boxes[crosses].push_back(
              {{box.west, box.south}, {box.east, box.north}, static_cast<std::uint32_t>(stretches_.size())});
          stretches_.push_back({path, number, outline, box.west, path[0].latitude, path[path.size - 1].latitude});
        }
      }
    }
    for (const bool crosses : {false, true}) trees_[crosses] = Tree(std::move(boxes[crosses]));
  }

  bool covers(Position position, bool is_unwrapped) const {
    const Position from = read_as(position, is_unwrapped);
    const Tree::Box ray({from.longitude, from.latitude}, {infinity, from.latitude}, 0);
    thread_local std::vector<std::uint32_t> met;
    met.clear();
    trees_[is_unwrapped].find({&ray, 1}, [](auto /*queries*/, std::span<const std::uint32_t> stretches) {
      met.append_range(stretches);
      return 0U;
    });
    std::ranges::sort(met);
    // The outline of the polygon that covers the position, unless one of its holes is yet to come.
    std::optional<std::uint32_t> around;
    for (auto next = met.begin(); next != met.end();) {
      const Stretch& first = stretches_[*next];
      if (around && *around != first.outline) break;
      Crossings crossings;
      for (; next != met.end() && stretches_[*next].ring == first.ring; ++next)
        crossings.add(stretches_[*next].meet(from, is_unwrapped));
      if (first.ring == first.outline && crossings.is_inside()) around = first.outline;
      if (first.ring != first.outline && !crossings.is_outside()) around.reset();
    }
    return around.has_value();
  }

 private:
  using Tree = BoxTree<2>;

  struct Stretch {
    PathView path;
    /// The number of its ring, and that of the polygon's first.
    std::uint32_t ring, outline;
    double west, first_latitude, last_latitude;

    /// If it is wholly to the east, its ends tell enough.
    Crossings meet(Position from, bool is_unwrapped) const {
      if (from.longitude >= west) return meet_path(path, from, is_unwrapped);
      return {.is_odd = (first_latitude > from.latitude) != (last_latitude > from.latitude)};
    }
  };

  std::vector<Stretch> stretches_;
  /// For the polygons that are read as they are, and for those that are unwrapped.
  std::array<Tree, 2> trees_;
};

Region::Region() = default;
Region::Region(Region&& other) noexcept = default;
Region& Region::operator=(Region&& other) noexcept = default;
Region::~Region() = default;

Region::Region(std::string_view wkb, std::vector<BoundingBox>* boxes) : wkb_(wkb) {
  const auto add = [boxes](const BoundingBox& box) {
    if (boxes && !box.is_empty()) boxes->push_back(box);
  };
  if (form_of(wkb) != Form::polygon && form_of(wkb) != Form::multi_polygon) {
    BoundingBox box = box_of(wkb);
    if (form_of(wkb) == Form::collection && box.east - box.west > 180)
      box = {-infinity, box.south, infinity, box.north};
    add(box);
    if (!box.is_empty()) method_ = Method::general;
    return;
  }
  for (RingReader reader(wkb); reader.next_polygon();) {
    for (bool is_outline = true; reader.has_ring(); is_outline = false) {
      const PathView ring = reader.next_ring();
      const BoundingBox box = box_of_path(ring, false);
      if (ring.size > 0 && (box.is_empty() || ring[0] != ring[ring.size - 1])) return;
      if (!is_outline) continue;
      if (box.east - box.west > 180 && crosses_antimeridian(ring, ring.size)) {
        may_cross_ = true;
        const BoundingBox eastern = box_of_path(ring, true);
        add(eastern);
        add({eastern.west - 360, eastern.south, eastern.east - 360, eastern.north});
      } else {
        add(box);
      }
    }
  }
  method_ = wkb.size() > most_scanned_bytes ? Method::index : Method::scan;
  if (method_ == Method::index) edges_ = std::make_unique<const Edges>(wkb);
}

bool Region::covers(Position position) const {
  if (method_ == Method::never || !std::isfinite(position.longitude) || !std::isfinite(position.latitude)) return false;
  if (method_ == Method::scan) return scan(position);
  if (method_ == Method::general) return covers_in_general(wkb_, position);
  return edges_->covers(position, false) || (may_cross_ && edges_->covers(position, true));
}

bool Region::scan(Position position) const {
  bool is_covered = false;
  for (RingReader reader(wkb_); reader.next_polygon();) {
    if (!reader.has_ring()) continue;
    const PathView outline = reader.next_ring();
    const bool crosses = may_cross_ && crosses_antimeridian(outline, outline.size);
    const Position from = read_as(position, crosses);
    bool is_inside = meet_path(outline, from, crosses).is_inside();
    while (reader.has_ring()) {
      const PathView hole = reader.next_ring();
      is_inside = is_inside && meet_path(hole, from, crosses).is_outside();
    }
    is_covered |= is_inside;
  }
  return is_covered;
}

}  // namespace galley
