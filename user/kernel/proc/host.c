// SPDX-License-Identifier: MIT
/* Facts about the host that need no privilege. */
#include "kernel/proc/host.h"

#include <linux/capability.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "kernel/proc/textfile.h"
#include "machine/geometry.h"

bool host_in_initial_namespace(enum namespace_kind kind)
{
	/* The kernel gives its first namespaces fixed inode numbers (PROC_*_INIT_INO). */
	static const struct {
		const char *path;
		ino_t initial;
	} namespaces[] = {
		[NAMESPACE_PID] = { "/proc/self/ns/pid", 0xEFFFFFFC },
		[NAMESPACE_USER] = { "/proc/self/ns/user", 0xEFFFFFFD },
		[NAMESPACE_CGROUP] = { "/proc/self/ns/cgroup", 0xEFFFFFFB },
	};
	struct stat status;

	return stat(namespaces[kind].path, &status) || status.st_ino == namespaces[kind].initial;
}

bool host_grants_admin(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, sets) &&
	       (sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

enum presence host_without_lockdown(void)
{
	char modes[128];

	if (textfile_first_line("/sys/kernel/security/lockdown", modes, sizeof(modes)))
		return PRESENCE_UNTESTED;
	return strstr(modes, "[confidentiality]") ? PRESENCE_MISSING : PRESENCE_OK;
}

bool host_is_xen_pv(void)
{
	char type[16];

	return !textfile_first_line("/sys/hypervisor/guest_type", type, sizeof(type)) &&
	       strcmp(type, "PV") == 0;
}

bool host_page_size_fits(void)
{
	return sysconf(_SC_PAGESIZE) == (long)PAGE_BYTES;
}

void host_name_users(struct snapshot *snapshot)
{
	AUTO(stream_close) FILE *file = fopen("/etc/passwd", "re");
	const struct passwd *user;

	while (file && (user = fgetpwent(file))) {
		ARRAY_FOR_EACH(process, &snapshot->processes)
			if (!process->user && process->uid == user->pw_uid)
				process->user = names_add(&snapshot->names, user->pw_name);
		ARRAY_FOR_EACH(event, &snapshot->events)
			if (!event->user && event->uid == user->pw_uid)
				event->user = names_add(&snapshot->names, user->pw_name);
	}
}

int64_t host_uid_of(const char *name)
{
	AUTO(stream_close) FILE *file = fopen("/etc/passwd", "re");
	const struct passwd *user;

	while (file && (user = fgetpwent(file)))
		if (strcmp(user->pw_name, name) == 0)
			return user->pw_uid;
	return UNKNOWN;
}

void host_describe(struct snapshot *snapshot)
{
	struct utsname system;
	char boot_id[64];

	snapshot->time_ns = clock_now_ns(CLOCK_REALTIME);
	snapshot->page_size = getpagesize();
	if (!uname(&system)) {
		snapshot->host = names_add(&snapshot->names, system.nodename);
		snapshot->kernel_release = names_add(&snapshot->names, system.release);
	}
	if (!textfile_first_line("/proc/sys/kernel/random/boot_id", boot_id, sizeof(boot_id)))
		snapshot->boot_id = names_add(&snapshot->names, boot_id);
}
