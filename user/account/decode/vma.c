// SPDX-License-Identifier: MIT
/* Lists and classifies mappings. */
#include "account/decode/vma.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>

#include "account/decode/path.h"
#include "base/cleanup.h"

#define ATTEMPTS 4

static int add_vma(struct reader *reader, uint64_t mm, uint64_t address, struct vmas *vmas)
{
	size_t count = vmas->list.count;
	struct vma *slot, vma = {
		.start = read_field(reader, address, "vm_area_struct.vm_start"),
		.end = read_field(reader, address, "vm_area_struct.vm_end"),
		.flags =
			read_field(reader, address, "vm_area_struct.vm_flags|vm_area_struct.flags"),
		.file = read_field(reader, address, "vm_area_struct.vm_file"),
		.page_offset = read_field(reader, address, "vm_area_struct.vm_pgoff"),
		.address = address,
	};

	if (read_field(reader, address, "vm_area_struct.vm_mm") != mm || vma.start >= vma.end ||
	    (count && vma.start < vmas->list.items[count - 1].end))
		return 0;
	slot = ARRAY_PUSH(&vmas->list);
	if (!slot)
		return -ENOMEM;
	*slot = vma;
	return 0;
}

int vmas_collect(struct reader *reader, uint64_t mm, struct addresses *out)
{
	if (has_field(reader, "mm_struct.mm_mt"))
		return collect_maple(reader, field_address(reader, mm, "mm_struct.mm_mt"), out);
	return collect_rbtree(reader, field_address(reader, mm, "mm_struct.mm_rb"),
			      "vm_area_struct.vm_rb", out);
}

static int read_once(struct reader *reader, uint64_t mm, struct vmas *vmas)
{
	AUTO(addresses_free) struct addresses found = { 0 };
	uint64_t expected = read_field(reader, mm, "mm_struct.map_count");
	int err = vmas_collect(reader, mm, &found);

	vmas->list.count = 0;
	for (size_t i = 0; i < found.list.count && !err; i++) {
		addresses_prefetch(reader, &found, i, field_bytes(reader, "vm_area_struct"));
		err = add_vma(reader, mm, found.list.items[i], vmas);
	}
	vmas->complete = vmas->list.count == expected;
	return err;
}

int vmas_read(struct reader *reader, uint64_t mm, struct vmas *out)
{
	struct vmas vmas = { 0 };
	int err = read_once(reader, mm, &vmas);

	for (int attempt = 1; attempt < ATTEMPTS && !err && !vmas.complete; attempt++) {
		reader_forget(reader);
		err = read_once(reader, mm, &vmas);
	}
	if (err)
		vmas_free(&vmas);
	else
		*out = vmas;
	return err;
}

static bool holds(const struct vma *vma, uint64_t address)
{
	return vma->start <= address && address < vma->end;
}

const char *vma_type(struct reader *reader, uint64_t mm, const struct vma *vma)
{
	uint64_t inode = read_field(reader, vma->file, "file.f_inode");
	uint64_t mode = read_field(reader, inode, "inode.i_mode");
	uint64_t magic = inode_magic(reader, inode);
	bool shared = vma->flags & VM_MAYSHARE;

	if ((vma->flags & (VM_IO | VM_PFNMAP)) || (!inode && (vma->flags & VM_MIXEDMAP)) ||
	    (shared && inode &&
	     ((!S_ISREG(mode) && !S_ISBLK(mode)) || magic == ANON_INODE_FS_MAGIC)))
		return "io";
	if (vma->flags & VM_EXEC)
		return "code";
	if (shared && (magic == TMPFS_MAGIC || magic == HUGETLBFS_MAGIC))
		return "shmem";
	if (inode)
		return !shared && (vma->flags & VM_WRITE) ? "data" : "file";
	if ((vma->flags & VM_GROWSDOWN) ||
	    holds(vma, read_field(reader, mm, "mm_struct.start_stack")))
		return "stack";
	if (vma->start < read_field(reader, mm, "mm_struct.brk") &&
	    vma->end > read_field(reader, mm, "mm_struct.start_brk"))
		return "heap";
	return "data";
}

struct swap_count {
	uint64_t first;
	uint64_t end;
	uint64_t pages;
};

static int count_swap_entry(void *context, uint64_t index, uint64_t span, uint64_t entry)
{
	struct swap_count *count = context;
	uint64_t first = MAX(index, count->first), end = MIN(index + span, count->end);

	if (xarray_is_value(entry) && first < end)
		count->pages += end - first;
	return index >= count->end;
}

uint64_t vma_swapped_shmem_pages(struct reader *reader, const struct vma *vma)
{
	uint64_t inode = read_field(reader, vma->file, "file.f_inode"), swapped;
	struct swap_count count = {
		.first = vma->page_offset,
		.end = vma->page_offset + (vma->end - vma->start) / PAGE_BYTES,
	};

	/* A private writable mapping may have replaced the file's pages with its own. */
	if (inode_magic(reader, inode) != TMPFS_MAGIC ||
	    !S_ISREG(read_field(reader, inode, "inode.i_mode")) ||
	    (vma->flags & (VM_MAYSHARE | VM_WRITE)) == VM_WRITE ||
	    !has_field(reader, "shmem_inode_info.swapped"))
		return 0;
	swapped = read_field(reader, field_container(reader, inode, "shmem_inode_info.vfs_inode"),
			     "shmem_inode_info.swapped");
	if (!swapped ||
	    (!count.first && count.end * PAGE_BYTES >= read_field(reader, inode, "inode.i_size")))
		return swapped;
	visit_xarray(reader, field_address(reader, inode, "inode.i_data.i_pages"), count_swap_entry,
		     &count);
	return count.pages;
}
