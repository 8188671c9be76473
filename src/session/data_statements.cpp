#include "session/data_statements.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/error.h"
#include "connectors/geometry_option.h"
#include "data/value_text.h"
#include "operations/partitioning.h"
#include "operations/selection.h"
#include "operations/sql_values.h"
#include "operations/storage.h"
#include "operations/unions.h"

#include "session/script_sql.h"
#include "tdl/resolver.h"

namespace galley {
namespace {

template <class Entry>
const Entry& look_up(tdl::Environment& environment, const Catalog<Entry>& catalog, std::string_view what,
                     const tdl::Name& written) {
  const std::string name = tdl::expand(environment, written);
  if (const Entry* entry = catalog.find(name)) return *entry;
  throw Error(Code::script, "there is no {} {}", what, name).at(written.span).hint(suggestion(name, catalog.names()));
}

void check_type(const Stream& stream, std::string_view taker, const std::vector<RecordType>& takes, const Span& span) {
  if (takes.empty() || std::ranges::contains(takes, stream.type)) return;
  const auto names = takes | std::views::transform([](RecordType type) { return type_name(type); }) |
                     std::views::join_with(std::string_view(" or ")) | std::ranges::to<std::string>();
  throw Error(Code::script, "{} takes {} records, but {} is {}", taker, names, stream.name, type_name(stream.type))
      .at(span);
}

/// For each name that a clause gives, the place of its port.
std::vector<std::size_t> ports_named(tdl::Environment& environment, const Operation& operation,
                                     const std::vector<Operation::Port>& ports, std::string_view clause,
                                     const std::vector<tdl::Name>& roles, const Span& span) {
  const auto names = ports | std::views::transform(&Operation::Port::name) | std::ranges::to<std::vector>();
  const auto all = names | std::views::join_with(std::string_view(", ")) | std::ranges::to<std::string>();
  std::vector<std::size_t> places;
  for (const tdl::Name& role : roles) {
    const std::string name = tdl::expand(environment, role);
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw Error(Code::script, "{} has no {} named {}: it has {}", operation.name, clause, name, all)
          .at(role.span)
          .hint(suggestion(name, names));
    }
    places.push_back(static_cast<std::size_t>(found - names.begin()));
  }
  for (std::size_t place = 0; place < ports.size(); ++place) {
    if (ports[place].is_optional || std::ranges::contains(places, place)) continue;
    throw Error(Code::script, "{} needs the {} named {}", operation.name, clause, names[place])
        .at(span)
        .hint(formatted("write {} {} {} name; its names are {}", clause, names[place],
                        clause == "INPUT" ? "FROM" : "INTO", all));
  }
  return places;
}

Number number_for(std::string_view what, const Value& value, const Span& span) {
  if (const std::optional<Number> number = number_of(value)) return *number;
  throw Error(Code::script, "{} must be a number, not {}", what, shown(value)).at(span);
}

Keying keying_of(tdl::Create::Keying written) {
  using enum tdl::Create::Keying;
  return written == source ? Keying::source : written == random ? Keying::random : Keying::hashcode;
}

/// The results of a statement. They get their names together, so that none is a source of the same statement.
class Results {
 public:
  void add(std::vector<std::string> names, std::vector<Stream> streams) {
    names_.append_range(std::move(names));
    streams_.append_range(std::move(streams));
  }

  void publish(DataSets& data_sets) {
    for (const auto& [name, stream] : std::views::zip(names_, streams_)) {
      data_sets.check_is_new(name, {});
      data_sets.put(name, std::move(stream));
    }
  }

 private:
  std::vector<std::string> names_;
  std::vector<Stream> streams_;
};

}  // namespace

DataStatements::DataStatements(tdl::Environment& environment, const Definitions& definitions, Engine& engine,
                               std::optional<ExplainOptions> explain)
    : environment_(environment),
      definitions_(definitions),
      engine_(engine),
      console_(environment.console()),
      explain_(explain),
      data_sets_(environment),
      metrics_([this](const Rel& plan) { return collect(plan, "ANALYZE"); }) {
  data_sets_.put("_metrics", metrics_.summary());
}

