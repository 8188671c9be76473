#include <algorithm>
#include <unordered_map>

#include "base/unicode.h"
#include "sql/binding.h"
#include "sql/output_names.h"

namespace galley::sql {
namespace {

using Form = Expr::Form;
/// A grouping set, as places among the scope's keys.
using KeySet = std::vector<std::size_t>;

constexpr std::size_t max_grouping_sets = 4096;

class SelectBinder {
 public:
  SelectBinder(const Select& select, const Query& query, const Table& input, Context& context, Scope* outer)
      : select_(select), query_(query), scope_(context, input.attributes, outer), stage_(scope_, input.plan) {}

  Table bind() {
    bind_window_names();
    if (select_.where) stage_.filter(bind_condition(*select_.where, scope_, "WHERE"), "WHERE");

    scope_.has_grouping_sets = std::ranges::any_of(
        select_.group_by, [](const Grouping& element) { return element.form != Grouping::Form::set; });
    scope_.aliases = Scope::Aliases::after_columns;
    for (const Expr& item : select_.items) bind_item(item);
    const GroupingSets sets = bind_group_by();
    scope_.aliases = Scope::Aliases::after_keys;
    const ExprPtr having = select_.having ? bind_condition(*select_.having, scope_, "HAVING") : nullptr;
    const bool aggregates =
        !select_.group_by.empty() || having || std::ranges::any_of(scope_.deferred, &Deferred::has_aggregate);
    scope_.aliases = Scope::Aliases::before_columns;
    const std::vector<SortTerm> order = bind_order();

    if (aggregates) add_aggregation(stage_, sets, query_.span);
    if (having) stage_.filter(having, "HAVING");
    add_windows(stage_);
    if (generator_) add_generator();
    Table table{.attributes = select_.distinct ? add_distinct() : add_items()};
    add_sort(order);
    table.plan = stage_.plan();
    return table;
  }

 private:
  void bind_window_names() {
    for (const NamedWindow& window : select_.windows) {
      for (const NamedWindow& earlier : std::span(select_.windows.data(), &window)) {
        if (!equal_ignoring_case(earlier.name.text, window.name.text)) continue;
        throw Error(Code::script, "WINDOW defines {} twice", shown(window.name.text)).at(window.name.span);
      }
    }
    scope_.windows = select_.windows;
  }

  void bind_item(const Expr& item) {
    if (item.form == Form::star) return scope_.items.append_range(bind_star(item, scope_));
    const bool has_alias = item.form == Form::alias;
    const Expr& expr = has_alias ? item.args[0] : item;
    if (is_generator(expr, scope_.context)) return bind_generated_items(expr, item.names, item.span);
    if (has_alias && item.names.size() > 1) {
      throw Error(Code::script, "only a table function can have several aliases").at(item.span);
    }
    ExprPtr value = bind_value(expr, scope_);
    scope_.items.push_back({std::move(value), output_name(item), item.span, has_alias});
  }

  void bind_generated_items(const Expr& call, std::span<const Name> aliases, const Span& span) {
    if (generator_) {
      throw Error(Code::script, "a select list can have only one table function").at(span).hint("use LATERAL VIEW");
    }
    generator_ = bind_generator(call, scope_, false);
    Table made;
    for (const Column& column : generator_->step.outputs) made.attributes.push_back({"", column.name, column});
    rename(made, "", aliases, span);
    for (const Attribute& output : made.attributes) {
      ExprPtr value =
          scope_.defer({Deferred::Generated{}, generator_->arguments, span}, output.name, output.column.type);
      scope_.items.push_back({std::move(value), output.name, span, !aliases.empty()});
    }
  }

  /// `ALL` is a keyword only if nothing has that name.
  bool is_all(const Expr& expr) {
    return expr.form == Form::name && expr.names.size() == 1 && !expr.names[0].quoted &&
           equal_ignoring_case(expr.names[0].text, "all") && !scope_.find(expr.names, expr.span).first;
  }

  /// An expression, or the number of an item.
  ExprPtr bind_key(const Expr& expr, std::string_view clause) {
    ExprPtr value = bind_value(expr, scope_);
    if (expr.form != Form::number || !value->type.sql.is(SqlType::Id::integer)) return value;
    const std::int32_t number = value->value.as_int();
    if (number < 1 || std::cmp_greater(number, scope_.items.size())) {
      throw Error(Code::script, "{} {} is not in the select list, which has {} columns", clause, number,
                  scope_.items.size())
          .at(expr.span);
    }
    return scope_.use_of(scope_.items[number - 1]);
  }

  std::size_t add_key(const ExprPtr& value) {
    const auto is_same = [&](const ExprPtr& other) { return same_expression(*value, *other); };
    const std::size_t place = value->is_column()
                                  ? places_of_key_columns_.try_emplace(value->column, scope_.keys.size()).first->second
                                  : std::ranges::find_if(scope_.keys, is_same) - scope_.keys.begin();
    if (place == scope_.keys.size()) scope_.keys.push_back(value);
    if (!value->is_constant()) return place;
    for (Item& item : scope_.items) {
      if (is_same(item.value)) item.value = scope_.keys[place];
    }
    return place;
  }

  KeySet bind_keys(std::span<const Expr> keys) {
    KeySet set;
    for (const Expr& key : keys) {
      set.push_back(add_key(bind_key(key, "GROUP BY")));
      if (key.form != Form::name && key.form != Form::number) scope_.key_names.push_back(output_name(key));
    }
    return set;
  }

