// CALL of an operation.
#include <algorithm>
#include <ranges>

#include "base/joined.h"
#include "session/data_statements.h"
#include "session/new_data_sets.h"
#include "session/statement_checks.h"

namespace galley {
namespace {

/// The place of a port, and that of what the clause gives for it.
struct Connection {
  std::size_t port;
  std::size_t given;
};

/// A name that the operation does not have is ignored with a warning, as an unknown parameter is.
std::vector<Connection> connect(tdl::Environment& environment, const Operation& operation,
                                const std::vector<Operation::Port>& ports, std::string_view clause,
                                const std::vector<tdl::Name>& roles, const Span& span) {
  const std::vector<std::string> names(std::from_range, ports | std::views::transform(&Operation::Port::name));
  const std::string all = joined(names);
  std::vector<Connection> connections;
  for (std::size_t given = 0; given < roles.size(); ++given) {
    const std::string name = tdl::expand(environment, roles[given]);
    if (const auto found = std::ranges::find(names, name); found != names.end()) {
      connections.push_back({static_cast<std::size_t>(found - names.begin()), given});
    } else {
      environment.console().warn(formatted("{}: {} has no {} named {}, so it is ignored; its names are {}",
                                           roles[given].span.place(), operation.name, clause, name, all));
    }
  }
  for (std::size_t port = 0; port < ports.size(); ++port) {
    if (ports[port].is_optional || std::ranges::contains(connections, port, &Connection::port)) continue;
    throw Error(Code::script, "{} needs the {} named {}", operation.name, clause, names[port])
        .at(span)
        .hint(formatted("write {} {} {} name; its names are {}", clause, names[port],
                        clause == "INPUT" ? "FROM" : "INTO", all));
  }
  return connections;
}

}  // namespace

void DataStatements::execute(const tdl::Call& call) {
  const Operation& operation = look_up(environment_, operations_, "operation", call.verb.name);
  if (operation.use == Operation::Use::alter) {
    throw Error(Code::script, "{} {}works only in ALTER", operation.name,
                operation.needs_list ? "needs a VALUE list, so it " : "");
  }
  if (call.inputs.empty() || call.inputs.size() != call.outputs.size()) {
    throw Error(Code::script, "{} needs an OUTPUT for each INPUT, and at least one", operation.name);
  }
  for (const auto& [input, output] : std::views::zip(call.inputs, call.outputs)) {
    if (operation.combine) {
      call_with_ports(operation, call.verb, input, output);
    } else {
      call_for_each(operation, call.verb, input, output);
    }
  }
}

void DataStatements::call_for_each(const Operation& operation, const tdl::Verb& verb, const tdl::Call::Input& input,
                                   const tdl::Call::Output& output) {
  if (!input.roles.empty() || !output.roles.empty()) {
    throw Error(Code::script, "{} does not name its inputs and outputs", operation.name)
        .at(input.roles.empty() ? output.span : input.span)
        .hint("write INPUT a OUTPUT b, with only the names of the data sets");
  }
  if (input.scopes.size() != output.streams.size()) {
    throw Error(Code::script, "{} has {} input(s), but {} output(s)", operation.name, input.scopes.size(),
                output.streams.size())
        .at(output.span);
  }
  NewDataSets results;
  for (const auto& [from, into] : std::views::zip(input.scopes, output.streams)) {
    std::vector<Stream> streams = data_sets_.read(from);
    std::vector<std::string> names = data_sets_.new_names(from, streams, into);
    for (const auto& [name, stream] : std::views::zip(names, streams)) {
      check_type(stream, operation.name, operation.takes, from.span);
      LineageStep step{name, "GENERATED", operation.name, data_sets_.ancestors_of(stream, from)};
      operation.apply(stream, call_of(operation, verb));
      results.add(std::move(step), std::move(stream), into.name.span);
    }
  }
  results.publish(data_sets_, histories_);
}

void DataStatements::call_with_ports(const Operation& operation, const tdl::Verb& verb, const tdl::Call::Input& input,
                                     const tdl::Call::Output& output) {
  Operation::Inputs inputs(operation.inputs.size());
  std::vector<std::string> ancestors;
  for (const auto [port, given] :
       connect(environment_, operation, operation.inputs, "INPUT", input.roles, input.span)) {
    inputs[port] = data_sets_.read(input.scopes[given]).front();
    ancestors.append_range(data_sets_.ancestors_of(*inputs[port], input.scopes[given]));
    check_type(*inputs[port], formatted("the input {} of {}", operation.inputs[port].name, operation.name),
               operation.inputs[port].takes, input.scopes[given].span);
  }
  if (operation.outputs.empty() &&
      (!output.roles.empty() || output.streams.size() != 1 || output.streams.front().wildcard)) {
    throw Error(Code::script, "{} has one output, and does not name it", operation.name)
        .at(output.span)
        .hint("write OUTPUT and the name of one new data set");
  }
  const std::vector<Connection> outputs =
      operation.outputs.empty()
          ? std::vector<Connection>{{0, 0}}
          : connect(environment_, operation, operation.outputs, "OUTPUT", output.roles, output.span);
  const std::vector<Stream> streams = operation.combine(std::move(inputs), call_of(operation, verb));
  NewDataSets results;
  for (const auto [port, given] : outputs) {
    const tdl::Name& name = output.streams[given].name;
    results.add({tdl::expand(environment_, name), "GENERATED", operation.name, ancestors}, streams[port], name.span);
  }
  results.publish(data_sets_, histories_);
}

}  // namespace galley
