/* A hash table of records. None is ever freed, since a rerun may yet put back what it kept. */
#include "runtime/handles.h"

#include "runtime/failure.h"
#include "runtime/spin.h"

#include <stdint.h>
#include <stdlib.h>

enum { BUCKETS = 251 };

struct {
    Record *_Atomic newest, *buckets[BUCKETS];
    atomic_bool is_locked;
} __ad_records;

_Thread_local Record *__ad_spare_records;

/* The link that leads to it, or to null. */
static Record **search(Record **link, const void *family, const void *handle) {
    while (*link && ((*link)->family != family || (*link)->handle != handle))
        link = &(*link)->next;
    return link;
}

static Record **place_in_table(const void *family, const void *handle) {
    return search(&__ad_records.buckets[(uintptr_t)handle % BUCKETS], family, handle);
}

static Record *unused_record(const void *family) {
    Record **spare = search(&__ad_spare_records, family, NULL), *record = *spare;
    if (record) {
        *spare = record->next;
    } else if ((record = malloc(sizeof *record))) {
        *record = (Record){.family = family, .older = __ad_records.newest};
        __ad_records.newest = record;
    }
    return record;
}

Record *__ad_record_of(const void *family, const void *handle) {
    take_lock(&__ad_records.is_locked);
    Record **place = place_in_table(family, handle), *record = *place;
    if (!record && (record = *place = unused_record(family))) {
        record->handle = handle;
        record->next = NULL;
    }
    drop_lock(&__ad_records.is_locked);
    __ad_fail_if(!record, "libad: error: no memory for the record of a library's handle\n"
                          "  way out: give the program more memory");
    return record;
}

void __ad_record_forget(Record *record) {
    take_lock(&__ad_records.is_locked);
    *place_in_table(record->family, record->handle) = record->next;
    drop_lock(&__ad_records.is_locked);
    record->facts = NULL;
    record->arrays[0] = record->arrays[1] = (KeptArray){0};
    record->handle = NULL;
    record->next = __ad_spare_records;
    __ad_spare_records = record;
}

Record *__ad_record_newest(void) { return __ad_records.newest; }

INLINED void **__ad_kept_by(Record *record) { return record->kept; }
