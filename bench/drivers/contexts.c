/* Checks and times a workload's gradient with its workspace in a context, and under ad_dup.
 * What the workload would allocate comes from a workspace that was made before the call. */
#include "turns.h"

enum { BUFFERS = 8, BUFFER_BYTES = 100000 };

static struct workspace {
    void *buffers[BUFFERS];
} workspace, workspace_shadow;

static void *buffer(int index, size_t bytes) {
    if (index >= BUFFERS || bytes > BUFFER_BYTES)
        abort();
    return workspace.buffers[index];
}

#define malloc(bytes) buffer(__COUNTER__, bytes)
#define calloc(count, each) memset(malloc((count) * (size_t)(each)), 0, (count) * (size_t)(each))
#define free(memory) (void)(memory)
#include "workload.h"

static struct {
    size_t n;
    double *x, *dx;
} at;

static double value_in(const double *x, const void *data, struct workspace *used_by_name) {
    (void)used_by_name;
    return value_with(x, data);
}

static void with_shadow(void) {
    memset(at.dx, 0, at.n * sizeof *at.dx);
    __ad_autodiff(value_in, at.x, at.dx, ad_const, DATA, ad_dup, &workspace, &workspace_shadow);
}

static void in_context(void) {
    memset(at.dx, 0, at.n * sizeof *at.dx);
    __ad_autodiff(value_in, at.x, at.dx, ad_const, DATA, ad_context, &workspace);
}

static int drive(const struct workload *w) {
    for (int i = 0; i < BUFFERS; i++) {
        workspace.buffers[i] = allocate(BUFFER_BYTES, 1);
        workspace_shadow.buffers[i] = allocate(BUFFER_BYTES, 1);
    }
    at.n = w->setup(1, &at.x);
    at.dx = allocate(at.n, sizeof *at.dx);
    with_shadow();
    check_differences(w, "gradient with a shadow", at.n, at.x, at.dx);
    time_in_turns(w->name, (struct task){"dup_s", with_shadow},
                  (struct task){"context_s", in_context});
    in_context();
    check_differences(w, "gradient in a context", at.n, at.x, at.dx);
    return 0;
}
