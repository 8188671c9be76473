#include "connectors/sqlite_connection.h"

#include <sqlite3.h>

#include <system_error>
#include <thread>

#include "base/error.h"

namespace galley {
namespace {

constexpr int instructions_between_checks = 100'000;
constexpr std::chrono::milliseconds one_wait{10};

}  // namespace

void SqliteConnection::Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

void SqliteConnection::Close::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }

SqliteConnection::SqliteConnection(SqliteFile file, std::function<void()> check)
    : file_(std::move(file)), check_(std::move(check)) {
  // Even a reader may have to write: to undo what a killed writer left, and to clear away a write-ahead log.
  constexpr int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(file_.path.c_str(), std::out_ptr(connection_), flags, nullptr) != SQLITE_OK) {
    const int reason = sqlite3_system_errno(connection_.get());
    throw Error(Code::io, "cannot open {}: {}", name(),
                reason != 0 ? std::generic_category().message(reason) : sqlite3_errmsg(connection_.get()));
  }
  sqlite3_progress_handler(
      connection_.get(), instructions_between_checks,
      [](void* self) -> int { return static_cast<SqliteConnection*>(self)->is_interrupted(); }, this);
  sqlite3_busy_handler(
      connection_.get(),
      [](void* self, int waits) -> int { return static_cast<SqliteConnection*>(self)->keeps_waiting(waits); }, this);
  if (file_.checks_foreign_keys) execute("PRAGMA foreign_keys = ON");
}

bool SqliteConnection::is_interrupted() {
  try {
    check_();
    return false;
  } catch (...) {
    interruption_ = std::current_exception();
    return true;
  }
}

bool SqliteConnection::keeps_waiting(int earlier_waits) {
  if (earlier_waits * one_wait >= file_.patience || is_interrupted()) return false;
  std::this_thread::sleep_for(one_wait);
  return true;
}

SqliteConnection::Statement SqliteConnection::prepare(const std::string& sql) {
  Statement first, second;
  const char* rest = nullptr;
  expect_ok(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, std::out_ptr(first), &rest));
  const int result = sqlite3_prepare_v2(connection_.get(), rest, -1, std::out_ptr(second), nullptr);
  if (result != SQLITE_OK || second) throw Error(Code::script, "{}: the query has more than one statement", name());
  return first;
}

bool SqliteConnection::step(const Statement& statement) {
  const int result = sqlite3_step(statement.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) expect_ok(result);
  return result == SQLITE_ROW;
}

void SqliteConnection::expect_ok(int result) const {
  if (result == SQLITE_OK) return;
  if (interruption_) std::rethrow_exception(interruption_);
  const Code code = result == SQLITE_CONSTRAINT || result == SQLITE_MISMATCH ? Code::data
                    : result == SQLITE_ERROR                                 ? Code::script
                                                                             : Code::io;
  throw Error(code, "{}: {}", name(), sqlite3_errmsg(connection_.get()))
      .hint(result == SQLITE_BUSY ? "?busy_timeout=MILLISECONDS in the URL says how long to wait for others" : "");
}

}  // namespace galley
