#pragma once

#include <optional>

#include "data/geometry.h"

namespace galley {

/// The outlines of small polygons on grids of 15 bits, side by side. A sketch has a quarter of its polygon's bytes, so
/// that many fit the caches, and it decides all positions but those within a step of the grid from an edge.
class Sketches {
 public:
  /// The words that the sketch of a geometry in plain WKB takes. Only a small Polygon has one.
  static std::uint32_t words_for(std::string_view wkb);

  Sketches() = default;
  /// Room for sketches of so many words each.
  explicit Sketches(const std::vector<std::uint32_t>& words);

  /// Of a geometry whose `Region` has just this box. Threads may draw different ones at once.
  void draw(std::size_t number, std::string_view wkb, const BoundingBox& box);

  /// What the `Region` would say of a finite position, if the sketch can tell.
  std::optional<bool> covers(std::size_t number, Position position) const;

  /// Starts to load what `covers` reads first.
  void prefetch(std::size_t number) const {
    constexpr std::size_t words_in_line = 16;
    for (std::size_t line = 0; line < 3; ++line) __builtin_prefetch(&words_[starts_[number] + line * words_in_line]);
  }

 private:
  /// One more than there are sketches.
  std::vector<std::uint32_t> starts_;
  std::vector<std::int32_t> words_;
};

}  // namespace galley
