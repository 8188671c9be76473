#pragma once

#include <map>

#include "base/error.h"
#include "session/result_format.h"
#include "session/sql_files.h"
#include "sql/binder.h"
#include "sql/statements.h"

namespace galley {

/// Runs statements of SQL, prints their results, and holds their views.
class SqlSession final : private sql::Environment {
 public:
  struct Mode {
    ResultFormat format = ResultFormat::table;
    /// Whether each plan is printed in place of its result, and nothing is written.
    bool explains = false;
    /// For those plans. `memo` is for EXPLAIN too.
    ExplainOptions explain;
  };

  SqlSession(const Settings& settings, Console& console, const Cancellation& cancellation, Mode mode);

  /// Sets a parameter.
  void define(const std::string& name, Value value) { parameters_[name] = std::move(value); }

  void run(const std::vector<sql::Statement>& statements);

 private:
  /// Files are found when they are first read, and again after each COPY.
  struct Files {
    FileTable table;
    std::optional<OpenTable> open;
    /// Of its view, if it has one.
    std::string name;
    bool was_counted = false;
  };
  /// The rejects of a view of files, which they outlive.
  struct RejectsOf {
    std::shared_ptr<Files> files;
  };
  using View = std::variant<sql::View, std::shared_ptr<Files>, RejectsOf>;

  const Registry& registry() const override { return registry_; }
  Table table(const std::string& name, const Sought& sought) override;
  Rel table_at(const std::string& path, const std::string& format, const Sought& sought) override;
  std::vector<std::string> table_names() const override;
  ExprPtr parameter(const std::string& name) override;
  ExprPtr call_defined(const std::string& /*name*/, std::span<const ExprPtr> /*arguments*/,
                       const Span& /*span*/) override {
    return nullptr;
  }
  std::int64_t start_time() const override { return start_time_; }

  void execute(const sql::Query& query);
  void execute(const sql::CreateView& create);
  void execute(const sql::DropView& drop);
  void execute(const sql::Describe& describe);
  void execute(const sql::Copy& copy);
  void execute(const sql::Explain& explain);
  static void execute(const auto& /*form*/) { require(false, "a statement of another dialect is run"); }

  OpenTable& opened(Files& files, const Sought& sought);
  void check_is_free(const std::string& name, const sql::CreateView& create) const;
  View view_of_query(const sql::CreateView& create);
  std::shared_ptr<Files> view_of_files(const sql::CreateView& create);
  Value value_of(const sql::Expr& constant) const;
  std::vector<Argument> arguments_of(const std::vector<sql::Option>& options) const;
  void print_rows(const Rel& plan);
  void print_plan_of(const Rel& plan, ExplainOptions options);

  Console& console_;
  const Cancellation& cancellation_;
  Mode mode_;
  Registry registry_;
  Engine engine_;
  std::map<std::string, Value> parameters_;
  /// By their names in lower case.
  std::map<std::string, View> views_;
  /// Of the views of queries that nothing has changed since they were checked. A new view is checked against these, so
  /// that a chain of views is not bound again from its start for each.
  std::map<std::string, std::vector<Column>> checked_columns_;
  /// What `FROM 'path'` has named, by path, format and the partition that was sought.
  std::map<std::vector<std::string>, Files> paths_;
  /// The name of a view that is being defined, while its query is checked.
  std::optional<std::string> being_defined_;
  std::int64_t start_time_ = 0;
  Span statement_;
};

}  // namespace galley
