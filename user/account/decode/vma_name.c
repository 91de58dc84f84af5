// SPDX-License-Identifier: MIT
/* Recognises thread stacks and glibc's arenas by their shape, and reads the kernel's own names. */
#include "account/decode/vma_name.h"

#include "machine/arch.h"

/* glibc's HEAP_MAX_SIZE: an arena reserves heaps of this size and alignment. */
#define ARENA_BYTES ((uint64_t)64 << 20)
/* glibc and musl keep a thread's local storage at the top of its stack. */
#define LOCAL_STORAGE_BYTES_MAX ((uint64_t)256 << 10)
#define NAME_BYTES 80 /* ANON_VMA_NAME_MAX_LEN */

/* Go's and the JVM's heaps can be aligned too, but are not committed with MAP_NORESERVE. */
static bool may_be_arena(const struct vma *vma)
{
	return !vma->file && vma->start % ARENA_BYTES == 0 &&
	       (vma->flags & (VM_WRITE | VM_EXEC | VM_NORESERVE)) == (VM_WRITE | VM_NORESERVE);
}

/* What an arena has not grown into yet is inaccessible. */
static bool is_growing_arena(const struct vma_namer *namer, const struct vma *vma)
{
	const struct vma *next = vma + 1;

	return may_be_arena(vma) && vma->end % ARENA_BYTES && next < namer->end &&
	       next->start == vma->end && next->end >= roundup(vma->end, ARENA_BYTES) &&
	       !next->file && !(next->flags & (VM_READ | VM_WRITE));
}

static bool is_arena(const struct vma_namer *namer, const struct vma *vma)
{
	return is_growing_arena(namer, vma) ||
	       (namer->has_arenas && may_be_arena(vma) && vma->end % ARENA_BYTES == 0);
}

static int compare_with_top(const void *key, const void *item)
{
	const struct vma *vma = key;
	const uint64_t pointer = *(const uint64_t *)item;

	if (pointer >= vma->end)
		return -1;
	return pointer < vma->start || vma->end - pointer > LOCAL_STORAGE_BYTES_MAX;
}

static bool is_thread_stack(const struct vma_namer *namer, const struct vma *vma)
{
	return namer->thread_pointers.list.count &&
	       bsearch(vma, namer->thread_pointers.list.items, namer->thread_pointers.list.count,
		       sizeof(uint64_t), compare_with_top);
}

int vma_namer_init(struct vma_namer *namer, struct reader *reader, const struct vmas *vmas,
		   const struct task *const *threads, size_t thread_count)
{
	struct addresses *pointers = &namer->thread_pointers;
	uint64_t leader;
	int err = 0;

	*namer = (struct vma_namer){ .reader = reader };
	if (!vmas->list.count)
		return 0;
	namer->end = vmas->list.items + vmas->list.count;
	ARRAY_FOR_EACH(vma, &vmas->list)
		namer->has_arenas |= is_growing_arena(namer, vma);
	if (thread_count == 1 || !has_field(reader, THREAD_POINTER))
		return 0;
	leader = read_field(reader, threads[0]->address, "task_struct.group_leader");
	for (size_t i = 0; i < thread_count && !err; i++)
		if (threads[i]->address != leader)
			err = addresses_add(pointers, threads[i]->address);
	read_fields(reader, pointers->list.items, pointers->list.count, THREAD_POINTER);
	addresses_make_set(pointers);
	return err;
}

void vma_namer_destroy(struct vma_namer *namer)
{
	addresses_free(&namer->thread_pointers);
}

/* As /proc/PID/maps has it: "[vdso]", or "[anon:NAME]" after prctl(PR_SET_VMA). */
static const char *kernels_name(struct reader *reader, const struct vma *vma, struct names *names)
{
	char name[NAME_BYTES + 1];
	uint64_t owner;

	if (has_field(reader, "vm_area_struct.anon_name") &&
	    (owner = read_field(reader, vma->address, "vm_area_struct.anon_name")) &&
	    *read_string(reader, field_address(reader, owner, "anon_vma_name.name"), name,
			 sizeof(name)))
		return names_format(names, "[anon:%s]", name);
	if (!has_field(reader, "vm_special_mapping.name") ||
	    !read_field(reader, vma->address, "vm_area_struct.vm_ops"))
		return NULL;
	owner = read_field(reader, vma->address, "vm_area_struct.vm_private_data");
	read_string(reader, read_field(reader, owner, "vm_special_mapping.name"), name,
		    sizeof(name));
	return name[0] == '[' ? names_add(names, name) : NULL;
}

const char *vma_name(const struct vma_namer *namer, const struct vma *vma, struct names *names)
{
	const char *name = vma->file ? NULL : kernels_name(namer->reader, vma, names);

	if (name || vma->file)
		return name;
	if (is_arena(namer, vma))
		return "glibc arena";
	return is_thread_stack(namer, vma) ? "thread stack" : NULL;
}
