#include "plan/printer.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "data/value_text.h"
#include "formats/sql_text.h"
#include "plan/body_analysis.h"
#include "plan/extension.h"
#include "plan/number_uses.h"
#include "plan/range_text.h"

namespace galley {
namespace {

using Lines = std::vector<std::string>;

std::string listed(const auto& items, auto print_one) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + print_one(item);
  return text;
}

std::string direction(const auto& key) {
  const char* const nulls = key.nulls_first != key.descending ? "" : key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
  return std::string(key.descending ? " DESC" : "") + nulls;
}

bool is_infix(const Expr& expr) {
  if (expr.arguments.size() != 2) return false;
  const std::string& name = expr.function->name;
  return !std::isalpha(static_cast<unsigned char>(name[0])) ||
         std::ranges::contains(std::array{"AND", "OR", "XOR", "IN", "LIKE", "DIGEST"}, name);
}

std::string verdict(std::string_view quality, const std::optional<Obstacle>& obstacle) {
  if (!obstacle) return formatted("{}: yes", quality);
  return formatted("{}: no, {} at {}", quality, obstacle->reason, obstacle->span.place());
}

/// Gives an operator's title, and lines of detail.
class Describer {
 public:
  explicit Describer(const ColumnNames& names) : names_(names) {}

  std::string names(const std::vector<ColumnId>& ids) const {
    return listed(ids, [&](ColumnId id) { return names_[id]; });
  }

  std::string order(const Order& keys) const {
    return listed(keys, [&](const SortKey& key) { return names_[key.column] + direction(key); });
  }

  Lines operator()(const op::Scan& scan) const {
    Lines lines{formatted("Scan {} ({})", scan.description, scan.source->metadata().summary)};
    for (const ExprPtr& condition : scan.conditions) lines.push_back("where " + expression(*condition));
    return lines;
  }

  Lines operator()(const op::Project& project) const {
    Lines lines{"Project"};
    for (const auto& [column, expr] : project.definitions) lines.push_back(defined(column, expression(*expr)));
    return lines;
  }

  Lines operator()(const op::Unpack& unpack) const {
    return {formatted("Unpack {} of {}: {}", unpack.parser->name, names_[unpack.text],
                      listed(unpack.fields, [](const auto& field) { return field.name; }))};
  }

  Lines operator()(const op::Join& join) const {
    static constexpr std::array kinds{"inner",     "left",      "right",       "full",
                                      "left anti", "left semi", "left single", "mark"};
    const char* const method = join.is_lateral                            ? "Lateral"
                               : join.method == op::Join::Method::merge   ? "Merge"
                               : join.method == op::Join::Method::spatial ? "Spatial"
                               : join.keys.empty()                        ? "Nested-loop"
                                                                          : "Hash";
    std::string title = formatted("{} join, {}", method, kinds[std::to_underlying(join.kind)]);
    if (!join.keys.empty()) {
      title += ", on " + listed(join.keys, [&](const op::Join::Key& key) {
                 return formatted("{} {} {}", names_[key.left], key.nulls == op::Join::Key::Nulls::match ? "<=>" : "=",
                                  names_[key.right]);
               });
    }
    if (join.nearest) title += formatted(", the nearest {}", join.nearest->count);
    if (!join.is_lateral) title += formatted(", holding input {}", join.builds_left ? 1 : 2);
    return join.condition ? Lines{title, "where " + expression(*join.condition)} : Lines{title};
  }

  Lines operator()(const op::Aggregate& aggregate) const {
    static constexpr std::array steps{"", ", partial", ", final"};
    const char* const method = aggregate.method == op::Aggregate::Method::streaming ? "Streaming" : "Hash";
    Lines lines{
        (aggregate.keys.empty() ? "Aggregate" : formatted("{} aggregate by {}", method, names(aggregate.keys))) +
        steps[std::to_underlying(aggregate.step)]};
    for (const op::Aggregate::Call& call : aggregate.calls) lines.push_back(called(call.function->name, call));
    return lines;
  }

  Lines operator()(const op::Window& window) const {
    Lines lines{"Window"};
    if (!window.partition.empty()) lines[0] += " for each " + names(window.partition);
    if (!window.order.empty()) lines[0] += " ordered by " + order(window.order);
    for (const op::Window::Call& call : window.calls) {
      lines.push_back(called(std::visit([](const auto& function) { return function->name; }, call.function), call));
    }
    return lines;
  }

