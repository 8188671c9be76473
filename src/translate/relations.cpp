#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/unicode.h"
#include "sql/grammar.h"
#include "translate/collections.h"
#include "translate/conversions.h"
#include "translate/operators.h"

// FROM, which Impala reads strictly from left to right.
namespace galley::translate {
namespace {

using sql::Expr;
using sql::Join;
using sql::Relation;
using Form = Expr::Form;

void make_nullable(std::span<Source> sources) {
  for (Source& source : sources) {
    for (Column& column : source.columns) column.value.may_be_null = true;
  }
}

/// In Spark a comma binds more loosely than JOIN.
void spell_out_commas(Relation& relation) {
  for (Join* join = std::get_if<Join>(&relation.form); join && join->comma; join = std::get_if<Join>(&join->left->form))
    join->comma = false;
}

/// A schema may name no database, or another than the script uses.
const Table* table_elsewhere(Context& context, std::span<const sql::Name> path) {
  const std::string ending = "." + dotted(path.last(1));
  const auto has_name = [&](const auto& entry) { return entry.first.ends_with(ending); };
  if (std::ranges::count_if(context.catalog.tables, has_name) != 1) return nullptr;
  const auto& [key, table] = *std::ranges::find_if(context.catalog.tables, has_name);
  context.warn("unknown table",
               formatted("{} is not known, and is taken to have the columns of {}", context.catalog.key_of(path), key));
  return &table;
}

Source stored_source(const Table& table) {
  Source source{.is_open = table.is_open};
  for (const Field& column : table.columns)
    source.columns.push_back({column.name, Value({}, column.type), {}, true, true});
  return source;
}

class FromClause {
 public:
  FromClause(Scope& scope, sql::Select& select) : scope_(scope), context_(scope.context), select_(select) {}

  Relation translate(const Relation& written) {
    const auto* const join = std::get_if<Join>(&written.form);
    if (!join) return primary(written);
    Relation left = translate(*join->left);
    const Relation& right = *join->right;
    context_.offset = right.span.begin;
    if (const auto* const unnest = std::get_if<sql::TableCall>(&right.form))
      return zip(std::move(left), unnest->call.args, right.column_aliases, true);
    const auto* const derived = std::get_if<sql::Derived>(&right.form);
    std::optional<Elements> elements =
        derived ? select_from_collection(scope_, *derived->query, lower_cased(right.alias.text))
                : relative_collection(scope_, right);
    if (elements) return join_elements(std::move(left), *join, *elements);
    return {join_tables(std::move(left), *join), written.span};
  }

  Relation zip(Relation input, std::span<const Expr> arrays, std::span<const sql::Name> aliases, bool is_in_from) {
    Elements zipped = zip_arrays(scope_, arrays, aliases, is_in_from);
    return lateral_view(std::move(input), zipped, false);
  }

  /// The conditions of ON that refer to an outer query.
  std::optional<Expr> correlations;

 private:
  Relation primary(const Relation& written) {
    context_.offset = written.span.begin;
    if (std::holds_alternative<sql::TableCall>(written.form)) context_.reject("UNNEST needs a table before it");
    if (relative_collection(scope_, written)) {
      context_.refuse("subquery over a collection", "a subquery that joins a row's collection is not translated",
                      "join the collection in the outer query");
    }
    Relation relation{.span = written.span, .alias = written.alias};
    const auto* const derived = std::get_if<sql::Derived>(&written.form);
    Source source =
        derived ? subquery(*derived->query, relation) : table(std::get<sql::TableName>(written.form), relation);
    if (relation.alias) {
      source.name = lower_cased(relation.alias.text);
      source.qualifier = {relation.alias};
      source.database.clear();
    }
    scope_.sources.push_back(std::move(source));
    return relation;
  }

  Source subquery(const sql::Query& query, Relation& relation) {
    Result result = translate_query(scope_, query, scope_.naming);
    relation.form = sql::Derived{std::move(result.query)};
    if (!relation.alias) relation.alias = {formatted("q{}", scope_.sources.size() + 1)};
    return {.columns = std::move(result.columns), .is_open = result.unknown_star.has_value()};
  }

