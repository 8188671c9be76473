#include <gtest/gtest.h>

#include "base/error.h"
#include "base/number.h"
#include "data/value_text.h"
#include "eval/evaluator.h"
#include "exec/engine.h"
#include "functions/library.h"
#include "support/recording_console.h"
#include "support/seeds.h"
#include "tdl/binder.h"
#include "tdl/parser.h"
#include "tdl/resolver.h"

namespace galley {
namespace {

using Row = std::vector<Value>;

/// For each kind a column, and the values that it is filled from.
std::vector<std::pair<Field, Row>> columns() {
  const Row ints{Value(0), Value(1), Value(-7), Value(2147483647), Value(-2147483647 - 1)};
  const Row longs{Value(0L), Value(1L), Value(5000000000L), Value(9007199254740993L), Value(-9223372036854775807L)};
  const Row doubles{Value(0.0),
                    Value(-0.0),
                    Value(1.0),
                    Value(-2.5),
                    Value(9007199254740992.0),
                    Value(1e300),
                    Value(infinity),
                    Value(infinity - infinity)};
  const Row numerals{Value("1"),    Value("1.0"), Value("-7"),         Value("1L"),
                     Value("0x10"), Value(" 2"),  Value("2147483648"), Value("9007199254740993")};
  const Row words{Value(""), Value("1"), Value("true"), Value("x"), Value("each"), Value("é😀"), Value("null")};
  const Row truths{Value(true), Value(false)};
  const auto joined = [](std::initializer_list<Row> rows) {
    Row all;
    for (const Row& row : rows) all.append_range(row);
    return all;
  };
  const Row null(1);
  const Row objects{Value::array({Value(1)}), Value::array({}), Value::plain_text("1"), Value::plain_text("true")};
  return {{{"i", {Kind::int32, false}}, ints},
          {{"j", {Kind::int32, true}}, joined({ints, null})},
          {{"l", {Kind::int64, true}}, joined({longs, null})},
          {{"d", {Kind::float64, true}}, joined({doubles, null})},
          {{"n", {Kind::number, true}}, joined({ints, longs, doubles, null})},
          {{"s", {Kind::string, false}}, numerals},
          {{"w", {Kind::string, true}}, joined({words, null})},
          {{"b", {Kind::boolean, true}}, joined({truths, null})},
          {{"a", {Kind::any, true}}, joined({ints, doubles, words, truths, objects, null})}};
}

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  std::string expression(int depth) {
    if (depth == 0 || random_.below(8) == 0) return one_of(leaves_);
    std::string text = one_of(forms_);
    // The same operand twice gives the optimizer something to share.
    const std::string repeated = expression(depth - 1);
    for (std::size_t at = text.rfind('@'); at != std::string::npos; at = text.rfind('@')) {
      text.replace(at, 1, random_.below(3) == 0 ? repeated : expression(depth - 1));
    }
    return "(" + text + ")";
  }

  template <class Item>
  const Item& one_of(const std::vector<Item>& items) {
    return items[random_.below(static_cast<std::uint32_t>(items.size()))];
  }

 private:
  Random random_;
  std::vector<std::string> leaves_{
      "i", "j", "l", "d", "n", "s", "w", "b", "a", "1", "2L", "0.5", "'1'", "TRUE", "NULL", "[1]", "9007199254740992L"};
  std::vector<std::string> forms_{"@ + @",
                                  "@ - @",
                                  "@ * @",
                                  "@ / @",
                                  "@ % @",
                                  "@ ^ @",
                                  "@ || @",
                                  "@ < @",
                                  "@ <= @",
                                  "@ > @",
                                  "@ >= @",
                                  "@ = @",
                                  "@ != @",
                                  "@ == @",
                                  "@ <> @",
                                  "@ & @",
                                  "@ | @",
                                  "@ # @",
                                  "@ << @",
                                  "@ >> @",
                                  "~ @",
                                  "@ AND @",
                                  "@ OR @",
                                  "@ XOR @",
                                  "NOT @",
                                  "@ ? @",
                                  "@ : @",
                                  "@ ? @ : @",
                                  "@ IS NULL",
                                  "@ IS NOT NULL",
                                  "@ IN @",
                                  "@ NOT IN [1, 1.0, 'x', NULL]",
                                  "@ BETWEEN -1 AND 1",
                                  "@ NOT BETWEEN 0 AND 2",
                                  "INT @",
                                  "LONG @",
                                  "DOUBLE @",
                                  "BOOL @",
                                  "STRING @",
                                  "RAW @",
                                  "HASHCODE @",
                                  "@ LIKE '.*1.*'",
                                  "STR_LENGTH(@)",
                                  "STR_UPPER(@)",
                                  "STR_SLICE(@, 0, 1)",
                                  "STR_CONTAINS(@, @)",
                                  "ABS(@)",
                                  "ROUND(@)",
                                  "MAX(@, @)",
                                  "ARR_MAKE(@, @)",
                                  "ARR_LENGTH(@)",
                                  "ARR_ITEM(@, 0)",
                                  "ARR_JOIN(@, @)"};
};

class NoVariables final : public tdl::Environment {
 public:
  NoVariables() { add_builtin_functions(registry_); }

