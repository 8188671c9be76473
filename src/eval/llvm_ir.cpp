// Numbers and Booleans live in LLVM's own values. Strings, arrays and records stay in the frame, as they may own
// memory. Each instruction has a fast path for the common case, if any, and is otherwise run by `Frame::step`.
#include "eval/llvm_ir.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <ranges>

#include "eval/frame.h"
#include "eval/llvm_text.h"

namespace galley {
namespace {

using Op = Instruction::Code;
using Tag = Value::Tag;

/// The rounds of loops between two looks for an interruption.
constexpr int rounds_between_checks = 10'000;

// A Number is its bits and then its width, which counts as the tags do.
static_assert(sizeof(Number) == 16 && sizeof(std::string_view) == 16);

/// Where the length and the pointer are in a `string_view`, which the standard leaves open.
struct ViewLayout {
  std::size_t size = std::bit_cast<std::array<std::size_t, 2>>(std::string_view("x"))[0] == 1 ? 0 : 8;
  std::size_t data = 8 - size;
};

class BodyWriter {
 public:
  explicit BodyWriter(const Body& body) : body_(body) {
    std::vector<std::uint32_t> entries{0};
    for (std::uint32_t at = 0; at < body.code.size(); ++at) {
      const Instruction& instruction = body.code[at];
      if (instruction.code == Op::fetch) entries.push_back(at);
      if (instruction.code == Op::repeat && instruction.loop == Instruction::Loop::outer)
        entries.push_back(instruction.target);
    }
    for (auto&& [at, live] : std::views::zip(entries, live_registers(body, entries))) entries_[at] = std::move(live);
  }

  std::string write() {
    ir_.line("define i32 @body(ptr %frame, i32 %at) nounwind {{");
    write_entries();
    for (std::uint32_t at = 0; at < body_.code.size(); ++at) {
      ir_.line("i{}:", at);
      write_instruction(at);
    }
    ir_.line("i{}:\nunreachable\n}}", body_.code.size());
    ir_.line("declare i32 @memcmp(ptr, ptr, i64) nounwind memory(argmem: read)");
    ir_.line(R"(!0 = !{{!"branch_weights", i32 2000, i32 1}})");
    ir_.line(R"(!1 = !{{!"llvm.loop.unroll.full"}})");
    for (const std::uint32_t id : unrolled_) ir_.line("!{0} = distinct !{{!{0}, !1}}", id);
    return ir_.text();
  }

 private:
  bool is_in_frame(Register reg) const { return body_.registers[reg].kind >= Kind::string; }
  bool is_local(Register reg) const { return !is_in_frame(reg) && !body_.registers[reg].is_constant; }
  bool is_double(Register reg) const { return body_.registers[reg].kind == Kind::float64; }
  IrName place_of(Register reg) { return ir_.offset(registers_, reg * sizeof(Value)); }

  IrValue read(Register reg) {
    const Body::RegisterInfo& info = body_.registers[reg];
    if (info.is_constant && info.initial.tag() < Tag::string) {
      return {ir_tag(info.initial.tag()), std::to_string(info.initial.as_long())};
    }
    if (is_in_frame(reg)) {
      IrValue value = ir_.load_value(place_of(reg));
      value.size = ir_.load("i32", place_of(reg), Value::size_offset);
      return value;
    }
    const IrName tag = ir_.let("load i8, ptr %tag{}", reg);
    if (!is_double(reg)) return {tag, ir_.let("load i64, ptr %bits{}", reg)};
    return {tag, ir_.let("bitcast double {} to i64", ir_.let("load double, ptr %bits{}", reg))};
  }

  void guard_overwriting(Register reg) {
    if (is_in_frame(reg)) ir_.guard(ir_.owns_nothing(place_of(reg)));
  }

  void write(Register reg, const IrValue& value) {
    if (is_in_frame(reg)) return ir_.store_value(value, place_of(reg));
    ir_.line("store i8 {}, ptr %tag{}", value.tag, reg);
    if (!is_double(reg)) return ir_.line("store i64 {}, ptr %bits{}", value.bits, reg);
    ir_.line("store double {}, ptr %bits{}", ir_.let("bitcast i64 {} to double", value.bits), reg);
  }

  void spill(const std::vector<Register>& registers) {
    for (const Register reg : registers) {
      if (is_local(reg)) ir_.store_value(read(reg), place_of(reg));
    }
  }

  void reload(const std::vector<Register>& registers) {
    for (const Register reg : registers) {
      if (is_local(reg)) write(reg, ir_.load_value(place_of(reg)));
    }
  }

