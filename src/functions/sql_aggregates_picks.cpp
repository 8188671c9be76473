// The aggregates that give the value of one row, or of all rows in their order.
#include "data/recipes.h"
#include "functions/picks.h"
#include "functions/sql_collections.h"
#include "functions/sql_library.h"

namespace galley {
namespace {

using Id = SqlType::Id;

/// Which row's value stays. Of rows with equal keys it is the last.
enum class Rule { first, last, least_key, greatest_key };

/// A state is an array of the value and its key, or NULL before any row.
class Pick final : public Accumulator {
 public:
  Pick(Rule rule, bool ignores_nulls, Kind result) : rule_(rule), ignores_nulls_(ignores_nulls), result_(result) {}

  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    picked_.resize(count);
    const bool has_key = rule_ >= Rule::least_key;
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (ignores_nulls_ && arguments[0].is_null(row)) continue;
      Picked& picked = picked_[groups[row]];
      const Value key = has_key ? arguments[1].borrow(row) : Value(true);
      if (yields_to(picked, key)) replace(picked, arguments[0].borrow(row), key);
    }
  }

  Vector state() override {
    VectorWriter<Value> out(picked_.size());
    for (std::size_t group = 0; group < picked_.size(); ++group) {
      if (const auto& [value, key] = picked_[group]; !key.is_null()) out[group] = Value::array({value, key});
    }
    return out.finish();
  }

  void merge(Rows groups, std::size_t count, const Vector& states) override {
    picked_.resize(count);
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (states.is_null(row)) continue;
      const Values& later = states.cells<Value>()[row].items();
      if (Picked& picked = picked_[groups[row]]; yields_to(picked, later[1])) replace(picked, later[0], later[1]);
    }
  }

  Vector finish() override {
    Values values;
    values.reserve(picked_.size());
    for (const Picked& picked : picked_) values.push_back(picked.value.borrowed());
    return vector_of(result_, values);
  }

  std::size_t bytes() const override { return picked_.capacity() * sizeof(Picked) + heap_bytes_; }

 private:
  struct Picked {
    Value value, key;
  };

  bool yields_to(const Picked& picked, const Value& key) const {
    if (key.is_null()) return false;
    if (picked.key.is_null() || rule_ == Rule::last) return true;
    if (rule_ == Rule::first) return false;
    return !(rule_ == Rule::least_key ? ValueOrder()(picked.key, key) : ValueOrder()(key, picked.key));
  }

  void replace(Picked& picked, const Value& value, const Value& key) {
    heap_bytes_ -= heap_bytes(picked.value) + heap_bytes(picked.key);
    picked = {value, key};
    heap_bytes_ += heap_bytes(picked.value) + heap_bytes(picked.key);
  }

  Rule rule_;
  bool ignores_nulls_;
  Kind result_;
  std::vector<Picked> picked_;
  std::size_t heap_bytes_ = 0;
};

/// Its state is its result.
class List final : public Accumulator {
 public:
  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    lists_.resize(count);
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (!arguments[0].is_null(row)) append(lists_[groups[row]], arguments[0].borrow(row));
    }
  }

  void merge(Rows groups, std::size_t count, const Vector& states) override {
    lists_.resize(count);
    for (std::size_t row = 0; row < groups.size(); ++row) {
      for (const Value& item : elements_of(states.cells<Value>()[row])) append(lists_[groups[row]], item);
    }
  }

  Vector state() override {
    VectorWriter<Value> out(lists_.size());
    for (std::size_t group = 0; group < lists_.size(); ++group) out[group] = Value::array(lists_[group]);
    return out.finish();
  }

  Vector finish() override { return state(); }
  std::size_t bytes() const override { return lists_.capacity() * sizeof(Values) + heap_bytes_; }

 private:
  void append(Values& list, const Value& item) {
    checked_length(list.size() + 1);
    const std::size_t capacity = list.capacity();
    list.push_back(item);
    heap_bytes_ += (list.capacity() - capacity) * sizeof(Value) + heap_bytes(list.back());
  }

  std::vector<Values> lists_;
  std::size_t heap_bytes_ = 0;
};

AggregatePtr pick(const std::string& name, Type result, Rule rule, bool ignores_nulls) {
  const auto made = std::make_shared<const AggregateFunction>(
      name, result, Kind::any, AggregateFunction::Meaning::ordered,
      [=] { return std::make_unique<Pick>(rule, ignores_nulls, result.kind); });
  return with_recipe(made, pick, name, result, rule, ignores_nulls);
}

Signature picking(SqlArguments arguments, Rule rule, bool ignores_nulls) {
  return {types_of(arguments), pick("", Type::of(arguments[0].type), rule, ignores_nulls)};
}

Resolver by_place(Rule rule, bool ignores_nulls) {
  return taking(1, 2, [=](SqlArguments arguments) -> Resolved {
    if (arguments.size() == 1) return picking(arguments, rule, ignores_nulls);
    if (!arguments[1].type.is(Id::boolean)) return std::nullopt;
    return picking(arguments, rule,
                   ignores_nulls || required_constant(arguments[1], Id::boolean, "ignore_nulls").as_bool());
  });
}

Resolver by_key(Rule rule) {
  return taking(2, [=](SqlArguments arguments) {
    return has_order(arguments[1].type) ? Resolved(picking(arguments, rule, false)) : std::nullopt;
  });
}

Resolved resolve_list(SqlArguments arguments) {
  return Signature{types_of(arguments),
                   std::make_shared<const AggregateFunction>("", Type::of(SqlType::array(arguments[0].type), false),
                                                             Kind::any, AggregateFunction::Meaning::ordered,
                                                             [] { return std::make_unique<List>(); })};
}

}  // namespace

AggregatePtr kernels::first_value(Type type) { return pick("first", type, Rule::first, false); }

AggregatePtr kernels::value_by_least_key(Type type) { return pick("min_by", type, Rule::least_key, false); }

void add_sql_picks(Registry& registry) {
  const std::string rows = " FROM VALUES (NULL, 2), ('a', 3), ('b', 1) AS t(x, k)";
  add_aggregate(registry, {"first", "first_value"}, "first(x[, ignore_nulls]): the value of the first row.",
                {"first(x, true)" + rows, "a"}, by_place(Rule::first, false), by_place(Rule::first, true));
  add_aggregate(registry, {"last", "last_value"}, "last(x[, ignore_nulls]): the value of the last row.",
                {"last(x)" + rows, "b"}, by_place(Rule::last, false), by_place(Rule::last, true));
  add_aggregate(registry, {"any_value"}, "any_value(x[, ignore_nulls]): the value of some row.",
                {"any_value(x, true)" + rows, "a"}, by_place(Rule::first, false), by_place(Rule::first, true));
  add_aggregate(registry, {"min_by"}, "min_by(x, key): x in the last of the rows with the least key.",
                {"min_by(x, k)" + rows, "b"}, by_key(Rule::least_key));
  add_aggregate(registry, {"max_by"}, "max_by(x, key): x in the last of the rows with the greatest key.",
                {"max_by(x, k)" + rows, "a"}, by_key(Rule::greatest_key));
  add_aggregate(registry, {"collect_list", "array_agg"},
                "collect_list(x): an array of the values that are not NULL, in the order of the rows.",
                {"collect_list(x)" + rows, "[a, b]"}, taking(1, resolve_list));
}

}  // namespace galley
