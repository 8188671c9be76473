#include "formats/json_columns.h"

#include <algorithm>
#include <unordered_set>

#include "formats/json_block.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using Next = JsonCursor::Next;

/// Calls `take(place)` at the value of each key that the STRUCT has. `seen` has a zero for each of its members.
void take_members(JsonCursor& cursor, const JsonType& type, std::span<char> seen, auto take) {
  std::size_t likely = 0;
  cursor.take_object([&](std::string_view key) {
    const std::optional<std::size_t> place = type.keys.find(key, likely);
    if (place) {
      if (std::exchange(seen[*place], 1)) throw repeated_key_error(key);
      take(*place);
      likely = *place + 1;
    } else if (type.text.is_inferred) {
      throw Error(Code::data, "the key {}{} was not in the sample that the columns come from", shown(key),
                  type.path.empty() ? "" : " of " + type.path)
          .hint("give the columns in the option schema, or set sample to 'all'");
    } else {
      cursor.take_value();
    }
  });
}

/// The text of a value other than null, for a type that is not nested.
std::string_view take_text(JsonCursor& cursor, const JsonType& type) {
  if (cursor.next() != Next::string) {
    const std::string_view json = cursor.take_value();
    if (type.text.sql.is(Id::binary)) throw misfit_error(json, type.text, type.path);
    return json;
  }
  const std::string_view text = cursor.take_string();
  if (text.empty() && type.text.sql.kind() != Kind::string) throw misfit_error(text, type.text, type.path);
  return text;
}

Value scalar_of(std::string_view text, const JsonType& type) {
  std::optional<Value> value = type.text.sql.is_nested() ? std::nullopt : read_exactly(text, type.text);
  if (!value) throw misfit_error(text, type.text, type.path);
  return *std::move(value);
}

Value take_typed(JsonCursor& cursor, const JsonType& type) {
  const Next next = cursor.next();
  if (next == Next::null) {
    cursor.take_value();
    return {};
  }
  const SqlType sql = type.text.sql;
  if (!sql.is_nested()) return scalar_of(take_text(cursor, type), type);
  if (next != (sql.is(Id::array) ? Next::array : Next::object)) {
    throw misfit_error(cursor.take_value(), type.text, type.path);
  }
  std::vector<Value> items;
  if (sql.is(Id::array)) {
    cursor.take_array([&] { items.push_back(take_typed(cursor, type.members[0])); });
  } else if (sql.is(Id::structure)) {
    items.resize(type.members.size());
    std::string seen(items.size(), 0);
    take_members(cursor, type, seen,
                 [&](std::size_t place) { items[place] = take_typed(cursor, type.members[place]); });
  } else {
    std::unordered_set<std::string> seen;
    cursor.take_object([&](std::string_view key) {
      items.push_back(scalar_of(key, type.members[0]));
      if (!seen.insert(sql_text(items.back(), sql.key())).second) throw repeated_key_error(key);
      items.push_back(take_typed(cursor, type.members[1]));
    });
  }
  return Value::array(std::move(items));
}

/// Gathers a member's values. Those that are not nested stay text until all are there, to be read in one loop.
class ColumnReader {
 public:
  ColumnReader(const JsonType& type, std::size_t capacity)
      : type_(type), is_nested_(type.text.sql.is_nested()), cells_(is_nested_ ? Kind::any : Kind::string, capacity) {}

  void take(JsonCursor& cursor, std::size_t row) {
    if (is_nested_) {
      static_cast<Value*>(cells_.untyped_cells())[row] = take_typed(cursor, type_);
    } else if (cursor.next() == Next::null) {
      cursor.take_value();
    } else {
      fill_with_nulls(row);
      static_cast<std::string_view*>(cells_.untyped_cells())[filled_++] = take_text(cursor, type_);
    }
  }

