#include "translate/scope.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "sql/grammar.h"
#include "translate/conversions.h"

namespace galley::translate {
namespace {

using Path = std::span<const sql::Name>;

const Source* take_own_source(const Scope& scope, Path& path) {
  const std::string first = lower_cased(path.front().text);
  for (const Source& source : scope.sources) {
    const bool has_database = path.size() > 2 && source.database == first && source.name == lower_cased(path[1].text);
    if (!has_database && source.name != first) continue;
    path = path.subspan(has_database ? 2 : 1);
    return &source;
  }
  return nullptr;
}

void mark_correlated(Scope* from, const Scope* to) {
  for (; from != to; from = from->outer) from->is_correlated = true;
}

/// The lookup of one name.
class Resolver {
 public:
  Resolver(Scope& scope, Path path) : scope_(scope), path_(path) {}

  std::optional<Reference> known_in(Scope& owner) const {
    Path rest = path_;
    if (const Source* source = rest.size() > 1 ? take_own_source(owner, rest) : nullptr) {
      if (source->is_open || source->find(lower_cased(rest.front().text))) return reference(owner, *source, rest);
    }
    const std::string name = lower_cased(path_.front().text);
    const auto has_it = [&](const Source& source) { return source.find(name) != nullptr; };
    if (std::ranges::count_if(owner.sources, has_it) > 1)
      scope_.context.reject(formatted("the column {} is ambiguous", name));
    const auto source = std::ranges::find_if(owner.sources, has_it);
    return source == owner.sources.end() ? std::nullopt : std::optional(reference(owner, *source, path_));
  }

  std::optional<Reference> unknown_in(Scope& owner) const {
    const auto source = std::ranges::find_if(owner.sources, &Source::is_open);
    if (source == owner.sources.end()) return std::nullopt;
    if (std::ranges::count_if(owner.sources, &Source::is_open) == 1) return reference(owner, *source, path_);
    if (scope_.hiding_aliases.contains(dotted(path_)) || path_.front().text.ends_with('_')) {
      scope_.context.refuse("unknown type", formatted("it is not known which table has the column {}", dotted(path_)),
                            "write the table's name before it, or give the tables with --schema");
    }
    return as_written();
  }

  Reference as_written() const {
    return {Value(name_expr({path_.begin(), path_.end()}), Type::unknown(dotted(path_))), dotted(path_), dotted(path_)};
  }

 private:
  /// `rest` begins with the column.
  Reference reference(Scope& owner, const Source& source, Path rest) const {
    mark_correlated(&scope_, &owner);
    const std::string name = lower_cased(rest.front().text);
    const Column unknown{name, Value({}, Type::unknown(source.name + "." + name))};
    const Column* const known = source.find(name);
    const Column& column = known ? *known : unknown;
    Value value = source.qualified(column);
    const bool is_bare = rest.size() == path_.size();
    const bool could_be_mistaken = is_bare && (scope_.hiding_aliases.contains(name) || name.ends_with('_'));
    if (!source.is_reshaped && !could_be_mistaken) {
      // In Spark a table that has no database before it does not answer to one.
      const std::size_t qualifiers = std::min(path_.size() - rest.size(), source.qualifier.size());
      value.expr.names.assign(rest.begin() - static_cast<std::ptrdiff_t>(qualifiers), rest.begin() + 1);
    }
    for (const sql::Name& field : rest.subspan(1)) value = field_of(scope_.context, std::move(value), field);
    if (value.type.is(Kind::character) && (column.needs_padding || rest.size() > 1)) {
      value = fit_text(scope_.context, value, value.type);
    }
    return {std::move(value), dotted(rest), formatted("{}.{}.{}", source.database, source.name, dotted(rest))};
  }

  Scope& scope_;
  Path path_;
};

}  // namespace

const Column* Source::find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

Value Source::qualified(const Column& column) const {
  Value value = column.value;
  value.expr = name_expr(qualifier);
  value.expr.names.append_range(column.path.empty() ? std::vector{identifier(column.name)} : column.path);
  return value;
}

Reference Scope::resolve(Path path) {
  const Resolver resolver(*this, path);
  // A variable can stand for any expression.
  if (path.size() == 1 && path[0].text.contains(sql::variable_start)) return resolver.as_written();
  for (Scope* owner = this; owner; owner = owner->outer) {
    if (std::optional<Reference> found = resolver.known_in(*owner)) return std::move(*found);
    if (std::optional<Reference> found = path.size() == 1 ? resolver.unknown_in(*owner) : std::nullopt)
      return std::move(*found);
  }
  std::vector<std::string> names;
  for (Scope* owner = this; owner; owner = owner->outer) {
    if (std::optional<Reference> found = resolver.unknown_in(*owner)) return std::move(*found);
    for (const Source& source : owner->sources) {
      for (const Column& column : source.columns) names.push_back(column.name);
    }
  }
  const std::string closest = suggestion(lower_cased(path.back().text), names);
  context.reject(formatted("there is no column {}{}{}", dotted(path), closest.empty() ? "" : "; ", closest));
}

const Source* Scope::take_source(Path& path) {
  for (Scope* owner = this; owner; owner = owner->outer) {
    if (const Source* source = take_own_source(*owner, path)) return source;
  }
  return nullptr;
}

const CommonTable* Scope::common_table(std::string_view name) const {
  const auto found = std::ranges::find(common_tables, name, &CommonTable::name);
  return found != common_tables.end() ? &*found : outer ? outer->common_table(name) : nullptr;
}

Value field_of(const Context& context, Value structure, const sql::Name& name) {
  Type type = structure.type;
  if (!type.is(Kind::unknown)) {
    const std::span<const Field> fields = type.is(Kind::structure) ? *type.fields : std::span<const Field>();
    const auto field = std::ranges::find(fields, lower_cased(name.text), &Field::name);
    if (field == fields.end()) context.reject(formatted("this {} has no field {}", name_of(type), name.text));
    type = Type(field->type);
  }
  if (structure.expr.form != sql::Expr::Form::name)
    return {sql::around(std::move(structure.expr), sql::Expr::Form::field, name.text), type};
  structure.expr.names.push_back(name);
  return {std::move(structure.expr), type};
}

}  // namespace galley::translate
