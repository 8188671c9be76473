#include "connectors/postgres_connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <ranges>

namespace galley {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int poll_milliseconds = 100;

std::string on_one_line(const char* message) {
  std::string line;
  for (const char c : std::string_view(message ? message : "")) {
    const bool is_space = c == ' ' || c == '\n' || c == '\t';
    if (!is_space || (!line.empty() && line.back() != ' ')) line += is_space ? ' ' : c;
  }
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

void refuse_nul(std::string_view text) {
  if (text.contains('\0')) throw Error(Code::data, "PostgreSQL cannot take the NUL in {}", shown(text));
}

std::string enclosed(std::string_view text, char quote, std::string_view doubled) {
  refuse_nul(text);
  std::string result(1, quote);
  for (const char c : text) result.append(doubled.contains(c) ? 2 : 1, c);
  return result + quote;
}

/// Whether libpq would take a part of the password for the host or the database, and so show it in its messages.
bool has_stray_at_sign(std::string_view url) {
  url.remove_prefix(url.find("//") + 2);
  if (const std::size_t end = url.find_first_of("@/"); end != std::string_view::npos) url.remove_prefix(end + 1);
  return url.substr(0, url.find('?')).contains('@');
}

/// A server does not notice that its client has gone while it computes or waits for a lock.
void cancel_statement(PGconn* connection) {
  const std::unique_ptr<PGcancelConn, decltype(&PQcancelFinish)> request(PQcancelCreate(connection), PQcancelFinish);
  if (!request || PQcancelStart(request.get()) == 0) return;
  for (auto state = PGRES_POLLING_WRITING; state == PGRES_POLLING_WRITING || state == PGRES_POLLING_READING;
       state = PQcancelPoll(request.get())) {
    pollfd socket{PQcancelSocket(request.get()), static_cast<short>(state == PGRES_POLLING_READING ? POLLIN : POLLOUT),
                  0};
    if (poll(&socket, 1, 5 * poll_milliseconds) <= 0) return;
  }
}

}  // namespace

PostgresAddress::PostgresAddress(const std::string& url, const std::string& user, const std::string& password) {
  const auto malformed = [] {
    return Error(Code::script, "a PostgreSQL URL is malformed, or has a parameter that libpq does not know")
        .hint("write postgresql://user:password@host:port/database, with %40 for @, %2F for / and %25 for % in a part");
  };
  if (!url.starts_with("postgresql://") && !url.starts_with("postgres://")) throw malformed();
  if (url.contains('\0') || user.contains('\0') || password.contains('\0') || has_stray_at_sign(url)) throw malformed();
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(PQconninfoParse(url.c_str(), nullptr),
                                                                            PQconninfoFree);
  if (!parsed) throw malformed();

  // With these, a server that has vanished is given up after a minute.
  parameters_ = {{"keepalives_idle", "30"},
                 {"keepalives_interval", "10"},
                 {"keepalives_count", "3"},
                 {"fallback_application_name", "galley"},
                 {"connect_timeout", "20"}};
  for (const PQconninfoOption* option = parsed.get(); option->keyword; ++option) {
    if (option->val) parameters_.emplace_back(option->keyword, option->val);
  }
  if (!user.empty()) parameters_.emplace_back("user", user);
  if (!password.empty()) parameters_.emplace_back("password", password);
  parameters_.emplace_back("client_encoding", "UTF8");

  const std::string port = parameter("port");
  if (port.find_first_not_of("0123456789,") != std::string::npos) throw malformed();
  const std::string host = parameter("host").empty() ? parameter("hostaddr") : parameter("host");
  name_ = formatted("postgresql://{}{}{}/{}", host, port.empty() ? "" : ":", port, parameter("dbname"));
}

std::string PostgresAddress::parameter(std::string_view keyword) const {
  for (const auto& [name, value] : std::views::reverse(parameters_)) {
    if (name == keyword) return value;
  }
  return {};
}

void PostgresResult::Clear::operator()(pg_result* result) const { PQclear(result); }

std::size_t PostgresResult::rows() const { return static_cast<std::size_t>(PQntuples(get())); }

std::size_t PostgresResult::columns() const { return static_cast<std::size_t>(PQnfields(get())); }

std::string PostgresResult::column_name(std::size_t column) const { return PQfname(get(), static_cast<int>(column)); }

std::uint32_t PostgresResult::column_type(std::size_t column) const { return PQftype(get(), static_cast<int>(column)); }

bool PostgresResult::is_null(std::size_t row, std::size_t column) const {
  return PQgetisnull(get(), static_cast<int>(row), static_cast<int>(column)) != 0;
}

std::string_view PostgresResult::text(std::size_t row, std::size_t column) const {
  const int r = static_cast<int>(row), c = static_cast<int>(column);
  return {PQgetvalue(get(), r, c), static_cast<std::size_t>(PQgetlength(get(), r, c))};
}

void PostgresConnection::Finish::operator()(pg_conn* connection) const { PQfinish(connection); }

void PostgresConnection::Free::operator()(char* memory) const { PQfreemem(memory); }

PostgresConnection::PostgresConnection(const PostgresAddress& address, std::function<void()> check)
    : name_(address.name()), check_(std::move(check)) {
  std::vector<const char*> keywords, values;
  for (const auto& [keyword, value] : address.parameters_) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);

