#include "exec/commit.h"

#include <gtest/gtest.h>
#include <sys/file.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <thread>

#include "connectors/folder_tree.h"
#include "support/scratch_folder.h"
#include "support/seeds.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

/// Contents by path. A link is `-> TARGET`, and an empty folder `/`.
using Tree = std::map<std::string, std::string>;

class Commit : public testing::Test {
 protected:
  Destination to(std::string_view name, bool overwrite = true) const {
    return {scratch.path(name), [](std::string_view file) { return file.starts_with("part-"); }, overwrite};
  }

  static void stage(const StagedFolder& staged, const Tree& parts) {
    for (const auto& [name, content] : parts) File::append_to(fs::path(staged.staging()) / name).write(content);
  }

  void publish(std::string_view name, const Tree& parts) const {
    StagedFolder staged(to(name));
    stage(staged, parts);
    staged.commit();
  }

  void create(const Tree& files) const {
    for (const auto& [name, content] : files) scratch.write(name, content);
  }

  Tree tree(std::string_view name = "") const {
    Tree found;
    for (const auto& entry : fs::recursive_directory_iterator(scratch.path(name))) {
      const std::string path = entry.path().lexically_relative(scratch.path(name));
      if (entry.is_symlink()) {
        found[path] = "-> " + fs::read_symlink(entry).string();
      } else if (!entry.is_directory()) {
        found[path] = File::open(entry.path()).read_all();
      } else if (fs::is_empty(entry)) {
        found[path] = "/";
      }
    }
    return found;
  }

  ScratchFolder scratch;
};

/// Runs `work` in a child, which stands still at the start and the end of each system call while `goes_on` is asked.
/// A no kills it. Returns whether it came to its end.
bool run_in_steps(const std::function<void()>& work, const std::function<bool()>& goes_on) {
  const pid_t child = ::fork();
  if (child == 0) {
    try {
      if (::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) throw system_error("trace", "the child");
      ::raise(SIGSTOP);
      work();
    } catch (const Error& error) {
      std::fputs(error.report().c_str(), stderr);
      ::_exit(1);
    }
    ::_exit(0);
  }
  int status = 0;
  while (::waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
    if (goes_on()) {
      ::ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
    } else {
      ::kill(child, SIGKILL);
    }
  }
  EXPECT_FALSE(WIFEXITED(status) && WEXITSTATUS(status) != 0);
  return WIFEXITED(status);
}

TEST_F(Commit, ReplacesThePartsAndKeepsAllElse) {
  create({{"t/part-0", "old"}, {"t/part-1", "old"}, {"t/notes", "kept"}, {"t/part-dir/part-0", "kept"}});
  fs::create_symlink("nowhere", scratch.path("t/link"));
  fs::create_symlink("t", scratch.path("alias"));
  fs::create_directory(scratch.path("t/empty"));
  fs::permissions(scratch.path("t/empty"), fs::perms{0500});
  fs::permissions(scratch.path("t"), fs::perms{0750});
  const auto old_folder = inode_of(scratch.path("t"));
  StagedFolder staged(to("alias/"));
  EXPECT_EQ(staged.folder(), scratch.path("t"));
  stage(staged, {{"part-0", "new"}});
  staged.commit();
  EXPECT_EQ(tree(), (Tree{{"alias", "-> t"},
                          {"t/part-0", "new"},
                          {"t/notes", "kept"},
                          {"t/part-dir/part-0", "kept"},
                          {"t/link", "-> nowhere"},
                          {"t/empty", "/"}}));
  EXPECT_NE(inode_of(scratch.path("t")), old_folder);
  EXPECT_EQ(fs::status(scratch.path("t")).permissions(), fs::perms{0750});
  EXPECT_EQ(fs::status(scratch.path("t/empty")).permissions(), fs::perms{0500});
}

TEST_F(Commit, AnAbortLeavesNothingInAnyOrder) {
  auto first = std::make_unique<StagedFolder>(to("out/x/a"));
  auto second = std::make_unique<StagedFolder>(to("out/x/b"));
  auto outer = std::make_unique<StagedFolder>(to("out/x"));
  stage(*first, {{"part-0", "new"}});
  first.reset();
  second.reset();
  outer.reset();
  EXPECT_EQ(tree(), Tree{});
}

