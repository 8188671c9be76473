// SELECT, as a statement and as a subquery.
#include <ranges>

#include "data/value_text.h"
#include "operations/selection.h"
#include "operations/sql_values.h"
#include "operations/track_levels.h"
#include "operations/unions.h"
#include "session/data_statements.h"
#include "session/new_data_sets.h"
#include "session/statement_checks.h"
#include "tdl/bodies.h"
#include "tdl/resolver.h"

namespace galley {
namespace {

using tdl::Level;

/// A query's WHERE and items, sorted by what they are evaluated on.
struct Selection {
  tdl::PerRecord record;
  tdl::PerPart parts;
  Lists declared{.value = NameList()};
};

/// Without `has_levels`, all is evaluated on the record.
Selection resolve_query(tdl::Environment& environment, const tdl::Query& query, bool has_levels) {
  Selection selection;
  tdl::PerRecord ignored;
  const auto work_at = [&](std::optional<Level> level) -> tdl::PerRecord& {
    if (has_levels && level == Level::segment) return selection.parts.segments;
    if (has_levels && level == Level::point) return selection.parts.points;
    return has_levels && level == Level::polygon ? ignored : selection.record;
  };
  if (query.where)
    work_at(query.where->level).condition = tdl::resolve(environment, query.where->condition, tdl::Context::record);
  for (const auto& [value, level, alias] : query.items) {
    tdl::Term term = tdl::resolve(environment, value, tdl::Context::record);
    std::string name = alias ? tdl::expand(environment, *alias) : value.is_lone_name ? term.name : value.text;
    std::optional<NameList>& list = list_at(selection.declared, level.value_or(Level::value));
    (list ? *list : list.emplace()).push_back(name);
    work_at(level).values.emplace_back(std::move(name), std::move(term));
  }
  return selection;
}

/// Applies WHERE and the items of lower levels, and gives those of the record.
std::vector<NamedExpr> filter(tdl::Environment& environment, Stream& stream, Selection& selection, const Span& span) {
  if (selection.record.condition) tdl::respell_attributes(*selection.record.condition, stream);
  for (tdl::Term& term : selection.record.values | std::views::values) tdl::respell_attributes(term, stream);
  std::vector<NamedExpr> items =
      selection.parts.is_empty()
          ? tdl::compute(environment, stream, selection.record, span)
          : tdl::compute_row_by_row(environment, stream, selection.record, span, selection.parts);
  for (const auto& [item, term] : std::views::zip(items, selection.record.values | std::views::values)) {
    if (term.form != tdl::Term::Form::attribute) continue;
    if (const ExprPtr typed = stream.typed_attribute(term.name); typed->type.sql) item.expr = typed;
  }
  return items;
}

/// With items, a level that has none is left without attributes.
void declare_lower_levels(Stream& tracks, const Lists& declared) {
  if (!declared.segment) keep_level_attributes(tracks, Value::Tag::segment, {});
  if (!declared.point) keep_level_attributes(tracks, Value::Tag::point, {});
  tracks.segment_declared = declared.segment.value_or(NameList());
  tracks.point_declared = declared.point.value_or(NameList());
}

void narrow(tdl::Environment& environment, Stream& stream, const tdl::Query& query) {
  if (query.distinct) keep_distinct(stream);
  if (!query.limit) return;
  const Span& span = query.limit->amount.span;
  const Value value = tdl::loose_value(environment, query.limit->amount);
  const Number amount = number_for("LIMIT", value, span);
  if (query.limit->percent && amount.to_double() > 0 && amount.to_double() <= 100)
    return keep_share(stream, amount.to_double() / 100);
  if (!query.limit->percent && amount.to_long() >= 1)
    return keep_sample(stream, static_cast<std::uint64_t>(amount.to_long()));
  throw Error(Code::script, "LIMIT must be {}, not {}",
              query.limit->percent ? "above 0% and at most 100%" : "at least 1", shown(value))
      .at(span);
}

void apply_query(tdl::Environment& environment, Stream& stream, const tdl::Query& query) {
  const bool is_track = stream.type == RecordType::track;
  if (!query.items.empty() || query.where) {
    Selection selection = resolve_query(environment, query, is_track);
    const std::vector<NamedExpr> items = filter(environment, stream, selection, query.from.front().span);
    if (!query.items.empty() && stream.type != RecordType::plain_text) {
      stream.set_attributes(stream.type, items);
      stream.declared = *selection.declared.top(stream.type);
      if (is_track) declare_lower_levels(stream, selection.declared);
    }
    if (is_track) drop_empty_tracks(stream);
    stream.placed_by_key = false;
  }
  narrow(environment, stream, query);
}

}  // namespace

void DataStatements::execute(const tdl::Select& select) {
  if (select.query.from.size() != select.into.size()) {
    throw Error(Code::script, "each FROM needs an INTO, but there are {} FROM and {} INTO", select.query.from.size(),
                select.into.size())
        .hint(select.query.from.empty() ? "is FROM misspelt?" : "");
  }
  NewDataSets results;
  for (const auto& [from, into] : std::views::zip(select.query.from, select.into)) {
    std::vector<Stream> streams = data_sets_.read(from);
    std::vector<std::string> names = data_sets_.new_names(from, streams, into);
    for (const auto& [name, stream] : std::views::zip(names, streams)) {
      LineageStep step{name, select.query.items.empty() ? "FILTERED" : "GENERATED", "SELECT",
                       data_sets_.ancestors_of(stream, from)};
      apply_query(environment_, stream, select.query);
      results.add(std::move(step), std::move(stream), into.name.span);
    }
  }
  results.publish(data_sets_, histories_);
}

Value DataStatements::values_of(const tdl::Query& query) {
  Stream stream = data_sets_.read(query.from.front()).front();
  Selection selection = resolve_query(environment_, query, false);
  stream.set_attributes(RecordType::columnar, filter(environment_, stream, selection, query.from.front().span));
  stream.key = stream.define("key", constant(Value(0)));
  narrow(environment_, stream, query);
  stream.order_by_partition();
  const Column item = stream.define("item", as_tdl_value(reference(stream.attributes->front().column)));
  std::vector<Value> values;
  for (const Batch& batch : collect(select(stream.plan, {item}), "Subquery")) {
    for (std::size_t row = 0; row < batch.rows; ++row)
      values.push_back(DeepCopier().copy(batch.columns[0].borrow(row)));
  }
  return Value::array(std::move(values));
}

}  // namespace galley
