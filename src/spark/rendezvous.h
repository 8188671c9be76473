#pragma once

#include <semaphore.h>
#include <stddef.h>

// Where Java's threads meet the engine's. The engine has a C library of its own (see loader.c), and neither side may
// run the other's code or free its memory. So they share only these structures, in the engine's memory.

struct galley_part {
  const char* data;
  size_t size;
};

/// One of the engine's threads. The two sides take turns, and Java has the first and the last.
struct galley_line {
  sem_t engines_turn;
  sem_t javas_turn;
  /// The last message. It stays until the other side ends its turn.
  const struct galley_part* parts;
  size_t count;
  void* javas_memory;
};

/// Idle threads offer their lines here, one at a time.
struct galley_door {
  sem_t is_empty;
  sem_t has_line;
  struct galley_line* line;
};
