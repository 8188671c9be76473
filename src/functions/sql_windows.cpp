#include "functions/sql_windows.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "data/recipes.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"
#include "spi/sql_coercion.h"
#include "spi/window_rows.h"

namespace galley {
namespace {

using Id = SqlType::Id;

/// A function of nothing but where a row is. `value_of` takes the rows and a place in their lists.
template <class Cell>
WindowPtr ranking(std::string name, auto value_of) {
  const Type type = Type::of(std::is_same_v<Cell, double> ? Id::double_precision : Id::integer, false);
  return std::make_shared<const WindowFunction>(std::move(name), type, false, [value_of](WindowRows& rows) {
    VectorWriter<Cell> out(rows.count);
    for (std::uint32_t i = 0; i < rows.count; ++i) out[i] = static_cast<Cell>(value_of(rows, i));
    return out.finish();
  });
}

std::uint32_t rows_before(const WindowRows& rows, std::uint32_t i) { return rows.first + i - rows.partition_begin[i]; }
std::uint32_t rows_before_peers(const WindowRows& rows, std::uint32_t i) {
  return rows.peers_begin[i] - rows.partition_begin[i];
}
std::uint32_t partition_rows(const WindowRows& rows, std::uint32_t i) {
  return rows.partition_end[i] - rows.partition_begin[i];
}

Resolver without_arguments(const WindowPtr& function) {
  return [function](SqlArguments arguments) {
    return arguments.empty() ? std::optional(Signature{{}, function}) : std::nullopt;
  };
}

/// Spark lets the ranks have arguments, which it replaces by the ORDER BY.
Resolver ignoring_arguments(const WindowPtr& function) {
  return [function](SqlArguments arguments) { return std::optional(Signature{types_of(arguments), function}); };
}

std::int32_t required_integer(const SqlArgument& argument, std::string_view what, Id widest) {
  const bool fits = argument.type.is_integral() && argument.type.id() <= widest && argument.constant &&
                    !argument.constant->is_null() && std::in_range<std::int32_t>(argument.constant->as_long());
  if (!fits) throw Error(Code::script, "{} must be a constant INT", what);
  return argument.constant->as_int();
}

std::int32_t positive_integer(const SqlArgument& argument, std::string_view what, Id widest) {
  const std::int32_t value = required_integer(argument, what, widest);
  if (value <= 0) throw Error(Code::script, "{} must be positive, not {}", what, value);
  return value;
}

std::optional<Signature> resolve_ntile(SqlArguments arguments) {
  if (arguments.size() > 1 || (arguments.size() == 1 && !arguments[0].type.is(Id::integer))) return std::nullopt;
  const std::uint32_t buckets =
      arguments.empty() ? 1 : positive_integer(arguments[0], "the number of buckets", Id::integer);
  return Signature{std::vector<SqlType>(arguments.size(), Id::integer),
                   ranking<std::int32_t>("ntile", [buckets](const WindowRows& rows, std::uint32_t i) {
                     // The first buckets have one row more.
                     const std::uint32_t size = partition_rows(rows, i) / buckets;
                     const std::uint32_t larger = partition_rows(rows, i) % buckets;
                     const std::uint32_t row = rows_before(rows, i);
                     return 1 + (row < larger * (size + 1) ? row / (size + 1) : (row - larger) / size);
                   })};
}

std::vector<std::uint32_t> own_rows(const WindowRows& rows, std::uint32_t shift = 0) {
  std::vector<std::uint32_t> numbers(rows.count);
  std::ranges::iota(numbers, rows.first + shift);
  return numbers;
}

/// The rows that are `offset` on from `starts`, where those are within their ranges, and else `no_row`.
std::vector<std::uint32_t> rows_at(WindowRows& rows, Rows starts, std::int64_t offset, Rows begins, Rows ends,
                                   bool ignores_nulls) {
  if (ignores_nulls) {
    return rows.find_values(0, rows_at(rows, rows.count_values(0, starts), offset, rows.count_values(0, begins),
                                       rows.count_values(0, ends), false));
  }
  std::vector<std::uint32_t> found(rows.count);
  for (std::uint32_t i = 0; i < rows.count; ++i) {
    const std::int64_t row = starts[i] + offset;
    found[i] = row >= begins[i] && row < ends[i] ? static_cast<std::uint32_t>(row) : no_row;
  }
  return found;
}

Vector shifted_rows(WindowRows& rows, std::int64_t offset, bool has_default, bool ignores_nulls) {
  // Forwards it counts from the next row, since the row's own value may be one that does not count.
  const bool forwards = offset > 0;
  std::vector<std::uint32_t> found = rows_at(rows, own_rows(rows, forwards), offset - forwards, rows.partition_begin,
                                             rows.partition_end, ignores_nulls && offset != 0);
  Vector values = rows.values(0, found);
  if (!has_default) return values;
  for (std::uint32_t i = 0; i < rows.count; ++i) found[i] = found[i] == no_row ? rows.count + i : i;
  return take(concatenate(std::array{values, rows.values(2, own_rows(rows))}), found);
}

Resolver shifting(const std::string& name, std::int64_t direction, bool ignores_nulls) {
  return [=](SqlArguments arguments) -> std::optional<Signature> {
    if (arguments.empty() || arguments.size() > 3) return std::nullopt;
    const SqlType type = arguments[0].type;
    const bool has_default = arguments.size() == 3;
    if (has_default && !converts_implicitly(arguments[2].type, type)) return std::nullopt;
    const std::int64_t offset =
        direction * (arguments.size() > 1 ? required_integer(arguments[1], "the offset", Id::integer) : 1);
    std::vector<SqlType> parameters{type, Id::integer, type};
    parameters.resize(arguments.size());
    return Signature{parameters,
                     std::make_shared<const WindowFunction>(name, Type::of(type), false, [=](WindowRows& rows) {
                       return shifted_rows(rows, offset, has_default, ignores_nulls);
                     })};
  };
}

Resolver nth_value(bool ignores_nulls) {
  return [=](SqlArguments arguments) -> std::optional<Signature> {
    if (arguments.size() != 2) return std::nullopt;
    const std::int64_t offset = positive_integer(arguments[1], "the offset", Id::bigint) - 1;
    const auto compute = [=](WindowRows& rows) {
      return rows.values(0, rows_at(rows, rows.frame_begin, offset, rows.frame_begin, rows.frame_end, ignores_nulls));
    };
    return Signature{{arguments[0].type, Id::integer},
                     std::make_shared<const WindowFunction>("nth_value", Type::of(arguments[0].type), true, compute)};
  };
}

}  // namespace

const WindowPtr& kernels::row_number() {
  static const WindowPtr function =
      with_recipe(ranking<std::int32_t>(
                      "row_number", [](const WindowRows& rows, std::uint32_t i) { return rows_before(rows, i) + 1; }),
                  row_number);
  return function;
}

void add_sql_windows(Registry& registry) {
  const auto add = [&](const std::string& name, std::string doc, const Example& example, Resolver resolve,
                       Resolver ignoring_nulls = {}) {
    registry.add(SqlFunction{
        {name}, std::move(doc), example, std::move(resolve), SqlFunction::Sort::window, std::move(ignoring_nulls)});
  };
  add("row_number", "row_number(): the row's place in its partition, from 1.",
      {"SELECT row_number() OVER (ORDER BY x) FROM VALUES (5), (5), (7) t(x) ORDER BY x DESC LIMIT 1", "3"},
      without_arguments(kernels::row_number()));
  add("rank", "rank(): 1 more than the number of rows that come before the row's peers.",
      {"SELECT rank() OVER (ORDER BY x) FROM VALUES (5), (5), (7) t(x) ORDER BY x DESC LIMIT 1", "3"},
      ignoring_arguments(ranking<std::int32_t>(
          "rank", [](const WindowRows& rows, std::uint32_t i) { return rows_before_peers(rows, i) + 1; })));
  add("dense_rank", "dense_rank(): as `rank`, but without gaps.",
      {"SELECT dense_rank() OVER (ORDER BY x) FROM VALUES (5), (5), (7) t(x) ORDER BY x DESC LIMIT 1", "2"},
      ignoring_arguments(ranking<std::int32_t>(
          "dense_rank", [](const WindowRows& rows, std::uint32_t i) { return rows.peer_group[i]; })));
  add("percent_rank", "percent_rank(): the share of the partition's other rows that come before the row's peers.",
      {"SELECT percent_rank() OVER (ORDER BY x) FROM VALUES (5), (5), (7) t(x) ORDER BY x DESC LIMIT 1", "1.0"},
      ignoring_arguments(ranking<double>("percent_rank", [](const WindowRows& rows, std::uint32_t i) {
        return rows_before_peers(rows, i) / std::max(1.0, partition_rows(rows, i) - 1.0);
      })));
  add("cume_dist", "cume_dist(): the share of the partition's rows that do not come after the row's peers.",
      {"SELECT cume_dist() OVER (ORDER BY x) FROM VALUES (5), (7) t(x) ORDER BY x LIMIT 1", "0.5"},
      without_arguments(ranking<double>("cume_dist", [](const WindowRows& rows, std::uint32_t i) {
        return static_cast<double>(rows.peers_end[i] - rows.partition_begin[i]) / partition_rows(rows, i);
      })));
  add("ntile", "ntile(n): the row's bucket, from 1, when the partition is cut into n that are as even as can be.",
      {"SELECT ntile(2) OVER (ORDER BY x) FROM VALUES (5), (6), (7) t(x) ORDER BY x DESC LIMIT 1", "2"}, resolve_ntile);
  add("lag", "lag(value[, offset[, default]]): the value so many rows back, or the default if there is no such row.",
      {"SELECT lag(x) OVER (ORDER BY x) FROM VALUES (5), (7) t(x) ORDER BY x DESC LIMIT 1", "5"},
      shifting("lag", -1, false), shifting("lag", -1, true));
  add("lead", "lead(value[, offset[, default]]): the value so many rows on, or the default if there is no such row.",
      {"SELECT lead(x) OVER (ORDER BY x) FROM VALUES (5), (7) t(x) ORDER BY x LIMIT 1", "7"},
      shifting("lead", 1, false), shifting("lead", 1, true));
  add("nth_value", "nth_value(value, n): the value in row n of the frame, from 1.",
      {"SELECT nth_value(x, 2) OVER (ORDER BY x) FROM VALUES (5), (6), (7) t(x) ORDER BY x DESC LIMIT 1", "6"},
      nth_value(false), nth_value(true));
}

}  // namespace galley
