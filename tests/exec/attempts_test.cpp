#include <gmock/gmock.h>
#include <sys/wait.h>

#include <atomic>
#include <map>
#include <thread>

#include "data/wire.h"
#include "exec/commit.h"
#include "support/recording_console.h"
#include "support/scratch_folder.h"

namespace galley {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

/// Contents by path. An empty folder is `/`.
using Tree = std::map<std::string, std::string>;

class Attempts : public testing::Test {
 protected:
  Attempts() { scratch.write("t/part-9", "old"); }

  /// The tasks get their delegation as bytes.
  void start_driver() {
    driver.emplace(Destination{scratch.path("t"), [](std::string_view name) { return name.starts_with("part-"); }});
    delegation = encoded(driver->delegate());
  }

  std::unique_ptr<WriteAttempt> attempt(const std::string& name, const Tree& files = {}) {
    auto own = decoded<Transaction::Delegation>(delegation)({console, [] {}}, name);
    for (const auto& [file, content] : files) own->append_to(file).write(content);
    return own;
  }

  Tree tree() const {
    Tree found;
    for (const auto& entry : fs::recursive_directory_iterator(scratch.path())) {
      const std::string path = entry.path().lexically_relative(scratch.path());
      if (!entry.is_directory()) found[path] = scratch.read(path);
      if (entry.is_directory() && fs::is_empty(entry)) found[path] = "/";
    }
    return found;
  }

  std::string file_with(std::string_view content) const {
    const Tree all = tree();
    return scratch.path(std::ranges::find(all, content, &Tree::value_type::second)->first);
  }

  static std::string error_of(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      return error.report();
    }
    return "";
  }

  ScratchFolder scratch;
  RecordingConsole console;
  std::optional<StagedFolder> driver;
  std::string delegation;
  const Tree old{{"t/part-9", "old"}};
};

TEST_F(Attempts, OnlyThoseThatAreAdoptedGetIntoTheOutput) {
  start_driver();
  attempt("0-failed", {{"k=0/part-0", "failed"}});
  attempt("0-lost", {{"k=1/part-0", "lost"}, {"k=2/part-0", "lost"}})->hand_over();
  const auto slow = attempt("1-slow", {{"k=1/part-1", "slow"}});
  driver->adopt(attempt("0-won", {{"k=1/part-0", "a"}})->hand_over());
  driver->adopt(attempt("1-won", {{"k=1/part-1", "b"}, {"k=3/part-1", "c"}})->hand_over());
  EXPECT_THAT(driver->written_folders(), testing::ElementsAre("k=1/", "k=3/"));
  driver->prepare();
  driver->commit();

  EXPECT_THROW(slow->append_to("k=1/part-1"), Error);
  EXPECT_THROW(slow->hand_over(), Error);
  EXPECT_THROW(attempt("1-late"), Error);
  EXPECT_EQ(tree(), (Tree{{"t/k=1/part-0", "a"}, {"t/k=1/part-1", "b"}, {"t/k=3/part-1", "c"}}));
}

TEST_F(Attempts, OneThatWritesWhileTheDriverEndsLeavesNothing) {
  for (int round = 0; round < 20; ++round) {
    start_driver();
    std::atomic<int> files = 0;
    std::jthread running([&, own = attempt("running")] {
      error_of([&] {
        while (true) own->append_to(formatted("k={}/part-0", ++files)).write("x");
      });
    });
    while (files <= round) std::this_thread::yield();
    if (round % 2 == 0) {
      driver->adopt(attempt("won", {{"part-9", "old"}})->hand_over());
      driver->commit();
    }
    driver.reset();
    running.join();
    ASSERT_EQ(tree(), old) << "round " << round;
  }
}

TEST_F(Attempts, AFileThatIsShortOrMissingIsNotAdopted) {
  start_driver();
  const std::string receipt = attempt("0", {{"part-0", "whole"}})->hand_over();
  const std::string file = file_with("whole");
  fs::resize_file(file, 2);
  EXPECT_THAT(error_of([&] { driver->adopt(receipt); }),
              HasSubstr("t/part-0: it has 2 bytes, but a task has written 5"));
  fs::remove(file);
  EXPECT_THAT(error_of([&] { driver->adopt(receipt); }), HasSubstr("t/part-0: No such file"));
  driver.reset();
  EXPECT_EQ(tree(), old);
}

TEST_F(Attempts, AFolderThatTheExecutorDoesNotSeeHasToBeShared) {
  start_driver();
  driver.reset();
  EXPECT_THAT(error_of([&] { attempt("0"); }), HasSubstr("has to be shared"));
  EXPECT_EQ(tree(), old);
}

TEST_F(Attempts, ThoseOfAKilledDriverAreClearedAndStayOutOfTheNextRun) {
  const ScratchFolder mail;
  const pid_t child = ::fork();
  if (child == 0) {
    start_driver();
    mail.write("delegation", delegation);
    driver->adopt(attempt("0", {{"part-0", "adopted"}})->hand_over());
    ::_exit(0);
  }
  ASSERT_EQ(::waitpid(child, nullptr, 0), child);
  delegation = mail.read("delegation");
  const auto orphan = attempt("1", {{"part-1", "orphan"}});
  EXPECT_EQ(scratch.read("t/part-9"), "old");
  EXPECT_FALSE(fs::exists(scratch.path("t/part-0")));

  start_driver();
  const auto namesake = attempt("1", {{"part-1", "new"}});
  EXPECT_THROW(orphan->append_to("part-1"), Error);
  driver->adopt(namesake->hand_over());
  driver->commit();
  EXPECT_EQ(tree(), (Tree{{"t/part-1", "new"}}));
}

}  // namespace
}  // namespace galley
