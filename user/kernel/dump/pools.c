// SPDX-License-Identifier: MIT
/* The pools of hugetlb, zram and zswap, which both the counters and the allocators need. */
#include <string.h>

#include "base/cleanup.h"
#include "kernel/dump/facts.h"

#define PAGE ((int64_t)PAGE_BYTES)
#define HUGE_SIZES_MAX 16
#define HUGE_ORDER_MAX 30

int dump_each_huge_pool(struct dump *dump, huge_pool_visitor visit, void *context)
{
	const uint64_t states = dump_symbol(dump, "hstates");
	const int64_t sizes = dump_int(dump, "hugetlb_max_hstate");
	int err = 0;

	if (!has_field(&dump->reader, "hstate.order"))
		return 0;
	if (!states || sizes == UNKNOWN || sizes > HUGE_SIZES_MAX)
		return -ENODATA;
	for (int64_t i = 0; i < sizes && !err; i++) {
		const uint64_t state = states + i * field_bytes(&dump->reader, "hstate");
		const uint64_t order = read_field(&dump->reader, state, "hstate.order");
		const struct huge_pool pool = {
			.page_bytes = order <= HUGE_ORDER_MAX ? PAGE << order : UNKNOWN,
			.pages = dump_figure(dump, state, "hstate.nr_huge_pages"),
			.free = dump_figure(dump, state, "hstate.free_huge_pages"),
			.surplus = dump_figure(dump, state, "hstate.surplus_huge_pages"),
			.overcommit = dump_figure(dump, state, "hstate.nr_overcommit_huge_pages"),
		};

		err = visit(&pool, context);
	}
	return err;
}

static int64_t zsmalloc_bytes(struct dump *dump, uint64_t pool)
{
	return value_product(dump_figure(dump, pool, "zsmalloc:zs_pool.pages_allocated"), PAGE);
}

struct zram_visit {
	struct dump *dump;
	zram_visitor visit;
	void *context;
};

static int visit_zram(void *context, uint64_t index, uint64_t span, uint64_t zram)
{
	const struct zram_visit *visit = context;
	struct dump *dump = visit->dump;
	const uint64_t pool = read_field(&dump->reader, zram, "zram:zram.mem_pool");
	const struct zram_stat stat = {
		.original_bytes = value_product(
			dump_figure(dump, zram, "zram:zram.stats.pages_stored"), PAGE),
		.compressed_bytes = dump_figure(dump, zram, "zram:zram.stats.compr_data_size"),
		.pool_bytes = zsmalloc_bytes(dump, pool),
		.same_pages = dump_figure(dump, zram, "zram:zram.stats.same_pages"),
	};

	(void)span;
	return pool ? visit->visit(index, &stat, visit->context) : 0;
}

int dump_each_zram(struct dump *dump, zram_visitor visit, void *context)
{
	const uint64_t devices = dump_symbol(dump, "zram:zram_index_idr");

	return visit_xarray(&dump->reader, field_address(&dump->reader, devices, "idr.idr_rt"),
			    visit_zram, &(struct zram_visit){ dump, visit, context });
}

/* Until Linux 6.18 a zpool stands between zswap and one of several allocators. */
static int64_t zswap_pool_bytes(struct dump *dump, uint64_t pool, bool *in_zsmalloc)
{
	struct reader *reader = &dump->reader;
	uint64_t zpool, driver;
	char type[16];

	if (has_field(reader, "zswap_pool.zs_pool"))
		return zsmalloc_bytes(dump, read_field(reader, pool, "zswap_pool.zs_pool"));
	zpool = read_field(reader, pool, "zswap_pool.zpool|zswap_pool.zpools");
	driver = read_field(reader, zpool, "zpool.driver");
	pool = read_field(reader, zpool, "zpool.pool");
	read_string(reader, read_field(reader, driver, "zpool_driver.type"), type, sizeof(type));
	if (strcmp(type, "zsmalloc") == 0)
		return zsmalloc_bytes(dump, pool);
	*in_zsmalloc = false;
	return value_product(strcmp(type, "zbud") == 0 ?
				     dump_figure(dump, pool, "zbud:zbud_pool.pages_nr") :
				     dump_figure(dump, pool, "z3fold:z3fold_pool.pages_nr"),
			     PAGE);
}

int64_t dump_zswap_bytes(struct dump *dump, bool *in_zsmalloc)
{
	AUTO(addresses_free) struct addresses pools = { 0 };
	const uint64_t head = dump_symbol(dump, "zswap_pools");
	const int64_t counted = dump_long(dump, "zswap_pool_total_size"); /* before Linux 6.10 */
	int64_t bytes = 0;

	*in_zsmalloc = true;
	if (!head || collect_list(&dump->reader, head, "zswap_pool.list", &pools))
		return UNKNOWN;
	ARRAY_FOR_EACH(pool, &pools.list)
		if (!value_tally(&bytes, zswap_pool_bytes(dump, *pool, in_zsmalloc), 1))
			return counted;
	return counted == UNKNOWN ? bytes : counted;
}
