#pragma once

#include <map>

#include "session/data_sets.h"
#include "session/sql_files.h"
#include "sql/binder.h"

namespace galley {

/// What one query in a script can name: data sets are its tables, variables its parameters, and it can call the
/// script's functions.
class ScriptSql final : public sql::Environment {
 public:
  ScriptSql(tdl::Environment& script, const DataSets& data_sets, Engine& engine, Span statement);

  const Registry& registry() const override { return script_.registry(); }
  Table table(const std::string& name, const Sought& sought) override;
  Rel table_at(const std::string& path, const std::string& format, const Sought& sought) override;
  std::vector<std::string> table_names() const override { return data_sets_.names(); }
  ExprPtr parameter(const std::string& name) override;
  ExprPtr call_defined(const std::string& name, std::span<const ExprPtr> arguments, const Span& span) override;
  std::int64_t start_time() const override { return start_time_; }

  const std::vector<std::string>& data_sets_read() const { return data_sets_read_; }

 private:
  ExprPtr call_compiled(const std::shared_ptr<const tdl::Routine>& function, const std::vector<ExprPtr>& arguments,
                        const Span& span);

  tdl::Environment& script_;
  const DataSets& data_sets_;
  Engine& engine_;
  Span statement_;
  std::int64_t start_time_;
  std::vector<std::string> data_sets_read_;
  /// By path and format.
  std::map<std::pair<std::string, std::string>, OpenTable> files_;
  /// By function and the types of its arguments, so that two calls that are written alike are the same expression.
  std::map<std::string, std::pair<std::vector<Column>, ExprPtr>> compiled_;
};

}  // namespace galley
