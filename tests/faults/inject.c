// Preloaded into the program by cli/injection.py, to make its calls of the system and of the allocators fail.
//
// It takes the place of `main`. For each line `FAULT NUMBER ONWARD` on standard input it runs the real one in a child,
// which saves loading the libraries thousands of times, and answers `WAIT-STATUS COUNT CALL`: how many calls of the
// fault's kind the run made, and the first that failed. The run's own output goes to standard error.
//
//   io, space   the call of the system with that number fails with EIO or ENOSPC, and with ONWARD all later ones
//   memory      likewise an allocation
//   kill        the run is killed at the call with that number
//   timer       it is killed after that many microseconds
//   short       every other write is interrupted, and the rest take only half of the bytes
//   trace       nothing fails, and the calls that change files are listed on standard error
//
// With GALLEY_FAULTS_NO_SWAP set, the file system cannot exchange folders, like NFS. With GALLEY_FAULTS_CALL, only the
// calls of that name count.
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mimalloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define REAL(name)                                                     \
  ({                                                                   \
    static __typeof__(&name) real;                                     \
    real ? real : (real = (__typeof__(&name))dlsym(RTLD_NEXT, #name)); \
  })

enum Fault { NONE, IO, SPACE, MEMORY, KILL, TIMER, SHORT, TRACE, FAULTS };
static const char* const fault_names[FAULTS] = {"none", "io", "space", "memory", "kill", "timer", "short", "trace"};

static enum Fault fault;
static long number;
static int onward;
static const char* only_call;

/// Shared with the parent.
static struct Tally {
  atomic_long count;
  char call[32];
}* tally;

static bool is_due(const char* call) {
  if (only_call && strcmp(call, only_call) != 0) return false;
  const long own = tally->count++;
  if (own == number) snprintf(tally->call, sizeof tally->call, "%s", call);
  return own == number || (onward && own > number);
}

static bool call_fails(const char* call, bool needs_space) {
  if (!(fault == IO || fault == KILL || (fault == SPACE && needs_space)) || !is_due(call)) return false;
  if (fault == KILL) raise(SIGKILL);
  errno = fault == IO ? EIO : ENOSPC;
  return true;
}

static bool allocation_fails(const char* call) {
  if (fault != MEMORY || !is_due(call)) return false;
  errno = ENOMEM;
  return true;
}

static int traced(int result, const char* call, const char* path, const char* other) {
  if (fault == TRACE && result >= 0) dprintf(STDERR_FILENO, "trace\t%s\t%s\t%s\n", call, path, other);
  return result;
}

static void trace_descriptor(const char* call, int descriptor) {
  if (fault != TRACE) return;
  char link[32];
  char path[PATH_MAX] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  traced((int)readlink(link, path, sizeof path - 1), call, path, "");
}

/// Whether an open file has bytes that were not synced.
static atomic_bool is_dirty[4096];

/// What a file system does when it has taken bytes and then cannot store them.
static int lose_bytes(int descriptor) {
  const int cause = errno;
  const off_t size = lseek(descriptor, 0, SEEK_END);
  if (is_dirty[descriptor] && (ftruncate(descriptor, 0) != 0 || ftruncate(descriptor, size) != 0)) abort();
  errno = cause;
  return -1;
}

int open(const char* path, int flags, ...) {
  const bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  if (call_fails("open", creates)) return -1;
  const int descriptor = REAL(open)(path, flags, mode);
  return flags & O_CREAT ? traced(descriptor, "create", path, "") : descriptor;
}

ssize_t write(int descriptor, const void* bytes, size_t size) {
  if (descriptor <= STDERR_FILENO) return REAL(write)(descriptor, bytes, size);
  static thread_local bool is_interrupted;
  if (fault == SHORT && (is_interrupted = !is_interrupted)) return errno = EINTR, -1;
  is_dirty[descriptor] = true;
  trace_descriptor("write", descriptor);
  const bool fails = call_fails("write", true);
  const ssize_t written = REAL(write)(descriptor, bytes, fails || fault == SHORT ? (size + 1) / 2 : size);
  return fails ? -1 : written;
}

/// No power is lost here, so the disk is spared.
int fsync(int descriptor) {
  if (call_fails("fsync", true)) return lose_bytes(descriptor);
  is_dirty[descriptor] = false;
  trace_descriptor("sync", descriptor);
  return 0;
}

int close(int descriptor) {
  const int result = is_dirty[descriptor] && call_fails("close", true) ? lose_bytes(descriptor) : 0;
  is_dirty[descriptor] = false;
  return REAL(close)(descriptor) | result;
}

int mkdir(const char* path, mode_t mode) {
  return call_fails("mkdir", true) ? -1 : traced(REAL(mkdir)(path, mode), "create", path, "");
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  if (call_fails("linkat", true)) return -1;
  return traced(REAL(linkat)(from_folder, from, to_folder, to, flags), "create", to, "");
}

int rename(const char* from, const char* to) {
  return call_fails("rename", true) ? -1 : traced(REAL(rename)(from, to), "rename", from, to);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  if (getenv("GALLEY_FAULTS_NO_SWAP")) return errno = EINVAL, -1;
  if (call_fails("renameat2", true)) return -1;
  return traced(REAL(renameat2)(from_folder, from, to_folder, to, flags), "swap", from, to);
}

int unlink(const char* path) {
  return call_fails("unlink", false) ? -1 : traced(REAL(unlink)(path), "remove", path, "");
}
int rmdir(const char* path) { return call_fails("rmdir", false) ? -1 : traced(REAL(rmdir)(path), "remove", path, ""); }
int chmod(const char* path, mode_t mode) { return call_fails("chmod", true) ? -1 : REAL(chmod)(path, mode); }
int lstat(const char* path, struct stat* status) { return call_fails("lstat", false) ? -1 : REAL(lstat)(path, status); }
DIR* opendir(const char* path) { return call_fails("opendir", false) ? NULL : REAL(opendir)(path); }
struct dirent* readdir(DIR* folder) { return call_fails("readdir", false) ? NULL : REAL(readdir)(folder); }

ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
  return call_fails("pread", false) ? -1 : REAL(pread)(descriptor, bytes, size, offset);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*), void* argument) {
  return call_fails("pthread_create", false) ? EAGAIN : REAL(pthread_create)(thread, attributes, start, argument);
}

