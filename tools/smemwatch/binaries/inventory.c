#include "binaries/inventory.h"

#include <ar.h>
#include <stdarg.h>
#include <stdlib.h>

#include "cli/limits.h"

#define THIN_ARCHIVE_MAGIC "!<thin>\n"

enum {
    PTX_HEAD_BYTES = 4096,
};

bool refuse(struct inventory *inventory, const char *format, ...)
{
    smw_text_cut(&inventory->trouble, 0);
    smw_text_addf(&inventory->trouble, "%s: ", inventory->file);
    va_list arguments;
    va_start(arguments, format);
    smw_text_addv(&inventory->trouble, format, arguments);
    va_end(arguments);
    return false;
}

bool skip(struct inventory *inventory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *why = arena_vformat(&inventory->arena, format, arguments);
    va_end(arguments);
    for (size_t i = inventory->skipped.count;
         i-- > 0 && inventory->skipped.items[i].file == inventory->file;) {
        if (inventory->skipped.items[i].why == why) {
            inventory->skipped.items[i].count++;
            return true;
        }
    }
    APPEND(inventory->skipped, (struct skipped){inventory->file, inventory->library, why, 1});
    return true;
}

bool refuse_shared_bytes(struct inventory *inventory, uint64_t bytes)
{
    return refuse(inventory,
                  "a kernel claims %llu bytes of shared memory, over the limit of %d MiB",
                  (unsigned long long)bytes, MOST_SHARED_BYTES >> 20);
}

bool may_unpack(struct inventory *inventory, uint64_t bytes)
{
    inventory->unpacked_bytes += bytes;
    return inventory->unpacked_bytes <= allowed_bytes(BINARY_UNPACKING, inventory->file_bytes) ||
           refuse(inventory,
                  "it is past the limit of what a file may unpack to: %d MiB, and %d times its own "
                  "size",
                  BINARY_UNPACKING.base_mib, BINARY_UNPACKING.factor);
}

void check_architectures(const struct smw_text *archs)
{
    int count = 1;
    for (size_t i = 0; i < archs->length; i++)
        count += archs->data[i] == ' ';
    if (count > MOST_ARCHITECTURES)
        past_limit("%d architectures for one fatbin or kernel", MOST_ARCHITECTURES);
}

void append_kernel(struct inventory *inventory, struct compiled kernel)
{
    if (inventory->kernels.count == MOST_SCANNED_KERNELS)
        past_limit("%s kernels in one scan", SMW_N(MOST_SCANNED_KERNELS));
    APPEND(inventory->kernels, kernel);
}

void add_kernel(struct inventory *inventory, const char *mangled, enum code_kind kind,
                struct smw_arch arch)
{
    append_kernel(inventory, (struct compiled){
                                 .file = inventory->file,
                                 .library = inventory->library,
                                 .mangled = arena_string(&inventory->arena, mangled),
                                 .arch = arch,
                                 .kind = kind,
                                 .static_bytes = kind == PTX_ONLY ? SMW_UNKNOWN : 0,
                                 .dynamic_bytes = SMW_UNKNOWN,
                                 .registers = SMW_UNKNOWN,
                                 .local_bytes = SMW_UNKNOWN,
                                 .threads = SMW_UNKNOWN,
                             });
}

bool looks_like_ptx(const char *bytes, size_t size)
{
    size = size < PTX_HEAD_BYTES ? size : PTX_HEAD_BYTES;
    return memmem(bytes, size, ".version ", strlen(".version ")) &&
           memmem(bytes, size, "\n.target ", strlen("\n.target "));
}

bool begins_like_ptx(const char *bytes, size_t size)
{
    if (!looks_like_ptx(bytes, size))
        return false;
    char *head = must_have(strndup(bytes, size < PTX_HEAD_BYTES ? size : PTX_HEAD_BYTES));
    const char *next = head + strspn(head, SMW_BYTE_ORDER_MARK " \t\r\n");
    while (smw_starts_with(next, "//")) {
        next += strcspn(next, "\n");
        next += strspn(next, " \t\r\n");
    }
    bool has_version_first = smw_starts_with(next, ".version ");
    free(head);
    return has_version_first;
}

/* What hipcc --genco writes, plain or compressed. */
static bool is_offload_bundle(const char *bytes, size_t size)
{
    return smw_bytes_start_with(bytes, size, "__CLANG_OFFLOAD_BUNDLE__") ||
           smw_bytes_start_with(bytes, size, "CCOB");
}

bool looks_like_code(const char *bytes, size_t size)
{
    return smw_bytes_start_with(bytes, size, ELFMAG) || smw_bytes_start_with(bytes, size, ARMAG) ||
           smw_bytes_start_with(bytes, size, SMW_FATBIN_MAGIC) || is_offload_bundle(bytes, size);
}

bool looks_like_zip(const char *bytes, size_t size)
{
    return smw_bytes_start_with(bytes, size, "PK\3\4");
}

bool read_image(struct inventory *inventory, char *bytes, size_t size)
{
    if (smw_bytes_start_with(bytes, size, SMW_FATBIN_MAGIC))
        return read_fatbins(inventory, bytes, size);
    if (smw_bytes_start_with(bytes, size, THIN_ARCHIVE_MAGIC))
        return refuse(inventory, "a thin archive holds no code; scan its objects");
    if (is_offload_bundle(bytes, size))
        return skip(inventory, "it is a Clang offload bundle, as HIP uses for AMD GPUs");
    if (looks_like_code(bytes, size)) {
        Elf *elf = elf_memory(bytes, size);
        bool is_read = elf ? read_elf_file(inventory, elf)
                           : refuse(inventory, "it is cut off or corrupt: %s", elf_errmsg(-1));
        elf_end(elf);
        return is_read;
    }
    if (!looks_like_ptx(bytes, size))
        return refuse(
            inventory,
            "it is not an executable, library, object, archive, cubin, fatbin, PTX or zip file");
    char *text = must_have(strndup(bytes, size));
    bool is_read = read_ptx(inventory, text, true);
    free(text);
    return is_read;
}

void free_inventory(struct inventory *inventory)
{
    free(inventory->kernels.items);
    free(inventory->skipped.items);
    free(inventory->tunings.items);
    smw_text_free(&inventory->trouble);
    arena_free(&inventory->arena);
}