void DataStatements::execute(const tdl::Create& create) {
  const std::string name = tdl::expand(environment_, create.stream.name);
  const InputAdapter& adapter =
      look_up(environment_, environment_.registry().inputs, "input adapter", create.adapter.name);
  const Lists lists = lists_of(create.attributes);
  const std::optional<RecordType> listed_type = lists.point     ? std::optional(RecordType::point)
                                                : lists.polygon ? std::optional(RecordType::polygon)
                                                : lists.track   ? std::optional(RecordType::track)
                                                                : std::nullopt;
  SourceHandle handle{.literal_path = create.stream.wildcard,
                      .options = options_for(adapter.name, adapter.options, create.adapter),
                      .columns = listed_type && takes_geometry_lists(adapter) ? lists.top(*listed_type) : lists.value,
                      .listed_type = listed_type,
                      .partitions = create.partitions ? partition_count(*create.partitions) : 1,
                      .by_source = create.keying == tdl::Create::Keying::source};
  const std::string path = text_of(tdl::loose_value(environment_, create.path));
  for (const auto& part :
       create.stream.wildcard ? adapter.list_data_sets(path) : std::vector{InputAdapter::Part{"", path}}) {
    const std::string full_name = create.stream.wildcard ? name + "/" + part.name : name;
    data_sets_.check_is_new(full_name, create.stream.name.span);
    handle.path = part.path;
    std::shared_ptr<const Source> source;
    try {
      source = adapter.open(handle, console_);
    } catch (Error& error) {
      error.hint(has_skipped_a_copy_ ? "explain writes nothing, so what an earlier COPY would write is not there" : "");
      throw;
    }
    engine_.protect(source);
    data_sets_.put(full_name, load(full_name, adapter, handle, source, keying_of(create.keying), console_));
  }
}

void DataStatements::execute(const tdl::CreateAs& create) {
  const std::string name = tdl::expand(environment_, create.name);
  data_sets_.check_is_new(name, create.name.span);
  ScriptSql names(environment_, data_sets_, engine_);
  data_sets_.put(name, stream_of_query(sql::bind(*create.query, names)));
}

void DataStatements::execute(const tdl::Copy& copy) {
  const OutputAdapter& adapter =
      look_up(environment_, environment_.registry().outputs, "output adapter", copy.adapter.name);
  const Options options = options_for(adapter.name, adapter.options, copy.adapter);
  const Lists lists = lists_of(copy.attributes);
  const Value path = tdl::loose_value(environment_, copy.path);
  if (path.is_null()) throw Error(Code::script, "the path is NULL").at(copy.path.span).hint("is a variable not set?");

  std::vector<Stream> streams;
  for (const tdl::Scope& scope : copy.sources) {
    for (Stream& stream : data_sets_.read(scope)) {
      check_type(stream, adapter.name, adapter.takes, scope.span);
      if (std::erase_if(streams, [&](const Stream& earlier) { return earlier.name == stream.name; }) > 0) {
        console_.warn(formatted("{}: this COPY writes {} more than once, and only the last stays", scope.span.place(),
                                stream.name));
      }
      streams.push_back(std::move(stream));
    }
  }
  std::vector<Output> outputs;
  for (const Stream& stream : streams) {
    const Rel plan = rows_to_write(stream, lists.top(stream.type).value_or(stream.declared), adapter);
    SinkHandle handle{text_of(path), stream.name, options, stream.type, {}, stream.partitions};
    for (const Column& column : plan->columns | std::views::take(plan->columns.size() - 1)) {
      handle.columns.push_back({column.name, column.type});
    }
    const std::string title =
        formatted("COPY {} {} INTO {}, in {} partition(s)", stream.name, adapter.name, handle.path, stream.partitions);
    std::shared_ptr<const Sink> sink = adapter.open(handle);
    if (explain_) {
      console_.print(formatted("{}\n{}", title, engine_.explain(plan, *explain_).text));
    } else {
      outputs.push_back({engine_.prepare(plan), std::move(sink), stream.partitions});
    }
  }
  has_skipped_a_copy_ = explain_.has_value();
  if (!explain_) engine_.write(outputs);
}

