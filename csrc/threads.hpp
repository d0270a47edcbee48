// Sharing work between threads. OpenMP is avoided because it hangs in a forked child.
#pragma once

#include <functional>

#include "api.hpp"

namespace lightdal {

// How many threads work of about so many cycles deserves. At most `threads`, or if that is 0,
// the cores that this process may use.
int threads_for(double cycles, int threads);

// Calls run(task, worker) for every task, with worker < workers and no two calls at once for one
// worker. The first exception is rethrown here.
void parallel_for(Index tasks, int workers, const std::function<void(Index, int)>& run);

}  // namespace lightdal
