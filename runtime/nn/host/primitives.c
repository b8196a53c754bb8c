#include "runtime/nn/host/primitives.h"

#include "runtime/nn/failure.h"
#include "runtime/nn/host/host.h"

#include <dnnl_debug.h>
#include <pthread.h>
#include <stdlib.h>

enum { BUCKETS = 509, MOST_PRIMITIVES = 1024 };

typedef struct {
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[MOST_ARGUMENTS + 1]; /* the scratchpad is last */
    int count;
    size_t scratch_bytes;
} Call;

typedef struct Primitive {
    struct Primitive *next;
    Job job;
    Call call;
    /* Where the call needs a buffer in the place of the caller's: its size, and the way there or back. */
    size_t staged_bytes[MOST_ARGUMENTS];
    Call reorders[MOST_ARGUMENTS];
} Primitive;

typedef struct {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    Primitive *buckets[BUCKETS];
    int count;
} Cache;

static void check(dnnl_status_t status) {
    if (status != dnnl_success)
        fail("if memory is short, use a smaller batch", "oneDNN has failed: %s",
             dnnl_status2str(status));
}

static void close_call(Call *call) {
    dnnl_primitive_destroy(call->primitive);
    for (int i = 0; i < call->count; i++)
        dnnl_memory_destroy(call->arguments[i].memory);
}

static void drop_primitives(Cache *cache) {
    for (int i = 0; i < BUCKETS; i++)
        for (Primitive *primitive; (primitive = cache->buckets[i]); free(primitive)) {
            cache->buckets[i] = primitive->next;
            close_call(&primitive->call);
            for (int j = 0; j < MOST_ARGUMENTS; j++)
                close_call(&primitive->reorders[j]);
        }
    cache->count = 0;
}

static void close_cache(void *own) {
    Cache *cache = own;
    drop_primitives(cache);
    dnnl_stream_destroy(cache->stream);
    dnnl_engine_destroy(cache->engine);
    free(cache);
}

static pthread_key_t cache_key;

__attribute__((constructor)) static void make_key(void) {
    pthread_key_create(&cache_key, close_cache);
}

static Cache *own_cache(void) {
    Cache *cache = pthread_getspecific(cache_key);
    if (cache)
        return cache;
    cache = or_fail(calloc(1, sizeof *cache), sizeof *cache);
    check(dnnl_engine_create(&cache->engine, dnnl_cpu, 0));
    check(dnnl_stream_create(&cache->stream, cache->engine, dnnl_stream_default_flags));
    pthread_setspecific(cache_key, cache);
    return cache;
}

/* Scratchpads come from ad_nn_alloc, so that all primitives share a few. */
static dnnl_primitive_attr_t attributes_for(Update update) {
    dnnl_primitive_attr_t attributes;
    dnnl_post_ops_t sum;
    check(dnnl_primitive_attr_create(&attributes));
    check(dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user));
    check(dnnl_post_ops_create(&sum));
    if (update == ADD)
        check(append_sum(sum));
    check(dnnl_primitive_attr_set_post_ops(attributes, sum));
    dnnl_post_ops_destroy(sum);
    return attributes;
}

static ConstDescriptor layout_in(const_dnnl_primitive_desc_t choice, int name) {
    return dnnl_primitive_desc_query_md(choice, dnnl_query_exec_arg_md, name);
}

static void add_argument(const Cache *cache, Call *call, const_dnnl_primitive_desc_t choice,
                         int name) {
    dnnl_exec_arg_t *argument = &call->arguments[call->count++];
    argument->arg = name;
    check(dnnl_memory_create(&argument->memory, layout_in(choice, name), cache->engine,
                             DNNL_MEMORY_NONE));
}

static void finish_call(const Cache *cache, Call *call, dnnl_primitive_desc_t choice) {
    call->scratch_bytes = dnnl_memory_desc_get_size(layout_in(choice, DNNL_ARG_SCRATCHPAD));
    if (call->scratch_bytes)
        add_argument(cache, call, choice, DNNL_ARG_SCRATCHPAD);
    check(dnnl_primitive_create(&call->primitive, choice));
    dnnl_primitive_desc_destroy(choice);
}

