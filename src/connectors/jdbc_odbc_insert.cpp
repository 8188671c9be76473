#include <algorithm>
#include <cstring>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/jdbc_odbc.h"
#include "connectors/quoting.h"
#include "data/value_text.h"

namespace galley {
namespace {

using Tag = Value::Tag;

/// Some databases need another type for a longer text.
constexpr std::size_t longest_varchar = 4000;

/// One placeholder's values in a batch. They have one type, and each takes the room of the largest.
class ParameterArray {
 public:
  bool takes(const Value& value) const { return value.is_null() || tag_ == Tag::null || value.tag() == tag_; }

  /// The bytes of each cell, once this value is among them.
  std::size_t width_with(const Value& value) const {
    const std::size_t units = value.is_string() ? value.as_string().size() + 1 : 0;
    return std::max(width_, units * sizeof(char16_t));
  }

  void add(const Value& value) {
    width_ = width_with(value);
    if (!value.is_null()) tag_ = value.tag();
    values_.push_back(value);
  }

  SQLRETURN bind(SQLHSTMT statement, SQLUSMALLINT place, bool is_wide) {
    const auto bind_as = [&](SQLSMALLINT c_type, SQLSMALLINT sql_type, std::size_t size = 0) {
      return SQLBindParameter(statement, place, SQL_PARAM_INPUT, c_type, sql_type, size, 0, cells_.data(),
                              static_cast<SQLLEN>(width_), lengths_.data());
    };
    switch (tag_) {
      case Tag::boolean:
        lay_out<bool>();
        return bind_as(SQL_C_BIT, SQL_BIT);
      case Tag::int32:
        lay_out<std::int32_t>();
        return bind_as(SQL_C_SLONG, SQL_INTEGER);
      case Tag::int64:
        lay_out<std::int64_t>();
        return bind_as(SQL_C_SBIGINT, SQL_BIGINT);
      case Tag::float64:
        lay_out<double>();
        return bind_as(SQL_C_DOUBLE, SQL_DOUBLE);
      default:
        break;
    }
    lay_out<std::string_view>(is_wide);
    const std::size_t longest = std::max<SQLLEN>(std::ranges::max(lengths_), 0) / (is_wide ? sizeof(char16_t) : 1);
    const bool is_long = longest > longest_varchar;
    const std::size_t size = std::max(longest, longest_varchar);
    return is_wide ? bind_as(SQL_C_WCHAR, is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR, size)
                   : bind_as(SQL_C_CHAR, is_long ? SQL_LONGVARCHAR : SQL_VARCHAR, size);
  }

 private:
  template <class Cell>
  void lay_out(bool is_wide = false) {
    constexpr bool is_text = std::is_same_v<Cell, std::string_view>;
    if (!is_text) width_ = sizeof(Cell);
    cells_.resize(values_.size() * width_);
    lengths_.assign(values_.size(), SQL_NULL_DATA);
    for (std::size_t row = 0; row < values_.size(); ++row) {
      if (values_[row].is_null()) continue;
      const auto put = [&](const void* bytes, std::size_t count) {
        std::memcpy(&cells_[row * width_], bytes, count);
        lengths_[row] = static_cast<SQLLEN>(count);
      };
      const Cell cell = unboxed<Cell>(values_[row]);
      if constexpr (is_text) {
        const std::u16string units = is_wide ? to_utf16(cell) : u"";
        is_wide ? put(units.data(), units.size() * sizeof(char16_t)) : put(cell.data(), cell.size());
      } else {
        put(&cell, sizeof cell);
      }
    }
  }

  std::vector<Value> values_;
  Tag tag_ = Tag::null;
  std::size_t width_ = sizeof(std::int64_t);
  std::vector<char> cells_;
  std::vector<SQLLEN> lengths_;
};

class OdbcInsert final : public JdbcInsert {
 public:
  OdbcInsert(const OdbcAddress& address, const JdbcTableName& table, std::size_t batch_rows)
      : connection_(address), batch_rows_(batch_rows) {
    clause_ = table.insert_clause([this](const JdbcTableName::Identifier& name) { return quoted(name); });
    connection_.begin();
  }

