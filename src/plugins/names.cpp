#include "plugins/names.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "operations/operation.h"
#include "session/builtins.h"
#include "sql/lexer.h"
#include "sql/special_names.h"
#include "tdl/lexer.h"
#include "tdl/record_functions.h"

namespace galley {
namespace {

bool is_plain_name(std::string_view name) {
  const auto belongs = [](char c) { return c == '_' || is_digit(c) || is_ascii_letter(c); };
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, belongs);
}

}  // namespace

TakenNames::TakenNames() {
  const auto add = [&](Sort sort, const std::vector<std::string>& names) {
    for (const std::string& name : names) holders_[{sort, upper_cased(name)}] = "Galley";
  };
  const Registry registry = builtin_registry();
  add(Sort::function, registry.functions.names());
  add(Sort::function, registry.sql_functions.names());
  add(Sort::function, sql::special_function_names());
  for (const auto& function : tdl::record_functions) add(Sort::function, {std::string(function.name)});
  add(Sort::input, registry.inputs.names());
  add(Sort::output, registry.outputs.names());
  add(Sort::operation, builtin_operations().names());
}

void TakenNames::take(Sort sort, const std::string& name, const std::string& owner, const std::string& library) {
  if (!is_plain_name(name)) {
    throw Error(Code::usage, "{} is no name", shown(name))
        .hint("a name has letters, digits and underscores, and does not start with a digit");
  }
  const auto [holder, is_new] = holders_.try_emplace({sort, upper_cased(name)}, "the plug-in " + library);
  if (!is_new) throw Error(Code::usage, "it adds {}, but {} already has that name", owner, holder->second);
  if (tdl::tokenize(name).front().kind != tdl::Token::Kind::name)
    throw Error(Code::usage, "it adds {}, but that is a reserved word of TDL", owner);
}

}  // namespace galley