void DataStatements::execute(const tdl::Alter& alter) {
  std::vector<Stream> streams = data_sets_.read(alter.source);
  const std::vector<std::string> names =
      alter.into ? data_sets_.new_names(alter.source, streams, *alter.into)
                 : streams | std::views::transform(&Stream::name) | std::ranges::to<std::vector>();
  for (const auto& [name, stream] : std::views::zip(names, streams)) {
    if (name == "dual" || name.starts_with("_metrics")) {
      throw Error(Code::script, "the result of ALTER cannot be named {}", name).hint("give it another name with INTO");
    }
    change(stream, alter.changes);
  }
  for (const auto& [name, stream] : std::views::zip(names, streams)) data_sets_.put(name, std::move(stream));
}

void DataStatements::execute(const tdl::Select& select) {
  if (select.query.from.size() != select.into.size()) {
    throw Error(Code::script, "each FROM needs an INTO, but there are {} FROM and {} INTO", select.query.from.size(),
                select.into.size())
        .hint(select.query.from.empty() ? "is FROM misspelt?" : "");
  }
  Results results;
  for (const auto& [from, into] : std::views::zip(select.query.from, select.into)) {
    std::vector<Stream> streams = data_sets_.read(from);
    std::vector<std::string> names = data_sets_.new_names(from, streams, into);
    for (Stream& stream : streams) this->select(stream, select.query);
    results.add(std::move(names), std::move(streams));
  }
  results.publish(data_sets_);
}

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
      continue;
    }
    if (!input.roles.empty() || !output.roles.empty()) {
      throw Error(Code::script, "{} does not name its inputs and outputs", operation.name)
          .at(input.roles.empty() ? output.span : input.span);
    }
    if (input.scopes.size() != output.streams.size()) {
      throw Error(Code::script, "{} has {} input(s), but {} output(s)", operation.name, input.scopes.size(),
                  output.streams.size())
          .at(output.span);
    }
    Results results;
    for (const auto& [from, into] : std::views::zip(input.scopes, output.streams)) {
      std::vector<Stream> streams = data_sets_.read(from);
      std::vector<std::string> names = data_sets_.new_names(from, streams, into);
      for (Stream& stream : streams) {
        check_type(stream, operation.name, operation.takes, from.span);
        operation.apply(stream, call_of(operation, call.verb));
      }
      results.add(std::move(names), std::move(streams));
    }
    results.publish(data_sets_);
  }
}

void DataStatements::call_with_ports(const Operation& operation, const tdl::Verb& verb, const tdl::Call::Input& input,
                                     const tdl::Call::Output& output) {
  Operation::Inputs inputs(operation.inputs.size());
  for (const auto& [port, scope] : std::views::zip(
           ports_named(environment_, operation, operation.inputs, "INPUT", input.roles, input.span), input.scopes)) {
    inputs[port] = data_sets_.read(scope).front();
    check_type(*inputs[port], formatted("the input {} of {}", operation.inputs[port].name, operation.name),
               operation.inputs[port].takes, scope.span);
  }
  if (operation.outputs.empty() &&
      (!output.roles.empty() || output.streams.size() != 1 || output.streams.front().wildcard)) {
    throw Error(Code::script, "{} has one output, and does not name it", operation.name).at(output.span);
  }
  const std::vector<std::size_t> ports =
      operation.outputs.empty()
          ? std::vector<std::size_t>{0}
          : ports_named(environment_, operation, operation.outputs, "OUTPUT", output.roles, output.span);
  const std::vector<Stream> streams = operation.combine(std::move(inputs), call_of(operation, verb));
  Results results;
  for (const auto& [port, into] : std::views::zip(ports, output.streams))
    results.add({tdl::expand(environment_, into.name)}, {streams[port]});
  results.publish(data_sets_);
}

void DataStatements::execute(const tdl::Analyze& analyze) {
  const std::string counter = analyze.key ? analyze.key->text : "REC_KEY()";
  for (Stream& stream : data_sets_.find(analyze.stream)) {
    const ExprPtr value = analyze.key ? per_record(stream, *analyze.key) : reference(stream.key);
    metrics_.analyze(stream, value, counter);
    if (analyze.by_partition)
      data_sets_.put("_metrics_" + stream.name, metrics_.analyze_partitions(stream, value, counter));
  }
  data_sets_.put("_metrics", metrics_.summary());
}

