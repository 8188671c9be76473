#pragma once

#include <deque>

#include "tdl/environment.h"
#include "tdl/inference.h"
#include "tdl/routines.h"

namespace galley::tdl {

/// Gives each variable of a body a register, although TDL finds variables by what exists at the time.
///
/// That works because a variable exists exactly while it is not NULL, and an inner scope makes one of its own only
/// while no outer one exists. So both can share a register, which is emptied after the inner scope if it was ever empty
/// there.
class BodyScopes {
 public:
  /// A variable of the script that the body may assign.
  struct Global {
    Variables* owner;
    std::string name;
    Slot* slot;
  };

  /// `assigned` are all the names that the body assigns. With `snapshot`, it sees copies of the script's values.
  BodyScopes(Environment& environment, Inference& inference, std::set<std::string> assigned, bool snapshot)
      : environment_(environment), inference_(inference), assigned_(std::move(assigned)), takes_snapshot_(snapshot) {}

  void start_round() { globals_in_round_.clear(); }

  /// Opens a scope inside the current one or, given `outer`, inside that scope of the script.
  void open(Variables* outer = nullptr);
  /// Makes a variable of the new scope that stays there even when it is NULL. `names` are those of the scope's code.
  void bind(const std::string& name, const Operand& value, const ScopeNames& names);
  /// Makes the scope's other variables. A scope that is entered only once need not empty them.
  void declare(const ScopeNames& names, bool is_entered_once = false);
  void close();

  Operand read(const std::string& name);
  void assign(const std::string& name, const Operand& value);
  /// The variable of the current scope that FETCH binds.
  Slot& fetched(const std::string& name) { return *scopes_.back().variables.at(name).slot; }

  /// A value of the script, as the body gets it.
  Operand given(const Value& value) { return inference_.given(seen(value)); }
  Value seen(const Value& value) { return takes_snapshot_ ? snapshot_.copy(value) : value; }

  /// Evaluates the operand now, so that no function that is called later can change it.
  Operand settled(const Operand& operand);

  const std::vector<Global>& globals() const { return globals_in_round_; }

 private:
  struct Variable {
    /// Null for a variable that is never assigned, which is just its value.
    Slot* slot = nullptr;
    Operand value;
    bool is_bound = false;
    bool is_set = false;
  };

  /// A variable from further out that a scope assigns, and whether it has been NULL in that scope.
  struct Watched {
    Slot* slot;
    Register was_null;
  };

  struct Scope {
    Variables* outer = nullptr;
    std::map<std::string, Variable> variables;
    std::vector<Watched> watched;
  };

  std::optional<Variable> find(const std::string& name);
  std::optional<Variable> find_global(Variables& outer, const std::string& name);
  ExprPtr holds_null(Slot& slot);

  Environment& environment_;
  Inference& inference_;
  std::set<std::string> assigned_;
  bool takes_snapshot_;
  DeepCopier snapshot_;
  std::deque<Scope> scopes_;
  std::map<std::pair<const Variables*, std::string>, Slot> globals_;
  std::vector<Global> globals_in_round_;
};

}  // namespace galley::tdl
