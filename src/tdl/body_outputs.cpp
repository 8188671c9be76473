#include "tdl/body_outputs.h"

#include <ranges>

#include "functions/operators.h"
#include "plan/body_analysis.h"
#include "plan/number_uses.h"
#include "plan/salts.h"

namespace galley::tdl {
namespace {

/// Texts lie side by side until their rows are put in another order. After that, reading each is a cache miss.
void parse_numbers_now(Stream& stream, std::vector<NamedExpr>& inputs) {
  for (auto& [name, expr] : inputs) {
    if ((expr->calls(kernels::number(Kind::string)) || is_number_use(*expr)) && !expr->may_fail)
      expr = reference(stream.define(name, expr));
  }
}

}  // namespace

void Outputs::yield(const std::vector<Operand>& values) {
  slots_.resize(values.size());
  Instruction yield{.code = Instruction::Code::yield};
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

void Outputs::reset() {
  slots_.clear();
  inference_.note_change();
}

std::vector<Type> Outputs::types(std::size_t count) const {
  std::vector<Type> types(count);
  for (std::size_t i = 0; i < slots_.size(); ++i)
    types[i] = {slots_[i].kind.value_or(Kind::boolean), slots_[i].nullable};
  return types;
}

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
  transform.salt = new_salt();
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

}  // namespace galley::tdl
