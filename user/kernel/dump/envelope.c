// SPDX-License-Identifier: MIT
/* Reads just enough of the ELF, kdump and flattened formats. The layouts are makedumpfile's. */
#include "kernel/dump/envelope.h"

#include <endian.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/cleanup.h"
#include "base/minmax.h"
#include "base/progress.h"
#include "base/text.h"

#define FLATTENED_MAGIC "makedumpfile\0\0\0"
#define FLATTENED_HEADER_BYTES 4096
#define FLATTENED_END UINT64_MAX
#define FILE_BYTES_MAX (UINT64_C(1) << 50)

#define KDUMP_MAGIC "KDUMP   "
#define KDUMP_GEOMETRY_OFFSET 424
#define KDUMP_INCOMPLETE 0x8
#define ELF_INCOMPLETE 0x1

#define CHUNK_BYTES 65536

enum envelope {
	ENVELOPE_NONE,
	ENVELOPE_ELF,
	ENVELOPE_KDUMP,
	ENVELOPE_FLATTENED,
};

/* The part of struct disk_dump_header that places the rest. */
struct kdump_geometry {
	uint32_t status;
	uint32_t block_bytes;
	uint32_t sub_header_blocks;
	uint32_t bitmap_blocks;
};

struct kdump_page {
	uint64_t offset;
	uint32_t bytes;
	uint32_t compression;
	uint64_t flags;
};

static bool read_at(int fd, uint64_t offset, void *to, size_t bytes)
{
	return offset < FILE_BYTES_MAX && pread(fd, to, bytes, (off_t)offset) == (ssize_t)bytes;
}

static enum envelope envelope_of(int fd)
{
	char start[sizeof(FLATTENED_MAGIC)] = { 0 };

	if (pread(fd, start, sizeof(start), 0) < 0)
		return ENVELOPE_NONE;
	if (memcmp(start, ELFMAG, SELFMAG) == 0)
		return ENVELOPE_ELF;
	if (memcmp(start, KDUMP_MAGIC, strlen(KDUMP_MAGIC)) == 0)
		return ENVELOPE_KDUMP;
	return memcmp(start, FLATTENED_MAGIC, sizeof(start)) ? ENVELOPE_NONE : ENVELOPE_FLATTENED;
}

bool envelope_looks_like_dump(const char *path)
{
	AUTO(fd_close) int fd = -1;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	return envelope_of(fd) != ENVELOPE_NONE;
}

static int refuse_short(const char *path)
{
	return log_error(
		-EBADMSG,
		"%s is cut short: the end of the dump is missing; copy it again, or see whether the disk was full when it was saved",
		path);
}

static void elf_close(Elf **elf)
{
	elf_end(*elf);
}

static int check_elf(const char *path, int fd, uint64_t file_bytes, struct holes *holes)
{
	AUTO(elf_close) Elf *elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	GElf_Ehdr header;
	size_t count;

	if (!gelf_getehdr(elf, &header))
		return refuse_short(path);
	if (header.e_type != ET_CORE)
		return log_error(-EBADMSG, "%s is an ELF file, but not a kernel crash dump", path);
	if (elf_getphdrnum(elf, &count) || count < header.e_phnum ||
	    header.e_flags & ELF_INCOMPLETE)
		return refuse_short(path);
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(elf, (int)i, &segment) || segment.p_filesz > file_bytes ||
		    (segment.p_filesz && segment.p_offset > file_bytes - segment.p_filesz))
			return refuse_short(path);
		if (segment.p_type == PT_LOAD &&
		    holes_add(holes, segment.p_paddr + segment.p_filesz,
			      segment.p_paddr + segment.p_memsz))
			return log_errno(-ENOMEM, "cannot read %s", path);
	}
	holes_merge(holes);
	return 0;
}

static bool count_bits(int fd, uint64_t offset, uint64_t bytes, uint64_t *count)
{
	uint64_t words[CHUNK_BYTES / sizeof(uint64_t)];

	for (uint64_t done = 0, part; done < bytes; done += part) {
		part = MIN(bytes - done, sizeof(words));
		if (!read_at(fd, offset + done, words, part))
			return false;
		for (size_t i = 0; i < part / sizeof(words[0]); i++)
			*count += __builtin_popcountll(words[i]);
	}
	return true;
}

