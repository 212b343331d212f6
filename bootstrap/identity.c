#include "identity.h"
#include "errors.h"
#include "map.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

uint64_t network_id(void)
{
    char boot[40] = "";
    struct stat space = {0};
    struct utsname system = {0};
    const int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    const bool known = fd >= 0 && read(fd, boot, sizeof boot) > 0;

    if (fd >= 0)
        close(fd);
    if (!known) { /* Without /proc, the name has to do. */
        uname(&system);
        return hash_bytes(0, system.nodename, strlen(system.nodename));
    }
    stat("/proc/thread-self/ns/net", &space);
    return hash_bytes(space.st_ino, boot, sizeof boot);
}

/* Not mixed with the user id, which differs between ranks in user namespaces of their own. */
uint64_t job_id_of(const char *name)
{
    return hash_bytes(0, name, strlen(name));
}

adv_result random_fill(void *bytes, size_t count)
{
    return TEMP_FAILURE_RETRY(getrandom(bytes, count, 0)) == (ssize_t)count
               ? ADV_OK
               : error_system("draw random bytes");
}

static uint64_t rotate(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

static void sip_rounds(uint64_t v[4], int rounds)
{
    while (rounds--) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate(v[1], 13) ^ v[0];
        v[3] = rotate(v[3], 16) ^ v[2];
        v[0] = rotate(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotate(v[1], 17) ^ v[2];
        v[3] = rotate(v[3], 21) ^ v[0];
        v[2] = rotate(v[2], 32);
    }
}

static uint64_t load_word(const uint8_t *bytes, size_t count)
{
    uint64_t word = 0;

    memcpy(&word, bytes, min_size(count, sizeof word));
    return le64toh(word);
}

uint64_t secret_sign(const uint8_t secret[SECRET_BYTES], const void *bytes, size_t count)
{
    const uint64_t k0 = load_word(secret, 8);
    const uint64_t k1 = load_word(secret + 8, 8);
    uint64_t v[4] = {k0 ^ 0x736f6d6570736575, k1 ^ 0x646f72616e646f6d, k0 ^ 0x6c7967656e657261,
                     k1 ^ 0x7465646279746573};

    for (size_t at = 0; at <= count; at += 8) {
        uint64_t word = load_word((const uint8_t *)bytes + at, count - at);
        if (count - at < 8)
            word |= (uint64_t)count << 56;
        v[3] ^= word;
        sip_rounds(v, 2);
        v[0] ^= word;
    }
    v[2] ^= 0xff;
    sip_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
