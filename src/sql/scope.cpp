#include "sql/scope.h"

#include <algorithm>
#include <ranges>

#include "base/unicode.h"
#include "plan/builder.h"

namespace galley::sql {
namespace {

/// It keeps its place, for the error if the column turns out not to be grouped.
ExprPtr reference_at(const Column& column, const Span& span) {
  galley::Expr expr = *reference(column);
  expr.span = span;
  return std::make_shared<const galley::Expr>(std::move(expr));
}

std::string qualified(const Attribute& attribute) {
  return attribute.table.empty() ? attribute.name : attribute.table + '.' + attribute.name;
}

bool same_values(std::span<const ExprPtr> a, std::span<const ExprPtr> b) {
  return std::ranges::equal(a, b, [](const ExprPtr& x, const ExprPtr& y) { return same_expression(*x, *y); });
}

bool can_have_equal(const Deferred& part) {
  return std::holds_alternative<Deferred::Aggregate>(part.what) ||
         std::holds_alternative<Deferred::Window>(part.what) || std::holds_alternative<Deferred::Grouping>(part.what);
}

bool is_same(const Deferred& a, const Deferred& b) {
  if (a.what.index() != b.what.index() || !same_values(a.operands, b.operands)) return false;
  if (const auto* call = std::get_if<Deferred::Aggregate>(&a.what))
    return *call == std::get<Deferred::Aggregate>(b.what);
  if (const auto* x = std::get_if<Deferred::Window>(&a.what)) {
    const auto& y = std::get<Deferred::Window>(b.what);
    const auto shape = [](const Deferred::Window& call) {
      return std::tuple(call.function, call.arguments.size(), call.partition.size(), call.begin.bound.form,
                        call.begin.bound.offset, call.end.bound.form, call.end.bound.offset);
    };
    const auto direction = [](const SortTerm& term) { return std::pair(term.descending, term.nulls_first); };
    return shape(*x) == shape(y) && std::ranges::equal(x->order, y.order, {}, direction, direction);
  }
  return true;
}

}  // namespace

Scope::Scope(Context& context, std::vector<Attribute> attributes, Scope* outer)
    : context(context), attributes(std::move(attributes)), outer(outer) {
  for (const Attribute& attribute : this->attributes) {
    input_.try_emplace(attribute.column.id, Column{attribute.column.id, attribute.name, attribute.column.type});
  }
}

const Attribute* Scope::find_attribute(const Name* table, const Name& name) const {
  const Attribute* found = nullptr;
  for (const Attribute& attribute : attributes) {
    if (!equal_ignoring_case(attribute.name, name.text)) continue;
    if (table ? !equal_ignoring_case(attribute.table, table->text) : attribute.is_hidden) continue;
    if (found && found->column.id != attribute.column.id) {
      throw Error(Code::script, "the column {} is ambiguous: it could be {} or {}", shown(name.text), qualified(*found),
                  qualified(attribute))
          .at(name.span);
    }
    found = &attribute;
  }
  return found;
}

Item* Scope::find_item(const Name& name) {
  if (aliases == Aliases::unseen) return nullptr;
  Item* found = nullptr;
  for (Item& item : items) {
    if ((aliases == Aliases::after_columns && !item.has_alias) || !equal_ignoring_case(item.name, name.text)) continue;
    if (found && !same_expression(*found->value, *item.value)) {
      throw Error(Code::script, "{} is ambiguous: the select list has two columns of this name", shown(name.text))
          .at(name.span);
    }
    if (!found) found = &item;
  }
  return found;
}

std::pair<ExprPtr, std::size_t> Scope::find_here(std::span<const Name> parts, const Span& span, const Scope& user) {
  const bool is_outer = &user != this;
  const auto column_of = [&](const Attribute& attribute) {
    // A subquery is not typed again when its column is replaced by a key, which a grouping set can leave NULL.
    Column column = attribute.column;
    column.type.nullable |= is_outer && has_grouping_sets;
    return reference_at(column, span);
  };
  const auto value_of = [&](Item& item) {
    if (!is_outer) return use_of(item);
    item.value = defer({Deferred::Shared{}, {item.value}, item.span}, item.name, Type::of(item.value->type.sql));
    return item.value;
  };
  if (const Attribute* attribute = parts.size() > 1 ? find_attribute(parts.data(), parts[1]) : nullptr) {
    return {column_of(*attribute), 2};
  }

  const auto names_key = [&](const Attribute& attribute) {
    return equal_ignoring_case(attribute.name, parts[0].text) &&
           std::ranges::contains(keys, attribute.column.id, &galley::Expr::column);
  };
  const bool item_wins = !user.prefers_columns && aliases >= Aliases::after_keys &&
                         (aliases == Aliases::before_columns || std::ranges::none_of(attributes, names_key));
  if (Item* item = item_wins ? find_item(parts[0]) : nullptr) return {value_of(*item), 1};
  if (aliases == Aliases::after_keys && !user.prefers_columns && std::ranges::count_if(attributes, names_key) == 1) {
    return {column_of(*std::ranges::find_if(attributes, names_key)), 1};
  }
  if (const Attribute* attribute = find_attribute(nullptr, parts[0])) return {column_of(*attribute), 1};
  if (Item* item = find_item(parts[0])) return {value_of(*item), 1};
  return {};
}

std::pair<ExprPtr, std::size_t> Scope::find(std::span<const Name> parts, const Span& span) {
  for (Scope* scope = this; scope; scope = scope->outer) {
    for (const Column& variable : scope->variables | std::views::reverse) {
      if (!equal_ignoring_case(variable.name, parts[0].text)) continue;
      if (scope == this) return {reference(variable), 1};
      throw Error(Code::script, "a subquery that reads a lambda's parameter is not supported").at(span);
    }
    if (auto found = scope->find_here(parts, span, *this); found.first) return found;
  }
  return {};
}

Error Scope::unknown(std::span<const Name> parts) const {
  const std::string name = parts.size() > 1 ? parts[0].text + '.' + parts[1].text : parts[0].text;
  std::vector<std::string> known;
  for (const Scope* scope = this; scope; scope = scope->outer) {
    for (const Attribute& attribute : scope->attributes) {
      known.push_back(parts.size() > 1 ? qualified(attribute) : attribute.name);
    }
    if (scope->aliases == Aliases::unseen) continue;
    for (const Item& item : scope->items) known.push_back(item.name);
  }
  std::string hint = suggestion(name, known);
  if (hint.empty() && parts.size() == 1 && parts[0].quoted) hint = "a text goes in apostrophes";
  return Error(Code::script, "there is no column {}", shown(name)).hint(std::move(hint));
}

std::vector<Item> Scope::star(std::string_view table, const Span& span) const {
  std::vector<Item> found;
  for (const Attribute& attribute : attributes) {
    if (table.empty() ? attribute.is_hidden : !equal_ignoring_case(attribute.table, table)) continue;
    found.push_back({reference_at(attribute.column, span), attribute.name, span});
  }
  return found;
}

ExprPtr Scope::use_of(Item& item) {
  if (must_not_repeat(item.value)) {
    item.value = defer({Deferred::Shared{}, {item.value}, item.span}, item.name, Type::of(item.value->type.sql));
  }
  return item.value;
}

ExprPtr Scope::defer(Deferred part, std::string name, Type type) {
  part.has_aggregate = std::holds_alternative<Deferred::Aggregate>(part.what);
  const ColumnSet parameters = ids_of(variables);
  for (const ExprPtr& operand : part.operands) {
    if (reads_any(*operand, parameters)) {
      throw Error(Code::script, "an aggregate, a window or a subquery cannot read a lambda's parameter").at(part.span);
    }
    part.has_aggregate |= has_aggregate(operand);
  }
  if (can_have_equal(part)) {
    for (const Deferred& other : deferred) {
      if (other.column.type == type && is_same(part, other)) return reference(other.column);
    }
  }
  part.column = new_column(std::move(name), type);
  const Deferred& kept = deferred.emplace_back(std::move(part));
  deferred_by_column_[kept.column.id] = &kept;
  return reference(kept.column);
}

const Deferred* Scope::deferred_as(ColumnId column) const {
  const auto found = deferred_by_column_.find(column);
  return found == deferred_by_column_.end() ? nullptr : found->second;
}

const Column* Scope::own_column(ColumnId column) const {
  if (const Deferred* part = deferred_as(column)) return &part->column;
  const auto found = input_.find(column);
  return found == input_.end() ? nullptr : &found->second;
}

bool Scope::has_aggregate(const ExprPtr& expr) const {
  if (const Deferred* part = deferred_as(expr->column)) return part->has_aggregate;
  return std::ranges::any_of(expr->arguments, [&](const ExprPtr& argument) { return has_aggregate(argument); });
}

}  // namespace galley::sql
