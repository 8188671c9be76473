#include "translate/context.h"

#include <algorithm>

#include "base/error.h"
#include "sql/dialect.h"

namespace galley::translate {
namespace {

constexpr std::string_view give_schema = "give the table's CREATE statement with --schema";

std::string whose(const Type& unknown) { return unknown.fields ? unknown.fields->front().name : "a column"; }

}  // namespace

void Context::warn(std::string_view construct, std::string_view text) {
  if (std::ranges::contains(warnings_, text, &Finding::text)) return;
  warnings_.push_back({std::string(construct), std::string(text), {}, offset});
}

void Context::remark(std::string_view text) {
  std::string comment = formatted("-- {}", text);
  if (!std::ranges::contains(remarks_, comment, &sql::Comment::text)) remarks_.push_back({offset, std::move(comment)});
}

void Context::assume(const Type& type) {
  if (!type.is(Kind::unknown)) return;
  if (assumed_.empty()) first_assumption_ = offset;
  assumed_.insert(whose(type));
}

void Context::refuse(std::string_view construct, std::string_view reason, std::string_view suggestion) const {
  throw Refusal({std::string(construct), std::string(reason), std::string(suggestion), offset});
}

void Context::reject(std::string_view reason) const {
  refuse("error in Impala", reason, "Impala rejects this too: correct the statement, or the schema");
}

void Context::need(const Type& type, std::string_view what) const {
  if (!type.is(Kind::unknown)) return;
  const bool is_variable = whose(type).contains(sql::variable_start);
  refuse("unknown type", formatted("{} depends on the type of {}, which is not known", what, whose(type)),
         is_variable ? "give the variable's value with --var" : give_schema);
}

std::vector<Finding> Context::warnings() const {
  std::vector<Finding> all = warnings_;
  if (assumed_.empty()) return all;
  std::string names;
  for (const std::string& name : assumed_) names.append(names.empty() ? "" : ", ").append(name);
  all.push_back({"unknown type",
                 formatted("the type of {} is not known; the result can differ for NaN, FLOAT, CHAR, nested columns, "
                           "and text that is read as a time",
                           names),
                 std::string(give_schema), first_assumption_});
  return all;
}

}  // namespace galley::translate
