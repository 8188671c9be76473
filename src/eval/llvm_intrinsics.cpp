// The kernels that native code carries out itself. Each must give exactly what its kernel gives, or leave the case to
// it.
#include <map>

#include "eval/llvm_text.h"

namespace galley {
namespace {

using Tag = Value::Tag;

class Intrinsics {
 public:
  Intrinsics(IrText& text, const Function& function, std::span<const IrValue> arguments)
      : ir_(text), function_(function), kind_(function.parameter(0).kind), arguments_(arguments) {}

  using Writer = IrValue (*)(Intrinsics&);

  /// Null if there is none for the function.
  static Writer writer_for(const Function& function) {
    static const std::map<std::string_view, Writer> on_numbers{
        {"+", [](Intrinsics& i) { return i.arithmetic("add"); }},
        {"-", [](Intrinsics& i) { return i.arithmetic("sub"); }},
        {"*", [](Intrinsics& i) { return i.arithmetic("mul"); }},
        {"/", [](Intrinsics& i) { return i.arithmetic("div"); }},
        {"%", [](Intrinsics& i) { return i.arithmetic("rem"); }},
        {"&", [](Intrinsics& i) { return i.arithmetic("and"); }},
        {"|", [](Intrinsics& i) { return i.arithmetic("or"); }},
        {"#", [](Intrinsics& i) { return i.arithmetic("xor"); }},
        {"<<", [](Intrinsics& i) { return i.shift("shl"); }},
        {">>", [](Intrinsics& i) { return i.shift("ashr"); }},
        {"<", [](Intrinsics& i) { return i.comparison("olt", "slt"); }},
        {"<=", [](Intrinsics& i) { return i.comparison("ole", "sle"); }},
        {">", [](Intrinsics& i) { return i.comparison("ogt", "sgt"); }},
        {">=", [](Intrinsics& i) { return i.comparison("oge", "sge"); }},
        {"==", [](Intrinsics& i) { return i.comparison("oeq", "eq"); }},
        {"BETWEEN", [](Intrinsics& i) { return i.between(); }},
        {"INT", [](Intrinsics& i) { return i.to_integer(32); }},
        {"LONG", [](Intrinsics& i) { return i.to_integer(64); }},
        {"DOUBLE", [](Intrinsics& i) { return i.from_double(i.real(0)); }},
        {"ABS", [](Intrinsics& i) { return i.exact("fabs"); }},
        {"FLOOR", [](Intrinsics& i) { return i.exact("floor"); }},
        {"CEIL", [](Intrinsics& i) { return i.exact("ceil"); }},
        {"NOT", [](Intrinsics& i) { return i.result(Tag::boolean, i.ir_.let("xor i64 {}, 1", i.bits(0))); }},
        {"AND", [](Intrinsics& i) { return i.logic("and"); }},
        {"OR", [](Intrinsics& i) { return i.logic("or"); }},
        {"XOR", [](Intrinsics& i) { return i.logic("xor"); }},
        {"are_integers",
         [](Intrinsics& i) { return i.from_truth(i.ir_.let("icmp eq i8 {}, {}", i.wider_tag(), ir_tag(Tag::int32))); }},
        {"checked", [](Intrinsics& i) { return i.already_a_number(); }},
        {"use_parsed_number", [](Intrinsics& i) { return i.number_or_missing(); }},
    };
    static const std::map<std::string_view, Writer> on_texts{
        {"==", [](Intrinsics& i) { return i.same_text(); }},
    };
    static const std::map<std::string_view, Writer> on_values{
        {"number", [](Intrinsics& i) { return i.already_a_number(); }},
        {"use_as_number", [](Intrinsics& i) { return i.already_a_number(); }},
        {"required_number", [](Intrinsics& i) { return i.already_a_number(); }},
        {"ARR_LENGTH", [](Intrinsics& i) { return i.result(Tag::int32, i.elements().second); }},
        {"ARR_ITEM", [](Intrinsics& i) { return i.plain_value_at(i.element()); }},
        {"ARR_PUT", [](Intrinsics& i) { return i.put(); }},
    };
    // These names are TDL's. A plug-in's function, which has an SQL type, may have one of them too.
    if (function.result.sql) return nullptr;
    if (function.name == "is_null")
      return [](Intrinsics& i) { return i.from_truth(i.ir_.has_tag(i.arguments_[0], Tag::null)); };
    if (function.parameters.empty()) return nullptr;
    const Kind kind = function.parameter(0).kind;
    const auto& writers = kind == Kind::any ? on_values : kind == Kind::string ? on_texts : on_numbers;
    const auto found = writers.find(function.name);
    return found == writers.end() ? nullptr : found->second;
  }

