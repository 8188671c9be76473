// What main.cpp is to the program, this is to libgalley.so, which Spark's driver and executors load.
#include <pthread.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "base/process_memory.h"
#include "cli/batch.h"
#include "cli/command.h"
#include "connectors/remote_calls.h"
#include "exec/cluster.h"
#include "spark/bundle.h"
#include "spark/executor.h"
#include "spark/spark_cluster.h"

namespace galley {
namespace {

std::atomic<bool> is_driver = false;

int run_as_driver(spark::Call& call, const std::vector<std::string>& words) {
  is_driver = true;
  interrupt_remote_calls_by(call.cancellation());
  const std::vector<std::string_view> views(std::from_range, words);
  return run_command(views, [&](const Arguments& arguments, Terminal& console) {
    if (arguments.local || arguments.workers > 1) return run_batch(arguments, console, call.cancellation());
    spark::Application application{"Galley " + arguments.scripts.value_or(arguments.dist.config),
                                   arguments.spark_settings, arguments.plugins,
                                   arguments.memory_limit.value_or(default_memory_limit())};
    if (arguments.spark_ui) application.settings.emplace_back("spark.ui.enabled", "true");
    return run_batch(arguments, console, call.cancellation(),
                     make_cluster(call, std::move(application), console).get());
  });
}

spark::Outgoing serve(spark::Call& call, spark::Incoming& request) {
  if (request.verb() == "task") return serve_task(call, request);
  if (request.verb() == "prepare") return prepare_executor(request, is_driver);
  return spark::Outgoing(run_as_driver(call, request.rest()));
}

}  // namespace
}  // namespace galley

/// src/spark/loader.c calls it, once.
extern "C" galley_door* galley_open_door() {
  galley::raise_process_limits();
  galley::spark::use_data_of_bundle();
  return galley::spark::Call::open_door(galley::serve);
}

/// Replaces the C library's for the whole namespace. That would keep a detached thread's stack for the next thread, and
/// then free its thread-local variables into the wrong heap, as the dynamic linker takes them from the JVM's. A stack
/// of the size that `raise_process_limits` sets is not kept after a join.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_detach(pthread_t thread) noexcept {
  static std::mutex mutex;
  static std::vector<pthread_t> unjoined;
  const std::scoped_lock lock(mutex);
  std::erase_if(unjoined, [](pthread_t earlier) { return pthread_tryjoin_np(earlier, nullptr) == 0; });
  unjoined.push_back(thread);
  return 0;
}