TEST_F(Commit, WhatThereIsNoTimeToRemoveGoesWithTheNextRun) {
  create({{"t/part-0", "old"}});
  remove_trees_until({});
  stage(StagedFolder(to("t")), {{"part-0", "unfinished"}});
  remove_trees_until(std::chrono::steady_clock::time_point::max());
  EXPECT_EQ(tree("t"), (Tree{{"part-0", "old"}}));
  EXPECT_GT(tree().size(), 1);
  publish("t", {{"part-0", "new"}});
  EXPECT_EQ(tree(), (Tree{{"t/part-0", "new"}}));
}

TEST_F(Commit, RefusesToOverwriteAtTheStartAndAtTheEnd) {
  {
    StagedFolder late(to("t", false));
    stage(late, {{"part-1", "late"}});
    publish("t", {{"part-0", "first"}});
    EXPECT_THROW(late.commit(), Error);
  }
  EXPECT_THROW(StagedFolder(to("t", false)), Error);
  EXPECT_EQ(tree(), (Tree{{"t/part-0", "first"}}));
}

TEST_F(Commit, ReplacesNeitherAFileByAFolderNorAFolderByAPart) {
  const Tree files{{"file", "kept"}, {"t/part-1/x", "kept"}};
  create(files);
  for (const char* name : {"file", "file/t", "t"}) {
    EXPECT_THROW(publish(name, {{"part-0", "new"}, {"part-1", "new"}}), Error) << name;
  }
  EXPECT_EQ(tree(), files);
}

TEST_F(Commit, ARunInsideTheFolderGoesOn) {
  create({{"a/part-9", "stale"}});
  StagedFolder inner(to("a/x/b"));
  stage(inner, {{"part-0", "inner"}});
  publish("a", {{"part-0", "outer"}});
  stage(inner, {{"part-1", "inner"}});
  inner.commit();
  EXPECT_EQ(tree(), (Tree{{"a/part-0", "outer"}, {"a/x/b/part-0", "inner"}, {"a/x/b/part-1", "inner"}}));
}

TEST_F(Commit, RacingRunsNeverMixParts) {
  {
    std::vector<std::jthread> runs;
    for (const std::string name : {"a", "a", "a/b", "a/b"}) {
      runs.emplace_back([this, name, run = runs.size()] {
        for (int round = 0; round < 10; ++round) {
          const std::string content = formatted("{}.{}", run, round);
          EXPECT_NO_THROW(publish(name, {{"part-0", content}, {"part-" + content, content}}));
        }
      });
    }
  }
  const std::string outer = scratch.read("a/part-0");
  const std::string inner = scratch.read("a/b/part-0");
  EXPECT_EQ(
      tree(),
      (Tree{{"a/part-0", outer}, {"a/part-" + outer, outer}, {"a/b/part-0", inner}, {"a/b/part-" + inner, inner}}));
}

TEST_F(Commit, DoesNotWaitForTheLockOfWhoeverStartedTheJob) {
  const FolderHandle parent(scratch.path());
  ASSERT_EQ(::flock(parent.descriptor(), LOCK_EX), 0);
  publish("t", {{"part-0", "new"}});
  EXPECT_EQ(tree(), (Tree{{"t/part-0", "new"}}));
}

TEST_F(Commit, StagesInsideIfTheParentIsReadOnly) {
  create({{"t/part-0", "old"}, {"t/part-1", "old"}, {"t/notes", "kept"}});
  fs::permissions(scratch.path("t"), fs::perms{0777});
  fs::permissions(scratch.path(), fs::perms{0555});
  const auto old_folder = inode_of(scratch.path("t"));
  run_in_steps(
      [&] {
        constexpr uid_t nobody = 65534;
        if (::getuid() == 0 && ::setuid(nobody) != 0) throw system_error("become", "nobody");
        publish("t", {{"part-0", "new"}});
      },
      [] { return true; });
  fs::permissions(scratch.path(), fs::perms{0700});
  EXPECT_EQ(inode_of(scratch.path("t")), old_folder);
  EXPECT_EQ(tree(), (Tree{{"t/part-0", "new"}, {"t/notes", "kept"}}));
}

