/* Joins what the tables of this folder say of a function. */
#include "rules/callee.h"

#include "rules/symbol.h"

/* A name that ends in `*` stands for all that start so. All lines that match count. */
static const struct {
    const char *name;
    Traits traits;
    unsigned written_bytes;
} named_traits[] = {
    {"MPI_*", TRAIT_MPI, 0},
    {"__ad_*", TRAIT_RUNTIME, 0},
    {"__ad_cuda*", TRAIT_CUDA | TRAIT_DEVICE_MEMORY, 0},
    {"__ad_keep_in_memory", TRAIT_KEEPS, 0},
    {"__ad_map_wipe", TRAIT_WIPES, 0},
    {"__ad_mpi_*", TRAIT_MPI, 0},
    {"__ad_mpi_close*", TRAIT_REPLAYS, 0},
    {"__ad_nn_alloc_zeroed", TRAIT_DEVICE_MEMORY, 0},
    {"__ad_overlap_*", TRAIT_FIRST_RUN, 0},
    {"__ad_remote_*", TRAIT_MPI, 0},
    {"__ad_stop_pointer", TRAIT_STOPS, 0},
    {"__ad_tape_*", TRAIT_TAPE, 0},
    {"__ad_tape_open", TRAIT_OPENS_TAPE, 0},
    {"__ad_unrounded", TRAIT_UNROUNDED, 0},
    {"__ad_usable_size", TRAIT_MEASURES, 0},
    {"__cuda*", TRAIT_CUDA, 0},
    {"__fgets_chk", TRAIT_WRITES_TEXT | TRAIT_READS_STREAM, 0},
    {"__fprintf_chk", TRAIT_PRINTS, 0},
    {"__fread_*", TRAIT_READS_STREAM, 0},
    {"__getdelim", TRAIT_READS_STREAM, 0},
    {"__snprintf_chk", TRAIT_WRITES_TEXT, 0},
    {"__sprintf_chk", TRAIT_WRITES_TEXT, 0},
    {"__stp*", TRAIT_WRITES_TEXT, 0},
    {"__strcat_chk", TRAIT_WRITES_TEXT, 0},
    {"__strcpy_chk", TRAIT_WRITES_TEXT, 0},
    {"__strncat_chk", TRAIT_WRITES_TEXT, 0},
    {"__strncpy_chk", TRAIT_WRITES_TEXT, 0},
    {"__vsnprintf_chk", TRAIT_WRITES_TEXT, 0},
    {"__vsprintf_chk", TRAIT_WRITES_TEXT, 0},
    {"__xpg_strerror_r", TRAIT_WRITES_TEXT, 0},
    {"abs", TRAIT_ABSOLUTE, 0},
    {"ad_nn_alloc", TRAIT_DEVICE_MEMORY, 0},
    {"asctime_r", TRAIT_WRITES_TEXT, 0},
    {"bcmp", TRAIT_COMPARES, 0},
    {"calloc", TRAIT_ZEROES, 0},
    {"clock_gettime", 0, 16},
    {"ctime_r", TRAIT_WRITES_TEXT, 0},
    {"cublas*", TRAIT_CUDA, 0},
    {"cuda*", TRAIT_CUDA, 0},
    {"cudnn*", TRAIT_CUDA, 0},
    {"erand48", TRAIT_GENERATOR, 6},
    {"fesetenv", TRAIT_SETS_ROUNDING, 0},
    {"fesetmode", TRAIT_SETS_ROUNDING, 0},
    {"fesetround", TRAIT_SETS_ROUNDING, 0},
    {"feupdateenv", TRAIT_SETS_ROUNDING, 0},
    {"fgets", TRAIT_WRITES_TEXT | TRAIT_READS_STREAM, 0},
    {"fprintf", TRAIT_PRINTS, 0},
    {"fputs*", TRAIT_PRINTS, 0},
    {"fread*", TRAIT_READS_STREAM, 0},
    {"fscanf", TRAIT_SCANS | TRAIT_READS_STREAM, 0},
    {"fwrite*", TRAIT_PRINTS, 0},
    {"gcvt", TRAIT_WRITES_TEXT, 0},
    {"getcwd", TRAIT_WRITES_TEXT, 0},
    {"getdelim", TRAIT_READS_STREAM, 0},
    {"gethostname", TRAIT_WRITES_TEXT, 0},
    {"getline", TRAIT_READS_STREAM, 0},
    {"getrusage", 0, 144},
    {"gmtime_r", 0, 56},
    {"jrand48", TRAIT_GENERATOR, 6},
    {"labs", TRAIT_ABSOLUTE, 0},
    {"llabs", TRAIT_ABSOLUTE, 0},
    {"llvm.*", TRAIT_INTRINSIC, 0},
    {"llvm.abs", TRAIT_ABSOLUTE, 0},
    {"llvm.fma", TRAIT_MULTIPLY_ADD, 0},
    {"llvm.fmuladd", TRAIT_MULTIPLY_ADD, 0},
    {"llvm.instrprof*", TRAIT_CLOCK, 0},
    {"llvm.ptrmask", TRAIT_MASKS_ADDRESS, 0},
    {"llvm.readcyclecounter", TRAIT_CLOCK, 0},
    {"llvm.readsteadycounter", TRAIT_CLOCK, 0},
    {"llvm.set.rounding", TRAIT_SETS_ROUNDING, 0},
    {"llvm.threadlocal.address", TRAIT_THREAD_LOCAL, 0},
    {"llvm.x86.rd*", TRAIT_CLOCK, 0},
    {"localtime_r", 0, 56},
    {"memcmp", TRAIT_COMPARES, 0},
    {"mkstemp", TRAIT_WRITES_TEXT, 0},
    {"mktime", 0, 56},
    {"mtx_*", TRAIT_WRITES_TEXT, 0},
    {"nanosleep", 0, 16},
    {"nrand48", TRAIT_GENERATOR, 6},
    {"omp_destroy_*", TRAIT_MAKES_LOCK, 0},
    {"omp_get_wtime", TRAIT_CLOCK, 0},
    {"omp_init_*", TRAIT_MAKES_LOCK, 0},
    {"pthread_create", TRAIT_STARTS_THREAD, 0},
    {"pthread_mutex*", TRAIT_WRITES_TEXT, 0},
    {"pthread_rwlock_*", TRAIT_WRITES_TEXT, 0},
    {"pthread_spin_*", TRAIT_WRITES_TEXT, 0},
    {"rand_r", TRAIT_GENERATOR, 4},
    {"readlink", TRAIT_WRITES_TEXT, 0},
    {"realpath", TRAIT_WRITES_TEXT, 0},
    {"scanf", TRAIT_SCANS, 0},
    {"snprintf", TRAIT_WRITES_TEXT, 0},
    {"sprintf", TRAIT_WRITES_TEXT, 0},
    {"sscanf", TRAIT_SCANS, 0},
    {"stp*", TRAIT_WRITES_TEXT, 0},
    {"strcat", TRAIT_WRITES_TEXT, 0},
    {"strcpy", TRAIT_WRITES_TEXT, 0},
    {"strfrom*", TRAIT_WRITES_TEXT, 0},
    {"strftime", TRAIT_WRITES_TEXT, 0},
    {"strlcat", TRAIT_WRITES_TEXT, 0},
    {"strlcpy", TRAIT_WRITES_TEXT, 0},
    {"strncat", TRAIT_WRITES_TEXT, 0},
    {"strncpy", TRAIT_WRITES_TEXT, 0},
    {"strtok", TRAIT_WRITES_TEXT, 0},
    {"strxfrm", TRAIT_WRITES_TEXT, 0},
    {"thrd_create", TRAIT_STARTS_THREAD, 0},
    {"time", 0, 8},
    {"times", 0, 32},
    {"timespec_get", 0, 16},
    {"vsnprintf", TRAIT_WRITES_TEXT, 0},
    {"vsprintf", TRAIT_WRITES_TEXT, 0},
    {"wcstombs", TRAIT_WRITES_TEXT, 0},
    {"wctomb", TRAIT_WRITES_TEXT, 0},
};

