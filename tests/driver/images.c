/* Reads a kernel's resources from PTX text, or from a fatbin's uncompressed cubins. */
#include <elf.h>
#include <stdio.h>

#include "standin.h"

#define FATBIN_MAGIC "\x50\xed\x55\xba"

static bool is_fatbin(const void *image)
{
    return strncmp(image, FATBIN_MAGIC, 4) == 0;
}

size_t image_size(const void *image)
{
    uint64_t entries;
    if (!is_fatbin(image))
        return strlen(image) + 1;
    memcpy(&entries, (const char *)image + 8, sizeof entries);
    return 16 + entries;
}

static int number_after(const char *text, const char *marker, int otherwise)
{
    const char *found = strstr(text, marker);
    return found ? (int)strtol(found + strlen(marker), NULL, 10) : otherwise;
}

static bool find_in_ptx(const char *ptx, const char *name, struct code *code)
{
    char *opening;
    const char *start = asprintf(&opening, ".entry %s(", name) > 0 ? strstr(ptx, opening) : NULL;
    free(opening);
    if (!start)
        return false;
    char *entry = strndup(start, strcspn(start, "}"));
    code->static_bytes = (number_after(entry, ".b8 fixed[", 0) + 15) / 16 * 16;
    code->registers = number_after(entry, ".maxnreg ", 10);
    code->local_bytes = number_after(entry, ".b8 spilled[", 0);
    code->bounds = number_after(entry, ".maxntid ", 1024);
    code->cluster = number_after(entry, ".reqnctapercluster ", 0);
    code->block = number_after(entry, ".reqntid ", 0);
    code->touches = strstr(entry, "// touches");
    code->reads_own_size = strstr(entry, "%dynamic_smem_size");
    code->only_reads = strstr(entry, "// only reads");
    code->loads_by_tma = strstr(entry, "// loads by TMA");
    code->fault = (CUresult)number_after(entry, "// faults with ", 0);
    free(entry);
    return true;
}

static bool find_in_cubin(const char *cubin, const char *name, struct code *code)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)cubin;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(cubin + header->e_shoff);
    const char *titles = cubin + sections[header->e_shstrndx].sh_offset;
    code->bounds = 1024;
    for (int i = 0; i < header->e_shnum; i++) {
        const char *title = titles + sections[i].sh_name;
        /* Both hold for code built for sm_89 or before, as nvcc's default is. */
        if (strncmp(title, ".nv.shared.", 11) == 0 && strcmp(title + 11, name) == 0)
            code->static_bytes = (int)sections[i].sh_size;
        if (strncmp(title, ".text.", 6) == 0 && strcmp(title + 6, name) == 0)
            code->registers = (int)(sections[i].sh_info >> 24);
    }
    return code->registers;
}

static bool find_in_fatbin(const char *image, const char *name, struct code *code)
{
    const char *end = image + image_size(image);
    for (const char *at = image; (at = memmem(at, end - at, ELFMAG, SELFMAG)); at++) {
        *code = (struct code){0};
        if (find_in_cubin(at, name, code))
            return true;
    }
    return false;
}

bool find_code(const char *image, const char *name, struct code *code)
{
    *code = (struct code){0};
    if (!(is_fatbin(image) ? find_in_fatbin : find_in_ptx)(image, name, code))
        return false;
    code->blocks = strcmp(name, "blocking") == 0;
    code->name = strdup(name);
    return true;
}