  const Registry& registry() const override { return registry_; }
  const Catalog<std::shared_ptr<const tdl::Routine>>& functions() const override { return functions_; }
  const std::shared_ptr<tdl::Variables>& scope() const override { return scope_; }
  Value option(const std::string& /*name*/) const override { return {}; }
  Console& console() const override { return console_; }
  Value evaluate(const ExprPtr& expr) override { return galley::evaluate(expr); }
  std::vector<Value> evaluate(Body /*body*/) override { throw std::logic_error("no function is defined"); }

  ExprPtr bind(Stream& stream, const tdl::Expression& expression) {
    return tdl::compute(*this, stream, {.values = {{"", tdl::resolve(*this, expression, tdl::Context::record)}}}, {})
        .front()
        .expr;
  }

 private:
  Registry registry_;
  Catalog<std::shared_ptr<const tdl::Routine>> functions_;
  std::shared_ptr<tdl::Variables> scope_ = std::make_shared<tdl::Variables>();
  mutable RecordingConsole console_;
};

std::string described(const Value& value) { return formatted("{} {}", type_name(value.tag()), text_of(value)); }

class TypedAndBoxed : public testing::Test {
 protected:
  /// One row at a time, knowing nothing of the columns' types. Nothing if it fails.
  std::optional<std::string> boxed(const tdl::Expression& expression, const Row& row) {
    std::vector<Field> fields = fields_;
    for (Field& field : fields) field.type = {};
    Stream stream = stream_of_rows("t", fields, {});
    const ExprPtr expr = environment_.bind(stream, expression);
    try {
      return described(Evaluator(expr, places_by_id(stream.plan->columns)).call(row));
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), Code::data) << error.what();
      return std::nullopt;
    }
  }

  /// Through the optimizer, over typed vectors.
  std::vector<std::string> typed(const tdl::Expression& expression, const std::vector<Row>& rows) {
    Stream stream = stream_of_rows("t", fields_, rows);
    const Column result = stream.define("result", environment_.bind(stream, expression));
    std::vector<std::string> found;
    for (const Batch& batch : engine_.collect(engine_.prepare(select(stream.plan, {result})))) {
      EXPECT_EQ(batch.columns[0].kind(), result.type.kind);
      for (std::size_t row = 0; row < batch.rows; ++row) {
        EXPECT_TRUE(result.type.nullable || !batch.columns[0].is_null(row));
        found.push_back(described(batch.columns[0].borrow(row)));
      }
    }
    return found;
  }

  std::vector<Field> fields_;
  NoVariables environment_;
  Cancellation never_;
  Engine engine_{Settings::for_this_machine(), environment_.console(), never_};
};

TEST_F(TypedAndBoxed, RandomExpressionsAgreeInValuesTypesAndErrors) {
  const auto sources = columns();
  for (const auto& [field, values] : sources) fields_.push_back(field);
  std::size_t compared = 0;
  std::size_t failed = 0;
  for (std::uint64_t seed = 0; seed < 3000; seed += seed_step) {
    Generator generator(seed);
    const std::string text = generator.expression(1 + static_cast<int>(seed % 3));
    SCOPED_TRACE(text);
    const tdl::Expression expression = tdl::parse_expression(text, {});
    std::vector<Row> good;
    std::vector<std::string> expected;
    for (int count = 0; count < 12; ++count) {
      Row row(1);
      for (const auto& [field, values] : sources) row.push_back(generator.one_of(values));
      if (const auto result = boxed(expression, row)) {
        good.push_back(row);
        expected.push_back(*result);
      } else {
        ASSERT_THROW(typed(expression, {row}), Error) << text_of(Value::array(row));
        ++failed;
      }
    }
    ASSERT_EQ(typed(expression, good), expected);
    compared += good.size();
  }
  EXPECT_GT(compared, 20'000 / seed_step);
  EXPECT_GT(failed, 1000 / seed_step);
}

}  // namespace
}  // namespace galley
