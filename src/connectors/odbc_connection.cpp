#include "connectors/odbc_connection.h"

#include <algorithm>
#include <clocale>
#include <set>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/quoting.h"

namespace galley {
namespace {

constexpr SQLULEN login_seconds = 20;

Error malformed() {
  return Error(Code::script, "the ODBC connection string is malformed")
      .hint("write jdbc:odbc:DSN or jdbc:odbc:KEY=value;KEY=value, with a value that holds a ; in braces");
}

/// Takes it off the front of the text, with its semicolon.
std::string take_value(std::string_view& text) {
  text = trimmed(text);
  const bool has_braces = text.starts_with('{');
  const std::optional<std::string> braced = has_braces ? take_quoted_text(text, '}') : "";
  if (!braced) throw malformed();
  const std::size_t end = std::min(text.find(';'), text.size());
  const std::string_view plain = trimmed(text.substr(0, end));
  if (has_braces && !plain.empty()) throw malformed();
  text.remove_prefix(std::min(end + 1, text.size()));
  return *braced + std::string(plain);
}

std::string as_value(std::string_view text) {
  if (text.find_first_of(";{}=+% ") == std::string_view::npos) return std::string(text);
  std::string value = "{";
  for (const char c : text) value.append(c == '}' ? 2 : 1, c);
  return value + '}';
}

/// The manager takes its conversions from the locale, which a driver may have changed since the last connection.
class InPlainLocale {
 public:
  InPlainLocale() : outer_(uselocale(newlocale(LC_ALL_MASK, "C", nullptr))) {}
  InPlainLocale(const InPlainLocale&) = delete;
  ~InPlainLocale() { freelocale(uselocale(outer_)); }

