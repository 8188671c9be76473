#include "sql/output_names.h"

#include <span>

#include "base/error.h"
#include "base/unicode.h"
#include "formats/sql_text.h"
#include "sql/literals.h"
#include "sql/types.h"

namespace galley::sql {
namespace {

using Form = Expr::Form;

std::string text_of(const Expr& expr);

std::string listed(std::span<const Expr> parts, std::string_view separator = ", ") {
  std::string text;
  for (const Expr& part : parts) text.append(&part == parts.data() ? "" : separator).append(text_of(part));
  return text;
}

std::string literal_text(const Expr& literal) {
  const ExprPtr bound = bind_literal(literal);
  const bool is_bare = literal.form >= Form::boolean && literal.form <= Form::string;
  return is_bare ? sql_text(bound->value, bound->type.sql) : sql_literal(bound->value, bound->type.sql);
}

std::string operation_text(const Expr& expr) {
  const std::string& sign = expr.text;
  const std::span<const Expr> operands = expr.args;
  if (sign == "NOT" && operands[0].form == Form::operation && operands[0].text == "IS NULL") {
    return formatted("({} IS NOT NULL)", text_of(operands[0].args[0]));
  }
  if (sign == "||") return formatted("concat({})", listed(operands));
  if (sign == "<>") return formatted("(NOT ({}))", listed(operands, " = "));
  if (sign == "DIV") return formatted("({})", listed(operands, " div "));
  if (sign == "LIKE") return listed(operands.first(2), " LIKE ");
  const std::string first = text_of(operands[0]);
  if (sign == "BETWEEN") {
    // Written twice, a nested one would double with each level.
    if (first.contains(" AND ")) return formatted("({} BETWEEN {})", first, listed(operands.subspan(1), " AND "));
    return formatted("(({0} >= {1}) AND ({0} <= {2}))", first, text_of(operands[1]), text_of(operands[2]));
  }
  if (sign == "IN" || sign.contains("LIKE "))
    return formatted("({} {} ({}))", first, sign, listed(operands.subspan(1)));
  if (operands.size() > 1)
    return formatted("({0} {1} {2})", first, sign, listed(operands.subspan(1), ' ' + sign + ' '));
  return sign.starts_with("IS ") ? formatted("({} {})", first, sign) : formatted("({} {})", sign, first);
}

std::string case_text(const Expr& expr) {
  std::span<const Expr> rest = expr.args;
  std::string text = "CASE";
  if (expr.form == Form::case_value) {
    text += ' ' + text_of(rest[0]);
    rest = rest.subspan(1);
  }
  for (; rest.size() >= 2; rest = rest.subspan(2)) text += " WHEN " + listed(rest.first(2), " THEN ");
  return text + (rest.empty() ? "" : " ELSE " + text_of(rest[0])) + " END";
}

std::string window_text(const WindowSpec& window) {
  if (window.base) return window.base.text;
  std::string text = window.partition_by.empty() ? "" : "PARTITION BY " + listed(window.partition_by);
  for (const SortItem& item : window.order_by) {
    text += &item != window.order_by.data() ? ", " : text.empty() ? "ORDER BY " : " ORDER BY ";
    text += formatted("{} {} NULLS {}", text_of(item.value), item.descending ? "DESC" : "ASC",
                      item.nulls_first.value_or(!item.descending) ? "FIRST" : "LAST");
  }
  return '(' + text + ')';
}

std::string call_text(const Expr& call) {
  const std::string name = lower_cased(call.text);
  const bool counts_rows = name == "count" && call.args.size() == 1 && call.args[0].form == Form::star;
  const CallClauses* const clauses = call.clauses ? &*call.clauses : nullptr;
  std::string text = formatted("{}({}{})", name, clauses && clauses->distinct ? "DISTINCT " : "",
                               counts_rows ? "1" : listed(call.args));
  if (clauses && clauses->filter) text += formatted(" FILTER (WHERE {})", text_of(*clauses->filter));
  if (clauses && clauses->over) text += " OVER " + window_text(*clauses->over);
  return text;
}

std::string text_of(const Expr& expr) {
  switch (expr.form) {
    case Form::typed:
      return formatted("{} '{}'", expr.type->name, expr.text);
    case Form::parameter:
      return '$' + expr.text;
    case Form::name:
      return expr.names.back().text;
    case Form::star:
      return "*";
    case Form::field:
      return text_of(expr.args[0]) + '.' + expr.text;
    case Form::subscript:
      return listed(expr.args, "[") + ']';
    case Form::operation:
      return operation_text(expr);
    case Form::call:
      return call_text(expr);
    case Form::cast:
      return formatted("{}({} AS {})", expr.text, text_of(expr.args[0]), type_of(*expr.type).name());
    case Form::case_when:
    case Form::case_value:
      return case_text(expr);
    case Form::row:
      return formatted("struct({})", listed(expr.args));
    case Form::alias:
      return text_of(expr.args[0]) + " AS " + expr.names[0].text;
    case Form::lambda:
      return formatted("lambdafunction({})", text_of(expr.args[0]));
    case Form::subquery:
      return "scalarsubquery()";
    case Form::exists:
      return "exists()";
    case Form::in_query:
      return formatted("({} IN (listquery()))", listed(expr.args));
    default:
      return literal_text(expr);
  }
}

}  // namespace

std::string output_name(const Expr& expr) {
  if (expr.form == Form::alias) return expr.names[0].text;
  return text_of(expr.form == Form::cast && expr.args[0].form == Form::name ? expr.args[0] : expr);
}

}  // namespace galley::sql
