#include <algorithm>

#include "base/unicode.h"
#include "sql/lexer.h"
#include "translate/commands.h"
#include "translate/operators.h"
#include "translate/queries.h"

// UPDATE, DELETE and MERGE, which Spark has for Iceberg's tables.
namespace galley::translate {
namespace {

using sql::Clause;
using sql::Command;
using sql::Expr;
using sql::Join;
using sql::Relation;

[[noreturn]] void refuse_join(const Context& context) {
  context.refuse("change with a join", "Spark's UPDATE and DELETE have no FROM, and MERGE takes one other table",
                 "write it as a MERGE, with the other tables in one subquery");
}

bool is_named(const Relation& relation, const Relation& target) {
  const auto* const table = std::get_if<sql::TableName>(&relation.form);
  const std::string name = dotted(std::get<sql::TableName>(target.form).parts);
  return table && (relation.alias ? lower_cased(relation.alias.text) == name : dotted(table->parts) == name);
}

/// Without FROM: that is the target alone, or an inner join with it, which is a MERGE.
Command without_from(Context& context, Command command) {
  const Clause* const from = command.find("FROM");
  if (!from) return command;
  const Relation target = *command.clauses[0].relation;
  if (is_named(*from->relation, target)) {
    command.clauses[0].relation = from->relation;
    std::erase_if(command.clauses, [](const Clause& clause) { return clause.words == "FROM"; });
    return command;
  }
  const auto* const join = std::get_if<Join>(&from->relation->form);
  if (!join || join->form > Join::Form::cross || !join->using_columns.empty() ||
      std::holds_alternative<Join>(join->left->form))
    refuse_join(context);
  const bool is_left = is_named(*join->left, target);
  if (!is_left && !is_named(*join->right, target)) context.reject("FROM does not have the table that is changed");
  std::optional<Expr> on = join->on;
  if (const Clause* const where = command.find("WHERE")) add_condition(on, where->values[0]);
  const Clause* const set = command.find("SET");
  return {.verb = "MERGE INTO",
          .clauses = {{.relation = is_left ? join->left : join->right},
                      {.words = "USING", .relation = is_left ? join->right : join->left},
                      {.words = "ON", .values = {on.value_or(truth(true).expr)}},
                      {"WHEN MATCHED"},
                      set ? Clause{.words = "THEN UPDATE SET", .values = set->values} : Clause{"THEN DELETE"}}};
}

const Table& changed_table(Context& context, const Relation& target) {
  const std::vector<sql::Name>& name = std::get<sql::TableName>(target.form).parts;
  const Table* const table = context.catalog.find_complete(name);
  if (!table) {
    context.refuse("unknown table",
                   formatted("Spark can change rows only in an Iceberg table, and {} is not known", dotted(name)),
                   "give the table's CREATE statement with --schema");
  }
  if (table->storage == Table::Storage::kudu) refuse_kudu(context);
  if (table->storage != Table::Storage::iceberg)
    context.reject(formatted("rows can be changed only in Kudu and Iceberg tables, and {} is neither", dotted(name)));
  return *table;
}

class RowChange {
 public:
  RowChange(Context& context, const Command& written)
      : context_(context), written_(written), table_(changed_table(context, *written.clauses[0].relation)) {}

  Command translate() && {
    context_.warn("Iceberg table", "this fails unless Spark has Iceberg's catalog and its SQL extensions");
    add_relations();
    for (const Clause& clause : written_.clauses) {
      if (clause.relation) continue;
      if (clause.words.ends_with("BY SOURCE") && context_.target.is_3_1())
        context_.refuse("MERGE", "Spark 3.1 has no WHEN NOT MATCHED BY SOURCE", "write an UPDATE or a DELETE for it");
      if (clause.words == "THEN INSERT") {
        add_insert(clause);
        continue;
      }
      Clause& own = command_.clauses.emplace_back(clause.words);
      own.span = clause.span;
      own.starts_line = clause.words != "AND" && !clause.words.starts_with("THEN");
      if (clause.words.ends_with("SET")) {
        own.values = assignments(clause.values);
      } else if (!clause.values.empty()) {
        own.values = {condition(context_, translate_expression(scope_, clause.values[0]), clause.words).expr};
      }
    }
    return std::move(command_);
  }

 private:
  /// A full join, since either side may be missing.
  void add_relations() {
    const Clause* const source = written_.find("USING");
    sql::Select written{.from = written_.clauses[0].relation};
    if (source) written.from = Relation{Join{Join::Form::full, std::move(written.from), source->relation}};
    sql::Select select;
    translate_from(scope_, written, select);
    auto* const join = std::get_if<Join>(&select.from->form);
    if (source && !join) refuse_join(context_);
    command_.clauses.push_back({.relation = std::move(join ? join->left : select.from)});
    if (join) command_.clauses.push_back(on_own_line({.words = "USING", .relation = std::move(join->right)}));
  }

  Expr value_for(const Field& column, const Expr& written) {
    return assigned(context_, translate_expression(scope_, written), column).expr;
  }

  /// What a `*` stands for, where it does not matter whether columns meet by name or by position.
  std::vector<Expr> all_of_source() const {
    const Source& source = scope_.sources.back();
    if (source.is_open || !std::ranges::equal(source.columns, table_.columns, {}, &Column::name, &Field::name)) {
      context_.refuse("MERGE", "a * is translated only if the source has the target's columns, in their order",
                      "write the columns out");
    }
    std::vector<Expr> values;
    values.reserve(table_.columns.size());
    for (const Field& column : table_.columns) values.push_back(name_expr({{source.name}, identifier(column.name)}));
    return values;
  }

  std::vector<Expr> assignments(std::vector<Expr> pairs) {
    if (pairs.empty()) {
      for (const Expr& value : all_of_source()) pairs.push_back(pair_of(name_expr({value.names[1]}), value));
    }
    for (Expr& pair : pairs) {
      const sql::Name name = pair.args[0].names.back();
      pair = pair_of(name_expr({name}), value_for(table_.columns[column_index(context_, table_, name)], pair.args[1]));
    }
    return pairs;
  }

  /// Spark needs a value for every column.
  void add_insert(const Clause& written) {
    const std::vector<Expr> given = written.values.empty() ? all_of_source() : written.values;
    const std::size_t count = written.list.empty() ? table_.columns.size() : written.list.size();
    if (given.size() != count) context_.reject(formatted("INSERT has {} values for {} columns", given.size(), count));
    Clause names{written.words};
    for (const Field& column : table_.columns) names.list.push_back(name_expr({identifier(column.name)}));
    Clause values{.words = "VALUES", .list = std::vector<Expr>(table_.columns.size())};
    for (std::size_t at = 0; at < count; ++at) {
      const std::size_t index = written.list.empty() ? at : column_index(context_, table_, written.list[at].names[0]);
      values.list[index] = value_for(table_.columns[index], given[at]);
    }
    command_.clauses.push_back(std::move(names));
    command_.clauses.push_back(std::move(values));
  }

  Context& context_;
  const Command& written_;
  const Table& table_;
  Scope scope_{context_};
  Command command_{written_.verb};
};

}  // namespace

Translated change_rows(Context& context, const Command& written) {
  const Command plain = without_from(context, written);
  return just(RowChange(context, plain).translate());
}

}  // namespace galley::translate
