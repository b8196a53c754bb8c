/* The rules of MPI. The front end compiles this file against the <mpi.h> that the program uses. */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "runtime/mpi/arrivals.c"
#include "runtime/mpi/channels.c"
#include "runtime/mpi/collectives.c"
#include "runtime/mpi/completion.c"
#include "runtime/mpi/exchange.c"
#include "runtime/mpi/hooks.c"
#include "runtime/mpi/inert.c"
#include "runtime/mpi/layout.c"
#include "runtime/mpi/message.c"
#include "runtime/mpi/neighbours.c"
#include "runtime/mpi/numbers.c"
#include "runtime/mpi/persistent.c"
#include "runtime/mpi/point_to_point.c"
#include "runtime/mpi/reductions.c"
#include "runtime/mpi/reruns.c"
#include "runtime/mpi/rules.c"
/* NOLINTEND(bugprone-suspicious-include) */
