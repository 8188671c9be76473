#include "workbench/routes.h"

#include "base/number_text.h"
#include "base/secrets.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "session/additions.h"
#include "session/data_statements.h"
#include "tdl/parser.h"
#include "workbench/descriptions.h"
#include "workbench/previews.h"
#include "workbench/shapes.h"

namespace galley {
namespace {

Reply json_reply(const shape::Member& member) { return {Reply::ok, shape::to_json(member.value)}; }

std::string name_in(const Request& request) {
  std::string name = request.method == "POST" ? request.body : request.parameter("name");
  if (name.empty()) throw Error(Code::usage, "the name is missing");
  return name;
}

std::size_t count_in(const Request& request, const std::string& parameter) {
  const std::optional<std::int64_t> count = parse_long(request.parameter(parameter));
  if (!count || *count < 0) throw Error(Code::usage, "{} must be a whole number from 0", parameter);
  return *count;
}

std::size_t width_in(const Request& request) {
  constexpr std::size_t widest = 10'000;
  return request.parameters.contains("width") ? std::min(count_in(request, "width"), widest) : widest;
}

Error no_data_set(const std::string& name, const std::vector<std::string>& known) {
  return Error(Code::script, "there is no data set {}", name).hint(suggestion(name, known));
}

std::string data_set_in(const Request& request, Session& session) {
  const std::string name = name_in(request);
  if (!session.data().data_sets().has(name)) throw no_data_set(name, session.data().data_sets().names());
  return name;
}

/// The parameter `files` may divide the body: it has a line `BYTES NAME` for each file.
std::shared_ptr<const SourceText> source_in(const Request& request) {
  const auto source = std::make_shared<SourceText>();
  const std::string files = request.parameter("files");
  std::string_view rest = request.body;
  for (const auto part : files | std::views::split('\n')) {
    const std::string_view line(part);
    const std::size_t blank = line.find(' ');
    const std::optional<std::int64_t> bytes = parse_long(line.substr(0, blank));
    if (blank == npos || !bytes || *bytes < 0 || std::cmp_greater(*bytes, rest.size()))
      throw Error(Code::usage, "files does not fit the body");
    source->append(std::string(line.substr(blank + 1)), rest.substr(0, *bytes));
    rest.remove_prefix(*bytes);
  }
  if (files.empty() || !rest.empty()) source->append("input", rest);
  return source;
}

tdl::ScriptWithErrors script_in(const Request& request) {
  return tdl::parse_past_errors(source_in(request), tdl::word_operators_of(additions().registry));
}

Value errors_shape(const std::vector<Error>& errors) {
  const auto position_of = [](const Error& error) { return error.span().source->position(error.span().begin); };
  const auto message_of = [](const Error& error) {
    return without_secrets(error.what() + (error.way_forward().empty() ? "" : "; " + error.way_forward()));
  };
  return shape::object(
      {{"errorCount", errors.size()},
       {"messages", shape::list(errors, message_of)},
       {"lines", shape::list(errors, [&](const Error& error) { return position_of(error).line; })},
       {"positions", shape::list(errors, [&](const Error& error) { return position_of(error).column - 1; })}});
}

Reply run_script(Session& session, const Request& request) {
  const tdl::ScriptWithErrors read = script_in(request);
  if (!read.errors.empty()) return {Reply::bad_request, shape::to_json(errors_shape(read.errors))};
  session.run(read.script);
  return {};
}

Reply evaluate_expression(Session& session, const Request& request) {
  const bool is_typed = request.parameter("typed") == "true";
  try {
    if (find_invalid_utf8(request.body) != npos) throw Error(Code::syntax, "the expression is not UTF-8");
    const Span whole{source_in(request), 0, static_cast<std::uint32_t>(request.body.size())};
    const Value value = tdl::parameter_value(session.environment(),
                                             tdl::parse_interpolated(session.environment(), request.body, whole));
    return is_typed ? json_reply(description_of_value(value)) : Reply{Reply::ok, well_formed(text_of(value))};
  } catch (const Error& error) {
    // Its hint is about braces in strings.
    if (is_typed && error.code() == Code::syntax) throw Error(Code::syntax, "{}", error.what());
    if (is_typed) throw;
    return {Reply::ok, without_secrets(error.what())};
  }
}

Reply persist_data_set(Session& session, const Request& request) {
  const std::string name = data_set_in(request, session);
  session.engine().persist(session.data().data_sets().named_plan(name));
  std::size_t& usages = session.data().histories()[name].usages;
  usages = std::max<std::int64_t>(static_cast<std::int64_t>(usages),
                                  required_number(session.environment().option("usage_threshold")).to_long());
  return json_reply(description_of_data_set(session, name));
}

Reply renounce_data_set(Session& session, const Request& request) {
  const std::string name = name_in(request);
  session.data().data_sets().remove(name);
  session.data().histories().remove(name);
  return {};
}

Reply lineage_reply(const Inventory& inventory, const Request& request) {
  const std::string name = name_in(request);
  const History* const history = inventory.histories.find(name);
  if (!history) throw no_data_set(name, inventory.data_set_names);
  return json_reply(shape::list(history->steps, [](const auto& step) {
    return shape::object(
        {{"name", step->name}, {"source", step->source}, {"ancestors", step->ancestors}, {"origin", step->origin}});
  }));
}

/// Adds the two routes that list and describe things of one sort. A script's own come after the built-in ones.
void add_catalog(std::vector<WorkbenchRoute>& routes, const std::string& path, Catalog<Value> Descriptions::* built_in,
                 Catalog<Value> Inventory::* defined = nullptr) {
  routes.push_back({"GET", path + "/enum", [=](const Inventory& inventory, const Request&) {
                      if (defined == &Inventory::data_sets) return json_reply(inventory.data_set_names);
                      std::vector<std::string> names =
                          built_in ? (descriptions().*built_in).names() : std::vector<std::string>();
                      if (defined) names.append_range((inventory.*defined).names());
                      return json_reply(names);
                    }});
  routes.push_back({"GET", path, [=](const Inventory& inventory, const Request& request) {
                      const std::string name =
                          defined == &Inventory::options ? request.parameter("name") : name_in(request);
                      const Value* found = defined ? (inventory.*defined).find(name) : nullptr;
                      if (!found && built_in) found = (descriptions().*built_in).find(name);
                      if (!found && defined == &Inventory::variables) return json_reply(description_of_value({}));
                      return found ? json_reply(*found) : Reply();
                    }});
}

std::vector<WorkbenchRoute> all_routes() {
  std::vector<WorkbenchRoute> routes{
      {"GET", "/version", [](const Inventory&, const Request&) { return Reply{Reply::ok, GALLEY_VERSION}; }},
      {"GET", "/ds/lineage", lineage_reply},
      {"POST", "/exec/parse",
       [](const Inventory&, const Request& request) { return json_reply(errors_shape(script_in(request).errors)); }},
      {"POST", "/exec/script", {}, run_script},
      {"PUT", "/exec/expr", {}, evaluate_expression},
      {"POST", "/ds/persist", {}, persist_data_set},
      {"GET", "/ds/renounce", {}, renounce_data_set},
      {"GET",
       "/ds/sample",
       {},
       [](Session& session, const Request& request) {
         const std::size_t limit = count_in(request, "limit");
         return json_reply(preview_records(session, data_set_in(request, session), limit, {}));
       }},
      {"GET",
       "/ds/part",
       {},
       [](Session& session, const Request& request) {
         const std::size_t limit = count_in(request, "limit"), part = count_in(request, "part");
         return json_reply(preview_records(session, data_set_in(request, session), limit, part));
       }},
      {"GET",
       "/ds/explain",
       {},
       [](Session& session, const Request& request) {
         preview_plan(session, data_set_in(request, session));
         return Reply();
       }},
      {"GET",
       "/ds/summary",
       {},
       [](Session& session, const Request& request) {
         preview_summary(session, data_set_in(request, session), width_in(request));
         return Reply();
       }},
      {"POST",
       "/exec/sql",
       {},
       [](Session& session, const Request& request) {
         preview_queries(session, source_in(request), width_in(request));
         return Reply();
       }},
  };
  add_catalog(routes, "/options", nullptr, &Inventory::options);
  add_catalog(routes, "/variable", nullptr, &Inventory::variables);
  add_catalog(routes, "/ds", nullptr, &Inventory::data_sets);
  add_catalog(routes, "/package", &Descriptions::packages);
  add_catalog(routes, "/input", &Descriptions::inputs);
  add_catalog(routes, "/output", &Descriptions::outputs);
  add_catalog(routes, "/transform", &Descriptions::transforms, &Inventory::transforms);
  add_catalog(routes, "/operation", &Descriptions::operations);
  add_catalog(routes, "/operator", &Descriptions::operators);
  add_catalog(routes, "/function", &Descriptions::functions, &Inventory::functions);
  add_catalog(routes, "/exec/procedure", nullptr, &Inventory::procedures);
  return routes;
}

}  // namespace

const WorkbenchRoute* route_at(std::string_view path) {
  static const std::vector<WorkbenchRoute> routes = all_routes();
  const auto found = std::ranges::find(routes, path, &WorkbenchRoute::path);
  return found == routes.end() ? nullptr : &*found;
}

}  // namespace galley
