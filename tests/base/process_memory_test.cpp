#include "base/process_memory.h"

#include <gtest/gtest.h>

#include "support/scratch_folder.h"

namespace galley {
namespace {

TEST(ContainerMemory, IsTheLeastLimitOnTheWayUp) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "0::/jobs/nightly/step\n");
  root.write("sys/fs/cgroup/jobs/nightly/step/memory.max", "max\n");
  EXPECT_EQ(container_memory(root.path("")), no_memory_limit);
  root.write("sys/fs/cgroup/jobs/nightly/memory.max", "3000\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "2000\n");
  root.write("sys/fs/cgroup/others/memory.max", "1\n");
  EXPECT_EQ(container_memory(root.path("")), 2000U);
  root.write("sys/fs/cgroup/jobs/nightly/memory.high", "1500\n");
  EXPECT_EQ(container_memory(root.path("")), 1500U);
}

TEST(ContainerMemory, IsFoundWhereOnlyTheOwnGroupOfVersionOneIsMounted) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "5:cpu,cpuacct:/small\n4:memory:/docker/4ca2\n0::/\n");
  root.write("sys/fs/cgroup/memory/small/memory.limit_in_bytes", "1\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "536870912\n");
  EXPECT_EQ(container_memory(root.path("")), 536870912U);
}

TEST(ContainerMemory, IsUnlimitedWithoutGroups) {
  EXPECT_EQ(container_memory(ScratchFolder().path("")), no_memory_limit);
}

}  // namespace
}  // namespace galley
