#include "sql/printer.h"

#include <array>
#include <limits>
#include <utility>

#include "sql/grammar.h"
#include "sql/text_writer.h"

// Queries and statements.
namespace galley::sql {
namespace {

std::string printed(const auto& node) {
  TextWriter writer;
  writer.write(node);
  return std::move(writer).text();
}

/// Whether it goes on from another relation, and so needs parentheses to be aliased, or on the right of a join.
bool is_compound(const Relation& relation) {
  return std::visit([](const auto& form) { return requires { form.input; } || requires { form.left; }; },
                    relation.form);
}

}  // namespace

bool TextWriter::put_comments_before(std::uint32_t offset) {
  bool any = false;
  for (; !comments_.empty() && comments_.front().offset < offset; comments_ = comments_.subspan(1), any = true) {
    const Comment& comment = comments_.front();
    if (!text_.empty()) write(any || comment.starts_line ? "\n" + std::string(2 * depth_, ' ') : "  ");
    write(comment.text);
  }
  return any;
}

void TextWriter::start_line(std::uint32_t offset) {
  put_comments_before(offset);
  if (!text_.empty()) text_.append("\n").append(2 * depth_, ' ');
}

void TextWriter::put_with(const std::vector<CommonTable>& with) {
  for (const CommonTable& table : with) {
    if (&table == with.data()) {
      write("WITH ", table.name);
    } else {
      write(",");
      line(table.name);
    }
    if (!table.columns.empty()) write(" (", table.columns, ")");
    write(" AS ", table.query);
  }
  if (!with.empty()) line();
}

void TextWriter::put(const Query& query) {
  put_with(query.with);
  std::visit([&](const auto& body) { write(body); }, query.body);
  if (!query.order_by.empty()) line("ORDER BY ", query.order_by);
  if (!query.distribute_by.empty()) line("DISTRIBUTE BY ", query.distribute_by);
  if (!query.sort_by.empty()) line("SORT BY ", query.sort_by);
  if (query.limit) line("LIMIT ", *query.limit);
  if (query.offset) line("OFFSET ", *query.offset);
}

void TextWriter::put(const Box<Query>& query) {
  write("(");
  indented([&] {
    line(*query);
    put_comments_before(query->span.end);
  });
  line(")");
}

void TextWriter::put(const Select& select) {
  write("SELECT");
  if (!select.hints.empty()) write(" /*+ ", select.hints, " */");
  if (select.distinct) write(" DISTINCT");
  if (select.items.size() == 1 && !is_long(select.items[0])) {
    write(" ", select.items);
  } else {
    indented([&] {
      for (const Expr& item : select.items) line(item, &item == &select.items.back() ? "" : ",");
    });
  }
  if (select.from) line("FROM ", *select.from);
  if (select.where) line("WHERE ", *select.where);
  if (!select.group_by.empty()) line("GROUP BY ", select.group_by);
  if (select.having) line("HAVING ", *select.having);
  if (!select.windows.empty()) line("WINDOW ", select.windows);
}

void TextWriter::put(const Values& values) {
  write("VALUES");
  indented([&] {
    for (const std::vector<Expr>& row : values.rows) line("(", row, &row == &values.rows.back() ? ")" : "),");
  });
  put_alias(values.alias, values.column_aliases);
}

void TextWriter::put(const SetOperation& operation) {
  constexpr std::array words{"UNION", "INTERSECT", "EXCEPT"};
  for (const Query& input : operation.inputs) {
    if (&input != operation.inputs.data()) {
      put_comments_before(std::prev(&input)->span.end);
      line(words[std::to_underlying(operation.form)], operation.all ? " ALL" : "");
      start_line(input.span.begin);
    }
    if (!has_clauses(input) && !std::holds_alternative<SetOperation>(input.body)) {
      write(input);
      continue;
    }
    write("(");
    indented([&] { line(input); });
    line(")");
  }
}

void TextWriter::put(const Grouping& grouping) {
  constexpr std::array words{"", "ROLLUP (", "CUBE (", "GROUPING SETS ("};
  write(grouping.keys);
  if (grouping.form == Grouping::Form::set) return;
  write(grouping.keys.empty() ? "" : " ", words[std::to_underlying(grouping.form)]);
  for (const Grouping& part : grouping.parts) {
    const bool is_list =
        part.form == Grouping::Form::set && (part.keys.size() != 1 || part.keys[0].form == Expr::Form::row);
    write(&part == grouping.parts.data() ? "" : ", ", is_list ? "(" : "", part, is_list ? ")" : "");
  }
  write(")");
}

void TextWriter::put(const NamedWindow& window) { write(window.name, " AS ", window.spec); }

void TextWriter::put_alias(const Name& alias, const std::vector<Name>& columns) {
  if (alias) write(" AS ", alias);
  if (!columns.empty()) write(" (", columns, ")");
}

void TextWriter::put(const Relation& relation) {
  const bool is_enclosed = relation.alias && is_compound(relation);
  std::visit([&](const auto& form) { write(is_enclosed ? "(" : "", form, is_enclosed ? ")" : ""); }, relation.form);
  put_alias(relation.alias, relation.column_aliases);
}

void TextWriter::put(const TableName& table) {
  put_path(table.parts);
  if (table.timestamp_as_of) write(" FOR SYSTEM_TIME AS OF ", *table.timestamp_as_of);
  if (table.version_as_of) write(" FOR SYSTEM_VERSION AS OF ", *table.version_as_of);
  if (table.sample_percent) write(" TABLESAMPLE (", *table.sample_percent, " PERCENT)");
}

void TextWriter::put(const Files& files) {
  files.format.empty() ? write(quoted_string(files.path)) : write(files.format, ".", Name{files.path, {}, true});
}

void TextWriter::put(const Derived& derived) { write(derived.lateral ? "LATERAL " : "", derived.query); }

void TextWriter::put(const TableCall& call) { write(call.lateral ? "LATERAL " : "", call.call); }

void TextWriter::put(const Join& join) {
  constexpr std::array words{"",           "CROSS ",     "LEFT ",       "RIGHT ",     "FULL ",
                             "LEFT SEMI ", "LEFT ANTI ", "RIGHT SEMI ", "RIGHT ANTI "};
  // Spark takes LATERAL VIEW only after all the joins.
  const bool encloses_left = !join.left->alias && std::holds_alternative<LateralView>(join.left->form);
  const bool encloses_right = !join.right->alias && is_compound(*join.right);
  write(encloses_left ? "(" : "", *join.left, encloses_left ? ")" : "");
  if (join.comma) {
    write(", ");
  } else {
    start_line(join.right->span.begin);
    write(join.natural ? "NATURAL " : "", words[std::to_underlying(join.form)], "JOIN ");
  }
  write(encloses_right ? "(" : "", *join.right, encloses_right ? ")" : "");
  if (join.on) write(" ON ", *join.on);
  if (!join.using_columns.empty()) write(" USING (", join.using_columns, ")");
}

void TextWriter::put(const LateralView& view) {
  write(*view.input);
  line("LATERAL VIEW ", view.outer ? "OUTER " : "", view.call);
  if (view.table) write(" ", view.table);
  if (!view.columns.empty()) write(" AS ", view.columns);
}

void TextWriter::put(const Pivot& pivot) {
  write(*pivot.input);
  line("PIVOT (", pivot.aggregates, " FOR ");
  put_tuple(pivot.columns);
  write(" IN (", pivot.values, "))");
}

void TextWriter::put(const Unpivot& unpivot) {
  write(*unpivot.input);
  line(unpivot.include_nulls ? "UNPIVOT INCLUDE NULLS (" : "UNPIVOT (");
  put_tuple(unpivot.value_columns);
  write(" FOR ", unpivot.name_column, " IN (", unpivot.sets, "))");
}

void TextWriter::put(const Unpivot::Set& set) {
  put_tuple(set.columns);
  put_alias(set.alias, {});
}

void TextWriter::put(const Option& option) { write(option.name, " ", option.value); }

void TextWriter::put(const CreateView& view) {
  write("CREATE ", view.replace ? "OR REPLACE " : "", view.temporary ? "TEMPORARY " : "", "VIEW ",
        view.if_not_exists ? "IF NOT EXISTS " : "", view.name);
  if (!view.columns.empty() || !view.schema.empty()) write(" (", view.columns, view.schema, ")");
  if (view.query) {
    write(" AS");
    line(*view.query);
    return;
  }
  line("USING ", view.adapter);
  if (!view.options.empty()) line("OPTIONS (", view.options, ")");
}

void TextWriter::put(const DropView& drop) { write("DROP VIEW ", drop.if_exists ? "IF EXISTS " : "", drop.name); }

void TextWriter::put(const Describe& describe) { write("DESCRIBE QUERY ", describe.query); }

void TextWriter::put(const Copy& copy) {
  write("COPY (");
  indented([&] { line(copy.query); });
  line(") TO ", copy.path);
  if (!copy.options.empty()) write(" (", copy.options, ")");
}

void TextWriter::put(const Explain& explain) {
  write(explain.analyze ? "EXPLAIN ANALYZE " : "EXPLAIN ", explain.query);
}

std::string print(const Statement& statement) {
  return std::visit([](const auto& form) { return printed(form); }, statement.form);
}

std::string print(const Statement& statement, std::span<const Comment> comments, std::string_view ending) {
  TextWriter writer(comments);
  writer.start_line(statement.span.begin + 1);
  std::visit([&](const auto& form) { writer.write(form); }, statement.form);
  writer.write(ending);
  writer.put_comments_before(std::numeric_limits<std::uint32_t>::max());
  return std::move(writer).text();
}

std::string print(const Query& query) { return printed(query); }

std::string print(const Expr& expr) { return printed(expr); }

std::string print(const TypeName& type) { return printed(type); }

std::string print_schema(const std::vector<TypeName>& columns) { return printed(columns); }

}  // namespace galley::sql
