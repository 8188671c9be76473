#include "plugins/steps.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "operations/storage.h"
#include "operations/typed_calls.h"
#include "plan/extension.h"
#include "plugins/functions.h"
#include "plugins/options.h"
#include "plugins/row_gatherer.h"

namespace galley {
namespace {

auto prepared(const std::string& owner, const auto& declared, const Operation::Call& call) {
  using Work = std::remove_cvref_t<decltype(declared)>::Work;
  const GivenOptions<plugin::Options> options(call.options);
  try {
    return std::make_shared<const Work>(guarded(owner, [&] { return declared.prepare(options); }));
  } catch (Error& error) {
    error.at(call.span);
    throw;
  }
}

std::vector<NamedExpr> attributes_read(const Stream& stream, std::span<const plugin::Column> reads,
                                       const Operation::Call& call) {
  std::vector<NamedExpr> values;
  for (const auto& [name, type] : reads) {
    const ExprPtr value = stream.attribute(name, call.span);
    if (value->is_constant()) {
      call.console->warn(
          formatted("{}: no record of {} has the attribute {}, so it is NULL", call.span.place(), stream.name, name));
    }
    values.push_back({name, as_type(value, sql_type_of(type), call.span)});
  }
  return values;
}

void apply_transform(const std::string& owner, const plugin::Transform& declared, Stream& stream,
                     const Operation::Call& call) {
  const auto work = prepared(owner, declared, call);
  if (!work->apply) throw Error(Code::script, "{} gave work without `apply`", owner).at(call.span);
  const auto make_rows = [work](std::span<const Vector> arguments, std::size_t row, plugin::Rows& rows) {
    std::vector<plugin::Value> values;
    read_row(arguments, row, work->reads, values);
    work->apply(values, rows);
  };
  const std::vector<ExprPtr> arguments(
      std::from_range, attributes_read(stream, work->reads, call) | std::views::transform(&NamedExpr::expr));
  std::vector<NamedExpr> made;
  for (const Column& column :
       stream.generate(generator(owner, declared.name, work->gives, make_rows), arguments, call.span))
    made.push_back({column.name, reference(column)});
  if (stream.type == RecordType::plain_text) {
    stream.set_attributes(RecordType::columnar, {{"_value", stream.line()}});
    stream.declared = {"_value"};
  }
  stream.put_attributes(made);
  for (const NamedExpr& each : made) {
    if (!std::ranges::contains(stream.declared, each.name)) stream.declared.push_back(each.name);
  }
  if (const auto& listed = call.lists.top(stream.type)) stream.keep_attributes(*listed, call.span);
}

class OperationRun final : public ExtensionNode::Run {
 public:
  OperationRun(const std::string& owner, const plugin::Operation::Work& work)
      : owner_(owner), work_(work), pass_(guarded(owner, work.start)) {
    if (!pass_.add) throw Error(Code::script, "{} gave a pass without `add`", owner);
  }

  void add(std::size_t input, const Batch& rows, const ExtensionNode::Emit& emit) override {
    RowGatherer made = gatherer_for(emit);
    std::vector<plugin::Value> values;
    for (std::uint32_t row = 0; row < rows.rows; ++row) {
      read_row(rows.columns, row, work_.reads[input], values);
      made.call(row, [&] { pass_.add(input, values, made); });
    }
    made.flush();
  }

  void finish(const ExtensionNode::Emit& emit) override {
    RowGatherer made = gatherer_for(emit);
    if (pass_.finish) made.call({}, [&] { pass_.finish(made); });
    made.flush();
  }

 private:
  RowGatherer gatherer_for(const ExtensionNode::Emit& emit) const {
    return {owner_, work_.gives, default_batch_rows,
            [&emit](std::vector<Vector> columns, Rows sources) { emit({sources.size(), std::move(columns)}); }};
  }

  const std::string& owner_;
  const plugin::Operation::Work& work_;
  plugin::Operation::Pass pass_;
};

class OperationNode final : public ExtensionNode {
 public:
  OperationNode(std::string owner, std::string name, std::shared_ptr<const plugin::Operation::Work> work)
      : owner_(std::move(owner)), name_(std::move(name)), work_(std::move(work)) {}

  std::string description() const override { return "Operation " + name_; }
  std::unique_ptr<Run> start() const override { return std::make_unique<OperationRun>(owner_, *work_); }

 private:
  std::string owner_;
  std::string name_;
  std::shared_ptr<const plugin::Operation::Work> work_;
};

Stream combined(const std::string& owner, const plugin::Operation& declared, Operation::Inputs streams,
                const Operation::Call& call) {
  const auto work = prepared(owner, declared, call);
  if (!work->start) throw Error(Code::script, "{} gave work without `start`", owner).at(call.span);
  if (work->reads.size() != streams.size()) {
    throw Error(Code::script, "{} has {} input(s), but {} list(s) of what it reads", owner, streams.size(),
                work->reads.size())
        .at(call.span);
  }
  op::Extension step{std::make_shared<const OperationNode>(owner, declared.name, work)};
  for (const auto& [name, type] : fields_of(owner, work->gives)) step.outputs.push_back(new_column(name, type));
  std::vector<Rel> inputs;
  for (const auto& [stream, reads] : std::views::zip(streams, work->reads)) {
    if (!stream->in_partition_order || stream->group) stream->order_by_partition();
    const std::vector<Column> columns = stream->define(attributes_read(*stream, reads, call));
    step.reads.append_range(columns | std::views::transform(&Column::id));
    inputs.push_back(select(stream->plan, columns));
  }
  Stream result = stream_of_query(extension_over(std::move(step), std::move(inputs)));
  result.name = streams.front()->name;
  return result;
}

Operation operation_for(const std::string& owner, const auto& declared) {
  if (!declared.prepare) throw Error(Code::usage, "{} has no `prepare`", owner);
  return {.name = declared.name, .doc = declared.doc, .options = specs_of(declared.options)};
}

}  // namespace

Operation operation_of(const std::string& owner, const plugin::Transform& declared) {
  Operation operation = operation_for(owner, declared);
  operation.apply = std::bind_front(apply_transform, owner, declared);
  return operation;
}

Operation operation_of(const std::string& owner, const plugin::Operation& declared) {
  Operation operation = operation_for(owner, declared);
  operation.use = Operation::Use::call;
  for (const std::string& name : declared.inputs) operation.inputs.push_back({name});
  if (declared.inputs.empty()) {
    operation.apply = [=](Stream& stream, const Operation::Call& call) {
      stream = combined(owner, declared, {stream}, call);
    };
  } else {
    operation.combine = [=](Operation::Inputs streams, const Operation::Call& call) {
      return std::vector{combined(owner, declared, std::move(streams), call)};
    };
  }
  return operation;
}

}  // namespace galley
