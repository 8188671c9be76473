#include "exec/spatial_index.h"

#include <ranges>

#include "functions/chords.h"
#include "functions/region.h"

namespace galley {

Findings::Findings(const Job& job, const JoinShape& shape, std::function<void(Rows, Rows)> deliver)
    : job_(job),
      deliver_(std::move(deliver)),
      room_(job.settings().batch_rows),
      needs_only_one_(!shape.join.gives_right() && shape.probe.is_left && !shape.condition),
      are_ranked_(shape.join.nearest) {}

void Findings::start() {
  probe_.clear();
  build_.clear();
  row_start_ = first_open_row_ = 0;
}

void Findings::finish() {
  end_row();
  deliver(probe_.size());
}

void Findings::order_partners() {
  const std::span partners = std::span(build_).subspan(row_start_);
  std::ranges::sort(partners);
  build_.resize(build_.size() - std::ranges::unique(partners).size());
  probe_.resize(build_.size());
}

void Findings::deliver(std::size_t count) {
  for (std::size_t first = 0; first < count; first += room_) {
    const std::size_t size = std::min(room_, count - first);
    deliver_({&probe_[first], size}, {&build_[first], size});
  }
  for (auto* rows : {&probe_, &build_}) rows->erase(rows->begin(), rows->begin() + static_cast<std::ptrdiff_t>(count));
}

std::size_t SpatialIndex::bytes_for(const JoinShape& shape, std::size_t rows) {
  if (!shape.spatial) return 0;
  return rows * (shape.spatial->call->means(Meaning::covers_point)
                     ? BoxTree<2>::bytes_for_each + sizeof(Region) + 2 * sizeof(std::uint32_t)
                     : BoxTree<3>::bytes_for_each + sizeof(Geocentric) + sizeof(Reach));
}

// A polygon has a sketch or an index of its edges. Each part of any has boxes.
std::size_t SpatialIndex::bytes_for_shapes(const JoinShape& shape, const Batch& rows) {
  if (!shape.spatial || !shape.spatial->call->means(Meaning::covers_point)) return 0;
  const SpatialArguments arguments(shape, shape.build, rows);
  std::size_t bytes = 0;
  for (std::size_t row = 0; arguments.has_shapes() && row < rows.rows; ++row) {
    if (arguments.has_null(row)) continue;
    const std::string_view wkb = arguments.shape(row);
    bytes += form_of(wkb) == Geometry::Form::multi_polygon ? wkb.size() : wkb.size() / 2;
  }
  return bytes;
}

std::unique_ptr<const SpatialIndex> SpatialIndex::of(Job* job, const JoinShape& shape, const Batch& rows) {
  const ForEach for_each = [job](std::size_t count, const std::function<void(std::size_t)>& work) {
    return job && count > 1 ? job->parallel_for(count, work) : in_turn(count, work);
  };
  const auto make = shape.spatial->call->means(Meaning::covers_point) ? covering_index : distance_index;
  return make(shape, SpatialArguments(shape, shape.build, rows), for_each);
}

SpatialArguments::SpatialArguments(const JoinShape& shape, const JoinShape::Side& side, const Batch& rows)
    : rows_(rows.rows) {
  constexpr std::size_t place_of_metres = 4;
  for (std::size_t place = 0; place < shape.spatial->is_left.size(); ++place) {
    const Expr& argument = *shape.spatial->call->arguments[place];
    const bool is_left =
        place == place_of_metres && argument.is_constant() ? shape.probe.is_left : shape.spatial->is_left[place];
    if (is_left != side.is_left) continue;
    vectors_.push_back(argument.is_constant() ? Vector::repeating(argument.type.kind, argument.value, rows.rows)
                                              : rows.columns[place_of(argument.column, side.node.columns)]);
    may_have_null_ |= vectors_.back().validity() != nullptr;
  }
}

}  // namespace galley
