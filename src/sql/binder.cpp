#include "sql/binder.h"

#include <algorithm>

#include "base/unicode.h"
#include "sql/binding.h"

namespace galley::sql {

/// A name from WITH.
struct CommonTableEntry {
  const CommonTable& syntax;
  CommonTableEntry* previous;
  Scope* outer;
  /// Bound where it is defined, and given to the first use. If it is shared, every use reads it.
  Table bound;
  bool is_shared = false;
  /// How many queries lie within it.
  std::size_t queries = 0;
};

namespace {

constexpr int max_depth = 2 * max_nesting;
constexpr std::size_t max_queries = 100'000;
/// A common table that holds more is shared whatever it does, or a chain of them could double with each link.
constexpr std::size_t most_repeated_queries = 32;

/// Whether computing the plan twice would cost much more than keeping its rows, or could give other rows.
bool is_worth_keeping(const Node& plan) {
  if (plan.as<op::Aggregate>() || plan.as<op::Window>() || plan.as<op::Limit>() || plan.as<op::Named>()) return true;
  bool is_random = false;
  with_expressions(plan.op, [&](const ExprPtr& expr) {
    is_random |= expr->is_random;
    return expr;
  });
  return is_random || std::ranges::any_of(plan.inputs, [](const Rel& input) { return is_worth_keeping(*input); });
}

Table bind_common_table(const CommonTableEntry& entry, Context& context) {
  CommonTableEntry* const in_sight = std::exchange(context.common_tables, entry.previous);
  Table table = bind_query(*entry.syntax.query, context, entry.outer);
  context.common_tables = in_sight;
  rename(table, entry.syntax.name.text, entry.syntax.columns, entry.syntax.name.span);
  return table;
}

std::vector<Column> columns_of(const Table& table) {
  std::vector<Column> columns;
  ColumnSet seen;
  for (const Attribute& attribute : table.attributes) {
    if (seen.insert(attribute.column.id).second) columns.push_back(attribute.column);
  }
  return columns;
}

void define(CommonTableEntry& entry, Context& context) {
  const std::size_t before = context.queries;
  entry.bound = bind_common_table(entry, context);
  entry.queries = context.queries - before;
  Rel& plan = entry.bound.plan;
  entry.is_shared = (entry.queries > most_repeated_queries || is_worth_keeping(*plan)) && outer_columns(*plan).empty();
  if (entry.is_shared) {
    plan = extend(select(plan, columns_of(entry.bound)), op::Named{entry.syntax.name.text});
    context.shared.insert(plan);
  }
  context.common_tables = &entry;
}

Table use(CommonTableEntry& entry, Context& context) {
  if (entry.is_shared) return with_new_columns(entry.bound);
  if (!entry.bound.plan) return bind_common_table(entry, context);
  context.queries += entry.queries;
  return std::exchange(entry.bound, {});
}

Table bind_view(const View& view, const Name& name, Context& context) {
  Environment* const environment =
      std::exchange(context.environment, view.environment ? view.environment.get() : context.environment);
  CommonTableEntry* const in_sight = std::exchange(context.common_tables, nullptr);
  Table table = bind_query(*view.query, context, nullptr);
  context.common_tables = in_sight;
  context.environment = environment;
  std::vector<Name> columns;
  columns.reserve(view.column_names.size());
  for (const std::string& column : view.column_names) columns.push_back({column});
  rename(table, name.text, columns, name.span);
  return table;
}

Table bind_body(const Query& query, Context& context, Scope* outer) {
  if (const auto* select = std::get_if<Select>(&query.body)) {
    std::vector<SoughtValue> around = context.sought;
    if (select->where) context.sought.append_range(sought_by(*select->where, *context.environment));
    const Table input = select->from ? bind_relation(*select->from, context, outer) : Table{single_row()};
    context.sought.clear();
    Table table = bind_select(*select, query, input, context, outer);
    context.sought = std::move(around);
    return table;
  }
  Table table;
  if (const auto* values = std::get_if<Values>(&query.body)) {
    table = bind_values(*values, context, outer);
    rename(table, values->alias.text, values->column_aliases, query.span);
  } else if (const auto* operation = std::get_if<SetOperation>(&query.body)) {
    table = bind_set_operation(*operation, query.span, context, outer);
  } else {
    table = bind_query(*std::get<Box<Query>>(query.body), context, outer);
  }
  if (query.order_by.empty() && query.sort_by.empty() && query.distribute_by.empty()) return table;
  return bind_select({.items = {{.form = Expr::Form::star, .span = query.span}}}, query, table, context, outer);
}

std::uint64_t bind_row_count(const Expr& expr, Context& context, std::string_view clause) {
  const std::int64_t count = bind_count(expr, context, clause);
  if (count < 0) throw Error(Code::script, "{} cannot be negative, but is {}", clause, count).at(expr.span);
  return count;
}

/// Takes `Named` off the common tables that turn out to have one use.
class Unsharer {
 public:
  Unsharer(const std::unordered_set<Rel>& shared, const Rel& plan) {
    for (const Rel& named : shared) tables_[named];
    count_uses(plan);
  }

