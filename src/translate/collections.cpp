#include "translate/collections.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "sql/grammar.h"
#include "translate/conversions.h"
#include "translate/operators.h"

namespace galley::translate {
namespace {

using sql::Expr;
using Form = Expr::Form;

Value untyped(Expr expr) { return {std::move(expr), Kind::unknown}; }

Source lambda_source(const std::string& alias) {
  return {.name = alias, .qualifier = {identifier(alias + "_")}, .is_reshaped = true};
}

/// A STRUCT shows its fields as columns too.
void add_element(Source& source, const Field& element, const std::vector<sql::Name>& path) {
  const bool is_struct = element.type.is(Kind::structure);
  source.columns.push_back({element.name, Value({}, element.type), path, !is_struct, true});
  for (const Field& field : is_struct ? *element.type.fields : std::span<const Field>()) {
    Column& column = source.columns.emplace_back(field.name, Value({}, field.type), path, true, true);
    column.path.push_back(identifier(field.name));
  }
}

Elements elements_of(const Value& collection, const std::string& alias) {
  Elements elements{.source = lambda_source(alias)};
  const std::vector<Field>& parts = *collection.type.fields;
  if (collection.type.is(Kind::map)) {
    elements.array = spark(Kind::unknown, "coalesce(map_entries($1), array())", collection).expr;
    elements.generator = spark(Kind::unknown, "explode($1)", collection).expr;
    elements.source.columns.push_back({"key", Value({}, parts[0].type), {{"key"}}});
  } else {
    elements.array =
        spark(Kind::unknown, "coalesce(transform($1, (item_, pos_) -> struct(pos_ AS pos, item_ AS item)), array())",
              collection)
            .expr;
    elements.generator = spark(Kind::unknown, "posexplode($1)", collection).expr;
    const Value position =
        Value({}, Kind::bigint).held_as(Kind::integer).within(0, range_of(Kind::integer).high).never_null();
    elements.source.columns.push_back({"pos", position, {{"pos"}}, false});
  }
  add_element(elements.source, parts.back(), {{parts.back().name}});
  return elements;
}

Expr struct_of(std::span<const Expr> fields) {
  Expr made{.form = Form::call, .text = "struct"};
  made.args.assign_range(fields);
  return made;
}

std::string unnest_name(Scope& scope, const Expr& array) {
  if (array.form != Form::name) scope.context.reject("UNNEST takes columns");
  return "unnest " + scope.resolve(array.names).identity;
}

[[noreturn]] void refuse_subquery(const Context& context) {
  context.refuse(
      "subquery over a collection",
      "a subquery over a row's collection is translated only with WHERE, count, sum, avg, min, max and group_concat",
      "join the collection in the outer query, and group by the row's key");
}

}  // namespace

Expr mapped(std::string_view function, const Elements& elements, Expr body) {
  Expr lambda = sql::around(std::move(body), Form::lambda);
  lambda.names = elements.source.qualifier;
  return spark_call(Kind::unknown, function, {untyped(elements.array), untyped(std::move(lambda))}).expr;
}

Elements elements_of(Context& context, Value start, std::span<const sql::Name> path, const std::string& alias) {
  context.need(start.type, "reading a column as a table");
  if (!start.type.is_collection()) {
    if (path.empty()) context.reject(formatted("a {} cannot be read as a table", name_of(start.type)));
    return elements_of(context, field_of(context, std::move(start), path[0]), path.subspan(1), alias);
  }
  if (path.empty()) return elements_of(start, alias);
  const Elements outer = elements_of(start, formatted("level{}", path.size()));
  const Column* const column = outer.source.find(dotted(path.first(1)));
  if (!column) context.reject(formatted("the elements have no field {}", path[0].text));
  Elements inner = elements_of(context, outer.source.qualified(*column), path.subspan(1), alias);
  inner.array = sql::around(mapped("transform", outer, std::move(inner.array)), Form::call, "flatten");
  inner.generator.reset();
  return inner;
}

std::optional<Elements> relative_collection(Scope& scope, const sql::Relation& relation) {
  const auto* const table = std::get_if<sql::TableName>(&relation.form);
  if (!table || table->parts.size() < 2) return std::nullopt;
  std::span<const sql::Name> rest = table->parts;
  const Source* const parent = scope.take_source(rest);
  // `FROM a, a.b` may also be about the database a.
  if (!parent ||
      (!parent->find(dotted(rest.first(1))) && (!parent->is_open || scope.context.catalog.find(table->parts))))
    return std::nullopt;
  scope.context.offset = relation.span.begin;
  Value start = scope.resolve(std::span(table->parts).first(table->parts.size() - rest.size() + 1)).value;
  return elements_of(scope.context, std::move(start), rest.subspan(1),
                     lower_cased((relation.alias ? relation.alias : rest.back()).text));
}

std::optional<Elements> select_from_collection(Scope& scope, const sql::Query& query, const std::string& alias) {
  const auto* const select = std::get_if<sql::Select>(&query.body);
  std::optional<Elements> rows = select && select->from ? relative_collection(scope, *select->from) : std::nullopt;
  if (!rows) return std::nullopt;
  if (!query.with.empty() || query.limit || query.offset || !select->group_by.empty() || select->having)
    refuse_subquery(scope.context);
  Scope inner = scope.inner();
  if (select->where) filter_elements(inner, *rows, *select->where);
  inner.sources = {rows->source};
  inner.elements = rows->array;
  sql::Select unused;
  Result result;
  const std::vector<Item> items = translate_items(inner, select->items, scope.naming, unused, result);
  Elements selected{.source = lambda_source(alias), .is_one_row = inner.aggregates > 0};
  std::vector<Expr> fields;
  for (std::size_t at = 0; at < items.size(); ++at) {
    Column& column = selected.source.columns.emplace_back(std::move(result.columns[at]));
    column.path = {identifier(column.name)};
    // Spark does not find a column of a LATERAL VIEW whose name has a dot.
    if (column.name.contains('.')) column.path = {{formatted("column_{}", at + 1)}};
    fields.push_back(sql::around(items[at].value.expr, Form::alias));
    fields.back().names = column.path;
  }
  selected.array = selected.is_one_row ? sql::around(struct_of(fields), Form::call, "array")
                                       : mapped("transform", *rows, struct_of(fields));
  if (select->distinct) selected.array = sql::around(std::move(selected.array), Form::call, "array_distinct");
  return selected;
}

Elements zip_arrays(Scope& scope, std::span<const Expr> arrays, std::span<const sql::Name> aliases, bool is_in_from) {
  if (!aliases.empty() && aliases.size() != arrays.size())
    scope.context.reject("UNNEST needs one alias for each array");
  Elements zipped{.array = {.form = Form::call, .text = "arrays_zip"}, .source = lambda_source("zipped")};
  std::vector<Source> sources;
  for (std::size_t at = 0; at < arrays.size(); ++at) {
    const std::string key = unnest_name(scope, arrays[at]);
    const Value array = translate_expression(scope, arrays[at]);
    scope.context.need(array.type, "UNNEST");
    if (!array.type.is(Kind::array))
      scope.context.reject(formatted("UNNEST takes an ARRAY, not {}", name_of(array.type)));
    zipped.array.args.push_back(spark(array.type, "coalesce($1, array())", array).expr);
    const std::vector<sql::Name> path{{formatted("item{}", at + 1)}};
    zipped.source.columns.push_back({{}, Value({}, Kind::unknown), path});
    Source& source = sources.emplace_back(Source{.name = key, .qualifier = {{"zipped"}}, .is_reshaped = true});
    if (is_in_from) {
      source.name = lower_cased((aliases.empty() ? arrays[at].names.back() : aliases[at]).text);
      add_element(source, array.type.fields->front(), path);
    } else {
      source.columns.push_back({key, Value({}, array.type.fields->front().type), path, false});
    }
  }
  scope.sources.append_range(sources);
  return zipped;
}

Value unnested_item(Scope& scope, const Expr& array) {
  const auto source = std::ranges::find(scope.sources, unnest_name(scope, array), &Source::name);
  if (source == scope.sources.end()) scope.context.reject("unnest() is for the select list");
  return source->qualified(source->columns[0]);
}

void filter_elements(Scope& scope, Elements& elements, const Expr& test) {
  Scope inner = scope.inner();
  inner.sources = {elements.source};
  Expr body = condition(scope.context, translate_expression(inner, test), "this clause").expr;
  if (has_subquery(body)) refuse_subquery(scope.context);
  elements.array = mapped("filter", elements, std::move(body));
  elements.generator.reset();
}

Value any_element(const Elements& elements) {
  return spark(Kind::boolean, "size($1) > 0", untyped(elements.array)).never_null();
}

Value aggregate_elements(Scope& scope, std::string_view name, std::vector<Value> args, const CallClauses& clauses) {
  Context& context = scope.context;
  const Elements rows{*scope.elements, scope.sources[0]};
  const bool has_separator = name == "group_concat" && args.size() == 2 && args[1].text;
  if (clauses.window || (args.size() > 1 && !has_separator)) refuse_subquery(context);
  const auto count_of = [](const Value& array) {
    return spark(Kind::bigint, "size($1)", array).held_as(Kind::integer).never_null();
  };
  if (args.empty()) return count_of(untyped(rows.array));
  const Type type = call_function(context, name, args, clauses).type;
  Value values = spark(Kind::unknown, "filter($1, value_ -> value_ IS NOT NULL)",
                       untyped(mapped("transform", rows, exact(args[0]).expr)));
  if (clauses.distinct) values = spark(Kind::unknown, "array_distinct($1)", values);
  if (name == "count") return count_of(values);
  if (name == "group_concat")
    return spark(type, "CASE WHEN size($1) > 0 THEN array_join($1, $2) END", values,
                 has_separator ? args[1] : literal(", "));
  if (name == "min" || name == "max") {
    const Value extreme = spark_call(type, name == "min" ? "array_min" : "array_max", {values});
    return args[0].may_be_nan
               ? spark(type, "if(exists($1, value_ -> isnan(value_)), array_max($1), $2)", values, extreme)
               : extreme;
  }
  if ((name != "sum" && name != "avg") || !type.is_number()) refuse_subquery(context);
  const bool is_decimal = type.is(Kind::decimal);
  if (is_decimal && name == "avg" && !context.options.decimal_v2) refuse_subquery(context);
  const Type total = is_decimal ? Type::decimal(max_precision, args[0].type.scale) : type;
  // With 38 digits Spark would round a sum to six places.
  const Type held = is_decimal ? Type::decimal(max_precision - 1, total.scale) : type;
  if (is_decimal && args[0].type.precision > held.precision) refuse_subquery(context);
  const Value added = spark_cast(spark(Kind::unknown, "coalesce(sum_ + value_, value_)"), held);
  Value sum =
      spark(total, "aggregate($1, $2, (sum_, value_) -> $3)", values, exact(null_of(held)), added).held_as(held);
  if (name == "sum") return sum;
  const Value mean = spark(type, "$1 / greatest(size($2), 1)", sum, values);
  return is_decimal ? Value(mean).held_as(Type::decimal(max_precision, type.scale)) : mean;
}

sql::Relation lateral_view(sql::Relation input, Elements& elements, bool is_outer) {
  Source& source = elements.source;
  source.qualifier = {identifier(source.name)};
  const Span span = input.span;
  Expr call = elements.generator ? std::move(*elements.generator)
                                 : sql::around(std::move(elements.array), Form::call, "inline");
  sql::LateralView view{std::move(input), std::move(call), is_outer, source.qualifier[0]};
  for (const Column& column : source.columns) {
    if (column.path.size() == 1) view.columns.push_back(column.path[0]);
  }
  return {std::move(view), span};
}

}  // namespace galley::translate
