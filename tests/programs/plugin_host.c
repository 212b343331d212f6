/* plugin_host LIBRARY: loads the library at run time, as an interpreter would, and uses it. */
#include "job.h"

#include <dlfcn.h>

#define LOOK_UP(library, name) ((__typeof__(&name))(uintptr_t)dlsym(library, #name))

int main(int argc, char **argv)
{
    CHECK(argc == 2 && !dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD));
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    adv_context *context;
    int heard = -1;

    CHECK(library);
    CHECK_OK(LOOK_UP(library, adv_init)(NULL, &context));
    adv_group *world = LOOK_UP(library, adv_world)(context);
    const int rank = LOOK_UP(library, adv_rank)(world);
    CHECK_OK(LOOK_UP(library, adv_send)(world, adv_bytes(&rank, sizeof rank), 1 - rank, 0));
    CHECK_OK(LOOK_UP(library, adv_recv)(world, adv_bytes(&heard, sizeof heard), 1 - rank, 0, NULL));
    CHECK_EQUAL(heard, 1 - rank);
    CHECK_OK(LOOK_UP(library, adv_finalize)(context));
    CHECK(dlclose(library) == 0);
    return 0;
}
