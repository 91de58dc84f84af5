// SPDX-License-Identifier: MIT
/* Finds the very file that a process had mapped, and reads its symbols when first asked. */
#include "symbols/code_files.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/thread.h"
#include "symbols/elf_symbols.h"

/* Further files are looked for only when their symbols are needed. */
#define HELD_FILES_MAX 256

struct code_file {
	struct user_file seen;
	int fd;
	int root; /* of its process, which may have debug files of its own */
	bool read;
	struct elf_symbols *symbols;
};

struct code_files {
	struct ring_buffer *ring;
	int ring_fd;
	int stop; /* an eventfd */
	bool running;
	pthread_t thread;
	pthread_mutex_t lock; /* for the ring and what follows */
	size_t held;
	struct code_file *by_id[USER_FILE_FIRST + USER_FILES_MAX];
};

/* Overlayfs and Btrfs show another device than the kernel's own, and the former other top bits. */
static bool is_same_file(int fd, const struct user_file_identity *identity)
{
	struct stat status;

	return !fstat(fd, &status) && (__u32)status.st_ino == (__u32)identity->inode &&
	       status.st_size == identity->bytes && status.st_mtim.tv_sec == identity->modified_s &&
	       status.st_mtim.tv_nsec == identity->modified_ns;
}

static bool try_path(struct code_file *file, int directory, const char *path)
{
	file->fd = elf_open_regular(directory, path);
	if (file->fd >= 0 && !is_same_file(file->fd, &file->seen.identity))
		fd_close(&file->fd);
	return file->fd >= 0;
}

/* Writes the path backwards from the end of `out`, and returns where it starts. */
static const char *join_path(const struct user_file *seen, char out[sizeof(seen->path) + 1])
{
	char *start = out + sizeof(seen->path);

	*start = '\0';
	for (size_t used = 0, length; used < seen->path_bytes; used += length + 1) {
		length = strlen(seen->path + used);
		start -= length;
		memcpy(start, seen->path + used, length);
		*--start = '/';
	}
	return start;
}

static void open_file(struct code_file *file)
{
	const struct user_file *seen = &file->seen;
	char joined[sizeof(seen->path) + 1], link[96];
	const char *path = join_path(seen, joined);

	(void)snprintf(link, sizeof(link), "/proc/%u/root", seen->pid);
	if (file->root < 0)
		file->root = open(link, O_PATH | O_DIRECTORY | O_CLOEXEC);
	(void)snprintf(link, sizeof(link), "/proc/%u/map_files/%llx-%llx", seen->pid, seen->start,
		       seen->end);
	if (!try_path(file, AT_FDCWD, link) && *path && !try_path(file, file->root, path + 1))
		try_path(file, AT_FDCWD, path);
}

static int note_file(void *context, void *data, size_t bytes)
{
	const struct user_file *seen = data;
	struct code_files *files = context;
	struct code_file *file;

	if (bytes < sizeof(*seen) || seen->id >= ARRAY_SIZE(files->by_id))
		return 0;
	file = malloc(sizeof(*file));
	if (!file)
		return 0; /* its frames stay unknown */
	*file = (struct code_file){ .seen = *seen, .fd = -1, .root = -1 };
	if (files->held++ < HELD_FILES_MAX)
		open_file(file);
	files->by_id[seen->id] = file;
	return 0;
}

static void *listen_for_files(void *context)
{
	struct code_files *files = context;
	struct pollfd waits[] = { { .fd = files->stop, .events = POLLIN },
				  { .fd = files->ring_fd, .events = POLLIN } };

	while ((poll(waits, ARRAY_SIZE(waits), -1) >= 0 || errno == EINTR) && !waits[0].revents) {
		pthread_mutex_lock(&files->lock);
		ring_buffer__consume(files->ring);
		pthread_mutex_unlock(&files->lock);
	}
	return NULL;
}

int code_files_start(int ring_fd, struct code_files **out)
{
	AUTO(code_files_stop) struct code_files *files = calloc(1, sizeof(*files));
	int err;

	if (!files)
		return -ENOMEM;
	pthread_mutex_init(&files->lock, NULL);
	files->ring_fd = ring_fd;
	files->stop = eventfd(0, EFD_CLOEXEC);
	if (files->stop >= 0)
		files->ring = ring_buffer__new(ring_fd, note_file, files, NULL);
	if (!files->ring)
		return -errno;
	err = thread_start(&files->thread, listen_for_files, files);
	if (err)
		return err;
	files->running = true;
	*out = MOVE(files);
	return 0;
}

void code_files_stop(struct code_files **variable)
{
	struct code_files *files = *variable;

	if (!files)
		return;
	if (files->running) {
		eventfd_write(files->stop, 1);
		pthread_join(files->thread, NULL);
	}
	for (size_t id = 0; id < ARRAY_SIZE(files->by_id); id++) {
		struct code_file *file = files->by_id[id];

		if (!file)
			continue;
		fd_close(&file->fd);
		fd_close(&file->root);
		elf_symbols_free(&file->symbols);
		free(file);
	}
	ring_buffer__free(files->ring);
	fd_close(&files->stop);
	pthread_mutex_destroy(&files->lock);
	memory_free(variable);
}

static void read_symbols(struct code_file *file)
{
	AUTO(fd_close) int our_root = open("/", O_PATH | O_CLOEXEC);

	file->read = true;
	if (file->fd < 0)
		open_file(file);
	/* It may have been overwritten since it was opened. */
	if (file->fd >= 0 && !elf_symbols_read(file->fd, &file->symbols) &&
	    !is_same_file(file->fd, &file->seen.identity))
		elf_symbols_free(&file->symbols);
	if (file->symbols && elf_symbols_add_debug(file->symbols, file->root))
		elf_symbols_add_debug(file->symbols, our_root);
	fd_close(&file->fd);
	fd_close(&file->root);
}

static struct code_file *find_file(struct code_files *files, __u64 id)
{
	struct code_file *file;

	if (id < USER_FILE_FIRST || id >= ARRAY_SIZE(files->by_id))
		return NULL;
	pthread_mutex_lock(&files->lock);
	if (!files->by_id[id])
		ring_buffer__consume(files->ring);
	file = files->by_id[id];
	pthread_mutex_unlock(&files->lock);
	return file;
}

const char *code_files_name(struct code_files *files, __u64 frame, struct names *names)
{
	__u64 id = frame >> USER_OFFSET_BITS, offset = frame & USER_OFFSET_MASK;
	struct code_file *file = find_file(files, id);
	const char *function;

	if (!file)
		return id == USER_FILE_ANONYMOUS ? "[code without a file]" : "[unknown]";
	if (!file->read)
		read_symbols(file);
	function = file->symbols ? elf_symbols_find(file->symbols, offset) : NULL;
	if (function)
		return names_add(names, function);
	return names_format(names, "%.*s+0x%llx", (int)file->seen.path_bytes, file->seen.path,
			    offset);
}
