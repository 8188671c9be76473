#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The values, rows and options that Galley and a plug-in hand to each other. plugin.h says what is promised.
namespace galley::plugin {

using Bytes = std::span<const std::byte>;
using Date = std::chrono::sys_days;
/// In UTC.
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

/// | Type      | C++                                | SQL       | TDL                  |
/// | boolean   | bool                               | BOOLEAN   | Boolean              |
/// | int32     | std::int32_t                       | INT       | Integer              |
/// | int64     | std::int64_t                       | BIGINT    | Long                 |
/// | float64   | double                             | DOUBLE    | Double               |
/// | string    | std::string_view or std::string    | STRING    | String               |
/// | binary    | Bytes or std::vector<std::byte>    | BINARY    | a String of them     |
/// | date      | Date                               | DATE      | a String, as in SQL  |
/// | timestamp | Timestamp                          | TIMESTAMP | likewise             |
///
/// A string is UTF-8. In one that a plug-in gives, bytes that are not become U+FFFD.
enum class Type { boolean, int32, int64, float64, string, binary, date, timestamp };

/// NULL, or a value of one of the types. It does not own a text. One from Galley lasts until the call returns, and
/// Galley copies those that it is given. Later versions may add alternatives at the end.
using Value =
    std::variant<std::monostate, bool, std::int32_t, std::int64_t, double, std::string_view, Bytes, Date, Timestamp>;

/// A value for each column.
using Row = std::span<const Value>;

inline bool is_null(const Value& value) { return std::holds_alternative<std::monostate>(value); }

/// What `CAST(value AS STRING)` gives, and `null` for NULL.
std::string to_text(const Value& value);

struct Column {
  std::string name{};
  Type type = Type::string;
};

/// Takes the rows that a plug-in makes. It is valid only during the call that it was passed to.
class Rows {
 public:
  /// Each value is NULL or has its column's type. An integer also does for a wider integer, and for a float64.
  /// It throws if the row does not fit or the run is to stop. Let that pass.
  virtual void add_row(Row row) = 0;

  /// The same, for values of the C++ types above, optionals of them, `std::nullopt` and `Value`s.
  template <class... Values>
  void add(const Values&... values) {
    add_row(std::array<Value, sizeof...(Values)>{value_of(values)...});
  }

 protected:
  ~Rows() = default;

 private:
  static Value value_of(std::nullopt_t) { return {}; }
  template <class T>
  static Value value_of(const T& value) {
    return value;
  }
  template <class T>
  static Value value_of(const std::optional<T>& value) {
    return value ? Value(*value) : Value();
  }
};

/// Declares a parameter `@name` of TDL, which is also an option of SQL. Galley checks it, and `galley help` shows it.
struct Option {
  enum class Takes {
    text,
    boolean,
    integer,
    real,
    list,  ///< An array, or a text with commas.
  };

  std::string name{};
  Takes takes = Takes::text;
  std::string doc{};
  /// As a script would spell it, without apostrophes.
  std::optional<std::string> fallback{};
  bool is_required = false;
  /// Whether its value must be in no plan, log or error.
  bool is_secret = false;
};

/// What a script has given for the declared options. To ask for a value that is not there is an error.
class Options {
 public:
  /// Whether it was given, or has a fallback.
  virtual bool has(std::string_view name) const = 0;
  virtual std::string text(std::string_view name) const = 0;
  virtual bool boolean(std::string_view name) const = 0;
  virtual std::int64_t integer(std::string_view name) const = 0;
  virtual double real(std::string_view name) const = 0;
  virtual std::vector<std::string> list(std::string_view name) const = 0;

 protected:
  ~Options() = default;
};

}  // namespace galley::plugin
