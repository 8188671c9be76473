#include "cli/arguments.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "cli/help.h"

namespace galley {
namespace {

using testing::HasSubstr;
using Mode = Arguments::Mode;

Arguments parse(const std::vector<std::string_view>& words) { return parse_arguments(words); }

std::string failure(const std::vector<std::string_view>& words) {
  try {
    parse(words);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), Code::usage);
    return error.report();
  }
  return "parsed";
}

TEST(Arguments, EitherNameWorksAfterOneDashOrTwoAndTheFirstValueCounts) {
  const Arguments arguments = parse({"-local", "--s", "a", "--script=b", "-variablesFile", "-h", "--d", "-u"});
  EXPECT_EQ(arguments.mode, Mode::run);
  EXPECT_EQ(arguments.scripts, "a");
  EXPECT_EQ(arguments.variables_files, "-h");
  EXPECT_TRUE(arguments.local && arguments.dry && arguments.spark_ui);
}

TEST(Arguments, CommandsMixWithFlags) {
  const Arguments arguments = parse({"-l", "explain", "--optimizer", "off", "--batch-rows=65536", "--", "-odd.tdl"});
  EXPECT_EQ(arguments.mode, Mode::explain);
  EXPECT_EQ(arguments.scripts, "-odd.tdl");
  EXPECT_FALSE(arguments.optimizer);
  EXPECT_EQ(arguments.batch_rows, max_batch_rows);
}

TEST(Arguments, TheLastDefinitionOfANameCounts) {
  EXPECT_THAT(parse({"run", "a", "-D", "x=1", "-D", "y=", "-D", "x=a=b"}).definitions,
              testing::ElementsAre(testing::Pair("x", "a=b"), testing::Pair("y", "")));
}

TEST(Arguments, TheMasterWinsOverASettingOfIt) {
  const Arguments arguments = parse({"-s", "a", "--master", "yarn", "--conf", "spark.master=x=y"});
  EXPECT_TRUE(arguments.has_master);
  EXPECT_THAT(arguments.spark_settings,
              testing::ElementsAre(testing::Pair("spark.master", "x=y"), testing::Pair("spark.master", "yarn")));
}

TEST(Arguments, ThreadsAndMemory) {
  EXPECT_EQ(parse({"run", "a", "--threads", "3", "-L", "4"}).threads, 3U);
  EXPECT_EQ(parse({"run", "a", "-L", "*"}).threads, std::nullopt);
  EXPECT_EQ(parse({"run", "a", "-m", "2T"}).memory_limit, 2ULL << 40);
  EXPECT_EQ(parse({"run", "a", "--memory-limit", "1.5k"}).memory_limit, 1536U);
}

TEST(Arguments, Base64PaddingIsOptional) {
  for (const auto& [code, text] : {std::pair{"", ""}, {"YT0x", "a=1"}, {"YQ", "a"}, {"YQ==", "a"}, {"YT0=", "a="}}) {
    EXPECT_EQ(parse({"run", "a", "-V", code}).variables_text, text);
  }
  for (const char* code : {"Y", "YQ=", "YQ==YQ==", "YT0x\n", "-_-_", "===="}) {
    EXPECT_THAT(failure({"run", "a", "-V", code}), HasSubstr("-V is not Base64")) << code;
  }
}

TEST(Arguments, BadValuesAreNamed) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"-m", "512"},        {"-m", "0g"},    {"-m", "-1g"}, {"-m", "g"}, {"-m", ""},   {"-m", "99999999999t"},
      {"-L", "0"},          {"-p", "65536"}, {"-L", "two"}, {"-D", "x"}, {"-D", "=1"}, {"--batch-rows", "65537"},
      {"--optimizer", "no"}};
  for (const auto& [flag, value] : cases) {
    EXPECT_THAT(failure({"run", "a", flag, value}), testing::AllOf(HasSubstr(flag), HasSubstr(shown(value))));
  }
}

TEST(Arguments, NothingIsDroppedInSilence) {
  EXPECT_THAT(failure({"-s", "a", "--dry-run"}), HasSubstr("unknown flag '--dry-run'\nhint: did you mean --dry?"));
  EXPECT_THAT(failure({"--scirpt", "a"}), HasSubstr("did you mean --script?"));
  EXPECT_THAT(failure({"-s", "a", "-ld"}), HasSubstr("unknown flag '-ld'"));
  EXPECT_THAT(failure({"-s", "a", "--dry=no"}), HasSubstr("--dry takes no value"));
  EXPECT_THAT(failure({"-s", "a", "--", "-d"}), HasSubstr("unexpected argument '-d'"));
  EXPECT_THAT(failure({"run", "a", "b"}), HasSubstr("unexpected argument 'b'"));
  EXPECT_THAT(failure({"run", "a", "-s", "b"}), HasSubstr("already given"));
  EXPECT_THAT(failure({"explian", "a"}), HasSubstr("did you mean explain?"));
  EXPECT_THAT(failure({"-s"}), HasSubstr("-s needs a value"));
}

TEST(Arguments, Modes) {
  EXPECT_EQ(parse({"--nonsense", "-R", "-e", "-h"}).mode, Mode::help);
  EXPECT_EQ(parse({"--version"}).mode, Mode::version);
  EXPECT_EQ(parse({"-R", "-e", "-H", "-s", "a"}).mode, Mode::highlight);
  EXPECT_EQ(parse({"-r", "-t", "file"}).mode, Mode::remote_repl);
  EXPECT_EQ(parse({"-e", "-p", "9000"}).port, 9000);
  EXPECT_THAT(failure({"-R", "-e"}), HasSubstr("-R and -e exclude one another"));
  EXPECT_THAT(failure({"run", "a", "-R"}), HasSubstr("run and -R exclude one another"));
  EXPECT_THAT(failure({}), HasSubstr("no script"));
  EXPECT_THAT(failure({"-H"}), HasSubstr("no script"));
}

TEST(Arguments, HelpBeginsWithTheVersion) {
  EXPECT_THAT(help_text(),
              testing::AllOf(testing::StartsWith("usage: galley (ver. "), HasSubstr("-s, --script PATHS")));
}

}  // namespace
}  // namespace galley
