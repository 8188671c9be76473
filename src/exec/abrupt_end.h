#pragma once

#include <functional>
#include <mutex>

// A process whose threads do not answer a signal in time is ended under them. That must not cut a commit in two, nor
// leave anything staged.
namespace galley {

/// While it lives, `prepare_abrupt_end` waits.
class EndPutOff {
 public:
  EndPutOff();

  /// Lets the process end during `work`, once another thread has called `clear_away`.
  void allow_during(const std::function<void()>& work, std::function<void()> clear_away);

 private:
  std::unique_lock<std::mutex> lock_;
};

/// When it returns, nothing is staged, and a thread that comes to stage or to commit waits for ever.
void prepare_abrupt_end();

}  // namespace galley
