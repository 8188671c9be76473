#include "connectors/parquet_table.h"

#include <parquet/exception.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "base/calendar.h"

#include "base/unicode.h"
#include "connectors/parquet_types.h"
#include "formats/json.h"

namespace galley {
namespace {

using Part = ParquetTable::Part;

/// Spark's schema, if it says more than Parquet's.
Value noted_schema(const ParquetFile& file) {
  const std::string schema = file.note(spark_schema_key).value_or("");
  if (!schema.contains("\"interval ")) return {};
  try {
    return parse_structured(schema);
  } catch (const Error& error) {
    throw Error(Code::data, "cannot read {} as Parquet: Spark's schema in it is damaged: {}", file.file->path(),
                error.what());
  }
}

/// Spark 2, and Spark 3 in its legacy mode, count the days before the Gregorian calendar began by the Julian one.
void refuse_julian_dates(const ParquetFile& file, int leaf) {
  const bool is_of_spark_2 = file.note("org.apache.spark.version").value_or("").starts_with("2.");
  if (!is_of_spark_2 && !file.note("org.apache.spark.legacyDateTime")) return;
  for (int group = 0; group < file.footer->num_row_groups(); ++group) {
    const auto bounds = std::dynamic_pointer_cast<parquet::Int32Statistics>(
        file.footer->RowGroup(group)->ColumnChunk(leaf)->statistics());
    if (bounds && bounds->HasMinMax() && bounds->min() < days_of(1582, 10, 15)) {
      throw Error(Code::data, "it has dates before 1582-10-15, which Spark has written by the Julian calendar");
    }
  }
}

int leaves_of(const parquet::schema::Node& node) {
  if (node.is_primitive()) return 1;
  const auto& group = static_cast<const parquet::schema::GroupNode&>(node);
  int leaves = 0;
  for (int i = 0; i < group.field_count(); ++i) leaves += leaves_of(*group.field(i));
  return leaves;
}

/// Gathers the columns of files by their names.
class SchemaMerger {
 public:
  struct Merged {
    Field field;
    std::optional<Error> fault;
    /// Each type that a file has for it, with the first such file.
    std::vector<std::pair<SqlType, const Part*>> types;
    std::size_t required_in = 0;
    /// Whether it holds the boxes of geometries, and is given only if it is asked for by name.
    bool is_hidden = false;
    bool is_settled = false;
    const Part* first_part = nullptr;
  };

  SchemaMerger(bool is_geoparquet, Console& console) : geometries_(is_geoparquet, console) {}

  void settle(const Field& field) {
    places_.emplace(field.name, merged_.size());
    folded_places_.emplace(lower_cased(field.name), merged_.size());
    merged_.push_back({.field = field, .is_settled = true});
  }

  void add(Part& part) {
    const std::vector<std::string> names = part.column_names();
    const Value noted = noted_schema(part);
    geometries_.begin(part);
    int leaf = 0;
    for (int place = 0; place < std::ssize(names); ++place) {
      const std::size_t field = field_for(names[place], names);
      part.columns.resize(merged_.size());
      Merged& merged = merged_[field];
      ParquetTable::Column& column = part.columns[field];
      if (!column.is_absent()) {
        fail(merged, Error(Code::data, "the Parquet file {} has several columns named {}", part.file->path(),
                           shown(names[place])));
      }
      const parquet::schema::Node& node = *part.root().field(place);
      column = {.field = place, .leaf = leaf};
      leaf += leaves_of(node);
      if (!merged.first_part) merged.first_part = &part;
      merged.required_in += !node.is_optional();
      try {
        column.type = sql_type_of(shape_of(node, true), noted_type(noted, place));
        if (column.type.is(SqlType::Id::date)) refuse_julian_dates(part, column.leaf);
        column.geo = geometries_.geometry(names[place], column.type);
        merged.is_hidden |= geometries_.hides(names[place]);
        add_type(merged, column.geo ? SqlType::Id::geometry : column.type, part);
      } catch (const std::bad_alloc&) {
        throw;
      } catch (const std::exception& failure) {
        fail(merged, Error(Code::data, "cannot read the column {} of {}: {}", shown(names[place]), part.file->path(),
                           failure.what())
                         .hint("a query that does not use this column can read the others"));
      }
    }
  }

  const std::vector<Merged>& merged() const { return merged_; }
  const std::optional<std::string>& primary_geometry() const { return geometries_.primary(); }