  void write_entries() {
    std::vector<bool> used(body_.registers.size());
    for (const Instruction& instruction : body_.code) {
      for (const Register reg : instruction.operands) used[reg] = true;
      for (const Register reg : instruction.results) used[reg] = true;
    }
    for (Register reg = 0; reg < used.size(); ++reg) {
      if (used[reg] && is_local(reg))
        ir_.line("%tag{0} = alloca i8\n%bits{0} = alloca {1}", reg, is_double(reg) ? "double" : "i64");
    }
    ir_.line("%fuel = alloca i32\nstore i32 {}, ptr %fuel", rounds_between_checks);
    registers_ = ir_.load("ptr", frame_, offsetof(Frame, registers));
    inputs_ = ir_.load("ptr", frame_, offsetof(Frame, inputs));
    outputs_ = ir_.load("ptr", frame_, offsetof(Frame, outputs));
    ir_.line("switch i32 %at, label %entry0 [");
    for (const std::uint32_t at : entries_ | std::views::keys | std::views::drop(1))
      ir_.line("i32 {0}, label %entry{0}", at);
    ir_.line("]");
    for (const auto& [at, live] : entries_) {
      ir_.line("entry{}:", at);
      reload(live);
      ir_.line("br label %i{}", at);
    }
  }

  /// Has bytecode run the instruction, and returns unless that lets the body go on.
  void write_step(std::uint32_t at) {
    const Instruction& instruction = body_.code[at];
    spill(instruction.code == Op::fetch ? entries_[at] : instruction.operands);
    const IrName status =
        ir_.let("call i32 {}(ptr %frame, i32 {})", ir_.load("ptr", frame_, offsetof(Frame, step)), at);
    const IrName label = ir_.fresh("step");
    ir_.line("br i1 {0}, label %{1}.on, label %{1}.end, !prof !0\n{1}.end:\nret i32 {2}\n{1}.on:",
             ir_.let("icmp eq i32 {}, {}", status, std::to_underlying(Status::running)), label, status);
    reload(instruction.results);
  }

  void write_instruction(std::uint32_t at) {
    const Instruction& instruction = body_.code[at];
    if (instruction.jumps()) return write_jump(at);
    if (!write_fast_path(instruction)) write_step(at);
    ir_.line("br label %i{}", at + 1);
    if (const IrName slow_path = ir_.take_slow_path(); !slow_path.empty()) {
      ir_.line("{}:", slow_path);
      write_step(at);
      ir_.line("br label %i{}", at + 1);
    }
  }

  void write_jump(std::uint32_t at) {
    const Instruction& jump = body_.code[at];
    if (jump.code == Op::jump) return ir_.line("br label %i{}", jump.target);
    if (jump.code == Op::repeat && jump.loop == Instruction::Loop::brief) {
      unrolled_.push_back(at + 2);
      return ir_.line("br label %i{}, !llvm.loop !{}", jump.target, unrolled_.back());
    }
    if (jump.code == Op::repeat) {
      const IrName fuel = ir_.let("sub i32 {}, 1", ir_.let("load i32, ptr %fuel"));
      ir_.line("store i32 {}, ptr %fuel", fuel);
      ir_.guard(ir_.let("icmp ne i32 {}, 0", fuel));
      ir_.line("br label %i{}\n{}:\nstore i32 {}, ptr %fuel", jump.target, ir_.take_slow_path(), rounds_between_checks);
      write_step(at);
      return ir_.line("br label %i{}", jump.target);
    }
    const IrValue tested = read(jump.operands[0]);
    const IrName stays = jump.code == Op::jump_unless_null ? ir_.has_tag(tested, Tag::null)
                                                           : ir_.let("and i1 {}, {}", ir_.is_present(tested),
                                                                     ir_.let("icmp ne i64 {}, 0", tested.bits));
    ir_.line("br i1 {}, label %i{}, label %i{}", stays, at + 1, jump.target);
  }

  bool write_fast_path(const Instruction& instruction) {
    if (instruction.code == Op::move) {
      write_move(instruction.results[0], instruction.operands[0]);
    } else if (instruction.code == Op::call && is_intrinsic(*instruction.function)) {
      guard_overwriting(instruction.results[0]);
      const auto arguments = instruction.operands | std::views::transform([&](Register reg) { return read(reg); }) |
                             std::ranges::to<std::vector>();
      write(instruction.results[0], write_intrinsic(ir_, *instruction.function, arguments));
    } else if (instruction.code == Op::fetch &&
               std::ranges::none_of(instruction.inputs, [&](auto i) { return body_.inputs[i] == Kind::any; })) {
      write_fetch(instruction);
    } else if (instruction.code == Op::yield && !std::ranges::contains(body_.outputs, Kind::any)) {
      write_yield(instruction);
    } else {
      return false;
    }
    return true;
  }

  void write_move(Register to, Register from) {
    guard_overwriting(to);
    const IrValue value = read(from);
    if (is_in_frame(to) && !value.size.empty()) {
      guard_overwriting(from);
      ir_.store("i32", value.size, place_of(to), Value::size_offset);
    }
    write(to, value);
  }

  /// The cell of a row in a column of the frame, and that column's validity.
  std::pair<IrName, IrName> cell_of(const IrName& columns, std::size_t index, Kind kind, const IrName& row) {
    const std::size_t column = index * sizeof(Frame::Column);
    const std::size_t width = visit_kind(kind, []<class Cell>() { return sizeof(Cell); });
    const IrName cells = ir_.load("ptr", columns, column + offsetof(Frame::Column, cells));
    return {ir_.let("getelementptr [{} x i8], ptr {}, i64 {}", width, cells, row),
            ir_.load("ptr", columns, column + offsetof(Frame::Column, validity))};
  }