static Call reorder_for(const Cache *cache, ConstDescriptor from, Update update,
                        ConstDescriptor to) {
    dnnl_primitive_attr_t attributes = attributes_for(update);
    dnnl_primitive_desc_t choice;
    check(dnnl_reorder_primitive_desc_create(&choice, from, cache->engine, to, cache->engine,
                                             attributes));
    dnnl_primitive_attr_destroy(attributes);
    Call call = {0};
    add_argument(cache, &call, choice, DNNL_ARG_DST);
    add_argument(cache, &call, choice, DNNL_ARG_SRC);
    finish_call(cache, &call, choice);
    return call;
}

/* Leaves the call without a primitive if there is none. */
static void make_calls(const Cache *cache, Describe *describe, Primitive *made) {
    Description description = {0};
    describe(&made->job, &description);
    Update update = made->job.update;
    dnnl_primitive_attr_t attributes = attributes_for(description.can_add ? update : OVERWRITE);
    dnnl_primitive_desc_t choice = choose_implementation(cache->engine, &description, attributes);
    dnnl_primitive_attr_destroy(attributes);
    if (!choice)
        return;
    for (int i = 0; i < MOST_ARGUMENTS && description.arguments[i].name; i++) {
        Descriptor given = new_descriptor(&description.arguments[i].layout);
        ConstDescriptor needed = layout_in(choice, description.arguments[i].name);
        add_argument(cache, &made->call, choice, description.arguments[i].name);
        if (!dnnl_memory_desc_equal(given, needed) ||
            (!i && update == ADD && !description.can_add)) {
            made->staged_bytes[i] = dnnl_memory_desc_get_size(needed);
            made->reorders[i] = i ? reorder_for(cache, given, OVERWRITE, needed)
                                  : reorder_for(cache, needed, update, given);
        }
        free_descriptor(given);
    }
    finish_call(cache, &made->call, choice);
}

static bool is_same_job(Job a, Job b) {
    return a.plan == b.plan && a.result == b.result && a.update == b.update &&
           a.has_bias == b.has_bias && a.threads == b.threads;
}

static const Primitive *primitive_for(Cache *cache, Job job, Describe *describe) {
    Primitive **bucket = &cache->buckets[(uintptr_t)job.plan % BUCKETS];
    for (const Primitive *known = *bucket; known; known = known->next)
        if (is_same_job(known->job, job))
            return known;
    if (cache->count == MOST_PRIMITIVES)
        drop_primitives(cache);
    Primitive *made = or_fail(calloc(1, sizeof *made), sizeof *made);
    made->job = job;
    make_calls(cache, describe, made);
    made->next = *bucket;
    cache->count++;
    return *bucket = made;
}

static void run_call(const Cache *cache, const Call *call, const void *const *tensors) {
    void *scratch = call->scratch_bytes ? ad_nn_alloc(call->scratch_bytes) : NULL;
    for (int i = 0; i < call->count; i++)
        check(dnnl_memory_set_data_handle(
            call->arguments[i].memory,
            call->arguments[i].arg == DNNL_ARG_SCRATCHPAD ? scratch : (void *)tensors[i]));
    check(dnnl_primitive_execute(call->primitive, cache->stream, call->count, call->arguments));
    check(dnnl_stream_wait(cache->stream));
    ad_nn_free(scratch);
}

static void run_staged(const Cache *cache, const Primitive *primitive, const void *const *tensors) {
    void *staged[MOST_ARGUMENTS] = {0};
    const void *arguments[MOST_ARGUMENTS];
    for (int i = 0; i < MOST_ARGUMENTS; i++) {
        if (primitive->staged_bytes[i])
            staged[i] = ad_nn_alloc(primitive->staged_bytes[i]);
        if (i && staged[i])
            run_call(cache, &primitive->reorders[i], (const void *[]){staged[i], tensors[i]});
        arguments[i] = staged[i] ? staged[i] : tensors[i];
    }
    run_call(cache, &primitive->call, arguments);
    if (staged[0])
        run_call(cache, &primitive->reorders[0], (const void *[]){tensors[0], staged[0]});
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        ad_nn_free(staged[i]);
}

/* oneDNN takes as many threads as OpenMP offers, however small the job. */
bool run_primitive(Job job, Describe *describe, const void *const tensors[MOST_ARGUMENTS]) {
    Cache *cache = own_cache();
    int offered = omp_get_max_threads();
    if (job.threads != offered)
        omp_set_num_threads(job.threads);
    const Primitive *primitive = primitive_for(cache, job, describe);
    if (primitive->call.primitive)
        run_staged(cache, primitive, tensors);
    if (job.threads != offered)
        omp_set_num_threads(offered);
    return primitive->call.primitive != NULL;
}
