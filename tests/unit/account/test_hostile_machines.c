// SPDX-License-Identifier: MIT
/*
 * Seeded machines that no sound kernel would show: tables in loops, struct pages that change
 * between two reads, and objects whose every pointer leads to another of them. The made-up machine
 * checks each read, and that the sheets add up. $SEEDS sets how many of each are tried.
 */
#include "account/madeup.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "machine/arch_x86.h"

#define DEFAULT_SEEDS 12
#define PROCESSES 4
#define FRAMES 4096
#define BLOCKS 60

/* A machine's callbacks have no room for a context of ours. */
static struct world {
	unsigned short random[3];
	uint64_t mm[PROCESSES];
	uint64_t first_pfn; /* what lies below it is the machine's own */
	void (*read)(void *context, struct kmem_read *reads, size_t count);
	bool shown_as_table[FRAMES];
	uint64_t objects;
	uint64_t object_count;
	uint64_t salt;
} world;

static uint64_t below(uint64_t limit)
{
	return limit ? (uint64_t)nrand48(world.random) % limit : 0;
}

static uint64_t any_word(void)
{
	return (uint64_t)jrand48(world.random) << 32 ^ (uint32_t)jrand48(world.random);
}

static uint64_t used_pfn(const struct madeup *machine)
{
	return world.first_pfn + below(machine->next_pfn - world.first_pfn);
}

static uint64_t wild_pfn(const struct madeup *machine)
{
	const uint64_t edges[] = { 0, FRAMES - 1, FRAMES, ENTRY_ADDRESS_MASK >> PAGE_SHIFT };

	return below(4) ? used_pfn(machine) : edges[below(ARRAY_SIZE(edges))];
}

static struct madeup *populated_machine(enum dialect dialect)
{
	/* A node ends, and a hole lies, within a huge page. */
	const struct ram_range ram[] = {
		{ 1, 2100, 0 }, { 2100, 3000, 1 }, { 3500, FRAMES, 1 }, { 0 }
	};
	struct madeup *machine = madeup_new_with(dialect, 4 + below(2), ram);
	uint64_t huge;

	world.first_pfn = machine->next_pfn;
	for (uint32_t i = 0; i < PROCESSES; i++)
		world.mm[i] = madeup_process(machine, 2 + i);
	for (size_t i = 0; i < BLOCKS; i++) {
		enum use use = below(2) ? USE_ANON + below(3) : below(USE_COUNT);
		unsigned int order = use == USE_HUGETLB ? 3 : below(3);
		uint64_t pfn = madeup_block(machine, use, order);

		for (uint64_t at = pfn; use >= USE_ANON && at < pfn + (1U << order); at++)
			for (uint64_t times = below(3); times; times--)
				madeup_map(machine, world.mm[below(PROCESSES)],
					   USER_BASE + (at << (PAGE_SHIFT + 3 * times)), at, 1);
	}
	huge = madeup_block(machine, USE_ANON + below(3), HUGE_ORDER);
	for (size_t i = below(PROCESSES); i < PROCESSES; i++)
		madeup_map(machine, world.mm[i], USER_BASE - GIB, huge, 2);
	machine->options.verbose = below(2);
	return machine;
}

static void assert_not_negative(int64_t bytes)
{
	if (bytes < 0 && bytes != UNKNOWN)
		fail_msg("a size is %" PRId64, bytes);
}

static void assert_sound(struct madeup *machine)
{
	const struct snapshot *snapshot = madeup_census(machine);
	int64_t weighted = 0;

	ARRAY_FOR_EACH(process, &snapshot->processes) {
		assert_not_negative(process->usage.unique);
		assert_not_negative(process->usage.shared);
		assert_not_negative(process->usage.weighted);
		assert_not_negative(process->held);
		weighted = value_add(weighted, process->usage.weighted);
	}
	if (weighted != UNKNOWN)
		assert_int_equal(weighted, sheet_total(&snapshot->sheet, TOTAL_PROCESS) -
						   snapshot->sheet.lines[LINE_PROCESS_UNSEEN]);
	ARRAY_FOR_EACH(holding, &snapshot->holdings)
		assert_in_range(holding->bytes, 0,
				snapshot->sheet.physical + snapshot->sheet.over_accounted);
	ARRAY_FOR_EACH(cgroup, &snapshot->cgroups)
		assert_not_negative(cgroup->usage);
}

