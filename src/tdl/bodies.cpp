#include "tdl/bodies.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "functions/operators.h"
#include "functions/records.h"
#include "operations/coercions.h"
#include "plan/body_analysis.h"
#include "tdl/body_compiler.h"
#include "tdl/body_edits.h"
#include "tdl/resolver.h"

namespace galley::tdl {
namespace {

using Op = Instruction::Code;

/// The columns that a body yields, whose types are inferred like those of variables.
class Outputs {
 public:
  explicit Outputs(Inference& inference) : inference_(inference) {}

  void yield(const std::vector<Operand>& values) {
    slots_.resize(values.size());
    Instruction yield{.code = Op::yield};
    for (const auto& [slot, value] : std::views::zip(slots_, values)) {
      if (value.is_null()) {
        slot.nullable = true;
      } else {
        inference_.widen(slot, value.expr->type, 0);
      }
      yield.operands.push_back(inference_.code().evaluate(value.expr));
    }
    inference_.code().add(std::move(yield));
  }

  /// Forgets the types, for when the columns are to be others.
  void reset() {
    slots_.clear();
    inference_.note_change();
  }

  /// `count` of them, for a body that never yields.
  std::vector<Type> types(std::size_t count) const {
    std::vector<Type> types(count);
    for (std::size_t i = 0; i < slots_.size(); ++i)
      types[i] = {slots_[i].kind.value_or(Kind::boolean), slots_[i].nullable};
    return types;
  }

 private:
  Inference& inference_;
  std::vector<Slot> slots_;
};

/// Texts lie side by side until their rows are put in another order. After that, reading each is a cache miss.
void parse_numbers_now(Stream& stream, std::vector<NamedExpr>& inputs) {
  for (auto& [name, expr] : inputs) {
    if (expr->calls(kernels::number(Kind::string)) && !expr->may_fail) expr = reference(stream.define(name, expr));
  }
}

/// Adds the body to the stream's plan, and gives its output columns.
std::vector<Column> add_to_plan(Stream& stream, Body body, const std::vector<NamedExpr>& inputs,
                                const std::vector<std::string>& names, const std::vector<Type>& types,
                                bool keeps_columns) {
  op::Transform transform{.partition = stream.partition, .partitions = stream.partitions};
  for (const auto& [name, type] : std::views::zip(names, types)) {
    transform.outputs.push_back(new_column(name, type));
    body.outputs.push_back(type.kind);
  }
  std::vector<NamedExpr> loaded;
  for (const std::size_t place : keep_outputs(body, std::vector(names.size(), true))) loaded.push_back(inputs[place]);
  body.not_streaming = first_late_change(body);
  // What is held back is given out when the partition ends, so there must be one run for each partition.
  body.not_parallel = first_state(body).or_else([&] { return body.not_streaming; });
  if (body.not_parallel && stream.group) {
    parse_numbers_now(stream, loaded);
    stream.order_by_partition();
  }
  // Once each partition has a history of its own, their order can be told.
  if (body.not_parallel) stream.in_partition_order = stream.partitions <= 1;

  for (const Column& column : stream.define(loaded)) transform.inputs.push_back(column.id);
  if (stream.has_own_key) transform.key = stream.key.id;
  transform.salt = transform.outputs.front().id;
  transform.body = std::make_shared<const Body>(std::move(body));
  const std::vector<Column> outputs = transform.outputs;
  stream.apply(std::move(transform));
  if (!keeps_columns) {
    std::vector columns = outputs;
    columns.push_back(stream.partition);
    if (stream.group) columns.push_back(*stream.group);
    stream.plan = make_node(stream.plan->op, stream.plan->inputs, std::move(columns));
  }
  return outputs;
}

/// Writes the YIELDs of a transform: straight into a column for each attribute, if all of them give the same
/// attributes.
class Yielder {
 public:
  Yielder(BodyCompiler& compiler, RecordType into, Span span)
      : compiler_(compiler),
        inference_(compiler.inference()),
        into_(into),
        span_(std::move(span)),
        outputs_(inference_) {}

  void yield(const Operand& key, const Operand& record) {
    std::vector values{key};
    if (record.is_null() && into_ != RecordType::plain_text) return fail_if_null(record);
    if (!is_boxed_ && !add_attributes(record, values)) {
      is_boxed_ = true;
      outputs_.reset();
    }
    if (is_boxed_) {
      ExprPtr whole = widened(inference_.built(record).expr, Kind::any);
      // The text of an array is taken now, but a record may still be changed.
      if (into_ == RecordType::plain_text)
        whole = call(kernels::to_plain_text(), {widened(or_else(whole, constant(Value("null"))), Kind::any)});
      values = {key, inference_.of(whole)};
    }
    outputs_.yield(values);
  }

