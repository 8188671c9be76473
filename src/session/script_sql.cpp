#include "session/script_sql.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "operations/sql_values.h"
#include "operations/storage.h"
#include "plan/builder.h"
#include "session/builtins.h"
#include "tdl/bodies.h"

namespace galley {
namespace {

/// SQL ignores letter case and TDL does not. So where no name has the same spelling, only one may fit.
std::optional<std::string> name_meant(const std::string& name, std::vector<std::string> known) {
  std::erase_if(known, [&](const std::string& other) { return !equal_ignoring_case(name, other); });
  if (known.size() > 1) throw Error(Code::script, "{} could be {} or {}", name, known[0], known[1]);
  return known.empty() ? std::nullopt : std::optional(known[0]);
}

/// A call of a function that has statements, over these columns. It is compiled as for a SELECT of just that call.
ExprPtr compiled_call(tdl::Environment& script, Engine& engine, const std::shared_ptr<const tdl::Routine>& function,
                      const std::vector<Column>& columns, const Span& span) {
  Stream stream = stream_of_query(no_rows(columns));
  tdl::Term term{.form = tdl::Term::Form::call,
                 .span = span,
                 .routine = function,
                 .mutates = function->mutates,
                 .has_effects = true};
  for (const Column& column : columns)
    term.arguments.push_back({.form = tdl::Term::Form::attribute, .span = span, .name = column.name});
  const ExprPtr result =
      tdl::compute_row_by_row(script, stream, {.values = {{"value", std::move(term)}}}, span).front().expr;

  Rel step = stream.plan;
  while (!step->as<op::Transform>()) step = step->input();
  Body body = *step->as<op::Transform>()->body;
  if (body.not_parallel && !body.not_streaming) {
    throw Error(Code::script, "SQL cannot call {}, whose result depends on the rows before: {}", function->name,
                body.not_parallel->reason)
        .hint("SQL gives its rows in no definite order; call the function in TDL's SELECT");
  }
  body.title = function->name;
  const auto inputs = step->input()->as<op::Project>()->definitions | std::views::transform(&op::Definition::expr);
  return call(engine.function_of(std::move(body), result->type), std::ranges::to<std::vector>(inputs), span);
}

}  // namespace

ScriptSql::ScriptSql(tdl::Environment& script, const DataSets& data_sets, Engine& engine, Span statement)
    : script_(script),
      data_sets_(data_sets),
      engine_(engine),
      statement_(std::move(statement)),
      start_time_(microseconds_since_1970()) {}

sql::Environment::Table ScriptSql::table(const std::string& name, const Sought& /*sought*/) {
  const std::optional<std::string> meant = data_sets_.has(name) ? name : name_meant(name, data_sets_.names());
  if (!meant) return {};
  if (!std::ranges::contains(data_sets_read_, *meant)) data_sets_read_.push_back(*meant);
  return table_of(data_sets_.at(*meant));
}

Rel ScriptSql::table_at(const std::string& path, const std::string& format, const Sought& sought) {
  const auto [entry, is_new] =
      files_.try_emplace({path, format}, FileTable{.adapter = format, .path = path, .script = statement_}, sought,
                         registry(), script_.console());
  if (is_new) engine_.protect(entry->second.source());
  return entry->second.plan();
}

// A variable that is NULL and one that was never set are the same thing.
ExprPtr ScriptSql::parameter(const std::string& name) { return sql_constant(script_.variable(*script_.scope(), name)); }

ExprPtr ScriptSql::call_defined(const std::string& name, std::span<const ExprPtr> arguments, const Span& span) {
  const std::optional<std::string> meant =
      script_.functions().find(name) ? name : name_meant(name, script_.functions().names());
  if (!meant) return nullptr;
  const std::shared_ptr<const tdl::Routine>& function = *script_.functions().find(*meant);
  if (function->needs_record)
    throw Error(Code::script, "{} is a RECORD function, and SQL has no record to give it", name);
  if (arguments.size() != function->parameters.size()) {
    throw Error(Code::script, "{} takes {} argument(s), not {}", name, function->parameters.size(), arguments.size());
  }
  const auto values = arguments | std::views::transform(as_tdl_value) | std::ranges::to<std::vector>();
  const ExprPtr formula = function->is_formula ? tdl::written_out(script_, *function, values, span) : nullptr;
  return as_sql_value(formula ? formula : call_compiled(function, values, span));
}

ExprPtr ScriptSql::call_compiled(const std::shared_ptr<const tdl::Routine>& function,
                                 const std::vector<ExprPtr>& arguments, const Span& span) {
  std::string signature = function->name;
  for (const ExprPtr& argument : arguments) signature += " " + type_name(Type{argument->type.kind});
  auto& [columns, expr] = compiled_[signature];
  if (!expr) {
    columns.clear();
    for (const ExprPtr& argument : arguments)
      columns.push_back(new_column(std::to_string(columns.size()), {argument->type.kind}));
    expr = compiled_call(script_, engine_, function, columns, span);
  }
  Replacements replacements;
  for (const auto& [column, argument] : std::views::zip(columns, arguments)) replacements[column.id] = argument;
  return substituted(expr, replacements);
}

}  // namespace galley
