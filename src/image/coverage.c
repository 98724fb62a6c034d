#include "image/coverage.h"

/* Returns whether its code could be read. */
static bool read_entry(struct smw_image_facts *facts, const struct smw_fatbin_entry *entry,
                       const char *image, bool is_packed)
{
    smw_add_entry_arch(&facts->archs, entry);
    if (is_packed || entry->padded_bytes < sizeof(Elf64_Ehdr))
        return false;
    if (entry->kind == SMW_ENTRY_CUBIN && smw_starts_with(image, ELFMAG))
        smw_add_cubin_blocks(&facts->blocks, image, entry->arch);
    else if (entry->kind == SMW_ENTRY_PTX && !image[entry->padded_bytes - 1])
        smw_add_ptx_blocks(&facts->blocks, image);
    else
        return false;
    return true;
}

static void note_readable(struct smw_image_facts *facts, struct smw_arch arch, bool is_ptx)
{
    for (const struct smw_gpu *gpu = smw_gpus; gpu < smw_gpus + smw_gpu_count; gpu++)
        if (arch.number && smw_arch_runs_on(arch, is_ptx, gpu))
            facts->readable_on |= smw_gpu_bit(gpu);
}

static void take_entry(struct smw_image_facts *facts, const struct smw_fatbin_entry *entry,
                       const char *image, bool is_packed)
{
    if (read_entry(facts, entry, image, is_packed))
        note_readable(facts, entry->arch, entry->kind == SMW_ENTRY_PTX);
}

static void read_fatbin(struct smw_image_facts *facts, const char *fatbin)
{
    const char *next = fatbin + smw_fatbin_header_bytes(fatbin);
    for (const char *end = next + smw_fatbin_entries_bytes(fatbin);
         end - next >= SMW_ENTRY_HEADER_BYTES;) {
        struct smw_fatbin_entry entry = smw_fatbin_entry(next);
        if (!entry.header_bytes)
            return;
        const char *payload = next + entry.header_bytes;
        bool is_packed = entry.is_lz4 || entry.is_zstd;
        take_entry(facts, &entry, payload, is_packed);
        for (size_t i = 0; i < smw_concat_count(next); i++) {
            struct smw_fatbin_entry member = smw_concat_member(next, i);
            take_entry(facts, &member, is_packed ? payload : payload + member.header_bytes,
                       is_packed);
        }
        next += entry.header_bytes + entry.padded_bytes;
    }
}

static void read_cubin(struct smw_image_facts *facts, const char *cubin)
{
    Elf64_Ehdr header;
    Elf64_Shdr compat = {0};
    memcpy(&header, cubin, sizeof header);
    for (int i = 0; i < header.e_shnum && compat.sh_type != SMW_SECTION_COMPAT; i++)
        compat = smw_cubin_section(cubin, i);
    const char *records = compat.sh_type == SMW_SECTION_COMPAT ? cubin + compat.sh_offset : NULL;
    struct smw_arch arch = smw_cubin_arch(&header, records, compat.sh_size);
    smw_add_arch(&facts->archs, arch, false);
    smw_add_cubin_blocks(&facts->blocks, cubin, arch);
    facts->readable_on = UINT32_MAX;
}

static void read_ptx(struct smw_image_facts *facts, const char *ptx)
{
    struct smw_arch arch = smw_ptx_arch(ptx);
    smw_add_arch(&facts->archs, arch, true);
    smw_add_ptx_blocks(&facts->blocks, ptx);
    /* An image that is not PTX either, such as a tile kernel's IR, has no target. */
    facts->readable_on = arch.number ? UINT32_MAX : 0;
}

bool smw_read_image(struct smw_image_facts *facts, const void *image)
{
    if (smw_starts_with(image, SMW_WRAPPER_MAGIC))
        image = (const void *)smw_little_endian(image, 8, sizeof image);
    bool is_fatbin = smw_starts_with(image, SMW_FATBIN_MAGIC);
    if (is_fatbin)
        read_fatbin(facts, image);
    else if (smw_starts_with(image, ELFMAG))
        read_cubin(facts, image);
    else
        read_ptx(facts, image);
    return is_fatbin;
}