static bool matches(Name name, const char *pattern) {
    size_t fixed = strcspn(pattern, "*");
    return pattern[fixed] ? name.length >= fixed && memcmp(name.text, pattern, fixed) == 0
                          : name_is(name, pattern);
}

static void add_traits(Callee *callee, Name name) {
    for (unsigned i = 0; i < COUNT_OF(named_traits); i++)
        if (matches(name, named_traits[i].name)) {
            callee->traits |= named_traits[i].traits;
            callee->written_bytes |= named_traits[i].written_bytes;
        }
}

const Callee *describe_callee(const Program *program, Value value) {
    static const Callee unknown;
    Value function = callee_of(value);
    if (!function)
        return &unknown;
    Callee *callee = map_get(program->descriptions, function);
    if (callee)
        return callee;
    callee = arena_new(program->arena, Callee);
    *callee = (Callee){.library = library_rule_for(function),
                       .device = device_call_of(value),
                       .sync = sync_of_call(value)};
    /* glibc's headers redirect many calls to variants of the name that a rule has. */
    bool is_variant = callee->library && strstr(name_of(function), callee->library->name) &&
                      has_prefix(name_of(function), "__isoc");
    add_traits(callee, without_type_suffixes(
                           name_from(is_variant ? callee->library->name : name_of(function))));
    if (is_user_allocation(value))
        callee->traits |= TRAIT_ZEROES;
    map_set(program->arena, program->descriptions, function, callee);
    return callee;
}
