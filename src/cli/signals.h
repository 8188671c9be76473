#pragma once

#include <functional>

#include "base/cancellation.h"

// How the program stops on SIGINT, SIGTERM and SIGHUP. In a JVM, src/spark/loader.c catches them.
namespace galley {

/// Calls `work` on a new thread, and lets a signal request its cancellation. Work that has not ended half a second
/// later may be in a call that cannot be broken off. Then what it has staged is cleared away, `last_words` is called,
/// and the process dies of the signal.
int run_until_signal(const std::function<int(const Cancellation&)>& work, const std::function<void()>& last_words);

/// The first that came, or 0.
int caught_signal();

/// That tells a shell or a scheduler that the run was stopped, and did not fail.
void die_of_caught_signal();

}  // namespace galley