 private:
  const IrName& bits(std::size_t index) const { return arguments_[index].bits; }

  IrName choose(const IrName& condition, std::string_view type, const IrName& yes, const IrName& no) {
    return ir_.let("select i1 {0}, {1} {2}, {1} {3}", condition, type, yes, no);
  }

  /// An argument as a double.
  IrName real(std::size_t index) {
    IrName itself = ir_.let("bitcast i64 {} to double", bits(index));
    if (kind_ == Kind::float64) return itself;
    const IrName converted = ir_.let("sitofp i64 {} to double", bits(index));
    return kind_ == Kind::number ? choose(ir_.has_tag(arguments_[index], Tag::float64), "double", itself, converted)
                                 : converted;
  }

  IrName wrapped_to_int(const IrName& bits) {
    return ir_.let("sext i32 {} to i64", ir_.let("trunc i64 {} to i32", bits));
  }

  IrName wider_tag() { return ir_.let("call i8 @llvm.umax.i8(i8 {}, i8 {})", arguments_[0].tag, arguments_[1].tag); }

  /// NULL if an argument is that does not take NULL.
  IrValue result(IrName tag, const IrName& bits) {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (!function_.parameter(i).takes_null) tag = choose(ir_.is_present(arguments_[i]), "i8", tag, "0");
    }
    return {tag, bits};
  }
  IrValue result(Tag tag, const IrName& bits) { return result(ir_tag(tag), bits); }
  IrValue from_double(const IrName& value) { return result(Tag::float64, ir_.let("bitcast double {} to i64", value)); }
  IrValue from_truth(const IrName& value) { return result(Tag::boolean, ir_.let("zext i1 {} to i64", value)); }

  IrValue arithmetic(std::string_view operation) {
    const auto of_doubles = [&] { return ir_.let("f{} double {}, {}", operation, real(0), real(1)); };
    if (kind_ == Kind::float64) return from_double(of_doubles());
    const IrName whole = ir_.let("{} i64 {}, {}", operation, bits(0), bits(1));
    if (kind_ == Kind::int64) return result(Tag::int64, whole);
    if (kind_ == Kind::int32) return result(Tag::int32, wrapped_to_int(whole));
    const IrValue wider{wider_tag(), ""};
    const IrName integer = choose(ir_.has_tag(wider, Tag::int32), "i64", wrapped_to_int(whole), whole);
    return result(wider.tag, choose(ir_.has_tag(wider, Tag::float64), "i64",
                                    ir_.let("bitcast double {} to i64", of_doubles()), integer));
  }

  IrValue shift(std::string_view operation) {
    return result(Tag::int64, ir_.let("{} i64 {}, {}", operation, bits(0), ir_.let("and i64 {}, 63", bits(1))));
  }

  IrValue comparison(std::string_view for_doubles, std::string_view for_integers) {
    const auto of_doubles = [&] { return ir_.let("fcmp {} double {}, {}", for_doubles, real(0), real(1)); };
    if (kind_ == Kind::float64) return from_truth(of_doubles());
    const IrName whole = ir_.let("icmp {} i64 {}, {}", for_integers, bits(0), bits(1));
    return from_truth(kind_ == Kind::number
                          ? choose(ir_.has_tag({wider_tag(), ""}, Tag::float64), "i1", of_doubles(), whole)
                          : whole);
  }

  IrValue same_text() {
    const IrValue& a = arguments_[0];
    const IrValue& b = arguments_[1];
    // A register that is always NULL may be of any kind.
    if (a.size.empty() || b.size.empty()) return {ir_tag(Tag::null), "0"};
    const IrName both = ir_.let("and i1 {}, {}", ir_.is_present(a), ir_.is_present(b));
    const IrName may_be = ir_.let("and i1 {}, {}", both, ir_.let("icmp eq i32 {}, {}", a.size, b.size));
    const IrName order = ir_.let("call i32 @memcmp(ptr {}, ptr {}, i64 {})", ir_.let("inttoptr i64 {} to ptr", a.bits),
                                 ir_.let("inttoptr i64 {} to ptr", b.bits),
                                 ir_.let("zext i32 {} to i64", choose(may_be, "i32", a.size, "0")));
    return from_truth(ir_.let("and i1 {}, {}", may_be, ir_.let("icmp eq i32 {}, 0", order)));
  }