  // Only the blocking call goes on to the next host after a timeout.
  const bool has_other_hosts = address.parameter("host").contains(',');
  connection_.reset((has_other_hosts ? PQconnectdbParams : PQconnectStartParams)(keywords.data(), values.data(), 0));
  if (!connection_) throw std::bad_alloc();
  const auto keep_if_fatal = [](void* last_words, const PGresult* notice) {
    const std::string severity = on_one_line(PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED));
    if (severity == "FATAL" || severity == "PANIC") {
      *static_cast<std::string*>(last_words) = on_one_line(PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY));
    }
  };
  PQsetNoticeReceiver(get(), keep_if_fatal, &last_words_);
  if (!has_other_hosts) complete_connecting(address.parameter("connect_timeout"));
  if (PQstatus(get()) != CONNECTION_OK || PQsetnonblocking(get(), 1) != 0) {
    throw Error(Code::io, "cannot connect to {}: {}", name_, on_one_line(PQerrorMessage(get())));
  }
}

PostgresConnection::~PostgresConnection() {
  if (PQtransactionStatus(get()) == PQTRANS_ACTIVE) cancel_statement(get());
}

void PostgresConnection::complete_connecting(const std::string& timeout) {
  const std::chrono::seconds patience(std::clamp(std::strtol(timeout.c_str(), nullptr, 10), 0L, 1'000'000L));
  const auto deadline = Clock::now() + patience;
  auto state = PGRES_POLLING_WRITING;
  while (!is_lost() && (state == PGRES_POLLING_WRITING || state == PGRES_POLLING_READING)) {
    if (wait_for(state == PGRES_POLLING_READING ? POLLIN : POLLOUT) != 0) {
      state = PQconnectPoll(get());
    } else if (patience.count() > 0 && Clock::now() > deadline) {
      throw Error(Code::io, "cannot connect to {}: no answer within {} s", name_, patience.count());
    }
  }
}

bool PostgresConnection::is_lost() const { return PQstatus(get()) == CONNECTION_BAD; }

std::optional<PostgresAddress> PostgresConnection::settled(PostgresAddress address) const {
  if (*PQhostaddr(get()) == '\0') return std::nullopt;
  // Files, such as certificates, are left to each machine.
  constexpr auto sent = std::to_array<std::string_view>(
      {"user", "dbname", "options", "sslmode", "sslnegotiation", "gssencmode", "channel_binding", "require_auth"});
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> used(PQconninfo(get()), PQconninfoFree);
  if (!used) throw std::bad_alloc();
  for (const PQconninfoOption* option = used.get(); option->keyword; ++option) {
    if (!option->val || *option->val == '\0') continue;
    if (std::ranges::contains(sent, option->keyword)) address.parameters_.emplace_back(option->keyword, option->val);
    if (std::string_view(option->keyword) == "hostaddr")
      address.parameters_.emplace_back("hostaddr", PQhostaddr(get()));
  }
  // Of several hosts, only this one has our snapshot.
  address.parameters_.emplace_back("host", PQhost(get()));
  address.parameters_.emplace_back("port", PQport(get()));
  address.parameters_.emplace_back("password", PQpass(get()));
  return address;
}

int PostgresConnection::wait_for(int events) {
  check_();
  pollfd socket{PQsocket(get()), static_cast<short>(events), 0};
  if (socket.fd < 0) throw failure();
  return poll(&socket, 1, poll_milliseconds) > 0 ? socket.revents : 0;
}

void PostgresConnection::receive() {
  if (wait_for(POLLIN) != 0 && PQconsumeInput(get()) == 0) throw failure();
}

void PostgresConnection::flush() {
  while (const int rest = PQflush(get())) {
    if (rest < 0) throw failure();
    // The server may be unable to read until we have taken what it sends.
    if ((wait_for(POLLIN | POLLOUT) & ~POLLOUT) != 0 && PQconsumeInput(get()) == 0) throw failure();
  }
}

Error PostgresConnection::failure() const {
  const std::string cause = last_words_.empty() ? on_one_line(PQerrorMessage(get())) : last_words_;
  return {Code::io, "lost the connection to {}: {}", name_, cause};
}

