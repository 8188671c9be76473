#include "session/sql_session.h"

#include <ranges>

#include "base/error.h"
#include "base/ledger.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "operations/sql_values.h"
#include "plan/builder.h"
#include "session/builtins.h"
#include "session/results.h"
#include "sql/lexer.h"
#include "sql/printer.h"

namespace galley {

SqlSession::SqlSession(const Settings& settings, Console& console, const Cancellation& cancellation, Mode mode)
    : console_(console),
      cancellation_(cancellation),
      mode_(mode),
      registry_(whole_registry()),
      engine_(settings, console, cancellation) {}

void SqlSession::run(const std::vector<sql::Statement>& statements) {
  for (const sql::Statement& statement : statements) {
    cancellation_.check();
    start_time_ = microseconds_since_1970();
    statement_ = statement.span;
    engine_.begin_statement(statement.span);
    being_defined_.reset();
    try {
      std::visit([&](const auto& form) { execute(form); }, statement.form);
      close_account(console_);
    } catch (Error& error) {
      error.at(statement.span);
      throw;
    }
  }
}

sql::Environment::Table SqlSession::table(const std::string& name, const Sought& sought) {
  const auto found = views_.find(lower_cased(name));
  if (found == views_.end()) return {};
  if (found->first == being_defined_) throw Error(Code::script, "the view {} would read itself", name);
  if (const auto checked = checked_columns_.find(found->first); being_defined_ && checked != checked_columns_.end()) {
    std::vector<Column> columns = checked->second;
    for (Column& column : columns) column = new_column(column.name, column.type);
    return no_rows(columns);
  }
  if (auto* files = std::get_if<std::shared_ptr<Files>>(&found->second)) return opened(**files, sought).plan();
  if (auto* rejects = std::get_if<RejectsOf>(&found->second)) return opened(*rejects->files, {}).rejects()->plan();
  return std::get<sql::View>(found->second);
}

Rel SqlSession::table_at(const std::string& path, const std::string& format, const Sought& sought) {
  std::vector key{path, format};
  for (const auto& [column, text, is] : sought) {
    if (is == SourceHandle::Comparison::Is::equal) key.insert(key.end(), {column, text});
  }
  return opened(paths_.try_emplace(key, Files{{.adapter = format, .path = path, .script = statement_}}).first->second,
                sought)
      .plan();
}

OpenTable& SqlSession::opened(Files& files, const Sought& sought) {
  if (files.open) return *files.open;
  std::optional<Rejects>& rejects = files.open.emplace(files.table, sought, registry_, console_).rejects();
  // After a COPY they may be other files, for which the limit holds too.
  if (rejects && !mode_.explains && (!std::exchange(files.was_counted, true) || rejects->has_limit())) {
    rejects->count(files.name, engine_, console_);
  }
  return *files.open;
}

std::vector<std::string> SqlSession::table_names() const {
  return views_ | std::views::keys | std::ranges::to<std::vector>();
}

ExprPtr SqlSession::parameter(const std::string& name) {
  const auto found = parameters_.find(name);
  return found == parameters_.end() ? nullptr : sql_constant(found->second);
}

Value SqlSession::value_of(const sql::Expr& constant) const {
  using Form = sql::Expr::Form;
  if (constant.form == Form::null) return {};
  if (constant.form == Form::boolean) return Value(constant.text == "true");
  if (constant.form != Form::parameter) return Value(std::string_view(constant.text));
  if (const auto found = parameters_.find(constant.text); found != parameters_.end()) return found->second;
  throw Error(Code::script, "there is no parameter ${}", constant.text)
      .at(constant.span)
      .hint("-D name=value sets one");
}

std::vector<Argument> SqlSession::arguments_of(const std::vector<sql::Option>& options) const {
  std::vector<Argument> arguments;
  arguments.reserve(options.size());
  for (const auto& [name, value] : options) arguments.push_back({name.text, value_of(value), name.span});
  return arguments;
}

void SqlSession::print_rows(const Rel& plan) {
  std::vector<Field> columns;
  for (const Column& column : plan->columns) columns.push_back({column.name, column.type});
  print_result(engine_, engine_.prepare(plan), columns, mode_.format, console_);
}

void SqlSession::print_plan_of(const Rel& plan, ExplainOptions options) {
  console_.print(trimmed(engine_.explain(plan, options).text));
}

void SqlSession::execute(const sql::Query& query) {
  const Rel plan = sql::bind(query, *this);
  mode_.explains ? print_plan_of(plan, mode_.explain) : print_rows(plan);
}

void SqlSession::execute(const sql::Explain& explain) {
  print_plan_of(sql::bind(explain.query, *this),
                {explain.analyze || mode_.explain.analyze, mode_.explain.memo, mode_.explain.pictures});
}

void SqlSession::execute(const sql::Describe& describe) {
  const Rel plan = sql::bind(describe.query, *this);
  if (!mode_.explains) print_rows(description_of(plan->columns));
}

void SqlSession::execute(const sql::Copy& copy) {
  const Value path = value_of(copy.path);
  if (path.is_null()) throw Error(Code::script, "the path is NULL").at(copy.path.span);
  const Rel query = sql::bind(copy.query, *this);
  Output output = output_for(query, text_of(path), arguments_of(copy.options), registry_, console_);
  if (mode_.explains) return print_plan_of(query, mode_.explain);
  engine_.prepare(output);
  engine_.write({output});
  paths_.clear();
  checked_columns_.clear();
  for (View& view : views_ | std::views::values) {
    if (auto* files = std::get_if<std::shared_ptr<Files>>(&view)) (*files)->open.reset();
    if (auto* rejects = std::get_if<RejectsOf>(&view)) rejects->files->open.reset();
  }
}

SqlSession::View SqlSession::view_of_query(const sql::CreateView& create) {
  being_defined_ = lower_cased(create.name.text);
  const auto checked_plan = [&] {
    Rel plan = sql::bind(*create.query, *this);
    if (create.columns.empty() || create.columns.size() == plan->columns.size()) return plan;
    throw Error(Code::script, "the view names {} column(s), but its query has {}", create.columns.size(),
                plan->columns.size())
        .at(create.name.span);
  };
  Rel plan;
  try {
    plan = checked_plan();
  } catch (const Error& error) {
    if (error.code() != Code::script || checked_columns_.empty()) throw;
    // A condition can choose the partition whose columns a view has, so the views themselves have the last word.
    checked_columns_.clear();
    plan = checked_plan();
  }
  std::vector<Column>& columns = checked_columns_[*being_defined_] = plan->columns;
  for (const auto& [column, name] : std::views::zip(columns, create.columns)) column.name = name.text;
  return sql::View{
      .query = std::make_shared<const sql::Query>(*create.query),
      .column_names = create.columns | std::views::transform(&sql::Name::text) | std::ranges::to<std::vector>()};
}

std::shared_ptr<SqlSession::Files> SqlSession::view_of_files(const sql::CreateView& create) {
  std::vector<Argument> options = arguments_of(create.options);
  const std::optional<std::string> path = take_option(options, "path");
  const bool is_database = needs_no_path(registry_, create.adapter.text);
  if (!path && !is_database)
    throw Error(Code::script, "the view needs a path").at(create.adapter.span).hint("add OPTIONS (path '...')");
  auto files = std::make_shared<Files>(Files{.table = {create.adapter.text, path.value_or(""), std::move(options),
                                                       sql::print_schema(create.schema), statement_},
                                             .name = create.name.text});
  // Only a query can tell which of the servers need be asked.
  if (!is_database) opened(*files, {});
  return files;
}

void SqlSession::check_is_free(const std::string& name, const sql::CreateView& create) const {
  if (!views_.contains(lower_cased(name)) || create.replace) return;
  throw Error(Code::script, "there is already a view {}", name)
      .at(create.name.span)
      .hint("CREATE OR REPLACE defines it anew");
}

void SqlSession::execute(const sql::CreateView& create) {
  const std::string name = lower_cased(create.name.text);
  if (views_.contains(name) && !create.replace && create.if_not_exists) return;
  check_is_free(create.name.text, create);
  if (views_.contains(name)) checked_columns_.clear();
  if (create.query) {
    views_.insert_or_assign(name, view_of_query(create));
    return;
  }
  const std::shared_ptr<Files> files = view_of_files(create);
  if (const auto rejects = files->open ? files->open->rejects().and_then(&Rejects::name) : std::nullopt) {
    if (lower_cased(*rejects) == name) throw Error(Code::script, "the rejects of {} need another name", *rejects);
    check_is_free(*rejects, create);
    checked_columns_.clear();
    views_.insert_or_assign(lower_cased(*rejects), RejectsOf{files});
  }
  views_.insert_or_assign(name, files);
}

void SqlSession::execute(const sql::DropView& drop) {
  checked_columns_.clear();
  if (views_.erase(lower_cased(drop.name.text)) > 0 || drop.if_exists) return;
  throw Error(Code::script, "there is no view {}", drop.name.text)
      .at(drop.name.span)
      .hint(suggestion(drop.name.text, table_names()));
}

}  // namespace galley
