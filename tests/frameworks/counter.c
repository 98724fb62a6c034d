/* The truth for the GPU tests: CUPTI's record of each kernel that ran, a JSON line each, in
 * $COUNTER_OUT.PID. The driver loads it through CUDA_INJECTION64_PATH. */
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 4 << 20
};

static FILE *out;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = BUFFER_BYTES;
    *most_records = 0;
}

static void read_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t used)
{
    (void)context;
    (void)stream;
    (void)size;
    CUpti_Activity *record = NULL;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        const CUpti_ActivityKernel9 *kernel = (const CUpti_ActivityKernel9 *)record;
        /* Some refused launches leave a record too, with no times. */
        if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || !kernel->start)
            continue;
        fprintf(out,
                "{\"mangled\":\"%s\",\"grid\":[%d,%d,%d],\"block\":[%d,%d,%d],\"static_bytes\":%d,"
                "\"dynamic_bytes\":%d,\"carveout_bytes\":%u,\"graph\":%u,\"order\":%u}\n",
                kernel->name, kernel->gridX, kernel->gridY, kernel->gridZ, kernel->blockX,
                kernel->blockY, kernel->blockZ, kernel->staticSharedMemory,
                kernel->dynamicSharedMemory, kernel->sharedMemoryExecuted, kernel->graphId,
                kernel->correlationId);
    }
    fflush(out);
    free(buffer);
}

static void flush(void)
{
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

static void ignore(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *call)
{
    (void)data;
    (void)domain;
    (void)id;
    (void)call;
}

int InitializeInjection(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s.%d", getenv("COUNTER_OUT"), getpid());
    out = fopen(path, "we");
    CUpti_SubscriberHandle subscriber;
    return out && !cuptiSubscribe(&subscriber, ignore, NULL) &&
           !cuptiActivityRegisterCallbacks(give_buffer, read_buffer) &&
           !cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) && !atexit(flush);
}
