#include <algorithm>

#include "base/unicode.h"
#include "sql/binding.h"

namespace galley::sql {
namespace {

using Bound = op::Window::Bound;
using Edge = Deferred::Window::Edge;
using Id = SqlType::Id;
using Side = FrameBound::Form;

const WindowSpec& definition_of(const WindowSpec& used, const Scope& scope) {
  const WindowSpec* spec = &used;
  for (std::size_t steps = 0; spec->base; ++steps) {
    const Name& name = spec->base;
    const auto found = std::ranges::find_if(
        scope.windows, [&](const NamedWindow& window) { return equal_ignoring_case(window.name.text, name.text); });
    if (found == scope.windows.end() || steps > scope.windows.size()) {
      throw Error(Code::script, "WINDOW does not define {}", shown(name.text)).at(name.span);
    }
    spec = &found->spec;
  }
  return *spec;
}

/// The order key, moved by the bound's offset.
ExprPtr moved_key(const FrameBound& bound, const std::vector<SortTerm>& order, Scope& scope) {
  const Span& span = bound.offset->span;
  if (order.size() != 1) {
    throw Error(Code::script, "RANGE with an offset needs one key in ORDER BY, not {}", order.size()).at(span);
  }
  const SqlType type = order[0].value->type.sql;
  ExprPtr offset = bind_value(*bound.offset, scope);
  if (!offset->is_constant() || offset->value.is_null()) {
    throw Error(Code::script, "the offset of a frame must be a constant that is not NULL").at(span);
  }
  if (!offset->type.sql.is_interval()) {
    if (!type.is_numeric() && !type.is(Id::date)) {
      throw Error(Code::script, "a RANGE over {} cannot have an offset of {}", type.name(), offset->type.sql.name())
          .at(span);
    }
    // As a BIGINT, a bound can lie beyond the range of a smaller key.
    offset = cast(offset, type.is_integral() ? Id::bigint : type.is_numeric() ? type : Id::integer, span);
  }
  const bool goes_down = (bound.form == Side::preceding) != order[0].descending;
  return scope.context.calls.scalar(goes_down ? "-" : "+", {{order[0].value}, {offset}}, span);
}

Edge bind_edge(const FrameBound& bound, bool counts_rows, const std::vector<SortTerm>& order, Scope& scope) {
  if (bound.form == Side::unbounded_preceding || bound.form == Side::unbounded_following) return {};
  if (bound.form == Side::current_row) return {{counts_rows ? Bound::Form::rows : Bound::Form::peers}};
  if (!counts_rows) return {{Bound::Form::value}, moved_key(bound, order, scope)};
  const std::int64_t rows = bind_count(*bound.offset, scope.context, "the offset of a frame");
  if (!std::in_range<std::int32_t>(rows)) {
    throw Error(Code::script, "the offset of a frame must fit an INT, but is {}", rows).at(bound.offset->span);
  }
  return {{Bound::Form::rows, bound.form == Side::preceding ? -rows : rows}};
}

/// Bounds are compared with the key cell by cell, so where adding an offset has changed the type, the key follows.
void align_with_key(Deferred::Window& call, const Span& span) {
  std::vector<ExprPtr*> parts{&call.order[0].value};
  for (Edge* edge : {&call.begin, &call.end}) {
    if (edge->value) parts.push_back(&edge->value);
  }
  std::vector<SqlType> types;
  types.reserve(parts.size());
  for (const ExprPtr* part : parts) types.push_back((*part)->type.sql);
  const auto has_cells_of_key = [&](SqlType type) {
    return type.id() == types[0].id() && type.kind() == types[0].kind() &&
           (!type.is(Id::decimal) || type.scale() == types[0].scale());
  };
  if (std::ranges::all_of(types, has_cells_of_key)) return;
  const SqlType common = unified_type(types, "the key and the bounds of the frame");
  for (ExprPtr* part : parts) *part = cast(*part, common, span);
}

void bind_frame(const Frame& frame, Deferred::Window& call, Scope& scope) {
  call.begin = bind_edge(frame.start, frame.rows, call.order, scope);
  call.end = bind_edge(frame.end, frame.rows, call.order, scope);
  const bool has_offsets = call.begin.bound.form == Bound::Form::rows && call.end.bound.form == Bound::Form::rows;
  if (frame.start.form == Side::unbounded_following || frame.end.form == Side::unbounded_preceding ||
      (has_offsets && call.begin.bound.offset > call.end.bound.offset)) {
    throw Error(Code::script, "the frame starts after its end").at(frame.span);
  }
  if (call.order.empty() &&
      (call.begin.bound.form == Bound::Form::peers || call.end.bound.form == Bound::Form::peers)) {
    throw Error(Code::script, "a RANGE frame needs an ORDER BY").at(frame.span);
  }
  if (call.begin.value || call.end.value) align_with_key(call, frame.span);
}

}  // namespace

ExprPtr bind_window(Deferred::Window call, const Expr& syntax, Scope& scope) {
  const WindowSpec& spec = definition_of(*syntax.clauses->over, scope);
  for (const Expr& key : spec.partition_by) call.partition.push_back(bind_value(key, scope));
  for (const SortItem& item : spec.order_by) call.order.push_back(sort_term(bind_value(item.value, scope), item));
  if (const auto* function = std::get_if<WindowPtr>(&call.function); function && call.order.empty()) {
    throw Error(Code::script, "{} needs a window with an ORDER BY", (*function)->name);
  }
  if (spec.frame) {
    bind_frame(*spec.frame, call, scope);
  } else if (!call.order.empty()) {
    call.end.bound.form = Bound::Form::peers;
  }

  std::vector<ExprPtr> operands = call.arguments;
  operands.append_range(call.partition);
  for (const SortTerm& term : call.order) operands.push_back(term.value);
  for (const ExprPtr& part : {call.filter, call.begin.value, call.end.value}) {
    if (part) operands.push_back(part);
  }
  const Type type = std::visit([](const auto& function) { return function->result; }, call.function);
  return scope.defer({std::move(call), std::move(operands), syntax.span}, syntax.text, type);
}

void add_windows(Stage& stage) {
  const auto lower = [&](const ExprPtr& expr) { return stage.lower(expr, "a window or its function's argument"); };
  std::vector<op::Window> steps;
  std::vector<std::pair<const Deferred*, Column>> results;
  // The windows of `steps`, and the deferred values that read them.
  ColumnSet awaited;
  const auto add_steps = [&] {
    for (op::Window& step : std::exchange(steps, {})) stage.add(std::move(step));
    for (const auto& [part, column] : std::exchange(results, {})) stage.provide(*part, column);
    awaited.clear();
  };
  // Each comes after those that it reads.
  for (const Deferred& part : stage.scope().deferred) {
    const auto* const window = std::get_if<Deferred::Window>(&part.what);
    const bool waits =
        std::ranges::any_of(part.operands, [&](const ExprPtr& read) { return reads_any(*read, awaited); });
    if (window && waits) add_steps();
    if (window || waits) awaited.insert(part.column.id);
    if (!window) continue;
    op::Window step;
    for (const ExprPtr& key : window->partition) step.partition.push_back(stage.key(lower(key), "key", part.span).id);
    std::ranges::sort(step.partition);
    step.partition.erase(std::ranges::unique(step.partition).begin(), step.partition.end());
    for (const auto& [value, descending, nulls_first] : window->order) {
      step.order.push_back({stage.column(lower(value), "order").id, descending, nulls_first});
    }

    op::Window::Call call{new_column(part.column.name, part.column.type), window->function};
    const ExprPtr filter = window->filter ? reference(stage.column(lower(window->filter), "filter")) : nullptr;
    if (filter) call.filter = filter->column;
    for (const ExprPtr& argument : window->arguments) {
      ExprPtr value = lower(argument);
      if (filter && value->may_fail) value = choice(filter, value, null_of(value->type.sql));
      call.arguments.push_back(stage.column(value, "argument").id);
    }
    const auto bound_of = [&](const Edge& edge) {
      Bound bound = edge.bound;
      if (edge.value) bound.value = stage.column(lower(edge.value), "bound").id;
      return bound;
    };
    call.begin = bound_of(window->begin);
    call.end = bound_of(window->end);

    results.emplace_back(&part, call.column);
    const auto alike = std::ranges::find_if(
        steps, [&](const op::Window& other) { return other.partition == step.partition && other.order == step.order; });
    (alike == steps.end() ? steps.emplace_back(std::move(step)) : *alike).calls.push_back(std::move(call));
  }
  add_steps();
}

}  // namespace galley::sql
