#include "tdl/bodies.h"

#include <algorithm>
#include <ranges>

#include "functions/records.h"
#include "operations/coercions.h"
#include "tdl/body_compiler.h"
#include "tdl/body_outputs.h"
#include "tdl/resolver.h"

namespace galley::tdl {

using Op = Instruction::Code;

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
                                          const Span& span, const PerPart& parts) {
  std::set<std::string> assigned;
  bool mutates = false;
  std::vector<std::string> names;
  names.append_range(work.values | std::views::keys);
  const auto look_at = [&](const Term& term) {
    add_assigned(term, assigned);
    mutates |= term.mutates;
  };
  for (const PerRecord* level : {&work, &parts.segments, &parts.points}) {
    if (level->condition) look_at(*level->condition);
    std::ranges::for_each(level->values | std::views::values, look_at);
  }
  names.insert(names.end(), {"segments", "record"});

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
    values.push_back(parts.is_empty() ? Inference::null() : compiler.lower_parts(parts));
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
  check_attributes(stream, compiler.input().attributes_read(), environment.console());
  body.title = parts.is_empty() ? "Row by row" : "Part by part";
  std::vector<Column> columns =
      add_to_plan(stream, std::move(body), compiler.input().inputs(), names, outputs.types(names.size()), true);
  if (yields_record && stream.type == RecordType::plain_text) {
    stream.set_line(as_word(reference(columns.back())));
  } else if (yields_record) {
    stream.set_record(stream.type, reference(columns.back()));
  }
  columns.pop_back();
  if (!parts.is_empty()) stream.set_geometry(stream.type, {reference(columns.back())});
  columns.pop_back();
  return columns |
         std::views::transform([](const Column& column) { return NamedExpr{column.name, reference(column)}; }) |
         std::ranges::to<std::vector>();
}

}  // namespace galley::tdl
