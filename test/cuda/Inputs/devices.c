/* The devices, which are all alike. */
#include "threads.h"

#include <math.h>
#include <stdlib.h>

static int current;
static bool peers[MOST_EMULATED_DEVICES][MOST_EMULATED_DEVICES];

size_t emulator_setting(const char *name, size_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : otherwise;
}

double emulator_tf32(double x) {
    int exponent = 0;
    double fraction = frexp(x, &exponent);
    return ldexp(round(ldexp(fraction, 11)), exponent - 11);
}

int emulator_device(void) { return current; }
int emulator_processors(void) { return (int)emulator_setting("EMULATOR_PROCESSORS", 4); }
size_t emulator_device_bytes(void) { return emulator_setting("EMULATOR_MIB", 1024) << 20; }
bool emulator_has_peer(int device, int peer) { return peers[device][peer]; }

cudaError_t cudaGetDeviceCount(int *count) {
    *count = getenv("EMULATOR_NO_DEVICE") ? 0 : (int)emulator_setting("EMULATOR_DEVICES", 1);
    return emulator_status(*count ? cudaSuccess : cudaErrorNoDevice);
}

static bool is_device(int device) {
    int count = 0;
    return !cudaGetDeviceCount(&count) && device >= 0 && device < count &&
           device < MOST_EMULATED_DEVICES;
}

cudaError_t cudaGetDevice(int *device) {
    *device = current;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    if (!is_device(device))
        return emulator_status(cudaErrorInvalidDevice);
    current = device;
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned flags) {
    if (!is_device(peerDevice) || peerDevice == current || flags)
        return emulator_status(cudaErrorInvalidDevice);
    peers[current][peerDevice] = true;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    *value = attr == cudaDevAttrMultiProcessorCount            ? emulator_processors()
             : attr == cudaDevAttrMaxSharedMemoryPerBlockOptin ? MOST_SHARED_BYTES
                                                               : 0;
    return emulator_status(*value && is_device(device) ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    *total = emulator_device_bytes();
    *free = *total - emulator_counts.bytes;
    return cudaSuccess;
}
