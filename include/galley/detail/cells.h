#pragma once

#include <type_traits>

#include "galley/values.h"

// Private: how C++ values are read from Galley's columns and written to them.
namespace galley::plugin::detail {

/// A date is its days as an int32, a timestamp its microseconds, and a string or a binary is a string_view.
struct Cells {
  const void* values = nullptr;
  /// False for each NULL. Null if there is none.
  const bool* validity = nullptr;

  bool has(std::size_t row) const { return !validity || validity[row]; }
};

class Results {
 public:
  virtual void set_null(std::size_t row) = 0;
  /// It copies them.
  virtual void set_bytes(std::size_t row, std::string_view bytes) = 0;

  void* values = nullptr;

 protected:
  ~Results() = default;
};

template <class T, class... Others>
inline constexpr bool is_one_of = (std::is_same_v<T, Others> || ...);

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
constexpr Type type_of() {
  if constexpr (is_optional<T>) {
    return type_of<typename T::value_type>();
  } else {
    static_assert(is_one_of<T, bool, std::int32_t, std::int64_t, double, std::string_view, std::string, Bytes,
                            std::vector<std::byte>, Date, Timestamp>,
                  "a parameter or a result must have one of the types in galley/values.h, or be an optional of one");
    return is_one_of<T, bool>                            ? Type::boolean
           : is_one_of<T, std::int32_t>                  ? Type::int32
           : is_one_of<T, std::int64_t>                  ? Type::int64
           : is_one_of<T, double>                        ? Type::float64
           : is_one_of<T, std::string_view, std::string> ? Type::string
           : is_one_of<T, Date>                          ? Type::date
           : is_one_of<T, Timestamp>                     ? Type::timestamp
                                                         : Type::binary;
  }
}

template <class T>
T load(const Cells& cells, std::size_t row) {
  constexpr Type type = type_of<T>();
  if constexpr (is_optional<T>) {
    return cells.has(row) ? T(load<typename T::value_type>(cells, row)) : std::nullopt;
  } else if constexpr (type == Type::string) {
    return T(static_cast<const std::string_view*>(cells.values)[row]);
  } else if constexpr (type == Type::binary) {
    const Bytes bytes = std::as_bytes(std::span(static_cast<const std::string_view*>(cells.values)[row]));
    return T(bytes.begin(), bytes.end());
  } else if constexpr (type == Type::date) {
    return T(std::chrono::days(load<std::int32_t>(cells, row)));
  } else if constexpr (type == Type::timestamp) {
    return T(std::chrono::microseconds(load<std::int64_t>(cells, row)));
  } else {
    return static_cast<const T*>(cells.values)[row];
  }
}

template <class T>
void store(Results& results, std::size_t row, const T& value) {
  constexpr Type type = type_of<T>();
  if constexpr (is_optional<T>) {
    value ? store(results, row, *value) : results.set_null(row);
  } else if constexpr (type == Type::string || type == Type::binary) {
    results.set_bytes(row, {reinterpret_cast<const char*>(value.data()), value.size()});
  } else if constexpr (type == Type::date) {
    store(results, row, static_cast<std::int32_t>(value.time_since_epoch().count()));
  } else if constexpr (type == Type::timestamp) {
    store(results, row, static_cast<std::int64_t>(value.time_since_epoch().count()));
  } else {
    static_cast<T*>(results.values)[row] = value;
  }
}

}  // namespace galley::plugin::detail