  void finish(Stream& stream, Body body) const {
    std::vector<std::string> names{"key"};
    names.append_range(is_boxed_ ? std::vector<std::string>{"record"}
                                 : names_.value_or(std::vector<std::string>{"_value"}));
    const std::vector<Column> columns =
        add_to_plan(stream, std::move(body), compiler_.input().inputs(), names, outputs_.types(names.size()), false);
    stream.key = columns.front();
    stream.has_own_key = false;
    std::vector<NamedExpr> attributes;
    for (const Column& column : columns | std::views::drop(1)) attributes.push_back({column.name, reference(column)});
    if (into_ == RecordType::plain_text) return stream.set_line(as_word(attributes.front().expr));
    if (!is_boxed_) return stream.set_attributes(into_, names_ ? attributes : std::vector<NamedExpr>());
    stream.set_record(into_, call(kernels::as_record(tag()), {widened(attributes.front().expr, Kind::any)}, span_));
  }

 private:
  Value::Tag tag() const { return into_ == RecordType::structured ? Value::Tag::structured : Value::Tag::columnar; }

  void fail_if_null(const Operand& record) {
    compiler_.fail_if_null(record, [&](const ExprPtr& null) { return call(kernels::as_record(tag()), {null}); });
  }

  /// False if the record has to be built.
  bool add_attributes(const Operand& record, std::vector<Operand>& values) {
    BodyInput& input = compiler_.input();
    const Stream& source = input.stream();
    const bool is_fetched = record.shape && record.shape->form == Shape::Form::fetched;
    if (into_ == RecordType::plain_text) {
      ExprPtr line;
      if (is_fetched && source.type == into_) {
        line = input.field(record, "_value", {}).expr;
        if (line->is_column()) line = BodyBuilder::read(line->column, {Kind::string, true});
      } else {
        line = inference_.built(record).expr;
        if (line->type.kind == Kind::any && !line->is_constant() && inference_.code().body().mutates &&
            (record.sites & unknown_site) != 0)
          return false;
      }
      values.push_back(inference_.of(as_word(line)));
      return true;
    }
    if (!record.shape || record.shape->form == Shape::Form::array) return false;
    std::vector<std::string> names = record.shape->names;
    if (is_fetched) {
      if (source.type != into_ || !source.attributes || source.record) return false;
      names = *source.attributes | std::views::transform(&Stream::Attribute::name) | std::ranges::to<std::vector>();
      const auto is_plain = [](const std::string& name) { return name.find_first_of(".[]") == std::string::npos; };
      if (into_ == RecordType::structured && !std::ranges::all_of(names, is_plain)) return false;
    }
    if (names_.value_or(names) != names) return false;
    names_ = names;
    fail_if_null(record);
    for (const std::string& name : names) {
      values.push_back(is_fetched                     ? input.field(record, name, {})
                       : record.fields.contains(name) ? record.fields.at(name)
                                                      : Inference::null());
    }
    return true;
  }

