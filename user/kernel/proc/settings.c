// SPDX-License-Identifier: MIT
/* Reads each limit and its use from /proc and /sys. One that cannot be read is left out. */
#include "kernel/proc/settings.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>

#include "base/cleanup.h"
#include "kernel/proc/textfile.h"
#include "survey/tunables.h"

#define STATM_DATA 5 /* the word with data_vm and stack_vm */

/* SMBIOS's structure 17, a memory device. */
#define DEVICE_SIZE 0x0c
#define DEVICE_SIZE_UNKNOWN 0xffff
#define DEVICE_SIZE_IS_EXTENDED 0x7fff
#define DEVICE_SIZE_IN_KIB 0x8000
#define DEVICE_EXTENDED_SIZE 0x1c

struct path {
	char text[PATH_MAX];
};

static struct path below(const char *root, const char *name)
{
	struct path path;

	(void)snprintf(path.text, sizeof(path.text), "%s%s", root, name);
	return path;
}

/* A sysctl parts its figures with tabs. */
static int64_t pages_in_word(char *line, size_t index)
{
	const char *word = NULL;
	char *rest;

	for (size_t i = 0; i <= index; i++)
		word = strtok_r(i ? NULL : line, " \t", &rest);
	return word ? value_product(strtoll(word, NULL, 10), getpagesize()) : UNKNOWN;
}

static int64_t pages_in_file(const char *path, size_t index)
{
	char line[256];

	return textfile_first_line(path, line, sizeof(line)) ? UNKNOWN : pages_in_word(line, index);
}

/* Private writable mappings are what the kernel charges, but for shared memory. */
static void read_commit(const char *root, const struct snapshot *snapshot, struct tunables *out)
{
	const struct path meminfo = below(root, "/proc/meminfo");

	if (textfile_number("%s/proc/sys/vm/overcommit_memory", root) != OVERCOMMIT_NEVER)
		return;
	out->committed = textfile_value(meminfo.text, "Committed_AS");
	out->commit_limit = textfile_value(meminfo.text, "CommitLimit");
	ARRAY_FOR_EACH(process, &snapshot->processes) {
		char path[PATH_MAX];
		int64_t bytes;

		if (process->usage.virtual <= out->largest_commitment)
			continue;
		(void)snprintf(path, sizeof(path), "%s/proc/%" PRId64 "/statm", root, process->pid);
		bytes = pages_in_file(path, STATM_DATA);
		if (bytes > out->largest_commitment) {
			out->largest_committer = process;
			out->largest_commitment = bytes;
		}
	}
}

struct sockstat {
	const char *protocol; /* as its line starts */
	int64_t bytes;
};

static int parse_sockstat(char *line, void *context)
{
	struct sockstat *wanted = context;
	char *figure = strstr(line, " mem ");

	if (figure && strncmp(line, wanted->protocol, strlen(wanted->protocol)) == 0)
		wanted->bytes = pages_in_word(figure, 1);
	return 0;
}

/* The sysctls have three figures: no pressure, pressure, and the most. */
static struct socket_memory read_sockets(const char *root, const char *protocol, const char *sysctl)
{
	struct sockstat wanted = { protocol, UNKNOWN };

	textfile_each_line(below(root, "/proc/net/sockstat").text, parse_sockstat, &wanted);
	return (struct socket_memory){ wanted.bytes, pages_in_file(below(root, sysctl).text, 1),
				       pages_in_file(below(root, sysctl).text, 2) };
}

static int64_t device_bytes(const char *path)
{
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint32_t extended;
	uint16_t size;

	if (pread(fd, &size, sizeof(size), DEVICE_SIZE) != sizeof(size) ||
	    size == DEVICE_SIZE_UNKNOWN)
		return UNKNOWN;
	if (size & DEVICE_SIZE_IN_KIB)
		return (int64_t)(size & ~DEVICE_SIZE_IN_KIB) << 10;
	if (size != DEVICE_SIZE_IS_EXTENDED)
		return (int64_t)size << 20;
	if (pread(fd, &extended, sizeof(extended), DEVICE_EXTENDED_SIZE) != sizeof(extended))
		return UNKNOWN;
	return (int64_t)extended << 20;
}

/* The table is from boot, so it is wrong once it has less than the kernel has found. */
static int64_t installed_bytes(const char *root, int64_t physical)
{
	int64_t bytes = 0;
	glob_t devices;

	if (glob(below(root, "/sys/firmware/dmi/entries/17-*/raw").text, GLOB_NOSORT, NULL,
		 &devices))
		return UNKNOWN;
	for (size_t i = 0; i < devices.gl_pathc; i++)
		bytes = value_add(bytes, device_bytes(devices.gl_pathv[i]));
	globfree(&devices);
	return bytes >= physical && value_is_figure(bytes) ? bytes : UNKNOWN;
}

int settings_describe(const char *root, struct snapshot *snapshot)
{
	struct tunables tunables = {
		.installed = installed_bytes(root, snapshot->sheet.physical),
		.crash_kernel = textfile_number("%s/sys/kernel/kexec_crash_size", root),
		.min_free = value_product(textfile_number("%s/proc/sys/vm/min_free_kbytes", root),
					  1024),
		.max_map_count = textfile_number("%s/proc/sys/vm/max_map_count", root),
		.committed = UNKNOWN,
		.tcp = read_sockets(root, "TCP:", "/proc/sys/net/ipv4/tcp_mem"),
		.udp = read_sockets(root, "UDP:", "/proc/sys/net/ipv4/udp_mem"),
	};

	read_commit(root, snapshot, &tunables);
	return tunables_apply(&tunables, snapshot);
}