// `operator new` comes here.
void* mi_malloc(size_t size) { return allocation_fails("new") ? NULL : REAL(mi_malloc)(size); }
void* mi_malloc_aligned(size_t size, size_t to) {
  return allocation_fails("new") ? NULL : REAL(mi_malloc_aligned)(size, to);
}

// The libraries that are written in C, and Arrow's buffers, come here.
void* malloc(size_t size) { return allocation_fails("malloc") ? NULL : REAL(malloc)(size); }
void* realloc(void* memory, size_t size) { return allocation_fails("realloc") ? NULL : REAL(realloc)(memory, size); }
int posix_memalign(void** memory, size_t to, size_t size) {
  return allocation_fails("posix_memalign") ? ENOMEM : REAL(posix_memalign)(memory, to, size);
}

typedef int Main(int, char**, char**);
static Main* real_main;

static int serve(int count, char** words, char** environment) {
  enum { SECONDS_OF_A_HANG = 60 };
  only_call = getenv("GALLEY_FAULTS_CALL");
  tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (char name[16]; scanf("%15s %ld %d", name, &number, &onward) == 3;) {
    *tally = (struct Tally){.call = "-"};
    const pid_t child = fork();
    if (child == 0) {
      dup2(STDERR_FILENO, STDOUT_FILENO);
      alarm(SECONDS_OF_A_HANG);
      for (enum Fault known = NONE; known < FAULTS; ++known) {
        if (strcmp(name, fault_names[known]) == 0) fault = known;
      }
      return real_main(count, words, environment);
    }
    if (strcmp(name, fault_names[TIMER]) == 0) {
      usleep((useconds_t)number);
      kill(child, SIGKILL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    dprintf(STDOUT_FILENO, "%d %ld %s\n", status, (long)tally->count, tally->call);
  }
  return 0;
}

int __libc_start_main(Main* main, int count, char** words, void* init, void* fini, void* loader_fini, void* stack) {
  real_main = main;
  return REAL(__libc_start_main)(serve, count, words, init, fini, loader_fini, stack);
}
