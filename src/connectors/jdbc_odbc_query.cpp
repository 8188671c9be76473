#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "connectors/hex_text.h"
#include "connectors/jdbc_odbc.h"
#include "connectors/jdbc_placeholders.h"

namespace galley {
namespace {

/// PostgreSQL's driver does not tell the server the types of parameters, without which `? + ?` means nothing.
std::string with_typed_placeholders(const OdbcConnection& connection, std::string_view query) {
  if (!connection.is_postgres()) return std::string(query);
  return with_placeholders_replaced(query, false, [] { return "CAST(? AS bigint)"; });
}

class OdbcQuery final : public JdbcQuery {
 public:
  OdbcQuery(const OdbcAddress& address, std::string_view query, bool by_declared_types)
      : connection_(address), statement_(connection_.prepare(with_typed_placeholders(connection_, query))) {
    // The INTEGER of SQLite has 64 bits, whatever its driver says.
    if (connection_.text_info(SQL_DBMS_NAME) == "SQLite") integer_kind_ = by_declared_types ? Kind::int64 : Kind::any;
    expect_ok(SQLNumParams(statement(), &placeholders_));
    // They are bound first, as the types of the columns may depend on theirs.
    for (int place = 0; place < placeholders_; ++place) {
      expect_ok(SQLBindParameter(statement(), place + 1, SQL_PARAM_INPUT, SQL_C_SBIGINT, SQL_BIGINT, 0, 0,
                                 &bounds_[place % 2], 0, nullptr));
    }
    SQLSMALLINT count = 0;
    expect_ok(SQLNumResultCols(statement(), &count));
    for (int place = 1; place <= count; ++place) describe(place);
  }

  std::vector<Field> columns() const override { return columns_; }
  std::size_t placeholders() const override { return placeholders_; }

  void start(Bounds bounds) override {
    bounds_ = bounds;
    if (const SQLRETURN result = SQLExecute(statement()); result != SQL_NO_DATA) expect_ok(result);
  }

  bool next_row() override {
    const SQLRETURN result = SQLFetch(statement());
    if (result != SQL_NO_DATA) expect_ok(result);
    return result != SQL_NO_DATA;
  }

  Value value(std::size_t column) override {
    switch (types_[column]) {
      case SQL_BIT:
        return fixed<unsigned char>(column, SQL_C_BIT, [](unsigned char bit) { return bit != 0; });
      case SQL_REAL:
        return fixed<float>(column, SQL_C_FLOAT, [](float number) { return *parse_double(number_text(number)); });
      case SQL_FLOAT:
      case SQL_DOUBLE:
        return fixed<double>(column, SQL_C_DOUBLE, std::identity());
      case SQL_BINARY:
      case SQL_VARBINARY:
      case SQL_LONGVARBINARY:
        if (!read_whole(column, SQL_C_BINARY, text_)) return {};
        return Value::borrowing(text_ = bytea_text(text_));
      default:
        break;
    }
    if (columns_[column].type.kind != Kind::string) return whole_number(column);
    const bool is_wide = connection_.is_wide();
    if (!(is_wide ? read_whole(column, SQL_C_WCHAR, units_) : read_whole(column, SQL_C_CHAR, text_))) return {};
    if (is_wide) text_ = from_utf16(units_);
    if (types_[column] == SQL_TYPE_TIMESTAMP) spell_as_java_timestamp(text_);
    return Value::borrowing(text_);
  }

 private:
  SQLHSTMT statement() const { return statement_->get(); }
  void expect_ok(SQLRETURN result) const { connection_.expect_ok(result, *statement_); }

