#include <algorithm>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "sql/lexer.h"
#include "sql/printer.h"
#include "translate/labels.h"
#include "translate/queries.h"

// The select list, and how GROUP BY and ORDER BY refer to it.
namespace galley::translate {
namespace {

using sql::Expr;
using Form = Expr::Form;

bool holds_collection(const Type& type) {
  return type.is_collection() ||
         (type.is(Kind::structure) && std::ranges::any_of(*type.fields, holds_collection, &Field::type));
}

class SelectList {
 public:
  SelectList(Scope& scope, Naming naming, sql::Select& select, Result& result)
      : scope_(scope), naming_(naming), select_(select), result_(result) {}

  void add(const Expr& written, std::size_t position) {
    const bool has_alias = written.form == Form::alias;
    const Expr& expr = has_alias ? written.args[0] : written;
    Value value = settled(translate_expression(scope_, expr));
    std::string name = has_alias                      ? lower_cased(written.names[0].text)
                       : expr.form == Form::name      ? scope_.resolve(expr.names).label
                       : naming_ == Naming::positions ? formatted("_c{}", position)
                       : naming_ == Naming::texts     ? label_of(expr)
                                                      : "";
    if (scope_.has_grouping_sets) value.may_be_null = true;
    select_.items.push_back(is_labelled_alike(value.expr, name) && !has_alias ? value.expr : named(value.expr, name));
    select_.items.back().span = written.span;
    result_.columns.push_back({std::move(name), proofs_of(value)});
    items.push_back({expr, std::move(value)});
  }

  void add_star(const Expr& star) {
    Context& context = scope_.context;
    context.offset = star.span.begin;
    std::span<const Source> sources = scope_.sources;
    if (!star.names.empty()) {
      std::vector<sql::Name> path = star.names;
      path.emplace_back();
      std::span<const sql::Name> rest = path;
      const Source* const source = scope_.take_source(rest);
      if (!source || rest.size() > 1) return add_fields(star);
      sources = {source, 1};
    }
    if (sources.empty()) context.reject("* needs a FROM");
    const std::size_t first = items.size();
    bool stays = true;
    for (const Source& source : sources) {
      stays = add_columns(source) && stays;
      if (source.is_open) result_.unknown_star = Type::unknown(source.name + ".*");
    }
    if (result_.unknown_star)
      stays ? context.assume(*result_.unknown_star) : context.need(*result_.unknown_star, "this *");
    if (stays)
      return select_.items.push_back({.form = Form::star, .span = star.span, .names = qualifier_in(star, sources[0])});
    if (items.size() == first) context.reject("* stands for no column, as it leaves out the nested ones");
    for (std::size_t at = first; at < items.size(); ++at)
      select_.items.push_back(named(items[at].value.expr, result_.columns[at].name));
  }

  std::vector<Item> items;

 private:
  static std::vector<sql::Name> qualifier_in(const Expr& star, const Source& source) {
    return star.names.size() <= source.qualifier.size() ? star.names : source.qualifier;
  }

  bool is_in_star(const Type& type) const {
    return !type.is_complex() ||
           (scope_.context.options.expand_complex_types && !(type.is(Kind::structure) && holds_collection(type)));
  }

  /// Says whether Spark's `*` has the same.
  bool add_columns(const Source& source) {
    bool has_all = !source.is_reshaped;
    for (const Column& column : source.columns) {
      if (!column.is_in_star || !is_in_star(column.value.type)) {
        has_all = false;
        continue;
      }
      Value value = source.qualified(column);
      value.may_be_null = value.may_be_null || scope_.has_grouping_sets;
      result_.columns.push_back({column.name, proofs_of(value), {}, true, column.needs_padding});
      items.push_back({name_expr({{source.name}, {column.name}}), std::move(value)});
    }
    return has_all;
  }

  void add_fields(const Expr& star) {
    const Type type = scope_.resolve(star.names).value.type;
    scope_.context.need(type, "this *");
    if (!type.is(Kind::structure)) scope_.context.reject(formatted("{} is no table and no STRUCT", dotted(star.names)));
    for (const Field& field : *type.fields) {
      if (!is_in_star(field.type)) continue;
      Expr path = name_expr(star.names);
      path.names.push_back(identifier(field.name));
      add({.form = Form::alias, .span = star.span, .args = {path}, .names = {{field.name}}}, 0);
    }
  }

  Scope& scope_;
  Naming naming_;
  sql::Select& select_;
  Result& result_;
};

}  // namespace

std::vector<Item> translate_items(Scope& scope, std::span<const Expr> list, Naming naming, sql::Select& select,
                                  Result& result) {
  SelectList builder(scope, naming, select, result);
  for (std::size_t at = 0; at < list.size(); ++at)
    list[at].form == Form::star ? builder.add_star(list[at]) : builder.add(list[at], at);
  return std::move(builder.items);
}

std::optional<std::size_t> find_item(Scope& scope, const Expr& key, std::span<const Item> items, const Result& result) {
  scope.context.offset = key.span.begin;
  if (const auto position = key.form == Form::number ? parse_long(key.text) : std::nullopt) {
    if (result.unknown_star) return std::nullopt;
    if (*position < 1 || *position > std::ssize(result.columns))
      scope.context.reject(formatted("there is no column at position {}", *position));
    return *position - 1;
  }
  if (key.form == Form::name && key.names.size() == 1) {
    const auto column = std::ranges::find(result.columns, lower_cased(key.names[0].text), &Column::name);
    if (column != result.columns.end()) return column - result.columns.begin();
  }
  const auto item = std::ranges::find_if(items, [&](const Item& other) { return is_same(scope, key, other.written); });
  if (item == items.end()) return std::nullopt;
  const std::size_t index = item - items.begin();
  // Its position is not known, so it needs a name.
  return result.unknown_star && result.columns[index].name.empty() ? std::nullopt : std::optional(index);
}

bool is_same(Scope& scope, const Expr& a, const Expr& b) {
  if (a.form != b.form || a.text != b.text || a.args.size() != b.args.size()) return false;
  if (a.form == Form::name) {
    return lower_cased(a.names.back().text) == lower_cased(b.names.back().text) &&
           scope.resolve(a.names).identity == scope.resolve(b.names).identity;
  }
  if (a.query || a.clauses || b.clauses) return sql::print(a) == sql::print(b);
  if (a.type && sql::print(*a.type) != sql::print(*b.type)) return false;
  return std::ranges::equal(a.args, b.args, [&](const Expr& x, const Expr& y) { return is_same(scope, x, y); });
}

}  // namespace galley::translate
