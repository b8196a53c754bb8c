/* The program may refactorise or free a handle that the reverse sweep or a rerun still needs.
 *
 * A *version* is what a handle holds between two changes, and is known by its *stamp*. It borrows the
 * handle. If it has other users when the handle changes, it takes a copy; when the handle is freed, it
 * takes the handle. A tape is such a user, except under a budget. There a version that is gone is
 * factorised again from its matrix. One from before the entry call has none, so it stays until the next call.
 *
 * Between the halves of split mode nothing sees what happens to a handle. So at the end of the first, each
 * version that it has solved with takes a copy, and is *detached* from the handle. */

typedef uint64_t Stamp; /* odd if this entry call has the version's matrix */

typedef enum { PATTERN, ENTRIES } Kept;

typedef struct Version Version;

struct Version {
    Factors factors;
    Stamp stamp;
    Stamp kept_at, solved_at; /* times on the clock of stamps */
    _Atomic int users;
    bool owns_handle, is_detached;
    bool is_updated;    /* its matrix is a sum, which cannot be factorised again */
    const void *solver; /* the thread whose entry call solved with it, or null for a worker */
    const void *keeper; /* the thread that kept its matrix */
    void *leftovers[2]; /* that matrix, for the tapes of earlier entry calls */
    Version *next, *next_inherited;
};

enum { BUCKETS = 1024 };

struct {
    Version *buckets[BUCKETS];
    _Atomic Stamp clock;
    atomic_bool is_locked; /* guards the buckets, and the versions of records */
} NAMED(__ad_, state);

_Thread_local struct {
    Stamp entered_at;
    bool is_in_call;
    Version *inherited, *rebuilt;
} NAMED(__ad_, thread);

#define STATE NAMED(__ad_, state)
#define THREAD NAMED(__ad_, thread)

static Stamp tick(void) { return STATE.clock += 2; }

/* A thread that only works for an entry call takes all earlier calls for a part of it. It may then use an
 * earlier matrix, which does no harm, as that has no derivatives. */
static bool is_in_this_call(Stamp time) { return time > THREAD.entered_at; }

/* The table. */

static Version **bucket_of(Stamp stamp) { return &STATE.buckets[stamp / 2 % BUCKETS]; }

/* Under the lock. */
static Version *enlisted(Version *version) {
    Version **bucket = bucket_of(version->stamp);
    version->next = *bucket;
    return *bucket = version;
}

static Version *new_version(Stamp stamp) {
    Version *version = must_have(malloc(sizeof *version));
    *version = (Version){.stamp = stamp, .users = 1};
    return version;
}

/* Users. */

/* Null if it is gone. */
static Version *__ad_once_find_held(Stamp stamp) {
    take_lock(&STATE.is_locked);
    Version *version = *bucket_of(stamp);
    while (version && version->stamp / 2 != stamp / 2)
        version = version->next;
    if (version)
        version->users++;
    drop_lock(&STATE.is_locked);
    return version;
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_held, "value", 0);

static void let_go(void *held) {
    Version *version = held;
    if (!version)
        return;
    take_lock(&STATE.is_locked);
    bool is_last = --version->users == 0;
    Version **link = bucket_of(version->stamp);
    while (*link != version)
        link = &(*link)->next;
    *link = is_last ? version->next : version;
    drop_lock(&STATE.is_locked);
    if (!is_last)
        return;
    release(&version->factors, version->owns_handle);
    free(version->leftovers[PATTERN]);
    free(version->leftovers[ENTRIES]);
    free(version);
}

static Version *held_or_rebuilt(Stamp stamp, System system, ad_site site) {
    Version *version = __ad_once_find_held(stamp);
    if (version)
        return version;
    if (!system.pattern || has_updates(system.pattern))
        __ad_fail_at(site,
                     "the factors of this solve are gone, and cannot be computed again",
                     "factorise inside the differentiated function, or leave the factors as they "
                     "are until the reverse sweep");
    let_go(THREAD.rebuilt);
    version = THREAD.rebuilt = new_version(stamp);
    version->users++;
    version->owns_handle = true;
    factorise(&version->factors, system.pattern, system.entries);
    take_lock(&STATE.is_locked);
    enlisted(version);
    drop_lock(&STATE.is_locked);
    return version;
}

/* plugin/handles has the root call this, where the program calls the marker below. */
void NAMED(__ad_once_enter_, call)(void) {
    THREAD.entered_at = tick();
    THREAD.is_in_call = true;
    let_go(THREAD.rebuilt);
    THREAD.rebuilt = NULL;
    for (Version *next = NULL; THREAD.inherited; THREAD.inherited = next) {
        next = THREAD.inherited->next_inherited;
        let_go(THREAD.inherited);
    }
}
AD_WITHOUT_DERIVATIVE(NAMED(__ad_once_enter_, call), "", 0);

