/* One kernel at fixed sizes, as plans.py lays it out. Its operands are the inputs and then the outputs. */
#ifndef AD_PYTHON_PLAN_H
#define AD_PYTHON_PLAN_H

#include <stdint.h>

typedef struct Plan Plan;
typedef void Handler(const char *message);

struct Plan {
    /* Returns null, or the text of an error, which lasts until this thread's next call. */
    const char *(*run)(const Plan *plan, char *const *operands);
    void (*kernel)(const int64_t *sizes, char *const *operands);
    Handler *(*set_handler)(Handler *handler);
    const int64_t *sizes;
    int64_t inputs, operands;
    const int64_t *bytes;   /* of each operand, in all samples */
    int64_t rank;           /* of the samples */
    const int64_t *samples; /* along each of those axes */
    const int64_t *strides; /* in bytes: by axis, and then by operand */
    void *lock;             /* that calls of the model take in turn, or null */
    int64_t has_threads;    /* an error may arise on another thread */
};

#endif
