#include "arguments.h"

#include <string.h>

/* A program's own definitions take the place of these; the linker wants them as well aligned. */
#define COMMON _Alignas(32)

COMMON struct common_1 mpipriv1_;
COMMON struct common_2 mpipriv2_;
COMMON char mpiprivc_[2];
COMMON MPI_Fint mpifcmb5_, mpifcmb9_, mpifcmba_;

/* Not in MPI_INIT, since a program may call C's MPI_Init instead. */
__attribute__((constructor)) static void show_constants_to_c(void)
{
    MPI_F_STATUS_IGNORE = (MPI_Fint *)&mpipriv1_.status_ignore;
    MPI_F_STATUSES_IGNORE = (MPI_Fint *)&mpipriv2_.statuses_ignore;
}

char *text_to_c(c_text to, struct text from)
{
    while (from.length && from.characters[from.length - 1] == ' ')
        from.length--;
    if (from.length >= sizeof(c_text))
        from.length = sizeof(c_text) - 1;
    memcpy(to, from.characters, from.length);
    to[from.length] = '\0';
    return to;
}

char *word_to_c(c_text to, struct text from)
{
    for (; from.length && *from.characters == ' '; from.length--)
        from.characters++;
    return text_to_c(to, from);
}

void text_from_c(struct text to, const char *from)
{
    const size_t length = strnlen(from, to.length);

    memcpy(to.characters, from, length);
    memset(to.characters + length, ' ', to.length - length);
}

void count_from_one(int *indices, int count, int error)
{
    if (error && error != MPI_ERR_IN_STATUS)
        return;
    for (int i = 0; i < count; i++)
        indices[i]++;
}