  Source table(const sql::TableName& written, Relation& relation) {
    const std::span<const sql::Name> path = written.parts;
    auto& name = relation.form.emplace<sql::TableName>(written.parts);
    translate_clauses(written, name);
    if (const CommonTable* common = path.size() == 1 ? scope_.common_table(dotted(path)) : nullptr) {
      name.parts = {common->name_in_spark};
      if (!relation.alias && dotted(name.parts) != common->name) relation.alias = path[0];
      return {.name = common->name, .qualifier = written.parts, .columns = common->columns, .is_open = common->is_open};
    }
    const Table* known = context_.catalog.find(path);
    for (std::size_t length = 1; !known && length < path.size(); ++length) {
      const Table* const parent = context_.catalog.find(path.first(length));
      if (parent && std::ranges::contains(parent->columns, dotted(path.subspan(length, 1)), &Field::name))
        return collection(path, length, relation);
    }
    if (path.size() > 2) context_.need(Type::unknown(dotted(path)), "reading a column as a table");
    if (!known) known = table_elsewhere(context_, path);
    context_.reads.insert(context_.catalog.key_of(path));
    if (known) context_.reads.insert_range(known->reads);
    Source source = known ? stored_source(*known) : Source{.is_open = true};
    source.name = dotted(path.last(1));
    source.database = path.size() > 1 ? dotted(path.first(1)) : context_.catalog.database;
    source.qualifier = written.parts;
    return source;
  }

  void translate_clauses(const sql::TableName& written, sql::TableName& name) {
    if (written.sample_percent && written.sample_percent->text != "100") {
      context_.refuse("TABLESAMPLE", "TABLESAMPLE SYSTEM picks whole files, and Spark cannot pick the same",
                      "if any sample will do, write TABLESAMPLE (n PERCENT) in Spark");
    }
    if (!written.timestamp_as_of && !written.version_as_of) return;
    if (context_.target.is_3_1())
      context_.refuse("time travel", "Spark 3.1 cannot read an earlier snapshot in SQL",
                      "use the reader's option as-of-timestamp or snapshot-id");
    context_.warn("time travel", "reading an earlier snapshot needs Iceberg's catalog in Spark");
    Value moment =
        translate_constant(context_, written.version_as_of ? *written.version_as_of : *written.timestamp_as_of);
    if (written.version_as_of) {
      name.version_as_of = moment.whole() ? literal(*moment.whole()).expr : std::move(moment.expr);
    } else {
      name.timestamp_as_of = convert(context_, std::move(moment), Kind::timestamp).expr;
    }
  }

  /// `FROM t.tags`, with the elements of all rows. The table's name is the first `length` parts.
  Source collection(std::span<const sql::Name> path, std::size_t length, Relation& relation) {
    Scope parent{context_};
    sql::Select unused;
    const Relation table{sql::TableName{{path.begin(), path.begin() + static_cast<std::ptrdiff_t>(length)}},
                         relation.span};
    Relation input = FromClause(parent, unused).primary(table);
    if (!relation.alias) relation.alias = path.back();
    Elements elements =
        elements_of(context_, parent.resolve(path.subspan(length, 1)).value, path.subspan(length + 1), "elements");
    Relation view = lateral_view(std::move(input), elements, false);
    relation.form =
        sql::Derived{select_from(std::move(view), {{.form = Form::star, .names = elements.source.qualifier}})};
    return std::move(elements.source);
  }

  Relation join_elements(Relation input, const Join& join, Elements& elements) {
    using enum Join::Form;
    if (join.form == right || join.form == full || join.form > anti || !join.using_columns.empty()) {
      context_.refuse("join with a collection", "a collection is translated only in an inner or a left join, with ON",
                      "write it as one");
    }
    if (join.on) filter_elements(scope_, elements, *join.on);
    if (join.form == semi || join.form == anti) {
      const Value any = any_element(elements);
      add_condition(select_.where, (join.form == semi ? any : spark(Kind::boolean, "NOT $1", any)).expr);
      return input;
    }
    Relation view = lateral_view(std::move(input), elements, join.form == left);
    scope_.sources.push_back(std::move(elements.source));
    if (join.form == left) make_nullable({&scope_.sources.back(), 1});
    return view;
  }

