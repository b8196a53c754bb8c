/* A file is known by its device and its inode, whatever its names. These functions are copied like the
 * user's own, so reruns and outer derivatives need nothing for them. */
#include "runtime/files.h"

#include "runtime/failure.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

/* 0 for a terminal or a socket, where what is read is not what was written. */
INLINED static uint64_t identify(int descriptor) {
    struct stat status;
    int own_errno = errno, has_failed = fstat(descriptor, &status);
    errno = own_errno;
    if (has_failed || !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)))
        return 0;
    return (uint64_t)status.st_dev << 40 ^ status.st_ino;
}

int fnum_(const int *unit); /* of flang's runtime */

uint64_t __ad_run_identify_stream(FILE *stream) { return identify(fileno(stream)); }
uint64_t __ad_run_identify_unit(int unit) { return identify(fnum_(&unit)); }

INLINED static bool has_file(const WrittenFiles *files, uint64_t file) {
    for (uint64_t i = 0; i < files->count && i < REMEMBERED_FILES; i++)
        if (files->latest[i] == file)
            return true;
    return false;
}

void __ad_run_note_file(WrittenFiles *files, uint64_t file) {
    if (file && !has_file(files, file))
        files->latest[files->count++ % REMEMBERED_FILES] = file;
}

void __ad_run_check_file(const WrittenFiles *files, uint64_t file, const char *message) {
    __ad_fail_if(has_file(files, file), message);
}
