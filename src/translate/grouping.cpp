#include <algorithm>

#include "base/error.h"
#include "translate/queries.h"

// GROUP BY. Where an alias and a column have one name, Impala takes the alias and Spark the column.
namespace galley::translate {
namespace {

using sql::Expr;
using sql::Grouping;
using Form = Expr::Form;

/// Impala's limit.
constexpr std::size_t most_sets = 64;

class Grouper {
 public:
  Grouper(Scope& scope, const sql::Select& select, std::span<const Item> items, const Result& result)
      : scope_(scope),
        items_(items),
        result_(result),
        has_star_(std::ranges::contains(select.items, Form::star, &Expr::form)),
        takes_aliases_(!select.having || !scope.context.target.is_3_1()) {}

  Grouping plain(const Grouping& written) {
    const Expr& key = written.keys[0];
    const std::optional<std::size_t> index = find_item(scope_, key, items_, result_);
    Expr expr = spelt_out(key, index);
    if (index && !has_star_) {
      const bool is_alias = key.form == Form::name && !is_same_column(key, *index);
      // Spark may not see that two lambdas are the same.
      const bool has_lambda =
          any_part(expr, [](const Expr& part) { return part.form == Form::lambda || part.query || is_random(part); });
      if (is_alias && takes_aliases_ && !could_be_column(key)) {
        expr = key;
      } else if (key.form == Form::number || has_lambda) {
        expr = literal(static_cast<std::int64_t>(*index) + 1).expr;
      }
    }
    return {.keys = {std::move(expr)}, .span = written.span};
  }

  Grouping with_sets(const Grouping& written) {
    std::vector<Set> parts;
    Grouping translated{.form = written.form, .span = written.span};
    for (const Grouping& part : written.parts) {
      if (part.form != Grouping::Form::set)
        scope_.context.reject("GROUPING SETS cannot hold ROLLUP, CUBE or GROUPING SETS");
      Set& set = parts.emplace_back();
      for (const Expr& key : part.keys) set.insert(number_of(key));
      translated.parts.push_back(grouping_of(set));
    }
    scope_.context.offset = written.span.begin;
    const std::vector<Set> all = sets_of(written.form, parts);
    std::vector<Set> distinct;
    for (const Set& set : all) {
      if (!std::ranges::contains(distinct, set)) distinct.push_back(set);
    }
    if (std::ranges::contains(all, Set())) {
      scope_.context.warn("grand total",
                          "if no row goes into the groups, Impala gives a row for the grand total and Spark does not");
    }
    const bool has_lists = std::ranges::any_of(parts, [](const Set& part) { return part.size() != 1; });
    if (distinct.size() == all.size() && !(has_lists && scope_.context.target.is_3_1())) return translated;
    // Impala has each set once.
    translated = {.form = Grouping::Form::grouping_sets, .span = written.span};
    for (const Set& set : distinct) translated.parts.push_back(grouping_of(set));
    return translated;
  }

 private:
  /// Of indices into `keys_`.
  using Set = std::set<std::size_t>;

  struct Key {
    const Expr* written;
    Expr translated;
  };

  bool is_same_column(const Expr& key, std::size_t index) const {
    const Expr& item = items_[index].written;
    return item.form == Form::name && dotted(std::span(item.names).last(1)) == dotted(std::span(key.names).last(1));
  }

  bool could_be_column(const Expr& alias) const {
    return std::ranges::any_of(
        scope_.sources, [&](const Source& source) { return source.is_open || source.find(dotted(alias.names)); });
  }

  Expr spelt_out(const Expr& key, std::optional<std::size_t> index) {
    if (!index && key.form == Form::number && result_.unknown_star)
      scope_.context.need(*result_.unknown_star, "a position in GROUP BY");
    Value value = index ? items_[*index].value : settled(translate_expression(scope_, key));
    if (!index && scope_.context.target.is_3_1() &&
        any_part(value.expr, [](const Expr& part) { return part.form == Form::lambda; })) {
      scope_.context.refuse("GROUP BY",
                            "this key needs a lambda, which Spark 3.1 does not find again in the select list",
                            "compute the key in a subquery");
    }
    // Spark would take a bare number for a position.
    return value.expr.form == Form::number ? spark(value.type, "coalesce($1)", value).expr : std::move(value.expr);
  }

  std::size_t number_of(const Expr& key) {
    const std::optional<std::size_t> index = find_item(scope_, key, items_, result_);
    const Expr& written = index ? items_[*index].written : key;
    const auto known =
        std::ranges::find_if(keys_, [&](const Key& other) { return is_same(scope_, written, *other.written); });
    if (known != keys_.end()) return known - keys_.begin();
    keys_.push_back({&written, spelt_out(key, index)});
    return keys_.size() - 1;
  }

  Grouping grouping_of(const Set& set) const {
    Grouping grouping;
    for (const std::size_t index : set) grouping.keys.push_back(keys_[index].translated);
    return grouping;
  }

  std::vector<Set> sets_of(Grouping::Form form, const std::vector<Set>& parts) const {
    std::vector<Set> sets = form == Grouping::Form::grouping_sets ? parts : std::vector<Set>(1);
    for (auto part = parts.begin();
         form != Grouping::Form::grouping_sets && part != parts.end() && sets.size() <= most_sets; ++part) {
      const std::size_t count = sets.size();
      for (std::size_t at = form == Grouping::Form::cube ? 0 : count - 1; at < count; ++at) {
        Set wider = sets[at];
        wider.insert_range(*part);
        sets.push_back(std::move(wider));
      }
    }
    if (sets.size() > most_sets) scope_.context.reject(formatted("there are more than {} grouping sets", most_sets));
    return sets;
  }

  Scope& scope_;
  std::span<const Item> items_;
  const Result& result_;
  /// Spark takes no position then.
  bool has_star_;
  /// Spark 3.1 does not find the key of an alias from HAVING.
  bool takes_aliases_;
  std::vector<Key> keys_;
};

}  // namespace

std::vector<Grouping> translate_group_by(Scope& scope, const sql::Select& select, std::span<const Item> items,
                                         const Result& result) {
  if (scope.has_grouping_sets && select.group_by.size() > 1)
    scope.context.reject("ROLLUP, CUBE and GROUPING SETS must be all of a GROUP BY");
  Grouper grouper(scope, select, items, result);
  std::vector<Grouping> groupings;
  groupings.reserve(select.group_by.size());
  for (const Grouping& grouping : select.group_by)
    groupings.push_back(scope.has_grouping_sets ? grouper.with_sets(grouping) : grouper.plain(grouping));
  return groupings;
}

}  // namespace galley::translate