  /// No join can follow a LATERAL VIEW. In a subquery each source becomes a struct, so `t.a` goes on to name a column.
  Relation packed(Relation input) {
    std::vector<Expr> structs;
    std::set<std::string> seen;
    for (Source& source : scope_.sources) {
      const sql::Name name = source.qualifier.back();
      const bool is_packed = packed_.contains(name.text);
      const Expr all{.form = Form::star, .names = source.qualifier};
      if (seen.insert(name.text).second)
        structs.push_back(is_packed ? name_expr({name}) : named(sql::around(all, Form::call, "struct"), name.text));
      source.qualifier = {name};
      source.is_reshaped = true;
    }
    packed_ = std::move(seen);
    sql::Query query = select_from(std::move(input), std::move(structs));
    std::get<sql::Select>(query.body).where = std::exchange(select_.where, {});
    return derived_table(std::move(query), "unnested");
  }

  Join join_tables(Relation input, const Join& written) {
    using enum Join::Form;
    if (select_.where || std::holds_alternative<sql::LateralView>(input.form)) input = packed(std::move(input));
    if (!written.comma) spell_out_commas(input);
    Join join{.form = written.form, .left = std::move(input), .right = primary(*written.right), .comma = written.comma};
    std::vector<Source>& sources = scope_.sources;
    for (const sql::Name& hint : written.hints) add_hint(hint, sources.back());
    if (written.on) add_on(join, *written.on);
    for (const sql::Name& column : written.using_columns) {
      context_.offset = column.span.begin;
      const auto side = [&](const Source& source) {
        if (!source.is_open && !source.find(lower_cased(column.text)))
          context_.reject(
              formatted("USING needs the column {} in {}, the table next to the JOIN", column.text, source.name));
        return scope_.resolve({{sql::Name{source.name}, column}}).value;
      };
      add_condition(join.on, compare(context_, "=", side(sources[sources.size() - 2]), side(sources.back())).expr);
    }
    if (join.form == left || join.form == full) make_nullable({&sources.back(), 1});
    if (join.form == right || join.form == full) make_nullable(std::span(sources).first(sources.size() - 1));
    if (join.form == semi || join.form == anti) sources.pop_back();
    if (join.form == right_semi || join.form == right_anti) {
      sources.erase(sources.begin(), sources.end() - 1);
      std::swap(join.left, join.right);
      join.form = join.form == right_semi ? semi : anti;
    }
    return join;
  }

  /// Impala tests what refers to the outer query after all joins, and Spark takes it only in WHERE.
  void add_on(Join& join, const Expr& written) {
    if (written.form == Form::operation && written.text == "AND") {
      for (const Expr& part : written.args) add_on(join, part);
      return;
    }
    const bool was_correlated = std::exchange(scope_.is_correlated, false);
    Expr test = condition(context_, translate_expression(scope_, written), "ON").expr;
    test.span = written.span;
    if (any_part(test, is_random))
      context_.refuse("random value in ON", "Spark joins by no random value", "compute the value in a subquery");
    add_condition(scope_.is_correlated && join.form < Join::Form::semi ? correlations : join.on, std::move(test));
    scope_.is_correlated = scope_.is_correlated || was_correlated;
  }

  void add_hint(const sql::Name& hint, const Source& source) {
    if (hint.text == "BROADCAST" || hint.text == "SHUFFLE") {
      select_.hints.push_back(
          sql::around(name_expr(source.qualifier), Form::call, hint.text == "SHUFFLE" ? "SHUFFLE_MERGE" : hint.text));
    } else if (hint.span) {
      context_.remark(formatted("without Impala's hint {}", hint.text));
    }
  }

  Scope& scope_;
  Context& context_;
  sql::Select& select_;
  /// The sources that are structs already.
  std::set<std::string> packed_;
};

}  // namespace

void translate_from(Scope& scope, const sql::Select& written, sql::Select& select) {
  FromClause from(scope, select);
  Relation relation = from.translate(*written.from);
  if (from.correlations) add_condition(select.where, std::move(*from.correlations));
  std::vector<Expr> arrays;
  const auto note_array = [&](const Expr& part) {
    const auto is_that = [&](const Expr& array) { return is_same(scope, array, part.args[0]); };
    if (part.form == Form::call && part.text == "unnest" && part.args.size() == 1 &&
        std::ranges::none_of(arrays, is_that))
      arrays.push_back(part.args[0]);
    return false;
  };
  for (const Expr& item : written.items) any_part(item, note_array);
  select.from = arrays.empty() ? std::move(relation) : from.zip(std::move(relation), arrays, {}, false);
}

}  // namespace galley::translate
