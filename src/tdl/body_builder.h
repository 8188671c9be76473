#pragma once

#include <unordered_set>

#include "plan/body.h"

namespace galley::tdl {

/// Writes bytecode from typed expressions whose columns are registers.
class BodyBuilder {
 public:
  /// With `mutates`, an array or a record may change, so nothing that makes or reads one is worked out in advance.
  explicit BodyBuilder(bool mutates);

  Body& body() { return body_; }
  std::uint32_t here() const { return static_cast<std::uint32_t>(body_.code.size()); }

  Register add_register(Kind kind, Value initial = {});
  static ExprPtr read(Register reg, Type type) { return reference({reg, "", type}); }

  /// The expression with all that is constant in it worked out.
  ExprPtr folded(const ExprPtr& expr);
  /// For a result that is known to be of a narrower kind than its kernel gives.
  ExprPtr narrowed(const ExprPtr& expr, Kind kind);

  /// A register that has the expression's value. It is no copy if the expression is one.
  Register evaluate(const ExprPtr& expr);
  /// Only its last instruction writes `result`, so the expression may read that.
  void evaluate_into(Register result, const ExprPtr& expr);

  /// Gives the instruction's place. It gets `span` unless it has one of its own.
  std::uint32_t add(Instruction instruction);

  /// A jump forward, to where `land` is called for it. Nothing if the condition is constantly TRUE.
  std::optional<std::uint32_t> jump_unless(const ExprPtr& condition);
  std::uint32_t jump() { return add({.code = Instruction::Code::jump}); }
  void land(std::optional<std::uint32_t> jump);

  /// The statement that is being written.
  Span span;

 private:
  ExprPtr fold_call(const ExprPtr& expr);
  void evaluate_call(Register result, const Expr& call);
  void evaluate_otherwise(Register result, const ExprPtr& first, ExprPtr second);
  void evaluate_when(Register result, const ExprPtr& condition, ExprPtr value);
  /// An operand that may be skipped stays an expression. Any other is evaluated now.
  ExprPtr unless_skippable(const ExprPtr& operand);

  Body body_;
  std::unordered_set<ExprPtr> folded_;
  /// The uses as numbers that are being written count only if all these are TRUE, and never within a test for NULL.
  std::vector<Register> guards_;
  bool is_probing_ = false;
};

}  // namespace galley::tdl
