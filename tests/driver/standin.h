/* A stand-in for libcuda.so.1. It accepts and refuses calls as the real driver was seen to, and
 * computes nothing. It shares nothing with src/, and the same tests run on both drivers.
 *
 * STANDIN_GPUS lists its devices by capability, each with an optional SM count: "9.0,8.6:82".
 * STANDIN_VERSION is its version, 13000 unless set; what came later is from the headers alone.
 * With OLD_DRIVER defined it is a driver of CUDA 11.4: no libraries, names or _v2 resolver. */
#pragma once

/* Makes cuda.h declare every ABI under its own name. */
#define __CUDA_API_VERSION_INTERNAL /* NOLINT(bugprone-reserved-identifier) */
#include <cuda.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_DEVICES 4
#define MAX_CONTEXTS 16
#define UNSET (-2)
#define FUNC_MODE 17
#define LAUNCH_CLUSTER_MODE 17
#define LAUNCH_MODE 18
#define DEVICE_OVERSIZED_BYTES 150

struct device {
    int major, minor;
    int sm_bytes, block_bytes, reserved_bytes, unit_bytes;
    int sm_threads, sm_blocks, sm_count;
};

struct CUctx_st {
    atomic_bool alive;
    int device;
    int retained;
    int green_sms; /* 0 for all */
    atomic_int cache_config;
    _Atomic CUresult fault;
    atomic_uint changed_bytes; /* of shared memory, since it was painted */
    atomic_uint waits;         /* calls of cuCtxSynchronize */
    unsigned long long id;
};

/* What the compiler decided. */
struct code {
    char *name;
    int static_bytes, local_bytes, registers, bounds, cluster;
    int block;    /* the only one that it takes; a block of 1 stands for it */
    bool touches; /* as many dynamic bytes as its argument says */
    bool reads_own_size, only_reads, loads_by_tma;
    CUresult fault; /* that it has after touching them */
    bool blocks;    /* its launch makes the file `blocked`, and waits for `go` */
    CUmodule module;
};

enum kind {
    DEAD,
    FUNCTION = 0x46554e43,
    KERNEL = 0x4b45524e,
};

struct values {
    atomic_int limit, carveout, large_clusters, mode;
};

/* Both kinds of handle. A freed one is the next to be handed out, as happens in the real driver. */
struct handle {
    enum kind kind;
    struct code code;
    struct handle *next;
    CUcontext context;                      /* of a function */
    struct handle *kernel;                  /* that a function stands for */
    struct handle *functions[MAX_CONTEXTS]; /* of a kernel */
    struct values values[MAX_DEVICES];      /* a function uses the first */
    unsigned legacy_block[3], legacy_bytes;
};

struct launch {
    struct handle *function;
    unsigned grid[3], block[3], cluster[3];
    unsigned bytes;
    uint64_t argument; /* its first, where the code needs it */
    int carveout;      /* the launch attribute, or UNSET */
    int kernel_carveout;
    int mode, cluster_mode;
    bool has_bad_attribute;
    bool has_cluster, cooperative;
};

struct CUstream_st {
    CUcontext context;
    CUgraph capture;
    CUgraphNode last;
    bool spoiled;
    unsigned waits; /* its context's, when the capture began */
};

/* contexts.c */
extern struct CUctx_st contexts[MAX_CONTEXTS];
const struct device *device_of(CUcontext context);
CUresult usable(CUcontext context);
CUcontext current(void);
int driver_version(void);
int sms_of(CUcontext context);
int oversized_bytes(const struct device *device);
/* streams.c: NULL for the legacy stream. */
CUstream stream_of(CUstream stream, bool per_thread);
/* images.c: false if the image has no such kernel. */
bool find_code(const char *image, const char *name, struct code *code);
size_t image_size(const void *image);
/* modules.c: the function for a handle of either kind; NULL for a bad one. */
struct handle *function_in(CUcontext context, void *handle);
void forget_context(CUcontext context);
/* attributes.c */
int attribute_of(const struct handle *handle, int device, CUfunction_attribute attribute);
int resident_blocks(const struct handle *function, int threads, size_t bytes, int carveout);
/* launches.c */
CUresult check_launch(const struct launch *launch, bool as_node);
void apply_attribute(struct launch *launch, int id, const CUlaunchAttributeValue *value);
void run_kernel(const struct launch *launch, unsigned correlation, bool is_in_graph);
unsigned next_correlation(void);
/* execution.c: all that a kernel does here. */
void execute(const struct launch *launch, bool is_in_graph);
bool has_neighbour(const char *kind);
/* graphs.c */
CUgraphNode add_launch(CUgraph graph, const struct launch *launch);
/* resolver.c: counts the calls that fail, as a sanitizer would. */
CUresult fail(CUresult result);