TEST_F(Commit, AKillAtAnyMomentLeavesTheOldPartsOrTheNew) {
  const Tree old_parts{{"part-0", "old"}, {"part-1", "old"}};
  const Tree new_parts{{"part-0", "new"}, {"part-2", "new"}};
  bool finished = false;
  // Each system call is two steps, and only its end can differ from the call before.
  for (int last_step = 0; !finished; last_step += 2 * seed_step) {
    fs::remove_all(scratch.path("t"));
    create({{"t/part-0", "old"}, {"t/part-1", "old"}, {"t/sub/notes", "kept"}});
    int step = 0;
    finished = run_in_steps([&] { publish("t", new_parts); }, [&] { return step++ < last_step; });
    Tree parts = tree("t");
    ASSERT_EQ(parts.erase("sub/notes"), 1) << last_step;
    ASSERT_TRUE(parts == old_parts || parts == new_parts) << last_step;
    const Tree before = tree("t");
    {
      const StagedFolder next(to("t"));
    }
    ASSERT_EQ(tree("t"), before) << last_step;
    ASSERT_EQ(list_entries(scratch.path()).size(), 1) << last_step;
  }
}

TEST_F(Commit, AKillAtAnyMomentLeavesTheOldPartitionsOrTheNew) {
  using enum Destination::Replaces;
  const Tree old_parts{{"k=1/part-0", "old"}, {"k=1/part-1", "old"}, {"k=1/notes", "kept"}, {"k=2/part-0", "old"}};
  for (const auto replaces : {all_partitions, written_partitions}) {
    Tree new_parts{{"k=1/part-0", "new"}, {"k=1/notes", "kept"}, {"k=3/part-0", "new"}};
    if (replaces == written_partitions) new_parts["k=2/part-0"] = "old";
    const auto write = [&] {
      Destination destination = to("t");
      destination.replaces = replaces;
      StagedFolder staged(destination);
      for (const char* name : {"k=1/part-0", "k=3/part-0"}) staged.append_to(name).write("new");
      staged.prepare();
      staged.commit();
    };
    bool finished = false;
    for (int last_step = 0; !finished; last_step += 6 * seed_step) {
      fs::remove_all(scratch.path("t"));
      for (const auto& [name, content] : old_parts) scratch.write("t/" + name, content);
      int step = 0;
      finished = run_in_steps(write, [&] { return step++ < last_step; });
      const Tree parts = tree("t");
      ASSERT_TRUE(parts == new_parts || (parts == old_parts && !finished)) << last_step;
      {
        const StagedFolder next(to("t"));
      }
      ASSERT_EQ(tree("t"), parts) << last_step;
      ASSERT_EQ(list_entries(scratch.path()).size(), 1) << last_step;
    }
  }
}

TEST_F(Commit, ReplacesPartitionsOneByOneIfItCannotSwap) {
  create({{"t/k=1/part-1", "old"}, {"t/k=2/j=1/part-0", "old"}});
  // A run that is writing inside the folder rules out a swap.
  const StagedFolder inside(to("t/inner"));
  Destination destination = to("t");
  destination.replaces = Destination::Replaces::all_partitions;
  StagedFolder staged(destination);
  for (const char* name : {"k=1/part-0", "k=3/part-0"}) staged.append_to(name).write("new");
  staged.prepare();
  staged.commit();
  Tree parts = tree("t");
  std::erase_if(parts, [](const auto& entry) { return entry.first.starts_with('.'); });
  EXPECT_EQ(parts, (Tree{{"k=1/part-0", "new"}, {"k=3/part-0", "new"}}));
}

TEST_F(Commit, KeepsWhatOthersAddMeanwhileEvenIfKilledAfterTheSwap) {
  for (const bool killed : {false, true}) {
    fs::remove_all(scratch.path("t"));
    create({{"t/part-1", "old"}});
    Tree expected{{"t/part-0", "new"}};
    run_in_steps([&] { publish("t", {{"part-0", "new"}}); },
                 [&] {
                   if (fs::exists(scratch.path("t/part-0"))) return !killed;
                   const std::string name = formatted("t/added-{}", expected.size());
                   scratch.write(name, expected[name] = "kept");
                   return true;
                 });
    if (killed) const StagedFolder next(to("t"));
    EXPECT_EQ(tree(), expected);
  }
}

}  // namespace
}  // namespace galley