/* Two bitmaps, a descriptor for each bit of the second, and then the pages in the same order. */
static int check_kdump(const char *path, int fd, uint64_t file_bytes)
{
	uint64_t half, descriptors, pages = 0, data;
	struct kdump_geometry geometry;
	struct kdump_page page;

	if (!read_at(fd, KDUMP_GEOMETRY_OFFSET, &geometry, sizeof(geometry)) ||
	    geometry.status & KDUMP_INCOMPLETE)
		return refuse_short(path);
	if (!geometry.block_bytes || geometry.block_bytes > CHUNK_BYTES)
		return log_error(-EBADMSG, "%s is damaged, or the dump of another architecture",
				 path);
	half = (uint64_t)geometry.bitmap_blocks * geometry.block_bytes / 2;
	descriptors = (1ULL + geometry.sub_header_blocks) * geometry.block_bytes + 2 * half;
	if (!count_bits(fd, descriptors - half, half, &pages))
		return refuse_short(path);
	data = descriptors + pages * sizeof(page);
	/* All pages of zeros share the first place. */
	do {
		if (!pages-- ||
		    !read_at(fd, descriptors + pages * sizeof(page), &page, sizeof(page)))
			return refuse_short(path);
	} while (pages && page.offset == data);
	return page.offset < data || page.offset + page.bytes > file_bytes ? refuse_short(path) : 0;
}

static int copy_record(int from, uint64_t at, int to, uint64_t offset, uint64_t bytes)
{
	char chunk[CHUNK_BYTES];

	for (uint64_t done = 0, part; done < bytes; done += part) {
		ssize_t written;

		part = MIN(bytes - done, sizeof(chunk));
		if (!read_at(from, at + done, chunk, part))
			return -EBADMSG;
		written = pwrite(to, chunk, part, (off_t)(offset + done));
		if (written <= 0)
			return -errno;
		part = written;
	}
	return 0;
}

/* Each record says where in the proper file its bytes belong. */
static int unflatten(const char *path, int fd, uint64_t file_bytes, int *out)
{
	const char *folder = secure_getenv("TMPDIR") ?: "/var/tmp";
	uint64_t at = FLATTENED_HEADER_BYTES, record[2];
	int err;

	*out = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	err = *out < 0 ? -errno : 0;
	while (!err) {
		if (!read_at(fd, at, record, sizeof(record)))
			return refuse_short(path);
		if (record[0] == FLATTENED_END)
			return 0;
		/* Only a file with vast holes would be so much larger than its records. */
		if (be64toh(record[0]) / CHUNK_BYTES > file_bytes)
			return log_error(-EBADMSG, "%s is damaged: a record lies far outside it",
					 path);
		at += sizeof(record);
		err = copy_record(fd, at, *out, be64toh(record[0]), be64toh(record[1]));
		at += be64toh(record[1]);
		if (progress_is_due())
			progress_show("rearranging the dump, %d%%", (int)(at * 100 / file_bytes));
	}
	if (err == -EBADMSG)
		return refuse_short(path);
	return log_errno(err, "%s is flattened, and needs %s in %s (TMPDIR) to be rearranged", path,
			 text_size((int64_t)file_bytes).text, folder);
}

/* /proc/kcore looks like a dump. It would show what a running kernel withholds, and not hold still.
 */
static bool is_running_kernel(int fd, const struct stat *status)
{
	struct statfs system;
	struct stat vmcore;

	return !fstatfs(fd, &system) && system.f_type == PROC_SUPER_MAGIC &&
	       (stat("/proc/vmcore", &vmcore) || vmcore.st_ino != status->st_ino);
}

static int open_checked(const char *path, int *fd, struct holes *holes)
{
	struct stat status;

	*fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (*fd < 0 || fstat(*fd, &status))
		return log_errno(-errno, "cannot read %s", path);
	if (is_running_kernel(*fd, &status))
		return log_error(-EBADMSG, "%s is the running kernel, not a dump; drop --from",
				 path);
	if (envelope_of(*fd) == ENVELOPE_FLATTENED) {
		AUTO(fd_close) int flattened = *fd;
		int err = unflatten(path, flattened, status.st_size, fd);

		if (err)
			return err;
		status.st_size = lseek(*fd, 0, SEEK_END);
	}
	if (envelope_of(*fd) == ENVELOPE_ELF)
		return check_elf(path, *fd, status.st_size, holes);
	if (envelope_of(*fd) == ENVELOPE_KDUMP)
		return check_kdump(path, *fd, status.st_size);
	return log_error(-EBADMSG, "%s is neither an ELF dump nor a compressed kdump", path);
}

int envelope_open(const char *path, struct holes *holes)
{
	int fd;
	const int err = open_checked(path, &fd, holes);

	if (err)
		fd_close(&fd);
	return err ?: fd;
}
