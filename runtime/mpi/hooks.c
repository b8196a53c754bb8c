/* Only all ranks together can make a channel, and two that exchange a message cannot wait for the
 * rest. So the channel is made with its communicator, in whatever file or library that happens: the
 * plugin turns each `__ad_hook_NAME` into a weak definition of NAME. */
#include "runtime/mpi/state.h"

/* As <dlfcn.h> has them, but with no need for libdl. */
__attribute__((weak)) void *dlsym(void *handle, const char *name);
#define NEXT_LIBRARY ((void *)-1) // NOLINT(performance-no-int-to-ptr)

/* A profiler that was preloaded still sees the call. */
void *__ad_mpi_next_definition(const char *name, void *fallback) {
    void *next = dlsym ? dlsym(NEXT_LIBRARY, name) : NULL;
    return next ? next : fallback;
}

typedef const int *Ints;

#define EACH_HOOK(X)                                                                               \
    X(Init, MPI_COMM_WORLD, (int *a, char ***b), (a, b))                                           \
    X(Init_thread, MPI_COMM_WORLD, (int *a, char ***b, int c, int *d), (a, b, c, d))               \
    X(Comm_dup, *made, (MPI_Comm a, MPI_Comm * made), (a, made))                                   \
    X(Comm_dup_with_info, *made, (MPI_Comm a, MPI_Info b, MPI_Comm * made), (a, b, made))          \
    X(Comm_create, *made, (MPI_Comm a, MPI_Group b, MPI_Comm * made), (a, b, made))                \
    X(Comm_create_group, *made, (MPI_Comm a, MPI_Group b, int c, MPI_Comm *made), (a, b, c, made)) \
    X(Comm_split, *made, (MPI_Comm a, int b, int c, MPI_Comm *made), (a, b, c, made))              \
    X(Comm_split_type, *made, (MPI_Comm a, int b, int c, MPI_Info d, MPI_Comm *made),              \
      (a, b, c, d, made))                                                                          \
    X(Cart_create, *made, (MPI_Comm a, int b, Ints c, Ints d, int e, MPI_Comm *made),              \
      (a, b, c, d, e, made))                                                                       \
    X(Cart_sub, *made, (MPI_Comm a, Ints b, MPI_Comm * made), (a, b, made))                        \
    X(Graph_create, *made, (MPI_Comm a, int b, Ints c, Ints d, int e, MPI_Comm *made),             \
      (a, b, c, d, e, made))                                                                       \
    X(Dist_graph_create, *made,                                                                    \
      (MPI_Comm a, int b, Ints c, Ints d, Ints e, Ints f, MPI_Info g, int h, MPI_Comm *made),      \
      (a, b, c, d, e, f, g, h, made))                                                              \
    X(Dist_graph_create_adjacent, *made,                                                           \
      (MPI_Comm a, int b, Ints c, Ints d, int e, Ints f, Ints g, MPI_Info h, int i,                \
       MPI_Comm *made),                                                                            \
      (a, b, c, d, e, f, g, h, i, made))                                                           \
    X(Intercomm_merge, *made, (MPI_Comm a, int b, MPI_Comm *made), (a, b, made))

#define DEFINE_HOOK(name, comm, parameters, arguments)                                             \
    int __ad_hook_MPI_##name parameters {                                                          \
        __typeof__(&PMPI_##name) next = __ad_mpi_next_definition("MPI_" #name, PMPI_##name);       \
        int error = next arguments;                                                                \
        if (error == MPI_SUCCESS)                                                                  \
            __ad_mpi_join(comm);                                                                   \
        return error;                                                                              \
    }
EACH_HOOK(DEFINE_HOOK)

/* Hooks that nothing refers to are dropped, so a program with collectives alone has none. */
void __ad_mpi_need_hooks(void) {
#define LIST_HOOK(name, comm, parameters, arguments) __ad_hook_MPI_##name,
    static void *const hooks[] = {EACH_HOOK(LIST_HOOK)};
    void *const *volatile reference = hooks;
    (void)reference;
}
