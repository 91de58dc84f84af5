// SPDX-License-Identifier: MIT
/* A module for guests that keeps or leaks memory in the ways that drivers do. Sizes are in MiB. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>

#define PAGES_PER_MIB (SZ_1M / PAGE_SIZE)
#define OBJECT_BYTES 1024
#define EXACT_BYTES (SZ_256K + PAGE_SIZE)

#define SIZE_PARAMETER(name)                                                                       \
	static unsigned int name;                                                                  \
	module_param(name, uint, 0)

SIZE_PARAMETER(drop_pages);
SIZE_PARAMETER(drop_objects);
SIZE_PARAMETER(drop_pairs);
SIZE_PARAMETER(drop_large);
SIZE_PARAMETER(keep_list);
SIZE_PARAMETER(keep_chain);
SIZE_PARAMETER(keep_lru);
SIZE_PARAMETER(keep_exact);

struct item {
	struct item *next;
	void *data;
	struct list_head link;
	struct page *page;
};

struct request {
	struct list_head waiters; /* points at itself */
	void (*done)(struct request *request);
};

static LIST_HEAD(kept_list);
static LIST_HEAD(kept_lru);
static struct item *kept_chain;
static struct item *kept_exact;

static void hoarder_request_done(struct request *request)
{
	kfree(request);
}

static struct item *new_item(struct item *next)
{
	struct item *item = kzalloc(sizeof(*item), GFP_KERNEL | __GFP_NOFAIL);

	item->next = next;
	return item;
}

static struct page *new_page(void)
{
	return alloc_page(GFP_KERNEL | __GFP_NOFAIL);
}

static void keep(void)
{
	for (unsigned long i = 0; i < keep_list * PAGES_PER_MIB; i++) {
		struct item *item = new_item(NULL);

		item->page = new_page();
		list_add(&item->link, &kept_list);
	}
	for (unsigned long i = 0; i < keep_chain * PAGES_PER_MIB; i++) {
		kept_chain = new_item(kept_chain);
		kept_chain->data = page_address(new_page());
	}
	for (unsigned long i = 0; i < keep_lru * PAGES_PER_MIB; i++)
		list_add(&new_page()->lru, &kept_lru);
	for (unsigned long i = 0; i < keep_exact * (SZ_1M / SZ_256K); i++) {
		kept_exact = new_item(kept_exact);
		kept_exact->data = alloc_pages_exact(EXACT_BYTES, GFP_KERNEL);
	}
}

static int drop(void)
{
	for (unsigned long i = 0; i < drop_pages * PAGES_PER_MIB; i++)
		new_page();
	for (unsigned int i = 0; i < drop_objects * (SZ_1M / OBJECT_BYTES); i++) {
		struct request *request = kzalloc(OBJECT_BYTES, GFP_KERNEL | __GFP_NOFAIL);

		INIT_LIST_HEAD(&request->waiters);
		request->done = hoarder_request_done;
	}
	for (unsigned long i = 0; i < drop_pairs * PAGES_PER_MIB; i++) {
		struct item *item = new_item(NULL);

		item->next = new_item(item);
		item->page = new_page();
	}
	for (unsigned int i = 0; i < drop_large * (SZ_1M / SZ_64K); i++)
		if (!kzalloc(SZ_64K, GFP_KERNEL))
			return -ENOMEM;
	return 0;
}

static int __init hoarder_init(void)
{
	keep();
	return drop();
}

/* What it took stays, so that a later load adds to it. */
static void __exit hoarder_exit(void)
{
}

module_init(hoarder_init);
module_exit(hoarder_exit);
MODULE_DESCRIPTION("Keeps and leaks memory, to test memacct");
MODULE_LICENSE("Dual MIT/GPL");
