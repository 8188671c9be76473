#include "plugins/steps.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "base/error.h"
#include "data/recipes.h"
#include "operations/attribute_checks.h"
#include "operations/storage.h"
#include "operations/typed_calls.h"
#include "plan/extension.h"
#include "plugins/functions.h"
#include "plugins/options.h"
#include "plugins/row_gatherer.h"

namespace galley {
namespace {

/// The tasks of an executor run side by side, but a `prepare` need not be safe for threads.
std::mutex preparing;

/// A library belongs to the process, so an executor has the same under the same names.
template <class Declared>
Catalog<Declared>& declarations() {
  static Catalog<Declared> all;
  return all;
}

/// One use of a step, from which any process can prepare its work.
template <class Declared>
struct Use {
  using Work = Declared::Work;

  std::string owner;
  std::string name;
  Options options;
  Span span;
  /// What its work reads and gives. The plan was built for that.
  std::optional<std::string> columns;

  std::shared_ptr<const Work> prepare() try {
    const Declared* const declared = declarations<Declared>().find(name);
    require(declared != nullptr, "an executor lacks a step");
    const std::scoped_lock lock(preparing);
    const GivenOptions<plugin::Options> given(options);
    auto work = std::make_shared<const Work>(guarded(owner, [&] { return declared->prepare(given); }));
    const std::string own = encoded(work->reads, work->gives);
    if (columns.value_or(own) != own) {
      throw Error(Code::script, "{} reads or gives other columns on an executor than on the driver", owner)
          .hint("its `prepare` must go by nothing but the options");
    }
    columns = own;
    return work;
  } catch (Error& error) {
    error.at(span);
    throw;
  }
};

template <class Declared>
Use<Declared> use_of(const std::string& owner, const Declared& declared, const Operation::Call& call) {
  Use<Declared> use{owner, declared.name, call.options, call.span};
  // The script may change an array before a task reads it.
  for (const Argument& argument : call.options.all()) use.options.set(argument.name, DeepCopier().copy(argument.value));
  return use;
}

std::vector<NamedExpr> attributes_read(Stream& stream, std::span<const plugin::Column> reads,
                                       const Operation::Call& call) {
  std::vector<NamedExpr> values;
  for (const auto& [name, type] : reads) {
    const ExprPtr value = checked_attribute(stream, name, call.span, *call.console);
    values.push_back({name, as_type(value, sql_type_of(type), call.span)});
  }
  return values;
}

TableFunctionPtr generator_of(const Use<plugin::Transform>& use,
                              const std::shared_ptr<const plugin::Transform::Work>& work) {
  if (!work->apply) throw Error(Code::script, "{} gave work without `apply`", use.owner).at(use.span);
  const auto make_rows = [work](std::span<const Vector> arguments, std::size_t row, plugin::Rows& rows) {
    std::vector<plugin::Value> values;
    read_row(arguments, row, work->reads, values);
    work->apply(values, rows);
  };
  const auto again = +[](Use<plugin::Transform> same) { return generator_of(same, same.prepare()); };
  return with_recipe(generator(use.owner, use.name, work->gives, make_rows), again, use);
}

void apply_transform(const std::string& owner, const plugin::Transform& declared, Stream& stream,
                     const Operation::Call& call) {
  Use use = use_of(owner, declared, call);
  const auto work = use.prepare();
  const TableFunctionPtr function = generator_of(use, work);
  const std::vector<ExprPtr> arguments(
      std::from_range, attributes_read(stream, work->reads, call) | std::views::transform(&NamedExpr::expr));
  std::vector<NamedExpr> made;
  for (const Column& column : stream.generate(function, arguments, call.span))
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
  explicit OperationNode(Use<plugin::Operation> use) : use_(std::move(use)), work_(use_.prepare()) {
    if (!work_->start) throw Error(Code::script, "{} gave work without `start`", use_.owner).at(use_.span);
  }

  const plugin::Operation::Work& work() const { return *work_; }

  std::string description() const override { return "Operation " + use_.name; }
  std::unique_ptr<Run> start() const override { return std::make_unique<OperationRun>(use_.owner, *work_); }
  Portable<std::shared_ptr<const ExtensionNode>()> recipe() const override {
    const auto again = +[](const Use<plugin::Operation>& use) { return std::make_shared<const OperationNode>(use); };
    return portable<std::shared_ptr<const ExtensionNode>()>(again, use_);
  }

 private:
  Use<plugin::Operation> use_;
  std::shared_ptr<const plugin::Operation::Work> work_;
};

Stream combined(const std::string& owner, const plugin::Operation& declared, Operation::Inputs streams,
                const Operation::Call& call) {
  const auto node = std::make_shared<const OperationNode>(use_of(owner, declared, call));
  const plugin::Operation::Work& work = node->work();
  if (work.reads.size() != streams.size()) {
    throw Error(Code::script, "{} has {} input(s), but {} list(s) of what it reads", owner, streams.size(),
                work.reads.size())
        .at(call.span);
  }
  op::Extension step{node};
  for (const auto& [name, type] : fields_of(owner, work.gives)) step.outputs.push_back(new_column(name, type));
  std::vector<Rel> inputs;
  for (const auto& [stream, reads] : std::views::zip(streams, work.reads)) {
    if (!stream->in_partition_order || stream->group) stream->order_by_partition();
    const std::vector<Column> columns = stream->define(attributes_read(*stream, reads, call));
    step.reads.append_range(columns | std::views::transform(&Column::id));
    inputs.push_back(select(stream->plan, columns));
  }
  Stream result = stream_of_query(extension_over(std::move(step), std::move(inputs)));
  result.name = streams.front()->name;
  return result;
}

template <class Declared>
Operation operation_for(const std::string& owner, const Declared& declared) {
  if (!declared.prepare) throw Error(Code::usage, "{} has no `prepare`", owner);
  declarations<Declared>().add(declared.name, declared);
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
