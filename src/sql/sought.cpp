#include "sql/sought.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/unicode.h"
#include "data/value_text.h"

namespace galley::sql {
namespace {

using Is = SourceHandle::Comparison::Is;

/// Each table of a query is given a copy of them.
constexpr std::size_t most_sought = 64;

struct Sign {
  std::string_view text;
  Is is, mirrored;
};

constexpr auto signs = std::to_array<Sign>({{"=", Is::equal, Is::equal},
                                            {"IN", Is::equal, Is::equal},
                                            {"<", Is::less, Is::greater},
                                            {"<=", Is::at_most, Is::at_least},
                                            {">", Is::greater, Is::less},
                                            {">=", Is::at_least, Is::at_most}});

std::optional<std::string> sought_text(const Expr& expr, Environment& environment) {
  using enum Expr::Form;
  if (expr.form == cast) return sought_text(expr.args[0], environment);
  if (expr.form == number) return expr.text.substr(0, expr.text.find_last_not_of("LSYDFB") + 1);
  if (expr.form == string || expr.form == typed || expr.form == boolean) return expr.text;
  const ExprPtr given = expr.form == parameter ? environment.parameter(expr.text) : nullptr;
  if (!given || !given->is_constant() || given->value.is_null()) return std::nullopt;
  return text_of(given->value);
}

void add_sought(const Expr& test, Environment& environment, std::vector<SoughtValue>& sought) {
  if (test.form != Expr::Form::operation || sought.size() >= most_sought) return;
  const auto add = [&](const Expr& column, Is is, const Expr& other) {
    const std::optional<std::string> text = sought_text(other, environment);
    if (column.form != Expr::Form::name || !text) return;
    const std::vector<Name>& names = column.names;
    sought.push_back({names.size() > 1 ? names[names.size() - 2].text : "", {names.back().text, *text, is}});
  };
  if (test.text == "AND") {
    for (const Expr& part : test.args) add_sought(part, environment, sought);
  } else if (test.text == "OR") {
    // The rows of any one branch are among those that are read.
    add_sought(test.args[0], environment, sought);
  } else if (test.text == "BETWEEN") {
    add(test.args[0], Is::at_least, test.args[1]);
    add(test.args[0], Is::at_most, test.args[2]);
  } else if (const auto* sign = std::ranges::find(signs, test.text, &Sign::text); sign != signs.end()) {
    add(test.args[0], sign->is, test.args[1]);
    add(test.args[1], sign->mirrored, test.args[0]);
  }
}

}  // namespace

std::vector<SoughtValue> sought_by(const Expr& where, Environment& environment) {
  std::vector<SoughtValue> sought;
  add_sought(where, environment, sought);
  return sought;
}

std::vector<SoughtValue> sought_in(const Relation& relation, std::vector<SoughtValue> sought) {
  const auto* named = std::get_if<TableName>(&relation.form);
  if (!named && !relation.alias && !std::holds_alternative<Files>(relation.form)) return sought;
  const std::string& name = named && !relation.alias ? named->parts.back().text : relation.alias.text;
  std::erase_if(sought, [&](const SoughtValue& value) {
    return !value.table.empty() && !equal_ignoring_case(value.table, name);
  });
  for (SoughtValue& value : sought) value.table.clear();
  return sought;
}

std::vector<SourceHandle::Comparison> comparisons_of(const std::vector<SoughtValue>& sought) {
  return sought | std::views::transform(&SoughtValue::comparison) | std::ranges::to<std::vector>();
}

}  // namespace galley::sql
