#include "translate/sorting.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.h"
#include "sql/grammar.h"
#include "translate/conversions.h"

namespace galley::translate {
namespace {

using sql::Expr;
using sql::SortItem;
using Form = Expr::Form;

constexpr std::int64_t greatest_limit = std::numeric_limits<std::int32_t>::max();

void add_sort_items(Context& context, std::vector<SortItem>& items, const SortItem& written, Value key) {
  const bool descending = written.descending;
  const bool nulls_first = written.nulls_first.value_or(descending);
  context.offset = written.value.span.begin;
  context.assume(key.type);
  const std::size_t first = items.size();
  if (key.may_be_nan) {
    context.remark("NaN sorts lowest, as in Impala");
    if (key.may_be_null && nulls_first != descending)
      items.push_back({spark(Kind::boolean, "$1 IS NULL", loose(key)).expr, nulls_first});
    items.push_back({spark(Kind::boolean, "isnan($1)", loose(key)).expr, !descending});
  }
  const bool says_nulls = key.may_be_null || written.nulls_first;
  items.push_back({std::move(key.expr), descending, says_nulls ? std::optional(nulls_first) : std::nullopt});
  items[first].value.span = written.value.span;
}

/// A literal, unless it is not known.
Value row_count(Context& context, const Expr& written, std::string_view what) {
  Value count = translate_constant(context, written);
  if (count.type.is(Kind::unknown)) return count;
  if (!count.type.is_integer() || count.is_null || count.range.high < 0)
    context.reject(formatted("{} needs a whole number of 0 or more", what));
  return count.whole() ? literal(*count.whole()) : spark_cast(std::move(count), Kind::integer);
}

class Sorter {
 public:
  Sorter(Scope& scope, const sql::Query& written, std::span<const Item> items, Result& result)
      : scope_(scope),
        context_(scope.context),
        written_(written),
        items_(items),
        result_(result),
        width_(result.columns.size()),
        aggregates_before_(scope.aggregates) {}

  void sort_and_limit(Order order) {
    std::optional<Value> limit =
        written_.limit.transform([&](const Expr& count) { return row_count(context_, count, "LIMIT"); });
    std::optional<Value> offset =
        written_.offset.transform([&](const Expr& count) { return row_count(context_, count, "OFFSET"); });
    if (offset && offset->whole() == 0) offset.reset();
    if (!written_.order_by.empty() && order == Order::ignored && !limit && !offset) {
      context_.offset = written_.order_by.front().value.span.begin;
      return context_.remark("without its ORDER BY, which Impala ignores here");
    }
    if (offset && written_.order_by.empty()) context_.reject("OFFSET needs an ORDER BY");
    const std::int64_t skipped = offset ? offset->whole().value_or(0) : 0;
    if (limit && limit->whole() > greatest_limit - skipped) {
      context_.warn("LIMIT",
                    "Spark has no LIMIT that large, so it is left out: the result differs if it has more than "
                    "2,147,483,647 rows");
      limit.reset();
    }
    for (const SortItem& key : written_.order_by) read_key(key);
    const bool numbers_rows = offset && (context_.target.is_3_1() || skipped > greatest_limit);
    needs_enclosing_ = needs_enclosing_ || numbers_rows;
    result_.query.order_by = needs_enclosing_ ? sort_outside() : sort_inside();
    if (numbers_rows) skip_by_numbering(*std::exchange(offset, {}));
    if (result_.columns.size() > width_) {
      result_.columns.erase(result_.columns.begin() + static_cast<std::ptrdiff_t>(width_), result_.columns.end());
      select()->items.resize(width_);
    }
    if (limit) result_.query.limit = placed(std::move(*limit), *written_.limit);
    if (offset) result_.query.offset = placed(std::move(*offset), *written_.offset);
  }

 private:
  struct Key {
    const SortItem* written;
    Value value;
    std::optional<std::size_t> column;
  };

  static Expr placed(Value value, const Expr& written) {
    value.expr.span = written.span;
    return std::move(value.expr);
  }

  sql::Select* select() { return std::get_if<sql::Select>(&result_.query.body); }

  bool has_own_name(std::size_t column) const {
    const std::string& name = result_.columns[column].name;
    return !name.empty() && std::ranges::count(result_.columns, name, &Column::name) == 1;
  }