  void expect(std::size_t values) override {
    statement_ = connection_.prepare(formatted("{} VALUES {}", clause_, row_of_placeholders(values)));
    arrays_.assign(values, {});
    // Many drivers put off preparing until they are asked something.
    SQLSMALLINT columns = 0;
    expect_ok(SQLNumResultCols(statement_->get(), &columns));
    if (SQLSetStmtAttrW(statement_->get(), SQL_ATTR_PARAMSET_SIZE, odbc_number(2), 0) != SQL_SUCCESS) batch_rows_ = 1;
    SQLSetStmtAttrW(statement_->get(), SQL_ATTR_PARAMSET_SIZE, odbc_number(1), 0);
  }

  void add(std::span<const Value> row) override {
    if (row.size() != arrays_.size()) {
      flush();
      expect(row.size());
    }
    if (!has_room_for(row)) flush();
    for (const auto& [array, value] : std::views::zip(arrays_, row)) {
      if (value.is_string() && value.as_string().contains('\0')) {
        throw Error(Code::data, "{}: ODBC drivers may cut {} off at its NUL", connection_.name(), shown(value));
      }
      array.add(value);
    }
    ++rows_;
  }

  void flush() override {
    if (rows_ == 0) return;
    const SQLHSTMT statement = statement_->get();
    statuses_.assign(rows_, SQL_PARAM_SUCCESS);
    if (batch_rows_ > 1) {
      expect_ok(SQLSetStmtAttrW(statement, SQL_ATTR_PARAMSET_SIZE, odbc_number(rows_), 0));
      expect_ok(SQLSetStmtAttrW(statement, SQL_ATTR_PARAM_STATUS_PTR, statuses_.data(), 0));
    }
    for (std::size_t i = 0; i < arrays_.size(); ++i)
      expect_ok(arrays_[i].bind(statement, i + 1, connection_.is_wide()));
    // A batch with a row that failed may count as a success, and each row may have a result of its own.
    for (SQLRETURN result = SQLExecute(statement); result != SQL_NO_DATA; result = SQLMoreResults(statement)) {
      expect_ok(std::ranges::contains(statuses_, SQL_PARAM_ERROR) ? SQLRETURN{SQL_ERROR} : result);
    }
    SQLFreeStmt(statement, SQL_CLOSE);
    arrays_.assign(arrays_.size(), {});
    rows_ = 0;
  }

  void commit() override { connection_.commit(); }

 private:
  void expect_ok(SQLRETURN result) const { connection_.expect_ok(result, *statement_); }

  bool has_room_for(std::span<const Value> row) const {
    std::size_t width = 0;
    for (const auto& [array, value] : std::views::zip(arrays_, row)) {
      if (!array.takes(value)) return false;
      width += array.width_with(value);
    }
    return rows_ < batch_rows_ && (rows_ + 1) * width <= jdbc_batch_bytes;
  }

  std::string quoted(const JdbcTableName::Identifier& name) const {
    std::string text = name.text;
    if (const SQLUSMALLINT folding = connection_.number_info(SQL_IDENTIFIER_CASE);
        !name.is_quoted && (folding == SQL_IC_UPPER || folding == SQL_IC_LOWER)) {
      std::ranges::transform(text, text.begin(), folding == SQL_IC_UPPER ? ascii_upper : ascii_lower);
    }
    const std::string mark = connection_.text_info(SQL_IDENTIFIER_QUOTE_CHAR);
    if (mark == "\"" || mark == "`") return quoted_name(text, mark[0]);
    if (name.is_quoted) throw Error(Code::script, "{} cannot quote the name {}", connection_.name(), shown(text));
    return text;
  }

  OdbcConnection connection_;
  std::size_t batch_rows_;
  std::string clause_;
  std::vector<ParameterArray> arrays_;
  std::vector<SQLUSMALLINT> statuses_;
  std::size_t rows_ = 0;
  std::unique_ptr<OdbcHandle> statement_;
};

}  // namespace

std::unique_ptr<JdbcInsert> odbc_insert(const OdbcAddress& address, const JdbcTableName& table,
                                        std::size_t batch_rows) {
  return std::make_unique<OdbcInsert>(address, table, batch_rows);
}

}  // namespace galley
