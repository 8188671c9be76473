#include "functions/regex.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/text_calls.h"

namespace galley {
namespace {

using testing::HasSubstr;

TEST(Regex, FindsWhatJavaFinds) {
  struct Case {
    std::string_view pattern, subject, marked;
  };
  const std::vector<Case> cases{
      {R"(\w+)", "né 1_", "<n>é <1_>"},
      {R"((?U)\w+)", "né 1_", "<né> <1_>"},
      {R"(\d)", "1٣", "<1>٣"},
      {R"((?U)\d)", "1٣", "<1><٣>"},
      {R"(\s|\h)", "a \u00A0", "a< ><\u00A0>"},
      {"(?i)[é]|k", "ÉéK\u212A", "É<é><K>\u212A"},
      {"(?iu)é|k", "ÉéK\u212A", "<É><é><K><\u212A>"},
      {"(?i)[^a-c]", "aBd", "aB<d>"},
      {"(a(?i)b|c)d", "aBd Cd CD", "<aBd> <Cd> CD"},
      {R"(\b)", "né e\u0301 _", "<>né<> <>e\u0301<> <>_<>"},
      {R"(\B)", "ab c", "a<>b c"},
      {".+", "a\rb\u0085c\u2028🍲", "<a>\r<b>\u0085<c>\u2028<🍲>"},
      {"(?d).+", "a\rb\nc", "<a\rb>\n<c>"},
      {"(?s).+", "a\nb", "<a\nb>"},
      {"$", "a\r\n", "a<>\r\n<>"},
      {"(?m)$", "a\r\nb\u2029", "a<>\r\nb<>\u2029<>"},
      {"(?m)^", "a\r\nb\n", "<>a\r\n<>b\n"},
      {"(?md)^", "a\rb\nc", "<>a\rb\n<>c"},
      {R"(\Z)", "a\n\n", "a\n<>\n<>"},
      {R"(\R)", "a\r\nb\n", "a<\r\n>b<\n>"},
      {R"(\X)", "e\u0301a", "<e\u0301><a>"},
      {"[a[0-9]]", "a1b", "<a><1>b"},
      {"[a-z&&[^aeiou]]", "pot", "<p>o<t>"},
      {"[^a-z&&[^aeiou]]", "pot1", "p<o>t<1>"},
      {"[^a[b]]", "abc", "ab<c>"},
      {"[[:alpha:]]", "a:b", "<a><:>b"},
      {"[]a-]", "a]-b", "<a><]><->b"},
      {R"([\w-.]+)", "a-b.c d", "<a-b.c> <d>"},
      {R"(\p{Punct})", "a$«", "a<$>«"},
      {R"(\p{IsPunct})", "a$«", "a$<«>"},
      {R"(\p{Lower})", "aéA", "<a>éA"},
      {R"((?i)\p{IsLu})", "aÉ1", "<a><É>1"},
      {R"(\pL\PL)", "я1яя", "<я1>яя"},
      {R"(\p{IsCyrillic}+)", "aщи", "a<щи>"},
      {R"(\p{InGreek})", "aλ", "a<λ>"},
      {R"(\p{IsAlphabetic})", "Ⅷ1", "<Ⅷ>1"},
      {R"(\uD83C\uDF72|\x{436}|\0101|\cJ)", "🍲жA\n", "<🍲><ж><A><\n>"},
      {R"(\N{DIGIT ONE})", "12", "<1>2"},
      {R"(\Qa.\E+)", "a..ab", "<a..>ab"},
      {"(?x) a [b c] # note", "ab a c", "<ab> a c"},
      {R"((a)\11)", "aa1", "<aa1>"},
      {R"(a\2|b)", "ab", "a<b>"},
      {R"((?<c>.)\k<c>)", "aab", "<aa>b"},
      {R"((?i)(a)\1)", "aA", "<aA>"},
      {"a*", "baac", "<>b<aa><>c<>"},
      {"|a", "a", "<>a<>"},
      {R"((?<=\G..))", "abcde", "ab<>cd<>e"},
      {"(?<=a{1,3})b", "aab b", "aa<b> b"},
      {"a++a|(?>b*)b", "aabb", "aabb"},
      {"a{2}{3}", "aaaa", "<aa><aa>"},
  };
  for (const auto& [pattern, subject, marked] : cases) {
    EXPECT_EQ(text_call("STR_REPLACE", subject, pattern, "<$0>"), marked) << pattern;
  }
}

TEST(Regex, RefusesInvalidPatterns) {
  for (const char* pattern :
       {"(",       ")",      "[a",           "[]",       "*a",      "a**",  "a{",     "a{,2}",       "a{2,1}",
        "[b-a]",   "[a&&]",  "\\",           "\\y",      "[\\b]",   "\\0",  "\\u12",  "\\x{110000}", "\\p{Greek}",
        "\\p{lu}", "\\k<a>", "(?<a>)(?<a>)", "(?<a_b>)", "(?P<a>)", "(?#)", "(*FAIL)"}) {
    EXPECT_THAT(text_call_error("LIKE", "", pattern), HasSubstr("invalid regex")) << pattern;
  }
  EXPECT_THAT(text_call_error("LIKE", "", "(?<=a*)"), HasSubstr("lookbehind"));
}

TEST(Regex, RefusesPatternsPastItsLimits) {
  EXPECT_EQ(text_call("LIKE", "a", std::string(max_regex_depth, '(') + "\\ba" + std::string(max_regex_depth, ')')),
            "true");
  EXPECT_THAT(text_call_error("LIKE", "", std::string(max_regex_depth + 1, '(')), HasSubstr("nests deeper"));
  EXPECT_THAT(text_call_error("LIKE", "", std::string(max_regex_depth + 1, '[')), HasSubstr("nests deeper"));
  EXPECT_THAT(text_call_error("LIKE", "", std::string(max_regex_bytes + 1, 'a')), HasSubstr("longer than"));
  EXPECT_THAT(text_call_error("LIKE", "", "a{65536}"), HasSubstr("count above"));
}

TEST(Regex, GivingUpIsAnErrorAndNotAMismatch) {
  EXPECT_THAT(text_call_error("LIKE", std::string(60, 'a') + "!", "(a|aa)+"), HasSubstr("backtracks too much"));
  EXPECT_EQ(text_call("LIKE", std::string(100'000, 'a'), "(a|b)*"), "true");
  EXPECT_THAT(text_call_error("LIKE", std::string(max_regex_stack_bytes / 8, 'a'), "(a|b)*"),
              HasSubstr("backtracks too much"));
}

TEST(Regex, EmptyMatchesKeepPairsWhole) {
  EXPECT_EQ(text_call("STR_REPLACE", "a🍲", "", "-"), "-a-🍲-");
  EXPECT_EQ(text_call("STR_SPLIT", "a🍲b", "", 0), "[a, 🍲, b]");
}

TEST(Split, FollowsItsLimit) {
  EXPECT_EQ(text_call("STR_SPLIT", ",a,,b,,", ",", 0), "[, a, , b]");
  EXPECT_EQ(text_call("STR_SPLIT", ",a,,b,,", ",", -1), "[, a, , b, , ]");
  EXPECT_EQ(text_call("STR_SPLIT", ",a,,b,,", ",", 3), "[, a, ,b,,]");
  EXPECT_EQ(text_call("STR_SPLIT", "a,b", ",", 1), "[a,b]");
}

TEST(Replace, ExpandsGroups) {
  EXPECT_EQ(text_call("STR_REPLACE", "ab", "(a)|(?<second>b)", "[$1|${second}]"), "[a|][|b]");
  EXPECT_EQ(text_call("STR_REPLACE", "ab", "(a)", R"($10\$\n)"), "a0$nb");
}

TEST(Replace, ABadReplacementFailsOnlyOnAMatch) {
  for (const char* replacement : {"$2", "$", "$x", "${x}", "${", "\\"}) {
    EXPECT_THAT(text_call_error("STR_REPLACE", "a", "(a)", replacement), HasSubstr("replacement")) << replacement;
    EXPECT_EQ(text_call("STR_REPLACE", "b", "(a)", replacement), "b");
  }
}

TEST(Like, MatchesTheWholeTextInMultilineMode) {
  EXPECT_EQ(text_call("LIKE", "abc", "b"), "false");
  EXPECT_EQ(text_call("LIKE", "ab", "a|ab"), "true");
  EXPECT_EQ(text_call("LIKE", "a\nb", "a$\\n^b"), "true");
  EXPECT_EQ(text_call("LIKE", Value(), ".*"), "null");
}

TEST(Like, ReadsFlagsAfterTheLastSlash) {
  EXPECT_EQ(text_call("LIKE", "A/B", "/a/b/I"), "true");
  EXPECT_EQ(text_call("LIKE", "É", "/é/i"), "false");
  EXPECT_EQ(text_call("LIKE", "a\nb", "/a.*b/"), "true");
  EXPECT_EQ(text_call("LIKE", "a\nb", "/a.*b/s"), "false");
  EXPECT_THAT(text_call_error("LIKE", "", "/a"), HasSubstr("/regex/flags"));
}

TEST(Like, TheShortcutForLiteralsAgreesWithTheRegex) {
  Random random(1);
  const auto draw = [&](const std::vector<std::string_view>& pieces) {
    std::string text;
    for (auto count = random.below(6); count > 0; --count) text += pieces[random.below(pieces.size())];
    return text;
  };
  for (int round = 0; round < 300; ++round) {
    const std::string pattern = draw({"a", "é", "\\.", "\n", ".*", ".*", ".+"});
    Regex regex(pattern, {}, Regex::Extent::whole_text);
    const auto like = like_operator()->make_kernel();
    for (int i = 0; i < 100; ++i) {
      const std::string subject = draw({"a", "a", "é", "é", ".", "🍲", "\n", "\r", "\u0085", "\u2028"});
      ASSERT_EQ(like->call(std::array{Value(subject), Value(pattern)}, random).as_bool(), regex.find(subject))
          << subject << " LIKE " << pattern;
    }
  }
}

}  // namespace
}  // namespace galley
