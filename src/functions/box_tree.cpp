#include "functions/box_tree.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <ranges>

namespace galley {
namespace {

using Numbers [[gnu::vector_size(16)]] = std::uint32_t;

/// The places of the ones in a byte.
struct Ones {
  std::array<std::uint8_t, 256> counts{};
  alignas(Numbers) std::array<std::array<std::uint32_t, 8>, 256> places{};
};

constexpr Ones ones = [] {
  Ones all;
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    for (std::uint32_t bit = 0; bit < 8; ++bit) {
      if (byte >> bit & 1) all.places[byte][all.counts[byte]++] = bit;
    }
  }
  return all;
}();

}  // namespace

template <std::size_t dimensions>
BoxTree<dimensions>::BoxTree(std::vector<Box> boxes, const ForEach& for_each) {
  if (boxes.empty()) return;
  constexpr std::size_t least_shared = 1 << 12;
  constexpr std::size_t most_parts = 64;
  std::vector<std::span<Box>> parts{boxes};
  while (parts.size() < most_parts && parts.front().size() > least_shared) {
    std::vector<std::span<Box>> halves(2 * parts.size());
    for_each(parts.size(), [&](std::size_t part) {
      const std::size_t middle = halve(parts[part]);
      halves[2 * part] = parts[part].first(middle);
      halves[2 * part + 1] = parts[part].subspan(middle);
    });
    parts = std::move(halves);
  }
  for_each(parts.size(), [&](std::size_t part) { arrange(parts[part]); });
  ids_.assign_range(boxes | std::views::transform(&Box::id));
  do {
    add_level(boxes);
  } while (boxes.size() > 1);
}

/// Cuts across the longest side, between two full subtrees. Returns the place of the cut.
template <std::size_t dimensions>
std::size_t BoxTree<dimensions>::halve(std::span<Box> boxes) {
  if (boxes.size() <= fanout) return boxes.size();
  std::size_t subtree = fanout;
  while (subtree * fanout < boxes.size()) subtree *= fanout;
  const std::size_t middle = (boxes.size() + subtree - 1) / subtree / 2 * subtree;

  const auto centre_on = [](std::size_t axis) {
    return [axis](const Box& box) { return box.low[axis] + box.high[axis]; };
  };
  std::array<float, dimensions> lengths{};
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    float least = std::numeric_limits<float>::max();
    float greatest = -least;
    for (const float centre : boxes | std::views::transform(centre_on(axis))) {
      least = std::min(least, centre);
      greatest = std::max(greatest, centre);
    }
    lengths[axis] = greatest - least;
  }
  const auto longest = static_cast<std::size_t>(std::ranges::max_element(lengths) - lengths.begin());
  std::ranges::nth_element(boxes, boxes.begin() + static_cast<std::ptrdiff_t>(middle), {}, centre_on(longest));
  return middle;
}

template <std::size_t dimensions>
void BoxTree<dimensions>::arrange(std::span<Box> boxes) {
  if (boxes.size() <= fanout) return;
  const std::size_t middle = halve(boxes);
  arrange(boxes.first(middle));
  arrange(boxes.subspan(middle));
}

/// Makes nodes of the boxes, and leaves the boxes of those nodes.
template <std::size_t dimensions>
void BoxTree<dimensions>::add_level(std::vector<Box>& boxes) {
  constexpr float none = std::numeric_limits<float>::quiet_NaN();
  std::vector<Node>& nodes = levels_.emplace_back((boxes.size() + fanout - 1) / fanout);
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    Box whole = boxes[index * fanout];
    for (std::size_t child = 0, at = index * fanout; child < fanout; ++child, ++at) {
      for (std::size_t axis = 0; axis < dimensions; ++axis) {
        const float low = at < boxes.size() ? boxes[at].low[axis] : none;
        const float high = at < boxes.size() ? boxes[at].high[axis] : none;
        nodes[index].low[axis][child / lanes][child % lanes] = low;
        nodes[index].high[axis][child / lanes][child % lanes] = high;
        whole.low[axis] = std::min(whole.low[axis], low);
        whole.high[axis] = std::max(whole.high[axis], high);
      }
    }
    boxes[index] = whole;
  }
  boxes.resize(nodes.size());
}

template <std::size_t dimensions>
inline unsigned BoxTree<dimensions>::Node::touching(const Box& box) const {
  Numbers bits{};
  for (std::size_t half = 0; half < fanout / lanes; ++half) {
    Numbers touches = Numbers{1, 2, 4, 8} << lanes * half;
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
      touches &= std::bit_cast<Numbers>(low[axis][half] <= box.high[axis]);
      touches &= std::bit_cast<Numbers>(high[axis][half] >= box.low[axis]);
    }
    bits |= touches;
  }
  bits |= __builtin_shufflevector(bits, bits, 2, 3, 0, 1);
  return bits[0] | bits[1];
}

template <std::size_t dimensions>
inline auto BoxTree<dimensions>::Node::squared_distances(const Box& point) const -> std::array<float, fanout> {
  std::array<float, fanout> all;
  for (std::size_t half = 0; half < fanout / lanes; ++half) {
    Lanes squares{};
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
      const Lanes before = low[axis][half] - point.low[axis];
      const Lanes after = point.low[axis] - high[axis][half];
      const Lanes signed_gap = before > after ? before : after;
      const Lanes gap = signed_gap < 0 ? Lanes{} : signed_gap;
      squares += gap * gap;
    }
    std::memcpy(&all[half * lanes], &squares, sizeof squares);
  }
  return all;
}

/// Takes many queries down one level at a time. So nothing branches on a comparison, and loads of nodes overlap.
template <std::size_t dimensions>
class BoxTree<dimensions>::Search {
 public:
  static constexpr std::size_t step = 128;

