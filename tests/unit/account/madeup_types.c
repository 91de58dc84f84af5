// SPDX-License-Identifier: MIT
/* The made-up machine's types. The struct pages and tree nodes are as Linux has them; the rest is
 * not.
 */
#include "account/madeup.h"

#include <string.h>

#define NEWER (LINUX_6_12 | LINUX_7)
#define ALL (LINUX_6_1 | NEWER)
#define LAZY 8
#define FREE_AREA_BYTES 104

struct definition {
	const char *path;
	unsigned int dialects;
	uint32_t value; /* a field's offset */
	uint32_t bytes; /* 0 for a constant */
};

static const struct definition definitions[] = {
	{ "page", ALL, 0, MADEUP_STRUCT_PAGE_BYTES },
	{ "page.flags", ALL, 0, 8 },
	{ "page.lru", ALL, 8, 16 },
	{ "page.lru.prev", ALL, 16, 8 },
	{ "page.pp", ALL, 16, 8 },
	{ "page.mapping", ALL, 24, 8 },
	{ "page.private", ALL, 40, 8 },
	{ "page._mapcount", ALL, 48, 4 },
	{ "page._refcount", ALL, 52, 4 },
	{ "page.memcg_data", ALL, 56, 8 },

	{ "page.pt_mm", LINUX_6_1, 32, 8 },
	{ "ptdesc.pt_mm", NEWER, 32, 8 },
	{ "page.compound_dtor", LINUX_6_1, 16, 1 },
	{ "page.compound_order", LINUX_6_1, 17, 1 },
	{ "page.compound_mapcount", LINUX_6_1, 20, 4 },
	{ "folio._flags_1", NEWER, 64, 8 },
	{ "folio._large_mapcount", NEWER, 80, 4 },
	{ "folio._entire_mapcount", LINUX_6_12, 84, 4 },
	{ "folio._entire_mapcount", LINUX_7, 88, 4 },
	{ "slab.slab_cache", LINUX_6_1, 24, 8 },
	{ "slab.slab_cache", NEWER, 8, 8 },
	{ "slab.counters", ALL, 40, 8 },

	{ "pageflags.PG_uptodate", LINUX_6_1, 2, 0 },
	{ "pageflags.PG_dirty", LINUX_6_1, 3, 0 },
	{ "pageflags.PG_lru", LINUX_6_1, 4, 0 },
	{ "pageflags.PG_slab", LINUX_6_1, 9, 0 },
	{ "pageflags.PG_reserved", LINUX_6_1, 12, 0 },
	{ "pageflags.PG_head", LINUX_6_1, 16, 0 },
	{ "pageflags.PG_swapbacked", LINUX_6_1, 19, 0 },
	{ "pageflags.PG_hwpoison", LINUX_6_1, 23, 0 },
	{ "pageflags.PG_writeback", ALL, 1, 0 },
	{ "pageflags.PG_mlocked", ALL, 22, 0 },
	{ "pageflags.PG_swapcache", ALL, 10, 0 },
	{ "pageflags.PG_uptodate", NEWER, 3, 0 },
	{ "pageflags.PG_dirty", NEWER, 4, 0 },
	{ "pageflags.PG_lru", NEWER, 5, 0 },
	{ "pageflags.PG_head", NEWER, 6, 0 },
	{ "pageflags.PG_reserved", NEWER, 13, 0 },
	{ "pageflags.PG_swapbacked", NEWER, 17, 0 },
	{ "pageflags.PG_hwpoison", LINUX_6_12, 20, 0 },
	{ "pageflags.PG_hwpoison", LINUX_7, 21, 0 },

	{ "compound_dtor_id.HUGETLB_PAGE_DTOR", LINUX_6_1, 2, 0 },
	{ "pagetype.PGTY_buddy", NEWER, 0xf0, 0 },
	{ "pagetype.PGTY_offline", NEWER, 0xf1, 0 },
	{ "pagetype.PGTY_table", NEWER, 0xf2, 0 },
	{ "pagetype.PGTY_hugetlb", NEWER, 0xf4, 0 },
	{ "pagetype.PGTY_slab", NEWER, 0xf5, 0 },
	{ "pagetype.PGTY_zsmalloc", NEWER, 0xf6, 0 },
	{ "pagetype.PGTY_unaccepted", NEWER, 0xf7, 0 },
	{ "pagetype.PGTY_large_kmalloc", LINUX_7, 0xf8, 0 },

	{ "free_area", ALL, 0, FREE_AREA_BYTES },
	{ "zone.free_area", ALL, 0, FREE_AREA_BYTES }, /* for each order */

	{ "list_head.next", ALL, 0, 8 },
	{ "rb_node.__rb_parent_color", ALL, 0, 8 },
	{ "rb_node.rb_right", ALL, 8, 8 },
	{ "rb_node.rb_left", ALL, 16, 8 },
	{ "maple_tree.ma_root", ALL, 8, 8 },
	{ "maple_node.parent", ALL, 0, 8 },
	{ "maple_range_64.pivot", ALL, 8, 120 },
	{ "maple_range_64.slot", ALL, 128, 128 },
	{ "maple_arange_64.slot", ALL, 80, 80 },
	{ "maple_type.maple_leaf_64", ALL, 1, 0 },
	{ "maple_type.maple_arange_64", ALL, 3, 0 },
	{ "xarray.xa_head", ALL, 8, 8 },
	{ "xa_node.shift", ALL, 0, 1 },
	{ "xa_node.parent", ALL, 8, 8 },
	{ "xa_node.slots", ALL, 40, 512 },
	{ "item.link", ALL, 16, 24 },

	{ "sk_buff_head.next", ALL, 0, 8 },
	{ "sk_buff_head.qlen", ALL, 16, 4 },
	{ "sk_buff.next", ALL, 0, 8 },
	{ "sk_buff.prev", ALL, 8, 8 },
	{ "sk_buff.rbnode", ALL, 0, 24 },

	{ "mm_struct.pgd", ALL, 0, 8 },
	{ "mm_struct.mm_users", ALL, 8, 4 },
	{ "mm_struct.map_count", ALL, 12, 4 },
	{ "mm_struct.total_vm", ALL, 16, 8 },
	{ "mm_struct.pgtables_bytes", ALL, 24, 8 },
	{ "mm_struct.exe_file", ALL, 32, 8 },
	{ "mm_struct.start_stack", ALL, 40, 8 },
	{ "mm_struct.start_brk", ALL, 48, 8 },
	{ "mm_struct.brk", ALL, 56, 8 },
	{ "mm_struct.mm_mt", ALL, 64, 16 },
	{ "mm_struct.context.ctx_id", ALL, 80, 8 },
	{ "mm_struct.context.id", ALL, 80, 8 },
	{ "mm_struct.locked_vm", ALL, 88, 8 },

	{ "vm_area_struct", ALL, 0, 48 },
	{ "vm_area_struct.vm_start", ALL, 0, 8 },
	{ "vm_area_struct.vm_end", ALL, 8, 8 },
	{ "vm_area_struct.vm_mm", ALL, 16, 8 },
	{ "vm_area_struct.vm_flags", ALL, 24, 8 },
	{ "vm_area_struct.vm_file", ALL, 32, 8 },
	{ "vm_area_struct.vm_pgoff", ALL, 40, 8 },

	{ "file.f_path.mnt", ALL, 0, 8 },
	{ "file.f_path.dentry", ALL, 8, 8 },
	{ "file.f_inode", ALL, 16, 8 },
	{ "mount.mnt", ALL, 32, 32 },
	{ "address_space.host", ALL, 0, 8 },
	{ "inode.i_mode", ALL, 8, 2 },
	{ "inode.i_nlink", ALL, 12, 4 },
	{ "inode.i_ino", ALL, 16, 8 },
	{ "inode.i_sb", ALL, 24, 8 },
	{ "inode.i_mapping", ALL, 32, 8 },
	{ "inode.i_size", ALL, 40, 8 },
	{ "inode.i_data", ALL, 48, 8 },
	{ "super_block.s_magic", ALL, 0, 8 },
	{ "kmem_cache.size", ALL, 0, 4 },
	{ "task_struct.mm", ALL, 0, 8 },
	{ "task_struct.start_time", ALL, 8, 8 },
	{ "task_struct.comm", ALL, 96, 16 },

	{ "obj_cgroup.memcg", ALL, 16, 8 },
	{ "obj_cgroup.is_root", LINUX_7, 24, 1 },
	{ "cgroup_subsys_state.cgroup", ALL, 0, 8 },
	{ "cgroup.self.parent", ALL, 8, 8 },
	{ "cgroup.root", ALL, 16, 8 },
	{ "cgroup.kn", ALL, 24, 8 },
	{ "kernfs_node.name", ALL, 0, 8 },
	{ "kernfs_node.id", ALL, 8, 8 },
	{ "css_set.dfl_cgrp", ALL, 8, 8 },
	{ "nsproxy.cgroup_ns", ALL, 0, 8 },
	{ "cgroup_namespace.root_cset", ALL, 0, 8 },
	{ "dentry.d_parent", ALL, 0, 8 },
	{ "dentry.d_inode", ALL, 8, 8 },
	{ "dentry.d_hash.pprev", ALL, 16, 8 },
	{ "dentry.d_name.len", ALL, 24, 4 },
	{ "dentry.d_name.name", ALL, 32, 8 },
	{ "mount.mnt_parent", ALL, 0, 8 },
	{ "mount.mnt_mountpoint", ALL, 8, 8 },
	{ "mount.mnt.mnt_root", ALL, 32, 8 },

	{ "cgroup_subsys_id.memory_cgrp_id", LAZY, 0, 0 },
	{ "css_set.subsys", LAZY, 0, 8 },
	{ "cgroup_subsys_state.parent", LAZY, 8, 8 },
	{ "mem_cgroup.nodeinfo", LAZY, 16, 8 },
	{ "mem_cgroup_per_node.lruvec.pgdat", LAZY, 8, 8 },
	{ "pglist_data.first_deferred_pfn", LAZY, 0, 8 },
	{ "pglist_data.deferred_pages", LAZY, 8, 8 },
};

