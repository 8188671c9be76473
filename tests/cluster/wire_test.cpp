#include "data/wire.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/code_address.h"
#include "data/recipes.h"
#include "support/recording_console.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class T>
T sent(const T& value, Host host = {}) {
  return decoded<T>(encoded(value), host);
}

TEST(Wire, TypesComeBackAsTheSameType) {
  const SqlType place = SqlType::structure({{"at", SqlType::array(Id::double_precision)}, {"name", Id::string}});
  for (const SqlType type :
       {SqlType(), SqlType(Id::date), SqlType::decimal(20, 3), place, SqlType::map(Id::bigint, place),
        SqlType::interval(SqlType::Unit::day, SqlType::Unit::minute)}) {
    EXPECT_TRUE(sent(type) == type);
  }
}

TEST(Wire, VariablesGoOnSharingAnArray) {
  const Value array = Value::array({Value(1)});
  const auto [first, second] = sent(std::pair(array, array));
  first.items().emplace_back(2);
  EXPECT_EQ(second.items().size(), 2);
  EXPECT_EQ(array.items().size(), 1);
}

TEST(Wire, AnArrayCanHoldItself) {
  const Value array = Value::array({});
  array.items().push_back(array);
  const Value copy = sent(array);
  EXPECT_EQ(copy.items().at(0).identity(), copy.identity());
  for (const Value& ring : {array, copy}) ring.items().clear();
}

TEST(Wire, AnAnswerCanNameWhatTheQuestionHeld) {
  using Text = std::shared_ptr<const std::string>;
  const auto script = std::make_shared<const std::string>(1000, 'x');
  Encoder question;
  question.put(script, script);
  const SharedObjects asked = question.shared();
  const std::string bytes = question.finish();
  Decoder there(bytes);
  const auto [first, second] = there.get<std::pair<Text, Text>>();
  EXPECT_EQ(first, second);

  Encoder answer(there.shared());
  answer.put(first);
  const std::string reply = answer.finish();
  EXPECT_LT(reply.size(), 10);
  EXPECT_EQ(Decoder(reply, {}, asked).get<Text>(), script);
}

TEST(Wire, DamagedTypesAndValuesAreRefused) {
  const std::uint32_t too_many = 1U << 31;
  EXPECT_THROW(decoded<SqlType>(encoded(true, Id::array, std::uint32_t{0})), Error);
  EXPECT_THROW(decoded<SqlType>(encoded(true, Id::day_time_interval, std::uint8_t{9}, std::uint8_t{9})), Error);
  EXPECT_THROW(decoded<Value>(encoded(Value::Tag::string, Value::Tag::string, too_many)), Error);
  EXPECT_THROW(decoded<Vector>(encoded(encoded(Kind::int64, too_many, false))), Error);
  EXPECT_THROW(decoded<std::shared_ptr<const int>>(encoded(too_many)), Error);
  const std::uint8_t two = 2;
  EXPECT_THROW(decoded<bool>(encoded(two)), Error);
  EXPECT_THROW((decoded<std::variant<int, double>>(encoded(two, 0.0))), Error);
  EXPECT_THROW(decoded<Vector>(encoded(encoded(Kind::int32, std::uint32_t{1}, true, two, 0))), Error);
}

void greet(Console& console, std::string_view greeting, int times) {
  console.print(formatted("{} {}", greeting, times));
}

TEST(Wire, CodeTakesItsArgumentsAlongAndUsesTheOtherConsole) {
  RecordingConsole here;
  RecordingConsole there;
  sent(portable<void(int)>(greet, here, std::string("hello")), {.console = &there})(3);
  EXPECT_THAT(there.printed, ElementsAre("hello 3"));
  EXPECT_THAT(here.printed, ElementsAre());
}

TEST(Wire, OnlyALambdaThatCapturesNothingNeedsNoRecipe) {
  EXPECT_EQ(sent(Portable<int(int)>([](int number) { return number + 1; }))(1), 2);
  const Portable<int()> capturing = [held = std::make_shared<int>(1)] { return *held; };
  EXPECT_THAT([&] { encoded(capturing); }, ThrowsMessage<Error>(HasSubstr("cannot be sent")));
}

TEST(Wire, CodeOfAnotherBuildIsRefused) {
  CodeAddress address = address_of(reinterpret_cast<const void*>(&greet));
  EXPECT_EQ(code_at(address), reinterpret_cast<const void*>(&greet));
  ++address.fingerprint;
  EXPECT_THAT([&] { code_at(address); }, ThrowsMessage<Error>(HasSubstr("the driver's build")));
}

}  // namespace
}  // namespace galley