  BodyCompiler& compiler_;
  Inference& inference_;
  RecordType into_;
  Span span_;
  Outputs outputs_;
  std::optional<std::vector<std::string>> names_;
  bool is_boxed_ = false;
};

}  // namespace

Value call_function(Environment& environment, const Term& call, const std::vector<Value>& arguments) {
  BodyCompiler compiler(environment, nullptr, call.routine->assigned, call.routine->mutates);
  Inference& inference = compiler.inference();
  Body body = compiler.compile([&] {
    compiler.code().span = call.span;
    std::vector<Operand> operands;
    operands.reserve(arguments.size());
    for (const Value& argument : arguments) operands.push_back(inference.given(argument));
    Instruction yield{.code = Op::yield};
    yield.operands.push_back(
        compiler.code().evaluate(inference.built(compiler.lower_call(*call.routine, operands, call.span)).expr));
    for (const BodyScopes::Global& global : compiler.scopes().globals()) {
      yield.operands.push_back(compiler.code().evaluate(inference.read(*global.slot, false).expr));
    }
    compiler.code().body().outputs.assign(yield.operands.size(), Kind::any);
    compiler.code().add(std::move(yield));
    compiler.code().add({.code = Op::stop});
  });
  keep_outputs(body, std::vector(body.outputs.size(), true));
  const std::vector<Value> results = environment.evaluate(std::move(body));
  for (const auto& [global, value] : std::views::zip(compiler.scopes().globals(), results | std::views::drop(1))) {
    global.owner->assign(global.name, value);
  }
  return results.front();
}

std::vector<NamedExpr> compute_row_by_row(Environment& environment, Stream& stream, const PerRecord& work,
                                          const Span& span) {
  std::set<std::string> assigned;
  bool mutates = false;
  std::vector<std::string> names;
  names.append_range(work.values | std::views::keys);
  const auto look_at = [&](const Term& term) {
    add_assigned(term, assigned);
    mutates |= term.mutates;
  };
  if (work.condition) look_at(*work.condition);
  std::ranges::for_each(work.values | std::views::values, look_at);
  names.emplace_back("record");

  const Stream source = stream;
  BodyCompiler compiler(environment, &source, std::move(assigned), mutates);
  Inference& inference = compiler.inference();
  Outputs outputs(inference);
  bool yields_record = false;
  Body body = compiler.compile([&] {
    BodyBuilder& code = compiler.code();
    code.span = span;
    compiler.scopes().open(environment.scope().get());
    Slot& not_found = inference.next_slot();
    compiler.input().fetch(not_found, nullptr, nullptr);
    const std::optional<std::uint32_t> found = code.jump_unless(inference.read(not_found, true).expr);
    code.add({.code = Op::stop});
    code.land(found);
    const auto dropped = work.condition
                             ? code.jump_unless(as_truth(inference.built(compiler.lower(*work.condition)).expr))
                             : std::nullopt;
    std::vector<Operand> values;
    for (const Term& term : work.values | std::views::values)
      values.push_back(compiler.scopes().settled(inference.built(compiler.lower(term))));
    // A record that was built may have been changed.
    yields_record = mutates && !compiler.input().record().shape;
    values.push_back(yields_record ? compiler.input().record() : Inference::null());
    for (Operand& value : values) {
      // The next record may change what this one was given.
      if (mutates && value.expr->type.kind == Kind::any) value = inference.of(call(kernels::deep_copy(), {value.expr}));
    }
    outputs.yield(values);
    code.land(dropped);
    code.add({.code = Op::repeat});
    compiler.scopes().close();
  });
  body.title = "Row by row";
  std::vector<Column> columns =
      add_to_plan(stream, std::move(body), compiler.input().inputs(), names, outputs.types(names.size()), true);
  if (yields_record && stream.type == RecordType::plain_text) {
    stream.set_line(as_word(reference(columns.back())));
  } else if (yields_record) {
    stream.set_record(stream.type, reference(columns.back()));
  }
  columns.pop_back();
  return columns |
         std::views::transform([](const Column& column) { return NamedExpr{column.name, reference(column)}; }) |
         std::ranges::to<std::vector>();
}

void apply_transform(Environment& environment, Stream& stream, const Routine& written, RecordType into,
                     const std::vector<std::pair<std::string, Value>>& variables) {
  const Stream source = stream;
  const Routine transform = with_edits_in_variables(environment, written, source, into, variables).value_or(written);
  BodyCompiler compiler(environment, &source, transform.assigned, transform.mutates);
  Yielder yielder(compiler, into, transform.span);
  const ScopeNames names = names_in(transform.body);
  Body body = compiler.compile([&] {
    BodyScopes& scopes = compiler.scopes();
    BodyBuilder& code = compiler.code();
    code.span = transform.span;
    scopes.open(transform.scope.get());
    scopes.bind("PARTITION", {BodyBuilder::read(code.body().partition, {Kind::int32, false})}, names);
    if (!names.fetched.contains("NOTFOUND")) scopes.bind("NOTFOUND", Inference::null(), names);
    for (const auto& [name, value] : variables) scopes.bind(name, scopes.given(value), names);
    scopes.declare(names, true);
    const std::uint32_t start = code.here();
    compiler.lower_pass(transform.body, [&](const Operand& key, const Operand& record) { yielder.yield(key, record); });
    code.add({.code = Op::repeat, .target = start, .span = transform.span});
    scopes.close();
  });
  body.title = "Transform " + transform.name;
  if (!can_stop(body)) {
    environment.console().warn(
        formatted("{}: the transform {} has no RETURN that can be reached, so it never ends; "
                  "add IF $NOTFOUND THEN RETURN; END; after its FETCH",
                  transform.span.place(), transform.name));
  }
  yielder.finish(stream, std::move(body));
  stream.placed_by_key = false;
}

}  // namespace galley::tdl