static const struct definition *find(const struct madeup *machine, const char *path)
{
	unsigned int wanted = machine->dialect | (machine->lazy ? LAZY : 0);

	for (size_t i = 0; i < ARRAY_SIZE(definitions); i++)
		if ((definitions[i].dialects & wanted) && strcmp(definitions[i].path, path) == 0)
			return &definitions[i];
	return NULL;
}

static struct definition truth(const struct madeup *machine, const char *path)
{
	const struct definition *found = find(machine, path);

	if (found)
		return *found;
	fail_msg("the made-up machine has no %s", path);
	abort();
}

static bool state(const struct madeup *machine, const char *path, struct definition *out)
{
	bool misstated = machine->misstated && strcmp(machine->misstated, path) == 0;
	const struct definition *found = find(machine, path);

	if (!found || (misstated && !machine->error))
		return false;
	*out = *found;
	if (strcmp(path, "zone.free_area") == 0)
		out->bytes *= machine->buddy_order_max + 1;
	out->value += misstated ? machine->error : 0;
	return true;
}

bool madeup_field(void *machine, const char *path, struct kmem_field *out)
{
	struct definition stated;

	if (!state(machine, path, &stated) || !stated.bytes)
		return false;
	*out = (struct kmem_field){ .offset = stated.value, .bytes = stated.bytes };
	return true;
}

bool madeup_constant(void *machine, const char *path, int64_t *out)
{
	struct definition stated;

	if (!state(machine, path, &stated) || stated.bytes)
		return false;
	*out = stated.value;
	return true;
}

int64_t madeup_value(const struct madeup *machine, const char *path)
{
	return truth(machine, path).value;
}

void madeup_set(struct madeup *machine, uint64_t object, const char *path, uint64_t value)
{
	struct definition field = truth(machine, path);

	memcpy(madeup_at(machine, object + field.value), &value, MIN(field.bytes, sizeof(value)));
}

uint64_t madeup_get(struct madeup *machine, uint64_t object, const char *path)
{
	struct definition field = truth(machine, path);
	uint64_t value = 0;

	memcpy(&value, madeup_at(machine, object + field.value), MIN(field.bytes, sizeof(value)));
	return value;
}
