#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/error.h"

struct pg_conn;
struct pg_result;

// Talking to a PostgreSQL server, through libpq. All text is UTF-8.
namespace galley {

/// A database on a server, and how to log in.
class PostgresAddress {
 public:
  PostgresAddress() = default;
  /// From `postgresql://…`, as libpq reads it. A `user` or `password` that is not empty overrides the URL's.
  /// No error repeats any of the URL, as a password may be anywhere in a broken one.
  explicit PostgresAddress(const std::string& url, const std::string& user = {}, const std::string& password = {});

  /// For messages: `postgresql://host:port/database`.
  const std::string& name() const { return name_; }
  /// libpq's value for `keyword`, or an empty text.
  std::string parameter(std::string_view keyword) const;

  auto wired(this auto& self) { return std::tie(self.parameters_, self.name_); }

 private:
  friend class PostgresConnection;

  /// Of several with one keyword the last counts.
  std::vector<std::pair<std::string, std::string>> parameters_;
  std::string name_;
};

/// Rows, as texts.
class PostgresResult {
 public:
  explicit PostgresResult(pg_result* result = nullptr) : result_(result) {}

  explicit operator bool() const { return result_ != nullptr; }
  std::size_t rows() const;
  std::size_t columns() const;
  std::string column_name(std::size_t column) const;
  /// Its OID.
  std::uint32_t column_type(std::size_t column) const;
  bool is_null(std::size_t row, std::size_t column) const;
  /// Empty for NULL.
  std::string_view text(std::size_t row, std::size_t column) const;
  pg_result* get() const { return result_.get(); }

 private:
  struct Clear {
    void operator()(pg_result* result) const;
  };
  std::unique_ptr<pg_result, Clear> result_;
};

/// One thread uses it at a time. Destroying it cancels its statement and rolls back. Every error names the server.
class PostgresConnection {
 public:
  /// `$1`, `$2`, … as texts. Nothing is NULL.
  using Parameters = std::vector<std::optional<std::string>>;

  /// Every wait for the server calls `check` about ten times a second, which may throw.
  explicit PostgresConnection(const PostgresAddress& address, std::function<void()> check = [] {});
  ~PostgresConnection();
  PostgresConnection(const PostgresConnection&) = delete;
  PostgresConnection& operator=(const PostgresConnection&) = delete;

  const std::string& name() const { return name_; }
  void set_check(std::function<void()> check) { check_ = std::move(check); }
  bool is_lost() const;
  /// The address that it was made from, for a process with another environment to reach this very server as this user.
  /// Nothing if that is a socket of this machine.
  std::optional<PostgresAddress> settled(PostgresAddress address) const;

  /// Runs one statement. If that is a COPY, it only starts.
  PostgresResult query(const std::string& sql, const Parameters& parameters = {});
  /// Runs statements with semicolons between them, and gives the last one's result.
  PostgresResult execute(const std::string& sql);

  /// Starts one statement. If `rows_at_once` is not 0, its rows come in several results of at most so many.
  void send(const std::string& sql, const Parameters& parameters = {}, int rows_at_once = 0);
  /// Makes the unnamed prepared statement. `types` are the OIDs of its first parameters, with 0 for any type.
  void prepare(const std::string& sql, std::span<const std::uint32_t> types);
  /// Its columns, without rows.
  PostgresResult describe_prepared();
  /// Starts it, as `send` does. A null pointer is NULL.
  void send_prepared(std::span<const char* const> values, int rows_at_once = 0);
  /// The next result of what was sent, and a false one after the last.
  PostgresResult next_result();

  /// The next message of a COPY TO STDOUT, valid until the next call. Nothing once the server has confirmed the end.
  std::optional<std::string_view> read_copy();
  /// For a COPY FROM STDIN.
  void write_copy(std::string_view bytes);
  /// Completes a COPY FROM STDIN, and gives the server's count of rows.
  std::uint64_t end_copy();

  /// For what is not wrapped here. It is in libpq's nonblocking mode.
  pg_conn* get() const { return connection_.get(); }

 private:
  struct Finish {
    void operator()(pg_conn* connection) const;
  };
  struct Free {
    void operator()(char* memory) const;
  };

  void complete_connecting(const std::string& timeout);
  /// Returns the events that happened, which may be none.
  int wait_for(int events);
  void receive();
  void flush();
  PostgresResult last_result();
  Error failure() const;
  Error failure(const PostgresResult& result) const;

  std::string name_;
  std::function<void()> check_;
  std::unique_ptr<pg_conn, Finish> connection_;
  std::unique_ptr<char, Free> message_;
  /// What the server gave as its reason for ending the session, if that came as a notice.
  std::string last_words_;
};

/// `"name"`, whatever it holds. A NUL in it is an error.
std::string postgres_identifier(std::string_view name);
/// `'text'`, for statements that take no parameters, such as COPY. A NUL in it is an error.
std::string postgres_literal(std::string_view text);

}  // namespace galley