  Search(const BoxTree& tree, std::span<const Box> queries, const OnTouching& on_touching)
      : tree_(tree), queries_(queries), on_touching_(on_touching) {}

  /// For each of some queries, by their places, a node of this level.
  void open(std::size_t level, std::span<const std::uint32_t> places, const std::uint32_t* nodes) {
    const Node* const level_nodes = tree_.levels_[level].data();
    const Box* const queries = queries_.data();
    std::array<std::uint32_t, step + fanout> next_places, children;
    for (std::size_t at = 0; at < places.size();) {
      std::size_t count = 0;
      for (const std::uint32_t least_wanted = least_wanted_; at < places.size() && count < room_; ++at) {
        const Box& query = queries[places[at]];
        if (query.id < least_wanted) continue;
        const unsigned touched = level_nodes[nodes[at]].touching(query);
        const Numbers place = Numbers{} + places[at];
        const auto first_child = static_cast<std::uint32_t>(nodes[at] * fanout);
        for (std::size_t lane = 0; lane < fanout; lane += lanes) {
          Numbers some;
          std::memcpy(&some, &ones.places[touched][lane], sizeof some);
          some += first_child;
          std::memcpy(&children[count + lane], &some, sizeof some);
          std::memcpy(&next_places[count + lane], &place, sizeof place);
        }
        count += ones.counts[touched];
      }
      if (level > 0) {
        for (const std::uint32_t child : std::span(children).first(count)) tree_.levels_[level - 1][child].prefetch();
        open(level - 1, {next_places.data(), count}, children.data());
      } else if (count > 0) {
        report({next_places.data(), count}, {children.data(), count});
      }
    }
  }

 private:
  void report(std::span<std::uint32_t> places, std::span<std::uint32_t> boxes) {
    for (std::uint32_t& place : places) place = queries_[place].id;
    for (std::uint32_t& box : boxes) box = tree_.ids_[box];
    least_wanted_ = on_touching_(places, boxes);
    // While queries touch many boxes and want just one, to open nodes ahead is a waste.
    const bool was_wasted =
        places.size() >= fanout && places[places.size() - fanout] == places.back() && least_wanted_ > places.back();
    room_ = was_wasted ? fanout : step;
  }

  const BoxTree& tree_;
  std::span<const Box> queries_;
  const OnTouching& on_touching_;
  std::uint32_t least_wanted_ = 0;
  std::size_t room_ = step;
};

template <std::size_t dimensions>
void BoxTree<dimensions>::find(std::span<const Box> queries, const OnTouching& on_touching) const {
  if (levels_.empty()) return;
  static constexpr std::array<std::uint32_t, Search::step> roots{};
  std::array<std::uint32_t, Search::step> places;
  Search search(*this, queries, on_touching);
  for (std::size_t first = 0; first < queries.size(); first += Search::step) {
    const std::span some = std::span(places).first(std::min(Search::step, queries.size() - first));
    std::ranges::iota(some, static_cast<std::uint32_t>(first));
    search.open(levels_.size() - 1, some, roots.data());
  }
}

template <std::size_t dimensions>
void BoxTree<dimensions>::find_near(const Point& point, double reach, std::vector<Lead>& leads,
                                    const std::function<double(std::uint32_t)>& visit) const {
  if (levels_.empty()) return;
  const Box from(point, point, 0);
  // More than floats can be off, in the point, in a box within reach, and in the sum.
  const double size = std::ranges::max(point | std::views::transform([](double x) { return std::abs(x); }));
  const auto limit_for = [size](double length) {
    const double generous = length + (size + length) * 8 * std::numeric_limits<float>::epsilon();
    return generous * generous;
  };
  double limit = limit_for(reach);
  // Opens a node, and then at once its nearest child, down to a box. So the reach shrinks before the others are
  // weighed.
  const auto dive = [&](std::uint32_t level, std::uint32_t node) {
    for (;; --level) {
      const std::array squares = levels_[level][node].squared_distances(from);
      std::uint32_t nearest = 0;
      for (std::uint32_t child = 1; child < fanout; ++child)
        nearest = squares[child] < squares[nearest] ? child : nearest;
      if (!(squares[nearest] <= limit)) return;
      const auto first_child = static_cast<std::uint32_t>(node * fanout);
      if (level == 0) {
        for (std::uint32_t step = 0; step < fanout; ++step) {
          if (squares[nearest ^ step] <= limit) limit = limit_for(visit(ids_[first_child + (nearest ^ step)]));
        }
        return;
      }
      node = first_child + nearest;
      levels_[level - 1][node].prefetch();
      for (std::uint32_t step = 1; step < fanout; ++step)
        leads.push_back({squares[nearest ^ step], level - 1, first_child + (nearest ^ step)});
    }
  };
  leads.assign(1, {0, static_cast<std::uint32_t>(levels_.size() - 1), 0});
  while (!leads.empty() && leads.front().squared_distance <= limit) {
    std::ranges::pop_heap(leads, std::greater(), &Lead::squared_distance);
    const Lead lead = leads.back();
    leads.pop_back();
    const auto known = std::ssize(leads);
    dive(lead.level, lead.node);
    auto end = leads.begin() + known;
    for (const Lead found : std::ranges::subrange(end, leads.end())) {
      if (!(found.squared_distance <= limit)) continue;
      *end++ = found;
      std::ranges::push_heap(leads.begin(), end, std::greater(), &Lead::squared_distance);
    }
    leads.erase(end, leads.end());
  }
}

template class BoxTree<2>;
template class BoxTree<3>;

}  // namespace galley
