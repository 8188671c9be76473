// The indexes for `covers_point`: of the shapes or of the positions, whichever are held.
#include <cmath>
#include <ranges>

#include "exec/spatial_index.h"
#include "functions/region.h"
#include "functions/sketches.h"

namespace galley {
namespace {

using PlaneTree = BoxTree<2>;
using PlaneBoxes = std::vector<PlaneTree::Box>;

void add_positions(const SpatialArguments& positions, std::size_t begin, std::size_t end, PlaneBoxes& boxes) {
  boxes.reserve(end - begin);
  for (auto row = static_cast<std::uint32_t>(begin); row < end; ++row) {
    const auto [x, y] = positions.position(row);
    if (!positions.has_null(row) && std::isfinite(x) && std::isfinite(y)) boxes.push_back({{x, y}, {x, y}, row});
  }
}

Sketches room_for_sketches(const SpatialArguments& shapes) {
  std::vector<std::uint32_t> words(shapes.rows());
  for (std::size_t row = 0; row < shapes.rows(); ++row)
    words[row] = shapes.has_null(row) ? 0 : Sketches::words_for(shapes.shape(row));
  return Sketches(words);
}

/// Sets the regions of these rows too, and any sketches.
void add_shapes(const SpatialArguments& shapes, std::size_t begin, std::size_t end, PlaneBoxes& boxes,
                std::span<Region> regions, Sketches* sketches = nullptr) {
  std::vector<BoundingBox> parts;
  for (auto row = static_cast<std::uint32_t>(begin); row < end; ++row) {
    if (shapes.has_null(row)) continue;
    parts.clear();
    regions[row] = Region(shapes.shape(row), &parts);
    if (sketches && parts.size() == 1) sketches->draw(row, shapes.shape(row), parts.front());
    for (const BoundingBox& part : parts) boxes.push_back({{part.west, part.south}, {part.east, part.north}, row});
  }
}

class HeldShapes final : public SpatialIndex {
 public:
  HeldShapes(const JoinShape& shape, const SpatialArguments& shapes, const ForEach& for_each)
      : shape_(shape),
        regions_(shapes.rows()),
        sketches_(room_for_sketches(shapes)),
        tree_(tree_of_rows<PlaneTree>(shapes.rows(), for_each,
                                      [&](std::size_t begin, std::size_t end, PlaneBoxes& boxes) {
                                        add_shapes(shapes, begin, end, boxes, regions_, &sketches_);
                                      })) {}

  void find(const Batch& probe, Findings& findings) const override {
    const SpatialArguments positions(shape_, shape_.probe, probe);
    PlaneBoxes queries;
    add_positions(positions, 0, probe.rows, queries);
    tree_.find(queries, [&](Rows rows, Rows candidates) {
      findings.check();
      for (const std::uint32_t candidate : candidates) sketches_.prefetch(candidate);
      for (const auto [row, candidate] : std::views::zip(rows, candidates)) {
        if (row < findings.first_open_row()) continue;
        const Position position = positions.position(row);
        const std::optional<bool> sketched = sketches_.covers(candidate, position);
        if (sketched ? *sketched : regions_[candidate].covers(position)) findings.add(row, candidate);
      }
      return findings.first_open_row();
    });
  }

 private:
  const JoinShape& shape_;
  std::vector<Region> regions_;
  Sketches sketches_;
  PlaneTree tree_;
};

class HeldPositions final : public SpatialIndex {
 public:
  HeldPositions(const JoinShape& shape, SpatialArguments positions, const ForEach& for_each)
      : shape_(shape),
        positions_(std::move(positions)),
        tree_(tree_of_rows<PlaneTree>(positions_.rows(), for_each,
                                      [&](std::size_t begin, std::size_t end, PlaneBoxes& boxes) {
                                        add_positions(positions_, begin, end, boxes);
                                      })) {}

  void find(const Batch& probe, Findings& findings) const override {
    const SpatialArguments shapes(shape_, shape_.probe, probe);
    std::vector<Region> regions(probe.rows);
    PlaneBoxes queries;
    add_shapes(shapes, 0, probe.rows, queries, regions);
    tree_.find(queries, [&](Rows rows, Rows candidates) {
      findings.check();
      for (const auto [row, candidate] : std::views::zip(rows, candidates)) {
        if (row >= findings.first_open_row() && regions[row].covers(positions_.position(candidate)))
          findings.add(row, candidate);
      }
      return findings.first_open_row();
    });
  }

 private:
  const JoinShape& shape_;
  SpatialArguments positions_;
  PlaneTree tree_;
};

}  // namespace

std::unique_ptr<const SpatialIndex> covering_index(const JoinShape& shape, SpatialArguments held,
                                                   const ForEach& for_each) {
  if (held.has_shapes()) return std::make_unique<HeldShapes>(shape, held, for_each);
  return std::make_unique<HeldPositions>(shape, std::move(held), for_each);
}

}  // namespace galley