Value DataStatements::values_of(const tdl::Query& query) {
  Stream stream = data_sets_.read(query.from.front()).front();
  stream.set_attributes(RecordType::columnar, filter(stream, query));
  stream.key = stream.define("key", constant(Value(0)));
  narrow(stream, query);
  stream.order_by_partition();
  const Column item = stream.define("item", as_tdl_value(reference(stream.attributes->front().column)));
  std::vector<Value> values;
  for (const Batch& batch : collect(galley::select(stream.plan, {item}), "Subquery")) {
    for (std::size_t row = 0; row < batch.rows; ++row)
      values.push_back(DeepCopier().copy(batch.columns[0].borrow(row)));
  }
  return Value::array(std::move(values));
}

std::vector<Argument> DataStatements::arguments_of(const tdl::Verb& verb) {
  std::vector<Argument> arguments;
  arguments.reserve(verb.arguments.size());
  for (const auto& [name, value] : verb.arguments) {
    arguments.push_back({tdl::expand(environment_, name), tdl::parameter_value(environment_, value), name.span});
  }
  return arguments;
}

Options DataStatements::options_for(const std::string& owner, const std::vector<OptionSpec>& specs,
                                    const tdl::Verb& verb) {
  try {
    return {owner, specs, arguments_of(verb), console_};
  } catch (Error& error) {
    error.at(verb.name.span);
    throw;
  }
}

Operation::Call DataStatements::call_of(const Operation& operation, const tdl::Verb& verb, const Lists& lists) {
  return {options_for(operation.name, operation.options, verb), lists, verb.name.span, &console_};
}

Lists DataStatements::lists_of(const std::vector<tdl::AttributeList>& lists) {
  Lists last;
  const std::array by_level{&last.value, &last.point, &last.polygon, &last.track, &last.segment};
  for (const tdl::AttributeList& list : lists) {
    std::vector<std::string> names;
    names.reserve(list.names.size());
    for (const tdl::Name& name : list.names) names.push_back(tdl::expand(environment_, name));
    if (list.variable) {
      const std::string variable = tdl::expand(environment_, *list.variable);
      const Value value = tdl::loose_value(
          environment_, {.pieces = {{tdl::Piece::Variable{list.variable->text}, list.variable->span}}});
      if (value.is_null())
        throw Error(Code::script, "the list of attributes ${} is not set", variable).at(list.variable->span);
      for (const Value& name : elements_of(value)) names.push_back(text_of(name));
    }
    *by_level[std::to_underlying(list.level)] = std::move(names);
  }
  return last;
}

std::int32_t DataStatements::partition_count(const tdl::Expression& count) {
  const Value value = tdl::loose_value(environment_, count);
  const std::int64_t number = number_for("a count of partitions", value, count.span).to_long();
  if (number >= 1 && number <= max_partitions) return static_cast<std::int32_t>(number);
  throw Error(Code::script, "a count of partitions must be from 1 to {}, not {}", max_partitions, shown(value))
      .at(count.span);
}

void DataStatements::change(Stream& stream, const std::vector<tdl::Change>& changes) {
  bool has_new_key = false;
  for (const tdl::Change& change : changes) {
    std::visit(Overloaded{
                   [&](const tdl::Change::Transform& step) {
                     transform(stream, step.verb.value_or(tdl::Verb{{"passthru", change.span}, {}}),
                               lists_of(step.attributes));
                   },
                   [&](const tdl::Change::Key& step) {
                     stream.key = stream.define("key", per_record(stream, step.key));
                     has_new_key = stream.has_own_key = true;
                   },
                   [&](const tdl::Change::Partition& step) {
                     (has_new_key ? place_by_key : spread)(
                         stream, step.count ? partition_count(*step.count) : stream.partitions);
                   },
               },
               change.node);
    stream.trim();
  }
}