  std::optional<std::size_t> find(const std::string& name) const {
    if (const auto found = places_.find(name); found != places_.end()) return found->second;
    const auto found = folded_places_.find(lower_cased(name));
    return found == folded_places_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  /// Names that differ in letter case alone are one column, unless a file has both.
  std::size_t field_for(const std::string& name, const std::vector<std::string>& names_in_file) {
    if (const auto found = find(name)) {
      const std::string& known = merged_[*found].field.name;
      if (known == name || !std::ranges::contains(names_in_file, known)) return *found;
    }
    places_.emplace(name, merged_.size());
    folded_places_.emplace(lower_cased(name), merged_.size());
    merged_.push_back({.field = {.name = name}});
    return merged_.size() - 1;
  }

  static void fail(Merged& merged, const Error& error) {
    if (!merged.fault) merged.fault = error;
  }

  static void add_type(Merged& merged, SqlType type, const Part& part) {
    if (std::ranges::contains(merged.types | std::views::keys, type)) return;
    SqlType& so_far = merged.field.type.sql;
    if (merged.is_settled && widest(so_far, type) != so_far) {
      return fail(merged, Error(Code::data, "the column {} is {} in {}, which does not fit its type {}",
                                shown(merged.field.name), type.name(), part.file->path(), so_far.name()));
    }
    if (const SqlType wide = so_far ? widest(so_far, type) : type) {
      so_far = wide;
      merged.types.emplace_back(type, &part);
      return;
    }
    const auto found =
        std::ranges::find_if(merged.types, [&](const auto& known) { return !widest(known.first, type); });
    const auto& [other_type, other] = found == merged.types.end() ? merged.types.back() : *found;
    fail(merged, Error(Code::data, "the column {} is {} in {}, but {} in {}", shown(merged.field.name),
                       other_type.name(), other->file->path(), type.name(), part.file->path())
                     .hint("no type holds the values of both exactly; read the files apart, and CAST"));
  }

  GeometryFinder geometries_;
  std::vector<Merged> merged_;
  std::unordered_map<std::string, std::size_t> places_, folded_places_;
};

std::vector<std::size_t> places_of(const std::vector<std::string>& names, const SchemaMerger& merger) {
  std::vector<std::size_t> places;
  for (const std::string& name : names) {
    const auto place = merger.find(name);
    if (!place) {
      const auto known = merger.merged() | std::views::transform([](const auto& merged) { return merged.field.name; });
      throw Error(Code::data, "no Parquet file of the input has a column {}", shown(name))
          .hint(suggestion(name, std::ranges::to<std::vector>(known)));
    }
    places.push_back(*place);
  }
  return places;
}

std::vector<std::size_t> visible_places(const SchemaMerger& merger) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < merger.merged().size(); ++place) {
    if (!merger.merged()[place].is_hidden) places.push_back(place);
  }
  return places;
}

std::size_t place_of_geometry(const SchemaMerger& merger) {
  if (!merger.primary_geometry()) throw Error(Code::data, "no Parquet file of the input has a column of geometries");
  const std::size_t place = *merger.find(*merger.primary_geometry());
  const auto& merged = merger.merged()[place];
  if (merged.fault) throw Error(*merged.fault);
  if (merged.field.type.sql != SqlType::Id::geometry)
    throw Error(Code::data, "the column {} is no GEOMETRY in some file of the input", shown(merged.field.name));
  return place;
}

void add_groups(ParquetTable& table, const std::shared_ptr<const Part>& part) {
  std::int64_t rows = 0;
  for (const GroupOfFile& group : part->groups(0, INT32_MAX)) {
    table.groups.push_back({part, group.index, group.first_row, group.rows});
    rows += static_cast<std::int64_t>(group.rows);
  }
  // Some writers leave the total at zero.
  if (part->footer->num_rows() != 0 && part->footer->num_rows() != rows) {
    throw parquet::ParquetException("its row groups do not add up to its rows");
  }
  table.rows += rows;
}

}  // namespace

ParquetTable::ParquetTable(const InputFiles& files, const Wanted& wanted, Console& console) {
  SchemaMerger merger(wanted.is_geoparquet, console);
  for (const Field& field : wanted.settled) merger.settle(field);
  std::vector<std::shared_ptr<Part>> parts;
  for (const auto& file : files) {
    const auto& part = parts.emplace_back(std::make_shared<Part>(file));
    reading_parquet(file->path(), [&] { add_groups(*this, part); });
    merger.add(*part);
  }

  for (const auto& merged : merger.merged()) {
    if (merged.first_part && !merged.is_hidden) stored.emplace_back(merged.field.name, merged.first_part->file->path());
  }
  const std::size_t all = merger.merged().size();
  std::vector<std::size_t> places = wanted.names ? places_of(*wanted.names, merger) : visible_places(merger);
  if (wanted.needs_geometry) {
    const std::size_t place = place_of_geometry(merger);
    geometry = std::ranges::find(places, place) - places.begin();
    if (geometry == places.size()) places.push_back(place);
  }
  for (const std::size_t place : places) {
    const auto& merged = merger.merged()[place];
    const SqlType type = merged.field.type.sql ? merged.field.type.sql : SqlType::Id::string;
    const bool has_void = std::ranges::contains(merged.types | std::views::keys, SqlType(SqlType::Id::null));
    const bool is_listed = wanted.names && fields.size() < wanted.names->size();
    fields.push_back({is_listed ? (*wanted.names)[fields.size()] : merged.field.name,
                      Type::of(type, has_void || merged.is_settled || merged.required_in != parts.size())});
    faults.push_back(merged.fault);
  }
  for (const auto& part : parts) {
    part->columns.resize(all);
    part->columns = places | std::views::transform([&](std::size_t place) { return part->columns[place]; }) |
                    std::ranges::to<std::vector>();
    if (geometry && part->columns[*geometry].geo) forms.insert_range(part->columns[*geometry].geo->forms);
  }
}

std::unique_ptr<parquet::ColumnChunkMetaData> ParquetTable::RowGroup::chunk(int leaf) const {
  return part->footer->RowGroup(index)->ColumnChunk(leaf);
}

std::shared_ptr<const File> ParquetTable::RowGroup::open_file() const {
  auto file = part->file->open();
  if (file->size() != part->file->size()) throw Error(Code::io, "{} has changed since it was first read", file->path());
  return file;
}

}  // namespace galley
