#pragma once

#include <map>
#include <set>

#include "tdl/body_builder.h"

// Type inference for bodies. A body is written out again and again. Each round widens what is known of its variables to
// what it sees assigned, and the round that changes nothing has written the right code.
namespace galley::tdl {

/// The places in the code that an array may have been made at, one bit each.
using Sites = std::uint64_t;
inline constexpr Sites unknown_site = 1;

/// An array or a record that is not built, but held field by field.
struct Shape {
  enum class Form { array, columnar, spatial, fetched };

  Form form = Form::array;
  /// None for a fetched record, which has those that the body asks for.
  std::vector<std::string> names;
  /// Of a spatial one. The parts of its geometry are further fields, named by `geometry_field`.
  Value::Tag tag = Value::Tag::null;

  bool operator==(const Shape&) const = default;
};

/// What is known about all the values of one variable.
struct Slot {
  /// Empty while it has only been NULL.
  std::optional<Kind> kind;
  bool nullable = false;
  Sites sites = 0;
  std::optional<Shape> shape;
  /// Once set, it holds no shape again.
  bool is_built = false;
  std::map<std::string, Slot> fields;

  Register reg = 0;
  std::size_t round_of_register = 0;
};

/// A value in the making.
struct Operand {
  /// Over registers, and not evaluated yet. With a shape it is a Boolean, which is NULL if the value is.
  ExprPtr expr;
  Sites sites = unknown_site;
  std::optional<Shape> shape;
  std::map<std::string, Operand> fields;
  /// The variable that holds the shape. It must hold a real object if anything needs one, as then its identity matters.
  Slot* holder = nullptr;

  bool is_null() const { return expr->is_constant() && expr->value.is_null(); }
  /// NULL while it has not been seen to get a value.
  Operand field(const std::string& name) const;
  /// Of a spatial shape: its parts, as in `Stream::geometry`.
  std::vector<Operand> geometry() const;
};

/// No UTF-8 text holds its first byte, so no attribute has this name.
inline std::string geometry_field(std::size_t part) { return '\xFF' + std::to_string(part); }

/// A boxed geometry of these parts, with the members of `attributes`, which may be NULL.
ExprPtr boxed_geometry(Value::Tag tag, const ExprPtr& attributes, const std::vector<Operand>& parts);

class Inference {
 public:
  Inference(bool mutates, FunctionPtr make_array) : code_(mutates), make_array_(std::move(make_array)) {}

  BodyBuilder& code() { return code_; }

  /// Throws the code away, and keeps what is known.
  void start_round();
  bool has_changed() const { return has_changed_; }
  void note_change() { has_changed_ = true; }

  /// The variable that this call stands for: every round must make the same calls in the same order.
  Slot& next_slot();

  static Operand null() { return {constant(Value()), 0}; }
  Operand of(const ExprPtr& expr, Sites sites = unknown_site);
  /// A value that is there before the body starts.
  Operand given(const Value& value);

  /// `is_set` says that the variable is sure to have been assigned.
  Operand read(Slot& slot, bool is_set);
  void assign(Slot& slot, const Operand& value);
  /// Makes it NULL, for the start of its scope.
  void clear(Slot& slot);
  /// Gives it a value before the body starts.
  void initialize(Slot& slot, const Value& value);
  /// Takes note of the values that something else puts into the slot's register, and gives that.
  Register widen(Slot& slot, Type type, Sites sites);
  /// Lets the slot hold the shape. False if it cannot.
  bool take_shape(Slot& slot, const Shape& shape);

  /// Makes the slot one that holds real values.
  void must_build(Slot& slot);

  /// The operand as a real value.
  Operand built(const Operand& operand);
  /// Evaluates the operand now. The registers in `unstable` are copied, as they may be assigned before it is used.
  Operand settled(const Operand& operand, const std::function<bool(Register)>& unstable);

  /// `place` is any address that stands for one place in the code.
  Sites site(const void* place);
  /// Takes note that the arrays of these sites may hold values of that kind.
  void add_elements(Sites sites, std::optional<Kind> kind);
  /// The kind of the elements of array(v). Empty if they are all NULL.
  std::optional<Kind> elements_of(const Operand& operand) const;
  static std::optional<Kind> kind_of(const Operand& operand);

 private:
  Register register_of(Slot& slot);

  void store(Slot& slot, const Operand& value);

  BodyBuilder code_;
  FunctionPtr make_array_;
  std::size_t round_ = 0;
  bool has_changed_ = true;
  std::map<std::size_t, Slot> slots_;
  std::size_t next_slot_ = 0;
  std::map<const void*, std::size_t> sites_;
  std::array<std::optional<Kind>, 64> elements_{Kind::any};
};

}  // namespace galley::tdl
