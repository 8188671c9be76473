#include "functions/number_uses.h"

#include "base/unicode.h"
#include "data/value_text.h"
#include "functions/operators.h"

namespace galley::kernels {
namespace {

constexpr std::string_view name_of_use = "use_as_number";
constexpr std::string_view name_of_parsed_use = "use_parsed_number";

FunctionPtr marked_number(Kind from) {
  Function function = *number(from);
  function.name = name_of_use;
  return std::make_shared<const Function>(std::move(function));
}

FunctionPtr marked_parsed_number(Kind from) {
  return std::make_shared<const Function>(Function{.name = std::string(name_of_parsed_use),
                                                   .parameters = {{Kind::number}, {from}},
                                                   .result = {Kind::number, true},
                                                   .make_kernel = [] { return std::make_unique<FirstArgument>(); }});
}

}  // namespace

const FunctionPtr& use_as_number(Kind from) {
  static const FunctionPtr of_string = marked_number(Kind::string);
  static const FunctionPtr of_any = marked_number(Kind::any);
  return from == Kind::string ? of_string : of_any;
}

const FunctionPtr& use_parsed_number(Kind from) {
  static const FunctionPtr of_string = marked_parsed_number(Kind::string);
  static const FunctionPtr of_any = marked_parsed_number(Kind::any);
  return from == Kind::string ? of_string : of_any;
}

bool is_number_use(const Function& function) {
  return !function.result.sql && (function.name == name_of_use || function.name == name_of_parsed_use);
}

bool is_doubtful_number(const Value& value) {
  if (value.is_null()) return false;
  if (value.is_string() && trimmed(value.as_string()).empty()) return false;
  if (value.tag() == Value::Tag::plain_text && trimmed(value.plain_text()).empty()) return false;
  return !number_of(value);
}

}  // namespace galley::kernels
