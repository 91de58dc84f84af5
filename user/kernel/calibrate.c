// SPDX-License-Identifier: MIT
/*
 * A pipe that holds one of our own pages points at its descriptor, and pagemap gives its frame:
 * together they place the descriptor array. The architecture then places the rest.
 */
#include "kernel/calibrate.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/uio.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "kernel/locate.h"
#include "model/arch.h"

#define PAGEMAP_PFN_MASK ((1ULL << 55) - 1)

int calibration_refuse(const char *what)
{
	return log_error(
		ERR_UNSUPPORTED,
		"calibration failed on this kernel's layout (%s), so any figure would be a guess; use a newer memacct, or report this with the kernel's release",
		what);
}

/* The pipe pins the page, so that it cannot move to another frame. */
static int pin_page(int sharing, uint64_t magic, int pipe, struct known_page *page)
{
	AUTO(fd_close) int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	uint64_t *word, entry;

	if (pagemap < 0)
		return -errno;
	word = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_LOCKED,
		    -1, 0);
	if (word == MAP_FAILED)
		return -errno;
	page->address = (uintptr_t)word;
	*word = magic;
	if (vmsplice(pipe, &(struct iovec){ word, sizeof(*word) }, 1, 0) < 0 ||
	    pread(pagemap, &entry, sizeof(entry),
		  (off_t)(page->address / PAGE_BYTES * sizeof(entry))) != sizeof(entry))
		return -errno;
	page->pfn = entry & PAGEMAP_PFN_MASK;
	return page->pfn ? 0 : -EPERM;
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
	uint64_t magic = 0, found = 0, descriptor;
	struct kmem_field page;
	int err;

	if (!kmem_find_field(kmem, SPACE_SERIAL, &page))
		return log_error(
			ERR_UNSUPPORTED,
			"this memacct is built for " ARCH_NAME
			", and the kernel's types are not that architecture's; use a build for this machine (x86-64 and arm64 are handled)");
	if (getrandom(&magic, sizeof(magic), GRND_INSECURE) < 0 ||
	    pipe2(calibration->pipe, O_CLOEXEC))
		return log_errno(-errno, "cannot calibrate");
	magic |= 1;
	err = pin_page(MAP_PRIVATE, magic, calibration->pipe[1], &calibration->anon);
	if (!err)
		err = pin_page(MAP_SHARED, 0, calibration->pipe[1], &calibration->shmem);
	if (err)
		return log_errno(err, "cannot find a page's frame through /proc/self/pagemap");
	if (mprotect((void *)(uintptr_t)calibration->shmem.address, PAGE_BYTES, PROT_NONE))
		return log_errno(-errno, "cannot calibrate");

	descriptor = first_page_in_pipe(kmem, &calibration->self, calibration->pipe[1]);
	if (!descriptor || !kmem_find_field(kmem, "page", &page))
		return calibration_refuse("no page descriptor was found");
	geometry->descriptor_bytes = page.bytes;
	geometry->vmemmap = descriptor - calibration->anon.pfn * page.bytes;

	err = ARCH_LOCATOR.direct_map(kmem, calibration, geometry);
	if (err)
		return err;
	kmem_copy(kmem, geometry_direct(geometry, calibration->anon.pfn), &found, sizeof(found));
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
