#include "plan/printer.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/error.h"
#include "data/value_text.h"
#include "plan/body_analysis.h"

namespace galley {
namespace {

std::string listed(const auto& items, auto print_one) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + print_one(item);
  return text;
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

class Printer {
 public:
  std::string print(const Node& plan) {
    name_columns(plan);
    print(plan, "");
    return std::move(text_);
  }

 private:
  /// Different columns of one name are told apart by a number, from the sources up.
  void name_columns(const Node& node) {
    for (const Rel& input : node.inputs) name_columns(*input);
    const ColumnSet output = ids_of(node.columns);
    for (const Column& column : defined_columns(node.op)) {
      if (!node.inputs.empty() || output.contains(column.id)) name_column(column);
    }
    for (const Column& column : node.columns) name_column(column);
  }

  void name_column(const Column& column) {
    if (names_.contains(column.id)) return;
    const int uses = ++uses_[column.name];
    names_[column.id] = uses == 1 ? column.name : formatted("{}#{}", column.name, uses);
  }

  std::string names(const std::vector<ColumnId>& ids) const {
    return listed(ids, [&](ColumnId id) { return names_.at(id); });
  }

  std::string expression(const Expr& expr, bool nested = false) const {
    if (expr.is_column()) return names_.at(expr.column);
    if (expr.is_constant()) {
      return expr.value.tag() == Value::Tag::boolean ? (expr.value.as_bool() ? "TRUE" : "FALSE") : shown(expr.value);
    }
    if (!is_infix(expr)) {
      return formatted("{}({})", expr.function->name,
                       listed(expr.arguments, [&](const ExprPtr& argument) { return expression(*argument); }));
    }
    const std::string text = formatted("{} {} {}", expression(*expr.arguments[0], true), expr.function->name,
                                       expression(*expr.arguments[1], true));
    return nested ? formatted("({})", text) : text;
  }

  std::vector<std::string> with_definitions(std::string title, const std::vector<op::Definition>& definitions) const {
    std::vector lines{std::move(title)};
    for (const auto& [column, expr] : definitions) {
      lines.push_back(formatted("{} = {}", names_.at(column.id), expression(*expr)));
    }
    return lines;
  }

  /// A title, and lines of detail.
  std::vector<std::string> describe(const Node& node) const {
    using Lines = std::vector<std::string>;
    return std::visit(
        Overloaded{
            [&](const op::Scan& scan) {
              return Lines{formatted("Scan {} ({})", scan.description, scan.source->metadata().summary)};
            },
            [&](const op::Values& values) { return Lines{formatted("Values, {} row(s)", values.rows.rows)}; },
            [&](const op::Filter& filter) { return Lines{"Filter " + expression(*filter.condition)}; },
            [&](const op::Project& project) { return with_definitions("Project", project.definitions); },
            [&](const op::Unpack& unpack) {
              return Lines{formatted("Unpack {} of {}: {}", unpack.parser->name, names_.at(unpack.text),
                                     listed(unpack.fields, [](const auto& field) { return field.name; }))};
            },
            [&](const op::Deal& deal) { return Lines{formatted("Deal into {} partitions", deal.partitions)}; },
            [&](const op::Union&) { return Lines{"Union"}; },
            [&](const op::Join& join) {
              static constexpr std::array kinds{"inner", "left", "right", "full", "left anti"};
              return Lines{formatted("Hash join, {}, on {} and {}", kinds[std::to_underlying(join.kind)],
                                     names_.at(join.keys[0].left), names_.at(join.keys[0].right))};
            },
            [&](const op::Aggregate& aggregate) {
              Lines lines{"Hash aggregate by " + names(aggregate.keys)};
              for (const auto& [column, function, arguments, filter] : aggregate.calls) {
                lines.push_back(formatted("{} = {}({})", names_.at(column.id), function->name, names(arguments)));
              }
              return lines;
            },
            [&](const op::Repeat& repeat) { return Lines{formatted("Repeat {} times", names_.at(repeat.times))}; },
            [&](const op::Sample& sample) { return Lines{formatted("Sample {} row(s)", sample.count)}; },
            [&](const op::Cluster& cluster) {
              return Lines{"Cluster by " + names_.at(cluster.partition) +
                           (cluster.group ? ", " + names_.at(*cluster.group) : "")};
            },
            [&](const op::Transform& transform) {
              const Body& body = *transform.body;
              return Lines{formatted("{}, reading {}", body.title,
                                     transform.inputs.empty() ? "no column" : names(transform.inputs)),
                           verdict("typed", first_boxed(body)), verdict("parallel", body.not_parallel),
                           verdict("streaming", body.not_streaming)};
            },
            [&](const auto&) { return Lines{"Step"}; },
[&](const op::Named& named) { return Lines{"Data set " + named.name}; },
            [&](const op::Kept& kept) {
              return Lines{formatted("Data set {}, kept for its several uses", kept.named->as<op::Named>()->name)};
            },
        },
        node.op);
  }

  void print(const Node& node, const std::string& indent) {
    std::vector<std::string> lines = describe(node);
    lines.push_back("-> " + listed(node.columns, [&](const Column& column) {
                      return formatted("{} {}", names_.at(column.id), type_name(column.type));
                    }));
    for (std::size_t i = 0; i < lines.size(); ++i)
      text_ += formatted("{}{}{}\n", indent, i == 0 ? "" : "    ", lines[i]);
    // Only a fork indents, so that a long chain of steps stays readable.
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs.size() > 1) text_ += formatted("{}  input {}:\n", indent, i + 1);
      print(*node.inputs[i], node.inputs.size() > 1 ? indent + "  | " : indent);
    }
  }

  std::unordered_map<ColumnId, std::string> names_;
  std::unordered_map<std::string, int> uses_;
  std::string text_;
};

}  // namespace

std::string print_plan(const Node& plan) { return Printer().print(plan); }

}  // namespace galley
