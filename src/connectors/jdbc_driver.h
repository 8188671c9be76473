#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/jdbc_table_name.h"
#include "spi/source.h"

// What `jdbcColumnar` needs of a database. Every error names the database, and none shows a password.
namespace galley {

/// A batch of rows ends at about this size, however few they are.
inline constexpr std::size_t jdbc_batch_bytes = std::size_t{4} << 20;

/// A query that is prepared, on a connection of its own. One thread uses it at a time.
class JdbcQuery {
 public:
  /// The values of a query's two `?`.
  using Bounds = std::array<std::int64_t, 2>;

  virtual ~JdbcQuery() = default;

  /// Each is of a kind that both languages have. A statement that gives no rows has none.
  virtual std::vector<Field> columns() const = 0;
  virtual std::size_t placeholders() const = 0;

  /// There must be two placeholders, or none.
  virtual void start(Bounds bounds) = 0;
  virtual bool next_row() = 0;
  /// NULL, or of the column's kind. A String lasts until the next call. A row's columns are asked for from left to
  /// right, each at most once.
  virtual Value value(std::size_t column) = 0;
};

/// A transaction that appends to one table. One thread uses it at a time. Destroying it before `commit` rolls it back.
class JdbcInsert {
 public:
  virtual ~JdbcInsert() = default;

  /// Checks that the table can take rows of so many values. All such calls come before the first row.
  virtual void expect(std::size_t values) = 0;
  /// Each value is NULL, a Boolean, a number or a String of valid UTF-8.
  virtual void add(std::span<const Value> row) = 0;
  /// Sees that the table has taken all rows.
  virtual void flush() = 0;
  virtual void commit() = 0;
};

/// Making one touches nothing. `check` throws if the run is to stop.
class JdbcDatabase {
 public:
  virtual ~JdbcDatabase() = default;

  const std::string& name() const { return name_; }
  void warn_of_ignored_parameters(Console& console) const;

  /// `by_declared_types` matters where the values of one column can differ in type.
  virtual std::unique_ptr<JdbcQuery> prepare(const std::string& query, bool by_declared_types,
                                             std::function<void()> check) const = 0;
  virtual std::unique_ptr<JdbcInsert> insert_into(const JdbcTableName& table, std::size_t batch_rows,
                                                  std::function<void()> check) const = 0;

  struct Shared {
    /// As `prepare`, in any process. With the same bounds it always gives the same rows.
    Portable<std::unique_ptr<JdbcQuery>(const std::function<void()>& check)> prepare;
    /// What must last for that.
    std::shared_ptr<const void> held;
  };
  /// A query for the tasks of a cluster. Nothing if they might not reach the database, or see it as this process does.
  virtual std::optional<Shared> share(const std::string& /*query*/, const std::function<void()>& /*check*/) const {
    return std::nullopt;
  }

 protected:
  struct Parameter {
    std::string name;
    std::string value;
  };

  /// Takes `?name=value&…` off the end of a URL. The values stay encoded.
  static std::vector<Parameter> take_parameters(std::string_view& url);

  std::string name_;
  std::vector<std::string> ignored_parameters_;
};

/// Empty where it is not set. What the URL says goes first.
struct JdbcLogin {
  std::string user;
  std::string password;
};

// Each takes what follows `jdbc:NAME:`.
std::unique_ptr<const JdbcDatabase> postgres_database(std::string_view url, const JdbcLogin& login);
std::unique_ptr<const JdbcDatabase> sqlite_database(std::string_view url);
std::unique_ptr<const JdbcDatabase> odbc_database(std::string_view url, const JdbcLogin& login);

/// Those that reading and writing share, and then one's own.
std::vector<OptionSpec> jdbc_options(OptionSpec own);
std::unique_ptr<const JdbcDatabase> jdbc_database(const Options& options);

bool is_sql_name_character(char c);
/// Gives the seconds of `2024-02-29 12:34:56` the digits that Java would: at least one decimal, and no further zeros.
void spell_as_java_timestamp(std::string& text);

}  // namespace galley
