// SPDX-License-Identifier: MIT
/* A uprobe cannot be inherited, so the helper looks for new processes and libraries all the time.
 */
#include "kernel/trace/user/heap_probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/helper.h"
#include "base/log.h"
#include "symbols/elf_file.h"

#define LOOK_MS 2
#define USUAL_ALLOCATORS "/usr/lib{,64,/*}/lib{jemalloc.so.2,tcmalloc.so.4,tcmalloc_minimal.so.4}"

struct heap_probes {
	struct heap_probes_config config;
	struct helper helper;
	struct heap_coverage *coverage; /* shared with the helper */
};

struct library {
	dev_t device;
	ino_t inode;
	struct allocator_functions functions;
};

struct probed_process {
	struct user_process process;
	bool lives, failed;
	bool has_mappings; /* /proc lists none once the main thread has ended */
	ARRAY(size_t) libraries;
	struct uprobe_links links;
};

/* The helper's own. */
struct prober {
	const struct heap_probes *probes;
	ARRAY(struct library) libraries;
	ARRAY(struct probed_process) processes;
	ARRAY(struct uprobe_link) ended;
	ARRAY(__u32) refused;
};

static struct library *find_library(struct prober *prober, int fd)
{
	struct library *added;
	struct stat status;

	if (fstat(fd, &status))
		return NULL;
	ARRAY_FOR_EACH(library, &prober->libraries)
		if (library->device == status.st_dev && library->inode == status.st_ino)
			return library;
	added = ARRAY_PUSH(&prober->libraries);
	if (added) {
		*added = (struct library){ .device = status.st_dev, .inode = status.st_ino };
		allocator_functions_read(fd, &added->functions);
	}
	return added;
}

static int probe_file(struct prober *prober, struct probed_process *probed, const char *path)
{
	AUTO(fd_close) int fd = elf_open_regular(AT_FDCWD, path);
	const struct library *library = fd < 0 ? NULL : find_library(prober, fd);
	size_t *noted;

	if (!library || !library->functions.list.count)
		return 0;
	ARRAY_FOR_EACH(index, &probed->libraries)
		if (prober->libraries.items + *index == library)
			return 0;
	noted = ARRAY_PUSH(&probed->libraries);
	if (!noted)
		return -ENOMEM;
	*noted = library - prober->libraries.items;
	prober->probes->coverage->probes_new |= library->functions.has_new;
	return uprobes_attach(&prober->probes->config.programs, (pid_t)probed->process.pid, fd,
			      &library->functions, &probed->links);
}

static int probe_mappings(struct prober *prober, struct probed_process *probed)
{
	AUTO(stream_close) FILE *mappings = NULL;
	AUTO(memory_free) char *line = NULL;
	char path[96], *rest;
	size_t room = 0;
	int err = 0;

	(void)snprintf(path, sizeof(path), "/proc/%u/maps", probed->process.pid);
	mappings = fopen(path, "re");
	while (mappings && !err && getline(&line, &room, mappings) > 0) {
		const unsigned long start = strtoul(line, &rest, 16),
				    end = strtoul(rest + 1, &rest, 16);

		probed->has_mappings = true;
		if (strncmp(rest, " r-x", 4) != 0)
			continue;
		(void)snprintf(path, sizeof(path), "/proc/%u/map_files/%lx-%lx",
			       probed->process.pid, start, end);
		err = probe_file(prober, probed, path);
	}
	return err;
}

/* A probe waits for its file to be mapped, so these see a command's very first calls. */
static int probe_likely_files(struct prober *prober, struct probed_process *probed,
			      const char *command)
{
	AUTO(memory_free) char *folders = strdup(strchr(command, '/') ? "" : getenv("PATH") ?: "");
	char path[PATH_MAX], *rest = folders;
	glob_t found = { 0 };
	int err = 0;

	if (prober->probes->config.programs.in_bulk)
		(void)glob(USUAL_ALLOCATORS, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && !err; i++)
		err = probe_file(prober, probed, found.gl_pathv[i]);
	globfree(&found);
	for (const char *folder; !err && (folder = strsep(&rest, ":"));) {
		(void)snprintf(path, sizeof(path), "%s%s%s", folder, *folder ? "/" : "", command);
		if (!access(path, X_OK))
			return probe_file(prober, probed, path);
	}
	return err;
}

static struct probed_process *find_process(struct prober *prober, __u32 pid)
{
	struct probed_process *added;
	__u32 *refused;

	ARRAY_FOR_EACH(probed, &prober->processes)
		if (probed->process.pid == pid)
			return probed;
	ARRAY_FOR_EACH(earlier, &prober->refused)
		if (*earlier == pid)
			return NULL;
	added = prober->processes.count < HEAP_PROCESSES_MAX ? ARRAY_PUSH(&prober->processes) :
							       NULL;
	if (added) {
		added->process.pid = pid;
		prober->probes->coverage->late += pid != (__u32)prober->probes->config.pid;
		return added;
	}
	refused = ARRAY_PUSH(&prober->refused);
	if (refused)
		*refused = pid;
	prober->probes->coverage->missed++;
	return NULL;
}

