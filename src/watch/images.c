#include "watch/images.h"

#include <elf.h>
#include <stdlib.h>

/* NVIDIA does not document these layouts. They are as nvcc 12.0 to 13.0 write them. */
#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
#define FATBIN_MAGIC "\x50\xed\x55\xba"

enum {
    ENTRY_PTX = 1,
    ENTRY_IS_SPECIFIC = 0x100000,
    OLD_CUBIN_ABI = 7,
    OLD_CUBIN_IS_SPECIFIC = 0x800,
    CUBIN_IS_SPECIFIC = 0x8,
    SECTION_COMPAT = 0x70000086,
    COMPAT_IS_SPECIFIC = 0x09,
    FORMAT_WITH_PAYLOAD = 4,
};

struct coverage {
    bool has_specific;
    smw_gpu_set gpus;
};

static uint64_t field(const void *base, size_t offset, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, (const char *)base + offset, size);
    return value;
}

static void add_code(struct coverage *coverage, int number, bool is_ptx, bool is_specific)
{
    coverage->has_specific |= is_specific;
    for (const struct smw_gpu *gpu = smw_gpus; gpu < smw_gpus + smw_gpu_count; gpu++)
        if (is_specific ? smw_gpu_number(gpu) == number
                        : smw_gpu_number(gpu) >= number && (is_ptx || gpu->major == number / 10))
            coverage->gpus |= smw_gpu_bit(gpu);
}

static void read_fatbin(struct coverage *coverage, const char *fatbin)
{
    const char *entry = fatbin + field(fatbin, 6, 2);
    for (const char *end = entry + field(fatbin, 8, 8); end - entry >= 48 && field(entry, 4, 4);
         entry += field(entry, 4, 4) + field(entry, 8, 8))
        add_code(coverage, (int)field(entry, 28, 4), field(entry, 0, 2) == ENTRY_PTX,
                 field(entry, 40, 8) & ENTRY_IS_SPECIFIC);
}

/* From CUDA 13 on, the mark is a record in a section, and no longer a flag. */
static bool has_specific_record(const char *cubin, const Elf64_Ehdr *header)
{
    for (int i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, cubin + header->e_shoff + i * sizeof section, sizeof section);
        const char *record = cubin + section.sh_offset;
        for (const char *end = record + section.sh_size;
             section.sh_type == SECTION_COMPAT && end - record >= 4;
             record += 4 + (record[0] == FORMAT_WITH_PAYLOAD ? field(record, 2, 2) : 0))
            if (record[1] == COMPAT_IS_SPECIFIC)
                return record[2] == 1;
    }
    return false;
}

static void read_cubin(struct coverage *coverage, const char *cubin)
{
    Elf64_Ehdr header;
    memcpy(&header, cubin, sizeof header);
    if (header.e_ident[EI_ABIVERSION] == OLD_CUBIN_ABI)
        add_code(coverage, header.e_flags & 0xff, false, header.e_flags & OLD_CUBIN_IS_SPECIFIC);
    else
        add_code(coverage, header.e_flags >> 8 & 0xff, false,
                 header.e_flags & CUBIN_IS_SPECIFIC || has_specific_record(cubin, &header));
}

static void read_ptx(struct coverage *coverage, const char *ptx)
{
    const char *target = strstr(ptx, ".target");
    char *suffix = target ? strstr(target, "sm_") : NULL;
    if (suffix) {
        int number = (int)strtol(suffix + strlen("sm_"), &suffix, 10);
        add_code(coverage, number, true, *suffix == 'a');
    }
}

smw_gpu_set smw_gpus_ruled_out(const void *image, bool just_compiled)
{
    struct coverage coverage = {0};
    if (smw_starts_with(image, WRAPPER_MAGIC))
        image = (const void *)field(image, 8, sizeof image);
    if (smw_starts_with(image, FATBIN_MAGIC))
        read_fatbin(&coverage, image);
    else if (smw_starts_with(image, ELFMAG) && !just_compiled)
        read_cubin(&coverage, image);
    else if (!just_compiled)
        read_ptx(&coverage, image);
    return coverage.has_specific ? ~coverage.gpus : 0;
}

bool smw_is_jit_compiler(const char *path)
{
    /* Triton's loader, PyTorch's for torch.compile, and XLA. All pick sm_90a on an H100. */
    const char *name = smw_base_name(path);
    return smw_starts_with(name, "cuda_utils") || smw_starts_with(name, "libtorch") ||
           strstr(name, "xla");
}
