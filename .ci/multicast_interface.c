/* Debian 12's qemu refuses IP_MULTICAST_IF, and Fast DDS then opens no UDP socket at all.
   The tests use no multicast, so this preloaded library accepts that option and drops it. */
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int setsockopt(int socket, int level, int name, const void *value, socklen_t length) {
    if (level == IPPROTO_IP && name == IP_MULTICAST_IF) return 0;
    return syscall(SYS_setsockopt, socket, level, name, value, length);
}
