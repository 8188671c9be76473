#pragma once

#include <array>
#include <optional>

#include "base/console.h"
#include "base/portable.h"
#include "connectors/parquet_file.h"
#include "data/geometry.h"
#include "data/sql_type.h"

// What a footer says about geometries: GeoParquet's note `geo`, and Parquet's own types GEOMETRY and GEOGRAPHY.
namespace galley {

inline constexpr std::string_view geo_key = "geo";
/// Marks a file whose columns of boxes were added by our writer, and so were never a part of the table.
inline constexpr std::string_view added_boxes_key = "galley.added_boxes";

/// The fields of a column of boxes, in the order of `BoundingBox`.
inline constexpr std::array<std::string_view, 4> box_fields{"xmin", "ymin", "xmax", "ymax"};

struct GeoColumn {
  std::string name;
  bool is_primary = false;
  /// Whether it is a group of `x` and `y`, and not WKB.
  bool is_point_group = false;
  /// Empty if they are not known.
  std::vector<Geometry::Form> forms;
  bool has_heights = false;
  /// For when a row has some, which the footer need not tell.
  Portable<void()> warn_of_heights;
  /// Why it cannot be a GEOMETRY, if it cannot: `its CRS is ...`.
  std::string obstacle;

  /// Of the whole file.
  std::optional<BoundingBox> box;
  /// The column that has a box for each row.
  std::string box_column;
  bool box_column_is_added = false;
  /// The leaves whose statistics bound a row group, in the order of `BoundingBox`.
  std::optional<std::array<int, 4>> box_leaves;
};

/// Decides which columns are read as GEOMETRYs, in one file after another. Where the files are said to be GeoParquet,
/// one that cannot be is an error. Otherwise it stays as it is stored, as does one that would lose anything.
class GeometryFinder {
 public:
  GeometryFinder(bool is_geoparquet, Console& console) : is_geoparquet_(is_geoparquet), console_(console) {}

  void begin(const ParquetFile& file);

  // Of a column of that file.
  std::shared_ptr<const GeoColumn> geometry(const std::string& name, SqlType stored) const;
  bool hides(const std::string& name) const;

  /// That of the first file which has one.
  const std::optional<std::string>& primary() const { return primary_; }

 private:
  bool is_geoparquet_;
  Console& console_;
  std::vector<GeoColumn> columns_;
  std::optional<std::string> primary_;
};

}  // namespace galley
