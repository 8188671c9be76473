// The index for `within_distance`. Its boxes are in space, where the poles and the 180th meridian are like any place.
#include <cmath>
#include <ranges>

#include "exec/spatial_index.h"
#include "functions/chords.h"
#include "functions/geodesy.h"

namespace galley {
namespace {

using SpaceTree = BoxTree<3>;
using SpaceBoxes = std::vector<SpaceTree::Box>;

/// The positions of one side, and their reaches if it has the distance.
struct Spots {
  explicit Spots(SpatialArguments given)
      : arguments(std::move(given)),
        centres(arguments.rows()),
        reaches(arguments.has_metres() ? arguments.rows() : 0) {}

  /// Works out these rows, and adds a box for each that can have a partner.
  void add(std::size_t begin, std::size_t end, SpaceBoxes& boxes) {
    boxes.reserve(end - begin);
    Reach reach(0);
    for (auto row = static_cast<std::uint32_t>(begin); row < end; ++row) {
      const std::optional<Geocentric> centre = geocentric(arguments.position(row));
      const double metres = reaches.empty() ? 0 : arguments.metres(row);
      if (!centre || !(metres >= 0) || arguments.has_null(row)) continue;
      if (metres != reach.metres) reach = Reach(metres);
      if (!reaches.empty()) reaches[row] = reach;
      const auto [x, y, z] = centres[row] = *centre;
      const double half = reach.possible_chord;
      boxes.push_back({{x - half, y - half, z - half}, {x + half, y + half, z + half}, row});
    }
  }

  SpatialArguments arguments;
  std::vector<Geocentric> centres;
  std::vector<Reach> reaches;
};

/// One thread's search for the nearest of the held positions. It goes by chords, and asks for geodesics only where
/// those could give another order.
class NearestSearch {
 public:
  NearestSearch(const Spots& held, const SpaceTree& tree, std::size_t count)
      : held_(held), tree_(tree), count_(count) {}

  void find(const Spots& probe, std::uint32_t row, Findings& findings) {
    const Reach& reach = probe.reaches[row];
    gather(probe.centres[row], reach.possible_chord);
    const auto is_close = [](const Candidate& a, const Candidate& b) { return b.length <= rival_chord(a.length); };
    if (!candidates_.empty() && (candidates_.back().length >= reach.sure_chord ||
                                 std::ranges::adjacent_find(candidates_, is_close) != candidates_.end())) {
      measure(probe.arguments.position(row), reach.metres);
    }
    for (const Candidate& candidate : candidates_ | std::views::take(count_)) findings.add(row, candidate.row);
  }

 private:
  struct Candidate {
    /// The chord, and once measured the geodesic.
    double length;
    std::uint32_t row;

    auto operator<=>(const Candidate&) const = default;
  };

  /// All that can be among the nearest, by ascending chord.
  void gather(const Geocentric& centre, double limit) {
    candidates_.clear();
    shortest_.clear();
    const auto visit = [&](std::uint32_t row) {
      const double chord = std::sqrt(squared_chord(centre, held_.centres[row]));
      if (chord > limit) return limit;
      candidates_.push_back({chord, row});
      shortest_.push_back(chord);
      std::ranges::push_heap(shortest_);
      if (shortest_.size() > count_) {
        std::ranges::pop_heap(shortest_);
        shortest_.pop_back();
      }
      if (shortest_.size() == count_) limit = std::min(limit, rival_chord(shortest_.front()));
      return limit;
    };
    tree_.find_near(centre, limit, leads_, std::cref(visit));
    std::erase_if(candidates_, [&](const Candidate& candidate) { return candidate.length > limit; });
    std::ranges::sort(candidates_);
  }

  void measure(Position from, double most_metres) {
    // Many places can share one position.
    std::optional<Position> last;
    double metres = 0;
    for (Candidate& candidate : candidates_) {
      const Position to = held_.arguments.position(candidate.row);
      if (std::exchange(last, to) != to) metres = metres_between(from, to);
      candidate.length = metres;
    }
    std::erase_if(candidates_, [&](const Candidate& candidate) { return candidate.length > most_metres; });
    std::ranges::sort(candidates_);
  }

  const Spots& held_;
  const SpaceTree& tree_;
  std::size_t count_;
  std::vector<Candidate> candidates_;
  /// A heap of the `count_` shortest chords so far.
  std::vector<double> shortest_;
  std::vector<SpaceTree::Lead> leads_;
};

class DistanceIndex final : public SpatialIndex {
 public:
  DistanceIndex(const JoinShape& shape, SpatialArguments held, const ForEach& for_each)
      : shape_(shape),
        held_(std::move(held)),
        tree_(tree_of_rows<SpaceTree>(held_.arguments.rows(), for_each, std::bind_front(&Spots::add, &held_))) {
    require(!shape.join.nearest || (shape.probe.is_left && held_.reaches.empty()),
            "the nearest partners are held, and do not have the distance");
  }

  void find(const Batch& rows, Findings& findings) const override {
    Spots probe({shape_, shape_.probe, rows});
    SpaceBoxes queries;
    probe.add(0, rows.rows, queries);
    if (!shape_.join.nearest) return find_all(probe, queries, findings);
    NearestSearch search(held_, tree_, shape_.join.nearest->count);
    for (const SpaceTree::Box& query : queries) {
      findings.check();
      search.find(probe, query.id, findings);
    }
  }

 private:
  void find_all(const Spots& probe, const SpaceBoxes& queries, Findings& findings) const {
    tree_.find(queries, [&](Rows rows, Rows candidates) {
      findings.check();
      for (const std::uint32_t candidate : candidates) __builtin_prefetch(&held_.centres[candidate]);
      for (const auto [row, candidate] : std::views::zip(rows, candidates)) {
        if (row < findings.first_open_row()) continue;
        const Reach& reach = probe.reaches.empty() ? held_.reaches[candidate] : probe.reaches[row];
        const auto measure = [&] {
          return metres_between(probe.arguments.position(row), held_.arguments.position(candidate));
        };
        if (reach.holds(squared_chord(probe.centres[row], held_.centres[candidate]), measure))
          findings.add(row, candidate);
      }
      return findings.first_open_row();
    });
  }

  const JoinShape& shape_;
  Spots held_;
  SpaceTree tree_;
};

}  // namespace

std::unique_ptr<const SpatialIndex> distance_index(const JoinShape& shape, SpatialArguments held,
                                                   const ForEach& for_each) {
  return std::make_unique<DistanceIndex>(shape, std::move(held), for_each);
}

}  // namespace galley
