#pragma once

#include <mutex>

#include "session/session.h"
#include "workbench/exchange.h"

namespace galley {

class Transcript;
struct Inventory;

/// A session that lasts, and is driven by requests.
class Workbench {
 public:
  /// A request to `statement` stops what is running, and is then withdrawn. `prepare` may define variables and run
  /// scripts.
  Workbench(const Settings& settings, Console& console, Cancellation& statement,
            const std::function<void(Session&)>& prepare);
  ~Workbench();

  /// Such requests must come one at a time. All others may come at any time, and see the session as the last of those
  /// has left it.
  static bool needs_session(const Request& request);

  Reply answer(const Request& request);

 private:
  Reply answer_with_session(const Request& request);
  void take_inventory();

  Cancellation& statement_;
  std::unique_ptr<Transcript> transcript_;
  Session session_;
  std::mutex mutex_;
  std::shared_ptr<const Inventory> inventory_;
};

}  // namespace galley
