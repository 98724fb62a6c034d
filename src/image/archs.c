#include "image/archs.h"

bool smw_next_gpu_code(const char **archs, struct smw_gpu_code *code)
{
    struct smw_word word;
    if (!smw_next_word(archs, &word))
        return false;
    *code = (struct smw_gpu_code){.is_ptx = smw_starts_with(word.start, "compute_")};
    if (code->is_ptx || smw_starts_with(word.start, "sm_"))
        code->arch = smw_arch_named(strchr(word.start, '_') + 1);
    return true;
}

bool smw_archs_have(const char *archs, struct smw_arch arch, bool is_ptx)
{
    for (struct smw_gpu_code code; smw_next_gpu_code(&archs, &code);)
        if (code.is_ptx == is_ptx && smw_is_same_arch(code.arch, arch))
            return true;
    return false;
}

void smw_add_arch(struct smw_text *archs, struct smw_arch arch, bool is_ptx)
{
    if (arch.number && !smw_archs_have(smw_text_string(archs), arch, is_ptx))
        smw_text_addf(archs, "%s%s_%d%.1s", archs->length ? " " : "", is_ptx ? "compute" : "sm",
                      arch.number, &arch.suffix);
}

void smw_add_entry_arch(struct smw_text *archs, const struct smw_fatbin_entry *entry)
{
    if (entry->kind == SMW_ENTRY_CUBIN || entry->kind == SMW_ENTRY_PTX)
        smw_add_arch(archs, entry->arch, entry->kind == SMW_ENTRY_PTX);
}

void smw_add_archs(struct smw_text *archs, const char *more)
{
    for (struct smw_gpu_code code; smw_next_gpu_code(&more, &code);)
        smw_add_arch(archs, code.arch, code.is_ptx);
}

bool smw_archs_run_on(const char *archs, const struct smw_gpu *gpu)
{
    for (struct smw_gpu_code code; smw_next_gpu_code(&archs, &code);)
        if (code.arch.number && smw_arch_runs_on(code.arch, code.is_ptx, gpu))
            return true;
    return false;
}

bool smw_archs_are_specific(const char *archs)
{
    for (struct smw_gpu_code code; smw_next_gpu_code(&archs, &code);)
        if (code.arch.suffix == 'a')
            return true;
    return false;
}
