#pragma once

#include <span>
#include <string>

#include "base/error.h"
#include "plan/body.h"

namespace galley {

/// The name of an LLVM value, or a literal.
using IrName = std::string;

/// A `Value` in LLVM's terms: an i8 and an i64. Under a NULL the bits mean nothing.
struct IrValue {
  IrName tag;
  IrName bits;
  /// The length of a String, as an i32. It is there only for a register that can hold one.
  IrName size;
};

inline IrName ir_tag(Value::Tag tag) { return std::to_string(std::to_underlying(tag)); }

/// The text of one LLVM function, as it is written instruction by instruction.
class IrText {
 public:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    (text_ += format_packed(pattern.get(), fmt::make_format_args(arguments...))) += '\n';
  }

  /// An instruction that has a result.
  template <class... Arguments>
  IrName let(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    IrName name = fresh("%v");
    text_ += name + " = ";
    line(pattern, std::forward<Arguments>(arguments)...);
    return name;
  }

  IrName fresh(std::string_view prefix) { return formatted("{}{}", prefix, ++names_); }

  IrName offset(const IrName& pointer, std::size_t bytes) {
    return let("getelementptr i8, ptr {}, i64 {}", pointer, bytes);
  }
  IrName load(std::string_view type, const IrName& pointer, std::size_t bytes = 0) {
    return let("load {}, ptr {}", type, offset(pointer, bytes));
  }
  void store(std::string_view type, const IrName& value, const IrName& pointer, std::size_t bytes = 0) {
    line("store {} {}, ptr {}", type, value, offset(pointer, bytes));
  }

  IrName has_tag(const IrValue& value, Value::Tag tag) { return let("icmp eq i8 {}, {}", value.tag, ir_tag(tag)); }
  IrName is_present(const IrValue& value) { return let("icmp ne i8 {}, 0", value.tag); }

  // A `Value` in memory.
  IrValue load_value(const IrName& place) { return {load("i8", place, Value::tag_offset), load("i64", place)}; }
  /// Whether it can be copied or overwritten without counting references.
  IrName owns_nothing(const IrName& place) { return let("icmp eq i8 {}, 0", load("i8", place, Value::owner_offset)); }
  /// Overwrites one that owns nothing with one that owns nothing.
  void store_value(const IrValue& value, const IrName& place) {
    store("i64", value.bits, place);
    store("i8", value.tag, place, Value::tag_offset);
  }

  /// Goes on only if the condition holds, and else leaves the whole instruction to bytecode. So it must come before the
  /// instruction has changed anything.
  void guard(const IrName& condition) {
    if (slow_path_.empty()) slow_path_ = fresh("slow");
    const IrName next = fresh("fast");
    line("br i1 {}, label %{}, label %{}, !prof !0\n{}:", condition, next, slow_path_, next);
  }

  /// The label that the guards since the last call lead to, if there were any.
  IrName take_slow_path() { return std::exchange(slow_path_, {}); }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::size_t names_ = 0;
  IrName slow_path_;
};

/// Whether it is one of the few functions that native code carries out itself.
bool is_intrinsic(const Function& function);

/// Writes the code of such a call, and gives the result. That is never a String, an array or a record.
IrValue write_intrinsic(IrText& text, const Function& function, std::span<const IrValue> arguments);

}  // namespace galley
