/* Which ports become rails: those that ADVERB_DEVICE names, or else the best and nearest. */
#include "errors.h"
#include "ports.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char separators[] = ", \t";

static bool is_undecided(const struct port *port)
{
    return !port->report.reason[0];
}

static void set_reason(struct port *port, const char *reason)
{
    snprintf(port->report.reason, sizeof port->report.reason, "%s", reason);
}

/* Moves the port behind those chosen so far; the others keep their order. */
static void choose(struct survey *survey, struct port *port, const char *reason)
{
    struct port *place = &survey->ports[survey->chosen];

    if (survey->chosen == RAILS_MAX) {
        set_reason(port, "a rank uses at most four ports");
        return;
    }
    struct port chosen = *port;
    chosen.report.chosen = true;
    set_reason(&chosen, reason);
    memmove(place + 1, place, (size_t)(port - place) * sizeof *port);
    *place = chosen;
    survey->chosen++;
}

/* "mlx5_0" names all of that adapter's ports, and "mlx5_0:1" one. */
static bool is_named(const struct port *port, const char *name, size_t length)
{
    return strncasecmp(port->report.name, name, length) == 0 &&
           (port->report.name[length] == '\0' || port->report.name[length] == ':');
}

static adv_result choose_named(struct survey *survey, const char *name, size_t length)
{
    const struct port *unusable = NULL;
    bool found = false;

    for (size_t i = 0; i < survey->count; i++) {
        struct port *port = &survey->ports[i];
        if (!is_named(port, name, length))
            continue;
        found |= port->report.chosen || is_undecided(port);
        if (is_undecided(port))
            choose(survey, port, "ADVERB_DEVICE names it");
        else
            unusable = port;
    }
    if (found)
        return ADV_OK;
    if (unusable)
        return error_set(ADV_ERR_SETTING, "ADVERB_DEVICE names %s, but %s", unusable->report.name,
                         unusable->report.reason);
    return error_set(ADV_ERR_SETTING,
                     "ADVERB_DEVICE names '%.*s', which this host does not have; 'adverb-info' "
                     "lists its ports, such as %s",
                     (int)length, name, survey->ports[0].report.name);
}

/* A host with InfiniBand has it for this purpose, whatever its Ethernet can do. */
static uint64_t merit(const struct port *port)
{
    return (uint64_t)port->address.is_infiniband << 32 | port->megabits;
}

static bool reaches_network(const struct survey *survey, uint16_t network)
{
    for (unsigned i = 0; i < survey->chosen; i++)
        if (survey->ports[i].address.network == network)
            return true;
    return false;
}

static void choose_best(struct survey *survey)
{
    uint64_t best = 0;

    for (size_t i = 0; i < survey->count; i++)
        if (is_undecided(&survey->ports[i]) && merit(&survey->ports[i]) > best)
            best = merit(&survey->ports[i]);
    for (size_t i = 0; i < survey->count; i++) {
        struct port *port = &survey->ports[i];
        if (is_undecided(port) && merit(port) < best)
            set_reason(port, merit(port) >> 32 < best >> 32 ? "an InfiniBand port is active"
                                                            : "another port is faster");
        else if (is_undecided(port) && port->is_near)
            choose(survey, port, "no port is faster or nearer");
    }
    /* A rank on another socket may be on no network but a far port's. */
    for (size_t i = 0; i < survey->count; i++) {
        struct port *port = &survey->ports[i];
        if (is_undecided(port) && reaches_network(survey, port->address.network))
            set_reason(port, "a port on its network is at least as near to this process's CPUs");
        else if (is_undecided(port))
            choose(survey, port, "no nearer port is on its network");
    }
}

static adv_result explain_none(const struct survey *survey)
{
    error_format("no RDMA port is usable");
    for (size_t i = 0; i < survey->count; i++)
        error_format("%s; %s: %s", error_text(), survey->ports[i].report.name,
                     survey->ports[i].report.reason);
    return ADV_ERR_DEVICE;
}

adv_result survey_choose(struct survey *survey, const char *wanted)
{
    if (survey->count == 0)
        return error_set(ADV_ERR_DEVICE, "this host has no RDMA adapter");
    wanted += strspn(wanted, separators);
    if (!*wanted)
        choose_best(survey);
    while (*wanted) {
        const size_t length = strcspn(wanted, separators);
        const adv_result result = choose_named(survey, wanted, length);
        if (result != ADV_OK)
            return result;
        wanted += length + strspn(wanted + length, separators);
    }
    for (size_t i = 0; i < survey->count; i++)
        if (is_undecided(&survey->ports[i]))
            set_reason(&survey->ports[i], "ADVERB_DEVICE does not name it");
    return survey->chosen ? ADV_OK : explain_none(survey);
}
