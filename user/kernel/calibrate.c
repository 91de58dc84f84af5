// SPDX-License-Identifier: MIT
/*
 * A pipe that holds one of our own pages points at its descriptor, and pagemap gives its frame:
 * together they place the descriptor array. Our root page table then places the direct map.
 */
#include "kernel/calibrate.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/uio.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "model/arch.h"

#define PAGEMAP_PFN_MASK ((1ULL << 55) - 1)

int calibration_refuse(const char *what)
{
	return log_error(
		ERR_UNSUPPORTED,
		"calibration failed on this kernel's layout (%s), so any figure would be a guess; use a newer memacct, or report this with the kernel's release",
		what);
}

/* Returns 0 if the field is missing or unreadable, and so does every step after it. */
static uint64_t follow(const struct kmem *kmem, uint64_t object, const char *path)
{
	struct kmem_field field;
	uint64_t pointer = 0;

	if (object && kmem_find_field(kmem, path, &field))
		kmem_copy(kmem, object + field.offset, &pointer, sizeof(pointer));
	return pointer;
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
	uint64_t table = follow(kmem, follow(kmem, self->files, "files_struct.fdt"), "fdtable.fd");
	uint64_t file = 0;

	if (table)
		kmem_copy(kmem, table + pipe * sizeof(file), &file, sizeof(file));
	return follow(kmem,
		      follow(kmem, follow(kmem, file, "file.private_data"), "pipe_inode_info.bufs"),
		      "pipe_buffer.page");
}

/* Tries each base that would put the root table in RAM. Only descriptors are read for that. */
static bool find_direct_map(const struct kmem *kmem, uint64_t mm, struct geometry *geometry)
{
	uint64_t root = follow(kmem, mm, "mm_struct.pgd");

	for (uint64_t offset = root % DIRECT_MAP_ALIGN;
	     root && offset >> PAGE_SHIFT < geometry_end_pfn(geometry);
	     offset += DIRECT_MAP_ALIGN) {
		uint64_t pfn = offset >> PAGE_SHIFT;

		if (geometry_range(geometry, pfn) &&
		    follow(kmem, geometry_descriptor(geometry, pfn), ROOT_TABLE_OWNER) == mm) {
			geometry->direct_map = root - offset;
			geometry->table_levels = arch_table_levels(geometry->direct_map);
			geometry->root_table_pfn = pfn;
			return true;
		}
	}
	return false;
}

/* Memory encryption sets an address bit in every entry, which no frame of RAM has. */
static uint64_t find_pfn_mask(const struct kmem *kmem, const struct geometry *geometry,
			      uint64_t address)
{
	uint64_t index = (address >> level_shift(geometry->table_levels)) % TABLE_ENTRIES;
	uint64_t beyond_ram = ~0ULL
			      << (64 - __builtin_clzll(geometry_end_pfn(geometry) << PAGE_SHIFT));
	uint64_t entry = 0;

	kmem_copy(kmem, geometry_direct(geometry, geometry->root_table_pfn) + index * sizeof(entry),
		  &entry, sizeof(entry));
	return ENTRY_ADDRESS_MASK & ~(entry & beyond_ram);
}

int calibrate(const struct kmem *kmem, struct geometry *geometry, struct calibration *calibration)
{
	uint64_t magic = 0, found = 0, descriptor;
	struct kmem_field page;
	int err;

	if (getrandom(&magic, sizeof(magic), GRND_INSECURE) < 0 ||
	    pipe2(calibration->pipe, O_CLOEXEC))
		return log_errno(-errno, "cannot calibrate");
	magic |= 1;
	err = pin_page(MAP_PRIVATE, magic, calibration->pipe[1], &calibration->anon);
	if (!err)
		err = pin_page(MAP_SHARED, 0, calibration->pipe[1], &calibration->shmem);
	if (err)
		return log_errno(err, "cannot find a page's frame through /proc/self/pagemap");

	descriptor = first_page_in_pipe(kmem, &calibration->self, calibration->pipe[1]);
	if (!descriptor || !kmem_find_field(kmem, "page", &page))
		return calibration_refuse("no page descriptor was found");
	geometry->descriptor_bytes = page.bytes;
	geometry->vmemmap = descriptor - calibration->anon.pfn * page.bytes;

	if (!find_direct_map(kmem, calibration->self.mm, geometry))
		return calibration_refuse("no descriptor belongs to our root page table");
	kmem_copy(kmem, geometry_direct(geometry, calibration->anon.pfn), &found, sizeof(found));
	if (found != magic)
		return calibration_refuse("the direct map does not show our page");
	geometry->entries.pfn_mask = find_pfn_mask(kmem, geometry, calibration->anon.address);
	return 0;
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
