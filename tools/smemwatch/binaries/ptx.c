/* Lists the kernels of PTX text, each with the shared arrays that it uses.
 *
 * A kernel's static bytes are the arrays that it names, and those that the functions which it calls
 * name. ptxas drops none of those and overlaps none, so their sum is a lower bound. It lacks the
 * padding between them, and the arrays behind a call by pointer. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

#include "binaries/inventory.h"
#include "cli/limits.h"

enum symbol_kind {
    STATIC_ARRAY,
    DYNAMIC_ARRAY,
    FUNCTION,
    KERNEL,
};

struct symbol {
    struct smw_link link;
    struct smw_word name;
    const struct symbol *owner; /* the function that declares it; NULL outside any */
    enum symbol_kind kind;
    uint64_t bytes;
    /* Of a function or kernel: where its body's arrays and callees are in `uses`. */
    size_t first_use, end_use;
    bool has_own_arrays;
    const struct symbol *last_user, *counted_for; /* so that each counts once */
};

struct reader {
    const char *next;
    struct arena arena;
    struct smw_table symbols;
    LIST_OF(struct symbol *) uses, kernels, unvisited;
    bool needs_sizes, has_dynamic_array;
    uint64_t steps_left;
};

/* With its dots and its sign, so that an opcode, a directive or a register is one word. */
static bool is_in_word(char letter)
{
    static const bool signs[UCHAR_MAX + 1] = {
        ['_'] = true, ['.'] = true, ['%'] = true, ['$'] = true};
    return isalnum((unsigned char)letter) | signs[(unsigned char)letter];
}

/* Past blanks, comments and strings. */
static const char *next_token_at(const char *text)
{
    for (;;) {
        while (isspace((unsigned char)*text))
            text++;
        const char *closer = *text == '"'     ? "\""
                             : *text != '/'   ? NULL
                             : text[1] == '/' ? "\n"
                             : text[1] == '*' ? "*/"
                                              : NULL;
        if (!closer)
            return text;
        const char *end = strstr(text + 1, closer);
        text = end ? end + strlen(closer) : text + strlen(text);
    }
}

/* A word or one sign. It is empty at the end of the text. */
static struct smw_word take_token(struct reader *reader)
{
    const char *start = next_token_at(reader->next);
    const char *end = start;
    while (is_in_word(*end))
        end++;
    reader->next = end == start && *end ? end + 1 : end;
    return (struct smw_word){start, (size_t)(reader->next - start)};
}

static bool is(struct smw_word token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.start, text, token.length) == 0;
}

static bool is_name(struct smw_word token)
{
    return isalpha((unsigned char)*token.start) || *token.start == '_' || *token.start == '$';
}

static uint64_t hash_of(struct smw_word name, const struct symbol *owner)
{
    return smw_hash_bytes((uintptr_t)owner, name.start, name.length);
}

static struct symbol *find_symbol(const struct reader *reader, struct smw_word name,
                                  const struct symbol *owner)
{
    struct symbol *symbol;
    uint64_t hash = hash_of(name, owner);
    SMW_TABLE_FOR_HASH (symbol, &reader->symbols, hash)
        if (symbol->owner == owner && symbol->name.length == name.length &&
            memcmp(symbol->name.start, name.start, name.length) == 0)
            break;
    return symbol;
}

/* A function can be declared before it is defined. */
static struct symbol *declare(struct reader *reader, struct smw_word name,
                              const struct symbol *owner, enum symbol_kind kind)
{
    struct symbol *symbol = find_symbol(reader, name, owner);
    if (!symbol) {
        symbol = arena_take(&reader->arena, sizeof *symbol);
        *symbol = (struct symbol){.name = name, .owner = owner};
        table_add(&reader->symbols, &symbol->link, hash_of(name, owner));
    }
    symbol->kind = kind;
    return symbol;
}

/* To the bracket that closes the one which was just taken. */
static void skip_brackets(struct reader *reader, char opening, char closing)
{
    const char stops[] = {opening, closing, '/', '"', '\0'};
    for (size_t depth = 1; depth && *reader->next;) {
        reader->next += strcspn(reader->next, stops);
        char sign = *take_token(reader).start;
        depth += (sign == opening) - (sign == closing);
    }
}

