#include "operations/stream.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include "base/error.h"
#include "functions/operators.h"
#include "functions/records.h"
#include "functions/spatial_records.h"
#include "operations/attribute_names.h"
#include "operations/coercions.h"
#include "operations/sql_values.h"

namespace galley {
namespace {

bool is_path(std::string_view name) { return name.find_first_of(".[]") != std::string_view::npos; }

ExprPtr boxed_record(RecordType type, auto&& attributes) {
  std::vector<std::string> names;
  std::vector<ExprPtr> values;
  for (const Stream::Attribute& attribute : attributes) {
    names.push_back(attribute.name);
    values.push_back(widened(attribute.value(), Kind::any));
  }
  const Value::Tag tag = type == RecordType::structured ? Value::Tag::structured : Value::Tag::columnar;
  return never_null(call(kernels::make_record(tag, std::move(names)), std::move(values)));
}

/// Whether it reads a source that a condition can spare work. To keep all its rows for a second use would not pay.
bool can_skip_input(const Node& plan) {
  if (plan.as<op::Project>() || plan.as<op::Sorted>()) return can_skip_input(*plan.input());
  const auto* scan = plan.as<op::Scan>();
  return scan && (scan->source->metadata().applies_filters || !scan->source->metadata().has_definite_order);
}

/// Forgets how the attributes were held, and what the type does not have.
void change_type(Stream& stream, RecordType type) {
  stream.type = type;
  stream.attributes.reset();
  stream.record.reset();
  stream.json.reset();
  if (!is_spatial(type)) stream.geometry.clear();
  if (type != RecordType::track) stream.segment_declared = stream.point_declared = {};
}

}  // namespace

const std::optional<NameList>& Lists::own(RecordType type) const {
  return type == RecordType::point     ? point
         : type == RecordType::polygon ? polygon
         : type == RecordType::track   ? track
                                       : value;
}

ExprPtr Stream::Attribute::value() const { return as_tdl_value(reference(column)); }

NameList Stream::attribute_names() const {
  return {std::from_range, *attributes | std::views::transform(&Attribute::name)};
}

ExprPtr Stream::attribute(const std::string& name, const Span& span) const {
  return as_tdl_value(typed_attribute(name, span));
}

ExprPtr Stream::typed_attribute(const std::string& name, const Span& span) const {
  if (type == RecordType::plain_text) return whole_record(span);
  const bool structured = type == RecordType::structured;
  const ExprPtr text = constant(Value(std::string_view(name)));
  if (!attributes) return attribute_of(attribute_record(span), text, span);
  const auto found = std::ranges::find(*attributes, name, &Attribute::name);
  if (!structured || !is_path(name) || (joined && found != attributes->end())) {
    return found == attributes->end() ? constant(Value()) : reference(found->column);
  }
  // Only the members that the path can start at are boxed, so that the others can be pruned.
  const auto may_start = [&](const Attribute& member) { return !is_path(member.name) && name.contains(member.name); };
  return call(kernels::at_path(), {boxed_record(type, *attributes | std::views::filter(may_start)), text}, span);
}

ExprPtr Stream::attribute_of(const ExprPtr& boxed, const ExprPtr& name, const Span& span) const {
  if (type == RecordType::plain_text) return boxed;
  if (type != RecordType::structured) return call(kernels::member(), {boxed, name}, span);
  return call(joined ? kernels::member_or_path() : kernels::at_path(), {boxed, name}, span);
}

ExprPtr Stream::whole_record(const Span& span) const {
  if (!is_spatial(type)) return attribute_record(span);
  std::vector parts{attribute_record(span)};
  for (const Column& part : geometry) parts.push_back(reference(part));
  return never_null(call(kernels::spatial_record(tag_of(type)), std::move(parts)));
}

ExprPtr Stream::attribute_record(const Span& span) const {
  if (record) return reference(*record);
  if (json) return never_null(call(kernels::parse_json(), {reference(*json)}, span));
  if (type == RecordType::plain_text) return never_null(call(kernels::make_plain_text(), {line()}));
  return boxed_record(type, *attributes);
}

ExprPtr Stream::sql_geometry() const {
  if (type == RecordType::point) return call(kernels::geometry_of_point(), {latitude(), longitude()});
  return call(type == RecordType::polygon ? kernels::geometry_of_polygon() : kernels::geometry_of_track(), {shape()});
}

ExprPtr Stream::record_hash(const Span& span) const {
  if (record || json || type == RecordType::plain_text || is_spatial(type)) return hash_of(whole_record(span));
  std::vector<std::string> names;
  std::vector<ExprPtr> hashes;
  for (const Attribute& attribute : *attributes) {
    names.push_back(attribute.name);
    hashes.push_back(hash_of(attribute.value()));
  }
  return call(kernels::record_hash_code(names), std::move(hashes));
}

void Stream::apply(Operator step) {
  plan = extend(plan, std::move(step));
  has_new_work = true;
}

void Stream::aggregate(std::vector<Column> keys, const std::vector<op::Aggregate::Call>& calls) {
  op::Aggregate step{.keys = keys | std::views::transform(&Column::id) | std::ranges::to<std::vector>(),
                     .calls = calls,
                     .keeps_order = true};
  keys.append_range(defined_columns(step));
  plan = make_node(std::move(step), {plan}, std::move(keys));
  has_new_work = true;
}

std::vector<Column> Stream::define(const std::vector<NamedExpr>& values) {
  op::Project project;
  std::vector<Column> columns;
  for (const auto& [column_name, expr] : values) {
    columns.push_back(new_column(column_name, expr->type));
    project.definitions.push_back({columns.back(), expr});
  }
  const auto is_column = [](const NamedExpr& value) { return value.expr->is_column(); };
  const bool only_reads = !has_new_work && std::ranges::all_of(values, is_column) && can_skip_input(*plan);
  apply(std::move(project));
  has_new_work = !only_reads;
  return columns;
}

Column Stream::define(std::string column_name, ExprPtr expr) {
  return define({{std::move(column_name), std::move(expr)}}).front();
}

std::vector<Column> Stream::generate(const TableFunctionPtr& function, const std::vector<ExprPtr>& arguments,
                                     const Span& span) {
  op::Generate step{.function = function, .span = span};
  for (const ExprPtr& argument : arguments) step.arguments.push_back(define("argument", argument).id);
  for (const Field& field : function->columns) step.outputs.push_back(new_column(field.name, field.type));
  apply(step);
  return step.outputs;
}

void Stream::set_attributes(RecordType new_type, const std::vector<NamedExpr>& values) {
  const std::vector<Column> columns = define(values);
  change_type(*this, new_type);
  attributes.emplace();
  std::unordered_map<std::string, std::size_t> places;
  for (const Column& column : columns) {
    const auto [place, is_new] = places.try_emplace(column.name, attributes->size());
    if (is_new) attributes->emplace_back();
    (*attributes)[place->second] = {column.name, column};
  }
}

void Stream::set_attribute_record(RecordType new_type, ExprPtr members) {
  const Column column = define("record", std::move(members));
  change_type(*this, new_type);
  record = column;
}

void Stream::put_attributes(const std::vector<NamedExpr>& values) {
  std::vector<Attribute> added;
  for (const Column& column : define(values)) added.push_back({column.name, column});
  if (record || json) {
    record =
        define("record", never_null(call(kernels::merge_records(), {attribute_record(), boxed_record(type, added)})));
    json.reset();
  }
  if (!attributes) return;
  for (const Attribute& attribute : added) {
    const auto found = std::ranges::find(*attributes, attribute.name, &Attribute::name);
    (found == attributes->end() ? attributes->emplace_back() : *found) = attribute;
  }
}

void Stream::keep_attributes(const NameList& names, const Span& span) {
  set_attributes(type, typed_attributes(*this, names, span));
  declared = names;
}

void Stream::set_geometry(RecordType new_type, const std::vector<ExprPtr>& parts) {
  std::vector<NamedExpr> values;
  values.reserve(parts.size());
  for (const ExprPtr& part : parts) {
    static constexpr std::array of_point{"latitude", "longitude", "radius"};
    values.push_back({new_type == RecordType::point     ? of_point[values.size()]
                      : new_type == RecordType::polygon ? "shape"
                                                        : "segments",
                      never_null(part)});
  }
  if (json) box();
  geometry = define(values);
  type = new_type;
  if (type != RecordType::track) segment_declared = point_declared = {};
}

void Stream::set_line(ExprPtr text) {
  set_attributes(RecordType::plain_text, {{"_value", std::move(text)}});
  declared = {"_value"};
}

void Stream::set_json(ExprPtr text) {
  const Column column =
      text->is_column() ? plan->columns[place_of(text->column, plan->columns)] : define("json", std::move(text));
  change_type(*this, RecordType::structured);
  json = column;
}

void Stream::box() { set_attribute_record(type, attribute_record()); }

void Stream::set_record(RecordType new_type, ExprPtr boxed, const Span& span) {
  set_attribute_record(new_type, std::move(boxed));
  const auto part = [&](const FunctionPtr& kernel) { return call(kernel, {reference(*record)}, span); };
  if (type == RecordType::point) {
    set_geometry(type,
                 {part(kernels::point_latitude()), part(kernels::point_longitude()), part(kernels::point_radius())});
  } else if (is_spatial(type)) {
    set_geometry(type, {part(type == RecordType::polygon ? kernels::polygon_shape() : kernels::track_segments())});
  }
}

void Stream::order_by_partition() {
  if (partitions <= 1 && !group) return;
  apply(op::Cluster{partition.id, group.transform([](const Column& column) { return column.id; }), partitions});
  group.reset();
  in_partition_order = true;
}

std::vector<Column*> Stream::live_columns() {
  std::vector live{&key, &partition};
  for (std::optional<Column>* column : {&record, &json, &group}) {
    if (*column) live.push_back(&**column);
  }
  for (Column& part : geometry) live.push_back(&part);
  if (attributes) {
    for (Attribute& attribute : *attributes) live.push_back(&attribute.column);
  }
  return live;
}

void Stream::trim() {
  ColumnSet live;
  for (const Column* column : live_columns()) live.insert(column->id);
  std::vector<Column> columns = plan->columns;
  std::erase_if(columns, [&](const Column& column) { return !live.contains(column.id); });
  plan = select(plan, std::move(columns));
  if (plan->depth > max_plan_depth) {
    throw Error(Code::limit, "the plan of {} is more than {} steps long", name, max_plan_depth)
        .hint("COPY an intermediate result, and CREATE a data set from that");
  }
}

Stream stream_of_rows(std::string name, const std::vector<Field>& fields, const std::vector<std::vector<Value>>& rows) {
  Stream stream{.name = std::move(name), .key = new_column("key", {}), .attributes = std::vector<Stream::Attribute>()};
  op::Values values{.columns = {stream.key}, .rows = {.rows = rows.size()}};
  for (const Field& field : fields) {
    values.columns.push_back(new_column(field.name, field.type));
    stream.attributes->push_back({field.name, values.columns.back()});
    stream.declared.push_back(field.name);
  }
  for (std::size_t place = 0; place < values.columns.size(); ++place) {
    const auto cells =
        rows | std::views::transform([&](const auto& row) { return row[place]; }) | std::ranges::to<std::vector>();
    values.rows.columns.push_back(vector_of(values.columns[place].type.kind, cells));
  }
  stream.plan = make_node(values, {}, values.columns);
  stream.partition = stream.define("partition", constant(Value(0)));
  stream.has_new_work = false;
  return stream;
}

}  // namespace galley
