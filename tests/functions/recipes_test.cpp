#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "functions/library.h"
#include "spi/function_wire.h"
#include "spi/scalar.h"

namespace galley {
namespace {

Registry builtin_functions() {
  Registry registry;
  add_builtin_functions(registry);
  return registry;
}

TEST(Recipes, EveryFunctionOfTdlCanBeSent) {
  const Registry here = builtin_functions();
  const Registry there = builtin_functions();
  for (const std::string& name : here.functions.names()) {
    const FunctionPtr& function = *here.functions.find(name);
    const auto sent = function->make_kernel();
    const auto received = decoded<FunctionPtr>(encoded(function), {&there})->make_kernel();
    const Kernel &one = *sent, &other = *received;
    EXPECT_EQ(typeid(one), typeid(other)) << name;
  }
}

TEST(Recipes, CodeWithoutOneIsRefusedByItsName) {
  const FunctionPtr adder = scalar({.name = "ADDER"}, [step = 1.0](double x) { return x + step; });
  try {
    encoded(adder);
    FAIL();
  } catch (const Error& error) {
    EXPECT_THAT(error.report(), testing::HasSubstr("in the function ADDER"));
  }
}

}  // namespace
}  // namespace galley
