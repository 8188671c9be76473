#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

namespace galley {

/// Calls `work` for 0 to `count` - 1, on any threads.
using ForEach = std::function<void(std::size_t count, const std::function<void(std::size_t)>& work)>;

inline void in_turn(std::size_t count, const std::function<void(std::size_t)>& work) {
  for (std::size_t index = 0; index < count; ++index) work(index);
}

/// A packed R-tree that never changes, in two or three dimensions. Its coordinates are floats. Rounding never reverses
/// two numbers, so boxes that touch still do.
template <std::size_t dimensions>
class BoxTree {
 public:
  using Point = std::array<double, dimensions>;

  struct Box {
    Box() = default;
    /// No coordinate is NaN.
    Box(const Point& least, const Point& greatest, std::uint32_t id) : id(id) {
      static constexpr double most = std::numeric_limits<float>::max();
      const auto rounded = [](double number) { return static_cast<float>(std::min(std::max(number, -most), most)); };
      std::ranges::transform(least, low.begin(), rounded);
      std::ranges::transform(greatest, high.begin(), rounded);
    }

    std::array<float, dimensions> low, high;
    std::uint32_t id;
  };

  /// Takes the ids of some queries and of the boxes that they touch, pair by pair. Returns the least id of a query that
  /// is still of interest.
  using OnTouching =
      std::function<std::uint32_t(std::span<const std::uint32_t> queries, std::span<const std::uint32_t> boxes)>;

  /// The most memory that a box takes, even while the tree is made.
  static constexpr std::size_t bytes_for_each = 3 * sizeof(Box);

  BoxTree() = default;
  explicit BoxTree(std::vector<Box> boxes, const ForEach& for_each = in_turn);

  /// The ids of the queries never descend, and pairs come in their order.
  void find(std::span<const Box> queries, const OnTouching& on_touching) const;

  /// A node that a search has yet to open.
  struct Lead {
    float squared_distance;
    std::uint32_t level, node;
  };

  /// Visits the boxes that may be within `reach` of a point, those of the nearest nodes first. `visit` takes an id and
  /// returns the reach from then on. `leads` is scratch space.
  void find_near(const Point& point, double reach, std::vector<Lead>& leads,
                 const std::function<double(std::uint32_t)>& visit) const;

 private:
  static constexpr std::size_t fanout = 8;
  using Lanes [[gnu::vector_size(16)]] = float;
  static constexpr std::size_t lanes = sizeof(Lanes) / sizeof(float);

  /// The boxes of the children, NaN where there is none. Those of node n are numbered from `fanout` * n.
  struct alignas(64) Node {
    Lanes low[dimensions][fanout / lanes], high[dimensions][fanout / lanes];

    /// A bit for each child.
    unsigned touching(const Box& box) const;
    /// From a point to each child.
    std::array<float, fanout> squared_distances(const Box& point) const;
    void prefetch() const {
      for (std::size_t at = 0; at < sizeof(Node); at += alignof(Node))
        __builtin_prefetch(reinterpret_cast<const char*>(this) + at);
    }
  };

  class Search;

  static std::size_t halve(std::span<Box> boxes);
  static void arrange(std::span<Box> boxes);
  void add_level(std::vector<Box>& boxes);

  /// From the leaves up to the root.
  std::vector<std::vector<Node>> levels_;
  std::vector<std::uint32_t> ids_;
};

}  // namespace galley
