#include "session/data_statements.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/error.h"
#include "base/secrets.h"
#include "connectors/geometry_option.h"
#include "connectors/partition_input.h"
#include "data/value_text.h"
#include "operations/attribute_checks.h"
#include "operations/partitioning.h"
#include "operations/storage.h"
#include "session/rejects.h"
#include "session/script_sql.h"
#include "session/sought_shard.h"
#include "session/statement_checks.h"
#include "tdl/resolver.h"

namespace galley {
namespace {

Keying keying_of(tdl::Create::Keying written) {
  using enum tdl::Create::Keying;
  return written == source ? Keying::source : written == random ? Keying::random : Keying::hashcode;
}

}  // namespace

std::optional<NameList>& list_at(Lists& lists, tdl::Level level) {
  return *std::array{&lists.value, &lists.point, &lists.polygon, &lists.track,
                     &lists.segment}[std::to_underlying(level)];
}

DataStatements::DataStatements(tdl::Environment& environment, const Definitions& definitions, Engine& engine,
                               std::optional<ExplainOptions> explain)
    : environment_(environment),
      definitions_(definitions),
      engine_(engine),
      console_(environment.console()),
      explain_(explain),
      data_sets_(environment),
      metrics_([this](const Rel& plan) { return collect(plan, "ANALYZE"); }) {
  data_sets_.renew_metrics([this] { return metrics_.summary(); });
}

SourceHandle DataStatements::handle_for(const InputAdapter& adapter, const tdl::Create& create) {
  if (create.stream.wildcard && !adapter.list_data_sets) {
    throw Error(Code::script, "{} cannot make several data sets with a wildcard", adapter.name)
        .at(create.adapter.name.span);
  }
  const Lists lists = lists_of(create.attributes);
  const std::optional<RecordType> listed_type = lists.point     ? std::optional(RecordType::point)
                                                : lists.polygon ? std::optional(RecordType::polygon)
                                                : lists.track   ? std::optional(RecordType::track)
                                                                : std::nullopt;
  return {.literal_path = create.stream.wildcard,
          .options = options_for(adapter.name, adapter.options, create.adapter),
          .columns = listed_type && takes_geometry_lists(adapter) ? lists.top(*listed_type) : lists.value,
          .listed_type = listed_type,
          .partitions = create.partitions ? partition_count(*create.partitions) : 1,
          .by_source = create.keying == tdl::Create::Keying::source};
}

void DataStatements::execute(const tdl::Create& create) {
  const InputAdapter& adapter =
      look_up(environment_, environment_.registry().inputs, "input adapter", create.adapter.name);
  SourceHandle handle = handle_for(adapter, create);
  seek_words_of(create.stream.name.span, adapter, handle);
  seek_shard_after(create.stream.name.span, handle,
                   [&](const std::string& variable) { return environment_.variable(*environment_.scope(), variable); });
  const std::string path = text_of(tdl::loose_value(environment_, create.path));
  only_checks_ ? open_or_stand_in(create, adapter, handle, path)
               : open_inputs(create, adapter, std::move(handle), path);
}

void DataStatements::open_inputs(const tdl::Create& create, const InputAdapter& adapter, SourceHandle handle,
                                 const std::string& path) {
  const std::string name = tdl::expand(environment_, create.stream.name);
  for (const auto& part : create.stream.wildcard ? adapter.list_data_sets(path, handle.options)
                                                 : std::vector{InputAdapter::Part{"", path}}) {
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
    histories_[full_name] = {.key_expression =
                                 std::array{"HASHCODE", "SOURCE", "RANDOM"}[std::to_underlying(create.keying)]};
    histories_.add({full_name, "CREATED", adapter.name, {without_secrets(part.path)}});

    std::optional<Rejects> rejects = Rejects::of(*source, adapter, handle);
    if (!rejects) continue;
    rejects->add_to_name(full_name.substr(name.size()));
    if (rejects->name()) data_sets_.check_is_new(*rejects->name(), create.adapter.name.span);
    if (!explain_ && !only_checks_) rejects->count(full_name, engine_, console_);
    engine_.protect(rejects->source());
    if (!rejects->name()) continue;
    data_sets_.put(*rejects->name(), stream_of_query(rejects->plan()));
    histories_.add({*rejects->name(), "CREATED", adapter.name, {without_secrets(part.path)}});
  }
}

void DataStatements::execute(const tdl::CreateAs& create) {
  const std::string name = tdl::expand(environment_, create.name);
  data_sets_.check_is_new(name, create.name.span);
  ScriptSql names(environment_, data_sets_, engine_, create.name.span);
  data_sets_.put(name, stream_of_query(sql::bind(*create.query, names)));
  histories_.derive({name, "GENERATED", "SQL", names.data_sets_read()});
  histories_[name].key_expression = "HASHCODE";
}

void DataStatements::execute(const tdl::Copy& copy) {
  const OutputAdapter& adapter =
      look_up(environment_, environment_.registry().outputs, "output adapter", copy.adapter.name);
  const Options options = options_for(adapter.name, adapter.options, copy.adapter);
  const Lists lists = lists_of(copy.attributes);
  const Value path = tdl::loose_value(environment_, copy.path);
  if (path.is_null() && !only_checks_)
    throw Error(Code::script, "the path is NULL").at(copy.path.span).hint("is a variable not set?");

  std::vector<Stream> streams;
  for (const tdl::Scope& scope : copy.sources) {
    for (Stream& stream : data_sets_.read(scope)) {
      check_writable(stream, adapter, environment_.registry().outputs, scope.span);
      if (std::erase_if(streams, [&](const Stream& earlier) { return earlier.name == stream.name; }) > 0) {
        console_.warn(formatted("{}: this COPY writes {} more than once, and only the last stays", scope.span.place(),
                                stream.name));
      }
      streams.push_back(std::move(stream));
    }
  }
  std::vector<Output> outputs;
  for (const Stream& stream : streams) {
    const NameList names = lists.top(stream.type).value_or(stream.declared);
    Stream written = minding_radius(stream, names, console_);
    check_listed(written, names, copy.adapter.name.span, console_);
    const Rel plan = rows_to_write(std::move(written), names, adapter);
    SinkHandle handle{text_of(path), stream.name, options, stream.type, {}, stream.partitions};
    for (const Column& column : plan->columns | std::views::take(plan->columns.size() - 1)) {
      handle.columns.push_back({column.name, column.type});
    }
    const std::string title = formatted("COPY {} {} INTO {}, in {} partition(s)", stream.name, adapter.name,
                                        without_secrets(handle.path), stream.partitions);
    Output& output = outputs.emplace_back(plan, adapter, std::move(handle));
    if (only_checks_) continue;
    explain_ ? console_.print(formatted("{}\n{}", title, engine_.explain(output, *explain_))) : engine_.prepare(output);
  }
  has_skipped_a_copy_ = explain_.has_value();
  if (only_checks_) unwritten_paths_.push_back(text_of(path));
  if (explain_ || only_checks_) return;
  engine_.write(outputs);
  for (const Stream& stream : streams) {
    if (!data_sets_.has(stream.name)) continue;
    ++histories_[stream.name].usages;
    histories_.add({stream.name, "COPIED", adapter.name, {without_secrets(text_of(path))}});
  }
}

void DataStatements::execute(const tdl::Alter& alter) {
  std::vector<Stream> streams = data_sets_.read(alter.source);
  const std::vector<std::string> names =
      alter.into ? data_sets_.new_names(alter.source, streams, *alter.into)
                 : streams | std::views::transform(&Stream::name) | std::ranges::to<std::vector>();
  std::vector<std::vector<std::string>> ancestors;
  for (const auto& [name, stream] : std::views::zip(names, streams)) {
    ancestors.push_back(data_sets_.ancestors_of(stream, alter.source));
    if (name == "dual" || name.starts_with("_metrics")) {
      throw Error(Code::script, "the result of ALTER cannot be named {}", name).hint("give it another name with INTO");
    }
    change(stream, alter.changes);
  }
  for (const auto& [name, stream, sources] : std::views::zip(names, streams, ancestors)) {
    data_sets_.put(name, std::move(stream));
    if (alter.into) histories_[name] = histories_.inherited_from(sources);
    add_to_history(name, alter.changes);
  }
}

void DataStatements::add_to_history(const std::string& name, const std::vector<tdl::Change>& changes) {
  for (const tdl::Change& change : changes) {
    if (const auto* step = std::get_if<tdl::Change::Transform>(&change.node)) {
      const std::string verb = step->verb ? step->verb->name.text : "passthru";
      histories_.add({name, verb == "passthru" ? "PASSEDTHRU" : "TRANSFORMED", verb});
    } else {
      const auto* key = std::get_if<tdl::Change::Key>(&change.node);
      if (key) histories_[name].key_expression = key->key.text;
      histories_.add({name, "ALTERED", key ? "KEY" : "PARTITION"});
    }
  }
}

void DataStatements::execute(const tdl::Analyze& analyze) {
  const std::string counter = analyze.key ? analyze.key->text : "REC_KEY()";
  for (Stream& stream : data_sets_.find(analyze.stream)) {
    const ExprPtr value = analyze.key ? per_record(stream, *analyze.key) : reference(stream.key);
    metrics_.analyze(stream, value, counter);
    ++histories_[stream.name].usages;
    if (analyze.by_partition)
      data_sets_.put("_metrics_" + stream.name, metrics_.analyze_partitions(stream, value, counter));
  }
  data_sets_.renew_metrics([this] { return metrics_.summary(); });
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
    list_at(last, list.level) = std::move(names);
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
  tdl::PerRecord work{.values = {{"value", tdl::resolve(environment_, expression, tdl::Context::record)}}};
  tdl::respell_attributes(work.values[0].second, stream);
  return tdl::compute(environment_, stream, work, expression.span).front().expr;
}

std::vector<Batch> DataStatements::collect(const Rel& plan, std::string_view title) {
  if (only_checks_) return {};
  if (!explain_) return engine_.collect(engine_.prepare(plan, true));
  const auto [prepared, text] = engine_.explain(plan, {.memo = explain_->memo, .pictures = explain_->pictures}, true);
  console_.print(formatted("{}\n{}", title, text));
  return engine_.collect(prepared);
}

}  // namespace galley
