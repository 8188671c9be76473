#include <libpq-fe.h>

#include "base/number_text.h"
#include "connectors/jdbc_placeholders.h"
#include "connectors/jdbc_postgres.h"

namespace galley {
namespace {

/// Few enough that rows of a megabyte fit in memory, and enough to pay for a result.
constexpr int rows_at_once = 64;

Kind kind_of_column(const PostgresResult& description, std::size_t column) {
  switch (description.column_type(column)) {
    case jdbc_oid::boolean:
      return Kind::boolean;
    case jdbc_oid::bit:
      return PQfmod(description.get(), static_cast<int>(column)) == 1 ? Kind::boolean : Kind::string;
    case jdbc_oid::int2:
    case jdbc_oid::int4:
      return Kind::int32;
    case jdbc_oid::int8:
    case jdbc_oid::oid:
      return Kind::int64;
    case jdbc_oid::float4:
    case jdbc_oid::float8:
      return Kind::float64;
    default:
      return Kind::string;
  }
}

class PostgresQuery final : public JdbcQuery {
 public:
  PostgresQuery(std::unique_ptr<PostgresConnection> connection, std::string_view query)
      : connection_(std::move(connection)) {
    const std::string numbered = with_numbered_placeholders(query);
    connection_->prepare(numbered, std::vector(placeholders_, jdbc_oid::int8));
    const PostgresResult description = connection_->describe_prepared();
    for (std::size_t column = 0; column < description.columns(); ++column) {
      columns_.push_back({description.column_name(column), {kind_of_column(description, column)}});
      types_.push_back(description.column_type(column));
    }
  }

  std::vector<Field> columns() const override { return columns_; }
  std::size_t placeholders() const override { return placeholders_; }

  void start(Bounds bounds) override {
    const std::string low = number_text(bounds[0]), high = number_text(bounds[1]);
    const std::array values{low.c_str(), high.c_str()};
    connection_->send_prepared(std::span(values).first(placeholders_), rows_at_once);
  }

  bool next_row() override {
    for (++row_; row_ >= rows_; row_ = 0) {
      result_ = connection_->next_result();
      if (!result_) return false;
      rows_ = result_.rows();
    }
    return true;
  }

  Value value(std::size_t column) override {
    const std::string_view text = result_.text(row_, column);
    if (text.empty() && result_.is_null(row_, column)) return {};
    switch (columns_[column].type.kind) {
      case Kind::boolean:
        return Value(text == "t" || text == "1");
      case Kind::int32:
        return Value(static_cast<std::int32_t>(parse_long(text).value()));
      case Kind::int64:
        return Value(parse_long(text).value());
      case Kind::float64:
        return Value(parse_double(text).value());
      default:
        break;
    }
    if (types_[column] != jdbc_oid::timestamp && types_[column] != jdbc_oid::timestamptz) return Value::borrowing(text);
    timestamp_ = text;
    if (timestamp_.ends_with("+00")) timestamp_.resize(timestamp_.size() - 3);
    // The query may have set another zone.
    if (timestamp_.find_first_of("+-", timestamp_.find(':')) == std::string::npos) spell_as_java_timestamp(timestamp_);
    return Value::borrowing(timestamp_);
  }

 private:
  std::string with_numbered_placeholders(std::string_view sql) {
    const char* const standard = PQparameterStatus(connection_->get(), "standard_conforming_strings");
    const bool strings_have_escapes = standard && std::string_view(standard) == "off";
    return with_placeholders_replaced(sql, strings_have_escapes, [&] { return formatted("${}", ++placeholders_); });
  }

  std::unique_ptr<PostgresConnection> connection_;
  std::size_t placeholders_ = 0;
  std::vector<Field> columns_;
  std::vector<std::uint32_t> types_;
  PostgresResult result_;
  std::size_t rows_ = 0;
  std::size_t row_ = 0;
  std::string timestamp_;
};

}  // namespace

std::unique_ptr<JdbcQuery> postgres_query(std::unique_ptr<PostgresConnection> connection, std::string_view query) {
  return std::make_unique<PostgresQuery>(std::move(connection), query);
}

}  // namespace galley
