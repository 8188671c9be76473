#include <sqlite3.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "connectors/hex_text.h"
#include "connectors/jdbc_driver.h"
#include "connectors/quoting.h"
#include "connectors/sqlite_connection.h"
#include "data/value_text.h"

namespace galley {
namespace {

/// SQLite would store a NaN as NULL.
constexpr std::string_view not_a_number = "NaN";

struct Declaration {
  /// By SQLite's rules of affinity, but with Booleans.
  Kind kind = Kind::any;
  bool is_bigint = false;
};

Declaration declaration_of(const char* type) {
  const std::string text = upper_cased(type ? type : "");
  const auto has = [&](auto... words) { return (text.contains(words) || ...); };
  return {.kind = text.starts_with("BOOL")      ? Kind::boolean
                  : has("INT")                  ? Kind::int64
                  : has("CHAR", "CLOB", "TEXT") ? Kind::string
                  : has("REAL", "FLOA", "DOUB") ? Kind::float64
                                                : Kind::any,
          .is_bigint = has("BIGINT", "BIG INT", "INT8")};
}

class SqliteQuery final : public JdbcQuery {
 public:
  SqliteQuery(const SqliteFile& file, const std::string& query, bool by_declared_types, std::function<void()> check)
      : connection_(file, std::move(check)), statement_(connection_.prepare(query)) {
    for (int column = 0; column < sqlite3_column_count(statement_.get()); ++column) {
      declarations_.push_back(declaration_of(sqlite3_column_decltype(statement_.get(), column)));
      columns_.push_back({from_utf8_lossy(sqlite3_column_name(statement_.get(), column)),
                          {by_declared_types ? declarations_.back().kind : Kind::any}});
    }
  }

  std::vector<Field> columns() const override { return columns_; }
  std::size_t placeholders() const override { return sqlite3_bind_parameter_count(statement_.get()); }

  void start(Bounds bounds) override {
    for (std::size_t i = 0; i < placeholders(); ++i) {
      connection_.expect_ok(sqlite3_bind_int64(statement_.get(), static_cast<int>(i + 1), bounds[i]));
    }
  }

  bool next_row() override { return connection_.step(statement_); }

  Value value(std::size_t column) override {
    Value value = stored_value(static_cast<int>(column));
    const Kind kind = columns_[column].type.kind;
    if (kind == Kind::any || value.is_null() || kind == kind_of(value.tag())) return value;
    if (kind == Kind::int64 && value.tag() == Value::Tag::int32) return Value(value.as_long());
    if (kind == Kind::float64 && value.tag() == Value::Tag::int32) return Value(static_cast<double>(value.as_int()));
    if (kind == Kind::float64 && value.is_string() && value.as_string() == not_a_number) return Value(std::nan(""));
    if (kind == Kind::string) return Value(std::string_view(text_of(value)));
    throw Error(Code::data, "{}: the column {} is declared as {}, but holds {}", connection_.name(),
                columns_[column].name, sqlite3_column_decltype(statement_.get(), static_cast<int>(column)),
                shown(value))
        .hint("with declared_types FALSE each value keeps its own type");
  }

 private:
  Value stored_value(int column) const {
    sqlite3_stmt* const row = statement_.get();
    const auto bytes_at = [&](const void* start) {
      return std::string_view(static_cast<const char*>(start), sqlite3_column_bytes(row, column));
    };
    switch (sqlite3_column_type(row, column)) {
      case SQLITE_INTEGER: {
        const std::int64_t number = sqlite3_column_int64(row, column);
        const auto [kind, is_bigint] = declarations_[column];
        if (kind == Kind::boolean && (number == 0 || number == 1)) return Value(number == 1);
        return is_bigint ? Value(number) : Value(Number::whole(number));
      }
      case SQLITE_FLOAT:
        return Value(sqlite3_column_double(row, column));
      case SQLITE_TEXT:
        return Value::borrowing(bytes_at(sqlite3_column_text(row, column)));
      case SQLITE_BLOB:
        return Value(std::string_view(bytea_text(bytes_at(sqlite3_column_blob(row, column)))));
      default:
        return {};
    }
  }

