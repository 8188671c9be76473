#include "operations/track_packing.h"

#include <algorithm>
#include <numeric>

#include "data/ordering.h"
#include "data/recipes.h"
#include "data/serialization.h"
#include "data/spatial.h"
#include "functions/accumulators.h"
#include "functions/operators.h"
#include "spi/scalar.h"

namespace galley {
namespace {

/// So many boxed points stay in the cache on their way through the later steps.
constexpr std::size_t points_in_batch = 512;

#pragma pack(push, 4)
/// The point's values follow it.
struct PointHeader {
  double time, latitude, longitude;
  std::uint32_t value_bytes;
};
#pragma pack(pop)

void check_size(std::size_t bytes) {
  if (bytes <= max_text_bytes) return;
  throw Error(Code::limit, "the points of one track take more than {} bytes", max_text_bytes)
      .hint("list fewer columns with POINT (...), or give a user id that tells the days apart");
}

/// It only notes what comes, so a row touches no memory of its group until all are sorted out at once.
class Gatherer final : public Accumulator {
 public:
  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    merge(groups, count, arguments[0]);
  }

  void merge(Rows groups, std::size_t count, const Vector& states) override {
    count_ = count;
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const std::string_view bytes = arena_.copy(states.cells<std::string_view>()[row]);
      pieces_.push_back({bytes.data(), static_cast<std::uint32_t>(bytes.size()), groups[row]});
    }
  }

  Vector state() override {
    std::vector<std::size_t> ends(count_ + 1);
    for (const Piece& piece : pieces_) ends[piece.group] += piece.size;
    check_size(std::ranges::max(ends));
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0UZ);
    const auto block = std::make_shared_for_overwrite<char[]>(ends.back());
    VectorWriter<std::string_view> out(count_);
    for (std::size_t group = 0; group < count_; ++group)
      out[group] = {block.get() + ends[group], block.get() + ends[group + 1]};
    for (const Piece& piece : pieces_) {
      copy_text(block.get() + ends[piece.group], {piece.bytes, piece.size});
      ends[piece.group] += piece.size;
    }
    out.keep(block);
    return out.finish();
  }

  Vector finish() override { return state(); }
  std::size_t bytes() const override { return arena_.bytes() + pieces_.capacity() * sizeof(Piece); }

 private:
  struct Piece {
    const char* bytes;
    std::uint32_t size, group;
  };

  TextArena arena_;
  std::vector<Piece> pieces_;
  std::size_t count_ = 0;
};

struct Earliest {
  struct State {
    double time = std::numeric_limits<double>::quiet_NaN();
  };

  void add(State& state, double time) const { state.time = std::min(state.time, time, is_less<double>); }
  void merge(State& state, const State& later) const { add(state, later.time); }
  std::optional<double> finish(const State& state) const { return state.time; }
};

struct PackedPoint {
  double time;
  Position position;
  std::string_view values;
};

std::vector<PackedPoint> points_by_time(std::string_view bytes) {
  std::vector<PackedPoint> points;
  while (!bytes.empty()) {
    PointHeader header{};
    std::memcpy(&header, bytes.data(), sizeof header);
    points.push_back({header.time,
                      {.longitude = header.longitude, .latitude = header.latitude},
                      bytes.substr(sizeof header, header.value_bytes)});
    bytes.remove_prefix(sizeof header + header.value_bytes);
  }
  std::ranges::stable_sort(points, [](const auto& a, const auto& b) { return is_less(a.time, b.time); });
  return points;
}

Value boxed_point(const PointLayout& layout, PackedPoint point, const Value& user, const Value& segment_id) {
  using Source = PointLayout::Source;
  Record attributes;
  attributes.reserve(layout.attributes.size());
  for (const auto& [name, source] : layout.attributes) {
    attributes.put(name, source == Source::packed      ? read_serialized_value(point.values)
                         : source == Source::time      ? Value(point.time)
                         : source == Source::latitude  ? Value(point.position.latitude)
                         : source == Source::longitude ? Value(point.position.longitude)
                         : source == Source::user      ? user
                                                       : segment_id);
  }
  return make_point({point.position}, std::move(attributes));
}

Value boxed_segments(const PointLayout& layout, std::span<const PackedPoint> points, const Value& user) {
  std::vector<Value> segments;
  Value segment_id;
  for (PackedPoint point : points) {
    const Value own_id = layout.has_segment_ids ? read_serialized_value(point.values) : Value();
    if (segments.empty() || !same_value(own_id, segment_id)) {
      segment_id = own_id;
      Record attributes;
      attributes.put(user_attribute, user);
      if (layout.has_segment_ids) attributes.put(segment_attribute, segment_id);
      segments.push_back(make_segment({}, std::move(attributes)));
    }
    segments.back().members().geometry.items().push_back(boxed_point(layout, point, user, segment_id));
  }
  return Value::array(std::move(segments));
}

}  // namespace

const FunctionPtr& pack_point() {
  return kernels::once([] {
    const auto pack = [bytes = std::string()](double time, double latitude, double longitude, TextArena& arena,
                                              std::span<const Value> values) mutable {
      bytes.resize(sizeof(PointHeader));
      for (const Value& value : values) append_serialized(bytes, value);
      check_size(bytes.size());
      const PointHeader header{time, latitude, longitude,
                               static_cast<std::uint32_t>(bytes.size() - sizeof(PointHeader))};
      std::memcpy(bytes.data(), &header, sizeof header);
      return arena.copy(bytes);
    };
    return with_recipe(scalar({.name = "pack_point", .effect = Effect::may_fail}, pack), pack_point);
  });
}

const AggregatePtr& gather_points() {
  static const auto function = std::make_shared<const AggregateFunction>(
      "gather_points", Type{Kind::string, false}, Kind::string, AggregateFunction::Meaning::ordered,
      [] { return std::make_unique<Gatherer>(); });
  return function;
}

const AggregatePtr& earliest_time() {
  static const AggregatePtr function =
      with_recipe(kernels::folding("earliest", {Kind::float64, false}, Earliest()), earliest_time);
  return function;
}

TableFunctionPtr unpack_track(PointLayout layout) {
  TableFunction function{.name = "unpack_track",
                         .columns = {{"user", {Kind::string, false}}, {"segments", {Kind::any, false}}},
                         .usual_rows = 1};
  function.run = [layout](std::span<const Vector> arguments, std::size_t rows, std::size_t most_rows,
                          const TableFunction::Emit& emit) {
    for (std::uint32_t row = 0; row < rows;) {
      std::vector<std::uint32_t> sources;
      std::vector<Value> tracks;
      for (std::size_t count = 0; row < rows && count < points_in_batch && tracks.size() < most_rows; ++row) {
        const std::vector<PackedPoint> points = points_by_time(arguments[1].cells<std::string_view>()[row]);
        tracks.push_back(boxed_segments(layout, points, Value(arguments[0].cells<std::string_view>()[row])));
        sources.push_back(row);
        count += points.size();
      }
      emit({take(arguments[0], sources), vector_of(Kind::any, tracks)}, sources);
    }
  };
  return with_recipe(std::make_shared<const TableFunction>(std::move(function)), unpack_track, std::move(layout));
}

}  // namespace galley
