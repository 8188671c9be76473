// explode, inline, stack and range.
#include "functions/sql_table_functions.h"

#include <algorithm>
#include <array>

#include "functions/sql_library.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using Members = std::vector<SqlType::Member>;

Resolver exploding(bool has_position) {
  return taking(1, [=](SqlArguments arguments) -> Resolved {
    const SqlType type = arguments[0].type;
    if (!type.is(Id::array) && !type.is(Id::map)) return std::nullopt;
    Members columns =
        type.is(Id::map) ? Members{{"key", type.key()}, {"value", type.value()}} : Members{{"col", type.element()}};
    const std::size_t width = columns.size();
    if (has_position) columns.insert(columns.begin(), {"pos", Id::integer});
    return boxed_table({type}, columns, [=](BoxedRow given, const AddRow& add) {
      const BoxedRow items = elements_of(given[0]);
      for (std::size_t at = 0; at < items.size(); at += width) {
        if (has_position) {
          const std::array row{Value(static_cast<std::int32_t>(at / width)), items[at], items[at + width - 1]};
          add(BoxedRow(row).first(1 + width));
        } else {
          add(items.subspan(at, width));
        }
      }
    });
  });
}

Resolved resolve_inline(SqlArguments arguments) {
  const SqlType type = arguments[0].type;
  if (!type.is(Id::array) || !type.element().is(Id::structure)) return std::nullopt;
  const auto columns = type.element().members();
  return boxed_table({type}, columns, [nulls = Values(columns.size())](BoxedRow given, const AddRow& add) {
    for (const Value& item : elements_of(given[0])) add(item.is_null() ? nulls : item.items());
  });
}

Resolved resolve_stack(SqlArguments arguments) {
  const std::int32_t rows = constant_integer(arguments[0]).value_or(0);
  if (rows <= 0) throw Error(Code::script, "the number of rows of stack must be a positive constant INT");
  const std::size_t width = (arguments.size() - 2) / rows + 1;
  Members columns;
  for (std::size_t place = 0; place < width; ++place) columns.push_back({formatted("col{}", place), Id::null});
  for (std::size_t at = 1; at < arguments.size(); ++at) {
    auto& [name, known] = columns[(at - 1) % width];
    const SqlType type = arguments[at].type;
    if (known.is(Id::null)) known = type;
    if (!type.is(Id::null) && !(type == known || (type.is_nested() && common_type(known, type) == known))) {
      throw Error(Code::script, "the column {} of stack has both {} and {}", name, known.name(), type.name());
    }
  }
  std::vector<SqlType> parameters{Id::integer};
  for (std::size_t at = 1; at < arguments.size(); ++at) parameters.push_back(columns[(at - 1) % width].type);
  const auto code = [=](BoxedRow given, const AddRow& add) {
    Values row(width);
    for (std::size_t at = 1; at <= rows * width;) {
      for (Value& value : row) value = at++ < given.size() ? given[at - 1].borrowed() : Value();
      add(row);
    }
  };
  return boxed_table(std::move(parameters), columns, code, rows);
}

struct Range {
  /// Of an end, or of a start, an end and maybe a step. None is NULL.
  explicit Range(BoxedRow given)
      : start(given.size() > 1 ? given[0].as_long() : 0), step(given.size() > 2 ? given[2].as_long() : 1) {
    if (step == 0) throw Error(Code::data, "the step of range cannot be 0");
    const Int128 distance = Int128{given[given.size() > 1 ? 1 : 0].as_long()} - start;
    count = static_cast<std::uint64_t>(std::max<Int128>(0, (distance + step - (step > 0 ? 1 : -1)) / step));
  }

  std::int64_t start;
  std::int64_t step;
  std::uint64_t count = 0;
};

void run_range(std::span<const Vector> arguments, std::size_t rows, std::size_t most_rows,
               const TableFunction::Emit& emit) {
  Values given(arguments.size());
  std::vector<std::uint32_t> sources;
  for (std::uint32_t row = 0; row < rows; ++row) {
    std::ranges::transform(arguments, given.begin(), [&](const Vector& vector) { return vector.borrow(row); });
    if (std::ranges::any_of(given, &Value::is_null)) throw Error(Code::data, "range does not take NULL").on_row(row);
    const Range range(given);
    auto next = static_cast<std::uint64_t>(range.start);  // Unsigned, as the step after the last may wrap.
    for (std::uint64_t left = range.count; left > 0; left -= sources.size()) {
      sources.assign(std::min(left, most_rows), row);
      VectorWriter<std::int64_t> out(sources.size());
      for (std::int64_t& cell : std::span(out.cells(), sources.size())) {
        cell = static_cast<std::int64_t>(std::exchange(next, next + range.step));
      }
      emit({out.finish()}, sources);
    }
  }
}

Resolved resolve_range(SqlArguments arguments) {
  Values constants;
  for (const SqlArgument& argument : arguments) {
    if (!converts_implicitly(argument.type, Id::bigint)) return std::nullopt;
    if (argument.constant) constants.push_back(required_constant(argument, Id::bigint, "an argument of range"));
  }
  TableFunction function{.columns = {{"id", Type::of(Id::bigint, false)}}, .run = run_range};
  if (constants.size() == arguments.size()) function.usual_rows = static_cast<double>(Range(constants).count);
  return Signature{{Id::bigint}, std::make_shared<const TableFunction>(std::move(function))};
}

}  // namespace

Signature boxed_table(std::vector<SqlType> parameters, std::span<const SqlType::Member> columns,
                      std::function<void(BoxedRow, const AddRow&)> code, double usual_rows) {
  std::vector<Field> fields;
  fields.reserve(columns.size());
  for (const auto& [name, type] : columns) fields.push_back({name, Type::of(type)});
  return {std::move(parameters), row_maker("", std::move(fields), std::move(code), usual_rows)};
}

void add_sql_table_functions(Registry& registry) {
  constexpr auto table = SqlFunction::Sort::table;
  registry.add({{"explode"},
                "explode(array), explode(map): a row for each element, or for each key and value. explode_outer gives "
                "a row of NULLs where there is none.",
                {"SELECT sum(col) FROM explode(array(1, 2))", "3"},
                exploding(false),
                table});
  registry.add({{"posexplode"},
                "posexplode(array), posexplode(map): as explode, with the position from 0 first. There is "
                "posexplode_outer too.",
                {"SELECT pos FROM posexplode(array('a', 'b')) WHERE col = 'b'", "1"},
                exploding(true),
                table});
  registry.add({{"inline"},
                "inline(array): a row for each struct, with a column for each field. There is inline_outer too.",
                {"SELECT a + b FROM inline(array(named_struct('a', 1, 'b', 2)))", "3"},
                taking(1, resolve_inline),
                table});
  registry.add({{"stack"},
                "stack(rows, x, ...): the values laid out in so many rows, and filled up with NULL.",
                {"SELECT sum(col0) FROM stack(2, 1, 'a', 2, 'b')", "3"},
                taking(2, any_count, resolve_stack),
                table});
  registry.add({{"range"},
                "range([start, ]end[, step[, partitions]]): a column id of BIGINTs that stop short of the end. The "
                "number of partitions changes nothing.",
                {"SELECT sum(id) FROM range(1, 10, 4)", "15"},
                taking(1, 4, resolve_range),
                table});
}

}  // namespace galley
