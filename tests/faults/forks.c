// Preloaded, it makes the program wait before `main`, and fork once for each command line that comes on standard input.
// Loading the libraries takes ten times as long as most tests' scripts, and is so done only once. forks.py is the
// client.
//
// A request is two numbers, the seconds allowed and the bytes that follow: a folder and the words, each ended by a
// zero. The answer, on the same socket, is the status of `waitpid`.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int Main(int, char**, char**);
static Main* real_main;

static bool received(void* bytes, size_t size) { return recv(STDIN_FILENO, bytes, size, MSG_WAITALL) == (ssize_t)size; }

static int run(char* text, size_t size) {
  char** const words = calloc(size, sizeof *words);
  int count = 0;
  for (char* word = text + strlen(text) + 1; word < text + size; word += strlen(word) + 1) words[count++] = word;
  close(STDIN_FILENO);
  if (open("/dev/null", O_RDONLY) != STDIN_FILENO || chdir(text) != 0) abort();
  return real_main(count, words, environ);
}

static int serve(int, char**, char**) {
  unsetenv("LD_PRELOAD");
  for (uint32_t request[2]; received(request, sizeof request);) {
    char* const text = malloc(request[1]);
    if (!received(text, request[1])) break;
    const pid_t child = fork();
    if (child == 0) {
      alarm(request[0]);
      return run(text, request[1]);
    }
    free(text);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child || write(STDIN_FILENO, &status, sizeof status) < 0) break;
  }
  _exit(0);
}

int __libc_start_main(Main* main, int count, char** words, void* init, void* fini, void* loader_fini, void* stack) {
  real_main = main;
  const typeof(&__libc_start_main) start = dlsym(RTLD_NEXT, "__libc_start_main");
  return start(serve, count, words, init, fini, loader_fini, stack);
}
