#pragma once

#include <condition_variable>
#include <future>
#include <list>

#include "workbench/workbench.h"

namespace galley {

/// Lets many threads share a workbench. Requests that need its session wait their turn, and run on one thread.
class Service {
 public:
  Service(Workbench& workbench, Cancellation& statement) : workbench_(workbench), statement_(statement) {}

  /// Any thread may call it.
  Reply answer(const Request& request);

  /// Runs those requests until `end` is requested, and then turns away all that wait or come.
  void run_until(const Cancellation& end);

 private:
  struct Turn {
    const Request& request;
    std::promise<Reply> reply;
  };

  void cancel(const std::string& id);

  Workbench& workbench_;
  Cancellation& statement_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::list<Turn> waiting_;
  std::string running_id_;
  bool is_closed_ = false;
};

}  // namespace galley
