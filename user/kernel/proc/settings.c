// SPDX-License-Identifier: MIT
/* Reads each limit and its use from /proc and /sys. One that cannot be read is left out. */
#include "kernel/proc/settings.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "kernel/proc/textfile.h"
#include "machine/geometry.h"

#define OVERCOMMIT_NEVER 2
#define STATM_DATA 5 /* the word with data_vm and stack_vm */
#define CROWDED_PROCESSES_MAX 8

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
	int64_t bytes = 0;
	char *rest;

	for (size_t i = 0; i <= index; i++)
		word = strtok_r(i ? NULL : line, " \t", &rest);
	return word && textfile_tally(&bytes, strtoll(word, NULL, 10), PAGE_BYTES) ? bytes :
										     UNKNOWN;
}

static int64_t pages_in_file(const char *path, size_t index)
{
	char line[256];

	return textfile_first_line(path, line, sizeof(line)) ? UNKNOWN : pages_in_word(line, index);
}

static const char *name_process(struct snapshot *snapshot, const struct process *process)
{
	return names_format(&snapshot->names, "%s (%" PRId64 ")", process->comm, process->pid);
}

/* By private writable mappings, which are what the kernel charges but for shared memory. */
static const char *largest_committer(const char *root, struct snapshot *snapshot)
{
	const struct process *largest = NULL;
	int64_t most = 0;

	ARRAY_FOR_EACH(process, &snapshot->processes) {
		char path[PATH_MAX];
		int64_t bytes;

		if (process->usage.virtual <= most)
			continue;
		(void)snprintf(path, sizeof(path), "%s/proc/%" PRId64 "/statm", root, process->pid);
		bytes = pages_in_file(path, STATM_DATA);
		largest = bytes > most ? process : largest;
		most = MAX(most, bytes);
	}
	return largest ? names_format(&snapshot->names, "%s, %s", name_process(snapshot, largest),
				      text_size(most).text) :
			 NULL;
}

static int add_commit(const char *root, struct snapshot *snapshot)
{
	const struct path meminfo = below(root, "/proc/meminfo");

	if (textfile_number("%s/proc/sys/vm/overcommit_memory", root) != OVERCOMMIT_NEVER)
		return 0;
	return snapshot_add_limit(
		snapshot, (struct limit){ .kind = LIMIT_COMMIT,
					  .scope = SCOPE_MACHINE,
					  .used = textfile_value(meminfo.text, "Committed_AS"),
					  .limit = textfile_value(meminfo.text, "CommitLimit"),
					  .culprit = largest_committer(root, snapshot) });
}

/* The process with the most mappings, and a few more that are past half of the limit. */
static int add_map_counts(const char *root, struct snapshot *snapshot)
{
	const int64_t limit = textfile_number("%s/proc/sys/vm/max_map_count", root);
	const struct process *fullest = NULL;
	int listed = 0, err = 0;

	ARRAY_FOR_EACH(process, &snapshot->processes)
		if (!fullest || process->map_count > fullest->map_count)
			fullest = process;
	ARRAY_FOR_EACH(process, &snapshot->processes)
		if (!err && (process == fullest ||
			     (process->map_count > limit / 2 && listed++ < CROWDED_PROCESSES_MAX)))
			err = snapshot_add_limit(
				snapshot, (struct limit){ .kind = LIMIT_MAP_COUNT,
							  .scope = name_process(snapshot, process),
							  .used = process->map_count,
							  .limit = limit });
	return err;
}

struct socket_memory {
	const char *protocol; /* as its line of sockstat starts */
	int64_t bytes;
};

static int parse_sockstat(char *line, void *context)
{
	struct socket_memory *memory = context;
	char *figure = strstr(line, " mem ");

	if (figure && strncmp(line, memory->protocol, strlen(memory->protocol)) == 0)
		memory->bytes = pages_in_word(figure, 1);
	return 0;
}

/* The sysctls have three figures: no pressure, pressure, and the most. */
static int add_sockets(const char *root, struct snapshot *snapshot, const char *kind,
		       const char *protocol, const char *sysctl)
{
	struct socket_memory memory = { protocol, UNKNOWN };

	textfile_each_line(below(root, "/proc/net/sockstat").text, parse_sockstat, &memory);
	return snapshot_add_limit(
		snapshot,
		(struct limit){ .kind = kind,
				.scope = SCOPE_MACHINE,
				.used = memory.bytes,
				.limit = pages_in_file(below(root, sysctl).text, 2),
				.soft_limit = MAX(pages_in_file(below(root, sysctl).text, 1), 0) });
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
	return bytes >= physical && textfile_is_figure(bytes) ? bytes : UNKNOWN;
}

static int hold_crash_kernel(struct snapshot *snapshot)
{
	const int64_t bytes = snapshot->system.crash_kernel;
	struct holding *holding;

	if (bytes <= 0 || bytes > snapshot->sheet.lines[LINE_KERNEL_BOOT])
		return 0;
	holding = ARRAY_PUSH(&snapshot->holdings);
	if (!holding)
		return -ENOMEM;
	*holding = (struct holding){
		.id = "crash_kernel:0",
		.kind = kind_name(KIND_CRASH_KERNEL),
		.line = line_infos[LINE_KERNEL_BOOT].name,
		.bytes = bytes,
		.name = "set aside for the crash kernel (crashkernel=)",
		.cgroup_id = UNKNOWN,
		.count = UNKNOWN,
	};
	return 0;
}

int settings_describe(const char *root, struct snapshot *snapshot)
{
	struct system *system = &snapshot->system;
	int err;

	system->installed = installed_bytes(root, snapshot->sheet.physical);
	system->crash_kernel = textfile_number("%s/sys/kernel/kexec_crash_size", root);
	system->min_free =
		value_scale(textfile_number("%s/proc/sys/vm/min_free_kbytes", root), 1024);
	err = hold_crash_kernel(snapshot) ?: add_commit(root, snapshot);
	if (!err)
		err = add_map_counts(root, snapshot);
	if (!err)
		err = add_sockets(root, snapshot, LIMIT_TCP, "TCP:", "/proc/sys/net/ipv4/tcp_mem");
	return err ?: add_sockets(root, snapshot, LIMIT_UDP, "UDP:", "/proc/sys/net/ipv4/udp_mem");
}
