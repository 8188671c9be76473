#pragma once

#include <sql.h>
#include <sqlext.h>
// It would replace a name of Arrow's in the files that are compiled after this one.
#undef BOOL

#include <memory>
#include <string>
#include <string_view>

// Talking to a database through the driver manager. Texts cross in UTF-16, or in UTF-8 if the driver has no
// wide calls: the manager would cut each character down to a byte for it.
namespace galley {

/// A data source, and how to log in.
struct OdbcAddress {
  /// From a DSN or a connection string. `user` and `password` count if they are not empty, and the string has none.
  OdbcAddress(std::string_view text, const std::string& user, const std::string& password);

  /// For messages.
  std::string name;
  std::string connection_string;
  std::string secret;
};

class OdbcHandle {
 public:
  OdbcHandle(SQLSMALLINT type, SQLHANDLE parent);
  OdbcHandle(const OdbcHandle&) = delete;
  ~OdbcHandle() { SQLFreeHandle(type_, handle_); }

  SQLHANDLE get() const { return handle_; }
  /// What the driver has to say about the last call.
  std::string diagnosis(bool is_wide) const;

 private:
  SQLSMALLINT type_;
  SQLHANDLE handle_ = nullptr;
};

/// One thread uses it at a time. Destroying it rolls back an open transaction. Every error names the data source.
class OdbcConnection {
 public:
  explicit OdbcConnection(OdbcAddress address);
  ~OdbcConnection();

  const std::string& name() const { return address_.name; }
  SQLHDBC get() const { return connection_.get(); }

  bool is_wide() const { return is_wide_; }
  bool is_postgres() const { return text_info(SQL_DRIVER_NAME).starts_with("psqlodbc"); }
  std::string text_info(SQLUSMALLINT which) const;
  SQLUSMALLINT number_info(SQLUSMALLINT which) const;

  std::unique_ptr<OdbcHandle> prepare(std::string_view sql) const;
  void begin();
  void commit();

  /// Throws unless the result of a call on the handle says that it worked.
  void expect_ok(SQLRETURN result, const OdbcHandle& handle) const;

 private:
  bool keeps_wide_text() const;
  void set_up_postgres() const;

  OdbcAddress address_;
  OdbcHandle environment_;
  OdbcHandle connection_;
  bool is_wide_;
  bool is_in_transaction_ = false;
};

/// ODBC takes the number of an attribute in place of a pointer.
inline SQLPOINTER odbc_number(SQLULEN number) {
  return reinterpret_cast<SQLPOINTER>(number);  // NOLINT(performance-no-int-to-ptr)
}

inline SQLCHAR* odbc_text(std::string& text) { return reinterpret_cast<SQLCHAR*>(text.data()); }
static_assert(sizeof(SQLWCHAR) == sizeof(char16_t));
inline SQLWCHAR* odbc_text(std::u16string& text) { return reinterpret_cast<SQLWCHAR*>(text.data()); }

/// What a driver has written, up to the terminator, as valid UTF-8.
std::string from_odbc_text(const std::string& buffer);
std::string from_odbc_text(const std::u16string& buffer);

}  // namespace galley