  IrValue between() {
    const IrName x = real(0);
    return from_truth(ir_.let("and i1 {}, {}", ir_.let("fcmp oge double {}, {}", x, real(1)),
                              ir_.let("fcmp ole double {}, {}", x, real(2))));
  }

  IrValue to_integer(int width) {
    const Tag tag = width == 32 ? Tag::int32 : Tag::int64;
    const IrName from_whole = width == 32 ? wrapped_to_int(bits(0)) : bits(0);
    if (kind_ <= Kind::int64) return result(tag, from_whole);
    IrName cut =
        ir_.let("call i{0} @llvm.fptosi.sat.i{0}.f64(double {1})", width, ir_.let("bitcast i64 {} to double", bits(0)));
    if (width == 32) cut = ir_.let("sext i32 {} to i64", cut);
    return result(
        tag, kind_ == Kind::float64 ? cut : choose(ir_.has_tag(arguments_[0], Tag::float64), "i64", cut, from_whole));
  }

  IrValue exact(std::string_view name) {
    return from_double(ir_.let("call double @llvm.{}.f64(double {})", name, real(0)));
  }

  IrValue logic(std::string_view operation) {
    const IrName right = choose(ir_.is_present(arguments_[1]), "i64", bits(1), "0");
    return result(Tag::boolean, ir_.let("{} i64 {}, {}", operation, bits(0), right));
  }

  IrValue already_a_number() {
    ir_.guard(ir_.let("icmp ult i8 {}, 3", ir_.let("sub i8 {}, {}", arguments_[0].tag, ir_tag(Tag::int32))));
    return arguments_[0];
  }

  /// Only a text that is not empty and gave no number has to be counted.
  IrValue number_or_missing() {
    const IrValue& text = arguments_[1];
    if (!text.size.empty())
      ir_.guard(ir_.let("or i1 {}, {}", ir_.is_present(arguments_[0]), ir_.let("icmp eq i32 {}, 0", text.size)));
    return arguments_[0];
  }

  /// The first element of the first argument, and their count.
  std::pair<IrName, IrName> elements() {
    ir_.guard(ir_.has_tag(arguments_[0], Tag::array));
    const IrName array = ir_.let("inttoptr i64 {} to ptr", bits(0));
    const IrName first = ir_.load("i64", array, Value::items_offset);
    const IrName bytes = ir_.let("sub i64 {}, {}", ir_.load("i64", array, Value::items_offset + sizeof(void*)), first);
    return {ir_.let("inttoptr i64 {} to ptr", first), ir_.let("udiv i64 {}, {}", bytes, sizeof(Value))};
  }

  IrName element() {
    const auto [first, count] = elements();
    ir_.guard(ir_.is_present(arguments_[1]));
    ir_.guard(ir_.let("icmp ult i64 {}, {}", bits(1), count));
    return ir_.let("getelementptr [{} x i8], ptr {}, i64 {}", sizeof(Value), first, bits(1));
  }

  void guard_plain(const IrValue& value) { ir_.guard(ir_.let("icmp ult i8 {}, {}", value.tag, ir_tag(Tag::string))); }

  IrValue plain_value_at(const IrName& place) {
    IrValue value = ir_.load_value(place);
    guard_plain(value);
    return value;
  }

  IrValue put() {
    const IrName place = element();
    IrValue old = plain_value_at(place);
    guard_plain(arguments_[2]);
    ir_.store_value(arguments_[2], place);
    return old;
  }

  IrText& ir_;
  const Function& function_;
  Kind kind_;
  std::span<const IrValue> arguments_;
};

}  // namespace

bool is_intrinsic(const Function& function) { return Intrinsics::writer_for(function) != nullptr; }

IrValue write_intrinsic(IrText& text, const Function& function, std::span<const IrValue> arguments) {
  Intrinsics intrinsics(text, function, arguments);
  return Intrinsics::writer_for(function)(intrinsics);
}

}  // namespace galley