  void describe(SQLUSMALLINT place) {
    constexpr SQLSMALLINT most_units = 1024;
    SQLSMALLINT length = 0, type = 0, digits = 0, is_nullable = 0;
    SQLULEN size = 0;
    const auto ask = [&](auto call, auto buffer) {
      expect_ok(call(statement(), place, odbc_text(buffer), most_units, &length, &type, &size, &digits, &is_nullable));
      return from_odbc_text(buffer);
    };
    std::string name = connection_.is_wide() ? ask(SQLDescribeColW, std::u16string(most_units, 0))
                                             : ask(SQLDescribeCol, std::string(most_units, 0));
    SQLLEN is_unsigned = SQL_FALSE;
    SQLColAttributeW(statement(), place, SQL_DESC_UNSIGNED, nullptr, 0, nullptr, &is_unsigned);
    types_.push_back(type);
    columns_.push_back({std::move(name), {kind_for(type, is_unsigned == SQL_TRUE)}});
  }

  Kind kind_for(SQLSMALLINT type, bool is_unsigned) const {
    switch (type) {
      case SQL_BIT:
        return Kind::boolean;
      case SQL_TINYINT:
      case SQL_SMALLINT:
        return integer_kind_;
      case SQL_INTEGER:
        return is_unsigned ? Kind::int64 : integer_kind_;
      case SQL_BIGINT:
        return is_unsigned ? Kind::string : Kind::int64;
      case SQL_REAL:
      case SQL_FLOAT:
      case SQL_DOUBLE:
        return Kind::float64;
      default:
        return Kind::string;
    }
  }

  template <class Cell>
  Value fixed(std::size_t column, SQLSMALLINT c_type, auto convert) const {
    Cell cell{};
    SQLLEN length = 0;
    expect_ok(SQLGetData(statement(), column + 1, c_type, &cell, sizeof cell, &length));
    return length == SQL_NULL_DATA ? Value() : Value(convert(cell));
  }

  /// By way of its text, as some drivers cut a number down to fit without a word.
  Value whole_number(std::size_t column) {
    if (!read_whole(column, SQL_C_CHAR, text_)) return {};
    const Kind kind = columns_[column].type.kind;
    const std::optional<std::int64_t> number = parse_long(trimmed(text_));
    if (number && kind == Kind::int64) return Value(*number);
    if (number && (kind == Kind::any || std::in_range<std::int32_t>(*number))) return Value(Number::whole(*number));
    if (kind == Kind::any) return Value::borrowing(text_);
    throw Error(Code::data, "{}: the column {} holds {}, which does not fit its type", connection_.name(),
                columns_[column].name, shown(from_utf8_lossy(text_)));
  }

  /// A value of any length, piece by piece. False for NULL.
  template <class Unit>
  bool read_whole(std::size_t column, SQLSMALLINT c_type, std::basic_string<Unit>& out) const {
    const std::size_t terminator = c_type == SQL_C_BINARY ? 0 : 1;
    std::size_t size = 0;
    for (std::size_t room = 256;;) {
      out.resize(size + room + terminator);
      SQLLEN bytes = 0;
      const SQLRETURN result = SQLGetData(statement(), column + 1, c_type, &out[size],
                                          static_cast<SQLLEN>((room + terminator) * sizeof(Unit)), &bytes);
      if (result == SQL_NO_DATA) break;
      expect_ok(result);
      if (bytes == SQL_NULL_DATA) return false;
      const std::size_t left = bytes == SQL_NO_TOTAL ? size + 2 * room : bytes / sizeof(Unit);
      size += std::min(left, room);
      if (left <= room) break;
      room = left - room;
      if (size + room > max_text_bytes) {
        throw Error(Code::limit, "{}: a value of {} is too long", connection_.name(), columns_[column].name);
      }
    }
    out.resize(size);
    return true;
  }

  OdbcConnection connection_;
  Bounds bounds_{};
  std::unique_ptr<OdbcHandle> statement_;
  SQLSMALLINT placeholders_ = 0;
  Kind integer_kind_ = Kind::int32;
  std::vector<Field> columns_;
  std::vector<SQLSMALLINT> types_;
  std::u16string units_;
  std::string text_;
};

}  // namespace

std::unique_ptr<JdbcQuery> odbc_query(const OdbcAddress& address, std::string_view query, bool by_declared_types) {
  return std::make_unique<OdbcQuery>(address, query, by_declared_types);
}

}  // namespace galley
