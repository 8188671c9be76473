#include <gtest/gtest.h>

#include <chrono>

#include "data/value_text.h"
#include "functions/date_pattern.h"
#include "functions/library.h"

// The tables of formatted and parsed times hold what java.time gives in Java 17.
namespace galley {
namespace {

constexpr auto least_long = std::numeric_limits<std::int64_t>::min();
constexpr auto greatest_long = std::numeric_limits<std::int64_t>::max();

/// A text that stands for an instant goes through its reader, and a Long is taken as milliseconds.
std::string call_boxed(std::string_view name, std::vector<Value> arguments) {
  Registry registry;
  add_datetime_functions(registry);
  const Function& function = **registry.functions.find(name);
  Random random;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const FunctionPtr* const reader = function.parameter(i).reader;
    if (reader && arguments[i].is_string()) arguments[i] = (*reader)->make_kernel()->call({&arguments[i], 1}, random);
  }
  return text_of(function.make_kernel()->call(arguments, random));
}

std::string call(std::string_view name, const auto&... arguments) { return call_boxed(name, {Value(arguments)...}); }

/// The error's message, or an empty text if there is none.
std::string failure(std::string_view name, const auto&... arguments) {
  try {
    call(name, arguments...);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

TEST(Calendar, AgreesWithTheStandardLibrary) {
  for (std::int64_t days = days_of(-401, 1, 1); days < days_of(2401, 1, 1); ++days) {
    const std::chrono::sys_days point{std::chrono::days(days)};
    const Date date = date_of(days);
    ASSERT_TRUE(std::chrono::year(date.year) / date.month / date.day == std::chrono::year_month_day(point)) << days;
    ASSERT_EQ(days_of(date.year, date.month, date.day), days);
    ASSERT_EQ(weekday_of(days), static_cast<int>(std::chrono::weekday(point).iso_encoding()));
  }
}

TEST(Instant, DigitsOfAnyLengthAreReadAsTheirNumber) {
  Random random;
  for (std::string text; text.size() < 17;) {
    text += static_cast<char>('0' + random.next() % 10);
    EXPECT_EQ(parse_instant(text), parse_unusual_instant(text)) << text;
    for (std::size_t i = 0; i < text.size(); ++i) {
      for (const char other : {'/', ':', '?', '\xB5'}) {
        EXPECT_THROW(parse_instant(std::string(text).replace(i, 1, 1, other)), Error) << text << " at " << i;
      }
    }
  }
}

TEST(Instant, NumbersAreSecondsOrMilliseconds) {
  EXPECT_EQ(parse_instant("99999999999"), 99'999'999'999'000);
  EXPECT_EQ(parse_instant("100000000000"), 100'000'000'000);
  EXPECT_EQ(parse_instant("-100000000000"), -100'000'000'000'000);
  EXPECT_EQ(parse_instant(" 1.5e3d "), 1'500'000);
  EXPECT_EQ(parse_instant("NaN"), 0);
  EXPECT_EQ(parse_instant("-Infinity"), least_long);
  EXPECT_EQ(call("DT_EPOCH", "-1.5"), "-1");
  EXPECT_EQ(call("DT_BEFORE", "1709210096", "1709210096001"), "true");
  EXPECT_EQ(call("DT_AFTER", "60", "1970-01-01T00:01Z"), "false");
}

TEST(Instant, IsoTextIsStrict) {
  EXPECT_EQ(parse_instant("1969-12-31t23:59:59.999999999z"), -1);
  EXPECT_EQ(parse_instant("1969-12-31T24:00:00-00:00:01"), 1000);
  EXPECT_EQ(parse_instant("1969-12-31T23:59:60Z"), -1000);
  for (const char* text :
       {"", "null", "5L", "0x10", "2024-02-29", "2024-02-29T12:34:56", "2024-02-29T12:34:56+0100",
        "2024-02-29T12:34:56+18:01", "2023-02-29T00:00Z", "2024-02-29T24:00:00.001Z", "2024-02-29T12:59:60Z",
        "2024-02-29T12:34.5Z", "2024-02-29T12:34:56.0123456789Z", "2024-02-29T12:34Z[", "+2024-02-29T12:34Z",
        "12024-02-29T12:34Z", "-0000-01-01T00:00Z", "+300000000-01-01T00:00Z"}) {
    EXPECT_TRUE(failure("DT_EPOCH", text).starts_with(shown(std::string_view(text)))) << text;
  }
}

TEST(Zone, SpellingsHaveJavasIds) {
  const std::pair<const char*, const char*> cases[] = {{"GMT+3", "GMT+03:00"},
                                                       {"GMT-330", "GMT-03:30"},
                                                       {"GMT+5:45", "GMT+05:45"},
                                                       {"GMT+18", "GMT+18:00"},
                                                       {"GMT-0", "GMT"},
                                                       {"GMT+24", "GMT"},
                                                       {"GMT+3:5", "GMT"},
                                                       {"GMT+0:60", "GMT"},
                                                       {"GMT+003:00", "GMT"},
                                                       {"UTC+3", "GMT"},
                                                       {"europe/berlin", "GMT"},
                                                       {"", "GMT"},
                                                       {"US/Pacific", "US/Pacific"},
                                                       {"BST", "Asia/Dhaka"},
                                                       {"HST", "-10:00"}};
  for (const auto& [name, id] : cases) EXPECT_EQ(Zone(name).id(), id) << name;
  EXPECT_THROW(Zone("GMT+1801"), Error);
}

TEST(Zone, WhatItRemembersAgreesWithTheDatabase) {
  Random random;
  for (const char* name : {"Europe/London", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Gaza"}) {
    Zone zone(name);
    for (int i = 0; i < 2000; ++i) {
      const std::chrono::seconds time(static_cast<std::int64_t>(random.next() % 50'000'000'000) - 12'000'000'000);
      const auto info = std::chrono::locate_zone(name)->get_info(std::chrono::sys_seconds(time));
      ASSERT_EQ(zone.offset_at(time.count()), info.offset.count()) << name << " at " << time.count();
    }
  }
}

TEST(Zone, FarInstantsAreAsInJavaAndCanBeReadBack) {
  const std::tuple<const char*, std::int64_t, const char*> cases[] = {
      {"Europe/Berlin", greatest_long, "+292278994-08-17T09:12:55.807+02:00[Europe/Berlin]"},
      {"Europe/Berlin", least_long, "-292275055-05-16T17:40:32.192+00:53:28[Europe/Berlin]"},
      {"Australia/Sydney", 16725225599999, "2500-01-01T10:59:59.999+11:00[Australia/Sydney]"},
      {"Australia/Sydney", 16725225600000, "2500-01-01T11:00+11:00[Australia/Sydney]"},
      {"America/New_York", 253418000000000, "+10000-06-30T12:53:20-04:00[America/New_York]"},
      {"Europe/Amsterdam", -1000000000000, "1938-04-24T23:13:20+01:00[Europe/Amsterdam]"},
      {"Asia/Kolkata", -62167219200000, "0000-01-01T05:53:28+05:53:28[Asia/Kolkata]"},
  };
  for (const auto& [zone, instant, text] : cases) {
    EXPECT_EQ(call("DT_TZ", zone, instant), text);
    EXPECT_EQ(parse_instant(text), instant);
  }
}

TEST(Zone, PartsAreThoseOfTheLocalTime) {
  std::string parts;
  for (const char* name : {"DT_YEAR", "DT_MONTH", "DT_DAY", "DT_DOW", "DT_HOUR", "DT_MINUTE", "DT_SECOND"}) {
    parts += call(name, "GMT-1", "-0.5") + ' ';
  }
  EXPECT_EQ(parts, "1969 12 31 3 22 59 59 ");
}

TEST(DatePattern, FormatsAsJavaDoes) {
  const std::tuple<const char*, const char*, std::int64_t, const char*> cases[] = {
      {"UTC", "G GGGG GGGGG u uuuu y yy yyyy", -63549316800000, "BC Before Christ B -44 -0044 45 45 0045"},
      {"UTC", "y yyy yyyy uuuuuu YYYY", 327416947200000, "12345 12345 +12345 012345 +12345"},
      {"UTC", "YYYY-ww-e yyyy W F c g DD", 1735430400000, "2025-01-1 2024 5 1 1 60673 364"},
      {"UTC", "Y w W ee EEEE EEEEE", 1672444800000, "2022 53 5 07 Saturday S"},
      {"UTC", "MMM MMMM MMMMM LLL QQQ qqqq QQQQQ", 1630454400000, "Sep September S Sep Q3 3rd quarter 3"},
      {"UTC", "B, BBBBB, k K h a", 1630454459000, "midnight, mi, 24 0 12 AM"},
      {"UTC", "B, BBBBB, k K h a", 1630497660000, "in the afternoon, in the afternoon, 12 0 12 PM"},
      {"UTC", "S SSSSSSSSS n A N", -13, "9 987000000 987000000 86399987 86399987000000"},
      {"UTC", "''h 'o''clock' [[ppd] ppppMMM é", 1630472400000, "'5 o'clock  1  Sep é"},
      {"Africa/Monrovia", "X XXX XXXX xxxxx Z ZZZZ O", 0,
       "-0044 -00:44 -004430 -00:44:30 -0044 GMT-00:44:30 GMT-0:44:30"},
      {"Europe/London", "X x xxxxx O", -5364662400000, "-0001 -0001 -00:01:15 GMT-0:01:15"},
      {"UTC", "X x xxx Z ZZZZ ZZZZZ VV z zzzz", 1625097600000,
       "Z +00 +00:00 +0000 GMT Z UTC UTC Coordinated Universal Time"},
      {"Europe/Berlin", "z zzzz v vvvv", 1625097600000, "CEST Central European Summer Time CET Central European Time"},
      {"Europe/Dublin", "z zzzz v vvvv", 1625097600000, "IST Irish Standard Time IT Irish Time"},
      {"Europe/Dublin", "z zzzz", 1609459200000, "GMT Greenwich Mean Time"},
      {"PST", "z zzzz v vvvv VV", 1609459200000, "PST Pacific Standard Time PT Pacific Time America/Los_Angeles"},
      {"Asia/Kathmandu", "z zzzz", 1609459200000, "NPT Nepal Time"},
      {"Asia/Dubai", "z zzzz v vvvv", 1609459200000, "GST Gulf Standard Time GT Gulf Time"},
      {"America/Sao_Paulo", "z zzzz", 1514764800000, "BRST Brasilia Summer Time"},
      {"Etc/GMT+3", "z zzzz VV", 1609459200000, "GMT-03:00 GMT-03:00 Etc/GMT+3"},
      {"GMT+530", "z zzzz VV", 1609459200000, "GMT+05:30 GMT+05:30 GMT+05:30"},
      {"EST", "z zzzz VV", 1625097600000, "-05:00 -05:00 -05:00"},
  };
  for (const auto& [zone, pattern, instant, text] : cases) EXPECT_EQ(call("DT_FORMAT", zone, pattern, instant), text);
}

TEST(DatePattern, ParsesAsJavaDoes) {
  const std::tuple<const char*, const char*, const char*, std::int64_t> cases[] = {
      {"UTC", "yyyyMMddHHmmssSSS", "19691231235959500", -1},
      {"UTC", "yy-M-d k", "99-2-30 24", 4075920000},
      {"UTC", "yyyy-MM-dd", "+12345-01-01", 327403382400},
      {"UTC", "d MMMM y G", "15 March 44 BC", -63517824000},
      {"UTC", "yyyy DDD", "2024 366", 1735603200},
      {"UTC", "YYYY ww EEE", "2025 01 Sun", 1735430400},
      {"UTC", "yyyy MM W e", "2024 03 1 1", 1708819200},
      {"UTC", "g A", "40588 3600999", 90000},
      {"UTC", "EEE yyyy-MM-dd HH:mm", "Tue 2024-12-31 24:00", 1735689600},
      {"UTC", "yyyy-MM-dd a", "2024-12-31 PM", 1735668000},
      {"UTC", "yyyy-MM-dd B", "2024-12-31 at night", 1735608600},
      {"UTC", "yyyy-MM-dd h B", "2024-12-31 11 at night", 1735686000},
      {"UTC", "[dd/MM/yyyy][yyyy-MM-dd]['T'HH[:mm]]", "2024-02-29T05", 1709182800},
      {"UTC", "ppd MMM yyyy", " 5 Mar 2024", 1709596800},
      {"Asia/Tokyo", "yyyy-MM-dd HH X", "2021-07-01 12 -0230", 1625149800},
      {"Asia/Tokyo", "yyyy-MM-dd HH O", "2021-07-01 12 GMT+2", 1625133600},
      {"Asia/Tokyo", "yyyy-MM-dd HH VV", "2021-07-01 12 Etc/GMT+10", 1625176800},
      {"Asia/Tokyo", "yyyy-MM-dd HH VV", "2021-07-01 12 UTC+03:00", 1625130000},
      {"Asia/Tokyo", "yyyy-MM-dd HH VV XXX", "2021-07-01 12 Europe/Berlin +05:00", 1625122800},
      {"Asia/Tokyo", "yyyy-MM-dd HH z", "2021-07-01 12 EST", 1625155200},
      {"Asia/Tokyo", "yyyy-MM-dd HH zzzz", "2021-07-01 12 Central European Summer Time", 1625133600},
      {"Australia/Lord_Howe", "yyyy-MM-dd HH:mm", "2021-10-03 02:15", 1633189500},
      {"Australia/Lord_Howe", "yyyy-MM-dd HH:mm", "2021-04-04 01:45", 1617461100},
      {"Pacific/Apia", "yyyy-MM-dd HH:mm", "2011-12-30 12:00", 1325282400},
      {"America/Sao_Paulo", "yyyy-MM-dd", "2017-10-15", 1508036400},
      {"Europe/Berlin", "uuuu-MM-dd HH:mm", "+999999999-07-01 12:00", 31556889816919200},
  };
  for (const auto& [zone, pattern, text, seconds] : cases) {
    EXPECT_EQ(call("DT_PARSE", zone, pattern, text), std::to_string(seconds)) << text;
  }
}

TEST(DatePattern, RefusesTheTextsThatJavaDoes) {
  const std::pair<const char*, std::string_view> cases[] = {
      {"yMMddHmm", "20240229905"},
      {"yyyy-MM-dd", "12345-01-01"},
      {"yyyy-MM-dd", "2024-2-09"},
      {"yyyy-MM-dd", "2024-01-32"},
      {"yyyy-MM", "2024-01"},
      {"d MMM y", "15 MAR 2024"},
      {"yyyy DDD", "2023 366"},
      {"yyyy-MM-dd HH:mm", "2024-12-31 24:01"},
      {"yyyy-MM-dd QQQ", "2024-12-31 Q3"},
      {"yyyy-MM-dd hh:mm", "2024-12-31 11:00"},
      {"yyyy-MM-dd H a", "2024-12-31 11 PM"},
      {"yyyy-MM-dd HH ss", "2024-12-31 11 30"},
      {"yyyy-MM-dd HH XXX", "2021-07-01 12 +18:01"},
      {"yyyy-MM-dd HH VV", "2021-07-01 12 Mars/Olympus"},
  };
  for (const auto& [pattern, text] : cases)
    EXPECT_TRUE(failure("DT_PARSE", "UTC", pattern, text).contains(text)) << text;
}

TEST(DatePattern, ASharedAbbreviationMeansItsBestKnownZone) {
  EXPECT_EQ(call("DT_PARSE", "UTC", "yyyy-MM-dd HH:mm z", "2021-07-01 13:00 BST"), "1625140800");
  EXPECT_EQ(call("DT_PARSE", "UTC", "yyyy-MM-dd HH:mm z", "2021-07-01 17:30 IST"), "1625140800");
}

TEST(DatePattern, BadPatternsAreRefused) {
  for (const char* pattern :
       {"T", "ddd", "MMMMMM", "cc", "aa", "BB", "V", "OO", "vv", "SSSSSSSSSS", "#", "{", "'open", "]", "p", "pp-"}) {
    EXPECT_TRUE(failure("DT_FORMAT", "UTC", pattern, "0").contains("is not a date pattern")) << pattern;
  }
  EXPECT_THROW(call("DT_FORMAT", "UTC", "ppyyyy", "0"), Error);
  EXPECT_EQ(call("DT_FORMAT", "UTC", std::string(max_date_pattern_bytes, '['), "0"), "");
  EXPECT_THROW(call("DT_FORMAT", "UTC", std::string(max_date_pattern_bytes + 1, '['), "0"), Error);
}

}  // namespace
}  // namespace galley
