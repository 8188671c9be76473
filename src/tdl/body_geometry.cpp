// Geometries that a body reads or makes without building them.
#include "tdl/body_geometry.h"

#include <algorithm>
#include <ranges>

#include "data/spatial.h"
#include "functions/operators.h"
#include "operations/coercions.h"
#include "spi/scalar.h"
#include "tdl/body_compiler.h"
#include "tdl/operators.h"
#include "tdl/spatial_calls.h"

namespace galley::tdl {
namespace {

using Tag = Value::Tag;

const FunctionPtr& replace_attributes() {
  return kernels::once([] {
    return scalar({.name = "with_attributes"}, [](const Value& geometry, const Value& attributes) {
      Record members;
      members.put_all(attributes.members());
      return with_attributes(geometry, std::move(members));
    });
  });
}

/// Whether it is surely a Columnar record, and is held field by field.
bool is_unbuilt_columnar(const Operand& operand) {
  return operand.shape && operand.shape->form == Shape::Form::columnar && !operand.expr->type.nullable;
}

}  // namespace

bool reads_only_geometry(const Term& term) { return term.builtin && reads_only_geometry(*term.builtin); }

Term with_other_attributes(Term geometry, Term attributes) {
  return {.form = Term::Form::builtin,
          .builtin = replace_attributes(),
          .arguments = {std::move(geometry), std::move(attributes)}};
}

std::optional<Tag> BodyCompiler::unbuilt_tag(const Operand& operand) const {
  if (!operand.shape) return std::nullopt;
  if (operand.shape->form == Shape::Form::spatial) return operand.shape->tag;
  const bool is_fetched = operand.shape->form == Shape::Form::fetched && is_spatial(input_->stream().type);
  return is_fetched ? std::optional(tag_of(input_->stream().type)) : std::nullopt;
}

std::vector<Operand> BodyCompiler::geometry_parts(const Operand& operand) {
  return operand.shape->form == Shape::Form::fetched ? input_->geometry(operand) : operand.geometry();
}

std::optional<Operand> BodyCompiler::read_geometry(const Term& term, const std::vector<Operand>& operands,
                                                   const Span& span) {
  const auto is_unbuilt = [&](const Operand& operand) { return unbuilt_tag(operand).has_value(); };
  if (!reads_only_geometry(term) || std::ranges::none_of(operands, is_unbuilt)) return std::nullopt;
  std::vector<ExprPtr> values;
  values.reserve(operands.size());
  for (const Operand& operand : operands) {
    values.push_back(is_unbuilt(operand)
                         ? boxed_geometry(*unbuilt_tag(operand), constant(Value()), geometry_parts(operand))
                         : inference_.built(operand).expr);
  }
  for (std::size_t place = 0; place < operands.size(); ++place) {
    if (!is_unbuilt(operands[place])) continue;
    fail_if_null(operands[place], [&](const ExprPtr& null) {
      std::vector<ExprPtr> with_null = values;
      with_null[place] = null;
      return apply_term(term, std::move(with_null), span);
    });
  }
  return inference_.of(apply_term(term, std::move(values), span));
}

std::optional<Operand> BodyCompiler::unbuilt_geometry(const Term& term, const std::vector<Operand>& operands,
                                                      const Span& span) {
  const bool makes_point = term.calls("POINT_MAKE") || term.calls("POI_MAKE");
  if (!makes_point && (term.builtin != replace_attributes() || !unbuilt_tag(operands[0]))) return std::nullopt;
  const std::size_t place = !makes_point ? 1 : term.calls("POINT_MAKE") ? 2 : 3;
  const Operand attributes = place < operands.size() ? operands[place] : Inference::null();
  if (operands.size() > place + 1 || !(attributes.is_null() || is_unbuilt_columnar(attributes))) return std::nullopt;

  std::vector<Operand> parts;
  if (makes_point) {
    parts.assign(3, inference_.of(constant(Value(no_radius))));
    for (std::size_t i = 0; i < place; ++i) {
      const ExprPtr number = as_required_number(inference_.built(operands[i]).expr, true, span);
      parts[i] = inference_.of(cast_number(number, Kind::float64));
    }
  } else {
    parts = geometry_parts(operands[0]);
  }
  Operand made{.expr = constant(Value(true)),
               .shape = Shape{.form = Shape::Form::spatial,
                              .names = attributes.shape.value_or(Shape()).names,
                              .tag = makes_point ? Tag::point : *unbuilt_tag(operands[0])}};
  for (const std::string& name : made.shape->names) made.fields[name] = attributes.field(name);
  for (std::size_t i = 0; i < parts.size(); ++i) made.fields[geometry_field(i)] = parts[i];
  return scopes_.settled(made);
}

}  // namespace galley::tdl