static void try_seeds(void **state, void (*spoil)(struct madeup *machine))
{
	const char *asked = getenv("SEEDS");
	unsigned long seeds = asked ? strtoul(asked, NULL, 10) : DEFAULT_SEEDS;

	for (unsigned long seed = 0; seed < seeds; seed++) {
		AUTO(madeup_free) struct madeup *machine = NULL;

		world = (struct world){ .random = { 3, seed, dialect_of(state) } };
		if (asked)
			print_message("seed %lu\n", seed);
		machine = populated_machine(dialect_of(state));
		spoil(machine);
		assert_sound(machine);
		machine->options.budget_bytes = 0;
		memset(world.shown_as_table, 0, sizeof(world.shown_as_table));
		assert_sound(machine);
	}
}

/* Tables are the only PFNs that the machine has written to. */
static uint64_t some_table(const struct madeup *machine)
{
	uint64_t pfn;

	do
		pfn = used_pfn(machine);
	while (!machine->frames[pfn]);
	return pfn;
}

static uint64_t *entries_of(struct madeup *machine, uint64_t pfn)
{
	return madeup_at(machine, geometry_direct(&machine->geometry, pfn));
}

static uint64_t wild_entry(const struct madeup *machine)
{
	uint64_t pfn = below(2) ? some_table(machine) : wild_pfn(machine);

	return below(8) ? pfn << PAGE_SHIFT | ENTRY_PRESENT | (below(4) ? 0 : ENTRY_HUGE) :
			  any_word();
}

/* A walk that followed such a table back to itself each time would all but never end. */
static void knot_tables(struct madeup *machine)
{
	for (int i = 0; i < 3; i++) {
		uint64_t pfn = some_table(machine), *entries = entries_of(machine, pfn);
		uint64_t target = below(2) ? pfn : some_table(machine);

		for (size_t slot = 0; slot < TABLE_ENTRIES; slot += 4)
			entries[slot] = target << PAGE_SHIFT | ENTRY_PRESENT;
	}
	for (int i = 0; i < 100; i++)
		entries_of(machine, some_table(machine))[below(TABLE_ENTRIES)] =
			wild_entry(machine);
	for (int i = 0; i < 4; i++)
		entries_of(machine,
			   machine->geometry.root_table_pfn)[TABLE_ENTRIES - 1 - below(256)] =
			wild_entry(machine);
	machine->counters.corrupted = bytes_of(1);
}

static void test_tables_in_loops_and_with_wild_frames(void **state)
{
	try_seeds(state, knot_tables);
}

/* Any order at any alignment, in a head or in a free block. */
static void misstate_order(struct madeup *machine, uint64_t pfn)
{
	uint64_t page = geometry_struct_page(&machine->geometry, pfn);
	uint64_t order = below(2) ? below(20) : any_word();
	bool old = machine->dialect == LINUX_6_1;

	if (below(3) == 0) {
		madeup_describe(machine, pfn, USE_BUDDY, 0);
		madeup_set(machine, page, "page.private", order);
		return;
	}
	madeup_set(machine, page, "page.flags",
		   madeup_get(machine, page, "page.flags") |
			   1ULL << madeup_value(machine, "pageflags.PG_head"));
	madeup_set(machine, page + (old ? MADEUP_STRUCT_PAGE_BYTES : 0),
		   old ? "page.compound_order" : "folio._flags_1", order & 0xff);
}

