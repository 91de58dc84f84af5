// SPDX-License-Identifier: MIT
/*
 * libkdumpfile is loaded only for a dump, so that memacct starts where it is not installed. It is
 * asked for physical addresses alone: its own translation does not know every kernel.
 */
#include "kernel/dump/pages.h"

#include <dlfcn.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "kernel/dump/envelope.h"

/* The prototypes and numbers are those of kdumpfile.h, and the same under each of these sonames. */
static const char *const sonames[] = { "libkdumpfile.so.12", "libkdumpfile.so.11",
				       "libkdumpfile.so.10" };

#define CALL(result, name, parameters, ...)                                                        \
	((result(*) parameters)dlsym(pages->library, "kdump_" name))(__VA_ARGS__)

#define KDUMP_ERR_NODATA 3
#define KDUMP_MACHPHYSADDR 1
#define KDUMP_NUMBER 2
#define KDUMP_MMAP_NEVER 0
#define KDUMP_MMAP_TRY 2
/* The library searches its cache from end to end, which with 1,024 pages costs more than a read. */
#define CACHED_PAGES 64
/* With those that it brings, and its cache. */
#define LIBRARY_BYTES ((int64_t)8 << 20)

struct kdump;

struct kdump_attribute {
	int type;
	union {
		uint64_t number;
		void *blob;
	};
};

struct dump_pages {
	int fd;
	void *library;
	struct kdump *kdump;
	int (*read)(struct kdump *kdump, int space, uint64_t address, void *to, size_t *bytes);
	struct holes holes;
	char *note;
	uint64_t failures;
	char damage[160];
};

static const char *last_error(const struct dump_pages *pages)
{
	return CALL(const char *, "get_err", (struct kdump *), pages->kdump) ?: "no reason given";
}

static void set_number(const struct dump_pages *pages, const char *key, uint64_t number)
{
	CALL(int, "set_attr", (struct kdump *, const char *, const struct kdump_attribute *),
	     pages->kdump, key, &(struct kdump_attribute){ KDUMP_NUMBER, { number } });
}

static int open_library(struct dump_pages *pages, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(sonames) && !pages->library; i++)
		pages->library = dlopen(sonames[i], RTLD_NOW | RTLD_NODELETE);
	if (!pages->library || !dlsym(pages->library, "kdump_open_fdset"))
		return log_error(
			ERR_UNSUPPORTED,
			"%s is a crash dump, and reading one needs libkdumpfile 0.5.1 or later; install that (on Debian, libkdumpfile10 or libkdumpfile12)",
			path);
	pages->read = dlsym(pages->library, "kdump_read");
	pages->kdump = CALL(struct kdump *, "new", (void));
	if (!pages->kdump)
		return log_errno(-ENOMEM, "cannot read %s", path);
	/* Mapped parts of the file would count as our own memory. */
	set_number(pages, "file.mmap_policy", KDUMP_MMAP_NEVER);
	set_number(pages, "cache.size", CACHED_PAGES);
	if (CALL(int, "open_fdset", (struct kdump *, unsigned int, const int *), pages->kdump, 1,
		 &pages->fd))
		return log_error(-EBADMSG, "%s is damaged, or no kernel crash dump: %s", path,
				 last_error(pages));
	return 0;
}

static int copy_note(struct dump_pages *pages, const char *path)
{
	struct kdump_attribute note;
	size_t bytes;

	if (CALL(int, "get_attr", (struct kdump *, const char *, struct kdump_attribute *),
		 pages->kdump, "linux.vmcoreinfo.raw", &note))
		return log_error(
			-EBADMSG,
			"%s has no VMCOREINFO note, so it is no dump of a Linux kernel, or the hypervisor that made it lacked one (QEMU needs -device vmcoreinfo, and qemu_fw_cfg in the guest)",
			path);
	bytes = CALL(size_t, "blob_size", (void *), note.blob);
	pages->note = strndup(CALL(char *, "blob_pin", (void *), note.blob) ?: "", bytes);
	CALL(unsigned long, "blob_unpin", (void *), note.blob);
	return pages->note ? 0 : log_errno(-ENOMEM, "cannot read %s", path);
}

int dump_pages_open(const char *path, struct dump_pages **out)
{
	AUTO(dump_pages_close) struct dump_pages *pages = calloc(1, sizeof(*pages));
	int err;

	if (!pages)
		return log_errno(-ENOMEM, "cannot read %s", path);
	pages->fd = envelope_open(path, &pages->holes);
	err = pages->fd < 0 ? pages->fd : open_library(pages, path) ?: copy_note(pages, path);
	if (!err)
		*out = MOVE(pages);
	return err;
}

void dump_pages_close(struct dump_pages **variable)
{
	struct dump_pages *pages = *variable;

	if (!pages)
		return;
	if (pages->kdump)
		CALL(void, "free", (struct kdump *), pages->kdump);
	if (pages->library)
		dlclose(pages->library);
	fd_close(&pages->fd);
	ARRAY_FREE(&pages->holes.list);
	free(pages->note);
	memory_free(variable);
}

int64_t dump_pages_memory_bytes(const struct dump_pages *pages)
{
	return LIBRARY_BYTES + (int64_t)ARRAY_BYTES(&pages->holes.list);
}

void dump_pages_allow_mapping(struct dump_pages *pages)
{
	set_number(pages, "file.mmap_policy", KDUMP_MMAP_TRY);
}

enum page_state dump_pages_read(struct dump_pages *pages, uint64_t physical, void *to, size_t bytes)
{
	int status;

	if (holes_contain(&pages->holes, physical))
		return PAGE_IN_HOLE;
	status = pages->read(pages->kdump, KDUMP_MACHPHYSADDR, physical, to, &bytes);
	if (!status)
		return PAGE_READ;
	if (status != KDUMP_ERR_NODATA)
		(void)snprintf(pages->damage, sizeof(pages->damage), "%s", last_error(pages));
	/* In 0.5.1 a failed read can corrupt the cache. Only a new size makes a new one. */
	set_number(pages, "cache.size", CACHED_PAGES + ++pages->failures % 2);
	return status == KDUMP_ERR_NODATA ? PAGE_LEFT_OUT : PAGE_DAMAGED;
}

const char *dump_pages_damage(const struct dump_pages *pages)
{
	return *pages->damage ? pages->damage : NULL;
}

const char *dump_pages_note(const struct dump_pages *pages, const char *key)
{
	for (const char *at = pages->note; (at = strstr(at, key)); at++)
		if ((at == pages->note || at[-1] == '\n') && at[strlen(key)] == '=')
			return at + strlen(key) + 1;
	return NULL;
}

uint64_t dump_pages_number(const struct dump_pages *pages, const char *key)
{
	const bool is_symbol = strncmp(key, "SYMBOL(", strlen("SYMBOL(")) == 0;

	return strtoull(dump_pages_note(pages, key) ?: "", NULL, is_symbol ? 16 : 0);
}
