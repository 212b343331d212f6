#include "external32.h"
#include "element.h"

#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are reversed below");

/* The numbers that a basic datatype consists of: one, or the two parts of a complex one. */
struct number_format {
    size_t native, external; /* Bytes. Only integers are shorter outside. */
    bool is_signed, is_long_double;
};

static struct number_format format_of(const struct datatype *type)
{
    const adv_element element = type->layout->element;
    const bool is_complex =
        type->object.handle == MPI_COMPLEX4 ||
        (element >= ADV_ELEMENT_FLOAT_COMPLEX && element <= ADV_ELEMENT_QUAD_COMPLEX);

    return (struct number_format){.native = type->layout->size >> is_complex,
                                  .external = type->external_size >> is_complex,
                                  .is_signed = element == ADV_ELEMENT_INT64,
                                  .is_long_double = element == ADV_ELEMENT_LONG_DOUBLE ||
                                                    element == ADV_ELEMENT_LONG_DOUBLE_COMPLEX};
}

static void reverse(char *to, const char *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        to[i] = from[bytes - 1 - i];
}

/* What the high bytes of a native integer are if its low ones tell its value. */
static char extension(const struct number_format *format, const char *native)
{
    return (char)(format->is_signed && native[format->external - 1] & 0x80 ? -1 : 0);
}

/* False if the value does not fit. */
static bool encode(const struct number_format *format, char *external, const char *native)
{
    quad widened;

    if (format->is_long_double) {
        long double value;

        memcpy(&value, native, sizeof value);
        widened = value;
        native = (const char *)&widened;
    }
    reverse(external, native, format->external);
    for (size_t i = format->external; i < format->native; i++)
        if (native[i] != extension(format, native))
            return false;
    return true;
}

static void decode(const struct number_format *format, char *native, const char *external)
{
    reverse(native, external, format->external);
    memset(native + format->external, extension(format, native), format->native - format->external);
    if (format->is_long_double) {
        quad value;

        memcpy(&value, native, sizeof value);
        const long double narrowed = (long double)value;
        memcpy(native, &narrowed, sizeof narrowed);
    }
}

struct conversion {
    bool packing;
    const struct cursor *buffer;
    size_t offset; /* In the buffer's stream. */
    char *external;
};

static int convert_basic(struct conversion *conversion, const struct datatype *type, size_t count)
{
    const struct number_format format = format_of(type);
    char native[4 * KIB];

    for (size_t left = count * type->layout->size; left;) {
        const size_t bytes = min_size(left, sizeof native);

        if (conversion->packing)
            cursor_pack(conversion->buffer, conversion->offset, native, bytes);
        for (size_t at = 0; at < bytes;
             at += format.native, conversion->external += format.external) {
            if (!conversion->packing)
                decode(&format, native + at, conversion->external);
            else if (!encode(&format, conversion->external, native + at))
                return refuse(MPI_ERR_CONVERSION,
                              "a value of %s does not fit the %zu bytes that external32 gives it; "
                              "use a datatype of fixed width, such as MPI_INT64_T",
                              predefined_datatype_name(type), format.external);
        }
        if (!conversion->packing)
            cursor_unpack(conversion->buffer, conversion->offset, native, bytes);
        conversion->offset += bytes;
        left -= bytes;
    }
    return MPI_SUCCESS;
}

/* A place in a type signature: the elements that are left, and the next term of the first. */
struct nesting {
    const struct datatype *type;
    size_t count, term;
};

/* Not recursive, since datatypes may nest to any depth. */
static int convert(struct conversion *conversion, const struct datatype *type)
{
    struct nesting *levels = must_calloc(type->depth + 1, sizeof *levels);
    int error = MPI_SUCCESS;

    levels[0] =
        (struct nesting){type, conversion->buffer->bytes / max_size(type->layout->size, 1), 0};
    for (size_t depth = 1; depth && !error;) {
        struct nesting *level = &levels[depth - 1];
        const struct term *terms = level->type->terms;

        if (!level->count) {
            depth--;
        } else if (!terms) {
            error = convert_basic(conversion, level->type, level->count);
            depth--;
        } else if (level->type->term_count == 1) {
            *level = (struct nesting){terms->type, level->count * terms->count, 0};
        } else {
            levels[depth++] =
                (struct nesting){terms[level->term].type, terms[level->term].count, 0};
            level->term = (level->term + 1) % level->type->term_count;
            level->count -= !level->term;
        }
    }
    free(levels);
    return error;
}

int external32_pack(const struct datatype *type, const struct cursor *from, char *to)
{
    return convert(&(struct conversion){true, from, 0, to}, type);
}

void external32_unpack(const struct datatype *type, const struct cursor *to, const char *from)
{
    convert(&(struct conversion){false, to, 0, address_at(from, 0)}, type);
}
