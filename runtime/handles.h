/* What the rules of a library know of its handles, such as a plan or a factorisation.
 *
 * A library may keep arrays that a later call does not name. Their pointers lie in the handle's record,
 * which a derivative takes for a context. So a model stores and loads them in plain C, their shadows
 * follow, and budgets save them like any other state. */
#ifndef AD_RUNTIME_HANDLES_H
#define AD_RUNTIME_HANDLES_H

#include <stddef.h>

typedef struct Record Record;

/* What runtime/contexts/loans.c needs to know of a kept pointer, and what it notes. */
typedef struct {
    size_t bytes; /* 0 unless it leads to an array of the program's */
    const void *_Atomic doubter,
        *_Atomic finder; /* the threads whose last entry calls came to either answer */
} KeptArray;

struct Record {
    void *kept[2]; /* all that a model may touch */
    KeptArray arrays[2];
    void *_Atomic facts; /* the family's own */
    const void *family, *handle;
    Record *older; /* among all records */
    Record *next;  /* in its bucket, or among the spare ones */
};

/* `family` is any address that stands for one. A new record has no facts. */
Record *__ad_record_of(const void *family, const void *handle);
/* Its memory stays, and this thread uses it for another handle of the family. */
void __ad_record_forget(Record *record);
Record *__ad_record_newest(void);
/* The record's `kept`, as a context. */
void **__ad_kept_by(Record *record);

/* An array of a handle's that lies in memory which the entry call names. */
typedef struct {
    Record *record;
    size_t side, name, offset;
} Loan;

/* The loan after `previous`, from that name to a handle of the family; or null. */
const Loan *__ad_loans_next(const Loan *previous, const void *family, size_t name);
/* Ends the program if an array of the record's may have a shadow that was not found. */
void __ad_loans_check(const Record *record, const char *site);

/* For a family: tells the plugin that only rules can follow the numbers that a handle leads to. */
#define DEFINE_SEAL                                                                                \
    static void __ad_once_find_sealed(void *handle) { (void)handle; }                              \
    AD_WITHOUT_DERIVATIVE(__ad_once_find_sealed, "value", 0)

#endif
