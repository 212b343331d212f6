#include "transport.h"

#include <stdarg.h>
#include <stdio.h>

void counter_add(struct counter_list *list, uint64_t value, const char *name_format, ...)
{
    if (list->count++ >= list->capacity)
        return;
    adv_counter *counter = &list->items[list->count - 1];
    va_list arguments;

    va_start(arguments, name_format);
    vsnprintf(counter->name, sizeof counter->name, name_format, arguments);
    va_end(arguments);
    counter->value = value;
}