static void misstate_orders(struct madeup *machine)
{
	for (int i = 0; i < 40; i++) {
		uint64_t pfn = below(FRAMES - 1) & ~0ULL << below(11);

		if (pfn >= world.first_pfn)
			misstate_order(machine, pfn);
	}
	machine->counters.corrupted = bytes_of(1);
}

static void test_impossible_orders(void **state)
{
	try_seeds(state, misstate_orders);
}

/* Frees, splits, joins or reuses the pages around `pfn`. */
static void reuse_pages(struct madeup *machine, uint64_t pfn)
{
	unsigned int order = below(16) ? below(4) : HUGE_ORDER;
	enum use use = below(USE_COUNT);

	pfn &= ~0ULL << order;
	/* Nothing can guard against poison that arrives after the check. */
	if (pfn < world.first_pfn || pfn >= FRAMES || use == USE_POISONED)
		return;
	madeup_describe(machine, pfn, use, order);
	if (use >= USE_ANON && below(2))
		madeup_count_mapping(machine, pfn, order == HUGE_ORDER ? 2 : 1);
}

static void read_struct_pages_amid_changes(struct madeup *machine, struct kmem_read *read)
{
	uint64_t first = (read->address - machine->geometry.vmemmap) / MADEUP_STRUCT_PAGE_BYTES;
	uint64_t count = howmany(read->bytes, MADEUP_STRUCT_PAGE_BYTES);

	if (below(8) == 0)
		reuse_pages(machine, below(2) ? first + below(count) : used_pfn(machine));
	machine->unreadable = (struct pfn_range){ first, below(50) ? first : first + 1 };
	world.read(machine, read, 1);
	for (uint64_t pfn = first; !read->failed && pfn < MIN(first + count, FRAMES); pfn++)
		if (machine->frames[pfn] || count <= 2)
			world.shown_as_table[pfn] |= madeup_may_be_table(machine, pfn);
}

/* A table may be freed just before its copy, so the rule here is that it was seen to be one. */
static void read_amid_changes(void *context, struct kmem_read *reads, size_t count)
{
	struct madeup *machine = context;
	const struct geometry *geometry = &machine->geometry;

	for (struct kmem_read *read = reads; read < reads + count; read++) {
		uint64_t pfn = (read->address - geometry->direct_map) >> PAGE_SHIFT;

		if (below(8) == 0)
			entries_of(machine, some_table(machine))[below(TABLE_ENTRIES)] =
				below(4) ? wild_entry(machine) : 0;
		if (read->address >= geometry->vmemmap) {
			read_struct_pages_amid_changes(machine, read);
		} else if (read->bytes == PAGE_BYTES && pfn >= world.first_pfn && pfn < FRAMES &&
			   world.shown_as_table[pfn]) {
			memcpy(read->to, madeup_at(machine, read->address), PAGE_BYTES);
			read->failed = false;
		} else {
			world.read(machine, read, 1);
		}
	}
}

static void keep_changing(struct madeup *machine)
{
	world.read = machine->kmem.read;
	machine->kmem.read = read_amid_changes;
}

static void test_memory_that_changes_between_reads(void **state)
{
	try_seeds(state, keep_changing);
}

/*
 * A tangle is a few objects that are of every type at once. A field that the made-up machine lacks
 * is given some word of them, and so leads to another, or to itself. Fields that choose a holder's
 * path have words of their own, at the end.
 */
#define OBJECT_WORDS 64
#define OBJECT_BYTES (OBJECT_WORDS * sizeof(uint64_t))
#define OBJECTS_MAX 16
#define TANGLE_ORDER 3
#define CHOICES_MAX 8
#define NAME_BYTES 16

static const char names[][NAME_BYTES] = {
	"[io_uring]", "[perf_event]", "bpf-map", "bpf-prog",  "bpf_link", "tracing_on",
	"system",     "udmabuf",      "TCP",	 "vmap_area", "/",	  "\x1b[2J\xff",
};