  static Tag tag_of(Kind kind) {
    static constexpr std::array tags{Tag::boolean, Tag::int32, Tag::int64, Tag::float64,
                                     Tag::null,    Tag::null,  Tag::string};
    return tags[std::to_underlying(kind)];
  }

  void write_fetch(const Instruction& fetch) {
    const IrName row = ir_.let("add i64 {}, 1", ir_.load("i64", frame_, offsetof(Frame, row)));
    ir_.guard(ir_.let("icmp slt i64 {}, {}", row, ir_.load("i64", frame_, offsetof(Frame, rows))));
    for (const Register reg : fetch.results) guard_overwriting(reg);
    ir_.store("i64", row, frame_, offsetof(Frame, row));
    write(fetch.results[0], {ir_tag(Tag::boolean), "0"});
    for (const auto& [input, reg] : std::views::zip(fetch.inputs, fetch.results | std::views::drop(1))) {
      const Kind kind = body_.inputs[input];
      const auto [cell, validity] = cell_of(inputs_, input, kind, row);
      IrValue value{ir_tag(tag_of(kind)), ""};
      if (kind == Kind::boolean) value.bits = ir_.let("zext i8 {} to i64", ir_.load("i8", cell));
      if (kind == Kind::int32) value.bits = ir_.let("sext i32 {} to i64", ir_.load("i32", cell));
      if (kind >= Kind::int64) value.bits = ir_.load("i64", cell, kind == Kind::string ? view_.data : 0);
      if (kind == Kind::number) value.tag = ir_.let("add i8 {}, {}", ir_.load("i8", cell, 8), ir_tag(Tag::int32));
      if (kind == Kind::string) ir_.store("i32", ir_.load("i32", cell, view_.size), place_of(reg), Value::size_offset);
      const IrName valid =
          ir_.let("icmp ne i8 {}, 0", ir_.load("i8", ir_.let("getelementptr i8, ptr {}, i64 {}", validity, row)));
      value.tag = ir_.let("select i1 {}, i8 {}, i8 0", valid, value.tag);
      write(reg, value);
    }
  }

  void write_yield(const Instruction& yield) {
    const IrName row = ir_.load("i64", frame_, offsetof(Frame, produced));
    ir_.guard(ir_.let("icmp slt i64 {}, {}", row, ir_.load("i64", frame_, offsetof(Frame, room))));
    // A text that the register owns has to be copied.
    for (const Register reg : yield.operands) guard_overwriting(reg);
    for (const auto& [index, reg] : yield.operands | std::views::enumerate) {
      const Kind kind = body_.outputs[index];
      const auto [cell, validity] = cell_of(outputs_, index, kind, row);
      const IrValue value = read(reg);
      const IrName present = ir_.is_present(value);
      const auto or_zero = [&](const IrName& bits) { return ir_.let("select i1 {}, i64 {}, i64 0", present, bits); };
      const IrName bits = or_zero(value.bits);
      if (kind == Kind::boolean) ir_.store("i8", ir_.let("trunc i64 {} to i8", bits), cell);
      if (kind == Kind::int32) ir_.store("i32", ir_.let("trunc i64 {} to i32", bits), cell);
      if (kind >= Kind::int64) ir_.store("i64", bits, cell, kind == Kind::string ? view_.data : 0);
      if (kind == Kind::number) {
        ir_.store("i64", or_zero(ir_.let("zext i8 {} to i64", ir_.let("sub i8 {}, {}", value.tag, ir_tag(Tag::int32)))),
                  cell, 8);
      }
      if (kind == Kind::string) {
        ir_.store("i64", or_zero(ir_.let("zext i32 {} to i64", ir_.load("i32", place_of(reg), Value::size_offset))),
                  cell, view_.size);
      }
      ir_.store("i8", ir_.let("zext i1 {} to i8", present), ir_.let("getelementptr i8, ptr {}, i64 {}", validity, row));
    }
    const IrName source =
        ir_.let("getelementptr i32, ptr {}, i64 {}", ir_.load("ptr", frame_, offsetof(Frame, sources)), row);
    ir_.store("i32", ir_.load("i32", frame_, offsetof(Frame, row)), source);
    ir_.store("i64", ir_.let("add i64 {}, 1", row), frame_, offsetof(Frame, produced));
  }

  const Body& body_;
  const ViewLayout view_;
  IrText ir_;
  const IrName frame_ = "%frame";
  IrName registers_;
  IrName inputs_;
  IrName outputs_;
  /// Where a run can start, and the registers that it then needs.
  std::map<std::uint32_t, std::vector<Register>> entries_;
  std::vector<std::uint32_t> unrolled_;
};

}  // namespace

std::string llvm_ir_of(const Body& body) { return BodyWriter(body).write(); }

}  // namespace galley
