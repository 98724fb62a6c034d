#include "base/escape.h"

/* The length of the well-formed UTF-8 sequence at `bytes`, or 0. */
static size_t decode(const unsigned char *bytes, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

/* C0 and C1 controls, line separators, and the marks that reorder text. */
static bool steers_terminal(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7f && code_point <= 0x9f) ||
           (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

static size_t plain_run(const unsigned char *bytes)
{
    size_t length = 0;
    while (bytes[length] >= 0x20 && bytes[length] < 0x7f && bytes[length] != '"' &&
           bytes[length] != '\\')
        length++;
    return length;
}

void smw_add_json_string(struct smw_text *text, const char *string)
{
    if (!string) {
        smw_text_add(text, "null");
        return;
    }
    smw_text_add(text, "\"");
    while (*string) {
        const unsigned char *bytes = (const unsigned char *)string;
        uint32_t code_point = 'a';
        size_t length = plain_run(bytes);
        if (!length)
            length = decode(bytes, &code_point);
        if (!length)
            smw_text_addf(text, "\\\\x%02x", bytes[0]);
        else if (code_point == '"' || code_point == '\\')
            smw_text_addf(text, "\\%c", bytes[0]);
        else if (code_point == '\n')
            smw_text_add(text, "\\n");
        else if (steers_terminal(code_point))
            smw_text_addf(text, "\\u%04x", code_point);
        else
            smw_text_add_bytes(text, string, length);
        string += length ? length : 1;
    }
    smw_text_add(text, "\"");
}

/* Returns where it stopped. */
static const char *add_printable(struct smw_text *text, const char *string, bool stops_at_newline)
{
    while (*string && !(stops_at_newline && *string == '\n')) {
        uint32_t code_point = 'a';
        size_t length = plain_run((const unsigned char *)string);
        if (!length)
            length = decode((const unsigned char *)string, &code_point);
        if (length && !steers_terminal(code_point)) {
            smw_text_add_bytes(text, string, length);
            string += length;
        } else {
            smw_text_addf(text, "\\x%02x", (unsigned char)*string++);
        }
    }
    return string;
}

void smw_add_printable(struct smw_text *text, const char *string)
{
    add_printable(text, string, false);
}

void smw_add_printable_lines(struct smw_text *text, const char *string)
{
    while (*string) {
        /* GitHub Actions takes a line that begins with "::", after any blanks, for a command. */
        size_t blanks = strspn(string, " ");
        if (smw_starts_with(string + blanks, "::")) {
            smw_text_add_bytes(text, string, blanks);
            smw_text_add(text, "\\x3a");
            string += blanks + 1;
        }
        string = add_printable(text, string, true);
        if (*string)
            smw_text_add_bytes(text, string++, 1);
    }
}
