#include "tdl/inference.h"

#include <algorithm>
#include <ranges>

#include "functions/operators.h"
#include "functions/records.h"
#include "functions/spatial_records.h"
#include "operations/coercions.h"

namespace galley::tdl {
namespace {

std::optional<Kind> joined(std::optional<Kind> a, std::optional<Kind> b) {
  return a && b ? common_kind(*a, *b) : a ? a : b;
}

}  // namespace

Operand Operand::field(const std::string& name) const {
  const auto found = fields.find(name);
  return found == fields.end() ? Inference::null() : found->second;
}

std::vector<Operand> Operand::geometry() const {
  std::vector<Operand> parts(shape->tag == Value::Tag::point ? 3 : 1);
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = field(geometry_field(i));
  return parts;
}

ExprPtr boxed_geometry(Value::Tag tag, const ExprPtr& attributes, const std::vector<Operand>& parts) {
  const FunctionPtr& make = kernels::spatial_record(tag);
  std::vector arguments{widened(attributes, Kind::any)};
  for (const Operand& part : parts) arguments.push_back(widened(part.expr, make->parameter(arguments.size()).kind));
  return never_null(call(make, std::move(arguments)));
}

void Inference::start_round() {
  code_ = BodyBuilder(code_.body().mutates);
  ++round_;
  next_slot_ = 0;
  has_changed_ = false;
}

Slot& Inference::next_slot() { return slots_[next_slot_++]; }

Operand Inference::of(const ExprPtr& unfolded, Sites sites) {
  const ExprPtr expr = code_.folded(unfolded);
  if (!expr->is_constant()) return {expr, expr->type.kind == Kind::any ? sites : unknown_site};
  return expr->value.is_null() ? null() : Operand{constant(expr->value), sites};
}

Operand Inference::given(const Value& value) {
  if (!value.is_object()) return of(constant(value));
  const Sites sites = value.is_array() ? site(value.identity()) : unknown_site;
  for (const Value& item : value.is_array() ? galley::elements_of(value) : std::span<const Value>()) {
    if (!item.is_null()) add_elements(sites & ~unknown_site, galley::kind_of(item.tag()));
  }
  if (!code_.body().mutates) return {constant(value), sites};
  return {BodyBuilder::read(code_.add_register(Kind::any, value), {Kind::any, false}), sites};
}

Register Inference::register_of(Slot& slot) {
  if (std::exchange(slot.round_of_register, round_) != round_)
    slot.reg = code_.add_register(slot.kind.value_or(Kind::boolean));
  return slot.reg;
}

Operand Inference::read(Slot& slot, bool is_set) {
  if (!slot.kind) return null();
  Operand operand{BodyBuilder::read(register_of(slot), {*slot.kind, slot.nullable || !is_set}), slot.sites, slot.shape};
  if (!slot.shape) return operand;
  operand.holder = &slot;
  // A field is read only once the record is known to be there.
  for (auto& [name, field] : slot.fields) operand.fields[name] = read(field, true);
  return operand;
}

Register Inference::widen(Slot& slot, Type type, Sites sites) {
  const auto before = std::tuple(slot.kind, slot.nullable, slot.sites);
  slot.kind = joined(slot.kind, type.kind);
  slot.nullable |= type.nullable;
  slot.sites |= sites;
  has_changed_ |= before != std::tuple(slot.kind, slot.nullable, slot.sites);
  return register_of(slot);
}

void Inference::must_build(Slot& slot) {
  if (std::exchange(slot.is_built, true) || !slot.shape) return;
  slot.shape.reset();
  slot.kind = Kind::any;
  has_changed_ = true;
}

bool Inference::take_shape(Slot& slot, const Shape& shape) {
  if (slot.shape && *slot.shape != shape) must_build(slot);
  if (slot.is_built) return false;
  has_changed_ |= !slot.shape;
  slot.shape = shape;
  return true;
}

void Inference::store(Slot& slot, const Operand& value) {
  code_.evaluate_into(widen(slot, value.expr->type, value.sites), value.expr);
}

void Inference::assign(Slot& slot, const Operand& value) {
  if (value.is_null()) {
    has_changed_ |= !std::exchange(slot.nullable, true);
    return clear(slot);
  }
  if (!value.shape || !take_shape(slot, *value.shape)) {
    must_build(slot);
    return store(slot, built(value));
  }
  if (value.holder == &slot) return;
  // The new fields may be made of the old ones.
  const Operand copy = settled(value, [&](Register reg) {
    return std::ranges::any_of(slot.fields | std::views::values,
                               [&](Slot& field) { return register_of(field) == reg; });
  });
  store(slot, copy);
  for (const auto& [name, field] : copy.fields) {
    has_changed_ |= !slot.fields.contains(name);
    assign(slot.fields[name], field);
  }
}

void Inference::clear(Slot& slot) {
  const Register reg = register_of(slot);
  code_.evaluate_into(reg, constant(Value(), code_.body().registers[reg].kind));
  if (!slot.shape) return;
  for (Slot& field : slot.fields | std::views::values) clear(field);
}

void Inference::initialize(Slot& slot, const Value& value) {
  must_build(slot);
  const Operand known = given(value);
  const Register reg = known.is_null() ? register_of(slot) : widen(slot, known.expr->type, known.sites);
  has_changed_ |= known.is_null() && !std::exchange(slot.nullable, true);
  code_.body().registers[reg].initial = value;
}

Operand Inference::built(const Operand& operand) {
  if (!operand.shape) return operand;
  if (operand.holder) {
    // This round's code will be thrown away, so any array or record can stand in.
    must_build(*operand.holder);
    return {BodyBuilder::read(code_.add_register(Kind::any), {}), 0};
  }
  const bool is_array = operand.shape->form == Shape::Form::array;
  std::vector<ExprPtr> values;
  for (const std::string& name : operand.shape->names) {
    const Operand& field = operand.fields.at(name);
    values.push_back(widened(field.expr, Kind::any));
    if (is_array) add_elements(operand.sites & ~unknown_site, kind_of(field));
  }
  const FunctionPtr make = is_array ? make_array_ : kernels::make_record(Value::Tag::columnar, operand.shape->names);
  const ExprPtr made = never_null(call(make, std::move(values)));
  const bool is_spatial = operand.shape->form == Shape::Form::spatial;
  return of(is_spatial ? boxed_geometry(operand.shape->tag, made, operand.geometry()) : made, operand.sites);
}

Operand Inference::settled(const Operand& operand, const std::function<bool(Register)>& unstable) {
  Operand result = operand;
  const ExprPtr& expr = operand.expr;
  if (expr->is_call() || (expr->is_column() && unstable(expr->column))) {
    const Register reg = code_.add_register(expr->type.kind);
    code_.evaluate_into(reg, expr);
    result.expr = BodyBuilder::read(reg, expr->type);
  }
  for (Operand& field : result.fields | std::views::values) field = settled(field, unstable);
  return result;
}

Sites Inference::site(const void* place) {
  const std::size_t index = sites_.try_emplace(place, sites_.size() + 1).first->second;
  return index < elements_.size() ? Sites{1} << index : unknown_site;
}

void Inference::add_elements(Sites sites, std::optional<Kind> kind) {
  for (std::size_t index = 0; index < elements_.size(); ++index) {
    // An array of unknown origin may be any of them.
    if ((sites & unknown_site) == 0 && (sites >> index & 1) == 0) continue;
    const std::optional<Kind> wider = joined(elements_[index], kind);
    has_changed_ |= std::exchange(elements_[index], wider) != wider && index <= sites_.size();
  }
}

std::optional<Kind> Inference::elements_of(const Operand& operand) const {
  if (operand.expr->type.kind != Kind::any) return operand.expr->type.kind;
  std::optional<Kind> kind;
  for (std::size_t index = 0; index < elements_.size(); ++index) {
    if (operand.sites >> index & 1) kind = joined(kind, elements_[index]);
  }
  return kind;
}

std::optional<Kind> Inference::kind_of(const Operand& operand) {
  return operand.is_null() ? std::nullopt : std::optional(operand.expr->type.kind);
}

}  // namespace galley::tdl
