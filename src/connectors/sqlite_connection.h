#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace galley {

/// A database of SQLite, and how to use it.
struct SqliteFile {
  /// For messages.
  std::string name;
  /// Or a URI that starts with `file:`.
  std::string path;
  /// How long to wait for another's lock.
  std::chrono::milliseconds patience{10'000};
  bool checks_foreign_keys = false;
};

/// It never creates the file. Destroying it rolls back an open transaction. Every error names the database.
class SqliteConnection {
 public:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const;
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Finalize>;

  /// Long work and waits call `check`, which may throw.
  SqliteConnection(SqliteFile file, std::function<void()> check);
  SqliteConnection(const SqliteConnection&) = delete;

  const std::string& name() const { return file_.name; }

  /// It is an error if the text holds several statements. Null if it holds none.
  Statement prepare(const std::string& sql);
  /// Whether there is a row.
  bool step(const Statement& statement);
  void execute(const std::string& sql) { step(prepare(sql)); }
  /// Throws unless the result of a call says that it worked.
  void expect_ok(int result) const;

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
  };

  bool is_interrupted();
  bool keeps_waiting(int earlier_waits);

  SqliteFile file_;
  std::function<void()> check_;
  /// What `check` threw, which cannot pass through SQLite.
  std::exception_ptr interruption_;
  std::unique_ptr<sqlite3, Close> connection_;
};

}  // namespace galley
