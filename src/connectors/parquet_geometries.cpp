#include "connectors/parquet_geometries.h"

#include <parquet/geospatial/statistics.h>
#include <parquet/statistics.h>

#include <bit>
#include <cmath>

namespace galley {
namespace {

using Form = Geometry::Form;

/// Tells the usual WKB, which can be used where it lies, without building its geometry.
class PlainWkb {
 public:
  static bool holds(std::string_view wkb) {
    PlainWkb reader(wkb);
    const std::uint32_t form = reader.header();
    if (form <= std::to_underlying(Form::polygon)) return reader.skip_content(form) && reader.rest_.empty();
    if (form >= std::to_underlying(Form::collection)) return false;
    constexpr std::uint32_t multi = std::to_underlying(Form::multi_point) - std::to_underlying(Form::point);
    std::uint32_t parts = reader.count();
    if (parts == 0) return false;
    while (parts > 0 && reader.header() == form - multi && reader.skip_content(form - multi)) --parts;
    return parts == 0 && reader.rest_.empty();
  }

 private:
  explicit PlainWkb(std::string_view wkb) : rest_(wkb) {}

  bool skip(std::size_t bytes) {
    if (bytes == 0 || bytes > rest_.size()) return false;
    rest_.remove_prefix(bytes);
    return true;
  }

  /// Zero at the end.
  std::uint32_t count() {
    std::uint32_t number = 0;
    if (const char* const at = rest_.data(); skip(sizeof number)) std::memcpy(&number, at, sizeof number);
    return number;
  }

  std::uint32_t header() { return rest_.starts_with('\1') && skip(1) ? count() : 0; }

  /// False for anything that is empty too, as that has several spellings.
  bool skip_content(std::uint32_t form) {
    if (form == std::to_underlying(Form::point)) {
      const char* const start = rest_.data();
      return skip(sizeof(Position)) && !std::isnan(PathView{start, 1}[0].longitude);
    }
    std::uint32_t paths = form == std::to_underlying(Form::line) ? 1 : 0;
    if (form == std::to_underlying(Form::polygon)) paths = count();
    if (paths == 0) return false;
    while (paths > 0 && skip(count() * sizeof(Position))) --paths;
    return paths == 0;
  }

  std::string_view rest_;
};

/// Of WKB that is known to be well formed. ISO adds thousands to the form, and PostGIS sets the two highest bits.
bool has_heights(std::string_view wkb) {
  std::uint32_t code = 0;
  std::memcpy(&code, wkb.data() + 1, sizeof code);
  if (wkb.front() == 0) code = std::byteswap(code);
  constexpr std::uint32_t has_srid = 1U << 29;
  return (code & ~has_srid) > std::to_underlying(Form::collection);
}

class GeometryField final : public ParquetFieldReader {
 public:
  GeometryField(std::unique_ptr<ParquetFieldReader> stored, const ParquetTable::Column& column)
      : stored_(std::move(stored)), warn_of_heights_(column.geo->warn_of_heights) {
    const SqlType type = column.type;
    if (!type.is_nested()) return;
    if (type.members().size() > 2) warn_of_heights_();
    x_ = *find_member(type.members(), "x");
    y_ = *find_member(type.members(), "y");
  }

  std::size_t seek(std::size_t row) override { return stored_->seek(row); }
  void load() override { stored_->load(); }

  Vector read(Selection rows) override {
    const Vector stored = stored_->read(rows);
    VectorWriter<std::string_view> out(rows.count);
    out.keep_texts_of(stored);
    for (std::size_t i = 0; i < rows.count; ++i) try {
        if (stored.is_null(i)) {
          out.set_null(i);
        } else if (stored.kind() == Kind::string) {
          const std::string_view wkb = stored.cells<std::string_view>()[i];
          out[i] = PlainWkb::holds(wkb) ? wkb : out.arena().copy(made_plain(wkb));
        } else {
          out[i] = point_of(stored.cells<Value>()[i].items(), out.arena());
        }
      } catch (Error& error) {
        error.on_row(rows[i]);
        throw;
      }
    return out.finish();
  }

 private:
  std::string made_plain(std::string_view wkb) {
    std::string plain = wkb_of(parse_wkb(wkb));
    if (warn_of_heights_ && has_heights(wkb)) std::exchange(warn_of_heights_, nullptr)();
    return plain;
  }

  std::string_view point_of(std::span<const Value> fields, TextArena& arena) const {
    const auto coordinate = [&](std::size_t place) {
      return fields[place].is_null() ? NAN : fields[place].as_double();
    };
    return wkb_of_point({.longitude = coordinate(x_), .latitude = coordinate(y_)}, arena);
  }

  std::unique_ptr<ParquetFieldReader> stored_;
  /// Empty once it was called.
  std::function<void()> warn_of_heights_;
  std::size_t x_ = 0, y_ = 0;
};

/// NaN if it is not known.
double coordinate_bound(const ParquetTable::RowGroup& group, int leaf, bool is_greatest) {
  const auto statistics = group.chunk(leaf)->statistics();
  if (!statistics || !statistics->HasMinMax()) return NAN;
  if (const auto* doubles = dynamic_cast<const parquet::DoubleStatistics*>(statistics.get())) {
    return is_greatest ? doubles->max() : doubles->min();
  }
  const auto* floats = dynamic_cast<const parquet::FloatStatistics*>(statistics.get());
  if (!floats) return NAN;
  // Not every writer rounds outwards.
  return is_greatest ? std::nextafter(floats->max(), INFINITY) : std::nextafter(floats->min(), -INFINITY);
}

std::optional<BoundingBox> box_of_group(const ParquetTable::RowGroup& group, const ParquetTable::Column& column) try {
  if (const auto& leaves = column.geo->box_leaves) {
    const BoundingBox box{coordinate_bound(group, (*leaves)[0], false), coordinate_bound(group, (*leaves)[1], false),
                          coordinate_bound(group, (*leaves)[2], true), coordinate_bound(group, (*leaves)[3], true)};
    if (!box.is_empty()) return box;
  }
  if (const auto own = group.chunk(column.leaf)->geo_statistics(); own && own->is_valid()) {
    const BoundingBox box{own->lower_bound()[0], own->lower_bound()[1], own->upper_bound()[0], own->upper_bound()[1]};
    if (own->dimension_valid()[0] && own->dimension_valid()[1] && !box.is_empty()) return box;
  }
  return column.geo->box;
} catch (const std::exception&) {
  // The rows can be read without their statistics.
  return std::nullopt;
}

}  // namespace

std::unique_ptr<ParquetFieldReader> geometry_field(std::unique_ptr<ParquetFieldReader> stored,
                                                   const ParquetTable::Column& column) {
  return std::make_unique<GeometryField>(std::move(stored), column);
}

bool may_touch(const FieldBox& wanted, const ParquetTable::RowGroup& group) {
  const ParquetTable::Column& column = group.part->columns[wanted.field];
  std::optional<BoundingBox> box = column.geo ? box_of_group(group, column) : std::nullopt;
  if (!box) return true;
  // So wide a box may be that of a geometry which goes the other way round. Longitudes beyond 180 stand for others.
  if (box->east - box->west > 180 || box->west <= -180 || box->east >= 180) {
    box = {-INFINITY, box->south, INFINITY, box->north};
  }
  return box->touches({wanted.west, wanted.south, wanted.east, wanted.north});
}

}  // namespace galley
