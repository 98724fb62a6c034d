#include "binaries/listing.h"

#include "cli/columns.h"
#include "cli/fields.h"

static const char *const kind_names[] = {"cubin", "unlinked", "ptx", "triton"};

static struct smw_numeral arch_name(const struct compiled *kernel)
{
    struct smw_numeral name;
    snprintf(name.text, sizeof name.text, "%s_%d%.1s", kernel->kind == PTX_ONLY ? "compute" : "sm",
             kernel->arch.number, &kernel->arch.suffix);
    return name;
}

static void add_verdict(struct smw_text *out, const struct verdict *verdict)
{
    const struct compiled *kernel = verdict->kernel;
    if (verdict->over_bytes > 0)
        smw_text_addf(out, "%s over on its own GPU", SMW_N(verdict->over_bytes));
    /* GPUs with one limit are named together. */
    for (smw_gpu_set left = verdict->refusing; left;) {
        int limit = smw_gpus[__builtin_ctz(left)].max_block_bytes;
        smw_text_addf(out, "%s%s over on", out->length ? "; " : "",
                      SMW_N(bytes_over(kernel, &smw_gpus[__builtin_ctz(left)])));
        SMW_FOR_GPUS (gpu, left) {
            if (gpu->max_block_bytes == limit) {
                smw_text_addf(out, " sm_%d", smw_gpu_number(gpu));
                left &= ~smw_gpu_bit(gpu);
            }
        }
    }
    if (!out->length)
        smw_text_add(out, kernel->kind == PTX_ONLY                    ? "PTX only"
                          : verdict->over_bytes == SMW_UNKNOWN        ? "unknown GPU"
                          : kernel->kind == UNLINKED_CUBIN            ? "unlinked"
                          : kernel->kind == TRITON || verdict->judged ? "fits"
                                                                      : "");
}

static void add_row(struct columns *table, const struct verdict *verdict, bool has_triton)
{
    const struct compiled *kernel = verdict->kernel;
    add_text(table, arch_name(kernel).text);
    add_cell(table, "%s%s", kernel->kind == UNLINKED_CUBIN ? ">=" : "",
             smw_figure(kernel->static_bytes).text);
    if (has_triton)
        add_figure(table, kernel->dynamic_bytes);
    add_figure(table, kernel->registers);
    add_figure(table, verdict->plain_dynamic_bytes);
    add_figure(table, verdict->most_dynamic_bytes);
    add_cell(table, "%s%s", verdict->threads_are_assumed ? "~" : "",
             smw_figure(verdict->threads).text);
    add_figure(table, verdict->grant.blocks_per_sm);
    struct smw_text words = {0};
    add_verdict(&words, verdict);
    add_text(table, smw_text_string(&words));
    smw_text_free(&words);
    style_last_cell(table, verdict->findings & smw_codes_of_severity(SMW_ERROR) ? STYLE_ERROR
                                                                                : STYLE_PLAIN);
    if (kernel->kind == TRITON) /* autotuning makes many of one name */
        add_cell(table, "%s (%s)", kernel->label, kernel->file);
    else
        add_text(table, kernel->label);
}

static bool shares_table(const struct compiled *a, const struct compiled *b)
{
    return a->kind == TRITON ? b->kind == TRITON : a->file == b->file;
}

