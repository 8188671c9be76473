#include "tdl/body_scopes.h"

#include <algorithm>
#include <ranges>

#include "functions/operators.h"
#include "operations/coercions.h"

namespace galley::tdl {
namespace {

ExprPtr flag_in(Register reg) { return BodyBuilder::read(reg, {Kind::boolean, false}); }

}  // namespace

void BodyScopes::open(Variables* outer) { scopes_.push_back({.outer = outer}); }

void BodyScopes::bind(const std::string& name, const Operand& value, const ScopeNames& names) {
  Slot& slot = inference_.next_slot();
  Variable variable{.is_bound = true, .is_set = true};
  if (names.assigned.contains(name) || names.fetched.contains(name) || value.shape) {
    inference_.assign(slot, value);
    variable.slot = &slot;
  } else {
    variable.value = settled(value);
  }
  scopes_.back().variables[name] = std::move(variable);
}

void BodyScopes::declare(const ScopeNames& names, bool is_entered_once) {
  Scope& scope = scopes_.back();
  for (const std::string& name : names.fetched) {
    if (scope.variables.contains(name)) continue;
    Slot& slot = inference_.next_slot();
    // In a loop, the variable from further out shows until the first FETCH.
    if (!is_entered_once) inference_.assign(slot, read(name));
    scope.variables[name] = {.slot = &slot, .is_bound = true};
  }
  for (const std::string& name : names.assigned) {
    const std::optional<Variable> found = find(name);
    if (!found && names.own.contains(name)) {
      Slot& slot = inference_.next_slot();
      if (!is_entered_once) inference_.clear(slot);
      scope.variables[name] = {.slot = &slot};
    } else if (found && !found->is_bound && !is_entered_once) {
      scope.watched.push_back({found->slot, inference_.code().add_register(Kind::boolean)});
      inference_.code().evaluate_into(scope.watched.back().was_null, holds_null(*found->slot));
    }
  }
}

void BodyScopes::close() {
  BodyBuilder& code = inference_.code();
  for (const auto& [slot, was_null] : scopes_.back().watched) {
    const std::optional<std::uint32_t> kept = code.jump_unless(flag_in(was_null));
    inference_.clear(*slot);
    code.land(kept);
  }
  scopes_.pop_back();
}

ExprPtr BodyScopes::holds_null(Slot& slot) {
  return inference_.code().folded(is_null_value(inference_.read(slot, false).expr));
}

std::optional<BodyScopes::Variable> BodyScopes::find(const std::string& name) {
  for (Scope& scope : scopes_ | std::views::reverse) {
    if (const auto found = scope.variables.find(name); found != scope.variables.end()) return found->second;
    if (scope.outer) return find_global(*scope.outer, name);
  }
  return std::nullopt;
}

std::optional<BodyScopes::Variable> BodyScopes::find_global(Variables& outer, const std::string& name) {
  if (name.starts_with(option_prefix)) return Variable{.value = given(environment_.variable(outer, name))};
  Variables* const owner = outer.owner_of(name);
  if (!owner) return std::nullopt;
  if (!assigned_.contains(name)) return Variable{.value = given(owner->get(name))};
  Slot& slot = globals_[{owner, name}];
  if (!std::ranges::contains(globals_in_round_, &slot, &Global::slot)) {
    globals_in_round_.push_back({owner, name, &slot});
    inference_.initialize(slot, seen(owner->get(name)));
  }
  return Variable{.slot = &slot, .is_bound = owner->binds(name), .is_set = true};
}

Operand BodyScopes::read(const std::string& name) {
  const std::optional<Variable> found = find(name);
  return !found ? Inference::null() : found->slot ? inference_.read(*found->slot, found->is_set) : found->value;
}

void BodyScopes::assign(const std::string& name, const Operand& value) {
  Slot& slot = *find(name)->slot;
  inference_.assign(slot, value);
  if (!value.expr->type.nullable) return;
  for (const Scope& scope : scopes_) {
    for (const auto& [watched, was_null] : scope.watched) {
      if (watched == &slot)
        inference_.code().evaluate_into(was_null, call(kernels::logical_or(), {flag_in(was_null), holds_null(slot)}));
    }
  }
}

Operand BodyScopes::settled(const Operand& operand) {
  return inference_.settled(operand, [&](Register reg) {
    return std::ranges::any_of(globals_in_round_, [reg](const Global& global) { return global.slot->reg == reg; });
  });
}

}  // namespace galley::tdl
