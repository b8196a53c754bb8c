/* What the host tells an adjoint kernel of the slots that hold its threads' tapes: see tape.c. */
#ifndef AD_RUNTIME_DEVICE_SLOTS_H
#define AD_RUNTIME_DEVICE_SLOTS_H

/* The kernel's last parameters. */
enum { TAPE_MEMORY, TAPE_THREAD_BYTES, TAPE_SLOTS, TAPE_PARAMETERS };
enum { SLOT_LOCK_BYTES = 16 };

#endif
