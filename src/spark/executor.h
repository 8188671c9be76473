#pragma once

#include "spark/call.h"

// What an executor asks of the engine. The other side is java/galley/{Executors,TaskBlocks}.java.
namespace galley::spark {

/// Comes before the first task. The answer is empty, or tells why this process cannot run the driver's tasks.
/// With a local master the process is the driver's too, and has its plug-ins already.
Outgoing prepare_executor(Incoming& request, bool is_driver);

Outgoing serve_task(Call& call, Incoming& request);

}  // namespace galley::spark