  Rel rebuilt(const Rel& plan) {
    const auto table = tables_.find(plan);
    if (table != tables_.end() && table->second.rebuilt) return table->second.rebuilt;
    std::vector<Rel> inputs;
    for (const Rel& input : plan->inputs) inputs.push_back(rebuilt(input));
    if (table == tables_.end()) return with_inputs(plan, std::move(inputs));
    return table->second.rebuilt = table->second.uses == 1 ? inputs[0] : with_inputs(plan, std::move(inputs));
  }

 private:
  struct Uses {
    std::size_t uses = 0;
    Rel rebuilt;
  };

  void count_uses(const Rel& plan) {
    if (const auto table = tables_.find(plan); table != tables_.end() && table->second.uses++ > 0) return;
    for (const Rel& input : plan->inputs) count_uses(input);
  }

  std::unordered_map<Rel, Uses> tables_;
};

}  // namespace

Descent::Descent(Context& context, const Span& span) : context_(context) {
  if (++context.depth > max_depth) {
    throw Error(Code::limit, "with its views, the query is nested more than {} deep", max_depth).at(span);
  }
}

Table with_new_columns(const Table& table) {
  Table copy = table;
  op::Project project;
  for (Attribute& attribute : copy.attributes) {
    project.definitions.push_back({new_column(attribute.name, attribute.column.type), reference(attribute.column)});
    attribute.column = project.definitions.back().column;
  }
  copy.plan = make_node(std::move(project), {table.plan}, columns_of(copy));
  return copy;
}

Table bind_table_name(const TableName& name, Context& context) {
  std::string text;
  for (const Name& part : name.parts) text += (text.empty() ? "" : ".") + part.text;
  for (CommonTableEntry* entry = context.common_tables; entry; entry = entry->previous) {
    if (equal_ignoring_case(entry->syntax.name.text, text)) return use(*entry, context);
  }
  const Environment::Table found = context.environment->table(text, comparisons_of(context.sought));
  if (const auto* view = std::get_if<View>(&found)) return bind_view(*view, name.parts.back(), context);
  if (const auto* plan = std::get_if<Rel>(&found)) {
    Table table = table_of(*plan);
    rename(table, name.parts.back().text, {}, {});
    return table;
  }
  std::vector<std::string> known = context.environment->table_names();
  for (const CommonTableEntry* entry = context.common_tables; entry; entry = entry->previous) {
    known.push_back(entry->syntax.name.text);
  }
  const bool may_be_path = name.parts.size() == 1 && text.find_first_of("./") != std::string::npos;
  throw Error(Code::script, "there is no table or view {}", shown(text))
      .hint(may_be_path ? "a path goes in apostrophes" : suggestion(text, known));
}

Table bind_query(const Query& query, Context& context, Scope* outer) {
  const Descent descent(context, query.span);
  if (++context.queries > max_queries) {
    throw Error(Code::limit, "with each use of a view counted, the statement has more than {} queries", max_queries)
        .at(query.span);
  }
  CommonTableEntry* const in_sight = context.common_tables;
  std::deque<CommonTableEntry> entries;
  for (const CommonTable& common : query.with) {
    for (const CommonTableEntry& entry : entries) {
      if (!equal_ignoring_case(entry.syntax.name.text, common.name.text)) continue;
      throw Error(Code::script, "WITH defines {} twice", shown(common.name.text)).at(common.name.span);
    }
    define(entries.emplace_back(common, context.common_tables, outer), context);
  }
  Table table = bind_body(query, context, outer);
  context.common_tables = in_sight;

  if (query.limit || query.offset) {
    op::Limit limit;
    if (query.limit) limit.count = bind_row_count(*query.limit, context, "LIMIT");
    if (query.offset) limit.offset = bind_row_count(*query.offset, context, "OFFSET");
    table.plan = extend(table.plan, limit);
  }
  table.plan = checked(select(table.plan, columns_of(table)), query.span);
  return table;
}

Rel bind(const Query& query, Environment& environment) {
  Context context{&environment, Calls(environment.registry()), environment.start_time()};
  const Table table = bind_query(query, context, nullptr);
  const auto is_as_named = [](const Attribute& attribute, const Column& column) {
    return attribute.name == column.name;
  };
  const Rel plan = std::ranges::equal(table.attributes, table.plan->columns, is_as_named)
                       ? table.plan
                       : with_new_columns(table).plan;
  return context.shared.empty() ? plan : Unsharer(context.shared, plan).rebuilt(plan);
}

}  // namespace galley::sql
