#include "adapter_wire.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

socklen_t wire_address(struct sockaddr_un *address, pid_t device)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    const int length =
        snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "strict-adapter.%d", device);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

bool wire_send(int socket, void *message, size_t bytes, int descriptor)
{
    struct iovec part = {message, bytes};
    struct msghdr whole = {.msg_iov = &part, .msg_iovlen = 1};
    union rights rights = {.space = {0}};

    if (descriptor >= 0) {
        rights.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&rights.header), &descriptor, sizeof descriptor);
        whole.msg_control = &rights;
        whole.msg_controllen = sizeof rights;
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &whole, MSG_NOSIGNAL)) == (ssize_t)bytes;
}

bool wire_receive(int socket, void *message, size_t bytes, int *descriptor)
{
    struct iovec part = {message, bytes};
    union rights rights = {.space = {0}};
    struct msghdr whole = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};

    *descriptor = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &whole, MSG_CMSG_CLOEXEC)) != (ssize_t)bytes)
        return false;
    if (CMSG_FIRSTHDR(&whole))
        memcpy(descriptor, CMSG_DATA(&rights.header), sizeof *descriptor);
    return true;
}

struct queue *queue_map(int descriptor)
{
    struct stat file;

    if (fstat(descriptor, &file) != 0)
        return NULL;
    struct queue *queue =
        mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return queue == MAP_FAILED ? NULL : queue;
}

void queue_unmap(struct queue *queue)
{
    munmap(queue, sizeof *queue + queue->capacity * queue->entry_bytes);
}
