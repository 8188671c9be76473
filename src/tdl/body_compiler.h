#pragma once

#include "tdl/bodies.h"
#include "tdl/body_input.h"
#include "tdl/body_scopes.h"

namespace galley::tdl {

/// Turns the terms and actions of a body into bytecode, with every call written out in place.
class BodyCompiler {
 public:
  /// Writes a YIELD of a key and a record.
  using Yield = std::function<void(const Operand& key, const Operand& record)>;

  /// `stream` is null for a call at script level. `assigned` and `mutates` describe all the code that will be compiled.
  BodyCompiler(Environment& environment, const Stream* stream, std::set<std::string> assigned, bool mutates);

  Inference& inference() { return inference_; }
  BodyBuilder& code() { return inference_.code(); }
  BodyScopes& scopes() { return scopes_; }
  BodyInput& input() { return *input_; }

  /// Calls `write` until the types have settled, and gives the code of the last time.
  Body compile(const std::function<void()>& write);

  Operand lower(const Term& term);
  Operand lower_call(const Routine& function, const std::vector<Operand>& arguments, const Span& span);

  /// The statements of a transform, once.
  void lower_pass(const std::vector<Action>& actions, Yield yield);

  /// The array of segments that is left of the fetched track.
  Operand lower_parts(const PerPart& work);

  /// The tag of a geometry that is held field by field. Empty for any other operand.
  std::optional<Value::Tag> unbuilt_tag(const Operand& operand) const;
  /// Of such a geometry, as in `Stream::geometry`.
  std::vector<Operand> geometry_parts(const Operand& operand);

  /// Writes the code that runs `check`, which fails, if the operand with a shape is NULL.
  void fail_if_null(const Operand& operand, const std::function<ExprPtr(const ExprPtr& null)>& check);

 private:
  /// The function that is being written out.
  struct Call {
    Slot* result = nullptr;
    std::vector<std::uint32_t> returns;
    std::shared_ptr<const Span> caller;
  };

  Span in_call(const Span& span) const;
  FunctionPtr builtin(std::string_view name) const { return *environment_.registry().functions.find(name); }

  // body_terms.cpp
  std::vector<Operand> lower_all(const std::vector<Term>& terms);
  Operand lower_operation(const Term& term, std::vector<Operand> operands, const Span& span);
  Operand lower_builtin(const Term& term, const std::vector<Operand>& operands, const Span& span);
  Operand lower_record_function(RecordFunction function, const std::vector<Operand>& operands, const Span& span);
  std::optional<Operand> without_building(const Term& term, const std::vector<Operand>& operands, const Span& span);
  std::optional<Operand> unbuilt_record(const Term& term, const std::vector<Operand>& operands);
  Operand element_of(const Operand& array, const ExprPtr& access);
  std::vector<ExprPtr> built(std::vector<Operand>& operands);

  // body_geometry.cpp
  std::optional<Operand> read_geometry(const Term& term, const std::vector<Operand>& operands, const Span& span);
  std::optional<Operand> unbuilt_geometry(const Term& term, const std::vector<Operand>& operands, const Span& span);

  // body_parts.cpp
  /// An array of the terms' values for each segment or point in turn.
  ExprPtr values_on_parts(const ExprPtr& segments, Value::Tag level, const std::vector<Term>& terms);

  // body_actions.cpp
  void lower(const std::vector<Action>& actions);
  void lower(const Action& action);
  void lower_branch(const Action& branch);
  void lower_loop(const Action& loop);
  void lower_range_loop(const Action& loop, const Term& range);
  /// Writes rounds for a counter from `first` to `last`, which are Longs.
  void lower_rounds(const Action& loop, const ExprPtr& first, const ExprPtr& last, const ExprPtr& step,
                    const std::function<Operand(const ExprPtr& counter)>& element);
  void lower_fetch(const Action& fetch);

  Environment& environment_;
  Inference inference_;
  BodyScopes scopes_;
  std::optional<BodyInput> input_;
  Yield yield_;
  Call call_;
  std::size_t loop_depth_ = 0;
  std::size_t loops_ = 0;
  std::size_t terms_ = 0;
};

}  // namespace galley::tdl