static void release_ended(struct prober *prober)
{
	for (size_t i = prober->processes.count; i--;) {
		struct probed_process *probed = &prober->processes.items[i];

		if (probed->lives) {
			probed->lives = false;
			continue;
		}
		ARRAY_FOR_EACH(link, &probed->links.list) {
			struct uprobe_link *ended = ARRAY_PUSH(&prober->ended);

			if (ended)
				*ended = *link;
		}
		ARRAY_FREE(&probed->links.list);
		ARRAY_FREE(&probed->libraries);
		*probed = prober->processes.items[--prober->processes.count];
	}
	/* Removing a probe waits for RCU, so only one link goes between two looks. */
	if (prober->ended.count)
		uprobes_detach(&prober->ended.items[--prober->ended.count]);
}

static void look(struct prober *prober)
{
	const int map = prober->probes->config.followed;
	struct user_process process;
	__u32 key;

	for (const void *last = NULL; !bpf_map_get_next_key(map, last, &key); last = &key) {
		struct probed_process *probed = bpf_map_lookup_elem(map, &key, &process) ?
							NULL :
							find_process(prober, process.pid);
		int err;

		if (!probed)
			continue;
		probed->lives = true;
		if (probed->failed || probed->process.code_version == process.code_version)
			continue;
		probed->process = process;
		err = probe_mappings(prober, probed);
		probed->failed = err;
		prober->probes->coverage->missed += err && err != -ESRCH;
	}
	release_ended(prober);
}

static void serve(int socket, void *context)
{
	static struct prober prober;
	const struct heap_probes_config *config = &((struct heap_probes *)context)->config;
	struct pollfd end = { .fd = socket, .events = POLLIN };
	struct probed_process *first;
	struct rlimit files;
	int err;

	prober.probes = context;
	libbpf_set_print(NULL);
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	first = find_process(&prober, config->pid);
	if (!first || recv(socket, &err, sizeof(err), 0) <= 0)
		return;
	err = probe_mappings(&prober, first);
	if (!err && config->command)
		err = probe_likely_files(&prober, first, config->command);
	if (!err && !config->command && !first->links.list.count)
		err = first->has_mappings ? -ENOEXEC : -EOWNERDEAD;
	send(socket, &err, sizeof(err), MSG_NOSIGNAL);
	while (!err && poll(&end, 1, config->command ? LOOK_MS : 50 * LOOK_MS) <= 0)
		look(&prober);
}

int heap_probes_start(const struct heap_probes_config *config, struct heap_probes **out)
{
	AUTO(heap_probes_stop) struct heap_probes *probes = calloc(1, sizeof(*probes));
	const int kept[] = { bpf_program__fd(config->programs.on_call),
			     bpf_program__fd(config->programs.on_return), config->followed };
	int err, answer = 0;

	if (!probes)
		return log_errno(-ENOMEM, "cannot probe the allocator");
	probes->config = *config;
	probes->coverage = mmap(NULL, sizeof(*probes->coverage), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	err = probes->coverage == MAP_FAILED ?
		      -ENOMEM :
		      helper_start(&probes->helper, serve, probes, kept, ARRAY_SIZE(kept));
	if (!err) {
		const ssize_t got = helper_ask(&probes->helper, &answer, sizeof(answer), &answer,
					       sizeof(answer));

		err = got < 0 ? (int)got : answer;
	}
	if (err == -ENOEXEC)
		return log_error(
			err,
			"process %d has no malloc of glibc, jemalloc or tcmalloc with symbols; --kind user needs none",
			config->pid);
	if (err == -EOWNERDEAD)
		return log_error(
			err,
			"the main thread of process %d has ended, and the kernel then takes no uprobes for it; --kind user needs none",
			config->pid);
	if (err == -ETIMEDOUT)
		return log_error(err,
				 "cannot probe the allocator: process %d or one of its files hangs",
				 config->pid);
	if (err)
		return log_errno(err, "cannot put uprobes on the allocator");
	if (!config->command && probes->coverage->probes_new)
		log_message(
			"if process %d throws std::bad_alloc during the trace, the probe on its allocator's operator new makes it abort",
			config->pid);
	*out = MOVE(probes);
	return 0;
}

void heap_probes_stop(struct heap_probes **probes)
{
	if (!*probes)
		return;
	helper_stop(&(*probes)->helper);
	if ((*probes)->coverage != MAP_FAILED)
		munmap((*probes)->coverage, sizeof(*(*probes)->coverage));
	memory_free(probes);
}

struct heap_coverage heap_probes_coverage(const struct heap_probes *probes)
{
	return *(const volatile struct heap_coverage *)probes->coverage;
}
