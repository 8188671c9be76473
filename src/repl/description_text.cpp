#include "repl/description_text.h"

#include <ranges>

#include "base/error.h"
#include "base/joined.h"
#include "data/value_text.h"
#include "workbench/shapes.h"

namespace galley {
namespace {

using shape::at;
using shape::members_at;
using shape::text_at;

std::string list_at(const Value& object, std::string_view name) { return joined(shape::texts(at(object, name))); }

/// Nothing for an empty text.
std::string line_of(std::size_t tabs, const std::string& text) {
  return text.empty() ? "" : std::string(tabs, '\t') + text + '\n';
}

std::string default_text(const Value& parameter, std::string_view comment_member) {
  const std::string comment = text_at(parameter, comment_member);
  return formatted(" = {}{}", text_of(at(parameter, "defaults")), comment.empty() ? "" : formatted(" ({})", comment));
}

std::string data_set_text(const Value& stream, const std::string& usage_threshold) {
  std::string text =
      formatted("{}, {} partition(s)\n", text_at(stream, "streamType"), text_at(stream, "numPartitions"));
  for (const auto& [level, names] : members_at(stream, "attrs"))
    text += formatted("{} attributes:\n\t{}\n", level, joined(shape::texts(names)));
  return text + formatted("Key expression:\n\t{}\n{} usage(s) with threshold of {}, {}\n",
                          text_at(stream, "keyExpression"), text_at(stream, "usages"), usage_threshold,
                          text_at(stream, "sl"));
}

std::string stream_text(const Value& stream, const std::string& name) {
  const std::string origin = text_at(stream, "origin");
  const std::string naming =
      name.empty() ? "" : formatted("{} \"{}\": ", truth(at(stream, "optional")) ? "Optional" : "Mandatory", name);
  return line_of(1, origin + (origin.empty() ? "" : " ") + naming + list_at(stream, "type")) +
         line_of(2, text_at(stream, "descr"));
}

std::string end_text(const std::string& title, const Value& end) {
  if (text_at(end, "@type") == "path") {
    std::string text = "Path examples:\n";
    for (const std::string& example : shape::texts(at(end, "examples"))) text += line_of(1, example);
    return text + (truth(at(end, "wildcard")) ? "Supports wildcard DS creation\n" : "");
  }
  std::string text;
  for (const auto& [name, stream] : members_at(end, "streams")) text += stream_text(stream, name);
  return formatted("{}:\n{}", title, text.empty() ? stream_text(end, "") : text);
}

std::string parameters_text(const Value& pluggable) {
  std::string text;
  for (const auto& [name, parameter] : members_at(pluggable, "definitions")) {
    const bool is_dynamic = truth(at(parameter, "dynamic")), is_optional = truth(at(parameter, "optional"));
    text += formatted("\t{} @{}: {}{}\n",
                      is_dynamic    ? "Dynamic"
                      : is_optional ? "Optional"
                                    : "Mandatory",
                      name, text_at(parameter, "friendlyType"),
                      is_optional && !is_dynamic ? default_text(parameter, "defDescr") : "");
    text += line_of(2, text_at(parameter, "descr"));
    for (const auto& choice : members_at(parameter, "enumValues")) text += line_of(2, choice.name);
  }
  return text.empty() ? "No parameters\n" : "Parameters:\n" + text;
}

std::string pluggable_text(std::string_view entity, const Value& pluggable) {
  const std::string levels = truth(at(pluggable, "reqObjLvls")) ? "Requires attribute levels: Value\n" : "";
  const std::string input = entity == "OUTPUT" ? "Consumes" : entity == "OPERATIONS" ? "Inputs" : "Input";
  const std::string output = entity == "INPUT" ? "Produces" : entity == "OPERATIONS" ? "Outputs" : "Output";
  return levels + end_text(input, at(pluggable, "input")) + parameters_text(pluggable) +
         end_text(output, at(pluggable, "output"));
}

std::string function_text(const Value& function) {
  static constexpr std::array implicit{"Takes any number of arguments", "Takes the record's key", "Takes the record",
                                       "Takes the record's key and the record", "Reads the current record"};
  const std::int64_t arity = at(function, "arity").as_long();
  const std::size_t count = elements_of(at(function, "argTypes")).size();
  std::string text = line_of(1, "Returns: " + text_at(function, "resultType"));
  if (arity == -1) return text + formatted("\t{}: {}\n", implicit[0], list_at(function, "argTypes"));
  if (arity < 0) text += line_of(1, implicit.at(-arity - 1));
  return text + line_of(1, count == 0 ? "No arguments"
                                      : formatted("{} argument(s): {}", count, list_at(function, "argTypes")));
}

std::string operator_text(const Value& sign) {
  return formatted("\tReturns: {}\n\t{} operand(s): {}\n\tPriority {}{}{}\n", text_at(sign, "resultType"),
                   text_at(sign, "arity"), list_at(sign, "argTypes"), text_at(sign, "priority"),
                   truth(at(sign, "rightAssoc")) ? ", right associative" : "",
                   truth(at(sign, "handleNull")) ? ", handles NULLs" : "");
}

std::string procedure_text(const Value& procedure) {
  std::string text;
  for (const auto& [name, parameter] : members_at(procedure, "params")) {
    text += truth(at(parameter, "optional")) ? formatted("Optional {}{}\n", name, default_text(parameter, "defComment"))
                                             : formatted("Mandatory {}\n", name);
    text += line_of(2, text_at(parameter, "comment"));
  }
  return text.empty() ? "No parameters\n" : "Parameters:\n" + text;
}

}  // namespace

std::string description_text(std::string_view entity, const Value& description, const std::string& usage_threshold) {
  if (entity == "DS") return data_set_text(description, usage_threshold);
  if (entity == "VARIABLES")
    return formatted("{}\n{}\n", text_at(description, "className"), text_at(description, "value"));
  const std::string doc = line_of(0, text_at(description, "descr"));
  if (entity == "PACKAGES") {
    return doc + formatted("{} Pluggables\n{} Operators\n{} Functions\n",
                           elements_of(at(description, "pluggables")).size(),
                           members_at(description, "operators").size(), members_at(description, "functions").size());
  }
  if (entity == "OPTIONS")
    return doc + formatted("Type: {}\nDefault: {}\nCurrent: {}\n", text_at(description, "clazz"),
                           text_at(description, "def"), text_at(description, "value"));
  return doc + (entity == "OPERATORS"    ? operator_text(description)
                : entity == "FUNCTIONS"  ? function_text(description)
                : entity == "PROCEDURES" ? procedure_text(description)
                                         : pluggable_text(entity, description));
}

std::string lineage_text(const Value& steps) {
  std::string text;
  for (const Value& step : elements_of(steps)) {
    const std::string origin = text_at(step, "origin"), ancestors = list_at(step, "ancestors");
    text += formatted("{} {} by {}{}{}\n", text_at(step, "name"), origin, text_at(step, "source"),
                      ancestors.empty()    ? ""
                      : origin == "COPIED" ? " into "
                                           : " from ",
                      ancestors);
  }
  return text;
}

std::string syntax_errors_text(const Value& errors) {
  std::string text = formatted("{} error(s).\n", text_at(errors, "errorCount"));
  for (const auto& [message, line, position] : std::views::zip(
           elements_of(at(errors, "messages")), elements_of(at(errors, "lines")), elements_of(at(errors, "positions"))))
    text += formatted("'{}' @ {}:{}\n", text_of(message), text_of(line), text_of(position));
  return text;
}

}  // namespace galley