  Lines operator()(const op::Expand& expand) const {
    Lines lines{formatted("Expand into {} variants", expand.variants)};
    for (const auto& [column, values] : expand.outputs) lines.push_back(defined(column, expressions(values)));
    return lines;
  }

  Lines operator()(const op::Sort& sort) const {
    return {sort.limit ? formatted("Top {} by {}", *sort.limit, order(sort.order)) : "Sort by " + order(sort.order)};
  }

  Lines operator()(const op::Limit& limit) const {
    return {(limit.count ? formatted("Limit {}", *limit.count) : "Limit ALL") +
            (limit.offset > 0 ? formatted(", offset {}", limit.offset) : "")};
  }

  Lines operator()(const op::Exchange& exchange) const {
    using enum Distribution::Form;
    const auto& [form, columns, partitions] = exchange.distribution;
    const std::string how = form == single      ? "gather"
                            : form == broadcast ? "broadcast"
                            : form == hashed    ? "repartition by " + names(columns)
                                                : formatted("{} partitions by {}", partitions, names(columns));
    return {"Exchange, " + how + (exchange.order.empty() ? "" : ", merging by " + order(exchange.order))};
  }

  Lines operator()(const op::Transform& transform) const {
    const Body& body = *transform.body;
    return {formatted("{}, reading {}", body.title, transform.inputs.empty() ? "no column" : names(transform.inputs)),
            verdict("typed", first_boxed(body)), verdict("parallel", body.not_parallel),
            verdict("streaming", body.not_streaming)};
  }

  Lines operator()(const op::Cluster& cluster) const {
    return {"Cluster by " + names_[cluster.partition] + (cluster.group ? ", " + names_[*cluster.group] : "")};
  }

  Lines operator()(const op::Generate& generate) const {
    return {formatted("Generate {}{}({})", generate.is_outer ? "outer " : "", generate.function->name,
                      names(generate.arguments))};
  }

  Lines operator()(const op::Kept& kept) const {
    return {formatted("Data set {}, kept for its several uses", kept.named->as<op::Named>()->name)};
  }

  Lines operator()(const op::Values& values) const { return {formatted("Values, {} row(s)", values.rows.rows)}; }
  Lines operator()(const op::Filter& filter) const { return {"Filter " + expression(*filter.condition)}; }
  Lines operator()(const op::Sorted& sorted) const { return {"Check the declared order, by " + order(sorted.order)}; }
  Lines operator()(const op::Deal& deal) const { return {formatted("Deal into {} partitions", deal.partitions)}; }
  Lines operator()(const op::Union& /*both*/) const { return {"Union"}; }
  Lines operator()(const op::Repeat& repeat) const { return {formatted("Repeat {} times", names_[repeat.times])}; }
  Lines operator()(const op::Extension& extension) const { return {extension.node->description()}; }
  Lines operator()(const op::Sample& sample) const { return {formatted("Sample {} row(s)", sample.count)}; }
  Lines operator()(const op::Named& named) const { return {"Data set " + named.name}; }

 private:
  std::string defined(const Column& column, const std::string& value) const {
    return formatted("{} = {}", names_[column.id], value);
  }

  std::string called(const std::string& function, const auto& call) const {
    return defined(call.column, formatted("{}({})", function, names(call.arguments))) +
           (call.filter ? " where " + names_[*call.filter] : "");
  }

  std::string expressions(const std::vector<ExprPtr>& list) const {
    return listed(list, [&](const ExprPtr& item) { return expression(*item); });
  }

  static std::string literal(const Value& value, Type type) {
    if (value.tag() == Value::Tag::boolean) return value.as_bool() ? "TRUE" : "FALSE";
    return type.sql ? sql_literal(value, type.sql) : shown(value);
  }

  std::string expression(const Expr& expr, bool nested = false) const {
    if (expr.is_column()) return names_[expr.column];
    if (expr.is_constant()) return literal(expr.value, expr.type);
    // The mark of a use changes no value.
    if (is_number_use(expr))
      return expr.arguments.size() == 1 ? formatted("number({})", expressions(expr.arguments))
                                        : expression(*expr.arguments[0], nested);
    std::string text;
    if (expr.means(Meaning::in_list)) {
      const Expr& operand = *expr.arguments[0];
      text =
          formatted("{} IN ({})", expression(operand, true),
                    listed(expr.function->constants, [&](const Value& value) { return literal(value, operand.type); }));
    } else if (is_infix(expr)) {
      text = formatted("{} {} {}", expression(*expr.arguments[0], true), expr.function->name,
                       expression(*expr.arguments[1], true));
    } else {
      return formatted("{}({})", expr.function->name, expressions(expr.arguments));
    }
    return nested ? formatted("({})", text) : text;
  }