 private:
  locale_t outer_;
};

SQLHANDLE for_version_3(const OdbcHandle& environment) {
  SQLSetEnvAttr(environment.get(), SQL_ATTR_ODBC_VERSION, odbc_number(SQL_OV_ODBC3), 0);
  return environment.get();
}

}  // namespace

OdbcAddress::OdbcAddress(std::string_view text, const std::string& user, const std::string& password)
    : name("jdbc:odbc:"), connection_string(trimmed(text)) {
  if (connection_string.empty() || user.contains('\0') || password.contains('\0')) throw malformed();
  if (!text.substr(0, text.find(';')).contains('=')) connection_string.insert(0, "DSN=");

  const std::set<std::string_view> harmless{"DSN", "SERVER", "SERVERNAME", "HOST", "PORT", "DATABASE", "DBQ"};
  bool has_user = false, has_password = false;
  for (std::string_view rest = connection_string; rest.find_first_not_of("; ") != std::string_view::npos;) {
    rest.remove_prefix(rest.find_first_not_of("; "));
    const std::size_t sign = rest.find('=');
    if (sign == std::string_view::npos || rest.find(';') < sign) throw malformed();
    const std::string spelt(trimmed(rest.substr(0, sign)));
    std::string key = upper_cased(spelt);
    rest.remove_prefix(sign + 1);
    const std::string value = take_value(rest);
    if (harmless.contains(key)) name += formatted("{}{}={}", name.ends_with(':') ? "" : ";", spelt, value);
    has_user |= key == "UID" || key == "USER" || key == "USERNAME";
    if (key == "PWD" || key == "PASSWORD") {
      has_password = true;
      secret = value;
    }
  }
  const auto add = [&](std::string_view key, const std::string& value) {
    connection_string += formatted("{}{}={}", connection_string.ends_with(';') ? "" : ";", key, as_value(value));
  };
  if (!has_user && !user.empty()) add("UID", user);
  if (!has_password && !password.empty()) add("PWD", secret = password);
}

OdbcHandle::OdbcHandle(SQLSMALLINT type, SQLHANDLE parent) : type_(type) {
  if (!SQL_SUCCEEDED(SQLAllocHandle(type, parent, &handle_))) throw Error(Code::io, "ODBC cannot make a handle");
}

std::string OdbcHandle::diagnosis(bool is_wide) const {
  constexpr SQLSMALLINT most_records = 4, most_units = 2048;
  std::string text;
  const auto read_records = [&](auto get_record, auto state) {
    auto message = state;
    SQLINTEGER code = 0;
    SQLSMALLINT length = 0;
    for (SQLSMALLINT record = 1; record <= most_records; ++record) {
      const SQLRETURN result =
          get_record(type_, handle_, record, odbc_text(state), &code, odbc_text(message), most_units, &length);
      if (!SQL_SUCCEEDED(result)) break;
      text += formatted("{}{} [{}]", text.empty() ? "" : "; ", trimmed(from_odbc_text(message)), from_odbc_text(state));
    }
  };
  is_wide ? read_records(SQLGetDiagRecW, std::u16string(most_units, 0))
          : read_records(SQLGetDiagRec, std::string(most_units, 0));
  std::ranges::replace(text, '\n', ' ');
  return text.empty() ? "the driver failed, and gave no reason" : text;
}

OdbcConnection::OdbcConnection(OdbcAddress address)
    : address_(std::move(address)),
      environment_(SQL_HANDLE_ENV, SQL_NULL_HANDLE),
      connection_(SQL_HANDLE_DBC, for_version_3(environment_)),
      is_wide_(is_ascii(address_.connection_string)) {
  const InPlainLocale locale;
  SQLSetConnectAttrW(get(), SQL_ATTR_LOGIN_TIMEOUT, odbc_number(login_seconds), 0);
  const auto connect = [&](auto call, auto text) {
    return call(get(), nullptr, odbc_text(text), SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT);
  };
  expect_ok(is_wide_ ? connect(SQLDriverConnectW, to_utf16(address_.connection_string))
                     : connect(SQLDriverConnect, address_.connection_string),
            connection_);
  is_wide_ = keeps_wide_text();
  if (is_postgres()) set_up_postgres();
}

OdbcConnection::~OdbcConnection() {
  if (is_in_transaction_) SQLEndTran(SQL_HANDLE_DBC, get(), SQL_ROLLBACK);
  SQLDisconnect(get());
}

// ODBC has no way to ask, so a text is sent to the driver and back.
bool OdbcConnection::keeps_wide_text() const {
  constexpr SQLINTEGER most_units = 64;
  std::u16string sent = u"SELECT '\u6771'", back(most_units, 0);
  SQLINTEGER length = 0;
  const SQLRETURN result = SQLNativeSqlW(get(), odbc_text(sent), SQL_NTS, odbc_text(back), most_units, &length);
  return !SQL_SUCCEEDED(result) || back.contains(u'\u6771');
}

// By default that driver holds a whole result in memory, takes Booleans for texts, and drops the zone of a time.
void OdbcConnection::set_up_postgres() const {
  constexpr SQLINTEGER uses_cursors = 65539, rows_at_once = 65541, booleans_as_texts = 65545;
  for (const auto& [attribute, value] : {std::pair{uses_cursors, 1}, {rows_at_once, 500}, {booleans_as_texts, 0}}) {
    SQLSetConnectAttrW(get(), attribute, odbc_number(value), SQL_IS_INTEGER);
  }
  const OdbcHandle statement(SQL_HANDLE_STMT, get());
  std::u16string sql = u"SET TimeZone = UTC";
  SQLExecDirectW(statement.get(), odbc_text(sql), SQL_NTS);
}

std::string OdbcConnection::text_info(SQLUSMALLINT which) const {
  constexpr SQLSMALLINT most_units = 256;
  std::u16string text(most_units, 0);
  SQLSMALLINT bytes = 0;
  SQLGetInfoW(get(), which, text.data(), most_units * sizeof(char16_t), &bytes);
  return from_odbc_text(text);
}

SQLUSMALLINT OdbcConnection::number_info(SQLUSMALLINT which) const {
  SQLUSMALLINT number = 0;
  expect_ok(SQLGetInfoW(get(), which, &number, sizeof number, nullptr), connection_);
  return number;
}

std::unique_ptr<OdbcHandle> OdbcConnection::prepare(std::string_view sql) const {
  auto statement = std::make_unique<OdbcHandle>(SQL_HANDLE_STMT, get());
  const auto send = [&](auto call, auto text) { return call(statement->get(), odbc_text(text), SQL_NTS); };
  expect_ok(is_wide_ ? send(SQLPrepareW, to_utf16(sql)) : send(SQLPrepare, std::string(sql)), *statement);
  return statement;
}

void OdbcConnection::begin() {
  if (number_info(SQL_TXN_CAPABLE) == SQL_TC_NONE) {
    throw Error(Code::io, "{} has no transactions, so a write that fails would leave rows behind", name());
  }
  expect_ok(SQLSetConnectAttrW(get(), SQL_ATTR_AUTOCOMMIT, odbc_number(SQL_AUTOCOMMIT_OFF), 0), connection_);
  is_in_transaction_ = true;
}

void OdbcConnection::commit() {
  expect_ok(SQLEndTran(SQL_HANDLE_DBC, get(), SQL_COMMIT), connection_);
  is_in_transaction_ = false;
}

void OdbcConnection::expect_ok(SQLRETURN result, const OdbcHandle& handle) const {
  if (SQL_SUCCEEDED(result)) return;
  std::string text = handle.diagnosis(is_wide_);
  // Some drivers repeat the connection string.
  const std::string& secret = address_.secret;
  for (std::size_t at = 0; !secret.empty() && (at = text.find(secret, at)) != std::string::npos; at += 3) {
    text.replace(at, secret.size(), "***");
  }
  throw Error(Code::io, "{}: {}", name(), text);
}

std::string from_odbc_text(const std::string& buffer) { return from_utf8_lossy(buffer.substr(0, buffer.find('\0'))); }

std::string from_odbc_text(const std::u16string& buffer) {
  return well_formed(from_utf16(buffer.substr(0, buffer.find(u'\0'))));
}

}  // namespace galley
