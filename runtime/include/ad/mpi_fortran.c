/* MPI's Fortran bindings, as calls of the C functions that have rules. They serve `include 'mpif.h'`
 * and `use mpi`, with Open MPI or MPICH. Compile this file with the plugin and -flto, against the
 * program's own MPI, and link it in: its definitions then take the place of the library's. */
#include <mpi.h>
#include <stddef.h>

/* Fortran names these special arguments by variables in COMMON blocks. */
#if defined(OPEN_MPI)
extern MPI_Fint mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_status_ignore_,
    mpi_fortran_statuses_ignore_;
#define BOTTOM (&mpi_fortran_bottom_)
#define IN_PLACE (&mpi_fortran_in_place_)
#define NO_STATUS (&mpi_fortran_status_ignore_)
#define NO_STATUSES (&mpi_fortran_statuses_ignore_)
#elif defined(MPICH)
extern MPI_Fint mpipriv1_[], mpipriv2_[];
#define BOTTOM (&mpipriv1_[0])
#define IN_PLACE (&mpipriv1_[1])
#define NO_STATUS (&mpipriv1_[2])
#define NO_STATUSES (&mpipriv2_[0])
#else
#error "these bindings know the COMMON blocks of Open MPI and MPICH only"
#endif

enum { STATUS_SIZE = sizeof(MPI_Status) / sizeof(MPI_Fint) };

static void put_status(const MPI_Status *status, MPI_Fint *to) {
    if (to != NO_STATUS)
        MPI_Status_c2f(status, to);
}

/* A kind of argument is three pieces of code about its parameter `p`: what comes before the call,
 * C's argument, and what comes after. */
#define BUFFER(p, X) X(, p == IN_PLACE ? MPI_IN_PLACE : p == BOTTOM ? MPI_BOTTOM : p, )
#define INT(p, X) X(, *(MPI_Fint *)p, )
#define AINT(p, X) X(, *(MPI_Aint *)p, )
#define ARRAY(p, X) X(, p, )
#define STATUS(p, X) X(MPI_Status c##p = {0}, &c##p, put_status(&c##p, p))
#define OLD_STATUS(p, X) X(MPI_Status c##p; MPI_Status_f2c(p, &c##p), &c##p, )

#define HANDLE(p, X, Name) X(, MPI_##Name##_f2c(*(MPI_Fint *)p), )
#define COMM(p, X) HANDLE(p, X, Comm)
#define GROUP(p, X) HANDLE(p, X, Group)
#define INFO(p, X) HANDLE(p, X, Info)
#define OP(p, X) HANDLE(p, X, Op)
#define TYPE(p, X) HANDLE(p, X, Type)