static const struct selector {
	const char *endings;
	uint64_t choices[CHOICES_MAX];
} selectors[] = {
	{ ".name .exp_name ", { 0 } },
	{ ".s_magic ",
	  { ANON_INODE_FS_MAGIC, ANON_INODE_FS_MAGIC, DMA_BUF_MAGIC, SOCKFS_MAGIC, TRACEFS_MAGIC,
	    BDEVFS_MAGIC, TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC } },
	{ ".i_mode ", { S_IFREG, S_IFREG, S_IFIFO, S_IFCHR, S_IFSOCK, S_IFBLK, S_IFREG, S_IFDIR } },
	{ ".skc_family ",
	  { AF_UNIX, AF_UNIX, AF_INET, AF_INET, AF_INET6, AF_PACKET, AF_XDP, AF_NETLINK } },
	{ ".sk_protocol ", { IPPROTO_TCP, IPPROTO_TCP, IPPROTO_TCP, IPPROTO_MPTCP, IPPROTO_UDP } },
	{ ".skc_state .major ", { TCP_LISTEN, TCP_LISTEN, 1, 1, 7, 7 } },
	{ ".size ", { OBJECT_BYTES, OBJECT_BYTES, OBJECT_BYTES, 64, UINT32_MAX } },
	{ ".map_type ", { 0, 1, 2, 3, 4, 5, 6, 7 } },
	/* Counts stay small: a wild one is cut to 16 million, which would only take long. */
	{ ".nr .count .len .qlen .nr_pages .nr_bvecs .nr_frags .max_fds .pg_vec_len .npgs "
	  ".orig_nents .pagecount .n_entries .n_buckets .aux_nr_pages .nr_user_bufs .ring_size "
	  ".nr_user_files .buf_nr_pages .nr_hw_queues .func_cnt .used_map_cnt .bv_len .bv_offset "
	  ".max_entries .value_size .map_count .ehash_mask .bhash_size .mask .lhash2_mask .nr_populated .free_bytes ",
	  { 0, 1, 1, 2, 3, 4, 6, 8 } },
};
#define FIRST_SELECTOR (OBJECT_WORDS - ARRAY_SIZE(selectors))

/* At the start of an object, so that the way back from them arrives at one. */
static const char links[] = ".list .s_list .i_sb_list .sibling .d_sib .d_child .d_alias .rb_node "
			    ".vfs_inode .list_node .rbnode .mnt_node .mnt_list ";

/* Kernels differ in these, and so do the holders' ways. */
static const char optional[] = ".buf_table .io_bl .data .mnt_next_for_sb .lo_backing_file "
			       ".deferred_pages .s_inodes ";

static bool ends_in_one_of(const char *path, const char *endings)
{
	char ending[128];

	snprintf(ending, sizeof(ending), "%s ", strrchr(path, '.') ?: "no member");
	return strstr(endings, ending);
}

static uint64_t scramble(const char *path)
{
	uint64_t sum = world.salt;

	while (*path)
		sum = (sum ^ (uint8_t)*path++) * 0x100000001b3;
	return sum >> 24;
}