void print_listing(const struct verdict *verdicts, size_t count)
{
    size_t unfit = 0;
    bool has_kind[TRITON + 1] = {0};
    for (size_t next = 0; next < count; putchar('\n')) {
        const struct compiled *first = verdicts[next].kernel;
        struct columns table = {0};
        add_columns(&table, first->kind == TRITON ? "<arch|static|dynamic" : "<arch|static");
        add_columns(&table, "registers|left|with opt-in|threads|blocks/SM|<verdict|<kernel");
        for (; next < count && shares_table(first, verdicts[next].kernel); next++) {
            add_row(&table, &verdicts[next], first->kind == TRITON);
            unfit += (verdicts[next].findings & smw_codes_of_severity(SMW_ERROR)) != 0;
            has_kind[verdicts[next].kernel->kind] = true;
        }
        put_styled(stdout, STYLE_HEADING, first->kind == TRITON ? "Triton's kernels" : first->file);
        putchar('\n');
        print_columns(stdout, &table);
    }
    printf("%s kernel%s, counting each architecture; %s cannot fit.\n", SMW_N(count),
           smw_plural((int64_t)count), SMW_N(unfit));
    puts("Left is the dynamic bytes that a launch can add. Blocks are predicted; ~ is an assumed "
         "block.");
    if (unfit)
        puts("To fit, a kernel's tiles or stages must shrink by the bytes that it is over.");
    if (has_kind[PTX_ONLY])
        puts("PTX has no sizes until the driver compiles it; compile it with ptxas, or use "
             "smemwatch run.");
    if (has_kind[UNLINKED_CUBIN])
        puts("An unlinked kernel can gain static bytes and registers; scan the linked program.");
}

static void put_targets(struct fields *fields, const struct verdict *verdict, smw_gpu_set targets)
{
    if (is_csv(fields)) {
        SMW_FOR_GPUS (gpu, targets) {
            char key[32];
            snprintf(key, sizeof key, "sm_%d_over_bytes", smw_gpu_number(gpu));
            put_number(fields, key,
                       verdict->judged & smw_gpu_bit(gpu) ? bytes_over(verdict->kernel, gpu)
                                                          : SMW_UNKNOWN);
        }
        return;
    }
    open_list(fields, "targets");
    SMW_FOR_GPUS (gpu, verdict->judged) {
        open_object(fields, NULL);
        put_capability(fields, "cc", gpu);
        put_number(fields, "over_bytes", bytes_over(verdict->kernel, gpu));
        put_number(fields, "blocks_per_sm", blocks_on(verdict, gpu));
        close_object(fields);
    }
    close_list(fields);
}

static void put_kernel(struct fields *fields, const struct verdict *verdict, smw_gpu_set targets)
{
    const struct compiled *kernel = verdict->kernel;
    open_object(fields, NULL);
    put_text(fields, "kernel", kernel->label);
    put_text(fields, "arch", arch_name(kernel).text);
    put_text(fields, "kind", kind_names[kernel->kind]);
    put_number(fields, "static_bytes", kernel->static_bytes);
    put_number(fields, "dynamic_bytes", kernel->dynamic_bytes);
    put_number(fields, "registers", kernel->registers);
    put_number(fields, "dynamic_limit", verdict->plain_dynamic_bytes);
    put_number(fields, "opt_in_limit", verdict->most_dynamic_bytes);
    put_number(fields, "threads", verdict->threads);
    put_flag(fields, "threads_assumed", verdict->threads_are_assumed);
    put_number(fields, "blocks_per_sm", verdict->grant.blocks_per_sm);
    put_text(fields, "limiter", smw_limiter_name(verdict->grant.limiter));
    put_number(fields, "over_bytes", verdict->over_bytes);
    put_codes(fields, "findings", verdict->findings);
    put_targets(fields, verdict, targets);
    put_text(fields, "file", kernel->file);
    put_text(fields, "name", kernel->name);
    put_text(fields, "mangled", kernel->mangled);
    close_object(fields);
}

void print_listing_data(const struct verdict *verdicts, size_t count, smw_gpu_set targets,
                        bool as_csv)
{
    struct fields fields = {.out = stdout, .notation = as_csv ? AS_CSV : AS_JSON};
    if (as_csv)
        put_kernel(&(struct fields){.out = stdout, .notation = AS_CSV_HEADING},
                   &(struct verdict){.kernel = &(struct compiled){0}}, targets);
    else
        open_list(&fields, NULL);
    for (size_t i = 0; i < count; i++)
        put_kernel(&fields, &verdicts[i], targets);
    if (!as_csv)
        close_list(&fields);
}