/* Stops growing far past any limit, so that it cannot overflow. */
static uint64_t times(uint64_t bytes, uint64_t factor)
{
    uint64_t product;
    return __builtin_mul_overflow(bytes, factor, &product) || product > UINT32_MAX ? UINT32_MAX
                                                                                   : product;
}

/* What a directive multiplies an element's size by: 4 for .b32 and for .v4, and 1 for .align. */
static uint64_t element_factor(struct smw_word directive)
{
    const char *digits = directive.start;
    while (*digits == '.' || isalpha((unsigned char)*digits))
        digits++;
    if (digits >= directive.start + directive.length)
        return 1;
    char *rest;
    uint64_t number = strtoull(digits, &rest, 10);
    return directive.start[1] == 'v' ? number : number / 8 * (*rest == 'x' ? 2 : 1); /* .f16x2 */
}

/* What follows .shared, as in ".align 4 .b8 tile[128][64], flag;". An array with no size is the
 * dynamic one. */
static void read_arrays(struct reader *reader, struct symbol *owner)
{
    uint64_t element_bytes = 1;
    struct symbol *array = NULL;
    for (struct smw_word token; (token = take_token(reader)).length && *token.start != ';';) {
        if (*token.start == '.') {
            element_bytes = times(element_bytes, element_factor(token));
        } else if (is_name(token)) {
            array = declare(reader, token, owner, STATIC_ARRAY);
            array->bytes = element_bytes;
        } else if (*token.start == '[' && array) {
            struct smw_word size = take_token(reader);
            array->kind = *size.start == ']' ? DYNAMIC_ARRAY : array->kind;
            reader->has_dynamic_array |= array->kind == DYNAMIC_ARRAY;
            array->bytes = times(array->bytes, strtoull(size.start, NULL, 0));
        }
    }
    if (owner)
        owner->has_own_arrays = true;
}

static void note_use(struct reader *reader, struct symbol *function, struct smw_word name,
                     bool is_call)
{
    struct symbol *symbol = function->has_own_arrays ? find_symbol(reader, name, function) : NULL;
    symbol = symbol ? symbol : find_symbol(reader, name, NULL);
    /* Taking a function's address, or launching a kernel, does not bring in its arrays. */
    if (!symbol || symbol->last_user == function || symbol->kind == KERNEL ||
        (symbol->kind == FUNCTION && !is_call))
        return;
    symbol->last_user = function;
    APPEND(reader->uses, symbol);
}

/* Most instructions can name an array only as an address, in square brackets. */
static bool takes_bare_names(struct smw_word opcode)
{
    static const char *const prefixes[] = {"mov.", "cvta.", "mapa.", "getctarank."};
    for (size_t i = 0; i < SMW_COUNT(prefixes); i++)
        if (*opcode.start == *prefixes[i] && smw_starts_with(opcode.start, prefixes[i]))
            return true;
    return false;
}

/* From after its opening brace. */
static void read_body(struct reader *reader, struct symbol *function)
{
    function->first_use = reader->uses.count;
    bool is_call = false;
    struct smw_word token;
    for (size_t depth = 1; depth && (token = take_token(reader)).length;) {
        depth += (*token.start == '{') - (*token.start == '}');
        if (*token.start == ';')
            is_call = false;
        else if (*token.start == '(' && !is_call) /* the parameters of a prototype */
            skip_brackets(reader, '(', ')');
        else if (is(token, ".shared"))
            read_arrays(reader, function);
        else if (is(token, "call") || is(token, "call.uni"))
            is_call = true;
        else if (is_name(token) && !memchr(token.start, '.', token.length))
            note_use(reader, function, token, is_call);
        else if (is_name(token) && !takes_bare_names(token))
            reader->next += strcspn(reader->next, "[;/");
    }
    function->end_use = reader->uses.count;
}

/* The name after .entry or .func, which can come after attributes and a return value. */
static struct symbol *read_heading(struct reader *reader, enum symbol_kind kind)
{
    for (struct smw_word token; (token = take_token(reader)).length;) {
        if (is_name(token))
            return declare(reader, token, NULL, kind);
        if (*token.start == '(')
            skip_brackets(reader, '(', ')');
    }
    return NULL;
}

