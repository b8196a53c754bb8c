/* The bytes of the log. They grow with the number of steps, so only a window of them is in memory,
 * and the rest in a file without a name. A rerun reads on from where its checkpoint was. */
#include "runtime/budget/budget.h"
#include "runtime/failure.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NO_FILE                                                                                    \
    "libad: error: the values from outside do not fit ad_budget, nor a temporary file\n"           \
    "  way out: raise the budget, or set TMPDIR to a folder with room"

enum { SMALLEST_WINDOW = 128, WINDOWS_IN_BUDGET = 8 };

static void open_file(Log *log) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/libad-XXXXXX", folder && *folder ? folder : P_tmpdir);
    log->file = mkstemp(path);
    __ad_fail_if(log->file < 0 || unlink(path) != 0, NO_FILE);
    log->has_file = true;
}

static void move_window(const Log *log, bool writes) {
    for (size_t done = 0; done < log->filled;) {
        off_t offset = (off_t)(log->start + done);
        ssize_t moved = writes ? pwrite(log->file, log->window + done, log->filled - done, offset)
                               : pread(log->file, log->window + done, log->filled - done, offset);
        __ad_fail_if(moved == 0 || (moved < 0 && errno != EINTR), NO_FILE);
        done += moved > 0 ? (size_t)moved : 0;
    }
}

void __ad_log_flush(Log *log) {
    if (!log->has_file)
        return;
    move_window(log, true);
    log->start += log->filled;
    log->filled = 0;
}

static void make_space(Budget *budget) {
    Log *log = &budget->log;
    if (log->capacity && log->capacity > budget->limit / WINDOWS_IN_BUDGET / 2) {
        if (!log->has_file)
            open_file(log);
        __ad_log_flush(log);
        return;
    }
    size_t capacity = log->capacity ? 2 * log->capacity : SMALLEST_WINDOW;
    char *window = __ad_budget_allocate(budget, capacity);
    if (log->window) {
        memcpy(window, log->window, log->filled);
        __ad_budget_deallocate(budget, log->window, log->capacity);
    }
    log->window = window;
    log->capacity = capacity;
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

void __ad_log_write(Budget *budget, const char *memory, size_t bytes) {
    Log *log = &budget->log;
    for (size_t piece = 0; bytes; memory += piece, bytes -= piece) {
        if (log->filled == log->capacity)
            make_space(budget);
        piece = smaller(bytes, log->capacity - log->filled);
        memcpy(log->window + log->filled, memory, piece);
        log->filled += piece;
        log->length += piece;
    }
}

void __ad_log_read(Log *log, uint64_t offset, char *memory, size_t bytes) {
    __ad_fail_if(bytes > log->length - offset, STRAYED);
    for (size_t piece = 0; bytes; offset += piece, memory += piece, bytes -= piece) {
        if (offset - log->start >= log->filled) {
            log->start = offset;
            log->filled = smaller(log->capacity, log->length - offset);
            move_window(log, false);
        }
        piece = smaller(bytes, log->start + log->filled - offset);
        memcpy(memory, log->window + (offset - log->start), piece);
    }
}

void __ad_log_close(Log *log) {
    free(log->window);
    if (log->has_file)
        close(log->file);
}