/* The struct pages stay true to the dialect, so that the sweep gives the holders pages to claim. */
static bool describes_pages(const char *path)
{
	static const char *const types[] = { "page.", "pagetype.", "pageflags.", "folio.",
					     "slab.", "ptdesc.",   "compound_" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (strncmp(path, types[i], strlen(types[i])) == 0)
			return true;
	return false;
}

static bool tangled_field(void *machine, const char *path, struct kmem_field *out)
{
	uint64_t word = ends_in_one_of(path, links) ? 0 : scramble(path) % FIRST_SELECTOR;

	for (size_t i = 0; i < ARRAY_SIZE(selectors); i++)
		if (ends_in_one_of(path, selectors[i].endings))
			word = FIRST_SELECTOR + i;
	if (word < FIRST_SELECTOR && madeup_field(machine, path, out))
		return true;
	*out = (struct kmem_field){
		.offset = strchr(path, '.') ? word * sizeof(uint64_t) : 0,
		.bytes = strchr(path, '.') ? sizeof(uint64_t) : OBJECT_BYTES,
	};
	return !describes_pages(path) && (!ends_in_one_of(path, optional) || scramble(path) % 2);
}

static bool tangled_constant(void *machine, const char *path, int64_t *out)
{
	if (madeup_constant(machine, path, out))
		return true;
	*out = (int64_t)(scramble(path) % CHOICES_MAX);
	return !describes_pages(path);
}

static uint64_t some_object(void)
{
	return world.objects + below(world.object_count) * OBJECT_BYTES;
}

static uint64_t tangled_word(const struct madeup *machine, uint64_t object)
{
	switch (below(24)) {
	case 0:
		return 0;
	case 1:
		return any_word();
	case 2:
		return geometry_direct(&machine->geometry, wild_pfn(machine));
	case 3:
	case 4:
		return geometry_struct_page(&machine->geometry, wild_pfn(machine));
	case 5:
		return some_object() | 2 | below(4) << 3; /* a node of an xarray or a maple tree */
	default:
		return below(3) ? some_object() : object;
	}
}

static void fill_object(struct madeup *machine, uint64_t object, uint64_t texts)
{
	uint64_t *words = madeup_at(machine, object);

	for (size_t i = 0; i < FIRST_SELECTOR; i++)
		words[i] = tangled_word(machine, object);
	for (size_t i = 0; i < ARRAY_SIZE(selectors); i++)
		words[FIRST_SELECTOR + i] = i ? selectors[i].choices[below(CHOICES_MAX)] :
						texts + below(ARRAY_SIZE(names)) * NAME_BYTES;
}

static void tangle_objects(struct madeup *machine)
{
	uint64_t texts = madeup_object(machine, sizeof(names));
	uint64_t slab = madeup_block(machine, USE_SLAB, TANGLE_ORDER);

	world.salt = any_word();
	world.objects = geometry_direct(&machine->geometry, slab);
	world.object_count = 1 + below(below(2) ? 3 : OBJECTS_MAX);
	memcpy(madeup_at(machine, texts), names, sizeof(names));
	for (uint64_t i = 0; i < world.object_count; i++)
		fill_object(machine, world.objects + i * OBJECT_BYTES, texts);

	machine->cache = some_object();
	madeup_describe(machine, slab, USE_SLAB, TANGLE_ORDER);
	for (int i = 0; i < 8; i++) {
		machine->file = some_object();
		madeup_block(machine, USE_FILE + below(2), 0);
	}
	ARRAY_FOR_EACH(task, &machine->tasks.list) {
		task->address = some_object();
		task->files = some_object();
		task->nsproxy = some_object();
		task->css_set = some_object();
		task->stack = tangled_word(machine, 0);
		madeup_set(machine, task->mm, "mm_struct.exe_file", some_object());
		madeup_set(machine, task->mm + madeup_value(machine, "mm_struct.mm_mt"),
			   "maple_tree.ma_root", some_object() | 2 | below(4) << 3);
	}
	machine->roots = (struct kernel_roots){
		.memcg = some_object(),
		.super_block = some_object(),
		.pid = some_object(),
		.mount_namespace = some_object(),
		.net_namespace = some_object(),
		.ipc_namespace = some_object(),
		.cgroup_root = some_object(),
	};
	machine->counters.possible_cpus = 2;
	machine->counters.corrupted = bytes_of(1);
	machine->options.allocators = machine->options.every_file = below(2);
	machine->options.files = below(4);
	machine->kmem.field = tangled_field;
	machine->kmem.constant = tangled_constant;
}

static void test_objects_that_all_point_at_one_another(void **state)
{
	try_seeds(state, tangle_objects);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_EACH_DIALECT(test_tables_in_loops_and_with_wild_frames),
		IN_EACH_DIALECT(test_impossible_orders),
		IN_EACH_DIALECT(test_memory_that_changes_between_reads),
		IN_EACH_DIALECT(test_objects_that_all_point_at_one_another),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