  Vector finish(std::size_t rows, const Vector& texts, const Backing& arena) {
    if (is_nested_) return cells_.finish(rows);
    fill_with_nulls(rows);
    cells_.keep_texts_of(texts);
    cells_.keep(arena);
    return read_exactly(cells_.finish(rows), type_.text, type_.path);
  }

 private:
  void fill_with_nulls(std::size_t end) {
    for (; filled_ < end; ++filled_) {
      static_cast<std::string_view*>(cells_.untyped_cells())[filled_] = {};
      cells_.validity()[filled_] = false;
    }
  }

  const JsonType& type_;
  bool is_nested_;
  UntypedVectorWriter cells_;
  std::size_t filled_ = 0;
};

}  // namespace

JsonType JsonType::of(SqlType sql, Spelling spelling, std::string path) {
  JsonType type{.text = {sql, spelling}, .path = std::move(path)};
  if (!sql.is_nested()) return type;
  for (const SqlType::Member& member : sql.members()) {
    const bool is_named = sql.is(Id::structure);
    type.members.push_back(of(member.type, spelling, is_named ? type.path + "." + member.name : type.path + "[]"));
    if (is_named) type.keys.add(member.name);
  }
  return type;
}

std::vector<std::uint32_t> for_each_json_object(const Batch& texts, TextArena& arena,
                                                const std::function<void(JsonCursor&)>& visit) {
  std::vector<std::uint32_t> rows;
  rows.reserve(texts.rows);
  for (std::size_t row = 0; row < texts.rows; ++row) {
    const std::string_view text = texts.columns[0].cells<std::string_view>()[row];
    JsonCursor cursor(text, arena);
    if (cursor.at_end()) continue;
    try {
      if (cursor.next() != Next::object) throw no_json_object_error(text);
      visit(cursor);
      cursor.expect_end();
    } catch (Error& error) {
      const Origin origin = texts.origins[0].cells<Origin>()[row];
      error.in(origin.input->locate(origin.position + cursor.offset()));
      throw;
    }
    rows.push_back(row);
  }
  return rows;
}

Batch read_json_records(const Batch& texts, const JsonType& record, std::span<const std::size_t> wanted) {
  std::vector<ColumnReader> columns;
  columns.reserve(wanted.size());
  std::vector<ColumnReader*> column_of(record.members.size());
  for (const std::size_t member : wanted) column_of[member] = &columns.emplace_back(record.members[member], texts.rows);

  const auto arena = std::make_shared<TextArena>();
  std::vector<char> seen(column_of.size());
  Batch batch;
  const std::vector<std::uint32_t> rows = for_each_json_object(texts, *arena, [&](JsonCursor& cursor) {
    std::ranges::fill(seen, 0);
    take_members(cursor, record, seen, [&](std::size_t place) {
      if (column_of[place]) {
        column_of[place]->take(cursor, batch.rows);
      } else {
        cursor.take_value();
      }
    });
    ++batch.rows;
  });
  batch.origins = {batch.rows == texts.rows ? texts.origins[0] : take(texts.origins[0], rows)};
  try {
    for (ColumnReader& column : columns) batch.columns.push_back(column.finish(batch.rows, texts.columns[0], arena));
  } catch (Error& error) {
    if (error.row()) error.in(batch.place_of(*error.row())).on_row(std::nullopt);
    throw;
  }
  return batch;
}

Vector read_json_values(const Vector& texts, const JsonType& type) {
  VectorWriter<Value> values(texts.size());
  TextArena arena;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    JsonCursor cursor(texts.cells<std::string_view>()[row], arena);
    if (cursor.at_end()) continue;
    try {
      values[row] = take_typed(cursor, type);
      cursor.expect_end();
    } catch (Error& error) {
      error.note(formatted("the column {} is read as JSON", type.path)).on_row(row);
      throw;
    }
  }
  return values.finish();
}

Error repeated_key_error(std::string_view key) { return {Code::data, "an object has the key {} twice", shown(key)}; }

}  // namespace galley
