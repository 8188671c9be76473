#include "operations/storage.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/secrets.h"
#include "base/unicode.h"
#include "connectors/s3direct.h"
#include "data/recipes.h"
#include "functions/operators.h"
#include "operations/attribute_names.h"
#include "operations/loaded_geometries.h"
#include "operations/sql_values.h"
#include "spi/scalar.h"
#include "spi/without_uris.h"

namespace galley {
namespace {

/// `geometry`, unless an attribute has that name in any letter case.
std::string name_of_geometry(const NameList& attributes) {
  std::string name = "geometry";
  const auto is_it = [&](const std::string& other) { return equal_ignoring_case(name, other); };
  for (int number = 1; std::ranges::any_of(attributes, is_it); ++number) name = formatted("geometry_{}", number);
  return name;
}

ExprPtr hash_key(const Stream& stream, const InputAdapter& adapter) {
  if (!hashes_lines_unpadded(adapter)) return stream.record_hash();
  const auto hash = [](std::string_view line) {
    std::uint32_t sum = 1;
    for (const char byte : line) sum = 31 * sum + static_cast<std::int8_t>(byte);
    return static_cast<std::int32_t>(sum);
  };
  return call(scalar({.name = "unpadded_line_hash"}, hash), {stream.line()});
}

/// Of (latitude, radius): the latitude.
FunctionPtr warning_of_radius(const std::string& warning, Console& console) {
  const auto watch = [&console, warning, has_warned = false](double latitude, double radius) mutable {
    if (!std::isnan(radius) && !std::exchange(has_warned, true)) console.warn(warning);
    return latitude;
  };
  return with_recipe(scalar({.name = "warning of a radius"}, watch), warning_of_radius, warning, console);
}

}  // namespace

Stream load(std::string name, const InputAdapter& adapter, const SourceHandle& handle,
            std::shared_ptr<const Source> source, Keying keying, Console& console) {
  if (keying == Keying::source && dynamic_cast<const HasNoUris*>(source.get())) keying = Keying::hashcode;
  if (source->metadata().spatial) source = warning_of_skipped_geometries(std::move(source), handle.path, console);
  const SourceMetadata& metadata = source->metadata();
  const Type integer{Kind::int32, false};
  Stream stream{.name = std::move(name),
                .type = adapter.type,
                .declared = metadata.declared,
                .partition = new_column("partition", integer),
                .attributes = std::vector<Stream::Attribute>(),
                .partitions = metadata.own_partitions.value_or(handle.partitions)};
  op::Scan scan{.source = std::move(source),
                .description = formatted("{} {}", adapter.name, without_secrets(handle.path)),
                .partition = stream.partition,
                .partitions = handle.partitions,
                .source_hash = new_column("source", integer)};
  for (const Field& field : metadata.fields) {
    scan.fields.push_back({new_column(field.name, field.type), scan.fields.size()});
    stream.attributes->push_back({field.name, scan.fields.back().column});
  }
  stream.plan = make_node(scan, {}, defined_columns(scan));
  op::Sorted sorted;
  for (const auto& [field, descending, nulls_first] : metadata.order) {
    sorted.order.push_back({scan.fields[field].column.id, descending, nulls_first});
  }
  if (!sorted.order.empty()) stream.apply(std::move(sorted));
  if (metadata.spatial) make_geometries(stream, *metadata.spatial);
  stream.key = stream.define("key", keying == Keying::source   ? reference(scan.source_hash)
                                    : keying == Keying::random ? call(kernels::random_integer(), {})
                                                               : hash_key(stream, adapter));
  stream.has_new_work = false;
  return stream;
}

Stream stream_of_query(Rel query) {
  Stream stream{.plan = std::move(query), .attributes = std::vector<Stream::Attribute>()};
  std::set<std::string_view> names;
  for (const Column& column : stream.plan->columns) {
    if (!names.insert(column.name).second) {
      throw Error(Code::script, "the result has two columns named {}", column.name)
          .hint("give one another name with AS");
    }
    stream.attributes->push_back({column.name, column});
    stream.declared.push_back(column.name);
  }
  stream.partition = stream.define("partition", constant(Value(0)));
  stream.key = stream.define("key", stream.record_hash());
  return stream;
}

Rel table_of(const Stream& stream) {
  std::vector<op::Definition> columns;
  const auto add = [&](const std::string& name, const ExprPtr& value) {
    const ExprPtr typed = as_sql_value(value);
    columns.push_back({new_column(name, typed->type), typed});
  };
  if (stream.type == RecordType::plain_text) {
    add("_value", stream.line());
  } else {
    std::set<std::string> names;
    for (const auto& [name, value] : typed_attributes(stream, stream.declared)) {
      const bool is_skipped = name == "_" && stream.attribute(name)->is_constant();
      if (!is_skipped && names.insert(name).second) add(name, value);
    }
  }
  if (is_spatial(stream.type)) add(name_of_geometry(stream.declared), stream.sql_geometry());
  return project_only(stream.plan, std::move(columns));
}

Stream minding_radius(Stream stream, const std::vector<std::string>& names, Console& console) {
  if (stream.type != RecordType::point) return stream;
  const std::string name = "_radius";
  if (std::ranges::contains(names, name) && !std::ranges::contains(stream.declared, name)) {
    const auto unless_unset = [](double radius) { return std::isnan(radius) ? std::nullopt : std::optional(radius); };
    stream.put_attributes({{name, call(scalar({.name = name}, unless_unset), {stream.radius()})}});
    return stream;
  }
  const std::string warning =
      formatted("points of {} have a radius, which is not written; to keep it, name {} in the POINT list of the COPY",
                stream.name, name);
  stream.geometry[0] =
      stream.define("latitude", call(warning_of_radius(warning, console), {stream.latitude(), stream.radius()}));
  return stream;
}

Rel rows_to_write(Stream stream, const std::vector<std::string>& names, const OutputAdapter& adapter) {
  std::vector<NamedExpr> values;
  if (stream.type == RecordType::plain_text) {
    values.push_back({"_value", stream.line()});
  } else {
    values = typed_attributes(stream, names);
  }
  for (auto& [name, value] : values) {
    if (adapter.values == OutputAdapter::Values::of_tdl) value = as_tdl_value(value);
    if (adapter.values == OutputAdapter::Values::of_sql) value = as_sql_value(value);
  }
  if (is_spatial(stream.type)) values.push_back({name_of_geometry(names), stream.sql_geometry()});
  std::vector<Column> columns = stream.define(values);
  columns.push_back(stream.partition);
  return select(stream.plan, std::move(columns));
}

}  // namespace galley