  void read_key(const SortItem& written) {
    if (const std::optional<std::size_t> column = find_item(scope_, written.value, items_, result_)) {
      const Key& key = keys_.emplace_back(&written, result_.columns[*column].value, column);
      needs_enclosing_ = needs_enclosing_ || (key.value.may_be_nan && !has_own_name(*column));
      return;
    }
    if (written.value.form == Form::number && result_.unknown_star) {
      keys_.emplace_back(&written, Value(written.value, *result_.unknown_star));
      return;
    }
    Value value = translate_expression(scope_, written.value);
    // It sorts nothing, and Spark would take it for a position.
    if (value.expr.form == Form::number) return;
    const auto is_hard = [](const Expr& part) {
      return part.query || part.form == Form::lambda || (part.clauses && part.clauses->over);
    };
    // Spark does not find an aggregate or a key from behind DISTINCT, HAVING or a window: SPARK-28386. Nor does an
    // aggregate in ORDER BY alone make a group there.
    const sql::Select* const own = select();
    const bool is_out_of_reach = own && (own->distinct || own->having || scope_.has_grouping_sets ||
                                         (scope_.aggregates > 0 && aggregates_before_ == 0 && own->group_by.empty()) ||
                                         (scope_.windows > 0 && (scope_.aggregates > 0 || !own->group_by.empty())));
    // Each of the two keys for NaN would draw a number of its own.
    const bool is_drawn_twice = value.may_be_nan && any_part(value.expr, is_random);
    needs_enclosing_ = needs_enclosing_ || is_out_of_reach || is_drawn_twice || any_part(value.expr, is_hard);
    keys_.emplace_back(&written, std::move(value));
  }

  std::vector<SortItem> sort_inside() {
    std::vector<SortItem> items;
    for (Key& key : keys_) {
      if (key.column) {
        const bool by_position =
            !has_own_name(*key.column) || (key.written->value.form == Form::number && !key.value.may_be_nan);
        key.value.expr = by_position ? literal(static_cast<std::int64_t>(*key.column) + 1).expr
                                     : name_expr({identifier(result_.columns[*key.column].name)});
      }
      add_sort_items(context_, items, *key.written, std::move(key.value));
    }
    return items;
  }

  /// The keys become columns of a query within, which the caller takes out of the result again.
  std::vector<SortItem> sort_outside() {
    for (Key& key : keys_) {
      if (key.column) continue;
      if (!select()) result_.query = select_from(derived_table(std::move(result_.query), "q"), {{.form = Form::star}});
      key.column = result_.columns.size();
      const Column& column =
          result_.columns.emplace_back(formatted("sort_key_{}", *key.column - width_ + 1), proofs_of(key.value));
      select()->items.push_back(named(std::move(key.value.expr), column.name));
      select()->items.back().span = {};
    }
    const std::vector<Expr> names = enclose(context_, result_);
    std::vector<SortItem> items;
    for (Key& key : keys_) {
      key.value.expr = names[*key.column];
      // The outer select list may give another column this name.
      if (select()->items[*key.column].form == Form::alias &&
          std::ranges::contains(result_.columns, key.value.expr.names[0].text, &Column::name))
        key.value.expr.names.insert(key.value.expr.names.begin(), {"q"});
      add_sort_items(context_, items, *key.written, std::move(key.value));
    }
    return items;
  }

  void skip_by_numbering(const Value& offset) {
    Value number = spark(Kind::integer, "row_number() OVER (ORDER BY 0)");
    if (!result_.query.order_by.empty())
      number.expr.clauses->over->order_by = std::exchange(result_.query.order_by, {});
    result_.columns.emplace_back("row_position", proofs_of(number));
    select()->items.push_back(named(std::move(number.expr), "row_position"));
    const Value position(enclose(context_, result_).back(), Kind::integer);
    select()->where = spark(Kind::boolean, "$1 > $2", position, offset).expr;
    result_.query.order_by.push_back({position.expr});
  }

  Scope& scope_;
  Context& context_;
  const sql::Query& written_;
  std::span<const Item> items_;
  Result& result_;
  std::size_t width_;
  int aggregates_before_;
  std::vector<Key> keys_;
  bool needs_enclosing_ = false;
};

}  // namespace

sql::WindowSpec translate_window(Scope& scope, const sql::WindowSpec& window) {
  sql::WindowSpec translated{.frame = window.frame};
  for (const Expr& key : window.partition_by)
    translated.partition_by.push_back(settled(translate_expression(scope, key)).expr);
  for (const SortItem& key : window.order_by) {
    add_sort_items(scope.context, translated.order_by, key, settled(translate_expression(scope, key.value)));
  }
  if (!translated.frame) return translated;
  for (sql::FrameBound* bound : {&translated.frame->start, &translated.frame->end}) {
    if (!bound->offset) continue;
    if (!translated.frame->rows) scope.context.reject("RANGE takes only UNBOUNDED and CURRENT ROW");
    Value rows = row_count(scope.context, *bound->offset, "a window's frame");
    // Spark adds it to a row's position in an INT.
    constexpr std::int64_t farthest = greatest_limit / 2;
    bound->offset = (rows.whole() > farthest ? literal(farthest) : std::move(rows)).expr;
  }
  return translated;
}

void sort_and_limit(Scope& scope, const sql::Query& written, Order order, std::span<const Item> items, Result& result) {
  Sorter(scope, written, items, result).sort_and_limit(order);
}

}  // namespace galley::translate