void DataStatements::transform(Stream& stream, const tdl::Verb& verb, const Lists& lists) {
  const Span& span = verb.name.span;
  const std::string name = tdl::expand(environment_, verb.name);
  if (const auto* defined = definitions_.transforms.find(name)) {
    try {
      return (*defined)->apply(environment_, stream, arguments_of(verb), lists);
    } catch (Error& error) {
      error.at(span);
      throw;
    }
  }
  if (!is_operation(name)) {
    std::vector<std::string> names = operations_.names();
    names.append_range(definitions_.transforms.names());
    throw Error(Code::script, "there is no transform {}", name).at(span).hint(suggestion(name, names));
  }
  const Operation& operation = *operations_.find(name);
  if (operation.use == Operation::Use::call) {
    throw Error(Code::script, "{} is an operation, and no transform", name)
        .at(span)
        .hint(formatted("write CALL {} INPUT … OUTPUT …", name));
  }
  check_type(stream, operation.name, operation.takes, span);
  if (operation.needs_list && !lists.value) {
    throw Error(Code::script, "{} needs a list of columns", operation.name).at(span).hint("add VALUE (a, b) after it");
  }
  operation.apply(stream, call_of(operation, verb, lists));
}

ExprPtr DataStatements::per_record(Stream& stream, const tdl::Expression& expression) {
  const tdl::PerRecord work{.values = {{"value", tdl::resolve(environment_, expression, tdl::Context::record)}}};
  return tdl::compute(environment_, stream, work, expression.span).front().expr;
}

std::vector<NamedExpr> DataStatements::filter(Stream& stream, const tdl::Query& query) {
  tdl::PerRecord work;
  if (query.where) work.condition = tdl::resolve(environment_, query.where->condition, tdl::Context::record);
  for (const auto& [value, level, alias] : query.items) {
    tdl::Term term = tdl::resolve(environment_, value, tdl::Context::record);
    std::string name = alias ? tdl::expand(environment_, *alias) : value.is_lone_name ? term.name : value.text;
    work.values.emplace_back(std::move(name), std::move(term));
  }
  std::vector<NamedExpr> items = tdl::compute(environment_, stream, work, query.from.front().span);
  for (const auto& [item, term] : std::views::zip(items, work.values | std::views::values)) {
    if (term.form != tdl::Term::Form::attribute) continue;
    if (const ExprPtr typed = stream.typed_attribute(term.name); typed->type.sql) item.expr = typed;
  }
  return items;
}

void DataStatements::narrow(Stream& stream, const tdl::Query& query) {
  if (query.distinct) keep_distinct(stream);
  if (!query.limit) return;
  const Span& span = query.limit->amount.span;
  const Value value = tdl::loose_value(environment_, query.limit->amount);
  const Number amount = number_for("LIMIT", value, span);
  if (query.limit->percent && amount.to_double() > 0 && amount.to_double() <= 100)
    return keep_share(stream, amount.to_double() / 100);
  if (!query.limit->percent && amount.to_long() >= 1)
    return keep_sample(stream, static_cast<std::uint64_t>(amount.to_long()));
  throw Error(Code::script, "LIMIT must be {}, not {}",
              query.limit->percent ? "above 0% and at most 100%" : "at least 1", shown(value))
      .at(span);
}

void DataStatements::select(Stream& stream, const tdl::Query& query) {
  const std::vector<NamedExpr> items = filter(stream, query);
  if (!items.empty() && stream.type != RecordType::plain_text) {
    stream.set_attributes(stream.type, items);
    stream.declared.clear();
    for (const auto& [written, item] : std::views::zip(query.items, items)) {
      if (written.level.value_or(tdl::Level::value) == tdl::Level::value) stream.declared.push_back(item.name);
    }
  }
  stream.placed_by_key &= items.empty() && !query.where;
  narrow(stream, query);
}

std::vector<Batch> DataStatements::collect(const Rel& plan, std::string_view title) {
  if (!explain_) return engine_.collect(engine_.prepare(plan, true));
  const auto [prepared, text] = engine_.explain(plan, {.memo = explain_->memo}, true);
  console_.print(formatted("{}\n{}", title, text));
  return engine_.collect(prepared);
}

}  // namespace galley