  SqliteConnection connection_;
  SqliteConnection::Statement statement_;
  std::vector<Declaration> declarations_;
  std::vector<Field> columns_;
};

/// Rows wait in a temporary table until the last has come. A writer that outgrows its cache locks all readers out of
/// the file, and those may be the ones that the rows come from.
class SqliteInsert final : public JdbcInsert {
 public:
  SqliteInsert(const SqliteFile& file, const JdbcTableName& table, std::function<void()> check)
      : connection_(file, std::move(check)),
        clause_(table.insert_clause([](const JdbcTableName::Identifier& name) { return quoted_name(name.text); })) {}

  // A table takes only one count of values, so later calls can only fail.
  void expect(std::size_t values) override {
    connection_.prepare(formatted("{} VALUES {}", clause_, row_of_placeholders(values)));
    if (stage_) return;
    std::string columns;
    for (std::size_t i = 0; i < values; ++i) columns += formatted("{}c{}", i == 0 ? "" : ", ", i);
    connection_.execute(formatted("CREATE TABLE {} ({})", waiting_rows, columns));
    connection_.execute("BEGIN");
    stage_ = connection_.prepare(formatted("INSERT INTO {} VALUES {}", waiting_rows, row_of_placeholders(values)));
  }

  void add(std::span<const Value> row) override {
    for (std::size_t i = 0; i < row.size(); ++i) connection_.expect_ok(bind(static_cast<int>(i + 1), row[i]));
    connection_.step(stage_);
    sqlite3_reset(stage_.get());
  }

  // The lock is taken before the rows go in, so that a busy file is waited for once, and not for each page.
  void flush() override {
    connection_.execute("COMMIT");
    connection_.execute("BEGIN EXCLUSIVE");
    connection_.execute(formatted("{} SELECT * FROM {} ORDER BY rowid", clause_, waiting_rows));
  }

  void commit() override { connection_.execute("COMMIT"); }

 private:
  static constexpr std::string_view waiting_rows = "temp.\"rows that wait for the commit\"";

  int bind(int place, const Value& value) const {
    sqlite3_stmt* const statement = stage_.get();
    const auto bind_text = [&](std::string_view text) {
      // A null pointer would be NULL.
      return sqlite3_bind_text64(statement, place, text.empty() ? "" : text.data(), text.size(), SQLITE_STATIC,
                                 SQLITE_UTF8);
    };
    if (value.is_null()) return sqlite3_bind_null(statement, place);
    if (value.is_string()) return bind_text(value.as_string());
    if (value.tag() != Value::Tag::float64) return sqlite3_bind_int64(statement, place, value.as_long());
    return std::isnan(value.as_double()) ? bind_text(not_a_number)
                                         : sqlite3_bind_double(statement, place, value.as_double());
  }

  SqliteConnection connection_;
  std::string clause_;
  SqliteConnection::Statement stage_;
};

class SqliteDatabase final : public JdbcDatabase {
 public:
  explicit SqliteDatabase(std::string_view url) {
    file_.path = url;
    const bool is_uri = url.starts_with("file:");
    for (const auto& [name, value] : take_parameters(url)) {
      if (name == "busy_timeout" && parse_long(value)) {
        file_.patience = std::chrono::milliseconds(*parse_long(value));
      } else if (name == "foreign_keys") {
        file_.checks_foreign_keys = value == "1" || truth(std::string_view(value)) || equal_ignoring_case(value, "on");
      } else if (!is_uri) {
        ignored_parameters_.push_back(name);
      }
    }
    if (!is_uri) file_.path = url;
    file_.name = name_ = formatted("jdbc:sqlite:{}", url);
  }

  std::unique_ptr<JdbcQuery> prepare(const std::string& query, bool by_declared_types,
                                     std::function<void()> check) const override {
    return std::make_unique<SqliteQuery>(file_, query, by_declared_types, std::move(check));
  }

  std::unique_ptr<JdbcInsert> insert_into(const JdbcTableName& table, std::size_t /*batch_rows*/,
                                          std::function<void()> check) const override {
    return std::make_unique<SqliteInsert>(file_, table, std::move(check));
  }

 private:
  SqliteFile file_;
};

}  // namespace

std::unique_ptr<const JdbcDatabase> sqlite_database(std::string_view url) {
  return std::make_unique<SqliteDatabase>(url);
}

}  // namespace galley
