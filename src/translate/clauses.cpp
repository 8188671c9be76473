#include "translate/clauses.h"

#include <utility>

#include "base/unicode.h"
#include "sql/grammar.h"
#include "translate/conversions.h"
#include "translate/queries.h"
#include "translate/times.h"

namespace galley::translate {
namespace {

using sql::Expr;
using Form = Expr::Form;

bool can_store(const Value& value, const Type& column) {
  if (value.type.is_text() && column.is_text() && value.text &&
      std::cmp_less_equal(value.text->size(), column.precision))
    return true;
  // Impala takes a VARCHAR for a CHAR where a union has made it of CHARs.
  if (value.type.is(Kind::varchar) && column.is_text() && value.type.precision <= column.precision) return true;
  const bool keeps_digits = value.type.is_integer() || (value.type.is(Kind::decimal) && column.is(Kind::decimal) &&
                                                        value.type.scale <= column.scale);
  if (keeps_digits && column.is_number() && value.range.is_within(range_of(column))) return true;
  return common_type(value.type, column) == column;
}

/// With all digits of the scale, since the text names the partition's folder.
std::optional<Expr> as_decimal_literal(const Value& number, const Type& type) {
  if (number.expr.form != Form::number || !is_digit(number.expr.text.back())) return std::nullopt;
  std::string digits = number.expr.text;
  if (type.scale > 0 && !digits.contains('.')) digits += '.';
  digits.append(std::max(type.scale - number.type.scale, 0), '0');
  return Expr{Form::number, {}, std::move(digits)};
}

bool add_equalities(Context& context, const Table* table, const Expr& condition, std::vector<Expr>& spec) {
  if (condition.form != Form::operation) return false;
  if (condition.text == "AND") {
    return std::ranges::all_of(condition.args,
                               [&](const Expr& part) { return add_equalities(context, table, part, spec); });
  }
  const Expr& key = condition.args[0];
  if ((condition.text != "=" && condition.text != "IS NULL") || key.form != Form::name) return false;
  const sql::Name& name = key.names.back();
  Field column{lower_cased(name.text)};
  if (table) {
    const std::size_t index = column_index(context, *table, name);
    if (index < table->data_columns()) {
      if (table->storage == Table::Storage::iceberg) return false;
      context.reject(formatted("{} is not a partition column", name.text));
    }
    column = table->columns[index];
  }
  const auto is_that = [&](const Expr& pair) { return equal_ignoring_case(pair.args[0].names[0].text, name.text); };
  if (std::ranges::any_of(spec, is_that)) return false;
  std::optional<Expr> value = condition.text == "=" ? partition_literal(context, condition.args[1], column) : Expr();
  if (value) spec.push_back(pair_of(name_expr({name}), std::move(*value)));
  return value.has_value();
}

}  // namespace

sql::Clause on_own_line(sql::Clause clause) {
  clause.starts_line = true;
  return clause;
}

Translated just(sql::Command command) {
  Translated translated;
  translated.statements.push_back({std::move(command)});
  return translated;
}

std::optional<std::string> string_in(const sql::Command& command, std::string_view words) {
  const sql::Clause* const clause = command.find(words);
  return clause ? std::optional(clause->values[0].text) : std::nullopt;
}

std::optional<std::string> property_in(const sql::Command& command, std::string_view key) {
  std::optional<std::string> value;
  for (const sql::Clause& clause : command.clauses) {
    if (!clause.words.ends_with("PROPERTIES")) continue;
    for (const Expr& pair : clause.list) {
      if (pair.args.size() == 2 && equal_ignoring_case(pair.args[0].text, key)) value = pair.args[1].text;
    }
  }
  return value;
}

bool is_true(const std::optional<std::string>& property) { return property && equal_ignoring_case(*property, "true"); }

void refuse_kudu(const Context& context) {
  context.refuse("Kudu table", "Spark SQL has no Kudu tables, with their unique keys and changes in place",
                 "move the table to Iceberg, and use MERGE for its keys");
}

std::size_t column_index(Context& context, const Table& table, const sql::Name& column) {
  if (const std::optional<std::size_t> index = table.index_of(column)) return *index;
  if (column.span) context.offset = column.span.begin;
  context.reject(formatted("the table has no column {}", column.text));
}

Value assigned(Context& context, Value value, const Field& column) {
  const Type& type = column.type;
  if (value.type.is(Kind::null) || type.is(Kind::unknown)) return value;
  if (value.type.is(Kind::unknown)) return type.is_time() ? convert(context, std::move(value), type) : value;
  if (!can_store(value, type)) {
    context.reject(formatted("the column {} is {}, and cannot take {} without a CAST", column.name, name_of(type),
                             name_of(value.type)));
  }
  return convert(context, std::move(value), type);
}

std::optional<Expr> partition_literal(Context& context, const Expr& written, const Field& column) {
  const Value given = translate_constant(context, written);
  const bool is_variable = written.form == Form::name || (written.form == Form::string && !given.text);
  if (is_variable) return given.expr;
  // Impala puts the empty string into the partition of NULL.
  if (given.is_null || (given.type.is_text() && given.text == "")) return Expr();
  const Value value = assigned(context, given, column);
  if (value.type.is(Kind::decimal)) return as_decimal_literal(given, value.type);
  if (value.type.is_text() && value.text && find_invalid_utf8(*value.text) == std::string_view::npos)
    return string_expr(*value.text);
  const std::optional<std::int64_t> whole = value.whole();
  if (!whole || value.type.is(Kind::timestamp)) return std::nullopt;
  // Spark 3.1 would name another folder by TRUE.
  if (value.type.is(Kind::boolean)) return string_expr(*whole != 0 ? "true" : "false");
  if (!value.type.is(Kind::date)) return literal(*whole).expr;
  return string_expr(date_text(*whole));
}

std::optional<std::vector<Expr>> partition_spec(Context& context, const Table* table,
                                                std::span<const Expr> conditions) {
  std::vector<Expr> spec;
  for (const Expr& condition : conditions) {
    if (!add_equalities(context, table, condition, spec)) return std::nullopt;
  }
  return spec;
}

sql::Clause partition_clause(Context& context, const Table* table, const sql::Clause& written) {
  std::optional<std::vector<Expr>> spec = partition_spec(context, table, written.list);
  if (spec) return {.words = "PARTITION", .list = std::move(*spec), .span = written.span};
  context.offset = written.span.begin;
  context.refuse("partition by condition", "Spark names a partition only by column = literal",
                 "write each partition out, with its values");
}

}  // namespace galley::translate
