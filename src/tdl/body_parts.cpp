// What a SELECT does with the segments and points of a track: a loop over them for each step.
#include <ranges>

#include "functions/operators.h"
#include "functions/records.h"
#include "functions/spatial_records.h"
#include "functions/track_parts.h"
#include "operations/coercions.h"
#include "tdl/body_compiler.h"

namespace galley::tdl {

using Tag = Value::Tag;

ExprPtr BodyCompiler::values_on_parts(const ExprPtr& segments, Tag level, const std::vector<Term>& terms) {
  const auto held = [&](const ExprPtr& value) { return BodyBuilder::read(code().evaluate(value), value->type); };
  const ExprPtr parts = held(call(kernels::parts_at(level), {segments}));
  std::vector gathered{held(call(kernels::room_for_parts(), {parts}))};
  const ExprPtr counter = BodyBuilder::read(code().add_register(Kind::int64), {Kind::int64, false});
  code().evaluate_into(counter->column, constant(Value(std::int64_t{0})));

  const std::uint32_t start = code().here();
  const ExprPtr part = held(call(kernels::part_number(), {parts, counter}));
  const std::optional<std::uint32_t> done = code().jump_unless(is_not_null_value(part));
  input_->look_at(Operand{part}, level);
  ++loop_depth_;
  for (const Term& term : terms) gathered.push_back(scopes_.settled(inference_.built(lower(term))).expr);
  --loop_depth_;
  input_->look_at_whole();
  for (ExprPtr& value : gathered | std::views::drop(1)) {
    // The next part may change what this one was given.
    const bool is_copied = code().body().mutates && value->type.kind == Kind::any;
    value = is_copied ? call(kernels::deep_copy(), {value}) : widened(value, Kind::any);
  }
  code().evaluate(call(kernels::gather_values(), gathered));
  code().evaluate_into(counter->column, call(kernels::arithmetic(kernels::Arithmetic::add, Kind::int64),
                                             {counter, constant(Value(std::int64_t{1}))}));
  code().add({.code = Instruction::Code::repeat, .target = start});
  code().land(done);
  return gathered.front();
}

Operand BodyCompiler::lower_parts(const PerPart& work) {
  const Operand track = input_->record();
  // Only a record that is built is a copy, whose parts may be changed.
  ExprPtr segments = track.shape && !code().body().mutates
                         ? input_->geometry(track).front().expr
                         : call(kernels::track_segments(), {inference_.built(track).expr});
  const auto rebuild = [&](const FunctionPtr& kernel, Tag level, const std::vector<Term>& terms) {
    segments = BodyBuilder::read(code().evaluate(segments), segments->type);
    segments = call(kernel, {segments, values_on_parts(segments, level, terms)});
  };
  for (const auto& [level, own] : {std::pair(Tag::segment, &work.segments), std::pair(Tag::point, &work.points)}) {
    if (own->condition) rebuild(kernels::keep_parts(level), level, {*own->condition});
    if (own->values.empty()) continue;
    rebuild(kernels::set_part_attributes(level, {std::from_range, own->values | std::views::keys}), level,
            {std::from_range, own->values | std::views::values});
  }
  return {segments};
}

}  // namespace galley::tdl