/* And the entry code calls this, with the tape if the caller may change things before its reverse sweep. */
void NAMED(__ad_once_leave_, call)(ad_tape *paused) {
    THREAD.is_in_call = false;
    if (!paused)
        return;
    take_lock(&STATE.is_locked);
    for (Version **bucket = STATE.buckets; bucket < STATE.buckets + BUCKETS; bucket++)
        for (Version *version = *bucket; version; version = version->next) {
            if (!is_in_this_call(version->solved_at) || version->is_detached ||
                (version->solver && version->solver != &THREAD))
                continue;
            if (!version->owns_handle)
                copy_handle(&version->factors);
            version->owns_handle = version->is_detached = true;
            version->users++;
            ad_release_with(paused, version, let_go);
        }
    drop_lock(&STATE.is_locked);
}

void NAMED(__ad_, enters)(void) {
    void *volatile needed[] = {NAMED(__ad_once_enter_, call), NAMED(__ad_once_leave_, call)};
    (void)needed;
}
AD_WITHOUT_DERIVATIVE(NAMED(__ad_, enters), "", 0);

/* Handles. The facts of a record are its version. */

static void take_leftovers(Version *version, const Record *record) {
    version->leftovers[PATTERN] = record->kept[PATTERN];
    version->leftovers[ENTRIES] = record->kept[ENTRIES];
}

/* Makes sure that the handle has a version. */
static Record *__ad_once_find_record(void *handle) {
    Record *record = __ad_record_of(&STATE, handle);
    take_lock(&STATE.is_locked);
    Version *detached = record->facts;
    detached = detached && detached->is_detached ? detached : NULL;
    if (detached) {
        take_leftovers(detached, record);
        record->kept[PATTERN] = record->kept[ENTRIES] = record->facts = NULL;
    }
    drop_lock(&STATE.is_locked);
    let_go(detached);
    if (!record->facts) {
        Version *first = new_version(tick());
        take_lock(&STATE.is_locked);
        if (record->facts)
            free(first);
        else
            record->facts = enlisted(first);
        drop_lock(&STATE.is_locked);
    }
    return record;
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_record, "value", 0);

static Record *record_of(void *handle) {
    NAMED(__ad_, enters)();
    return __ad_once_find_record(handle);
}

/* Between entry calls, the program may have freed the handle and got another at its address. */
static Stamp __ad_once_find_stamp(Record *record, void *analysis, Int n) {
    Version *version = record->facts;
    const Pattern *pattern = record->kept[PATTERN];
    take_lock(&STATE.is_locked);
    if (version->users == 1)
        borrow(&version->factors, (void *)record->handle, analysis);
    version->solved_at = tick();
    version->solver = THREAD.is_in_call ? &THREAD : NULL;
    drop_lock(&STATE.is_locked);
    return version->stamp + (is_in_this_call(version->kept_at) && pattern && pattern->rows == n);
}
AD_WITHOUT_DERIVATIVE(__ad_once_find_stamp, "value value value", 0);

/* Returns whether the record's matrix is this entry call's to free. Any other goes to the version. */
static int __ad_once_hand_over(Record *record) {
    Version *version = record->facts;
    if (is_in_this_call(version->kept_at))
        return true;
    take_leftovers(version, record);
    return false;
}
AD_WITHOUT_DERIVATIVE(__ad_once_hand_over, "value", 0);

typedef enum { IS_CHANGED, IS_FREED, IS_NEW } Fate;

/* Ends the record's version. Returns whether that has taken the handle, in the place of its being freed. */
static int __ad_once_retire(Record *record, Fate fate) {
    Version *version = record->facts;
    if (fate != IS_NEW && is_in_this_call(version->solved_at) &&
        (!is_in_this_call(version->kept_at) || version->is_updated)) {
        version->users++;
        version->next_inherited = THREAD.inherited;
        THREAD.inherited = version;
    }
    bool is_needed = version->owns_handle = fate != IS_NEW && version->users > 1;
    if (is_needed && fate == IS_CHANGED)
        copy_handle(&version->factors);
    let_go(version);
    record->facts = NULL;
    if (fate == IS_FREED)
        __ad_record_forget(record);
    return is_needed;
}
AD_WITHOUT_DERIVATIVE(__ad_once_retire, "value value", 0);

static void __ad_once_keep(Record *record, int is_updated) {
    Version *version = record->facts;
    version->is_updated = is_updated;
    version->kept_at = tick();
    version->keeper = &THREAD;
}
AD_WITHOUT_DERIVATIVE(__ad_once_keep, "value value", 0);

/* For models. */

DEFINE_SEAL;

static bool retire(void *handle, Fate fate) {
    Record *record = record_of(handle);
    void **kept = __ad_kept_by(record);
    if (__ad_once_hand_over(record))
        free_matrix((Matrix){kept[PATTERN], kept[ENTRIES]});
    kept[PATTERN] = kept[ENTRIES] = NULL;
    return __ad_once_retire(record, fate);
}

/* Ends the handle's version, and starts one with this matrix. */
static void renew(void *handle, Fate fate, Matrix matrix) {
    retire(handle, fate);
    Record *record = record_of(handle);
    void **kept = __ad_kept_by(record);
    kept[PATTERN] = matrix.pattern;
    kept[ENTRIES] = matrix.entries;
    __ad_once_keep(record, has_updates(matrix.pattern));
    __ad_once_find_sealed(handle);
}
