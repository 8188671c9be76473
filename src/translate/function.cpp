#include "translate/function.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/conversions.h"
#include "translate/overloads.h"

// From a call to its function's rewrite.
namespace galley::translate {
namespace {

using Use = Function::Use;

[[noreturn]] void refuse_unknown(const Context& context, std::string_view name) {
  const std::string closest = suggestion(name, function_names());
  context.refuse(formatted("{}()", name), formatted("{} is no built-in function of Impala that Galley knows", name),
                 closest.empty() ? "port the function to Spark, and translate this statement by hand" : closest);
}

[[noreturn]] void reject_arguments(const Call& call) {
  std::string types;
  for (const Value& arg : call.args) types.append(types.empty() ? "" : ", ").append(name_of(arg.type));
  call.context.reject(formatted("there is no function {}({})", call.name, types));
}

/// Where a type is unknown, the overload that is right for all that it may be.
const Overload& choose(const Call& call, std::span<const Overload* const> best) {
  const Overload* chosen = best.front();
  for (std::size_t at = 0; at < call.size(); ++at) {
    if (!call[at].type.is(Kind::unknown) || chosen->is_for_all_types) continue;
    for (const Overload* other : best) {
      const Type mine = chosen->parameter(at);
      const Type theirs = other->parameter(at);
      if (mine == theirs || (mine.is_text() && (theirs.is_text() || theirs.is(Kind::binary)))) continue;
      const bool are_alike = at == 0
                                 ? mine.is(Kind::timestamp) && (theirs.is(Kind::date) || theirs.is_text()) &&
                                       other->result == chosen->result
                                 : (mine.is_integer() && theirs.is_integer()) || (mine.is_time() && theirs.is_time());
      if (!are_alike) call.context.need(call[at].type, formatted("{}()", call.name));
      if (mine.is_integer() && theirs.kind > mine.kind && other->parameter(0) == chosen->parameter(0)) chosen = other;
    }
  }
  return *chosen;
}

void convert_arguments(Call& call, const Overload& overload) {
  const auto unknown = std::ranges::find(call.args, Kind::unknown, [](const Value& arg) { return arg.type.kind; });
  if (overload.is_for_all_types && unknown != call.args.end()) {
    call.result = unknown->type;
    for (const Value& arg : call.args) {
      if (call.size() > 1) call.context.assume(arg.type);
    }
    return;
  }
  Type decimal = Kind::null;
  for (std::size_t at = 0; at < call.size(); ++at) {
    if (overload.parameter(at) != Kind::decimal) continue;
    call.context.need(call[at].type, formatted("{}()", call.name));
    decimal = *common_type(decimal, as_decimal(call[at].type));
  }
  if (decimal.is(Kind::null)) decimal = Type::decimal(1, 0);
  for (std::size_t at = 0; at < call.size(); ++at) {
    const Kind kind = overload.parameter(at);
    if (kind == Kind::character || kind == Kind::varchar) continue;
    call.args[at] = convert(call.context, std::move(call.args[at]), kind == Kind::decimal ? decimal : kind);
  }
  call.result = overload.result == Kind::decimal ? decimal : overload.result;
}

void check_clauses(const Call& call, Use use) {
  const bool is_scalar = use == Use::strict || use == Use::scalar;
  if (is_scalar && (call.clauses.window || call.clauses.distinct || call.clauses.ignores_nulls)) {
    call.context.reject(formatted("{}() takes no OVER, DISTINCT or IGNORE NULLS", call.name));
  }
  if (use == Use::analytic && !call.clauses.window) call.context.reject(formatted("{}() needs OVER", call.name));
}

[[noreturn]] void refuse_function(const Call& call, const Function& function) {
  const std::size_t end = std::min(function.note.find(';'), function.note.size());
  const std::string_view suggestion = trimmed(function.note.substr(std::min(end + 1, function.note.size())));
  call.refuse(
      function.note.substr(0, end),
      suggestion.empty() ? "write it as a function of Spark, and translate this statement by hand" : suggestion);
}

}  // namespace

const std::string& Call::text(std::size_t index) const {
  if (!args[index].text)
    refuse(formatted("argument {} must be a constant", index + 1), "write a CASE with one call for each value");
  return *args[index].text;
}

std::int64_t Call::whole(std::size_t index) const {
  const std::optional<std::int64_t> number = args[index].whole();
  if (!number)
    refuse(formatted("argument {} must be a constant", index + 1), "write a CASE with one call for each value");
  return *number;
}

void Call::warn(std::string_view text) const {
  context.warn(formatted("{}()", name), formatted("{}(): {}", name, text));
}

void Call::refuse(std::string_view reason, std::string_view suggestion) const {
  context.refuse(formatted("{}()", name), formatted("{}(): {}", name, reason), suggestion);
}

Value null_with_arguments(const Call& call, Value result) {
  return std::move(result).never_null(std::ranges::none_of(call.args, &Value::may_be_null));
}

Value call_function(Context& context, std::string_view name, std::vector<Value> args, const CallClauses& clauses) {
  const std::span<const Overload> overloads = overloads_of(name);
  if (overloads.empty()) refuse_unknown(context, name);
  Call call{context, name, std::move(args), {}, clauses};
  if (!overloads.front().function->rewrite) refuse_function(call, *overloads.front().function);
  const std::vector<const Overload*> best = best_overloads(overloads, call.args);
  if (best.empty()) reject_arguments(call);
  const Overload& overload = choose(call, best);
  const Function& function = *overload.function;
  check_clauses(call, function.use);
  convert_arguments(call, overload);
  if (function.use == Use::strict && std::ranges::any_of(call.args, &Value::is_null)) {
    return null_of(call.result.is(Kind::unknown) ? Kind::null : call.result);
  }
  if (function.use >= Use::aggregate) return settled(function.rewrite(call));
  return evaluating_once(context, std::move(call.args), [&](std::vector<Value>& stand_ins) {
    call.args = std::move(stand_ins);
    return settled(function.rewrite(call));
  });
}

bool is_aggregate(std::string_view name) {
  const std::span<const Overload> overloads = overloads_of(name);
  return !overloads.empty() && overloads.front().function->use == Use::aggregate;
}

}  // namespace galley::translate
