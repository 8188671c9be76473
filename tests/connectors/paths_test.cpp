#include "connectors/paths.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include "connectors/glob.h"
#include "connectors/partition_names.h"
#include "support/recording_console.h"
#include "support/scratch_folder.h"

namespace galley {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

bool glob_matches(std::string_view pattern, std::string_view text) {
  const Glob glob(pattern);
  return glob.is_match(glob.after(glob.start(), text));
}

std::string error_of(auto action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

class ListedSource final : public FileSource {
 public:
  ListedSource(const std::string& path, Console& console) : FileSource(list_files(path, console)) {}
  std::unique_ptr<Scan> scan(const ScanRequest&) const override { return nullptr; }
};

class Paths : public testing::Test {
 protected:
  void create(const Names& names) {
    for (const std::string& name : names) scratch.write(name, name);
  }

  Names listed(std::string_view pattern) {
    Names names;
    for (const auto& file : list_files("file:" + scratch.path(pattern), console)) {
      names.push_back(file->path().substr(scratch.path().size() + 1));
    }
    return names;
  }

  ScratchFolder scratch;
  RecordingConsole console;
};

TEST(Glob, MatchesWholeTexts) {
  const struct {
    std::string_view pattern, matched, missed;
  } examples[] = {
      {"a?c", "aéc", "a/c"},
      {"*.csv", ".csv", "d/a.csv"},
      {"**.csv", "d/a.csv", "axcsv"},
      {"**/*", "d/e/a", "a"},
      {"[a-cé]", "é", "d"},
      {"[!a]", "b", "/"},
      {"[^a]", "^", "b"},
      {"[]a-]", "-", "b"},
      {"{a,b{c,/*}}x", "b/qx", "bx"},
      {"a{,b}", "a", "abb"},
      {"\\*\\{", "*{", "a{"},
      {"a,b}", "a,b}", "a"},
      {"?.csv", "\xE9.csv", ".csv"},
  };
  for (const auto& [pattern, matched, missed] : examples) {
    EXPECT_TRUE(glob_matches(pattern, matched)) << pattern;
    EXPECT_FALSE(glob_matches(pattern, missed)) << pattern;
  }
  for (const char* pattern : {"[a", "[", "[a-", "{a,{b}", "[z-a]"}) EXPECT_THROW(Glob{pattern}, Error) << pattern;
}

TEST(Glob, NeitherBacktracksNorRecurses) {
  std::string pattern;
  for (int i = 0; i < 100; ++i) pattern += "*{a,a}";
  EXPECT_FALSE(glob_matches(pattern + 'b', std::string(250, 'a')));
  EXPECT_TRUE(glob_matches(std::string(100'000, '{') + 'a' + std::string(100'000, '}'), "a"));
}

TEST_F(Paths, FilesComeInByteOrderOfTheirPaths) {
  create({"d/b", "d/a/z", "d/a.csv", "d/B"});
  const Names all{"d/B", "d/a.csv", "d/a/z", "d/b"};
  for (const char* pattern : {"d", "d/", "d/*", "d/**", "./x/..//d/*"}) EXPECT_EQ(listed(pattern), all) << pattern;
  EXPECT_EQ(listed("d/*/"), Names{"d/a/z"});
}

TEST_F(Paths, ItemsKeepTheirOrderAndRepeats) {
  create({"a", "b", "c,d"});
  EXPECT_EQ(listed("b," + scratch.path("{b,a},") + scratch.path("c\\,d")), (Names{"b", "a", "b", "c,d"}));
  EXPECT_THROW(listed("a,"), Error);
  EXPECT_THROW(listed("a," + scratch.path("absent")), Error);
  EXPECT_EQ(listed("a," + scratch.path("*.tsv")), Names{"a"});
  EXPECT_EQ(console.warnings.size(), 1);
}

TEST_F(Paths, OnlyFormatSuffixesMayFollowAMatch) {
  create({"a.csv", "b.csv.GZ", "c.csv.snappy.parquet", "d.csv.bak", "excsv"});
  EXPECT_EQ(listed("*.csv"), (Names{"a.csv", "b.csv.GZ", "c.csv.snappy.parquet"}));
  ASSERT_EQ(console.warnings.size(), 1);
  EXPECT_TRUE(console.warnings[0].contains("d.csv.bak"));
  EXPECT_TRUE(error_of([&] { listed("*.tsv"); }).contains("*.tsv"));
}

TEST_F(Paths, HiddenNamesMustBeSpeltOut) {
  create({"d/a", "d/_SUCCESS", "d/.a.crc", "d/.gz", "d/.git/x", "d/_temporary/x", "d/_metrics/x"});
  for (const char* pattern : {"d", "d/*", "**"}) EXPECT_EQ(listed(pattern), (Names{"d/_metrics/x", "d/a"}));
  EXPECT_EQ(listed("d/_SUCCESS"), Names{"d/_SUCCESS"});
  EXPECT_EQ(listed("*/{_SUCCESS,.git}"), (Names{"d/.git/x", "d/_SUCCESS"}));
  EXPECT_EQ(listed("**/_temporary/*"), Names{"d/_temporary/x"});
  EXPECT_TRUE(console.warnings.empty());
}

TEST_F(Paths, LinksAreFollowedButNotInCircles) {
  create({"d/a", "elsewhere/b"});
  fs::create_symlink("../elsewhere", scratch.path("d/link"));
  fs::create_symlink("../d", scratch.path("elsewhere/back"));
  EXPECT_EQ(listed("d"), (Names{"d/a", "d/link/b"}));
  fs::create_symlink("nowhere", scratch.path("d/broken"));
  EXPECT_EQ(listed("d/a*"), Names{"d/a"});
  EXPECT_TRUE(error_of([&] { listed("d"); }).contains("broken"));
}

TEST_F(Paths, APipeIsListedButIsNoSource) {
  ASSERT_EQ(::mkfifo(scratch.path("pipe").c_str(), 0600), 0);
  EXPECT_EQ(listed("pipe"), Names{"pipe"});
  EXPECT_TRUE(error_of([&] { ListedSource(scratch.path("pipe"), console); }).contains("regular"));
  EXPECT_EQ(ListedSource(scratch.write("a", std::string(1234, 'x')), console).metadata().summary, "1 file, 1.23 kB");
}

TEST_F(Paths, DataSetsAreTheFoldersThatHoldFiles) {
  create({"top", "k=[2]/deep/x", "a/x", "marked/_SUCCESS", ".hidden/x"});
  const auto parts = list_data_sets(scratch.path());
  ASSERT_EQ(parts.size(), 2);
  EXPECT_EQ(parts[1].name, "k=[2]");
  EXPECT_EQ(list_folder(parts[1].path).at(0)->path(), scratch.path("k=[2]/deep/x"));
  EXPECT_THROW(list_data_sets(scratch.path("a")), Error);
}

TEST_F(Paths, HeldFilesOutliveTheirReplacement) {
  create({"out/a", "out/b", "outer/c", "target"});
  fs::create_symlink("out", scratch.path("alias"));
  fs::create_symlink("out/b", scratch.path("to_b"));
  fs::create_symlink("../target", scratch.path("out/link"));
  const auto files = list_files(scratch.path("{alias/a,out/link,outer/c,to_b}"), console);
  for (const auto& file : files) file->hold_if_in(scratch.path("out"));
  for (const char* name : {"out/a", "out/b", "out/link", "outer/c"}) scratch.write(name, "");
  std::vector<std::uint64_t> sizes;
  for (const auto& file : files) sizes.push_back(file->open()->size());
  EXPECT_EQ(sizes, (std::vector<std::uint64_t>{5, 6, 0, 5}));
}

TEST(PartitionPath, HasOnlyVisibleFoldersThatNameAColumn) {
  for (const char* path : {"", "day=1/", "day=1/hour=/"}) EXPECT_TRUE(is_partition_path(path)) << path;
  for (const char* path : {"day/", "=1/", "day=1/.hour=2/"}) EXPECT_FALSE(is_partition_path(path)) << path;
}

TEST(LocalPath, IsAbsoluteAndPlain) {
  for (const char* path : {"/a/b", "file:/a/b/", "file:///a//b", "file://localhost/a/./c/../b", "//a/b"}) {
    EXPECT_EQ(local_path(path), "/a/b") << path;
  }
  EXPECT_EQ(local_path("12:30"), fs::current_path() / "12:30");
  EXPECT_EQ(local_path("file:/"), "/");
  EXPECT_TRUE(error_of([] { local_path("ftp://node/a"); }).contains("scheme ftp"));
  for (const char* path : {"", "file:", "file://node/a"}) EXPECT_THROW(local_path(path), Error) << path;
}

TEST(LocalPath, ADataSetStaysUnderItsPath) {
  EXPECT_EQ(data_set_folder("file:/out/", "/a..b/c/"), "/out/a..b/c");
  for (const char* name : {"..", "../a", "a/../..", "a/../b"}) EXPECT_THROW(data_set_folder("/out", name), Error);
}

}  // namespace
}  // namespace galley
