#include <algorithm>

#include "sql/text_writer.h"

// INSERT, and the statements that are made of clauses.
namespace galley::sql {

const Clause* Command::find(std::string_view words) const {
  const auto found = std::ranges::find(clauses, words, &Clause::words);
  return found == clauses.end() ? nullptr : &*found;
}

void TextWriter::put(const Insert& insert) {
  put_with(insert.with);
  write(insert.overwrite ? "INSERT OVERWRITE TABLE " : "INSERT INTO ");
  put_path(insert.table);
  if (!insert.partition.empty()) write(" PARTITION (", insert.partition, ")");
  if (insert.columns) write(" (", *insert.columns, ")");
  if (insert.query) line(*insert.query);
}

// Spark 3.1 needs the colon after a field's name.
void TextWriter::put_column_type(const TypeName& type) {
  if (type.members.empty()) {
    write(TypeName{type.name, type.parameters});
  } else {
    write(type.name, "<");
    for (const TypeName& member : type.members) {
      if (&member != type.members.data()) write(", ");
      if (member.field) write(member.field, ": ");
      put_column_type(member);
    }
    write(">");
  }
  if (type.comment) write(" COMMENT ", quoted_string(*type.comment));
}

void TextWriter::put_columns(const std::vector<TypeName>& columns) {
  write(" (");
  indented([&] {
    for (const TypeName& column : columns) {
      line(column.field, column.name.empty() ? "" : " ");
      put_column_type(column);
      if (&column != &columns.back()) write(",");
    }
    put_comments_before(columns.back().span.end);
  });
  line(")");
}

void TextWriter::put(const Clause& clause) {
  if (clause.starts_line) start_line(clause.span.begin);
  if (!clause.words.empty()) write(clause.starts_line ? "" : " ", clause.words);
  if (!clause.name.empty()) write(" ");
  put_path(clause.name);
  if (!clause.columns.empty()) put_columns(clause.columns);
  if (!clause.list.empty()) write(" (", clause.list, ")");
  if (!clause.values.empty()) write(" ", clause.values);
  if (clause.relation) write(" ", *clause.relation);
}

void TextWriter::put(const Command& command) {
  write(command.verb);
  if (command.is_conditional) write(command.verb.starts_with("CREATE") ? " IF NOT EXISTS" : " IF EXISTS");
  if (!command.name.empty()) write(" ");
  put_path(command.name);
  for (const Clause& clause : command.clauses) write(clause);
  if (command.query) {
    !command.clauses.empty() && command.clauses.back().starts_line ? line("AS") : write(" AS");
    line(*command.query);
  }
  if (command.explained) {
    line();
    std::visit([&](const auto& form) { write(form); }, command.explained->form);
  }
}

}  // namespace galley::sql
