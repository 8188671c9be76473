#include "operations/stream.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "base/error.h"
#include "functions/operators.h"
#include "functions/records.h"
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

}  // namespace

ExprPtr Stream::Attribute::value() const { return as_tdl_value(reference(column)); }

ExprPtr Stream::attribute(const std::string& name, const Span& span) const {
  return as_tdl_value(typed_attribute(name, span));
}

ExprPtr Stream::typed_attribute(const std::string& name, const Span& span) const {
  if (type == RecordType::plain_text) return whole_record(span);
  const bool structured = type == RecordType::structured;
  const ExprPtr text = constant(Value(std::string_view(name)));
  if (!attributes) return attribute_of(whole_record(span), text, span);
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
  if (type == RecordType::columnar) return call(kernels::member(), {boxed, name}, span);
  return call(joined ? kernels::member_or_path() : kernels::at_path(), {boxed, name}, span);
}

ExprPtr Stream::whole_record(const Span& span) const {
  if (record) return reference(*record);
  if (json) return never_null(call(kernels::parse_json(), {reference(*json)}, span));
  if (type == RecordType::plain_text) return never_null(call(kernels::make_plain_text(), {line()}));
  return boxed_record(type, *attributes);
}

ExprPtr Stream::record_hash(const Span& span) const {
  if (record || json || type == RecordType::plain_text) return hash_of(whole_record(span));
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
  apply(std::move(project));
  return columns;
}

Column Stream::define(std::string column_name, ExprPtr expr) {
  return define({{std::move(column_name), std::move(expr)}}).front();
}

void Stream::set_attributes(RecordType new_type, const std::vector<NamedExpr>& values) {
  const std::vector<Column> columns = define(values);
  type = new_type;
  record.reset();
  json.reset();
  attributes.emplace();
  std::unordered_map<std::string, std::size_t> places;
  for (const Column& column : columns) {
    const auto [place, is_new] = places.try_emplace(column.name, attributes->size());
    if (is_new) attributes->emplace_back();
    (*attributes)[place->second] = {column.name, column};
  }
}

void Stream::set_line(ExprPtr text) {
  set_attributes(RecordType::plain_text, {{"_value", std::move(text)}});
  declared = {"_value"};
}

void Stream::set_json(ExprPtr text) {
  json = text->is_column() ? plan->columns[place_of(text->column, plan->columns)] : define("json", std::move(text));
  type = RecordType::structured;
  attributes.reset();
  record.reset();
}

void Stream::box() { set_record(type, whole_record()); }

void Stream::set_record(RecordType new_type, ExprPtr boxed) {
  record = define("record", std::move(boxed));
  type = new_type;
  attributes.reset();
  json.reset();
}

void Stream::order_by_partition() {
  if (partitions <= 1 && !group) return;
  apply(op::Cluster{partition.id, group.transform([](const Column& column) { return column.id; })});
  group.reset();
  in_partition_order = true;
}

void Stream::trim() {
  ColumnSet live{key.id, partition.id};
  for (const std::optional<Column>* column : {&record, &json, &group}) {
    if (*column) live.insert((*column)->id);
  }
  if (attributes) {
    for (const Attribute& attribute : *attributes) live.insert(attribute.column.id);
  }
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
