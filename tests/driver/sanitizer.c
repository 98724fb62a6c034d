/* A stand-in for libsanitizer-public. It runs no device code, and does to a launch's data what our
 * patches would. With STANDIN_SANITIZER=held another tool has it; with =old it lacks bulk copies;
 * with =foreign it cannot load our patches; with =slow it takes a while to start; with =overwritten
 * the kernel writes over the data. */
#include <pthread.h>
#include <sanitizer_callbacks.h>
#include <sanitizer_patching.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "observer.h"

struct mark {
    uint32_t requested_end, given_end, access_end, operand_row_end, mbarrier_ends[2], used_mbarrier;
    uint32_t *overrun_end_on_host;
};

static Sanitizer_CallbackFunc subscriber;
static bool has_patches, follows_launches, follows_memsets;
static CUmodule patched;
static _Thread_local struct mark *mark;

static bool is(const char *kind)
{
    const char *given = getenv("STANDIN_SANITIZER");
    return given && strcmp(given, kind) == 0;
}

static void *announce_memset(void *unused)
{
    subscriber(NULL, SANITIZER_CB_DOMAIN_MEMSET, SANITIZER_CBID_MEMSET_STARTING,
               &(Sanitizer_MemsetData){0});
    return unused;
}

static void trace(const struct standin_accesses *accesses)
{
    mark = NULL;
    if (follows_launches) {
        subscriber(
            NULL, SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN,
            &(Sanitizer_LaunchData){.module = accesses->module, .function = accesses->function});
    }
    const char *neighbour = getenv("STANDIN_NEIGHBOUR");
    pthread_t other;
    if (follows_memsets && neighbour && strcmp(neighbour, "memset") == 0 &&
        pthread_create(&other, NULL, announce_memset, NULL) == 0)
        pthread_join(other, NULL);
    if (patched != accesses->module)
        return;
    if (!mark)
        abort(); /* it would run patched for nothing */
    mark->used_mbarrier = accesses->by_tma;
    mark->access_end = accesses->by_tma ? 0 : accesses->end;
    if (mark->access_end > mark->requested_end)
        *mark->overrun_end_on_host = mark->access_end;
    if (is("overwritten"))
        memset(mark, 0x40, offsetof(struct mark, overrun_end_on_host));
}

SanitizerResult sanitizerSubscribe(Sanitizer_SubscriberHandle *handle,
                                   Sanitizer_CallbackFunc callback, void *data)
{
    if (is("slow"))
        usleep(100000);
    if (standin_has_started())
        return SANITIZER_ERROR_INVALID_PARAMETER;
    *handle = data;
    subscriber = callback;
    standin_trace(trace);
    return is("held") ? SANITIZER_ERROR_MAX_LIMIT_REACHED : SANITIZER_SUCCESS;
}

SanitizerResult sanitizerEnableDomain(uint32_t enable, Sanitizer_SubscriberHandle handle,
                                      Sanitizer_CallbackDomain domain)
{
    if (!handle && domain == SANITIZER_CB_DOMAIN_LAUNCH)
        follows_launches = enable;
    if (!handle && domain == SANITIZER_CB_DOMAIN_MEMSET)
        follows_memsets = enable;
    return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerAddPatches(const void *image, CUcontext context)
{
    CUdevResource sms;
    CUdevice device;
    int all_sms = 0;
    if (cuCtxGetDevResource(context, &sms, CU_DEV_RESOURCE_TYPE_SM) || cuCtxGetDevice(&device) ||
        cuDeviceGetAttribute(&all_sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device))
        return SANITIZER_ERROR_INVALID_PARAMETER;
    bool is_green = (int)sms.sm.smCount < all_sms;
    has_patches = !is_green && memcmp(image, "\x50\xed\x55\xba", 4) == 0 && !is("foreign");
    return has_patches ? SANITIZER_SUCCESS : SANITIZER_ERROR_INVALID_PARAMETER;
}

SanitizerResult sanitizerPatchInstructions(const Sanitizer_InstructionId id, CUmodule module,
                                           const char *name)
{
    bool is_known = !is("old") || id < SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED;
    return has_patches && module && name && is_known ? SANITIZER_SUCCESS
                                                     : SANITIZER_ERROR_INVALID_PARAMETER;
}

SanitizerResult sanitizerPatchModule(CUmodule module)
{
    patched = module;
    return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerUnpatchModule(CUmodule module)
{
    patched = patched == module ? NULL : patched;
    return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerSetLaunchCallbackData(Sanitizer_LaunchHandle launch, CUfunction function,
                                               Sanitizer_StreamHandle stream, const void *data)
{
    mark = (struct mark *)data;
    return function && !launch && !stream ? SANITIZER_SUCCESS : SANITIZER_ERROR_INVALID_PARAMETER;
}

SanitizerResult sanitizerGetFunctionPcAndSize(CUmodule module, const char *name, uint64_t *address,
                                              uint64_t *size)
{
    /* A load of the dynamic size as sm_90 has it, or of the word before. */
    static const uint64_t code[2][2] = {{0x00000a00ff057b82}, {0x00000b00ff057b82}};
    *address = (uintptr_t)code[standin_reads_own_size(module, name)];
    *size = sizeof code[0];
    return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerMemcpyDeviceToHost(void *to, void *from, size_t size,
                                            Sanitizer_StreamHandle stream)
{
    memcpy(to, from, size);
    return stream ? SANITIZER_ERROR_INVALID_PARAMETER : SANITIZER_SUCCESS;
}

SanitizerResult sanitizerGetResultString(SanitizerResult result, const char **name)
{
    *name = result == SANITIZER_ERROR_INVALID_PARAMETER ? "SANITIZER_ERROR_INVALID_PARAMETER"
                                                        : "another error";
    return SANITIZER_SUCCESS;
}
