#pragma once

namespace galley {

class Reservation;

/// While it is set, it is called whenever this thread has grown a reservation.
extern constinit thread_local void (*memory_watcher)(const Reservation& grown);

}  // namespace galley