/* After a heading's name. It looks ahead on a copy of the reader. */
static bool is_only_declared(struct reader reader)
{
    if (*next_token_at(reader.next) == '(') {
        take_token(&reader);
        skip_brackets(&reader, '(', ')');
    }
    return *take_token(&reader).start == ';';
}

static void read_module(struct reader *reader)
{
    struct symbol *function = NULL; /* whose body the next brace opens */
    for (struct smw_word token; (token = take_token(reader)).length;) {
        if (is(token, ".entry") || is(token, ".func")) {
            function = read_heading(reader, is(token, ".entry") ? KERNEL : FUNCTION);
            if (function && function->kind == KERNEL && !is_only_declared(*reader))
                APPEND(reader->kernels, function);
        } else if (is(token, ".shared")) {
            read_arrays(reader, NULL);
        } else if (is(token, ".section") || *token.start == '=') {
            function = NULL;
        } else if (*token.start == '(') {
            skip_brackets(reader, '(', ')');
        } else if (*token.start == '{' && !function) {
            skip_brackets(reader, '{', '}');
        } else if (*token.start == '{') {
            if (reader->needs_sizes || reader->has_dynamic_array)
                read_body(reader, function);
            else
                skip_brackets(reader, '{', '}');
            function = NULL;
        }
    }
}

/* Returns the static bytes. */
static uint64_t add_up_arrays(struct reader *reader, struct symbol *kernel, bool *has_dynamic_array)
{
    uint64_t bytes = 0;
    APPEND(reader->unvisited, kernel);
    while (reader->unvisited.count) {
        const struct symbol *symbol = reader->unvisited.items[--reader->unvisited.count];
        bytes += symbol->bytes;
        *has_dynamic_array |= symbol->kind == DYNAMIC_ARRAY;
        for (size_t i = symbol->first_use; i < symbol->end_use && reader->steps_left; i++) {
            struct symbol *used = reader->uses.items[i];
            reader->steps_left--;
            if (used->counted_for != kernel)
                APPEND(reader->unvisited, used);
            used->counted_for = kernel;
        }
    }
    return bytes;
}

static bool add_ptx_kernel(struct inventory *inventory, struct reader *reader,
                           struct symbol *symbol, struct smw_arch arch)
{
    bool has_dynamic_array = false;
    uint64_t bytes = add_up_arrays(reader, symbol, &has_dynamic_array);
    if (!reader->steps_left)
        return refuse(inventory,
                      "its PTX is past the limit of %d calls to follow for each of its bytes",
                      MOST_CALLS_PER_PTX_BYTE);
    if (bytes > MOST_SHARED_BYTES)
        return refuse_shared_bytes(inventory, bytes);
    char *name = must_have(strndup(symbol->name.start, symbol->name.length));
    add_kernel(inventory, name, PTX_ONLY, arch);
    free(name);
    struct compiled *kernel = &inventory->kernels.items[inventory->kernels.count - 1];
    kernel->pending_bytes = (int32_t)bytes;
    kernel->dynamic_array = has_dynamic_array ? HAS_DYNAMIC_ARRAY : NO_DYNAMIC_ARRAY;
    return true;
}

bool read_ptx(struct inventory *inventory, const char *text, bool needs_sizes)
{
    struct smw_arch arch = smw_ptx_arch(text);
    if (!arch.number)
        return refuse(inventory, "its PTX is corrupt: it has no .target");
    struct reader reader = {.next = text, .needs_sizes = needs_sizes};
    read_module(&reader);
    reader.steps_left = MOST_CALLS_PER_PTX_BYTE * (uint64_t)(reader.next - text);
    bool is_read = true;
    FOR_EACH (kernel, reader.kernels)
        is_read = is_read && add_ptx_kernel(inventory, &reader, *kernel, arch);
    free(reader.unvisited.items);
    free(reader.kernels.items);
    free(reader.uses.items);
    free(reader.symbols.buckets);
    arena_free(&reader.arena);
    return is_read;
}