Error PostgresConnection::failure(const PostgresResult& result) const {
  const auto field = [&](int code) { return on_one_line(PQresultErrorField(result.get(), code)); };
  const std::string state = field(PG_DIAG_SQLSTATE);
  if (state.empty()) return failure();
  const Code code = state.starts_with("22") || state.starts_with("23") ? Code::data
                    : state.starts_with("42")                          ? Code::script
                                                                       : Code::io;
  Error error(code, "{}: {}", name_, field(PG_DIAG_MESSAGE_PRIMARY));
  for (const std::string& line : {field(PG_DIAG_MESSAGE_DETAIL), field(PG_DIAG_CONTEXT)}) {
    if (!line.empty()) error.note(line);
  }
  return error.hint(field(PG_DIAG_MESSAGE_HINT));
}

void PostgresConnection::send(const std::string& sql, const Parameters& parameters, int rows_at_once) {
  refuse_nul(sql);
  std::vector<const char*> values;
  for (const auto& parameter : parameters) {
    if (parameter) refuse_nul(*parameter);
    values.push_back(parameter ? parameter->c_str() : nullptr);
  }
  const int count = static_cast<int>(values.size());
  if (PQsendQueryParams(get(), sql.c_str(), count, nullptr, values.data(), nullptr, nullptr, 0) == 0) throw failure();
  if (rows_at_once > 0) PQsetChunkedRowsMode(get(), rows_at_once);
  flush();
}

void PostgresConnection::prepare(const std::string& sql, std::span<const std::uint32_t> types) {
  refuse_nul(sql);
  if (PQsendPrepare(get(), "", sql.c_str(), static_cast<int>(types.size()), types.data()) == 0) throw failure();
  flush();
  last_result();
}

PostgresResult PostgresConnection::describe_prepared() {
  if (PQsendDescribePrepared(get(), "") == 0) throw failure();
  flush();
  return last_result();
}

void PostgresConnection::send_prepared(std::span<const char* const> values, int rows_at_once) {
  const int count = static_cast<int>(values.size());
  if (PQsendQueryPrepared(get(), "", count, values.data(), nullptr, nullptr, 0) == 0) throw failure();
  if (rows_at_once > 0) PQsetChunkedRowsMode(get(), rows_at_once);
  flush();
}

PostgresResult PostgresConnection::next_result() {
  while (PQisBusy(get()) != 0) receive();
  PostgresResult result(PQgetResult(get()));
  const ExecStatusType status = PQresultStatus(result.get());
  if (!result || (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE)) return result;

  // Reading on to the end leaves the connection fit for another statement.
  do {
    while (PQisBusy(get()) != 0) {
      if (wait_for(POLLIN) != 0 && PQconsumeInput(get()) == 0) throw failure(result);
    }
  } while (!is_lost() && PostgresResult(PQgetResult(get())));
  throw failure(result);
}

PostgresResult PostgresConnection::last_result() {
  PostgresResult last;
  while (PostgresResult result = next_result()) {
    last = std::move(result);
    const ExecStatusType status = PQresultStatus(last.get());
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) break;
  }
  if (!last) throw failure();
  return last;
}

PostgresResult PostgresConnection::query(const std::string& sql, const Parameters& parameters) {
  send(sql, parameters);
  return last_result();
}

PostgresResult PostgresConnection::execute(const std::string& sql) {
  refuse_nul(sql);
  if (PQsendQuery(get(), sql.c_str()) == 0) throw failure();
  flush();
  return last_result();
}

std::optional<std::string_view> PostgresConnection::read_copy() {
  message_.reset();
  while (true) {
    char* bytes = nullptr;
    const int size = PQgetCopyData(get(), &bytes, 1);
    if (size > 0) {
      message_.reset(bytes);
      return std::string_view(bytes, static_cast<std::size_t>(size));
    }
    if (size < -1) throw failure();
    if (size == -1) {
      last_result();
      return std::nullopt;
    }
    receive();
  }
}

void PostgresConnection::write_copy(std::string_view bytes) {
  constexpr std::size_t most_at_once = std::size_t{64} << 10;
  for (std::size_t at = 0; at < bytes.size(); at += most_at_once) {
    const std::string_view piece = bytes.substr(at, most_at_once);
    if (PQputCopyData(get(), piece.data(), static_cast<int>(piece.size())) != 1) throw failure();
    flush();
  }
}

std::uint64_t PostgresConnection::end_copy() {
  if (PQputCopyEnd(get(), nullptr) != 1) throw failure();
  flush();
  const PostgresResult result = last_result();
  return std::strtoull(PQcmdTuples(result.get()), nullptr, 10);
}

std::string postgres_identifier(std::string_view name) { return enclosed(name, '"', "\""); }

std::string postgres_literal(std::string_view text) {
  // The E makes it mean the same whatever `standard_conforming_strings` is.
  return (text.contains('\\') ? "E" : "") + enclosed(text, '\'', "'\\");
}

}  // namespace galley
