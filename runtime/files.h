/* The files that a call has written active numbers to: see plugin/prepare/files.c. */
#ifndef AD_RUNTIME_FILES_H
#define AD_RUNTIME_FILES_H

#include <stdint.h>

enum { REMEMBERED_FILES = 255 };

typedef struct {
    uint64_t count, latest[REMEMBERED_FILES];
} WrittenFiles;

#endif
