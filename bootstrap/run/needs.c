#include "needs.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

enum { SEGMENTS_MAX = 64, DYNAMIC_MAX = 256 };

/* Read with pread() into zeroed memory, so a damaged file gives nonsense at worst. */
struct elf {
    int fd;
    ElfW(Phdr) segments[SEGMENTS_MAX];
    ElfW(Dyn) dynamic[DYNAMIC_MAX + 1];
    uint64_t strings; /* The offset of the dynamic string table. */
};

static bool read_at(const struct elf *elf, void *bytes, size_t count, uint64_t offset)
{
    return pread(elf->fd, bytes, count, (off_t)offset) > 0;
}

static uint64_t offset_of(const struct elf *elf, uint64_t address)
{
    for (const ElfW(Phdr) *at = elf->segments; at < elf->segments + SEGMENTS_MAX; at++)
        if (at->p_type == PT_LOAD && address - at->p_vaddr < at->p_filesz)
            return at->p_offset + address - at->p_vaddr;
    return 0;
}

static void read_headers(struct elf *elf)
{
    ElfW(Ehdr) header = {0};

    if (!read_at(elf, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_phentsize != sizeof elf->segments[0] || header.e_phnum > SEGMENTS_MAX)
        return;
    read_at(elf, elf->segments, header.e_phnum * sizeof elf->segments[0], header.e_phoff);
    for (const ElfW(Phdr) *at = elf->segments; at < elf->segments + header.e_phnum; at++)
        if (at->p_type == PT_DYNAMIC)
            read_at(elf, elf->dynamic, DYNAMIC_MAX * sizeof elf->dynamic[0], at->p_offset);
    for (const ElfW(Dyn) *at = elf->dynamic; at->d_tag != DT_NULL; at++)
        if (at->d_tag == DT_STRTAB)
            elf->strings = offset_of(elf, at->d_un.d_ptr);
}

static enum needs judge(const struct elf *elf, const char *libraries)
{
    bool is_ours = false;
    bool overrules = false;

    for (const ElfW(Dyn) *at = elf->dynamic; at->d_tag != DT_NULL; at++) {
        char text[PATH_MAX] = "";
        if (at->d_tag != DT_NEEDED && at->d_tag != DT_RPATH)
            continue;
        read_at(elf, text, sizeof text - 1, elf->strings + at->d_un.d_val);
        if (at->d_tag == DT_RPATH) {
            overrules |= strcmp(text, libraries) != 0;
        } else if (is_open_mpi(text)) {
            return NEEDS_OPEN_MPI;
        } else {
            is_ours |= replacement_for(text) || strstr(text, "libadverb.so") == text;
            overrules |= strchr(text, '/') != NULL;
        }
    }
    return is_ours && !overrules ? NEEDS_SEARCH_PATH : NEEDS_HOOK;
}

enum needs needs_of(const char *path, const char *libraries)
{
    struct elf elf = {.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};

    if (elf.fd < 0)
        return NEEDS_HOOK;
    read_headers(&elf);
    const enum needs needs = judge(&elf, libraries);
    close(elf.fd);
    return needs;
}
