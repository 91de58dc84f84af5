// SPDX-License-Identifier: MIT
/*
 * A pipe that holds one of our own pages points at its struct page, and pagemap gives its PFN:
 * together they place the struct page array. The architecture then places the rest.
 */
#include "kernel/live/calibrate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "kernel/live/locate.h"
#include "machine/arch.h"

#define PAGEMAP_PFN_MASK ((1ULL << 55) - 1)

int calibration_refuse(const char *what)
{
	return log_error(
		ERR_UNSUPPORTED,
		"calibration failed on this kernel's layout (%s), so any figure would be a guess; use a newer memacct, or report this with the kernel's release",
		what);
}

static int find_pfn(struct known_page *page)
{
	AUTO(fd_close) int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	uint64_t entry;

	if (pagemap < 0 ||
	    pread(pagemap, &entry, sizeof(entry),
		  (off_t)(page->address / PAGE_BYTES * sizeof(entry))) != sizeof(entry))
		return -errno;
	page->pfn = entry & PAGEMAP_PFN_MASK;
	return page->pfn ? 0 : -EPERM;
}

static int map_page(int sharing, uint64_t magic, struct known_page *page)
{
	uint64_t *word = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE,
			      sharing | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);

	if (word == MAP_FAILED)
		return -errno;
	page->address = (uintptr_t)word;
	*word = magic;
	return 0;
}

/*
 * The pipe's reference keeps the page from being migrated. Podman and CRI-O deny vmsplice(), and a
 * memfd would count against RLIMIT_FSIZE, so this splices from the file behind the shared mapping.
 */
static int pin_in_pipe(const struct known_page *shared, int pipe)
{
	AUTO(fd_close) int file = -1;
	char path[64];

	(void)snprintf(path, sizeof(path), "/proc/self/map_files/%" PRIx64 "-%" PRIx64,
		       shared->address, shared->address + PAGE_BYTES);
	file = open(path, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return log_errno(-errno, "cannot open our own page in /proc/self/map_files");
	if (splice(file, NULL, pipe, NULL, sizeof(uint64_t), 0) < 0)
		return log_errno(-errno, "cannot splice() our own page into a pipe");
	return 0;
}

static int make_known_pages(uint64_t magic, struct calibration *calibration)
{
	int err = pipe2(calibration->pipe, O_CLOEXEC) ? -errno : 0;

	err = err						       ?:
		      map_page(MAP_PRIVATE, magic, &calibration->anon) ?:
		      map_page(MAP_SHARED, magic, &calibration->shmem);
	if (err)
		return log_errno(err, "cannot calibrate");
	err = pin_in_pipe(&calibration->shmem, calibration->pipe[1]);
	if (err)
		return err;
	err = find_pfn(&calibration->anon) ?: find_pfn(&calibration->shmem);
	if (err)
		return log_errno(err, "cannot find a page's PFN through /proc/self/pagemap");
	if (mprotect((void *)(uintptr_t)calibration->shmem.address, PAGE_BYTES, PROT_NONE))
		return log_errno(-errno, "cannot calibrate");
	return 0;
}

bool calibration_follow_anon(struct calibration *calibration)
{
	const uint64_t before = calibration->anon.pfn;

	/* Waits for a migration that is under way. */
	(void)*(volatile const char *)(uintptr_t)calibration->anon.address;
	return !find_pfn(&calibration->anon) && calibration->anon.pfn != before;
}

static uint64_t first_page_in_pipe(const struct kmem *kmem, const struct task *self, int pipe)
{
	uint64_t table =
		kmem_follow(kmem, kmem_follow(kmem, self->files, "files_struct.fdt"), "fdtable.fd");
	uint64_t file = 0;

	if (table)
		kmem_copy(kmem, table + pipe * sizeof(file), &file, sizeof(file));
	return kmem_follow(kmem,
			   kmem_follow(kmem, kmem_follow(kmem, file, "file.private_data"),
				       "pipe_inode_info.bufs"),
			   "pipe_buffer.page");
}

int calibrate(const struct kmem *kmem, struct geometry *geometry, struct calibration *calibration)
{
	uint64_t magic = 0, found = 0, struct_page;
	struct kmem_field page;
	int err;

	if (!kmem_find_field(kmem, SPACE_SERIAL, &page))
		return log_error(
			ERR_UNSUPPORTED,
			"this memacct is built for " ARCH_NAME
			", and the kernel's types are not that architecture's; use a build for this machine (x86-64 and arm64 are handled)");
	if (getrandom(&magic, sizeof(magic), GRND_INSECURE) < 0)
		return log_errno(-errno, "cannot calibrate");
	magic |= 1;
	err = make_known_pages(magic, calibration);
	if (err)
		return err;

	struct_page = first_page_in_pipe(kmem, &calibration->self, calibration->pipe[1]);
	if (!struct_page || !kmem_find_field(kmem, "page", &page))
		return calibration_refuse("no struct page was found");
	geometry->struct_page_bytes = page.bytes;
	geometry->vmemmap = struct_page - calibration->shmem.pfn * page.bytes;

	err = ARCH_LOCATOR.direct_map(kmem, calibration, geometry);
	if (err)
		return err;
	kmem_copy(kmem, geometry_direct(geometry, calibration->shmem.pfn), &found, sizeof(found));
	if (found != magic)
		return calibration_refuse("the direct map does not show our page");
	return ARCH_LOCATOR.tables(kmem, calibration, geometry);
}

void calibration_release(struct calibration *calibration)
{
	const struct known_page *pages[] = { &calibration->anon, &calibration->shmem };

	for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
		if (pages[i]->address)
			munmap((void *)(uintptr_t)pages[i]->address, PAGE_BYTES);
	fd_close(&calibration->pipe[0]);
	fd_close(&calibration->pipe[1]);
}
