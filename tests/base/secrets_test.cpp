#include "base/secrets.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace galley {
namespace {

TEST(Secrets, AreHiddenWhereverTheyAreSpelt) {
  const std::vector<std::pair<std::string, std::string>> texts{
      {"x(@password='a''b', @user='u')", "x(@password='***', @user='u')"},
      {"(Secret_Key\n'k', access_key = \"a\")", "(Secret_Key\n'***', access_key = \"***\")"},
      {R"({"password": "a\"b", "user": "u"})", R"({"password": "***", "user": "u"})"},
      {"OPTIONS ('password' 'a b')", "OPTIONS ('password' '***')"},
      {"LET $db_password = 'a';", "LET $db_password = '***';"},
      {"'postgresql://u:a@h:1/x,postgresql://v:b@h/y'", "'postgresql://u:***@h:1/x,postgresql://v:***@h/y'"},
      {"postgresql://u:a@b/c@h/x", "postgresql://u:***@h/x"},
      {"jdbc:postgresql://h:1/x?password=a&ssl=true", "jdbc:postgresql://h:1/x?password=***&ssl=true"},
      {"'jdbc:odbc:UID=u;PWD={a;}}b};X=1'", "'jdbc:odbc:UID=u;PWD={***};X=1'"},
      {"'host=h password=''a b'' user=u'", "'host=h password=''***'' user=u'"},
      {"postgresql://u@domain:a@h/x", "postgresql://u@domain:***@h/x"},
      {"'postgresql://u:a b@h/x', @user='u'", "'postgresql://u:***@h/x', @user='u'"},
      {"jdbc:oracle:thin:u/a@h:1:x", "jdbc:oracle:thin:u/***@h:1:x"},
      {"(`password` = 'a')", "(`password` = '***')"},
      {"password 'never closed", "password '***"},
  };
  for (const auto& [text, safe] : texts) EXPECT_EQ(without_secrets(text), safe);
}

TEST(Secrets, OtherTextStays) {
  for (const std::string text :
       {"x(@endpoint='http://h:9000',@region='r')", "s3://b/t=12:00/a@b", "postgresql://u@h:1/x",
        "postgresql://h:1/x has no a@b", "jdbc:oracle:thin:@//h:1/x", "password authentication failed for user \"u\"",
        "@password=$secret", "password", "SELECT password FROM 'a.csv'", "x(@password='', @user='u')"}) {
    EXPECT_EQ(without_secrets(text), text);
  }
}

TEST(Secrets, APartKeepsItsWidth) {
  const std::string_view text = "password='añ\nbc' x";
  EXPECT_EQ(with_secrets_starred(text, text.substr(0, 13)), "password='**");
  EXPECT_EQ(with_secrets_starred(text, text.substr(14)), "**' x");
}

TEST(Secrets, AShortenedValueDoesNotShowTheStartOfOne) {
  EXPECT_FALSE(shown(std::string(180, ' ') + "postgresql://u:hunter2hunter2@host").contains("hunt"));
}

}  // namespace
}  // namespace galley