#define SET_HANDLE(p, X, Name, first)                                                              \
    X(__auto_type c##p = first, &c##p, *(MPI_Fint *)p = MPI_##Name##_c2f(c##p))
#define NEW_COMM(p, X) SET_HANDLE(p, X, Comm, MPI_COMM_NULL)
#define NEW_GROUP(p, X) SET_HANDLE(p, X, Group, MPI_GROUP_NULL)
#define NEW_REQUEST(p, X) SET_HANDLE(p, X, Request, MPI_REQUEST_NULL)
#define NEW_TYPE(p, X) SET_HANDLE(p, X, Type, MPI_DATATYPE_NULL)

#define UPDATE_HANDLE(p, X, Name) SET_HANDLE(p, X, Name, MPI_##Name##_f2c(*(MPI_Fint *)p))
#define OWN_COMM(p, X) UPDATE_HANDLE(p, X, Comm)
#define OWN_GROUP(p, X) UPDATE_HANDLE(p, X, Group)
#define OWN_TYPE(p, X) UPDATE_HANDLE(p, X, Type)
#define REQUEST(p, X) UPDATE_HANDLE(p, X, Request)

/* These have as many elements as the call's first argument says. */
#define EACH_ELEMENT for (MPI_Fint i = 0; i < *(MPI_Fint *)p1; i++)
#define LIST(Type, p) Type c##p[*(MPI_Fint *)p1 > 0 ? *(MPI_Fint *)p1 : 1]
#define HANDLES(p, Type, Name)                                                                     \
    LIST(Type, p);                                                                                 \
    EACH_ELEMENT c##p[i] = MPI_##Name##_f2c(((MPI_Fint *)p)[i])
#define TYPES(p, X) X(HANDLES(p, MPI_Datatype, Type), c##p, )
#define REQUESTS(p, X)                                                                             \
    X(HANDLES(p, MPI_Request, Request), c##p,                                                      \
      EACH_ELEMENT((MPI_Fint *)p)[i] = MPI_Request_c2f(c##p[i]))
#define STATUSES(p, X)                                                                             \
    X(LIST(MPI_Status, p), c##p,                                                                   \
      if (p != NO_STATUSES)                                                                        \
          EACH_ELEMENT MPI_Status_c2f(&c##p[i], (MPI_Fint *)p + i * STATUS_SIZE))

/* Fortran counts requests from 1. INDICES follows the number of them, which is the third argument. */
#define INDEX(p, X) X(, p, *(MPI_Fint *)p += *(MPI_Fint *)p != MPI_UNDEFINED)
#define INDICES(p, X) X(, p, for (MPI_Fint i = 0; i < *(MPI_Fint *)p3; i++)((MPI_Fint *)p)[i]++)

#define PARAMETER(kind, p) void *p
#define BEFORE(kind, p) kind(p, FIRST);
#define ARGUMENT(kind, p) kind(p, SECOND)
#define AFTER(kind, p) kind(p, THIRD);
#define FIRST(a, b, c) a
#define SECOND(a, b, c) (b)
#define THIRD(a, b, c) c

/* F(kind, p1) S() F(kind, p2) and so on, for up to twelve kinds. */
#define EACH(F, S, kind, ...) F(kind, p1) __VA_OPT__(S() EACH2(F, S, __VA_ARGS__))
#define EACH2(F, S, kind, ...) F(kind, p2) __VA_OPT__(S() EACH3(F, S, __VA_ARGS__))
#define EACH3(F, S, kind, ...) F(kind, p3) __VA_OPT__(S() EACH4(F, S, __VA_ARGS__))
#define EACH4(F, S, kind, ...) F(kind, p4) __VA_OPT__(S() EACH5(F, S, __VA_ARGS__))
#define EACH5(F, S, kind, ...) F(kind, p5) __VA_OPT__(S() EACH6(F, S, __VA_ARGS__))
#define EACH6(F, S, kind, ...) F(kind, p6) __VA_OPT__(S() EACH7(F, S, __VA_ARGS__))
#define EACH7(F, S, kind, ...) F(kind, p7) __VA_OPT__(S() EACH8(F, S, __VA_ARGS__))
#define EACH8(F, S, kind, ...) F(kind, p8) __VA_OPT__(S() EACH9(F, S, __VA_ARGS__))
#define EACH9(F, S, kind, ...) F(kind, p9) __VA_OPT__(S() EACH10(F, S, __VA_ARGS__))
#define EACH10(F, S, kind, ...) F(kind, p10) __VA_OPT__(S() EACH11(F, S, __VA_ARGS__))
#define EACH11(F, S, kind, ...) F(kind, p11) __VA_OPT__(S() F(__VA_ARGS__, p12))
#define COMMA() ,
#define NOTHING()

#define BIND(name, Name, ...)                                                                      \
    void mpi_##name##_(EACH(PARAMETER, COMMA, __VA_ARGS__), MPI_Fint *error) {                     \
        EACH(BEFORE, NOTHING, __VA_ARGS__)                                                         \
        *error = MPI_##Name(EACH(ARGUMENT, COMMA, __VA_ARGS__));                                   \
        EACH(AFTER, NOTHING, __VA_ARGS__)                                                          \
    }

/* A call and its non-blocking form. */
#define BIND_BOTH(name, Name, ...)                                                                 \
    BIND(name, Name, __VA_ARGS__)                                                                  \
    BIND(i##name, I##name, __VA_ARGS__, NEW_REQUEST)

#define BLOCK BUFFER, INT, TYPE
#define BLOCKS BUFFER, ARRAY, ARRAY, TYPE
#define ENVELOPE BLOCK, INT, INT, COMM

/* The library's own bindings may bypass the wrappers that make the twins of communicators. */
void mpi_init_(MPI_Fint *error) { *error = MPI_Init(NULL, NULL); }

void mpi_init_thread_(const MPI_Fint *required, MPI_Fint *provided, MPI_Fint *error) {
    *error = MPI_Init_thread(NULL, NULL, *required, provided);
}

double mpi_wtime_(void) { return MPI_Wtime(); }

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): a request passes from one binding to another. */
BIND_BOTH(send, Send, ENVELOPE)
BIND_BOTH(ssend, Ssend, ENVELOPE)
BIND_BOTH(bsend, Bsend, ENVELOPE)
BIND_BOTH(rsend, Rsend, ENVELOPE)
BIND(recv, Recv, ENVELOPE, STATUS)
BIND(irecv, Irecv, ENVELOPE, NEW_REQUEST)
BIND(sendrecv, Sendrecv, BLOCK, INT, INT, ENVELOPE, STATUS)
BIND(sendrecv_replace, Sendrecv_replace, BLOCK, INT, INT, INT, INT, COMM, STATUS)
BIND(probe, Probe, INT, INT, COMM, STATUS)
BIND(iprobe, Iprobe, INT, INT, COMM, ARRAY, STATUS)
BIND(get_count, Get_count, OLD_STATUS, TYPE, ARRAY)

BIND(send_init, Send_init, ENVELOPE, NEW_REQUEST)
BIND(ssend_init, Ssend_init, ENVELOPE, NEW_REQUEST)
BIND(bsend_init, Bsend_init, ENVELOPE, NEW_REQUEST)
BIND(rsend_init, Rsend_init, ENVELOPE, NEW_REQUEST)
BIND(recv_init, Recv_init, ENVELOPE, NEW_REQUEST)
BIND(start, Start, REQUEST)
BIND(startall, Startall, INT, REQUESTS)
BIND(request_free, Request_free, REQUEST)

BIND(wait, Wait, REQUEST, STATUS)
BIND(waitall, Waitall, INT, REQUESTS, STATUSES)
BIND(waitany, Waitany, INT, REQUESTS, INDEX, STATUS)
BIND(waitsome, Waitsome, INT, REQUESTS, ARRAY, INDICES, STATUSES)
BIND(test, Test, REQUEST, ARRAY, STATUS)
BIND(testall, Testall, INT, REQUESTS, ARRAY, STATUSES)
BIND(testany, Testany, INT, REQUESTS, INDEX, ARRAY, STATUS)
BIND(testsome, Testsome, INT, REQUESTS, ARRAY, INDICES, STATUSES)

BIND_BOTH(barrier, Barrier, COMM)
BIND_BOTH(bcast, Bcast, BLOCK, INT, COMM)
BIND_BOTH(reduce, Reduce, BUFFER, BLOCK, OP, INT, COMM)
BIND_BOTH(allreduce, Allreduce, BUFFER, BLOCK, OP, COMM)
BIND_BOTH(reduce_scatter, Reduce_scatter, BUFFER, BUFFER, ARRAY, TYPE, OP, COMM)
BIND_BOTH(reduce_scatter_block, Reduce_scatter_block, BUFFER, BLOCK, OP, COMM)
BIND_BOTH(scan, Scan, BUFFER, BLOCK, OP, COMM)
BIND_BOTH(exscan, Exscan, BUFFER, BLOCK, OP, COMM)
BIND_BOTH(gather, Gather, BLOCK, BLOCK, INT, COMM)
BIND_BOTH(gatherv, Gatherv, BLOCK, BLOCKS, INT, COMM)
BIND_BOTH(scatter, Scatter, BLOCK, BLOCK, INT, COMM)
BIND_BOTH(scatterv, Scatterv, BLOCKS, BLOCK, INT, COMM)
BIND_BOTH(allgather, Allgather, BLOCK, BLOCK, COMM)
BIND_BOTH(allgatherv, Allgatherv, BLOCK, BLOCKS, COMM)
BIND_BOTH(alltoall, Alltoall, BLOCK, BLOCK, COMM)
BIND_BOTH(alltoallv, Alltoallv, BLOCKS, BLOCKS, COMM)
BIND_BOTH(neighbor_allgather, Neighbor_allgather, BLOCK, BLOCK, COMM)
BIND_BOTH(neighbor_allgatherv, Neighbor_allgatherv, BLOCK, BLOCKS, COMM)
BIND_BOTH(neighbor_alltoall, Neighbor_alltoall, BLOCK, BLOCK, COMM)
BIND_BOTH(neighbor_alltoallv, Neighbor_alltoallv, BLOCKS, BLOCKS, COMM)

BIND(abort, Abort, COMM, INT)
BIND(comm_rank, Comm_rank, COMM, ARRAY)
BIND(comm_size, Comm_size, COMM, ARRAY)
BIND(comm_dup, Comm_dup, COMM, NEW_COMM)
BIND(comm_split, Comm_split, COMM, INT, INT, NEW_COMM)
BIND(comm_split_type, Comm_split_type, COMM, INT, INT, INFO, NEW_COMM)
BIND(comm_create, Comm_create, COMM, GROUP, NEW_COMM)
BIND(comm_create_group, Comm_create_group, COMM, GROUP, INT, NEW_COMM)
BIND(comm_free, Comm_free, OWN_COMM)
BIND(comm_group, Comm_group, COMM, NEW_GROUP)
BIND(group_incl, Group_incl, GROUP, INT, ARRAY, NEW_GROUP)
BIND(group_excl, Group_excl, GROUP, INT, ARRAY, NEW_GROUP)
BIND(group_free, Group_free, OWN_GROUP)
BIND(dims_create, Dims_create, INT, INT, ARRAY)
BIND(cart_create, Cart_create, COMM, INT, ARRAY, ARRAY, INT, NEW_COMM)
BIND(cart_sub, Cart_sub, COMM, ARRAY, NEW_COMM)
BIND(cart_coords, Cart_coords, COMM, INT, INT, ARRAY)
BIND(cart_get, Cart_get, COMM, INT, ARRAY, ARRAY, ARRAY)
BIND(cart_rank, Cart_rank, COMM, ARRAY, ARRAY)
BIND(cart_shift, Cart_shift, COMM, INT, INT, ARRAY, ARRAY)
BIND(graph_create, Graph_create, COMM, INT, ARRAY, ARRAY, INT, NEW_COMM)

BIND(type_contiguous, Type_contiguous, INT, TYPE, NEW_TYPE)
BIND(type_vector, Type_vector, INT, INT, INT, TYPE, NEW_TYPE)
BIND(type_indexed, Type_indexed, INT, ARRAY, ARRAY, TYPE, NEW_TYPE)
BIND(type_create_hvector, Type_create_hvector, INT, INT, AINT, TYPE, NEW_TYPE)
BIND(type_create_resized, Type_create_resized, TYPE, AINT, AINT, NEW_TYPE)
BIND(type_create_struct, Type_create_struct, INT, ARRAY, ARRAY, TYPES, NEW_TYPE)
BIND(type_create_subarray, Type_create_subarray, INT, ARRAY, ARRAY, ARRAY, INT, TYPE, NEW_TYPE)
BIND(type_commit, Type_commit, OWN_TYPE)
BIND(type_free, Type_free, OWN_TYPE)
BIND(type_size, Type_size, TYPE, ARRAY)
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
