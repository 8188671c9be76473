// The expressions of a body.
#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "data/value_text.h"
#include "functions/operators.h"
#include "functions/records.h"
#include "operations/coercions.h"
#include "tdl/body_compiler.h"
#include "tdl/operators.h"

namespace galley::tdl {
namespace {

using Form = Term::Form;

constexpr std::size_t max_terms = 1'000'000;

Operand unbuilt(Shape shape, std::map<std::string, Operand> fields, Sites sites) {
  return {constant(Value(true)), sites, std::move(shape), std::move(fields)};
}

}  // namespace

Span BodyCompiler::in_call(const Span& span) const {
  Span result = span;
  result.caller = call_.caller;
  return result;
}

Operand BodyCompiler::lower(const Term& term) {
  // Each of its parts will come here, so a term that cannot fit is refused before any of it is written.
  if (terms_++ + term.size > max_terms)
    throw Error(Code::limit, "with all its calls written out, this has more than {} parts", max_terms);
  const Span span = in_call(term.span);
  std::vector<Operand> operands = lower_all(term.arguments);
  switch (term.form) {
    case Form::literal:
      return scopes_.given(term.value);
    case Form::variable:
      return scopes_.read(term.name);
    case Form::attribute:
      return input_->attribute(input_->record(), term.name, span);
    case Form::record_function:
      return lower_record_function(term.record_function, operands, span);
    case Form::call:
      return lower_call(*term.routine, operands, span);
    case Form::builtin:
      return lower_builtin(term, operands, span);
    default:
      return lower_operation(term, std::move(operands), span);
  }
}

// An operand stays an expression for as long as it can, so that it may be skipped. Before anything changes, it has to
// have been evaluated.
std::vector<Operand> BodyCompiler::lower_all(const std::vector<Term>& terms) {
  std::vector<Operand> operands;
  std::size_t settled = 0;
  for (const Term& term : terms) {
    for (; term.has_effects && settled < operands.size(); ++settled)
      operands[settled] = scopes_.settled(operands[settled]);
    operands.push_back(lower(term));
  }
  return operands;
}

std::vector<ExprPtr> BodyCompiler::built(std::vector<Operand>& operands) {
  std::vector<ExprPtr> values;
  values.reserve(operands.size());
  for (Operand& operand : operands) values.push_back((operand = inference_.built(operand)).expr);
  return values;
}

Operand BodyCompiler::lower_operation(const Term& term, std::vector<Operand> operands, const Span& span) {
  const auto is = [&](Operator op) { return term.form == Form::operation && term.operation.op == op; };
  if (is(Operator::is_null) || is(Operator::is_not_null))
    return inference_.of(apply_term(term, {operands[0].expr}, span));
  const std::vector<ExprPtr> values = built(operands);
  if ((is(Operator::in) || is(Operator::not_in)) && values[1]->is_constant()) {
    const ExprPtr found = call(kernels::member_of_set(values[1]->value), {widened(values[0], Kind::any)}, span);
    return inference_.of(is(Operator::in) ? found : call(kernels::logical_not(), {found}));
  }
  const Sites sites = is(Operator::otherwise) ? operands[0].sites | operands[1].sites
                      : is(Operator::when)    ? operands[1].sites
                                              : unknown_site;
  return inference_.of(apply_term(term, values, span), sites);
}

Operand BodyCompiler::element_of(const Operand& array, const ExprPtr& access) {
  Operand element = inference_.of(access);
  const std::optional<Kind> kind = inference_.elements_of(array);
  if (!element.expr->is_call()) return element;
  if (kind) return {code().narrowed(element.expr, *kind)};
  scopes_.settled(element);
  return Inference::null();
}

Operand BodyCompiler::lower_builtin(const Term& term, const std::vector<Operand>& unbuilt_operands, const Span& span) {
  if (std::optional<Operand> result = without_building(term, unbuilt_operands, span)) return *result;
  std::vector<Operand> operands = unbuilt_operands;
  const ExprPtr result = apply_term(term, built(operands), span);
  if (term.calls("ARR_ITEM")) return element_of(operands[0], result);
  if (term.calls("ARR_PUT")) {
    inference_.add_elements(operands[0].expr->type.kind == Kind::any ? operands[0].sites : 0,
                            Inference::kind_of(operands[2]));
    return scopes_.settled(element_of(operands[0], result));
  }
  if (term.builtin->effect == Effect::mutates) return scopes_.settled(inference_.of(result));

  const bool copies = term.calls("ARR_SLICE") || term.calls("ARR_ADD") || term.calls("ARR_INSERT");
  const bool takes_last = term.calls("ARR_FILL") || term.calls("ARR_ADD") || term.calls("ARR_INSERT");
  if (!copies && !takes_last && !term.calls("ARR_RANGE") && !term.calls("STR_SPLIT")) return inference_.of(result);
  const Sites site = inference_.site(&term);
  const auto holds = [&](std::optional<Kind> kind) { inference_.add_elements(site & ~unknown_site, kind); };
  if (copies) holds(inference_.elements_of(operands[0]));
  if (takes_last) holds(Inference::kind_of(operands.back()));
  if (term.calls("STR_SPLIT")) holds(Kind::string);
  if (term.calls("ARR_RANGE") && !operands[0].is_null() && !operands[1].is_null()) {
    holds(operands[0].expr->type.kind == Kind::int32 && operands[1].expr->type.kind == Kind::int32 ? Kind::int32
                                                                                                   : Kind::number);
  }
  return inference_.of(never_null(result), site);
}

std::optional<Operand> BodyCompiler::without_building(const Term& term, const std::vector<Operand>& operands,
                                                      const Span& span) {
  if (term.calls("ARR_MAKE")) {
    Shape shape;
    std::map<std::string, Operand> fields;
    for (const Operand& element : operands) {
      shape.names.push_back(std::to_string(fields.size()));
      fields[shape.names.back()] = scopes_.settled(inference_.built(element));
    }
    return unbuilt(std::move(shape), std::move(fields), inference_.site(&term));
  }
  if (term.calls("COLUMNAR_MAKE")) return unbuilt_record(term, operands);
  if (std::optional<Operand> result = read_geometry(term, operands, span)) return result;
  if (std::optional<Operand> result = unbuilt_geometry(term, operands, span)) return result;

  const bool reads = term.calls("ARR_ITEM") || term.calls("ATTR") || term.calls("STRUCT_ATTR");
  if (!reads) return std::nullopt;
  const Operand& whole = operands[0];
  const auto fail_on_null = [&] {
    fail_if_null(whole, [&](const ExprPtr& null) { return apply_term(term, {null, operands[1].expr}, span); });
  };
  if (whole.is_null() && !operands[1].shape) {
    fail_on_null();
    return whole;
  }
  if (!whole.shape || operands[1].shape || !operands[1].expr->is_constant()) return std::nullopt;
  const Shape::Form form = whole.shape->form;
  const std::string name = text_of(operands[1].expr->value);
  if (form == Shape::Form::fetched) {
    const RecordType type = input_->stream().type;
    const bool fits_type = term.calls("ATTR") ? type != RecordType::plain_text
                                              : term.calls("STRUCT_ATTR") && type == RecordType::structured;
    if (!fits_type) return std::nullopt;
    fail_on_null();
    return input_->attribute(whole, name, span);
  }

  if (form == Shape::Form::array ? !term.calls("ARR_ITEM") || !std::ranges::contains(whole.shape->names, name)
                                 : !term.calls("ATTR"))
    return std::nullopt;
  fail_on_null();
  return whole.field(name);
}

std::optional<Operand> BodyCompiler::unbuilt_record(const Term& term, const std::vector<Operand>& operands) {
  // A literal that stands right here is out of reach for any change.
  const auto elements = [&](std::size_t index) -> std::optional<std::vector<Operand>> {
    const Operand& operand = operands[index];
    if (operand.shape) {
      if (operand.shape->form != Shape::Form::array) return std::nullopt;
      return operand.shape->names |
             std::views::transform([&](const std::string& name) { return operand.field(name); }) |
             std::ranges::to<std::vector>();
    }
    const bool is_literal = term.arguments[index].form == Form::literal;
    if (!is_literal && !operand.expr->is_constant()) return std::nullopt;
    return galley::elements_of(is_literal ? term.arguments[index].value : operand.expr->value) |
           std::views::transform([&](const Value& value) { return inference_.given(value); }) |
           std::ranges::to<std::vector>();
  };
  const auto fail_without_values = [&] {
    fail_if_null(operands[1], [&](const ExprPtr& null) {
      return apply_term(term, {inference_.built(operands[0]).expr, null}, in_call(term.span));
    });
  };
  const auto names = elements(0);
  const auto values = elements(1);
  // A variable that has not been seen to get a value yet says nothing about the shape to come.
  if (names && !names->empty() && operands[1].is_null()) {
    fail_without_values();
    return Inference::null();
  }
  if (!names || !values || values->size() < names->size()) return std::nullopt;
  if (!std::ranges::all_of(*names, [](const Operand& name) { return name.expr->is_constant(); })) return std::nullopt;
  if (operands[0].holder || (operands[1].holder && names->empty())) return std::nullopt;

  Shape shape{.form = Shape::Form::columnar};
  std::map<std::string, Operand> fields;
  for (const auto& [name, value] : std::views::zip(*names, *values)) {
    if (fields.insert_or_assign(text_of(name.expr->value), value).second)
      shape.names.push_back(text_of(name.expr->value));
  }
  if (operands[1].holder) fail_without_values();
  return unbuilt(std::move(shape), std::move(fields), unknown_site);
}

void BodyCompiler::fail_if_null(const Operand& operand, const std::function<ExprPtr(const ExprPtr&)>& check) {
  if (!operand.expr->type.nullable) return;
  const std::optional<std::uint32_t> fine = code().jump_unless(is_null_value(operand.expr));
  code().evaluate(code().folded(check(constant(Value()))));
  code().land(fine);
}

Operand BodyCompiler::lower_record_function(RecordFunction function, const std::vector<Operand>& operands,
                                            const Span& span) {
  for (const Operand& operand : operands | std::views::drop(function == RecordFunction::attribute))
    scopes_.settled(operand);
  if (function == RecordFunction::key) return input_->key();
  Operand record = input_->record();
  if (function == RecordFunction::object) return record;
  std::vector<ExprPtr> name;
  if (function == RecordFunction::attribute) {
    name.push_back(inference_.built(operands[0]).expr);
    if (name[0]->is_constant()) return input_->attribute(record, text_of(name[0]->value), span);
  }
  return inference_.of(apply_record_function(function, input_->stream(), inference_.built(record).expr, name, span));
}

}  // namespace galley::tdl