  /// Each set of `a` with each of `b`.
  static std::vector<KeySet> product(const std::vector<KeySet>& a, const std::vector<KeySet>& b, const Span& span) {
    if (a.size() * b.size() > max_grouping_sets) {
      throw Error(Code::limit, "GROUP BY has more than {} grouping sets", max_grouping_sets).at(span);
    }
    std::vector<KeySet> sets;
    for (const KeySet& first : a) {
      for (const KeySet& second : b) sets.emplace_back(first).append_range(second);
    }
    return sets;
  }

  std::vector<KeySet> bind_sets(const Grouping& element) {
    const KeySet own = bind_keys(element.keys);
    if (element.form == Grouping::Form::set) return {own};
    std::vector<KeySet> sets(element.form == Grouping::Form::grouping_sets ? 0 : 1);
    for (const Grouping& part : element.parts) {
      const std::vector<KeySet> inner = bind_sets(part);
      if (element.form == Grouping::Form::cube) {
        sets = product(sets, {inner[0], {}}, element.span);
      } else if (element.form == Grouping::Form::rollup) {
        sets.insert(sets.begin(), product({sets[0]}, inner, element.span)[0]);
      } else {
        sets.append_range(inner);
      }
      if (sets.size() > max_grouping_sets) break;
    }
    return sets;
  }

  GroupingSets bind_group_by() {
    const std::vector<Grouping>& elements = select_.group_by;
    if (elements.size() == 1 && !scope_.has_grouping_sets && elements[0].keys.size() == 1 &&
        is_all(elements[0].keys[0])) {
      for (Item& item : scope_.items) {
        if (!scope_.has_aggregate(item.value)) add_key(scope_.use_of(item));
      }
      return {};
    }
    std::vector<KeySet> sets(1);
    for (const Grouping& element : elements) sets = product(sets, bind_sets(element), element.span);
    if (!scope_.has_grouping_sets) return {};
    GroupingSets members;
    for (const KeySet& set : sets) {
      members.emplace_back(scope_.keys.size());
      for (const std::size_t key : set) members.back()[key] = true;
    }
    return members;
  }

  /// All rows count as one partition, so DISTRIBUTE BY has nothing to do and SORT BY orders them all.
  std::vector<SortTerm> bind_order() {
    for (const Expr& expr : query_.distribute_by) bind_value(expr, scope_);
    const std::vector<SortItem>& items = query_.order_by.empty() ? query_.sort_by : query_.order_by;
    std::vector<SortTerm> order;
    if (items.size() == 1 && is_all(items[0].value)) {
      for (Item& item : scope_.items) order.push_back(sort_term(scope_.use_of(item), items[0]));
    } else {
      for (const SortItem& item : items) order.push_back(sort_term(bind_key(item.value, "ORDER BY"), item));
    }
    return order;
  }

  void add_generator() {
    const std::vector<Column> outputs = generator_->step.outputs;
    generate(stage_, *std::move(generator_));
    auto output = outputs.begin();
    for (const Deferred& part : scope_.deferred) {
      if (std::holds_alternative<Deferred::Generated>(part.what)) stage_.provide(part, *output++);
    }
  }

  std::vector<Attribute> add_items() {
    std::vector<ExprPtr> values;
    values.reserve(scope_.items.size());
    for (const Item& item : scope_.items) values.push_back(stage_.lower(item.value, "the select list"));
    std::vector<Attribute> attributes;
    attributes.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      attributes.push_back({"", scope_.items[i].name, stage_.column(values[i], scope_.items[i].name)});
    }
    return attributes;
  }

  std::vector<Attribute> add_distinct() {
    std::vector<Attribute> attributes = add_items();
    op::Aggregate step;
    std::vector<Stage::Key> keys;
    ColumnSet listed;
    for (std::size_t i = 0; i < attributes.size(); ++i) {
      Column& column = attributes[i].column;
      column = stage_.key(reference(column), attributes[i].name, scope_.items[i].span);
      keys.push_back({scope_.items[i].value, column});
      if (listed.insert(column.id).second) step.keys.push_back(column.id);
    }
    stage_.regroup(aggregate(std::move(step), stage_.plan()), std::move(keys), "is not in the list of SELECT DISTINCT");
    return attributes;
  }

  void add_sort(const std::vector<SortTerm>& order) {
    const std::string_view clause = select_.distinct ? "ORDER BY, unless SELECT DISTINCT lists it"
                                                     : "the ORDER BY of a query that does not aggregate";
    op::Sort sort;
    for (const auto& [value, descending, nulls_first] : order) {
      const ExprPtr lowered = stage_.lower(value, clause);
      if (lowered->is_constant()) continue;
      const ColumnId column = stage_.column(lowered, "order").id;
      if (!std::ranges::contains(sort.order, column, &SortKey::column))
        sort.order.push_back({column, descending, nulls_first});
    }
    if (!sort.order.empty()) stage_.add(std::move(sort));
  }

  const Select& select_;
  const Query& query_;
  Scope scope_;
  Stage stage_;
  std::unordered_map<ColumnId, std::size_t> places_of_key_columns_;
  std::optional<Generator> generator_;
};

}  // namespace

Table bind_select(const Select& select, const Query& query, const Table& input, Context& context, Scope* outer) {
  return std::make_unique<SelectBinder>(select, query, input, context, outer)->bind();
}

}  // namespace galley::sql