  const ColumnNames& names_;
};

/// What the source is asked for, and what it makes of that. It may look at its input, so no title includes this.
Lines pushed_down(const op::Scan& scan) {
  const std::vector<Field>& fields = scan.source->metadata().fields;
  Lines lines;
  for (const FieldRanges& ranges : scan.ranges) {
    lines.push_back(formatted("range {}{}", range_text(fields[ranges.field], ranges.values),
                              scan.source->enforces(ranges) ? ", enforced by the source" : ""));
  }
  if (!scan.order.empty()) {
    lines.push_back(
        "order " + listed(scan.order, [&](const SortedField& key) { return fields[key.field].name + direction(key); }));
  }
  if (scan.limit) lines.push_back(formatted("limit {}", *scan.limit));
  ScanRequest request{.ranges = scan.ranges, .boxes = scan.boxes, .order = scan.order, .limit = scan.limit};
  for (const op::Scan::Field& field : scan.fields) request.fields.push_back(field.place);
  lines.append_range(scan.source->describe(request));
  return lines;
}

void name_from_sources_up(const Node& node, ColumnNames& names) {
  for (const Rel& input : node.inputs) name_from_sources_up(*input, names);
  names.add(node);
}

void print(const Node& node, const ColumnNames& names, const Annotate& annotate, const std::string& indent,
           std::string& text) {
  Lines lines = std::visit(Describer(names), node.op);
  if (const auto* scan = node.as<op::Scan>()) lines.append_range(pushed_down(*scan));
  if (annotate) lines.append_range(annotate(node, names));
  lines.push_back("-> " + listed(node.columns, [&](const Column& column) {
                    return formatted("{} {}", names[column.id], type_name(column.type));
                  }));
  for (std::size_t i = 0; i < lines.size(); ++i) text += formatted("{}{}{}\n", indent, i == 0 ? "" : "    ", lines[i]);
  // Only a fork indents, so that a long chain of steps stays readable.
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs.size() > 1) text += formatted("{}  input {}:\n", indent, i + 1);
    print(*node.inputs[i], names, annotate, node.inputs.size() > 1 ? indent + "  | " : indent, text);
  }
}

}  // namespace

void ColumnNames::add(const Node& node) {
  ColumnSet used = ids_of(node.columns);
  add_columns_read(node.op, used);
  for (const Column& column : defined_columns(node.op)) {
    if (!node.inputs.empty() || used.contains(column.id)) add(column);
  }
  for (const Column& column : node.columns) add(column);
}

void ColumnNames::add(const Column& column) {
  if (names_.contains(column.id)) return;
  const int uses = ++uses_[column.name];
  names_[column.id] = uses == 1 ? column.name : formatted("{}#{}", column.name, uses);
}

const std::string& ColumnNames::operator[](ColumnId id) const {
  static const std::string of_outer_query = "outer";
  const auto found = names_.find(id);
  return found == names_.end() ? of_outer_query : found->second;
}

std::string print_plan(const Node& plan, const Annotate& annotate) {
  ColumnNames names;
  name_from_sources_up(plan, names);
  std::string text;
  print(plan, names, annotate, "", text);
  return text;
}

std::string print_title(const Operator& op, const ColumnNames& names) {
  return std::visit(Describer(names), op).front();
}

std::string print_traits(const Traits& traits, const ColumnNames& names) {
  using enum Distribution::Form;
  const Describer describer(names);
  const auto& [form, columns, partitions] = traits.distribution;
  const std::string order = traits.order.empty() ? "" : "sorted by " + describer.order(traits.order);
  const std::string place = form == any      ? ""
                            : form == single ? "on one worker"
                            : form == broadcast
                                ? "on every worker"
                                : (form == hashed ? "hashed by " : "partitioned by ") + describer.names(columns);
  return order.empty() || place.empty() ? order + place : formatted("{}; {}", order, place);
}

}  // namespace galley
